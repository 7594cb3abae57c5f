package dynamo

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// DynamoDB Developer Guide, "Constraints in Amazon DynamoDB" and "Using time to live".
const (
	maxItemBytes         = 400 << 10
	maxPageBytes         = 1 << 20
	maxPartitionKeyBytes = 2048
	maxSortKeyBytes      = 1024
	expiryDelay          = 48 * time.Hour
	// replicaLag is the least by which a read that is not consistent lags.
	replicaLag = time.Second
)

// row is the place of one key. It outlives its item, for stale reads.
type row struct {
	sortKey string
	history cloud.History[Item]
	expiry  *vtime.Timer
}

type key struct{ partition, sort string }

// keyOf takes the key out of an item.
func (t *table) keyOf(item Item) (key, error) {
	for i, name := range t.keyNames() {
		value, ok := item[name].(*types.AttributeValueMemberS)
		switch {
		case !ok:
			return key{}, invalid("One or more parameter values were invalid: Missing the string key %s", name)
		case value.Value == "":
			return key{}, invalid("One or more parameter values are not valid. "+
				"The AttributeValue for a key attribute cannot contain an empty string value. Key: %s", name)
		case len(value.Value) > []int{maxPartitionKeyBytes, maxSortKeyBytes}[i]:
			return key{}, invalid("One or more parameter values were invalid: Size of the key %s has exceeded the limit", name)
		}
	}
	return key{text(item[t.partitionKey]), text(item[t.sortKey])}, nil
}

// exactKey is keyOf for a parameter that may hold nothing but the key.
func (t *table) exactKey(item Item) (key, error) {
	if len(item) != len(t.keyNames()) {
		return key{}, invalid("The provided key element does not match the schema")
	}
	return t.keyOf(item)
}

func (t *table) search(k key) (int, bool) {
	return slices.BinarySearchFunc(t.partitions[k.partition], k.sort,
		func(r *row, sortKey string) int { return cmp.Compare(r.sortKey, sortKey) })
}

func (t *table) read(k key, now time.Time, lag time.Duration) Item {
	if i, found := t.search(k); found {
		return t.partitions[k.partition][i].history.Ago(now, lag)
	}
	return nil
}

// write stores an item, or deletes it when item is nil.
func (s *Service) write(t *table, k key, item Item) {
	i, found := t.search(k)
	if !found {
		t.partitions[k.partition] = slices.Insert(t.partitions[k.partition], i, &row{sortKey: k.sort})
	}
	r := t.partitions[k.partition][i]
	r.history.Set(s.gateway.Loop.Now(), item)
	s.scheduleExpiry(t, r, item)
}

func (s *Service) scheduleExpiry(t *table, r *row, item Item) {
	r.expiry.Stop()
	at, expires := t.expiry(item)
	if !expires {
		return
	}
	if !s.gateway.Quirk(QuirkPromptExpiry) {
		at = at.Add(expiryDelay)
	}
	loop := s.gateway.Loop
	r.expiry = loop.After(at.Sub(loop.Now()), func() { r.history.Set(loop.Now(), nil) })
}

func (t *table) expiry(item Item) (time.Time, bool) {
	number, ok := item[t.expiryAttribute].(*types.AttributeValueMemberN)
	if !ok {
		return time.Time{}, false
	}
	seconds, err := strconv.ParseInt(number.Value, 10, 64)
	return time.Unix(seconds, 0), err == nil && seconds > 0
}

func lagOf(c *cloud.Call, consistent *bool) time.Duration {
	if aws.ToBool(consistent) {
		return 0
	}
	return max(c.Lag(), replicaLag)
}

func (s *Service) getItem(c *cloud.Call, in *dynamodb.GetItemInput) (*dynamodb.GetItemOutput, error) {
	t, err := s.table(in.TableName)
	if err != nil {
		return nil, err
	}
	k, err := t.exactKey(in.Key)
	if err != nil {
		return nil, err
	}
	return &dynamodb.GetItemOutput{Item: t.read(k, c.At, lagOf(c, in.ConsistentRead))}, nil
}

func (s *Service) putItem(c *cloud.Call, in *dynamodb.PutItemInput) (*dynamodb.PutItemOutput, error) {
	t, err := s.table(in.TableName)
	if err != nil {
		return nil, err
	}
	k, err := t.keyOf(in.Item)
	if err = cmp.Or(err, checkValues(in.Item)); err != nil {
		return nil, err
	}
	size := sizeOfItem(in.Item)
	if size > maxItemBytes {
		return nil, invalid("Item size has exceeded the maximum allowed size")
	}
	err = checkCondition(t.read(k, c.At, 0), in.ConditionExpression, in.ExpressionAttributeNames, in.ExpressionAttributeValues)
	if err != nil {
		return nil, err
	}
	s.largest = max(s.largest, size)
	s.write(t, k, in.Item)
	return &dynamodb.PutItemOutput{}, nil
}

func (s *Service) deleteItem(c *cloud.Call, in *dynamodb.DeleteItemInput) (*dynamodb.DeleteItemOutput, error) {
	t, err := s.table(in.TableName)
	if err != nil {
		return nil, err
	}
	k, err := t.exactKey(in.Key)
	if err != nil {
		return nil, err
	}
	err = checkCondition(t.read(k, c.At, 0), in.ConditionExpression, in.ExpressionAttributeNames, in.ExpressionAttributeValues)
	if err != nil {
		return nil, err
	}
	s.write(t, k, nil)
	return &dynamodb.DeleteItemOutput{}, nil
}

func checkCondition(item Item, expression *string, names map[string]string, values Item) error {
	terms, err := parseCondition(aws.ToString(expression), names, values)
	if err == nil && !terms.holdFor(item) {
		return cloud.Errorf("ConditionalCheckFailedException", "The conditional request failed")
	}
	return err
}
