package rehearsal

import (
	"cmp"
	"slices"
	"time"
)

// mostPoints is what thinning leaves of a series, which never holds more than twice as many.
const mostPoints = 400

// Point is a value that holds from a time, counted from the operation's start, until the next point.
type Point[V any] struct {
	At    time.Duration
	Value V
}

// series is a value over time, in bounded memory.
type series[V comparable] struct {
	points []Point[V]
	// measures are the numbers whose lowest and highest points survive thinning.
	measures []func(V) int
	// slot is the span of time within which points have been thinned.
	slot time.Duration
}

func (s *series[V]) add(at time.Duration, value V) {
	if n := len(s.points); n > 0 && s.points[n-1].Value == value {
		return
	}
	if s.points = append(s.points, Point[V]{at, value}); len(s.points) <= 2*mostPoints {
		return
	}
	s.slot = max(s.slot, time.Second)
	for s.thin(); len(s.points) > mostPoints; s.thin() {
		s.slot *= 2
	}
}

// thin keeps the first point, and of each slot the extremes and the last. So no value outlasts its slot wrongly.
func (s *series[V]) thin() {
	kept := []Point[V]{s.points[0]}
	for rest := s.points[1:]; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].At/s.slot == rest[0].At/s.slot {
			n++
		}
		for _, i := range s.notable(rest[:n]) {
			kept = append(kept, rest[i])
		}
		rest = rest[n:]
	}
	s.points = kept
}

// notable returns the positions of the extremes and of the last point, in order.
func (s *series[V]) notable(points []Point[V]) []int {
	positions := []int{len(points) - 1}
	for _, measure := range s.measures {
		order := func(a, b Point[V]) int { return cmp.Compare(measure(a.Value), measure(b.Value)) }
		positions = append(positions, slices.Index(points, slices.MinFunc(points, order)), slices.Index(points, slices.MaxFunc(points, order)))
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}
