package handlers_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// model is a type and its properties, as layers of YAML flow maps without their braces. A later layer replaces the
// top-level properties that it names.
type model struct {
	kind   string
	layers []string
}

func (m model) with(format string, args ...any) model {
	return model{m.kind, append([]string{fmt.Sprintf(format, args...)}, m.layers...)}
}

func (m model) properties() map[string]any {
	props := map[string]any{}
	for _, layer := range slices.Backward(m.layers) {
		if err := yaml.Unmarshal([]byte("{"+layer+"}"), &props); err != nil {
			panic(err)
		}
	}
	s, _ := schema.For(m.kind)
	return s.Typed(props)
}

// stack returns a template with the model as its one resource.
func (m model) stack(t *testing.T) stack.Input {
	t.Helper()
	source, err := json.Marshal(map[string]any{"Resources": map[string]any{
		m.kind: map[string]any{"Type": "Org::ECS::" + m.kind, "Properties": m.properties()},
	}})
	require.NoError(t, err)
	parsed, err := template.Parse("stack.json", source)
	require.NoError(t, err)
	return stack.Input{Template: parsed}
}

// The smallest valid model of each type that fits testdata/platform.yml.

func association() model {
	return model{kind: "ClusterCapacityProvider"}.with("Cluster: shop, CapacityProvider: blue")
}

func provider() model {
	return model{kind: "CapacityProvider"}.with("Name: green, AutoScalingGroupProvider: {AutoScalingGroupName: green}")
}

func group() model {
	return model{kind: "AutoScalingGroup"}.with(`AutoScalingGroupName: red, Cluster: shop, MinSize: 0, MaxSize: 4,
		VPCZoneIdentifier: [subnet-1], LaunchTemplate: {LaunchTemplateName: hosts, Version: "1"}`)
}

func strategy() model {
	return model{kind: "ServiceCapacityProviderStrategy"}.
		with("Cluster: shop, Service: web, CapacityProviderStrategy: [{CapacityProvider: blue, Weight: 1}]")
}

func scaling() model {
	return model{kind: "ServiceAutoScaling"}.with("Cluster: shop, Service: web, MinCapacity: 0, MaxCapacity: 9")
}

// nextImage is the change of a group that replaces its hosts.
const nextImage = `LaunchTemplate: {LaunchTemplateName: next-hosts, Version: "1"}`

// account is testdata/platform.yml, in which a test plays CloudFormation's part one invocation at a time. Reads are
// stale only where the test says so.
type account struct {
	*testing.T
	*sim.Account
	// runner has our types as Custom:: resources, for the tests that need that entry point.
	runner *stack.Runner
	tokens int
}

func newAccount(t *testing.T, quirks ...string) *account {
	t.Helper()
	a := &account{T: t, Account: sim.New(sim.Options{Calm: true, SkipWire: true, Quirks: quirks})}
	t.Cleanup(func() {
		assert.Empty(t, a.Gateway.Refusals())
		a.Close()
	})
	platform, err := template.Load("testdata/platform.yml")
	require.NoError(t, err)
	a.runner = stack.New(a.Gateway, stack.Options{Custom: true})
	require.NoError(t, a.runner.Create("platform", stack.Input{Template: platform}).Err())
	a.pass(2 * time.Minute)
	return a
}

func (a *account) pass(d time.Duration) { a.Loop.Wait(nil, d) }

func (a *account) env(p cloud.Principal) awsapi.Env {
	return awsapi.Env{Config: a.Gateway.Config(p), Clock: a.Loop, Log: slog.New(slog.DiscardHandler)}
}

func (a *account) admin() *awsapi.Clients { return awsapi.New(a.env(cloud.Admin())) }

// writes counts the handlers' writes to anything but the ledger.
func (a *account) writes() (total int) {
	for action, count := range a.Gateway.ProductWrites() {
		if !strings.HasPrefix(action, "dynamodb:") {
			total += count
		}
	}
	return total
}

// spoil gives the handlers' next calls of an operation a fault, so many times. The test fails unless all of them strike.
func (a *account) spoil(operation string, times int, f cloud.Fault) {
	a.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if times == 0 || !c.Principal.Product || c.Operation != operation {
			return cloud.Fault{}
		}
		times--
		return f
	})
	a.Cleanup(func() { assert.Zero(a, times, "faults that never struck at %s", operation) })
}

func (a *account) sizes(name string) compute.Sizes {
	sizes, _ := a.Compute.Sizes(name)
	return sizes
}

func byHand[Out, In any](a *account, in *In) *Out {
	a.Helper()
	out, err := cloud.Do[Out](a.Gateway, cloud.Admin(), in)
	require.NoError(a, err)
	return out
}

// operation is one create, read, update or delete.
type operation struct {
	*account
	request resource.Request
	last    resource.Response
}

// start prepares an operation of the stack with this name. An update takes the previous model too.
func (a *account) start(stackName string, action resource.Action, m model, previous ...model) *operation {
	a.tokens++
	op := &operation{account: a, request: resource.Request{
		Action: action, Type: "Org::ECS::" + m.kind, Token: fmt.Sprint("token-", a.tokens), Properties: m.properties(),
		StackID: a.Gateway.ARN("cloudformation", "stack/"+stackName+"/1"), LogicalID: m.kind,
	}}
	for _, p := range previous {
		op.request.Previous = p.properties()
	}
	return op
}

func (a *account) create(stackName string, m model) *operation {
	return a.start(stackName, resource.Create, m)
}
func (a *account) read(m model) *operation { return a.start("reader", resource.Read, m) }
func (a *account) remove(stackName string, m model) *operation {
	return a.start(stackName, resource.Delete, m)
}

func (a *account) update(stackName string, from, to model) *operation {
	return a.start(stackName, resource.Update, to, from)
}

// invoke makes the next invocation, under the permissions of the type's schema.
func (op *operation) invoke() resource.Response {
	op.pass(op.last.Delay)
	s, _ := schema.For(op.request.Type)
	principal := cloud.Principal{Name: "handler", Actions: s.Permissions(string(op.request.Action)), Product: true}
	if op.last = handlers.Invoke(op.Context(), op.env(principal), op.request); op.last.Status == resource.InProgress {
		op.request.Context = op.last.Context
	}
	return op.last
}

// until invokes until cond holds, which must be before the operation ends.
func (op *operation) until(cond func() bool) *operation {
	op.Helper()
	for !cond() {
		require.Equal(op, resource.InProgress, op.invoke().Status, op.last.Message)
	}
	return op
}

// untilSays invokes until the progress message has these words.
func (op *operation) untilSays(words string) *operation {
	op.Helper()
	return op.until(func() bool { return strings.Contains(op.last.Message, words) })
}

// replay returns the operation as it was before its first invocation.
func (op *operation) replay() *operation {
	again := &operation{account: op.account, request: op.request}
	again.request.Context = nil
	return again
}

func (op *operation) end() resource.Response {
	for {
		if response := op.invoke(); response.Status != resource.InProgress {
			return response
		}
	}
}

func (op *operation) succeeds() *operation {
	op.Helper()
	require.Equal(op, resource.Success, op.end().Status, op.last.Message)
	return op
}

func (op *operation) fails(code fault.Code, words string) *operation {
	op.Helper()
	require.Equal(op, resource.Failed, op.end().Status)
	assert.Equal(op, string(code), op.last.Code, op.last.Message)
	assert.Contains(op, op.last.Message, words)
	return op
}
