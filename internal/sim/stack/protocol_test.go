package stack_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

var ledgerKey = map[string]types.AttributeValue{
	"pk": &types.AttributeValueMemberS{Value: "p"}, "sk": &types.AttributeValueMemberS{Value: "s"},
}

// readsLedger makes one call to AWS and leaves the answer to the usual handler.
func readsLedger(ctx context.Context, env awsapi.Env, _ resource.Request) resource.Response {
	_, err := dynamodb.NewFromConfig(env.Config).GetItem(ctx,
		&dynamodb.GetItemInput{TableName: aws.String(sim.LedgerTable), Key: ledgerKey, ConsistentRead: aws.Bool(true)})
	if err != nil {
		return entry.Failure("GeneralServiceException", err.Error())
	}
	return resource.Response{}
}

// faultAt applies a fault to the nth call.
func (w *world) faultAt(n int, injected cloud.Fault) {
	w.Gateway.Intercept(func(*cloud.Call) cloud.Fault {
		if n--; n == 0 {
			return injected
		}
		return cloud.Fault{}
	})
}

func TestACallbackCarriesTheTokenTheContextAndTheModelAsStrings(t *testing.T) {
	w := newWorld(t, stack.Options{})
	result := w.create("s", group("A", unnamed, "x", 1))
	require.Len(t, w.requests, 2)
	first, second := w.requests[0], w.requests[1]
	assert.Equal(t, props{"Cluster": "x", "MinSize": "0", "MaxSize": "1"}, first.Properties)
	assert.Equal(t, []string{w.Stack("s").ID, "A", first.Token}, []string{second.StackID, second.LogicalID, second.Token})
	assert.JSONEq(t, `{"step":1}`, string(second.Context))
	assert.Equal(t, "1", second.Properties["MaxSize"])
	assert.Equal(t, w.Stack("s").Resource("A").PhysicalID, nameIn(second.Properties))
	assert.Contains(t, result.Timeline(), "12:00:00 A CREATE_IN_PROGRESS working on generated-")
	assert.Equal(t, stack.Stats{Invocations: 2, LargestContext: len(`{"step":1}`)}, w.Stats())

	require.NoError(t, w.Gateway.SetQuirk(stack.QuirkBareDelete, true))
	require.NoError(t, w.Delete("s").Err())
	assert.Len(t, w.requests[2].Properties, 1)
}

func TestAHandlerHasOnlyItsSchemasPermissions(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.create("s", group("A", "a", "x", 1))
	w.override = func(ctx context.Context, env awsapi.Env, _ resource.Request) resource.Response {
		_, err := dynamodb.NewFromConfig(env.Config).DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: aws.String(sim.LedgerTable), Key: ledgerKey})
		return entry.Failure("AccessDenied", err.Error())
	}
	_, err := w.DetectDrift("s")
	assert.ErrorContains(t, err, "AutoScalingGroup/READ/simulated is not authorized to perform: dynamodb:DeleteItem")
}

func TestAKilledInvocationIsReplayedWithTheEarlierContext(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.override = readsLedger
	w.faultAt(2, cloud.Fault{Kind: cloud.KillAfter})
	w.create("s", group("A", "a", "x", 1))
	require.Len(t, w.requests, 3)
	assert.Equal(t, w.requests[1], w.requests[2])
	assert.Equal(t, 1, w.Stats().Killed)
	assert.Empty(t, w.Violations())
}

func TestHooksRepeatAndCancelAtAnInvocation(t *testing.T) {
	var w *world
	var seen []stack.Invocation
	w = newWorld(t, stack.Options{
		BeforeInvocation: func(inv *stack.Invocation) {
			inv.Repeat = map[int]stack.Repeat{1: stack.Afterwards, 3: stack.Alongside}[inv.Number]
			if inv.Number == 5 {
				assert.NoError(t, w.Cancel(inv.Stack))
			}
		},
		AfterInvocation: func(inv *stack.Invocation) { seen = append(seen, *inv) },
	})
	w.override = readsLedger
	w.create("s", group("A", "a", "x", 1))
	w.Loop.Wait(nil, time.Second)
	require.Len(t, seen, 4)
	assert.Equal(t, w.requests[0], w.requests[1])
	assert.Equal(t, seen[2].Start, seen[3].Start)
	assert.Equal(t, 1, seen[0].Calls)
	assert.Positive(t, seen[0].Took)

	w.took()
	assert.Equal(t, stack.UpdateRollbackComplete, w.Update("s", w.input(group("A", "a", "x", 2))).Status)
	assert.Equal(t, []string{"UPDATE a"}, w.took(), "only the rollback finishes")
}

func TestOnlyRetriableCodesAreRetried(t *testing.T) {
	for code, invocations := range map[fault.Code]int{"Throttling": 4, "InvalidRequest": 1} {
		w := newWorld(t, stack.Options{})
		w.override = func(context.Context, awsapi.Env, resource.Request) resource.Response {
			return entry.Failure(code, "no")
		}
		assert.Equal(t, "A: no (HandlerErrorCode: "+string(code)+")", w.Create("s", w.input(group("A", "a", "x", 1))).Reason)
		assert.Len(t, w.requests, invocations)
	}
}

func TestAHandlerIsStoppedAtItsTimeout(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.pause = 100 * time.Hour
	result := w.Create("s", w.input(group("A", "a", "x", 1)))
	assert.Equal(t, "A: Resource timed out waiting for completion", result.Reason)
	assert.Equal(t, 2160*time.Minute, result.Took)
}

func TestBreachesOfTheContractAreRecorded(t *testing.T) {
	named := func(name string) props { return props{"AutoScalingGroupName": name} }
	for want, answer := range map[string]func(awsapi.Env, resource.Request) resource.Response{
		"the invocation took 1m1s": func(env awsapi.Env, _ resource.Request) resource.Response {
			assert.NoError(t, env.Clock.Sleep(context.Background(), 61*time.Second))
			return resource.Response{}
		},
		"lacks the primary identifier": func(awsapi.Env, resource.Request) resource.Response {
			return resource.Response{Status: resource.Success}
		},
		"a null at Tags[0].Key": func(awsapi.Env, resource.Request) resource.Response {
			return resource.Response{Status: resource.Success, Model: props{"Tags": []any{props{"Key": nil}}}}
		},
		"identifier changed from a to b": func(_ awsapi.Env, req resource.Request) resource.Response {
			if req.Context == nil {
				return resource.Response{}
			}
			return resource.Response{Status: resource.Success, Model: named("b")}
		},
		"READ must end in one invocation": func(_ awsapi.Env, req resource.Request) resource.Response {
			if req.Action != resource.Read {
				return resource.Response{}
			}
			return resource.Response{Status: resource.InProgress, Model: named("a"), Context: json.RawMessage("{}")}
		},
		`"Oops" is not a handler error code`: func(awsapi.Env, resource.Request) resource.Response { return entry.Failure("Oops", "") },
		"the handler panicked":               func(awsapi.Env, resource.Request) resource.Response { panic("bug") },
	} {
		w := newWorld(t, stack.Options{})
		w.override = func(_ context.Context, env awsapi.Env, req resource.Request) resource.Response {
			return answer(env, req)
		}
		w.Create("s", w.input(group("A", "a", "x", 1), "Outputs: {Arn: {Value: !GetAtt A.AutoScalingGroupARN}}"))
		require.NotEmpty(t, w.Violations(), want)
		assert.Contains(t, w.Violations()[0], want)
	}
}

func TestAPauseIsNotTheHandlersBreach(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.override = readsLedger
	w.faultAt(1, cloud.Fault{Kind: cloud.PauseAfter, Delay: 2 * time.Minute})
	assert.GreaterOrEqual(t, w.Create("s", w.input(group("A", "a", "x", 1))).Took, 2*time.Minute)
	assert.Empty(t, w.Violations())
}

func TestALongCustomRequestIsHandedOverAndAnsweredOnce(t *testing.T) {
	for _, duplicated := range []bool{false, true} {
		w := newWorld(t, stack.Options{Custom: true})
		require.NoError(t, w.Gateway.SetQuirk(stack.QuirkDuplicateRequest, duplicated))
		w.pause = 40 * time.Minute
		w.create("s", group("A", "a", "x", 1))
		w.Loop.Wait(nil, time.Hour)
		assert.Equal(t, "Custom::AutoScalingGroup", w.Stack("s").Resource("A").Type)
		assert.GreaterOrEqual(t, w.Stats().HandOvers, 3)
		assert.Equal(t, 1, w.Stats().CustomAnswers)
		assert.Empty(t, w.Violations())
	}
}

func TestAKilledFunctionIsRetriedByLambda(t *testing.T) {
	w := newWorld(t, stack.Options{Custom: true})
	w.faultAt(3, cloud.Fault{Kind: cloud.KillBefore})
	w.create("s", group("A", "a", "x", 1))
	assert.Equal(t, 1, w.Stats().Killed)
	assert.Equal(t, 1, w.Stats().CustomAnswers)
}

func TestACustomResourceThatIsNotAnsweredFailsAtItsServiceTimeout(t *testing.T) {
	w := newWorld(t, stack.Options{Unavailable: func(*http.Request) bool { return true }})
	result := w.Create("s", w.input(`  A: {Type: Custom::AutoScalingGroup, Properties: {ServiceTimeout: 600,
    ServiceToken: !ImportValue `+stack.ServiceTokenExport+`, Cluster: x, MinSize: 0, MaxSize: 1}}`))
	assert.Equal(t, stack.RollbackFailed, result.Status)
	assert.Equal(t, 20*time.Minute, result.Took, "the Create and then the Delete time out")
	assert.Contains(t, w.Violations()[0], "no answer within the ServiceTimeout of 10m0s")
}

func TestACustomReplacementCanBeRolledBackByUpdate(t *testing.T) {
	w := newWorld(t, stack.Options{Custom: true})
	require.NoError(t, w.Gateway.SetQuirk(stack.QuirkRollbackByUpdate, true))
	w.create("s", group("A", "a", "x", 1))
	w.FailNext("s", "T", 0)
	w.ResetStats()
	result := w.Update("s", w.input(group("A", "a2", "x", 1), topic("T", "DependsOn: A")))
	assert.Equal(t, stack.UpdateRollbackComplete, result.Status, result.Timeline())
	assert.Equal(t, 3, w.Stats().CustomRequests)
	assert.Contains(t, w.groups, "a")
	assert.NotContains(t, w.groups, "a2")
}
