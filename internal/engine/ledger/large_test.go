package ledger_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// roster is a large value with a small name in it.
type roster struct {
	Stack string         `json:"stack"`
	Hosts map[string]int `json:"hosts"`
}

func rosterOf(seed uint64, hosts int) roster {
	r, random := roster{"shop", map[string]int{}}, rand.New(rand.NewPCG(seed, 0))
	for i := range hosts {
		r.Hosts[fmt.Sprintf("i-0%016x", random.Uint64())] = i % 7
	}
	return r
}

func (s store) roster() *ledger.Item[roster] {
	s.Helper()
	item, err := ledger.Get[roster](s.Context(), s.api, key("a"))
	require.NoError(s, err)
	return item
}

func (s store) putRoster(value roster) *ledger.Item[roster] {
	s.Helper()
	item := s.roster()
	item.Value = value
	require.NoError(s, ledger.Put(s.Context(), s.api, item))
	return item
}

// raw returns a partition's items, with each attribute as its type and its text.
func (s store) raw(partition string) (items []map[string]string) {
	out, err := s.api.DynamoDB().Query(s.Context(), &dynamodb.QueryInput{
		TableName: aws.String(ledger.Table), KeyConditionExpression: aws.String("pk = :pk"), ConsistentRead: aws.Bool(true),
		ExpressionAttributeValues: map[string]types.AttributeValue{":pk": &types.AttributeValueMemberS{Value: partition}},
	})
	require.NoError(s, err)
	for _, item := range out.Items {
		texts := map[string]string{}
		for name, value := range item {
			switch v := value.(type) {
			case *types.AttributeValueMemberS:
				texts[name] = "S" + v.Value
			case *types.AttributeValueMemberN:
				texts[name] = "N" + v.Value
			}
		}
		items = append(items, texts)
	}
	return items
}

const parts = "parts#notes#a"

func TestALargeValueIsKeptInSmallItems(t *testing.T) {
	eachStore(t, func(s store) {
		value := rosterOf(1, 12_000)
		s.putRoster(rosterOf(2, 18_000))
		s.putRoster(value)
		assert.Equal(s, value, s.roster().Value)
		all, err := ledger.All[roster](s.Context(), s.api, "notes")
		require.NoError(s, err)
		assert.Equal(s, []*ledger.Item[roster]{s.roster()}, all)

		head := s.raw("notes")[0]
		assert.Equal(s, fmt.Sprint("N", len(s.raw(parts))), head["parts"], "the earlier value's parts have gone")
		assert.JSONEq(s, `{"stack":"shop","hosts":null}`, head["data"][1:], "an earlier version can tell whose it is")
		for _, item := range append(s.raw(parts), head) {
			assert.Less(s, len(fmt.Sprint(item)), 100_000)
		}

		s.putRoster(rosterOf(3, 10))
		assert.Equal(s, "N1", s.raw("notes")[0]["format"])
		assert.Empty(s, s.raw(parts))
		require.NoError(s, ledger.Delete(s.Context(), s.api, s.putRoster(value)))
		assert.Empty(s, s.raw(parts))
	})
}

func TestAnOutlineKeepsTheSmallMembersAtEveryDepthWhateverTheirText(t *testing.T) {
	s, odd := simulated(t), `a "},[:\`
	s.createTable()
	inner := map[string]any{odd: odd, "list": []any{1, map[string]int{"}": 2}}, "hosts": rosterOf(1, 4000).Hosts, "text": strings.Repeat(odd, 2000)}
	value := map[string]any{"inner": inner, "long": make([]int, 5000), "raw": json.RawMessage("{ \"b\" : true }")}
	require.NoError(t, ledger.Put(t.Context(), s.api, &ledger.Item[any]{Key: key("a"), Value: value}))
	inner["hosts"], inner["text"], value["long"] = nil, nil, nil
	want, err := json.Marshal(value)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), s.raw("notes")[0]["data"][1:])
}

func TestALargeValueOfFormat1IsReadAndThenWrittenInFormat2(t *testing.T) {
	eachStore(t, func(s store) {
		value := rosterOf(1, 14_000)
		data, err := json.Marshal(value)
		require.NoError(s, err)
		s.putRaw("a", "1", string(data))
		s.putRoster(s.roster().Value)
		assert.Equal(s, "N2", s.raw("notes")[0]["format"])
		assert.Equal(s, value, s.roster().Value)
	})
}

func TestAWriterThatLosesLeavesTheWinnersValueWhole(t *testing.T) {
	for name, seed := range map[string]uint64{"another value": 3, "the same value": 2} {
		t.Run(name, func(t *testing.T) {
			s := simulated(t)
			s.createTable()
			s.putRoster(rosterOf(1, 8000))
			// Both follow a revision that is ahead of the clock, and so choose the same one.
			head := s.raw("notes")[0]
			s.putTexts(map[string]string{"pk": head["pk"], "sk": head["sk"], "rev": "N9000000000000000", "format": "N1", "data": "S{}"})
			loser := s.roster()
			s.putRoster(rosterOf(2, 8000))
			loser.Value = rosterOf(seed, 8000)
			require.ErrorIs(s, ledger.Put(s.Context(), s.api, loser), ledger.ErrConflict)
			assert.Equal(s, rosterOf(2, 8000), s.roster().Value)
			assert.Len(s, s.raw(parts), 1)
		})
	}
}

func TestAWriteThatStopsAfterItsPartsChangesNothing(t *testing.T) {
	s := simulated(t)
	s.createTable()
	item := s.putRoster(rosterOf(1, 8000))
	throttle := cloud.Fault{Kind: cloud.Throttle}
	s.spoil("PutItem", cloud.Fault{}, throttle, throttle, throttle, throttle)
	item.Value = rosterOf(2, 8000)
	require.Error(s, ledger.Put(s.Context(), s.api, item))
	assert.Equal(s, rosterOf(1, 8000), s.roster().Value)
	assert.Len(s, s.raw(parts), 2)

	s.spoil("PutItem", cloud.Fault{Kind: cloud.LoseReply}, cloud.Fault{}, cloud.Fault{Kind: cloud.LoseReply})
	s.putRoster(rosterOf(3, 8000))
	assert.Equal(s, rosterOf(3, 8000), s.roster().Value)
	assert.Len(s, s.raw(parts), 1)
}

func TestAReaderWhosePartsAreReplacedMeanwhileReadsTheNewValue(t *testing.T) {
	s := simulated(t)
	s.createTable()
	item := s.putRoster(rosterOf(1, 8000))
	s.spoil("Query", cloud.Fault{Kind: cloud.PauseBefore, Delay: 2 * time.Second})
	s.gateway.Loop.Go(func() {
		s.pass(time.Second)
		item.Value = rosterOf(2, 8000)
		assert.NoError(s, ledger.Put(s.Context(), s.api, item))
	})
	assert.Equal(s, rosterOf(2, 8000), s.roster().Value)
}

func (s store) putTexts(texts map[string]string) {
	item := map[string]types.AttributeValue{}
	for name, text := range texts {
		if item[name] = (&types.AttributeValueMemberS{Value: text[1:]}); text[0] == 'N' {
			item[name] = &types.AttributeValueMemberN{Value: text[1:]}
		}
	}
	_, err := s.api.DynamoDB().PutItem(s.Context(), &dynamodb.PutItemInput{TableName: aws.String(ledger.Table), Item: item})
	require.NoError(s, err)
}

// The specimen is never written again. Its pieces are shorter than a writer makes them, which a reader must not mind.
func TestStoredFormat2IsRead(t *testing.T) {
	text, err := os.ReadFile("testdata/v2/large.json")
	require.NoError(t, err)
	var items []map[string]string
	require.NoError(t, json.Unmarshal(text, &items))
	eachStore(t, func(s store) {
		s.putTexts(items[0])
		s.putTexts(items[1])
		_, err := ledger.Get[note](s.Context(), s.api, key("a"))
		require.ErrorContains(s, err, "notes a is damaged (one of its parts is missing)")
		s.putTexts(items[2])
		assert.Equal(s, note{Text: strings.Repeat("drain ", 12_000), Count: 3}, s.get("a").Value)
	})
}
