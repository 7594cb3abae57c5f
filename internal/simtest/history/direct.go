package history

import (
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"strings"
	"time"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// What CloudFormation's stacks cannot be made to do, done by calling a handler directly.

// directCaller is the principal of those calls.
const directCaller = "direct"

func ours(r *stack.Resource) bool { return !strings.HasPrefix(r.Type, "AWS::") }

// request returns a new operation on a resource, with its properties unchanged.
func (w *world) request(action resource.Action, stackID string, r *stack.Resource) resource.Request {
	properties := maps.Clone(r.Properties)
	delete(properties, "ServiceToken")
	delete(properties, "ServiceTimeout")
	w.requests++
	return resource.Request{
		Action: action, Type: r.Type, Token: fmt.Sprint("direct-", w.requests), StackID: stackID, LogicalID: r.LogicalID,
		Properties: properties, Previous: maps.Clone(properties),
	}
}

// drive invokes a handler until it has ended, or has had the given number of invocations.
func (w *world) drive(req resource.Request, invocations int) (response resource.Response) {
	s, _ := schema.For(req.Type)
	principal := cloud.Principal{Name: directCaller, Actions: s.Permissions(string(req.Action)), Product: true}
	for ; invocations > 0; invocations-- {
		w.pass(response.Delay)
		lambda := w.Gateway.Begin(principal)
		answer := handlers.Invoke(lambda.Context(context.Background()), awsapi.Env{Config: lambda.Config(), Clock: w.Loop, Log: w.log}, req)
		lambda.End()
		if lambda.Killed() {
			continue
		}
		if response, req.Context = answer, answer.Context; response.Status != resource.InProgress {
			break
		}
	}
	return response
}

func (w *world) complete(req resource.Request) resource.Response { return w.drive(req, math.MaxInt) }

// abandon starts to shrink or to roll the team's group and walks away, as when a request to Cloud Control is cancelled.
// The steward, or the stack's next operation, has to put things back.
func (w *world) abandon(t *team, d dice) {
	if !w.stable(t) || !t.deployed.hasOurGroup() {
		return
	}
	s := w.runner.Stack(t.name)
	req := w.request(resource.Update, s.ID, s.Resource(t.deployed.GroupID()))
	maps.Copy(req.Properties, roll(&d,
		map[string]any{"MinSize": 0, "DesiredCapacity": 0, "MaxSize": 1},
		map[string]any{"VPCZoneIdentifier": []any{"subnet-4"}},
	))
	t.abandoned = true
	defer w.noteLostRoom(t, 0)()
	t.edited, t.rezoned = true, t.rezoned || !reflect.DeepEqual(req.Properties["VPCZoneIdentifier"], req.Previous["VPCZoneIdentifier"])
	response := w.drive(req, roll(&d, 1, 2, 4, 8, 16, 32))
	w.logf("%s walks away from an update of its group: %s %s", t.name, response.Status, response.Message)
	w.pass(roll(&d, 0, 30*time.Minute))
}
