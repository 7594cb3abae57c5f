package dynamo

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (s *Service) query(c *cloud.Call, in *dynamodb.QueryInput) (*dynamodb.QueryOutput, error) {
	t, err := s.table(in.TableName)
	if err != nil {
		return nil, err
	}
	if in.Limit != nil && *in.Limit < 1 {
		return nil, invalid("Value at 'limit' failed to satisfy constraint: Member must have value greater than or equal to 1")
	}
	wanted, err := parseCondition(aws.ToString(in.KeyConditionExpression), in.ExpressionAttributeNames, in.ExpressionAttributeValues)
	if err != nil {
		return nil, err
	}
	partition, err := t.partitionOf(wanted)
	if err != nil {
		return nil, err
	}
	rows, err := t.rowsAfter(partition, in.ExclusiveStartKey)
	if err != nil {
		return nil, err
	}
	return t.page(rows, wanted, aws.ToInt32(in.Limit), c.At, lagOf(c, in.ConsistentRead)), nil
}

// partitionOf checks that a condition is one on keys, and returns the partition that it names.
func (t *table) partitionOf(c condition) (string, error) {
	if len(c) != 1 || len(c[0]) > 2 {
		return "", invalid("Query key condition not supported")
	}
	partition := ""
	for _, term := range c[0] {
		switch {
		case term.attribute == t.partitionKey && term.operator == "=" && partition == "":
			partition = text(term.value)
		case term.attribute != t.sortKey || term.operator == "<>" || text(term.value) == "":
			return "", invalid("Query key condition not supported")
		}
	}
	if partition == "" {
		return "", invalid("Query condition missed key schema element: %s", t.partitionKey)
	}
	return partition, nil
}

func (t *table) rowsAfter(partition string, start Item) ([]*row, error) {
	if start == nil {
		return t.partitions[partition], nil
	}
	k, err := t.exactKey(start)
	if err != nil || k.partition != partition {
		return nil, invalid("The provided starting key is invalid")
	}
	i, found := t.search(k)
	if found {
		i++
	}
	return t.partitions[partition][i:], nil
}

// page fills one page. As in DynamoDB, a full page has a last key even when nothing follows.
func (t *table) page(rows []*row, wanted condition, limit int32, now time.Time, lag time.Duration) *dynamodb.QueryOutput {
	out := &dynamodb.QueryOutput{Items: []Item{}}
	size := 0
	for _, r := range rows {
		item := r.history.Ago(now, lag)
		if item == nil || !wanted.holdFor(item) {
			continue
		}
		out.Items = append(out.Items, item)
		out.Count++
		if size += sizeOfItem(item); out.Count == limit || size >= maxPageBytes {
			out.LastEvaluatedKey = Item{}
			for _, name := range t.keyNames() {
				out.LastEvaluatedKey[name] = item[name]
			}
			break
		}
	}
	out.ScannedCount = out.Count
	return out
}
