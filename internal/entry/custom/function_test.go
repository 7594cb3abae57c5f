package custom

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	create = cfn.RequestCreate
	update = cfn.RequestUpdate
	remove = cfn.RequestDelete
)

func TestAGeneratedNameIsRestoredFromThePhysicalID(t *testing.T) {
	w := newWorld(t)
	first := group("", "c")
	answer := w.send(create, "", first, nil)
	assert.Equal(t, cfn.Response{
		Status: cfn.StatusSuccess, RequestID: "r1", StackID: "stack", LogicalResourceID: "Group",
		PhysicalResourceID: "generated-r1", Data: props{"AutoScalingGroupARN": "arn:generated-r1"},
	}, answer)
	assert.Equal(t, "generated-r1", w.ok(update, "generated-r1", with(first, "MaxSize", "3"), first))
	w.ok(remove, "generated-r1", first, nil)
	w.ok(remove, "generated-r1", first, nil)
	assert.Equal(t, []string{"CREATE generated-r1", "UPDATE generated-r1", "DELETE generated-r1"}, w.finished)
}

func TestTheHandlerGetsTheTokenAndTheLimitButNotTheFunctionsProperties(t *testing.T) {
	w := newWorld(t)
	began := w.Loop.Now()
	w.handler = func(_ context.Context, _ awsapi.Env, req resource.Request) resource.Response {
		assert.Equal(t, "r1", req.Token)
		assert.Equal(t, began.Add(10*time.Minute-answerMargin).Unix(), req.Limit.Unix())
		assert.Equal(t, props{"Cluster": "c", "Service": "s"}, req.Properties)
		return resource.Response{Status: resource.Success, Model: req.Properties}
	}
	payload := w.payload(create, "", props{"ServiceToken": "arn", "ServiceTimeout": "600", "Cluster": "c", "Service": "s"}, nil)
	w.start(bytes.Replace(payload, []byte("AutoScalingGroup"), []byte("ServiceAutoScaling"), 1), 0)
	assert.Equal(t, "c|s", w.answer().PhysicalResourceID)
}

func TestALongOperationSpansInvocationsAndDuplicatesGiveOneAnswer(t *testing.T) {
	w := newWorld(t)
	w.takes = 40 * time.Minute
	payload := w.payload(create, "", group("a", "c"), nil)
	delays := []time.Duration{0, 0, time.Second, sliceLength, sliceLength + 20*time.Second, 40 * time.Minute, time.Hour}
	for _, delay := range delays {
		w.Loop.After(delay, func() { w.start(payload, 0) })
	}
	assert.Equal(t, cfn.StatusSuccess, w.answer().Status)
	assert.Equal(t, []string{"CREATE a"}, w.finished)
	assert.Equal(t, len(delays)+3, w.invocations)
}

func TestAnyFaultOfTheLedgerStillEndsInOneOutcome(t *testing.T) {
	for _, kind := range []cloud.FaultKind{cloud.FailBefore, cloud.LoseReply, cloud.KillBefore, cloud.KillAfter} {
		fired := true
		for nth := 1; fired; nth++ {
			w := newWorld(t)
			w.ok(create, "", group("a", "c"), nil)
			calls := 0
			w.Gateway.Intercept(func(*cloud.Call) cloud.Fault {
				if calls++; calls != nth {
					return cloud.Fault{}
				}
				return cloud.Fault{Kind: kind}
			})
			w.start(w.payload(update, "a", group("", "c"), group("a", "c")), 2)
			w.Loop.Wait(func() bool { return false }, time.Hour)
			// A death between the upload and its record repeats the very same answer.
			if len(w.answers) == 2 && kind == cloud.KillBefore && bytes.Equal(w.answers[0], w.answers[1]) {
				w.answers = w.answers[:1]
			}
			require.Equal(t, "generated-r2", w.answer().PhysicalResourceID, "%v at call %d", kind, nth)
			assert.Equal(t, []string{"a", "generated-r2"}, w.names())
			fired = calls >= nth
			require.True(t, fired || nth > 10, "the function made too few calls to test")
		}
	}
}

func TestAnUnfinishedOperationIsAnsweredBeforeServiceTimeout(t *testing.T) {
	for seconds, limit := range map[string]time.Duration{"3600": time.Hour, "20": 20 * time.Second} {
		w := newWorld(t)
		w.takes = 3 * time.Hour
		began := w.Loop.Now()
		assert.Equal(t, "a", w.refused("2 hosts left", create, "", with(group("a", "c"), "ServiceTimeout", seconds), nil))
		assert.WithinRange(t, w.answeredAt, began.Add(limit*3/4), began.Add(limit))
	}
}

func TestARefusedCreateNeverDeletesWhatItFound(t *testing.T) {
	w := newWorld(t)
	w.groups["a"] = props{}
	id := w.refused("AlreadyExists", create, "", group("a", "c"), nil)
	w.ok(remove, id, group("a", "c"), nil)
	assert.Equal(t, []string{"a"}, w.names())
}

func TestACreateThatLosesLaterWithdrawsItsID(t *testing.T) {
	w := newWorld(t)
	w.Loop.After(10*time.Second, func() { w.groups["a"] = props{} })
	id := w.refused("AlreadyExists", create, "", group("a", "c"), nil)
	w.ok(remove, id, group("a", "c"), nil)
	assert.Equal(t, []string{"a"}, w.names())
}

func TestAFailedCreateIsDeletedWhetherOrNotTheStackLearntItsID(t *testing.T) {
	for _, id := range []string{"a", "stack-Group-MADEUP"} {
		w := newWorld(t)
		w.failing = "a"
		assert.Equal(t, "a", w.refused("no host joined", create, "", group("a", "c"), nil))
		w.ok(remove, id, group("a", "c"), nil)
		assert.Empty(t, w.names())
	}
}

func TestRetriableFailuresAreRetriedUntilServiceTimeout(t *testing.T) {
	for lasting, want := range map[time.Duration]cfn.StatusType{40 * time.Minute: cfn.StatusSuccess, time.Hour: cfn.StatusFailed} {
		w := newWorld(t)
		began := w.Loop.Now()
		w.handler = func(ctx context.Context, env awsapi.Env, req resource.Request) resource.Response {
			if w.Loop.Now().Sub(began) < lasting {
				return entry.Failure(fault.Throttling, "slow down")
			}
			return w.handle(ctx, env, req)
		}
		assert.Equal(t, want, w.send(create, "", group("a", "c"), nil).Status)
		assert.Less(t, w.answeredAt.Sub(began), time.Hour)
	}
}

// throttleLedger throttles every call in a span of time from now.
func (w *world) throttleLedger(from, to time.Duration) {
	began := w.Loop.Now()
	w.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if age := c.At.Sub(began); age >= from && age < to {
			return cloud.Fault{Kind: cloud.Throttle}
		}
		return cloud.Fault{}
	})
}

func TestThrottlingOfTheLedgerIsRiddenOut(t *testing.T) {
	for _, lasting := range []time.Duration{90 * time.Second, 10 * time.Minute} {
		for from := time.Duration(0); from < 20*time.Minute; from += 130 * time.Second {
			w := newWorld(t)
			w.ok(create, "", group("a", "c"), nil)
			w.takes = 20 * time.Minute
			w.throttleLedger(from, from+lasting)
			assert.Equal(t, "b", w.ok(update, "a", group("b", "c"), group("a", "c")), "%v from %v", lasting, from)
		}
	}
}

func TestALedgerThatStaysOutOfReachIsAnsweredBeforeServiceTimeout(t *testing.T) {
	for seconds, limit := range map[string]time.Duration{"3600": time.Hour, "900": 15 * time.Minute, "120": 2 * time.Minute} {
		for _, from := range []time.Duration{0, 20 * time.Second} {
			w := newWorld(t)
			began := w.Loop.Now()
			w.throttleLedger(from, 3*time.Hour)
			w.refused("Rate exceeded", create, "", with(group("a", "c"), "ServiceTimeout", seconds), nil)
			assert.Less(t, w.answeredAt.Sub(began), limit)
		}
	}
}

func TestTheFunctionAnswersWhateverBreaks(t *testing.T) {
	t.Run("a panic", func(t *testing.T) {
		w := newWorld(t)
		w.handler = func(context.Context, awsapi.Env, resource.Request) resource.Response { panic("boom") }
		assert.Equal(t, notCreated+"r1", w.refused("boom", create, "", group("a", "c"), nil))
	})
	t.Run("no ledger", func(t *testing.T) {
		w := newWorldWithTable(t, "another")
		w.ok(remove, w.refused("make submit", create, "", group("a", "c"), nil), group("a", "c"), nil)
	})
	t.Run("no hand-over", func(t *testing.T) {
		w := newWorld(t)
		w.takes, w.lambdaDown = 20*time.Minute, true
		assert.Equal(t, "a", w.refused("new invocation of custom", create, "", group("a", "c"), nil))
	})
	t.Run("uploads that fail for a whole invocation", func(t *testing.T) {
		w := newWorld(t)
		w.uploadFaults = attempts + 1
		w.ok(create, "", group("a", "c"), nil)
		assert.Equal(t, []string{"CREATE a"}, w.finished)
	})
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	for want, edit := range map[string][2]string{
		"use Custom::AutoScalingGroup": {"AutoScalingGroup", "Group"},
		"1 to 3600":                    {`"MinSize"`, `"ServiceTimeout":"2h","MinSize"`},
		"is not Create":                {`"Create"`, `"Patch"`},
		"PhysicalResourceId":           {`"Create"`, `"Update"`},
		"OldResourceProperties":        {`"StackId"`, `"OldResourceProperties":7,"StackId"`},
	} {
		w := newWorld(t)
		w.start(bytes.Replace(w.payload(create, "", group("a", "c"), nil), []byte(edit[0]), []byte(edit[1]), 1), 0)
		answer := w.answer()
		assert.Contains(t, answer.Reason, want)
		assert.Equal(t, notCreated+"r1", answer.PhysicalResourceID)
		assert.Empty(t, w.names())
	}
}

func TestAnswersShrinkToFit(t *testing.T) {
	failure := cfn.Response{Reason: "cause " + strings.Repeat("<é", 9000) + " way out"}
	fit(&failure)
	assert.LessOrEqual(t, size(failure), maxAnswer)
	assert.Regexp(t, "^cause .* way out$", failure.Reason)

	model := props{"Arn": "a", "Map": props{"small": "b", "large": strings.Repeat("x", maxAnswer)}, "Other": "c"}
	success := cfn.Response{Data: attributes([]string{"Arn", "Map", "Unset"}, model)}
	fit(&success)
	assert.Equal(t, props{"Arn": "a", "Map.small": "b"}, success.Data)
	assert.Contains(t, success.Reason, "left out")
}

func FuzzEvent(f *testing.F) {
	f.Add([]byte(`{"RequestType":"Update","RequestId":"r","ResponseURL":"u","ResourceType":"Custom::ServiceAutoScaling",
		"PhysicalResourceId":"c|s","ResourceProperties":{"Cluster":1,"ServiceTimeout":60},"OldResourceProperties":{"Service":[]}}`))
	f.Add([]byte(`{"RequestId":"r","ResponseURL":"u","ResourceProperties":[]}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		ev, err := decodeEvent(payload)
		if err != nil {
			return
		}
		assert.True(t, json.Valid(payload))
		assert.True(t, ev.timeout >= time.Second && ev.timeout <= time.Hour)
		if ev.fault != nil {
			return
		}
		ev.inForce(lastCreate{})
		if id := ev.idOf(ev.withID(nil, ev.PhysicalResourceID)); id != "" {
			assert.Equal(t, ev.PhysicalResourceID, id)
		}
	})
}
