// Package stored keeps specimens of what a version leaves in the ledger, for tests that a later version still reads
// them. An operation can be in flight while its handler is upgraded, and a record outlives many versions.
//
// The specimens here, the operations in flight in handlers/testdata and the step names in internal/engine/resource/testdata
// are written by
//
//	go test ./handlers ./internal/engine/resource ./internal/simtest/stored -run Stored -update
//
// Run that only for a ledger.Format that has not been published. The files of a published one are never written again.
package stored

import (
	"bytes"
	"embed"
	"encoding/json"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/dynamo"
	"cfn-ecs-capacity/internal/sim/vtime"
)

//go:embed testdata/v1
var files embed.FS

// Item is a ledger item, with its value as JSON rather than as a string that holds JSON.
type Item struct {
	Partition string          `json:"pk"`
	Name      string          `json:"sk"`
	Revision  json.Number     `json:"rev"`
	Format    json.Number     `json:"format"`
	Expires   json.Number     `json:"expires,omitempty"`
	Data      json.RawMessage `json:"data"`
}

// ItemOf converts DynamoDB's form.
func ItemOf(item dynamo.Item) Item {
	value := func(name string) string {
		switch v := item[name].(type) {
		case *types.AttributeValueMemberS:
			return v.Value
		case *types.AttributeValueMemberN:
			return v.Value
		}
		return ""
	}
	return Item{
		value("pk"), value("sk"), json.Number(value("rev")), json.Number(value("format")), json.Number(value("expires")),
		json.RawMessage(value("data")),
	}
}

// Put writes the item to an account's ledger as it stands.
func (i Item) Put(g *cloud.Gateway) error {
	item := dynamo.Item{}
	for name, text := range map[string]string{"pk": i.Partition, "sk": i.Name, "data": string(i.Data)} {
		item[name] = &types.AttributeValueMemberS{Value: text}
	}
	for name, number := range map[string]json.Number{"rev": i.Revision, "format": i.Format, "expires": i.Expires} {
		if number != "" {
			item[name] = &types.AttributeValueMemberN{Value: number.String()}
		}
	}
	_, err := cloud.Do[dynamodb.PutItemOutput](g, cloud.Admin(), &dynamodb.PutItemInput{TableName: new(ledger.Table), Item: item})
	return err
}

// Open reads each specimen of a kind through the ledger and returns the values. The test fails if one loses a member
// on the way, or is still read under a later format version.
func Open[T any](t *testing.T, kind string) []T {
	t.Helper()
	lines, err := files.ReadFile("testdata/v1/" + kind + ".jsonl")
	require.NoError(t, err)
	// Before any specimen expires.
	loop := vtime.New(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))
	defer loop.Close()
	g := cloud.New(loop, 1)
	dynamo.New(g).AddTable(ledger.Table, "pk", "sk", "expires")
	api := awsapi.New(awsapi.Env{Config: g.Config(cloud.Admin()), Clock: loop, Log: slog.New(slog.DiscardHandler)})
	read := func(specimen Item) (*ledger.Item[T], error) {
		require.NoError(t, specimen.Put(g))
		return ledger.Get[T](t.Context(), api, ledger.Key{Partition: specimen.Partition, Name: specimen.Name})
	}
	var values []T
	for line := range bytes.Lines(lines) {
		var specimen Item
		require.NoError(t, json.Unmarshal(line, &specimen))
		item, err := read(specimen)
		require.NoError(t, err)
		Keeps(t, specimen.Data, item.Value)
		values = append(values, item.Value)

		specimen.Format = json.Number(strconv.Itoa(ledger.Format + 1))
		_, err = read(specimen)
		assert.ErrorContains(t, err, "has format version "+specimen.Format.String())
	}
	require.NotEmpty(t, values)
	return values
}

// Keeps checks that value, encoded, has every member of the stored JSON unchanged. It may have more.
func Keeps(t *testing.T, stored json.RawMessage, value any) {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	assert.Subset(t, Members(t, encoded), Members(t, stored))
}

// Members returns the scalars of a JSON value by path, such as ".hold.min.original".
func Members(t *testing.T, raw json.RawMessage) map[string]any {
	t.Helper()
	var tree any
	require.NoError(t, json.Unmarshal(raw, &tree))
	members := map[string]any{}
	flatten("", tree, members)
	return members
}

func flatten(path string, tree any, members map[string]any) {
	switch node := tree.(type) {
	case map[string]any:
		for name, child := range node {
			flatten(path+"."+name, child, members)
		}
	case []any:
		for i, child := range node {
			flatten(path+"."+strconv.Itoa(i), child, members)
		}
	default:
		members[path] = node
	}
}
