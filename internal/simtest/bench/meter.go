package bench

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// Measurement is one run of an operation. Its times are simulated seconds.
type Measurement struct {
	Operation string `json:"operation"`
	Size
	Seed  uint64  `json:"seed"`
	Took  float64 `json:"took_s"`
	Floor float64 `json:"floor_s"`
	// Calls counts the handlers' calls to all services, the ledger and retries included.
	Calls             int            `json:"calls"`
	CallsByAction     map[string]int `json:"calls_by_action"`
	QuotaShare        float64        `json:"quota_share"`
	Invocations       int            `json:"invocations"`
	LongestInvocation float64        `json:"max_invocation_s"`
	ContextBytes      int            `json:"max_context_bytes"`
	ItemBytes         int            `json:"max_ledger_item_bytes"`
	// MovesPerTask counts the tasks that a drain stopped, over all tasks.
	MovesPerTask float64 `json:"moves_per_task"`
	Profile      []Phase `json:"profile"`
}

// Phase is a stretch of an operation in which the handler gave the same message, numbers and names apart.
type Phase struct {
	// Message is the first one of the stretch.
	Message string  `json:"message"`
	From    float64 `json:"from_s"`
	Calls   int     `json:"calls"`
}

// Overhead is the time taken over the floor.
func (m Measurement) Overhead() float64 { return m.Took / m.Floor }

func (m *Measurement) record(w *world, result stack.Result) {
	stats := w.runner.Stats()
	m.Took, m.MovesPerTask = result.Took.Seconds(), float64(w.Compute.Stats().TaskMoves)/float64(m.tasks())
	m.Invocations, m.LongestInvocation, m.ContextBytes = stats.Invocations, stats.LongestInvocation.Seconds(), stats.LargestContext
	m.ItemBytes, m.QuotaShare, m.CallsByAction = w.meter.itemBytes, w.meter.quotaShare(), w.meter.calls
	for _, calls := range m.CallsByAction {
		m.Calls += calls
	}
	for _, inv := range w.meter.invocations {
		message := string(inv.Action) + " " + inv.Message
		if last := len(m.Profile) - 1; last < 0 || gist(m.Profile[last].Message) != gist(message) {
			m.Profile = append(m.Profile, Phase{Message: message, From: inv.Start.Sub(result.Start).Seconds()})
		}
		m.Profile[len(m.Profile)-1].Calls += inv.Calls
	}
}

// gist drops the words of a message that have a digit.
func gist(message string) string {
	var kept strings.Builder
	for word := range strings.FieldsSeq(message) {
		if !strings.ContainsAny(word, "0123456789") {
			kept.WriteString(word)
		}
	}
	return kept.String()
}

// meter watches the handlers. A nil one ignores them.
type meter struct {
	calls       map[string]int
	reads       map[cloud.Bucket][]time.Time
	itemBytes   int
	invocations []*stack.Invocation
}

func (m *meter) invoked(inv *stack.Invocation) {
	if m != nil {
		m.invocations = append(m.invocations, inv)
	}
}

func (m *meter) called(c *cloud.Call) {
	if m == nil || !c.Principal.Product {
		return
	}
	if m.calls == nil {
		m.calls, m.reads = map[string]int{}, map[cloud.Bucket][]time.Time{}
	}
	m.calls[c.Action()]++
	if c.Service == "ecs" && !c.Write {
		bucket := cloud.BucketOf(c.Service, c.Operation)
		m.reads[bucket] = append(m.reads[bucket], c.At)
	}
	if put, ok := c.Input.(*dynamodb.PutItemInput); ok {
		m.itemBytes = max(m.itemBytes, itemSize(put.Item))
	}
}

// itemSize counts names and values. The ledger has strings and numbers only.
func itemSize(item map[string]types.AttributeValue) (size int) {
	for name, value := range item {
		switch v := value.(type) {
		case *types.AttributeValueMemberS:
			size += len(name) + len(v.Value)
		case *types.AttributeValueMemberN:
			size += len(name) + len(v.Value)
		}
	}
	return size
}

// quotaShare is the most calls to one ECS read bucket in any sixty seconds, over what the bucket gains in that time.
func (m *meter) quotaShare() (share float64) {
	for bucket, times := range m.reads {
		first := 0
		for last, at := range times {
			for at.Sub(times[first]) >= time.Minute {
				first++
			}
			share = max(share, float64(last-first+1)/(bucket.Refill*time.Minute.Seconds()))
		}
	}
	return share
}
