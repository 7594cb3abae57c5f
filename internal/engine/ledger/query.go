package ledger

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"cfn-ecs-capacity/internal/awsapi"
)

// Page selects items of one partition.
type Page struct {
	Partition string
	// After is the cursor that the previous page returned.
	After string
	// Limit, when set, is the most items to look at.
	Limit int32
}

// Query returns one page of unexpired items, and the cursor of the next page if there may be one.
func Query[T any](ctx context.Context, api *awsapi.Clients, page Page) ([]*Item[T], string, error) {
	found, next, err := query(ctx, api, page)
	var items []*Item[T]
	for _, stored := range found {
		item, err := decode[T](ctx, api, Key{page.Partition, stored.text("sk")}, stored)
		if err != nil {
			return nil, "", err
		}
		if item.Found || item.Err != nil {
			items = append(items, item)
		}
	}
	return items, next, err
}

func query(ctx context.Context, api *awsapi.Clients, page Page) ([]attributes, string, error) {
	in := &dynamodb.QueryInput{
		TableName: aws.String(Table), ConsistentRead: aws.Bool(true),
		KeyConditionExpression:    aws.String("pk = :pk"),
		ExpressionAttributeValues: attributes{":pk": text(page.Partition)},
	}
	if page.After != "" {
		in.ExclusiveStartKey = Key{page.Partition, page.After}.attributes()
	}
	if page.Limit > 0 {
		in.Limit = &page.Limit
	}
	out, err := api.DynamoDB().Query(ctx, in)
	if err != nil {
		return nil, "", translate(err)
	}
	items := make([]attributes, len(out.Items))
	for i, stored := range out.Items {
		items[i] = stored
	}
	return items, attributes(out.LastEvaluatedKey).text("sk"), nil
}

// All returns the unexpired items of a partition. It fails on one that this version cannot read, which may be the very
// item that the caller looks for. A caller that looks only for items that hold certain names gives those, and an item
// of another format that lacks one is left out.
func All[T any](ctx context.Context, api *awsapi.Clients, partition string, names ...string) ([]*Item[T], error) {
	items, err := Browse[T](ctx, api, partition)
	items = slices.DeleteFunc(items, func(item *Item[T]) bool { return slices.ContainsFunc(names, item.lacks) })
	for _, item := range items {
		if item.Err != nil {
			return nil, item.Err
		}
	}
	return items, err
}

// Browse is All for a caller that draws no conclusion from an item's absence. It returns the unreadable ones too.
func Browse[T any](ctx context.Context, api *awsapi.Clients, partition string) ([]*Item[T], error) {
	var all []*Item[T]
	for page := (Page{Partition: partition}); ; {
		items, next, err := Query[T](ctx, api, page)
		all = append(all, items...)
		if err != nil || next == "" {
			return all, err
		}
		page.After = next
	}
}
