package step

import (
	"context"
	"encoding/json"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/quota"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// driver invokes a plan as CloudFormation would: nothing but JSON passes from one invocation to the next.
type driver struct {
	*testing.T
	loop    *vtime.Loop
	context []byte
	limit   time.Time
	// run is that of the current invocation.
	run *Run
}

func newDriver(t *testing.T) *driver {
	t.Helper()
	loop := vtime.New(time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC))
	t.Cleanup(loop.Close)
	return &driver{T: t, loop: loop}
}

func (d *driver) invoke(plan Plan) (*Pause, *fault.Error) {
	state, err := Decode(d.context)
	require.NoError(d, err)
	d.run = NewRun(awsapi.New(awsapi.Env{Clock: d.loop, Log: slog.New(slog.DiscardHandler)}), state)
	d.run.Limit = d.limit
	pause, failure := d.run.Advance(d.Context(), plan)
	state, err = d.run.Checkpoint()
	require.NoError(d, err)
	d.context, err = json.Marshal(state)
	require.NoError(d, err)
	if pause != nil {
		d.loop.Wait(nil, pause.Delay)
	}
	return pause, failure
}

func (d *driver) finish(plan Plan) (pauses []*Pause, failure *fault.Error) {
	for {
		pause, failure := d.invoke(plan)
		if pause == nil {
			return pauses, failure
		}
		pauses = append(pauses, pause)
	}
}

func always(result Result, err error) Func {
	return func(context.Context) (Result, error) { return result, err }
}

func TestAPlanResumesAtItsStepWithItsCursor(t *testing.T) {
	d := newDriver(t)
	var seen []int
	countTo := func(n int) Func {
		return func(context.Context) (Result, error) {
			count, err := Cursor[int](d.run)
			require.NoError(t, err)
			*count++
			if seen = append(seen, *count); *count < n {
				return Wait("at %d", *count), nil
			}
			return Done, nil
		}
	}
	pauses, failure := d.finish(Plan{{Name: "one", Do: countTo(1)}, {Name: "three", Do: countTo(3)}, {Name: "two", Do: countTo(2)}})
	require.Nil(t, failure)
	assert.Equal(t, []int{1, 1, 2, 3, 1, 2}, seen)
	assert.Equal(t, "three: at 1 (45m to deadline)", pauses[0].Message)
}

func TestAWaitEndsAtItsDeadlineWithTheReasonAndTheWayOut(t *testing.T) {
	d := newDriver(t)
	pauses, failure := d.finish(Plan{{Name: "draining", Do: always(Wait("a task runs."), nil), Timeout: 3 * time.Hour, Advice: "Stop it"}})
	assert.Equal(t, fault.New(fault.NotStabilized, "draining: gave up after 3h0m: a task runs. Stop it"), failure)
	assert.Equal(t, 3*time.Hour, d.loop.Elapsed())
	assert.Equal(t, shortestGap, pauses[0].Delay)
	assert.Equal(t, longestGap, pauses[len(pauses)-2].Delay)
}

func TestTheLimitCapsADeadline(t *testing.T) {
	d := newDriver(t)
	d.limit = d.loop.Now().Add(10 * time.Minute)
	_, failure := d.finish(Plan{{Name: "draining", Do: always(Wait("a task runs"), nil)}})
	assert.ErrorContains(t, failure, "gave up after 10m")
}

func TestAStepThatHasFinishedIsNotTimedOut(t *testing.T) {
	d := newDriver(t)
	_, failure := d.invoke(Plan{{Name: "draining", Do: always(Wait("a task runs"), nil)}})
	require.Nil(t, failure)
	d.loop.Wait(nil, 24*time.Hour)
	pause, failure := d.invoke(Plan{{Name: "draining", Do: always(Done, nil)}})
	assert.Nil(t, pause)
	assert.Nil(t, failure)
}

func TestATransientErrorIsAWaitThatGetsALastChance(t *testing.T) {
	d := newDriver(t)
	_, failure := d.finish(Plan{{Name: "joining", Do: always(Done, fault.New(fault.Throttling, "Rate exceeded")), Timeout: time.Minute}})
	assert.Equal(t, fault.NotStabilized, failure.Code)
	assert.ErrorContains(t, failure, "Rate exceeded")
	assert.GreaterOrEqual(t, d.loop.Elapsed(), time.Minute+grace)
}

func TestAStepThatTheQuotaHasRefusedComesBackAtOnce(t *testing.T) {
	d, plan := newDriver(t), Plan{{Name: "moving", Do: always(Done, quota.ErrExhausted)}}
	_, failure := d.invoke(plan)
	require.Nil(t, failure)
	d.loop.Wait(nil, 30*time.Minute)
	pause, _ := d.invoke(plan)
	assert.Equal(t, time.Second, pause.Delay)
}

func TestAPostponedDeadlineStaysPostponedUntilTheNextWait(t *testing.T) {
	d := newDriver(t)
	_, failure := d.invoke(Plan{{Name: "moving", Do: always(Wait("busy"), nil), Timeout: time.Hour}})
	require.Nil(t, failure)
	d.run.Postpone(time.Minute)
	assert.Equal(t, 61*time.Minute, d.run.Deadline.Sub(d.run.Since))
	d.run.Allow(2 * time.Hour)
	assert.Equal(t, 121*time.Minute, d.run.Deadline.Sub(d.run.Since))
	d.run.Restart(time.Hour)
	assert.Equal(t, time.Hour, d.run.Deadline.Sub(d.run.Since))
}

func TestAnyOtherErrorEndsThePlanAndNamesTheStep(t *testing.T) {
	never := Step{Name: "later", Do: func(context.Context) (Result, error) { panic("a step ran after a failure") }}
	_, failure := newDriver(t).finish(Plan{{Name: "joining", Do: always(Done, fault.Invalid("no such cluster"))}, never})
	assert.Equal(t, fault.New(fault.InvalidRequest, "joining: no such cluster"), failure)
}

func TestAPanicIsTheStepsFailure(t *testing.T) {
	_, failure := newDriver(t).finish(Plan{{Name: "joining", Do: func(context.Context) (Result, error) { panic("out of range") }}})
	assert.Equal(t, fault.Internal, failure.Code)
	assert.ErrorContains(t, failure, "joining: internal error: out of range")
}

func TestASlowInvocationYieldsBetweenSteps(t *testing.T) {
	d := newDriver(t)
	slow := Once(func(ctx context.Context) error { return d.loop.Sleep(ctx, timeBudget) })
	pauses, failure := d.finish(Plan{{Name: "one", Do: slow}, {Name: "two", Do: slow}, {Name: "three", Do: slow}})
	assert.Nil(t, failure)
	assert.Len(t, pauses, 2)
}

func TestAStepOfAnotherVersionIsRefused(t *testing.T) {
	d := newDriver(t)
	_, failure := d.invoke(Plan{{Name: "old name", Do: always(Wait("busy"), nil)}})
	require.Nil(t, failure)
	_, failure = d.invoke(Plan{{Name: "new name", Do: always(Done, nil)}})
	assert.ErrorContains(t, failure, `the step "old name", which this version does not have`)
}

func TestACursorOfAnotherShapeIsRefused(t *testing.T) {
	_, err := Cursor[struct{ Limit int }](&Run{State: State{Cursor: json.RawMessage(`{"Limit":"two"}`)}})
	assert.ErrorContains(t, err, "cursor is damaged")
}
