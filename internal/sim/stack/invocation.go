package stack

import (
	"context"
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// Repeat is a way in which an invocation is delivered twice.
type Repeat int

// The ways. The zero value delivers an invocation once.
const (
	Once Repeat = iota
	// Afterwards discards the answer and sends the same event again.
	Afterwards
	// Alongside sends the same event again at the same moment. A registry handler's second answer is discarded.
	Alongside
)

// Invocation is one run of an entry point. For a Custom:: resource that is one run of the function, which may call
// the handler many times and has no Message.
type Invocation struct {
	// Number counts from 1, or from the last ResetStats.
	Number                 int
	Stack, LogicalID, Type string
	Action                 resource.Action
	Start                  time.Time
	// Repeat is for BeforeInvocation to set. The second delivery is an Invocation too, with Repeated set, and cannot
	// itself be repeated.
	Repeat   Repeat
	Repeated bool

	// The rest is for AfterInvocation to read. Paused is the part of Took that a fault froze the function for.
	Took, Paused time.Duration
	// Calls counts the calls to AWS, retries included.
	Calls int
	// Killed means that a fault ended the invocation, which is then replayed with the earlier context.
	Killed bool
	// Message is that of the answer.
	Message string

	lastCall *cloud.Call
}

// Stats are a runner's counts.
type Stats struct {
	// Invocations counts the runs of both entry points, and Killed those that a fault ended.
	Invocations, Killed int
	// LongestInvocation and LargestContext, in bytes, are those of the registry's handlers. Pauses do not count.
	LongestInvocation time.Duration
	LargestContext    int
	// CustomRequests counts the requests to the custom function, CustomAnswers the uploads that it made, and
	// HandOvers the times that it invoked itself.
	CustomRequests, CustomAnswers, HandOvers int
	StewardRuns, StewardFailures             int
	LastStewardFailure                       string
}

func (j job) invocation(action resource.Action) Invocation {
	return Invocation{Stack: j.stack.Name, LogicalID: j.resource.LogicalID, Type: j.resource.Type, Action: action}
}

// invoke runs one invocation of a Lambda function between the hooks. again starts its duplicate.
func (r *Runner) invoke(inv *Invocation, p cloud.Principal, again func(), run func(context.Context, *cloud.Invocation)) {
	r.stats.Invocations++
	inv.Number, inv.Start = r.stats.Invocations, r.loop.Now()
	if r.options.BeforeInvocation != nil {
		r.options.BeforeInvocation(inv)
	}
	if inv.Repeated {
		inv.Repeat = Once
	}
	if inv.Repeat == Alongside {
		r.loop.Go(again)
	}
	lambda := r.gateway.Begin(p)
	r.running[lambda] = inv
	run(lambda.Context(context.Background()), lambda)
	delete(r.running, lambda)
	lambda.End()

	inv.notePause()
	inv.Took, inv.Killed = r.loop.Now().Sub(inv.Start), lambda.Killed()
	if inv.Killed {
		r.stats.Killed++
	}
	if r.options.AfterInvocation != nil {
		r.options.AfterInvocation(inv)
	}
}

func (r *Runner) countCall(c *cloud.Call) cloud.Fault {
	if inv := r.running[c.Invocation]; inv != nil {
		inv.notePause()
		inv.Calls++
		inv.lastCall = c
	}
	return cloud.Fault{}
}

// notePause looks at the call before, because a call's fault is settled only after every hook has seen it.
func (inv *Invocation) notePause() {
	if c := inv.lastCall; c != nil && (c.Fault.Kind == cloud.PauseBefore || c.Fault.Kind == cloud.PauseAfter) {
		inv.Paused += c.Fault.Delay
	}
	inv.lastCall = nil
}

func (r *Runner) violation(inv Invocation, format string, args ...any) {
	r.violations = append(r.violations,
		fmt.Sprintf("%s of %s in stack %s: %s", inv.Action, inv.LogicalID, inv.Stack, fmt.Sprintf(format, args...)))
}
