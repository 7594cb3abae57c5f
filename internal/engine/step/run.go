package step

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/quota"
)

const (
	// timeBudget is how long an invocation starts new work for.
	timeBudget = 10 * time.Second
	// A wait is polled at a share of its length so far, so short waits end promptly and long ones cost little.
	pollShare   = 25
	shortestGap = 2 * time.Second
	longestGap  = time.Minute
	// grace lets a step get a clean read after its deadline, so that one lost reply does not decide the outcome.
	grace = 2 * time.Minute
)

// LimitAdvice is the way out for an operation that its time limit has cut short.
const LimitAdvice = "The operation has reached its time limit, which is ServiceTimeout (an hour at most) for a custom " +
	"resource and 36 hours for a registry type"

// Run is one invocation's pass over a plan.
type Run struct {
	State
	// Limit, when set, caps every deadline.
	Limit time.Time
	API   *awsapi.Clients
	// Save makes the caller's memory durable. Steps call it between noting an intent and the write that it guards.
	Save func(context.Context) error

	started time.Time
	cursor  any
}

// NewRun resumes from state. The invocation's budget starts now.
func NewRun(api *awsapi.Clients, state State) *Run {
	state.Version = Version
	return &Run{State: state, API: api, started: api.Clock.Now()}
}

// Pause is an unfinished plan's request for another invocation.
type Pause struct {
	// Reason is what the step waits for; Message adds the phase and the time left.
	Reason, Message string
	Delay           time.Duration
}

// Advance runs steps until one waits. It returns nil, nil when the plan has finished.
func (r *Run) Advance(ctx context.Context, plan Plan) (*Pause, *fault.Error) {
	first := 0
	if r.Step != "" {
		if first = plan.index(r.Step); first < 0 {
			return nil, fault.New(fault.Internal, "the operation is at the step %q, which this version does not have", r.Step)
		}
	}
	for i, s := range plan[first:] {
		if s.Name != r.Step {
			r.enter(s)
		}
		// A step may have to read a whole cluster before it can first yield.
		if i > 0 && (r.ShouldYield() || r.Now().Sub(r.started) >= timeBudget/2) {
			return r.pause(ctx, More("starting")), nil
		}
		if pause, failure := r.attempt(ctx, s); pause != nil || failure != nil {
			return pause, failure
		}
	}
	return nil, nil
}

func (r *Run) enter(s Step) {
	r.Step, r.Cursor, r.cursor, r.Refused = s.Name, nil, nil, time.Time{}
	r.Restart(s.Timeout)
}

// Skip moves past the current step, and reports whether the plan has another.
func (r *Run) Skip(plan Plan) bool {
	next := plan.index(r.Step) + 1
	if next == 0 || next == len(plan) {
		return false
	}
	r.enter(plan[next])
	return true
}

func (r *Run) attempt(ctx context.Context, s Step) (*Pause, *fault.Error) {
	result, err := r.do(ctx, s)
	if err != nil {
		failure := awsapi.Explain(err)
		if !failure.Code.Transient() && !r.mayPass(failure) {
			return nil, fault.New(failure.Code, "%s: %s", s.Name, failure.Message)
		}
		result = Result{Reason: failure.Message, busy: true}
		if errors.Is(failure, quota.ErrExhausted) {
			result.delay = time.Second // The next invocation takes a place in the queue, and learns how long to wait.
		}
	}
	if !result.Waiting() {
		return nil, nil
	}
	if !r.Expired() || result.busy && r.Now().Before(r.Deadline.Add(grace)) {
		return r.pause(ctx, result), nil
	}
	message := fmt.Sprintf("%s: gave up after %s: %s", s.Name, Span(r.Elapsed()), strings.TrimSuffix(result.Reason, "."))
	if r.Deadline.Equal(r.Limit) {
		message += ". " + LimitAdvice // The step has not had its time, so its own advice would point the wrong way.
	} else if advice := cmp.Or(result.advice, s.Advice); advice != "" {
		message += ". " + advice
	}
	return nil, fault.New(fault.NotStabilized, "%s", message)
}

// mayPass reports whether a failure may still be one of propagation.
func (r *Run) mayPass(failure *fault.Error) bool {
	window := awsapi.Propagation(failure)
	if window == 0 {
		return false
	}
	// A refusal that had lasted would have ended the step by now, so this is a new one.
	if r.Now().Sub(r.Refused) > 2*awsapi.IAMDelay {
		r.Refused = r.Now()
	}
	return r.Now().Sub(r.Refused) < window
}

// do turns a panic into the step's failure, so that what the operation changed is still put back.
func (r *Run) do(ctx context.Context, s Step) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Panicked(ctx, r.API.Log, cause)
		}
	}()
	return s.Do(ctx)
}

func (r *Run) pause(ctx context.Context, result Result) *Pause {
	monitor.Paused(ctx, result.busy)
	now := r.Now()
	delay := result.delay
	if delay == 0 {
		delay = min(max(r.Elapsed()/pollShare, shortestGap), longestGap)
	}
	if result.within > 0 {
		delay = min(delay, result.within)
	}
	left := r.Deadline.Sub(now)
	if left > 0 {
		delay = min(delay, left)
	}
	return &Pause{
		Reason:  result.Reason,
		Message: fmt.Sprintf("%s: %s (%s to deadline)", r.Step, result.Reason, Span(max(left, 0))),
		Delay:   (delay + time.Second - 1).Truncate(time.Second),
	}
}

// Now is the time in UTC.
func (r *Run) Now() time.Time { return r.API.Clock.Now().UTC() }

// ShouldYield reports whether the step should store its place and return More.
func (r *Run) ShouldYield() bool {
	return r.API.Pacer != nil && r.API.Pacer.Exhausted() || r.OutOfTime()
}

// OutOfTime is ShouldYield for work that must go on while other operations wait for their turn.
func (r *Run) OutOfTime() bool { return r.Now().Sub(r.started) >= timeBudget }

// OutOfTimeAfter returns an OutOfTime for work that begins now, and gets at least that long even late in an invocation.
func (r *Run) OutOfTimeAfter(least time.Duration) func() bool {
	started := r.Now()
	return func() bool { return r.OutOfTime() && r.Now().Sub(started) >= least }
}

// Rewind makes the next Advance start a plan from its first step.
func (r *Run) Rewind() { r.Step, r.Cursor, r.cursor = "", nil, nil }

// Checkpoint returns the state to store, later in sequence than any before it.
func (r *Run) Checkpoint() (State, error) {
	r.Sequence++
	if r.cursor != nil {
		raw, err := json.Marshal(r.cursor)
		if err != nil {
			return r.State, err
		}
		r.Cursor = raw
	}
	return r.State, nil
}

// Cursor returns the current step's memory, which starts as the zero T and lasts until the step ends. A step uses one
// type for it, and keeps it small: it travels in the callback context.
func Cursor[T any](r *Run) (*T, error) {
	if cursor, ok := r.cursor.(*T); ok {
		return cursor, nil
	}
	cursor := new(T)
	if len(r.Cursor) > 0 {
		if err := json.Unmarshal(r.Cursor, cursor); err != nil {
			return nil, fault.New(fault.Internal, "the callback context's cursor is damaged: %v", err)
		}
	}
	r.cursor = cursor
	return cursor, nil
}
