package dynamo_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/dynamo"
	"cfn-ecs-capacity/internal/sim/vtime"
)

var table = aws.String("table")

type fixture struct {
	*dynamodb.Client
	t       *testing.T
	gateway *cloud.Gateway
	service *dynamo.Service
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	g := cloud.New(vtime.New(time.Unix(1000, 0)), 1)
	service := dynamo.New(g)
	service.AddTable(*table, "pk", "sk", "expires")
	return fixture{dynamodb.NewFromConfig(g.Config(cloud.Admin())), t, g, service}
}

func s(v string) types.AttributeValue { return &types.AttributeValueMemberS{Value: v} }
func n(v string) types.AttributeValue { return &types.AttributeValueMemberN{Value: v} }

func key(sk string) dynamo.Item { return dynamo.Item{"pk": s("p"), "sk": s(sk)} }

func item(sk, name string, value types.AttributeValue) dynamo.Item {
	return dynamo.Item{"pk": s("p"), "sk": s(sk), name: value}
}

func (f fixture) put(item dynamo.Item) {
	f.t.Helper()
	_, err := f.PutItem(f.t.Context(), &dynamodb.PutItemInput{TableName: table, Item: item})
	require.NoError(f.t, err)
}

func (f fixture) get(sk string, consistent bool) dynamo.Item {
	f.t.Helper()
	out, err := f.GetItem(f.t.Context(), &dynamodb.GetItemInput{TableName: table, Key: key(sk), ConsistentRead: &consistent})
	require.NoError(f.t, err)
	return out.Item
}

func TestConditionsGuardPutsAndDeletes(t *testing.T) {
	const failed = "ConditionalCheckFailedException"
	for _, c := range []struct {
		condition string
		value     types.AttributeValue
		code      string
	}{
		{"attribute_not_exists(pk)", nil, failed},
		{"attribute_exists(rev)", nil, ""},
		{"rev = :v", n("10.0"), ""},
		{"rev = :v", n("9"), failed},
		{"rev = :v", s("10"), failed},
		{"rev > :v", n("9"), ""},
		{"rev <= :v", n("9"), failed},
		{"absent <> :v", n("9"), ""},
		{"attribute_not_exists(pk) OR rev = :v", n("10"), ""},
		{"attribute_not_exists(pk) and rev = :v", n("10"), failed},
		{"rev = :v", nil, "ValidationException"},
		{"rev = :v", n("ten"), "ValidationException"},
		{"attribute_exists(#undefined)", nil, "ValidationException"},
		{"attribute_exists(pk)", n("1"), "ValidationException"},
		{"NOT rev = :v", n("1"), cloud.CodeNotModelled},
	} {
		f := newFixture(t)
		var values dynamo.Item
		if c.value != nil {
			values = dynamo.Item{":v": c.value}
		}
		f.put(item("a", "rev", n("10")))
		f.put(item("b", "rev", n("10")))

		_, putErr := f.PutItem(t.Context(), &dynamodb.PutItemInput{
			TableName: table, Item: key("a"), ConditionExpression: &c.condition, ExpressionAttributeValues: values,
		})
		_, deleteErr := f.DeleteItem(t.Context(), &dynamodb.DeleteItemInput{
			TableName: table, Key: key("b"), ConditionExpression: &c.condition, ExpressionAttributeValues: values,
		})

		assert.Equal(t, []string{c.code, c.code}, []string{cloud.Code(putErr), cloud.Code(deleteErr)}, c.condition)
		want := []dynamo.Item{item("a", "rev", n("10")), item("b", "rev", n("10"))}
		if c.code == "" {
			want = []dynamo.Item{key("a")}
		}
		assert.Equal(t, want, f.service.Items(*table), c.condition)
	}
}

func TestOnlyConsistentReadsSeeTheLastWrite(t *testing.T) {
	f := newFixture(t)
	first, second := item("a", "rev", n("1")), item("a", "rev", n("2"))
	f.put(first)
	assert.Nil(t, f.get("a", false))
	f.gateway.Loop.Wait(nil, time.Hour)
	f.put(second)

	assert.Equal(t, first, f.get("a", false))
	f.gateway.Intercept(func(*cloud.Call) cloud.Fault { return cloud.Fault{Kind: cloud.StaleRead} })
	assert.Equal(t, second, f.get("a", true))
}

func TestQueriesPageByCountAndBySize(t *testing.T) {
	f := newFixture(t)
	for _, i := range []int{3, 1, 5, 0, 2, 4} {
		f.put(item(fmt.Sprint("big#", i), "body", s(strings.Repeat("x", 300<<10))))
	}
	f.put(key("another"))
	f.put(dynamo.Item{"pk": s("q"), "sk": s("big#9")})
	pages := func(limit *int32) (pages []string) {
		paginator := dynamodb.NewQueryPaginator(f, &dynamodb.QueryInput{
			TableName: table, ConsistentRead: aws.Bool(true), Limit: limit,
			KeyConditionExpression:   aws.String("#p = :p AND sk > :s"),
			ExpressionAttributeNames: map[string]string{"#p": "pk"}, ExpressionAttributeValues: dynamo.Item{":p": s("p"), ":s": s("big#")},
		})
		for paginator.HasMorePages() {
			out, err := paginator.NextPage(t.Context())
			require.NoError(t, err)
			var page strings.Builder
			for _, item := range out.Items {
				sk, _ := item["sk"].(*types.AttributeValueMemberS)
				page.WriteString(strings.TrimPrefix(sk.Value, "big#"))
			}
			pages = append(pages, page.String())
		}
		return pages
	}

	assert.Equal(t, []string{"0123", "45"}, pages(nil))
	assert.Equal(t, []string{"012", "345", ""}, pages(aws.Int32(3)))
	assert.InDelta(t, 300<<10, f.service.LargestItem(), 20)
}

func TestBadRequestsAreRefused(t *testing.T) {
	f := newFixture(t)
	for want, bad := range map[string]dynamo.Item{
		"Item size has exceeded":     item("a", "body", s(strings.Repeat("x", 400<<10))),
		"Missing the string key sk":  {"pk": s("p"), "sk": n("1")},
		"cannot contain an empty":    key(""),
		"Size of the key sk":         key(strings.Repeat("x", 1025)),
		"cannot be converted into a": item("a", "rev", n("")),
		"A set may not be empty":     item("a", "set", &types.AttributeValueMemberSS{Value: []string{}}),
	} {
		_, err := f.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: table, Item: bad})
		require.ErrorContains(t, err, want)
	}
	_, err := f.GetItem(t.Context(), &dynamodb.GetItemInput{TableName: table, Key: item("a", "rev", n("1"))})
	require.ErrorContains(t, err, "does not match the schema")
	_, err = f.Query(t.Context(), &dynamodb.QueryInput{
		TableName: table, KeyConditionExpression: aws.String("sk = :s"), ExpressionAttributeValues: dynamo.Item{":s": s("a")},
	})
	require.ErrorContains(t, err, "missed key schema element: pk")
	assert.Empty(t, f.service.Items(*table))
}

func TestAnExpiredItemLingersUnlessTheQuirkIsOn(t *testing.T) {
	for _, prompt := range []bool{false, true} {
		f := newFixture(t)
		require.NoError(t, f.gateway.SetQuirk(dynamo.QuirkPromptExpiry, prompt))
		f.put(item("lease", "expires", n("1060")))
		f.put(item("renewed", "expires", n("1060")))
		f.put(key("renewed"))
		assert.Equal(t, map[string]string{"table/table": "exists", "item/table/p/renewed": "exists"}, f.service.Snapshot())

		f.gateway.Loop.Wait(nil, time.Hour)
		assert.Equal(t, prompt, f.get("lease", true) == nil)
		f.gateway.Loop.Wait(nil, 72*time.Hour)
		assert.Equal(t, []dynamo.Item{key("renewed")}, f.service.Items(*table))
	}
}

func TestATableCanBeDeletedAndMadeAgain(t *testing.T) {
	f := newFixture(t)
	described, err := f.DescribeTable(t.Context(), &dynamodb.DescribeTableInput{TableName: table})
	require.NoError(t, err)
	create := &dynamodb.CreateTableInput{
		TableName: table, KeySchema: described.Table.KeySchema, AttributeDefinitions: described.Table.AttributeDefinitions,
		BillingMode: types.BillingModePayPerRequest,
	}
	_, err = f.CreateTable(t.Context(), create)
	assert.Equal(t, "ResourceInUseException", cloud.Code(err))

	_, err = f.DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: table})
	require.NoError(t, err)
	_, err = f.GetItem(t.Context(), &dynamodb.GetItemInput{TableName: table, Key: key("a")})
	var missing *types.ResourceNotFoundException
	require.ErrorAs(t, err, &missing)

	_, err = f.CreateTable(t.Context(), create)
	require.NoError(t, err)
	f.put(item("a", "until", n("1060")))
	_, err = f.UpdateTimeToLive(t.Context(), &dynamodb.UpdateTimeToLiveInput{
		TableName: table, TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: aws.String("until"), Enabled: aws.Bool(true)},
	})
	require.NoError(t, err)
	assert.NotNil(t, f.get("a", true))
	f.gateway.Loop.Wait(nil, 72*time.Hour)
	assert.Nil(t, f.get("a", true))
}
