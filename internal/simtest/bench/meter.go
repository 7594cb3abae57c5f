package bench

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// Usage is what all handlers in the account, and the steward, have asked of AWS.
type Usage struct {
	// Calls counts those to all services, the ledger and retries included.
	Calls          int            `json:"calls"`
	CallsByAction  map[string]int `json:"calls_by_action"`
	Errors         int            `json:"error_replies"`
	ErrorsByAction map[string]int `json:"error_replies_by_action"`
	// ShareByBucket has the most calls in any minute, over what the bucket gains in that time. QuotaShare is the highest of ECS's.
	ShareByBucket map[string]float64 `json:"share_by_bucket"`
	QuotaShare    float64            `json:"quota_share"`
	ItemBytes     int                `json:"max_ledger_item_bytes"`
}

// meter watches the handlers. A nil one ignores them.
type meter struct {
	calls, errors map[string]int
	times         map[cloud.Bucket][]time.Time
	itemBytes     int
	invocations   []*stack.Invocation
	// earlierTasks is how many tasks the services had started before.
	earlierTasks int
}

func newMeter(earlierTasks int) *meter {
	return &meter{calls: map[string]int{}, errors: map[string]int{}, times: map[cloud.Bucket][]time.Time{}, earlierTasks: earlierTasks}
}

func (m *meter) invoked(inv *stack.Invocation) {
	if m != nil {
		m.invocations = append(m.invocations, inv)
	}
}

func (m *meter) called(c *cloud.Call, err error) {
	if m == nil || !c.Principal.Product {
		return
	}
	m.calls[c.Action()]++
	if err != nil {
		m.errors[c.Action()+" "+cloud.Code(err)]++
	}
	if bucket := cloud.BucketOf(c.Service, c.Operation); bucket.Refill > 0 {
		m.times[bucket] = append(m.times[bucket], c.At)
	}
	if put, ok := c.Input.(*dynamodb.PutItemInput); ok {
		m.itemBytes = max(m.itemBytes, itemSize(put.Item))
	}
}

// itemSize counts names and values. The ledger has no lists and no maps.
func itemSize(item map[string]types.AttributeValue) (size int) {
	for name, value := range item {
		size += len(name)
		switch v := value.(type) {
		case *types.AttributeValueMemberS:
			size += len(v.Value)
		case *types.AttributeValueMemberN:
			size += len(v.Value)
		case *types.AttributeValueMemberB:
			size += len(v.Value)
		}
	}
	return size
}

func (m *meter) usage() Usage {
	u := Usage{
		Calls: sum(m.calls), CallsByAction: maps.Clone(m.calls), Errors: sum(m.errors), ErrorsByAction: maps.Clone(m.errors),
		ShareByBucket: map[string]float64{}, ItemBytes: m.itemBytes,
	}
	for bucket, times := range m.times {
		share := float64(busiestMinute(times)) / (bucket.Refill * time.Minute.Seconds())
		if u.ShareByBucket[bucket.Name] = share; strings.HasPrefix(bucket.Name, "ecs ") {
			u.QuotaShare = max(u.QuotaShare, share)
		}
	}
	return u
}

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

func busiestMinute(times []time.Time) (most int) {
	slices.SortFunc(times, time.Time.Compare)
	first := 0
	for last, at := range times {
		for at.Sub(times[first]) >= time.Minute {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
