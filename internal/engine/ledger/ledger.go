// Package ledger keeps what AWS cannot: who owns a resource, what was declared, what is under way, and leases.
// It is one DynamoDB table of versioned JSON values, read consistently and written conditionally on a revision.
package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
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
	// Err is set, by Query and Browse alone, on an item that this version cannot read.
	Err error

	// later is the stored JSON of an item of another format.
	later string
	// large says that the stored item may have parts.
	large bool
}

// Get reads one item.
func Get[T any](ctx context.Context, api *awsapi.Clients, key Key) (*Item[T], error) {
	stored, err := fetch(ctx, api, key)
	if err != nil {
		return nil, err
	}
	item, err := decode[T](ctx, api, key, stored)
	if err != nil {
		return nil, err
	}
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
	data, err := marshal(item.Value)
	if err != nil {
		return err
	}
	// Revisions follow the clock so that an item which is removed and made again never repeats one.
	revision := max(item.Revision+1, api.Clock.Now().UnixMicro())
	stored := encode(item.Key, revision, item.Expires, string(data))
	var parts []attributes
	if len(data) > pieceSize {
		if parts, err = pack(item.Key, stored); err == nil {
			err = putParts(ctx, api, parts)
		}
		if err != nil {
			return err
		}
	}
	condition, values := unchangedSince(item.Revision)
	err = write(ctx, api, item.Key, stored, func() error {
		_, err := api.DynamoDB().PutItem(ctx, &dynamodb.PutItemInput{
			TableName: aws.String(Table), Item: stored, ConditionExpression: condition, ExpressionAttributeValues: values,
		})
		return err
	})
	switch {
	case err == nil:
		if item.large || stored.large() {
			sweep(ctx, api, item.Key, before(revision))
		}
		item.Revision, item.Found, item.large = revision, true, stored.large()
	case errors.Is(err, ErrConflict) && len(parts) > 0:
		discard(ctx, api, item.Key, stored)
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
		if item.large {
			sweep(ctx, api, item.Key, before(item.Revision+1))
		}
		item.Revision, item.Found, item.large = 0, false, false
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

func translate(err error) error {
	switch {
	case awsapi.Is(err, "ConditionalCheckFailedException"):
		return ErrConflict
	case awsapi.Is(err, "ResourceNotFoundException"):
		return fault.Invalid("the DynamoDB table %s does not exist in this account and Region: "+
			"run `ecscap install` or `make submit`, which creates it", Table)
	}
	return err
}
