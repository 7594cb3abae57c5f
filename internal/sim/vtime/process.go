package vtime

import (
	"fmt"
	"iter"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
)

// process is a coroutine: it runs only while the loop has handed over to it.
type process struct {
	next  func() (struct{}, bool)
	stop  func()
	yield func(struct{}) bool
}

type waiter struct {
	process *process
	cond    func() bool
}

// Go starts fn as a process, which may Sleep and Wait. It first runs when its caller next sleeps or waits.
func (l *Loop) Go(fn func()) {
	if l.closed {
		return
	}
	p := &process{}
	p.next, p.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer keepStack()
		p.yield = yield
		fn()
	})
	l.processes = append(l.processes, p)
	l.After(0, func() { l.resume(p) })
}

// Together runs fn as n processes, one for each number below n, and waits for them all.
func (l *Loop) Together(n int, fn func(i int)) {
	left := n
	for i := range n {
		l.Go(func() {
			fn(i)
			left--
		})
	}
	l.Wait(func() bool { return left == 0 }, math.MaxInt64)
}

// keepStack adds the process's stack to a panic, which would otherwise show only that of the loop.
func keepStack() {
	if r := recover(); r != nil {
		panic(fmt.Sprintf("%v\n\nin a simulated process:\n%s", r, debug.Stack()))
	}
}

func (l *Loop) resume(p *process) {
	l.current = p
	defer func() { l.current = nil }()
	if _, parked := p.next(); !parked {
		l.processes = remove(l.processes, p)
	}
}

func (l *Loop) park(cond func() bool, limit time.Duration) {
	p := l.current
	timer := l.After(limit, func() { l.resume(p) })
	defer timer.Stop()
	if cond != nil {
		w := &waiter{p, cond}
		l.waiters = append(l.waiters, w)
		defer func() { l.waiters = remove(l.waiters, w) }()
	}
	if !p.yield(struct{}{}) {
		runtime.Goexit() // Unlike a panic, this gets past a handler's recover.
	}
}

func remove[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// Close ends the parked processes, running their deferred calls, and drops the timers. Call it outside any process.
func (l *Loop) Close() {
	l.closed = true
	for _, p := range l.processes {
		l.current = p
		ended := make(chan struct{})
		go func() { // The process's Goexit passes to whoever stops it.
			defer close(ended)
			p.stop()
		}()
		<-ended
	}
	l.current, l.processes = nil, nil
	for len(l.timers) > 0 {
		l.timers[len(l.timers)-1].Stop()
	}
}
