package compute

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
)

func str(p *string) string { return aws.ToString(p) }

// valueOr is *p, or fallback for nil.
func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// optional is nil for the zero value, as AWS leaves an empty member out of a reply.
func optional[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// listOr returns fallback for a list that was left out, but not for an empty one.
func listOr[T any](list, fallback []T) []T {
	if list == nil {
		return fallback
	}
	return list
}

// clearedBy is nil for the special value by which a request clears a setting.
func clearedBy[T comparable](special T, value *T) *T {
	if value != nil && *value == special {
		return nil
	}
	return value
}

func within[T cmp.Ordered](v, low, high T) bool { return low <= v && v <= high }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// mapped applies fn to each item.
func mapped[T, U any](items []T, fn func(T) U) []U {
	result := make([]U, len(items))
	for i, item := range items {
		result[i] = fn(item)
	}
	return result
}

// listed returns a copy of items that is never nil: where AWS sends an empty list, clients rely on its being there.
func listed[T any](items []T) []T { return append([]T{}, items...) }

// filtered returns a new slice, never nil, of the items that pass keep.
func filtered[T any](items []T, keep func(T) bool) []T {
	result := []T{}
	for _, item := range items {
		if keep(item) {
			result = append(result, item)
		}
	}
	return result
}

// with returns a new slice of items and more, leaving earlier revisions as they are.
func with[T any](items []T, more ...T) []T { return append(slices.Clip(items), more...) }

// upsert returns a new slice in which item replaces the one with the same key, or comes last.
func upsert[T any](items []T, item T, key func(T) string) []T {
	i := slices.IndexFunc(items, func(old T) bool { return key(old) == key(item) })
	if i < 0 {
		return with(items, item)
	}
	items = slices.Clone(items)
	items[i] = item
	return items
}

// selects reports whether an optional list of names lets name through.
func selects[T comparable](names []T, name T) bool {
	return len(names) == 0 || slices.Contains(names, name)
}
