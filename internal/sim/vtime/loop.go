// Package vtime is a deterministic event loop on a virtual clock. Timers and processes run one at a time, in
// order of time and then of creation, so simulated code needs no locks and idle time costs nothing.
package vtime

import (
	"container/heap"
	"context"
	"slices"
	"time"
)

// Loop is a virtual clock with its timers and processes. It is not safe for concurrent use.
type Loop struct {
	start   time.Time
	elapsed time.Duration
	timers  timerHeap
	serial  uint64

	processes []*process
	waiters   []*waiter
	current   *process
	running   bool
	closed    bool
}

// New returns a loop whose clock reads start.
func New(start time.Time) *Loop { return &Loop{start: start} }

// Now returns the virtual time.
func (l *Loop) Now() time.Time { return l.start.Add(l.elapsed) }

// Elapsed returns the virtual time that has passed since New.
func (l *Loop) Elapsed() time.Duration { return l.elapsed }

// After calls fn once d has passed. fn must not sleep or wait.
func (l *Loop) After(d time.Duration, fn func()) *Timer {
	l.serial++
	t := &Timer{loop: l, due: l.in(d), serial: l.serial, fn: fn}
	heap.Push(&l.timers, t)
	return t
}

// in returns the loop's reading after d, without overflowing for a limit that means "for ever".
func (l *Loop) in(d time.Duration) time.Duration {
	const never = time.Duration(1<<63 - 1)
	return l.elapsed + min(max(d, 0), never-l.elapsed)
}

// Sleep returns after d, or earlier with the context's error. In a process it parks the process; outside one it
// runs the loop.
func (l *Loop) Sleep(ctx context.Context, d time.Duration) error {
	var ended func() bool
	if ctx.Done() != nil {
		ended = func() bool { return ctx.Err() != nil }
	}
	l.Wait(ended, d)
	return ctx.Err()
}

// Wait returns true as soon as cond holds, or false once limit has passed. In a process it parks the process;
// outside one it runs the loop. cond is evaluated after every event, so it must be cheap and change nothing.
func (l *Loop) Wait(cond func() bool, limit time.Duration) bool {
	switch {
	case holds(cond):
		return true
	case l.current != nil:
		l.park(cond, limit)
	default:
		l.run(cond, l.in(limit))
	}
	return holds(cond)
}

func holds(cond func() bool) bool { return cond != nil && cond() }

func (l *Loop) run(cond func() bool, until time.Duration) {
	if l.running {
		panic("vtime: a timer must not sleep or wait; start a process with Go")
	}
	l.running = true
	defer func() { l.running = false }()
	for !holds(cond) {
		if l.wakeOne() {
			continue
		}
		if len(l.timers) == 0 || l.timers[0].due > until {
			l.elapsed = until
			return
		}
		t, _ := heap.Pop(&l.timers).(*Timer)
		l.elapsed = t.due
		t.fn()
	}
}

// wakeOne resumes the longest-waiting process whose condition holds.
func (l *Loop) wakeOne() bool {
	i := slices.IndexFunc(l.waiters, func(w *waiter) bool { return w.cond() })
	if i < 0 {
		return false
	}
	l.resume(l.waiters[i].process)
	return true
}

// WithDeadline returns a context that ends when the virtual clock reaches t. Its Deadline is in virtual time.
func (l *Loop) WithDeadline(ctx context.Context, t time.Time) (context.Context, context.CancelFunc) {
	inner, cancel := context.WithCancelCause(ctx)
	expire := func() { cancel(context.DeadlineExceeded) }
	if !t.After(l.Now()) {
		expire()
	}
	timer := l.After(t.Sub(l.Now()), expire)
	if outer, ok := ctx.Value(deadlineKey{}).(*deadlineContext); ok && outer.deadline.Before(t) {
		t = outer.deadline
	}
	return &deadlineContext{inner, t}, func() {
		timer.Stop()
		cancel(nil)
	}
}
