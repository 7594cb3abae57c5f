package stored_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/handlers/capacityprovider"
	"cfn-ecs-capacity/handlers/clustercapacityprovider"
	"cfn-ecs-capacity/handlers/serviceautoscaling"
	"cfn-ecs-capacity/handlers/servicecapacityproviderstrategy"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/simtest/history"
	"cfn-ecs-capacity/internal/simtest/stored"
	"cfn-ecs-capacity/internal/steward"
)

var update = flag.Bool("update", false, "collect the specimens afresh: see the package's comment")

// The kinds whose types are private are opened by the tests of internal/engine/ledger, internal/attach/providerlist and internal/entry/custom.

func TestRecordsOfVersion1OpenWhole(t *testing.T) {
	openRecords(t, autoscalinggroup.Type)
	openRecords(t, capacityprovider.Type)
	openRecords(t, clustercapacityprovider.Type)
	openRecords(t, serviceautoscaling.Type)
	openRecords(t, servicecapacityproviderstrategy.Type)
}

func openRecords[M, N any](t *testing.T, kind resource.Definition[M, N]) {
	t.Run(kind.Name, func(t *testing.T) {
		records := stored.Open[resource.Record](t, kind.Name)
		assert.True(t, slices.ContainsFunc(records, func(r resource.Record) bool { return r.Stage == resource.Gone }), "a tombstone")
		assert.True(t, slices.ContainsFunc(records, func(r resource.Record) bool { return r.Operation.Progress.Step != "" && !r.Operation.Ended }))
		for _, record := range records {
			assert.Empty(t, resource.Check(kind, record.Model))
			if memo := new(N); len(record.Memo) > 0 {
				require.NoError(t, json.Unmarshal(record.Memo, memo))
				stored.Keeps(t, record.Memo, memo)
			}
			// An operation's progress is its callback context too.
			context, err := json.Marshal(record.Operation.Progress)
			require.NoError(t, err)
			_, err = step.Decode(context)
			assert.NoError(t, err)
		}
	})
}

func TestTheStewardsNotesOfVersion1OpenWhole(t *testing.T) {
	notes := stored.Open[steward.Notes](t, "steward")
	assert.True(t, slices.ContainsFunc(notes, func(n steward.Notes) bool { return n.Work != nil }))
}

// collection keeps each item that shows a member which no earlier one of its kind had.
type collection struct {
	t     *testing.T
	seen  map[string]bool
	lines map[string][]byte
}

// chosen matches what is no part of a format: a model, whose schema has tests of its own, and the keys of maps.
var chosen = regexp.MustCompile(`\.(model|properties|previous|Data)\..*|(\.(?:hosts|moves|written|seen|[pP]olicies|tags))\.[^.]+|\.\d+`)

func kindOf(item stored.Item) string {
	kind, rest, _ := strings.Cut(item.Partition, "#")
	switch kind {
	case "resource":
		return rest
	case "custom":
		name, _, _ := strings.Cut(item.Name, "#")
		return "custom-" + name
	}
	return kind
}

func (c collection) observe(call *cloud.Call, _ any, err error) {
	put, ok := call.Input.(*dynamodb.PutItemInput)
	if !ok || err != nil {
		return
	}
	item := stored.ItemOf(put.Item)
	kind, before := kindOf(item), len(c.seen)
	for path, value := range stored.Members(c.t, item.Data) {
		if path = chosen.ReplaceAllString(path, "$2"); path == ".stage" {
			path += fmt.Sprint(value)
		}
		c.seen[kind+path] = true
	}
	if len(c.seen) > before {
		line, err := json.Marshal(item)
		require.NoError(c.t, err)
		c.lines[kind] = append(append(c.lines[kind], line...), '\n')
	}
}

func TestStoredSpecimensAreCollected(t *testing.T) {
	if !*update {
		t.Skip("-update was not given")
	}
	c := collection{t, map[string]bool{}, map[string][]byte{}}
	for seed := range uint64(60) {
		history.Watch(history.Generate(seed), c.observe)
	}
	for kind, lines := range c.lines {
		require.NoError(t, os.WriteFile(fmt.Sprintf("testdata/v%d/%s.jsonl", ledger.Format, kind), lines, 0o644))
	}
}
