// Package clock is the one source of time, so that the same code runs on a wall clock and in a simulation.
package clock

import (
	"context"
	"sync"
	"time"
)

// Clock tells the time, waits, and bounds calls.
type Clock interface {
	Now() time.Time
	// Sleep returns after d, or earlier with the context's error.
	Sleep(ctx context.Context, d time.Duration) error
	// WithDeadline returns a context that ends when this clock reaches t.
	WithDeadline(ctx context.Context, t time.Time) (context.Context, context.CancelFunc)
	// Together calls fn with each number below n, all at once, and returns when they all have.
	Together(n int, fn func(i int))
}

// Wall is the machine's clock.
type Wall struct{}

// Now implements Clock.
func (Wall) Now() time.Time { return time.Now() }

// Sleep implements Clock.
func (Wall) Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// WithDeadline implements Clock.
func (Wall) WithDeadline(ctx context.Context, t time.Time) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, t)
}

// Together implements Clock. It passes a panic on to its caller, who may recover.
func (Wall) Together(n int, fn func(i int)) {
	var all sync.WaitGroup
	panics := make([]any, n)
	for i := range n {
		all.Go(func() {
			defer func() { panics[i] = recover() }()
			fn(i)
		})
	}
	all.Wait()
	for _, cause := range panics {
		if cause != nil {
			panic(cause)
		}
	}
}
