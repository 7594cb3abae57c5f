package step

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

const wholeContext = `{"version":1,"sequence":4,"step":"draining hosts","since":"2026-01-05T12:00:00Z",` +
	`"deadline":"2026-01-05T12:45:00Z","cursor":{"limit":2},"failure":{"code":"NotStabilized","message":"gave up"}}`

func firstContexts() []string { return []string{"", "null", "{}", " { } "} }

func refusedContexts() map[string]string {
	return map[string]string{
		`{"version":2,"step":"draining hosts"}`: `has format version "2" and this program reads version 1`,
		`{"version":0}`:                         "format version",
		`{"version":"1"}`:                       "format version",
		`{"version":1.5}`:                       "format version",
		`{"version":null}`:                      "format version",
		`{"step":"draining hosts"}`:             "format version",
		`{"version":1,"VERSION":2}`:             "format version",
		`{"version":1,"Version":0}`:             "format version",
		`{"version":1,"deadline":"soon"}`:       "is damaged",
		`{"version":1,"sequence":"4"}`:          "is damaged",
		`{"version":1`:                          "not a JSON object",
		`[1]`:                                   "not a JSON object",
	}
}

func TestAFirstInvocationHasTheZeroState(t *testing.T) {
	for _, raw := range firstContexts() {
		state, err := Decode([]byte(raw))
		require.NoError(t, err, raw)
		assert.Zero(t, state, raw)
	}
}

func TestAContextIsReadWhole(t *testing.T) {
	state, err := Decode([]byte(wholeContext))
	require.NoError(t, err)
	again, err := json.Marshal(state)
	require.NoError(t, err)
	assert.JSONEq(t, wholeContext, string(again))
}

func TestAContextThatCannotBeReadIsRefused(t *testing.T) {
	for raw, want := range refusedContexts() {
		state, err := Decode([]byte(raw))
		assert.ErrorContains(t, err, want, raw)
		assert.Zero(t, state, raw)
	}
}

// FuzzDecode checks that a context is refused, or is empty, or is of this version and survives being passed on.
func FuzzDecode(f *testing.F) {
	for _, raw := range append(firstContexts(), wholeContext) {
		f.Add([]byte(raw))
	}
	for raw := range refusedContexts() {
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		state, err := Decode(raw)
		if err != nil {
			require.True(t, awsapi.Means(err, fault.Internal))
			require.ErrorContains(t, err, "the callback context")
			return
		}
		var members map[string]json.RawMessage
		if _ = json.Unmarshal(raw, &members); len(members) == 0 {
			require.Zero(t, state)
			return
		}
		require.Equal(t, Version, state.Version)
		once, err := json.Marshal(state)
		if err != nil {
			return // Go reads some time zones that it will not write. The handler then fails with that error.
		}
		state, err = Decode(once)
		require.NoError(t, err)
		twice, err := json.Marshal(state)
		require.NoError(t, err)
		require.Equal(t, string(once), string(twice))
	})
}
