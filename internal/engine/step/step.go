// Package step runs a list of named steps across many short invocations.
//
// A step looks at AWS, does the next safe thing, and answers done or wait, or fails. It may run again at any point,
// also after a write whose reply was lost.
package step

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// DefaultTimeout bounds a step that names no timeout.
const DefaultTimeout = 45 * time.Minute

// Func is the work of a step. A transient error counts as a wait; any other ends the plan.
type Func func(context.Context) (Result, error)

// Step is one phase of an operation.
type Step struct {
	// Name starts the step's messages. Operations in flight refer to the step by it, so it is part of the stored format.
	Name string
	Do   Func
	// Timeout runs from the step's start. Zero means DefaultTimeout.
	Timeout time.Duration
	// Advice is the way out, shown when the step times out.
	Advice string
}

// Plan is the steps of an operation, in order. Their names differ.
type Plan []Step

func (p Plan) index(name string) int {
	return slices.IndexFunc(p, func(s Step) bool { return s.Name == name })
}

// Result is a step's answer. The zero value is Done.
type Result struct {
	// Reason says what the step waits for.
	Reason string
	delay  time.Duration
	within time.Duration
	busy   bool
	advice string
}

// Done says that the step has finished.
var Done = Result{}

// Wait says that the step waits, and for what.
func Wait(format string, args ...any) Result {
	return Result{Reason: fmt.Sprintf(format, args...)}
}

// More says that the step has work left over from this invocation and wants the next one soon.
func More(format string, args ...any) Result {
	return Result{Reason: fmt.Sprintf(format, args...), delay: time.Second, busy: true}
}

// After asks for the next invocation after d rather than at the usual, slowly growing interval.
func (r Result) After(d time.Duration) Result {
	r.delay = max(d, time.Second)
	return r
}

// Within asks for the next invocation no later than after d.
func (r Result) Within(d time.Duration) Result {
	r.within = d
	return r
}

// Prefixed puts text before the reason of a wait.
func (r Result) Prefixed(text string) Result {
	if r.Waiting() {
		r.Reason = text + r.Reason
	}
	return r
}

// Advising replaces the step's advice for this wait.
func (r Result) Advising(advice string) Result {
	r.advice = advice
	return r
}

// Waiting reports whether the step has yet to finish.
func (r Result) Waiting() bool { return r.Reason != "" }

// Once makes a step of work that never waits.
func Once(do func(context.Context) error) Func {
	return func(ctx context.Context) (Result, error) { return Done, do(ctx) }
}

// Minutes turns an optional TimeoutMinutes property into a duration.
func Minutes(minutes *int32, otherwise time.Duration) time.Duration {
	if minutes == nil {
		return otherwise
	}
	return time.Duration(*minutes) * time.Minute
}
