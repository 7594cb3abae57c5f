// Package ledger keeps what AWS cannot: who owns a resource, what was declared, what is under way, and leases.
// It is one DynamoDB table of versioned JSON values, read consistently and written conditionally on a revision.
package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
)

// Table is the ledger's name in every account and Region.
const Table = "ecs-capacity-ledger"

const (
	writeAttempts  = 4
	changeAttempts = 40
)

// ErrConflict says that an item has changed since it was read. It is transient: read again and decide again.
var ErrConflict error = fault.New(fault.Throttling, "another writer has just changed the ledger record")

// Key names an item. Items of one partition can be listed in order of name.
type Key struct{ Partition, Name string }

// Item is a stored value.
type Item[T any] struct {
	Key
	// Revision is zero for an item that is not stored.
	Revision int64
	// Expires, when set, is the time from which the item reads as empty and DynamoDB may remove it.
	Expires time.Time
	Value   T
	// Found is true when Value was stored and has not expired.
	Found bool
	// Err is set, by Query and Browse alone, on an item that this release cannot read.
	Err error
}

// Get reads one item.
func Get[T any](ctx context.Context, api *awsapi.Clients, key Key) (*Item[T], error) {
	stored, err := fetch(ctx, api, key)
	if err != nil {
		return nil, err
	}
	item := decode[T](key, stored, api.Clock.Now())
	return item, item.Err
}

func fetch(ctx context.Context, api *awsapi.Clients, key Key) (attributes, error) {
	out, err := api.DynamoDB().GetItem(ctx, &dynamodb.GetItemInput{
		TableName: aws.String(Table), Key: key.attributes(), ConsistentRead: aws.Bool(true),
	})
	if err != nil {
		return nil, translate(err)
	}
	return out.Item, nil
}

// Put stores the item if nobody has changed it since it was read, and returns ErrConflict otherwise.
func Put[T any](ctx context.Context, api *awsapi.Clients, item *Item[T]) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(item.Value); err != nil {
		return err
	}
	// Revisions follow the clock so that an item which is removed and made again never repeats one.
	revision := max(item.Revision+1, api.Clock.Now().UnixMicro())
	stored := encode(item.Key, revision, item.Expires, string(bytes.TrimSpace(data.Bytes())))
	condition, values := unchangedSince(item.Revision)
	err := write(ctx, api, item.Key, stored, func() error {
		_, err := api.DynamoDB().PutItem(ctx, &dynamodb.PutItemInput{
			TableName: aws.String(Table), Item: stored, ConditionExpression: condition, ExpressionAttributeValues: values,
		})
		return err
	})
	if err == nil {
		item.Revision, item.Found = revision, true
	}
	return err
}

// Delete removes the item if nobody has changed it since it was read, and returns ErrConflict otherwise.
func Delete[T any](ctx context.Context, api *awsapi.Clients, item *Item[T]) error {
	if item.Revision == 0 {
		return nil
	}
	condition, values := unchangedSince(item.Revision)
	err := write(ctx, api, item.Key, nil, func() error {
		_, err := api.DynamoDB().DeleteItem(ctx, &dynamodb.DeleteItemInput{
			TableName: aws.String(Table), Key: item.attributes(), ConditionExpression: condition, ExpressionAttributeValues: values,
		})
		return err
	})
	if err == nil {
		item.Revision, item.Found = 0, false
	}
	return err
}

// write repeats a conditional write through transient errors. When an attempt may have landed, a later conflict may
// be with that very attempt, so the stored item decides.
func write(ctx context.Context, api *awsapi.Clients, key Key, want attributes, send func() error) error {
	unsure := false
	for attempt := 1; ; attempt++ {
		err := translate(send())
		if errors.Is(err, ErrConflict) {
			if !unsure {
				return err
			}
			stored, readErr := fetch(ctx, api, key)
			if readErr != nil || stored.same(want) {
				return readErr
			}
			return err
		}
		if err == nil || attempt == writeAttempts || !awsapi.Explain(err).Code.Transient() {
			return err
		}
		unsure = unsure || awsapi.MayHaveLanded(err)
		if err := api.Clock.Sleep(ctx, 50*time.Millisecond<<attempt); err != nil {
			return err
		}
	}
}

// Change reads an item, lets edit change it, and stores it when edit returns true. On a conflict it starts over, so
// edit must be safe to call again.
func Change[T any](ctx context.Context, api *awsapi.Clients, key Key, edit func(*Item[T]) bool) (*Item[T], error) {
	for range changeAttempts {
		item, err := Get[T](ctx, api, key)
		if err != nil || !edit(item) {
			return item, err
		}
		if err := Put(ctx, api, item); !errors.Is(err, ErrConflict) {
			return item, err
		}
	}
	return nil, ErrConflict
}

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
	var items []*Item[T]
	for _, stored := range out.Items {
		item := decode[T](Key{page.Partition, attributes(stored).text("sk")}, stored, api.Clock.Now())
		if item.Found || item.Err != nil {
			items = append(items, item)
		}
	}
	return items, attributes(out.LastEvaluatedKey).text("sk"), nil
}

// All returns the unexpired items of a partition. It fails on one that this release cannot read, which may be the very
// item that the caller looks for.
func All[T any](ctx context.Context, api *awsapi.Clients, partition string) ([]*Item[T], error) {
	items, err := Browse[T](ctx, api, partition)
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

func translate(err error) error {
	switch {
	case awsapi.Is(err, "ConditionalCheckFailedException"):
		return ErrConflict
	case awsapi.Is(err, "ResourceNotFoundException"):
		return fault.Invalid("the DynamoDB table %s does not exist in this account and Region: "+
			"run `make submit`, which deploys template.yml and creates it", Table)
	}
	return err
}
