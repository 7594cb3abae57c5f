package ledger_test

import (
	"context"
	"log/slog"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/dynamo"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// note is the value that the tests store.
type note struct {
	Text  string `json:"text,omitempty"`
	Count int    `json:"count,omitempty"`
}

// store is an account with DynamoDB, and a clock that the test moves.
type store struct {
	*testing.T
	api  *awsapi.Clients
	pass func(time.Duration)
	// gateway is nil under moto.
	gateway *cloud.Gateway
}

// eachStore runs a test against the simulator, and against moto where ECSCAP_MOTO_URL names its server.
func eachStore(t *testing.T, test func(s store)) {
	t.Helper()
	eachEmptyStore(t, func(s store) {
		s.createTable()
		test(s)
	})
}

// eachEmptyStore is eachStore without the ledger's table.
func eachEmptyStore(t *testing.T, test func(s store)) {
	t.Helper()
	t.Run("simulator", func(t *testing.T) { test(simulated(t)) })
	t.Run("moto", func(t *testing.T) {
		url := os.Getenv("ECSCAP_MOTO_URL")
		if url == "" {
			t.Skip("ECSCAP_MOTO_URL is not set: `make unit` sets it")
		}
		test(moto(t, url))
	})
}

func simulated(t *testing.T) store {
	t.Helper()
	loop := vtime.New(time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC))
	t.Cleanup(loop.Close)
	g := cloud.New(loop, 1)
	dynamo.New(g)
	return store{t, clients(g.Config(cloud.Admin()), loop), func(d time.Duration) { loop.Wait(nil, d) }, g}
}

// aheadClock is the wall clock, set forward.
type aheadClock struct {
	clock.Wall
	ahead time.Duration
}

func (c *aheadClock) Now() time.Time { return time.Now().Add(c.ahead) }

// moto uses a Region of its own, since the tests of other packages share the server and the table's name is fixed.
func moto(t *testing.T, url string) store {
	t.Helper()
	c := &aheadClock{}
	config := aws.Config{
		Region: "eu-north-1", BaseEndpoint: &url,
		Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", uuid.NewString()),
	}
	return store{T: t, api: clients(config, c), pass: func(d time.Duration) { c.ahead += d }}
}

func clients(config aws.Config, c clock.Clock) *awsapi.Clients {
	return awsapi.New(awsapi.Env{Config: config, Clock: c, Log: slog.New(slog.DiscardHandler)})
}

func (s store) createTable() {
	_, err := s.api.DynamoDB().CreateTable(s.Context(), &dynamodb.CreateTableInput{
		TableName: aws.String(ledger.Table), BillingMode: types.BillingModePayPerRequest,
		KeySchema: []types.KeySchemaElement{
			{AttributeName: aws.String("pk"), KeyType: types.KeyTypeHash}, {AttributeName: aws.String("sk"), KeyType: types.KeyTypeRange},
		},
		AttributeDefinitions: []types.AttributeDefinition{
			{AttributeName: aws.String("pk"), AttributeType: types.ScalarAttributeTypeS},
			{AttributeName: aws.String("sk"), AttributeType: types.ScalarAttributeTypeS},
		},
	})
	require.NoError(s, err)
	if s.gateway == nil {
		s.Cleanup(func() {
			_, err := s.api.DynamoDB().DeleteTable(context.WithoutCancel(s.Context()), &dynamodb.DeleteTableInput{TableName: aws.String(ledger.Table)})
			require.NoError(s, err)
		})
	}
}

func key(name string) ledger.Key { return ledger.Key{Partition: "notes", Name: name} }

func (s store) get(name string) *ledger.Item[note] {
	s.Helper()
	item, err := ledger.Get[note](s.Context(), s.api, key(name))
	require.NoError(s, err)
	return item
}

// put stores a value whatever is there. A life of zero is for ever.
func (s store) put(name, text string, life time.Duration) *ledger.Item[note] {
	s.Helper()
	item := s.get(name)
	if item.Value = (note{Text: text}); life > 0 {
		item.Expires = s.api.Clock.Now().Add(life)
	}
	require.NoError(s, ledger.Put(s.Context(), s.api, item))
	return item
}

// putRaw stores an item as another version, or a person, might have.
func (s store) putRaw(name, format, data string, expires ...time.Time) {
	s.Helper()
	item := map[string]types.AttributeValue{
		"pk": &types.AttributeValueMemberS{Value: key(name).Partition}, "sk": &types.AttributeValueMemberS{Value: name},
		"rev": &types.AttributeValueMemberN{Value: "7"}, "data": &types.AttributeValueMemberS{Value: data},
	}
	if format != "" {
		item["format"] = &types.AttributeValueMemberN{Value: format}
	}
	for _, at := range expires {
		item["expires"] = &types.AttributeValueMemberN{Value: strconv.FormatInt(at.Unix(), 10)}
	}
	_, err := s.api.DynamoDB().PutItem(s.Context(), &dynamodb.PutItemInput{TableName: aws.String(ledger.Table), Item: item})
	require.NoError(s, err)
}

// spoil gives the next calls of an operation these faults, one each. The test fails unless all of them strike.
func (s store) spoil(operation string, faults ...cloud.Fault) {
	s.gateway.Intercept(func(c *cloud.Call) (fault cloud.Fault) {
		if c.Operation == operation && len(faults) > 0 {
			fault, faults = faults[0], faults[1:]
		}
		return fault
	})
	s.Cleanup(func() { require.Empty(s, faults, "faults that never struck") })
}
