package compute

import "slices"

// index finds things in a list that only grows, by a key that never changes. It catches up with the list when it is asked.
type index[T any] struct {
	positions map[string][]int
	indexed   int
}

// find returns the things that have any of the keys, in the list's order.
func (x *index[T]) find(list []T, keyOf func(T) string, keys ...string) []T {
	if x.positions == nil {
		x.positions = map[string][]int{}
	}
	for ; x.indexed < len(list); x.indexed++ {
		key := keyOf(list[x.indexed])
		x.positions[key] = append(x.positions[key], x.indexed)
	}
	var found []int
	for _, key := range keys {
		found = append(found, x.positions[key]...)
	}
	slices.Sort(found)
	return mapped(slices.Compact(found), func(i int) T { return list[i] })
}
