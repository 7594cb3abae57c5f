package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/published"
	"cfn-ecs-capacity/internal/sim/vtime"
)

var (
	noon   = time.Date(2027, time.January, 5, 12, 0, 0, 0, time.UTC)
	update = Subject{
		Operation: "5d41402abc4b2a76b9719d91", By: ByStack, Action: "update", StartedAt: noon, Type: "AutoScalingGroup", ID: "blue",
		Stack: "shop", StackID: "arn:aws:cloudformation:us-east-1:123456789012:stack/shop/0a1b2c3d", LogicalID: "Hosts",
	}
)

type account struct {
	*cloud.Gateway
	*published.Service
	env awsapi.Env
	log bytes.Buffer
}

func newAccount(t *testing.T) *account {
	t.Helper()
	loop := vtime.New(noon)
	t.Cleanup(loop.Close)
	a := &account{Gateway: cloud.New(loop, 1)}
	a.Service = published.New(a.Gateway)
	a.env = awsapi.Env{Config: a.Config(cloud.Admin()), Clock: loop, Log: slog.New(slog.NewTextHandler(&a.log, nil))}
	return a
}

func (a *account) publish(limit time.Duration, events ...Event) {
	ctx, outbox := Open(context.Background())
	Send(ctx, events...)
	outbox.Publish(ctx, a.env, limit)
}

func noModels() []any { return nil }

// The fixture is what users' rules match. Within a version, it may only gain fields and events.
func TestEventsHaveTheShapeOfTheirVersion(t *testing.T) {
	var pass Pass
	var state State
	ctx := pass.Watch(t.Context())
	Drained(ctx, "blue", false, "i-0b", "i-0a")
	Drained(ctx, "blue", true, "i-0c")
	Draining(ctx, 1, 2)
	waiting := pass.Pause(&state, update, Wait{
		Phase: "removing the added hosts", Reason: "1 host left; i-0d waits for its last tasks to stop", Deadline: noon.Add(time.Hour),
		Undoing: true, Models: noModels,
	}, noon.Add(time.Minute))
	events := append(append([]Event{update.Started()}, waiting...), pass.Departures(update)...)
	a := newAccount(t)
	a.Latency = func(string, string) time.Duration { return 0 }

	a.publish(time.Second, append(events, update.Finished(state), update.Failed("NotStabilized", "replacing hosts", "replacing hosts: gave up after 45m"))...)

	got, err := json.Marshal(a.Events)
	require.NoError(t, err)
	want, err := os.ReadFile(fmt.Sprintf("testdata/events-v%d.json", Version))
	require.NoError(t, err, string(got))
	assert.JSONEq(t, string(want), string(got))
	assert.Equal(t, []published.Datum{
		{Time: noon, Series: "ECSCapacity HostsDrained By stack", Value: 3},
		{Time: noon, Series: "ECSCapacity OperationsFailed By stack", Value: 1},
		{Time: noon, Series: "ECSCapacity OperationsFinished By stack", Value: 1},
	}, a.Data)
}

func TestFiveThousandHostsWithTheLongestNamesFitInTheLimitsOfACall(t *testing.T) {
	var pass Pass
	ctx, of := pass.Watch(t.Context()), update
	of.ID, of.LogicalID = strings.Repeat("<", 5000), strings.Repeat("L", 255)
	for i := range 5000 {
		Drained(ctx, strings.Repeat("<", 255), false, fmt.Sprintf("i-%017x", i))
	}
	a := newAccount(t)

	a.publish(time.Second, append(pass.Departures(of), of.Failed("NotStabilized", "draining hosts", strings.Repeat("<", 1<<20)))...)

	assert.Empty(t, a.log.String())
	require.Len(t, a.Events, 11)
	hosts, keys := map[string]bool{}, map[string]bool{}
	for _, sent := range a.Events {
		var e Event
		require.NoError(t, json.Unmarshal(sent.Detail, &e))
		keys[e.Key] = true
		for _, id := range e.Instances {
			hosts[id] = true
		}
	}
	assert.Len(t, hosts, 5000)
	assert.Len(t, keys, 11)
}

func TestAnOutageOfEventBridgeLeavesTimeForTheMetrics(t *testing.T) {
	a := newAccount(t)
	a.Latency = func(service, operation string) time.Duration {
		if service == "events" {
			return time.Hour
		}
		return cloud.Latency(service, operation)
	}

	a.publish(time.Second, update.Finished(State{}))

	assert.Less(t, a.Loop.Elapsed(), time.Second)
	assert.Len(t, a.Data, 1)
	assert.Contains(t, a.log.String(), "events not published")
}

func TestABrokenConnectionIsTriedOnceMore(t *testing.T) {
	a := newAccount(t)
	a.Intercept(func(*cloud.Call) cloud.Fault { return cloud.Fault{Kind: cloud.LoseReply} })

	a.publish(time.Second, update.Started())

	require.Len(t, a.Events, 2)
	assert.Equal(t, a.Events[0].Detail, a.Events[1].Detail)
}

// over points the account's clients at a server on loopback, on the wall clock.
func (a *account) over(t *testing.T, handler http.HandlerFunc) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	a.env.Config.BaseEndpoint, a.env.Config.HTTPClient, a.env.Clock = &server.URL, server.Client(), clock.Wall{}
}

// The server's Close waits for its handlers, so this also shows that no request outlives Publish.
func TestAServerThatNeverAnswersIsHungUpOn(t *testing.T) {
	a := newAccount(t)
	a.over(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})

	a.publish(60*time.Millisecond, update.Finished(State{}))

	assert.Regexp(t, `events not published.*deadline exceeded.*\n.*metrics not published.*deadline exceeded`, a.log.String())
}

func TestAnEntryThatIsRefusedInACallThatSucceedsIsLogged(t *testing.T) {
	a := newAccount(t)
	a.over(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"FailedEntryCount": 1, "Entries": [{"ErrorCode": "ThrottlingException"}]}`)
	})

	a.publish(time.Minute, update.Started())

	assert.Contains(t, a.log.String(), "EventBridge refused 1 of 1: ThrottlingException")
}

func TestNothingToTellMakesNoCall(t *testing.T) {
	a := newAccount(t)
	a.publish(time.Second)
	require.NoError(t, Gauges{}.Publish(t.Context(), a.env, time.Second))
	assert.Empty(t, a.Counts())
}
