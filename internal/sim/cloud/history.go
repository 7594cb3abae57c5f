package cloud

import (
	"slices"
	"time"
)

// memory bounds how stale a read from a History can be.
const memory = time.Minute

// History is a value with its recent past, from which stale reads are answered. Before the first Set it is T's zero.
type History[T any] struct{ versions []version[T] }

type version[T any] struct {
	since time.Time
	value T
}

// Set makes value the current one. It must not be changed afterwards.
func (h *History[T]) Set(now time.Time, value T) {
	forget := 0
	for forget+1 < len(h.versions) && now.Sub(h.versions[forget+1].since) > memory {
		forget++
	}
	h.versions = append(h.versions[forget:], version[T]{now, value})
}

// Ago returns the value that was current lag before now. A nil History holds T's zero.
func (h *History[T]) Ago(now time.Time, lag time.Duration) (value T) {
	if h == nil {
		return value
	}
	then := now.Add(-min(lag, memory))
	for _, v := range slices.Backward(h.versions) {
		if !v.since.After(then) {
			return v.value
		}
	}
	return value
}
