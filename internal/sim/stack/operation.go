package stack

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// forever is the limit of a wait that the handlers' own timeouts are sure to end.
const forever = time.Duration(math.MaxInt64)

// Operation is a stack operation that has been started.
type Operation struct {
	runner *Runner
	stack  *Stack
	result Result
	done   bool
	// parent is set for a phase of a nested stack, and path then leads there from the root, as in "Outer/Inner/".
	parent *Operation
	path   string
	// ctx covers the forward phase, which the first failure or a cancel ends.
	ctx   context.Context //nolint:containedctx // An operation is the unit of cancellation.
	abort context.CancelFunc
}

// Result is how an operation ended. What happened in nested stacks is part of it.
type Result struct {
	Stack string
	// Status is the stack's final status, or Refused.
	Status Status
	// Reason says why the request was refused, or gives the first failure as "LogicalID: message".
	Reason string
	// Failures holds the events of the resources that failed, cancelled ones and cleanups included.
	Failures []Event
	// Leaked holds the resources that a cleanup gave up on and left running.
	Leaked []Resource
	Events []Event
	Start  time.Time
	Took   time.Duration
}

// Completed reports whether the stack reached what was asked of it, as CloudFormation sees it: leaks do not count.
func (r Result) Completed() bool {
	return r.Status == CreateComplete || r.Status == UpdateComplete || r.Status == DeleteComplete || r.Status == ImportComplete
}

// Err is nil when the operation completed and leaked nothing.
func (r Result) Err() error {
	if r.Completed() && len(r.Leaked) == 0 {
		return nil
	}
	text := fmt.Sprintf("stack %s: %s", r.Stack, r.Status)
	for _, leak := range r.Leaked {
		text += fmt.Sprintf(", leaving %s (%s) behind", leak.LogicalID, leak.PhysicalID)
	}
	return errors.New(text + ": " + r.Reason)
}

// Timeline gives the operation's events, one a line.
func (r Result) Timeline() string {
	var text strings.Builder
	for _, e := range r.Events {
		text.WriteString(e.String() + "\n")
	}
	return text.String()
}

// Done reports whether the operation has ended. It is cheap enough for a condition of Loop.Wait.
func (o *Operation) Done() bool { return o.done }

// Wait lets simulated time pass until the operation has ended.
func (o *Operation) Wait() Result {
	o.runner.loop.Wait(o.Done, forever)
	return o.result
}

// Cancel cancels a stack's update, which then rolls back. As in CloudFormation, no other operation or phase can be
// cancelled, and a handler gets no notice: its callbacks stop.
func (r *Runner) Cancel(name string) error {
	s, err := r.find(name)
	if err != nil {
		return err
	}
	if s.Status != UpdateInProgress {
		return fmt.Errorf("stack %s is %s: only an update in progress can be cancelled", name, s.Status)
	}
	s.operation.fail("User Initiated")
	return nil
}

func (r *Runner) find(name string) (*Stack, error) {
	if s := r.stacks[name]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("stack %s does not exist", name)
}

func (r *Runner) refuse(name string, cause error) *Operation {
	return &Operation{runner: r, done: true,
		result: Result{Stack: name, Status: Refused, Reason: cause.Error(), Start: r.loop.Now()}}
}

// start runs an operation as a process. run returns the stack's final status.
func (r *Runner) start(s *Stack, status Status, run func(*Operation) Status) *Operation {
	o := &Operation{runner: r, stack: s, result: Result{Stack: s.Name, Start: r.loop.Now()}}
	o.ctx, o.abort = context.WithCancel(context.Background())
	r.stacks[s.Name], s.operation = s, o
	o.enter(status, "")
	r.loop.Go(func() {
		defer o.abort()
		o.result.Status = run(o)
		o.result.Took = r.loop.Now().Sub(o.result.Start)
		if o.result.Status == DeleteComplete {
			delete(r.stacks, s.Name)
		}
		o.done = true
		o.enter(o.result.Status, "")
	})
	return o
}

func (o *Operation) enter(status Status, reason string) {
	o.stack.Status = status
	o.record(Event{Status: status, Reason: reason})
}

// fail ends the forward phase. The first reason is the operation's.
func (o *Operation) fail(reason string) {
	if o.result.Reason == "" {
		o.result.Reason = reason
	}
	o.abort()
}

func (o *Operation) failed() bool { return o.ctx.Err() != nil }

func (o *Operation) report(r *Resource, status Status, reason string) {
	o.record(Event{LogicalID: r.LogicalID, Type: r.Type, PhysicalID: r.PhysicalID, Status: status, Reason: reason})
}

func (o *Operation) reportFailure(r *Resource, status Status, cause error) {
	o.report(r, status, cause.Error())
	o.result.Failures = append(o.result.Failures, o.result.Events[len(o.result.Events)-1])
	o.fail(reasonOf(r, cause))
}

func (o *Operation) record(e Event) {
	e.At, e.Stack, e.Path = o.runner.loop.Now(), o.stack.Name, o.path
	for whole := o; whole != nil; whole = whole.parent {
		whole.result.Events = append(whole.result.Events, e)
	}
	o.runner.events = append(o.runner.events, e)
	for _, observe := range o.runner.observers {
		observe(e)
	}
}

// walk visits each id in a process of its own, as soon as those it waits for have been visited with success.
// It reports whether all were.
func (o *Operation) walk(ids []string, waitsFor map[string][]string, visit func(id string) bool) bool {
	waiting, unblocks := make(map[string]int, len(ids)), make(map[string][]string, len(ids))
	for _, id := range ids {
		waiting[id] = len(waitsFor[id])
		for _, other := range waitsFor[id] {
			unblocks[other] = append(unblocks[other], id)
		}
	}
	active, succeeded := 0, 0
	var launch func(candidates []string, credit int)
	launch = func(candidates []string, credit int) {
		for _, id := range candidates {
			if waiting[id] -= credit; waiting[id] > 0 {
				continue
			}
			active++
			o.runner.loop.Go(func() {
				if visit(id) {
					succeeded++
					launch(unblocks[id], 1)
				}
				active--
			})
		}
	}
	launch(ids, 0)
	o.runner.loop.Wait(func() bool { return active == 0 }, forever)
	return succeeded == len(ids)
}
