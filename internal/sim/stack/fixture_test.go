package stack_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

type props = map[string]any

// world is a runner whose handler keeps groups in a map. Each operation takes two invocations, a pause apart.
type world struct {
	*stack.Runner
	*sim.Account
	t      *testing.T
	groups map[string]props
	pause  time.Duration
	// finished lists the operations that took effect, as "CREATE a".
	finished []string
	requests []resource.Request
	// override may answer in the handler's place, with a response that has a Status.
	override entry.Handler
}

func newWorld(t *testing.T, options stack.Options) *world {
	t.Helper()
	w := &world{t: t, Account: sim.New(sim.Options{Calm: true}), groups: map[string]props{}, pause: time.Minute}
	t.Cleanup(w.Close)
	options.Handler = w.handle
	w.Runner = stack.New(w.Gateway, options)
	return w
}

// eachProtocol runs a test through the registry and through Custom::.
func eachProtocol(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	for _, name := range []string{"registry", "custom"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, stack.Options{Custom: name == "custom"})
			test(t, w)
			assert.Empty(t, w.Violations())
			assert.Empty(t, w.Gateway.Refusals())
		})
	}
}

func (w *world) handle(ctx context.Context, env awsapi.Env, req resource.Request) resource.Response {
	w.requests = append(w.requests, req)
	if w.override != nil {
		if resp := w.override(ctx, env, req); resp.Status != "" {
			return resp
		}
	}
	s, _ := schema.For(req.Type)
	model := s.Typed(req.Properties)
	if model["AutoScalingGroupName"] == nil {
		model["AutoScalingGroupName"] = "generated-" + req.Token[:8]
	}
	name := nameIn(model)
	model["AutoScalingGroupARN"] = "arn:" + name
	switch exists, first := w.groups[name] != nil, req.Context == nil; {
	case req.Action != resource.Create && !exists:
		return entry.Failure("NotFound", name+" does not exist")
	case req.Action == resource.Read:
		return resource.Response{Status: resource.Success, Model: w.groups[name]}
	case req.Action == resource.Create && first && exists:
		return entry.Failure("AlreadyExists", name+" exists")
	case first:
		return resource.Response{Status: resource.InProgress, Message: "working on " + name, Model: model,
			Context: json.RawMessage(`{"step":1}`), Delay: w.pause}
	}
	w.finished = append(w.finished, string(req.Action)+" "+name)
	if w.groups[name] = maps.Clone(model); req.Action == resource.Delete {
		delete(w.groups, name)
		model = nil
	}
	return resource.Response{Status: resource.Success, Model: model}
}

func nameIn(properties props) string { return fmt.Sprint(properties["AutoScalingGroupName"]) }

// failOn makes the second invocation of one action on one group fail.
func (w *world) failOn(action resource.Action, name string) {
	w.override = func(_ context.Context, _ awsapi.Env, req resource.Request) resource.Response {
		if req.Action != action || nameIn(req.Properties) != name || req.Context == nil {
			return resource.Response{}
		}
		return entry.Failure("GeneralServiceException", name+" is stuck")
	}
}

// took returns the operations that have taken effect since it was last called.
func (w *world) took() []string {
	finished := w.finished
	w.finished = nil
	return finished
}

// input makes a template of lines that go under Resources.
func (w *world) input(lines ...string) stack.Input {
	w.t.Helper()
	parsed, err := template.Parse("t.yml", []byte("Resources:\n"+strings.Join(lines, "\n")))
	require.NoError(w.t, err)
	return stack.Input{Template: parsed}
}

func (w *world) create(name string, lines ...string) stack.Result {
	w.t.Helper()
	result := w.Create(name, w.input(lines...))
	require.NoError(w.t, result.Err(), result.Timeline())
	w.took()
	return result
}

// group is a resource's line. cluster is create-only, and size is not.
func group(id, name, cluster string, size int, attributes ...string) string {
	return fmt.Sprintf("  %s: {Type: Org::ECS::AutoScalingGroup, Properties: {AutoScalingGroupName: %s, Cluster: %s, "+
		"MinSize: 0, MaxSize: %d}, %s}", id, name, cluster, size, strings.Join(attributes, ", "))
}

const unnamed = `!Ref "AWS::NoValue"`

func topic(id string, attributes ...string) string {
	return fmt.Sprintf("  %s: {Type: AWS::SNS::Topic, %s}", id, strings.Join(attributes, ", "))
}
