package vtime

import (
	"context"
	"errors"
	"time"
)

// deadlineKey finds the nearest virtual deadline, which must never be compared with one on the wall clock.
type deadlineKey struct{}

type deadlineContext struct {
	context.Context
	deadline time.Time
}

func (c *deadlineContext) Deadline() (time.Time, bool) { return c.deadline, true }

func (c *deadlineContext) Err() error {
	err := c.Context.Err()
	if err != nil && errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

func (c *deadlineContext) Value(key any) any {
	if key != (deadlineKey{}) {
		return c.Context.Value(key)
	}
	return c
}
