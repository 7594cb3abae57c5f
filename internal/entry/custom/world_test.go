package custom

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/dynamo"
	"cfn-ecs-capacity/internal/sim/vtime"
)

type props = map[string]any

// world plays Lambda and S3 around the function, over the simulated ledger. Its handler keeps groups in a map.
type world struct {
	Loop    *vtime.Loop
	Gateway *cloud.Gateway
	t       *testing.T
	handler entry.Handler
	log     bytes.Buffer

	groups map[string]props
	// takes is how long a create, update or delete runs, and failing names the groups whose create then fails.
	takes   time.Duration
	failing string
	// finished lists the handler's completed writes, such as "CREATE a".
	finished []string

	requests, invocations int
	uploadFaults          int
	lambdaDown            bool
	answers               [][]byte
	answeredAt            time.Time
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return newWorldWithTable(t, ledger.Table)
}

func newWorldWithTable(t *testing.T, table string) *world {
	t.Helper()
	loop := vtime.New(time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC))
	w := &world{Loop: loop, Gateway: cloud.New(loop, 1), t: t, groups: map[string]props{}, takes: time.Minute}
	dynamo.New(w.Gateway).AddTable(table, "pk", "sk", "expires")
	w.handler = w.handle
	t.Cleanup(w.Loop.Close)
	return w
}

func (w *world) handle(ctx context.Context, env awsapi.Env, req resource.Request) resource.Response {
	if ctx.Err() != nil {
		return entry.Failure(fault.NetworkFailure, "killed")
	}
	name, _ := req.Properties["AutoScalingGroupName"].(string)
	if name == "" {
		name = "generated-" + req.Token
	}
	model := props{"AutoScalingGroupName": name, "AutoScalingGroupARN": "arn:" + name}
	maps.Copy(model, req.Properties)
	live, exists := w.groups[name]
	switch {
	case req.Action == resource.Create && exists && live["token"] != req.Token:
		return entry.Failure(fault.AlreadyExists, name+" exists")
	case req.Action == resource.Create:
		if !exists && (claim(ctx, env, req, name) != nil || ctx.Err() != nil) {
			return entry.Failure(fault.NetworkFailure, "not claimed")
		}
		model["token"] = req.Token
		w.groups[name] = model
	case !exists:
		return entry.Failure(fault.NotFound, name+" is gone")
	case req.Action == resource.Read:
		return resource.Response{Status: resource.Success, Model: live}
	}
	return w.finish(env, req, name, model)
}

// claim leaves the record that a real create writes before it makes anything.
func claim(ctx context.Context, env awsapi.Env, req resource.Request, name string) error {
	_, err := ledger.Change(ctx, awsapi.New(env), resource.Key("AutoScalingGroup", name), func(item *ledger.Item[resource.Record]) bool {
		item.Value = resource.Record{Stage: resource.Creating, Mark: resource.Digest(req.Token)}
		return true
	})
	return err
}

func (w *world) finish(env awsapi.Env, req resource.Request, name string, model props) resource.Response {
	state := struct{ Done time.Time }{env.Clock.Now().Add(w.takes)}
	if len(req.Context) > 0 {
		assert.NoError(w.t, json.Unmarshal(req.Context, &state))
	}
	if env.Clock.Now().Before(state.Done) {
		saved, _ := json.Marshal(state)
		return resource.Response{Status: resource.InProgress, Message: "2 hosts left", Model: model, Context: saved, Delay: 45 * time.Second}
	}
	if req.Action == resource.Create && name == w.failing {
		return resource.Response{Status: resource.Failed, Code: "NotStabilized", Message: "no host joined", Model: model}
	}
	w.finished = append(w.finished, fmt.Sprint(req.Action, " ", name))
	if req.Action == resource.Delete {
		delete(w.groups, name)
		return resource.Response{Status: resource.Success}
	}
	return resource.Response{Status: resource.Success, Model: model}
}

// Do receives the function's uploads and its calls to Lambda.
func (w *world) Do(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	body, _ := io.ReadAll(r.Body)
	reply := httptest.NewRecorder()
	switch {
	case r.Method == http.MethodPut && w.uploadFaults > 0:
		w.uploadFaults--
		return nil, &url.Error{Op: "Put", URL: r.URL.String(), Err: io.ErrUnexpectedEOF}
	case r.Method == http.MethodPut:
		assert.Empty(w.t, r.Header.Get("Content-Type"))
		w.answers, w.answeredAt = append(w.answers, body), w.Loop.Now()
	case w.lambdaDown:
		reply.WriteHeader(http.StatusForbidden)
	default:
		assert.Equal(w.t, "/2015-03-31/functions/custom/invocations", r.URL.Path)
		assert.Equal(w.t, "Event", r.Header.Get("X-Amz-Invocation-Type"))
		w.start(body, 2)
		reply.WriteHeader(http.StatusAccepted)
	}
	return reply.Result(), nil
}

// start invokes the function asynchronously. Like Lambda, it tries again a minute after a failure.
func (w *world) start(payload []byte, retries int) {
	w.Loop.Go(func() {
		w.invocations++
		inv := w.Gateway.Begin(cloud.Principal{Name: "custom"})
		defer inv.End()
		env := awsapi.Env{Config: inv.Config(), Clock: w.Loop, Log: slog.New(slog.NewJSONHandler(&w.log, nil))}
		began := w.Loop.Now()
		_, err := Function{Env: env, FunctionName: "custom", HTTP: w, Handler: w.handler}.Invoke(inv.Context(context.Background()), payload)
		assert.Less(w.t, w.Loop.Now().Sub(began), 15*time.Minute)
		if (err != nil || inv.Killed()) && retries > 0 {
			w.Loop.After(time.Minute, func() { w.start(payload, retries-1) })
		}
	})
}

func (w *world) payload(kind cfn.RequestType, id string, wanted, old props) []byte {
	w.requests++
	payload, err := json.Marshal(cfn.Event{
		RequestType: kind, RequestID: fmt.Sprint("r", w.requests),
		ResponseURL:  "http://127.0.0.1:1/answer?X-Amz-Signature=secret&X-Amz-Date=" + w.Loop.Now().Format("20060102T150405Z"),
		ResourceType: "Custom::AutoScalingGroup", StackID: "stack", LogicalResourceID: "Group",
		PhysicalResourceID: id, ResourceProperties: wanted, OldResourceProperties: old,
	})
	require.NoError(w.t, err)
	return payload
}

// answer lets two hours pass, and returns the only answer given in them.
func (w *world) answer() cfn.Response {
	w.t.Helper()
	require.NoError(w.t, w.Loop.Sleep(context.Background(), 2*time.Hour))
	require.Len(w.t, w.answers, 1, w.log.String())
	assert.LessOrEqual(w.t, len(w.answers[0]), maxAnswer)
	assert.NotContains(w.t, w.log.String(), "Signature")
	var answer cfn.Response
	require.NoError(w.t, json.Unmarshal(w.answers[0], &answer))
	w.answers = nil
	return answer
}

func (w *world) send(kind cfn.RequestType, id string, wanted, old props) cfn.Response {
	w.t.Helper()
	w.start(w.payload(kind, id, wanted, old), 2)
	return w.answer()
}

// ok sends a request that must succeed, and returns its physical id.
func (w *world) ok(kind cfn.RequestType, id string, wanted, old props) string {
	w.t.Helper()
	answer := w.send(kind, id, wanted, old)
	require.Equal(w.t, cfn.StatusSuccess, answer.Status, answer.Reason)
	return answer.PhysicalResourceID
}

// refused sends a request that must fail for a reason, and returns its physical id.
func (w *world) refused(reason string, kind cfn.RequestType, id string, wanted, old props) string {
	w.t.Helper()
	answer := w.send(kind, id, wanted, old)
	require.Equal(w.t, cfn.StatusFailed, answer.Status)
	assert.Contains(w.t, answer.Reason, reason)
	return answer.PhysicalResourceID
}

func (w *world) names() []string { return slices.Sorted(maps.Keys(w.groups)) }

func group(name, cluster string) props {
	properties := props{"ServiceToken": "arn", "Cluster": cluster, "MinSize": "0", "MaxSize": "2"}
	if name != "" {
		properties["AutoScalingGroupName"] = name
	}
	return properties
}

func with(properties props, name string, value any) props {
	properties = maps.Clone(properties)
	properties[name] = value
	return properties
}
