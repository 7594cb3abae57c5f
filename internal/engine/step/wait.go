package step

import (
	"cmp"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
)

// Elapsed is the length of the current wait.
func (r *Run) Elapsed() time.Duration { return r.Now().Sub(r.Since) }

// ReadsMayLag reports whether the current wait is so young that a read may not show what was written before it began.
// Until then, something that is missing is waited for and not taken to be absent.
func (r *Run) ReadsMayLag() bool { return r.Elapsed() <= awsapi.Settle }

// Expired reports whether the current wait has passed its deadline.
func (r *Run) Expired() bool { return !r.Now().Before(r.Deadline) }

// Restart begins a new wait inside the current step. Zero means DefaultTimeout.
func (r *Run) Restart(timeout time.Duration) {
	r.Since, r.Queued = r.Now().Truncate(time.Second), 0
	r.Allow(cmp.Or(timeout, DefaultTimeout))
}

// Allow changes the current wait's timeout.
func (r *Run) Allow(timeout time.Duration) {
	r.Deadline = r.Since.Add(timeout + r.Queued)
	if !r.Limit.IsZero() && r.Limit.Before(r.Deadline) {
		r.Deadline = r.Limit.UTC()
	}
}

// Postpone moves the deadline by a time in which the step cannot work.
func (r *Run) Postpone(d time.Duration) {
	timeout := r.Deadline.Sub(r.Since) - r.Queued
	r.Queued += d
	r.Allow(timeout)
}

// Span prints a duration as people say it: 45s, 31m, 2h5m.
func Span(d time.Duration) string {
	if d < time.Minute {
		return d.Round(time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}
