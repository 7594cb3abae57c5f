package custom

import (
	"bytes"
	"context"
	"encoding/json"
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

// settle lets two hours pass, and returns the answers given in them by request id.
func (w *world) settle() map[string]cfn.Response {
	w.t.Helper()
	require.NoError(w.t, w.Loop.Sleep(context.Background(), 2*time.Hour))
	answers := map[string]cfn.Response{}
	for _, body := range w.answers {
		var answer cfn.Response
		require.NoError(w.t, json.Unmarshal(body, &answer))
		answers[answer.RequestID] = answer
	}
	w.answers = nil
	return answers
}

func TestAReplacementThatIsCancelledAtAnyCallLeavesNothingBehind(t *testing.T) {
	before, after := group("a", "c"), group("b", "c")
	for _, frozen := range []time.Duration{time.Second, 5 * time.Minute} {
		for nth, fired := 1, true; fired; nth++ {
			w := newWorld(t)
			w.ok(create, "", before, nil)
			forward, rollback := w.payload(update, "a", after, before), w.payload(update, "a", before, after)
			calls := 0
			w.Gateway.Intercept(func(*cloud.Call) cloud.Fault {
				if calls++; calls != nth {
					return cloud.Fault{}
				}
				w.Loop.After(time.Millisecond, func() { w.start(rollback, 2) })
				return cloud.Fault{Kind: cloud.PauseAfter, Delay: frozen}
			})
			w.start(forward, 2)
			answer := w.settle()["r3"]
			if fired = calls >= nth; !fired {
				require.Greater(t, nth, 10, "the function made too few calls to test")
				break
			}
			require.Equal(t, cfn.StatusSuccess, answer.Status, "frozen for %v at call %d: %s", frozen, nth, answer.Reason)
			require.Equal(t, "a", answer.PhysicalResourceID)
			require.Equal(t, []string{"a"}, w.names(), "frozen for %v at call %d", frozen, nth)
		}
	}
}

func TestAnOldAndANewResourceCanBeDeletedAtOnce(t *testing.T) {
	w := newWorld(t)
	w.ok(create, "", group("a", "c"), nil)
	w.ok(update, "a", group("b", "c"), group("a", "c"))
	w.start(w.payload(remove, "a", group("a", "c"), nil), 0)
	w.Loop.After(time.Second, func() { w.start(w.payload(remove, "b", group("b", "c"), nil), 0) })
	answers := w.settle()
	assert.Equal(t, cfn.StatusSuccess, answers["r3"].Status)
	assert.Equal(t, cfn.StatusSuccess, answers["r4"].Status)
	assert.Empty(t, w.names())
}

func TestADeleteOfAnotherIDTakesAFinishedCreateOnlyIfItsAnswerNeverLeft(t *testing.T) {
	for uploadFaults, left := range map[int][]string{0: {"b"}, 3 * attempts: nil} {
		w := newWorld(t)
		w.uploadFaults = uploadFaults
		w.start(w.payload(create, "", group("b", "c"), nil), 2)
		w.settle()
		w.ok(remove, "stack-Group-MADEUP", group("b", "c"), nil)
		assert.Equal(t, left, w.names())
	}
}

func TestARollbackReturnsToAnAssociationThatIsDetachedForNow(t *testing.T) {
	w := newWorld(t)
	w.handler = func(context.Context, awsapi.Env, resource.Request) resource.Response {
		return entry.Failure(fault.NotFound, "not attached")
	}
	blue, green := props{"Cluster": "shop", "CapacityProvider": "blue"}, props{"Cluster": "shop", "CapacityProvider": "green"}
	payload := w.payload(update, "shop|blue", blue, green)
	w.start(bytes.Replace(payload, []byte("AutoScalingGroup"), []byte("ClusterCapacityProvider"), 1), 0)
	answer := w.answer()
	assert.Equal(t, cfn.StatusSuccess, answer.Status)
	assert.Equal(t, "shop|blue", answer.PhysicalResourceID)
	assert.Equal(t, props{"CapacityProviderName": "blue"}, answer.Data)
}

func TestACancelledUpdateThatArrivesAfterItsRollbackIsNotApplied(t *testing.T) {
	before := group("a", "c")
	for _, after := range []props{with(before, "MaxSize", "9"), group("b", "c")} {
		w := newWorld(t)
		w.ok(create, "", before, nil)
		cancelled := w.payload(update, "a", after, before)
		require.NoError(t, w.Loop.Sleep(t.Context(), 5*time.Second))
		w.ok(update, "a", before, after)

		w.finished = nil
		w.start(cancelled, 2)
		assert.Contains(t, w.answer().Reason, "a later request for this resource has taken over")
		assert.Empty(t, w.finished)

		w.ok(update, "a", after, before)
		assert.Len(t, w.finished, 1, "the same update, sent anew, is applied")
	}
}
