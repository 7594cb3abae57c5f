package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

const (
	// Format is the latest version of the stored form, of the item and of every value inside it. It differs from
	// plainFormat only in how a large value is stored: see large.go.
	Format = 2
	// plainFormat is that of every other item, so that earlier versions can read those.
	plainFormat = 1
)

// attributes is an item as DynamoDB holds it: pk, sk, rev, format, data (the value as JSON), and expires (the
// table's time-to-live attribute) where the item goes by itself.
type attributes map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func (a attributes) text(name string) string {
	if s, ok := a[name].(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

// number returns zero for anything but a whole number.
func (a attributes) number(name string) int64 {
	if n, ok := a[name].(*types.AttributeValueMemberN); ok {
		if value, err := strconv.ParseInt(n.Value, 10, 64); err == nil {
			return value
		}
	}
	return 0
}

func (a attributes) same(b attributes) bool {
	return a.number("rev") == b.number("rev") && a.text("sum") == b.text("sum") && (a.large() || a.text("data") == b.text("data"))
}

// expired allows for DynamoDB's removing expired items only within days. It does so whatever their format.
func (a attributes) expired(now time.Time) bool {
	return a.number("expires") != 0 && now.Unix() >= a.number("expires")
}

func marshal(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(data.Bytes()), err
}

func (k Key) attributes() attributes {
	return attributes{"pk": text(k.Partition), "sk": text(k.Name)}
}

func unchangedSince(revision int64) (*string, attributes) {
	if revision == 0 {
		return aws.String("attribute_not_exists(pk)"), nil
	}
	return aws.String("rev = :rev"), attributes{":rev": number(revision)}
}

func encode(key Key, revision int64, expires time.Time, data string) attributes {
	stored := key.attributes()
	stored["rev"], stored["format"], stored["data"] = number(revision), number(plainFormat), text(data)
	if !expires.IsZero() {
		stored["expires"] = number(expires.Unix())
	}
	return stored
}

// decode fails only when the parts of a large value cannot be reached. An item that cannot be read has its Err set.
func decode[T any](ctx context.Context, api *awsapi.Clients, key Key, stored attributes) (*Item[T], error) {
	stored, damage, err := unpack(ctx, api, key, stored)
	if err != nil {
		return nil, err
	}
	item := &Item[T]{Key: key, Revision: stored.number("rev"), large: stored.large()}
	if len(stored) == 0 || stored.expired(api.Clock.Now()) {
		return item, nil
	}
	if seconds := stored.number("expires"); seconds != 0 {
		item.Expires = time.Unix(seconds, 0).UTC()
	}
	if format := stored.number("format"); format < plainFormat || format > Format {
		item.Err = fault.New(fault.Internal, "the ledger record %s %s has format version %d and this program reads "+
			"up to version %d: install the version that wrote it, or a later one", key.Partition, key.Name, format, Format)
		item.later = stored.text("data")
		return item, nil
	}
	if damage == nil {
		damage = json.Unmarshal([]byte(stored.text("data")), &item.Value)
	}
	if item.Found = damage == nil; !item.Found {
		item.Err = fault.New(fault.Internal, "the ledger record %s %s is damaged (%v): restore it from the "+
			"table's point-in-time backup", key.Partition, key.Name, damage)
	}
	return item, nil
}

// lacks reports whether an item of another format is known not to hold a name. Every format keeps the ids of stacks and
// resources, and the names of providers and clusters, as JSON strings of their own.
func (i *Item[T]) lacks(name string) bool {
	return json.Valid([]byte(i.later)) && !strings.Contains(i.later, strconv.Quote(name))
}

// MayHold reports whether an item that cannot be read may be about something of this name, given alone or in an ARN.
func (i *Item[T]) MayHold(name string) bool {
	return !i.lacks(name) || strings.Contains(i.later, "/"+name+`"`)
}
