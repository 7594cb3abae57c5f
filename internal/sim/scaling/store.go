package scaling

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// store keeps things with their recent past. What it holds is never changed: a change stores a copy.
type store[T any] struct {
	loop  *vtime.Loop
	byKey map[string]*cloud.History[*T]
}

func newStore[T any](loop *vtime.Loop) store[T] {
	return store[T]{loop, map[string]*cloud.History[*T]{}}
}

// get returns what was stored lag ago, or nil.
func (s store[T]) get(key string, lag time.Duration) *T { return s.byKey[key].Ago(s.loop.Now(), lag) }

func (s store[T]) set(key string, value *T) {
	if s.byKey[key] == nil {
		s.byKey[key] = &cloud.History[*T]{}
	}
	s.byKey[key].Set(s.loop.Now(), value)
}

// list returns what was stored lag ago under the given keys, or under any when there are none, in order of key.
func (s store[T]) list(keys []string, lag time.Duration) []*T {
	if len(keys) == 0 {
		keys = slices.Collect(maps.Keys(s.byKey))
	}
	var found []*T
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if value := s.get(key, lag); value != nil {
			found = append(found, value)
		}
	}
	return found
}

// page cuts one page out of a listing. The result is never nil, as AWS sends an empty list.
func page[T any](all []T, token *string, size int) ([]T, *string, bool) {
	start, err := strconv.Atoi(cmp.Or(aws.ToString(token), "0"))
	if err != nil || start < 0 {
		return nil, nil, false
	}
	rest := orEmpty(all[min(start, len(all)):])
	if len(rest) <= size {
		return rest, nil, true
	}
	return rest[:size], aws.String(strconv.Itoa(start + size)), true
}

// scalingPage is page with Application Auto Scaling's errors. most is both the default size and the limit.
func scalingPage[T any](all []T, token *string, maxResults *int32, most int32) ([]T, *string, error) {
	size := *cmp.Or(maxResults, &most)
	if size < 1 || size > most {
		return nil, nil, invalid("MaxResults must be between 1 and %d", most)
	}
	items, next, ok := page(all, token, int(size))
	if !ok {
		return nil, nil, cloud.Errorf("InvalidNextTokenException", "The next token supplied was invalid")
	}
	return items, next, nil
}

// checkFilter bounds a list of names in a read.
func checkFilter(member string, names []string) error {
	const most = 50
	if len(names) > most {
		return cloud.TooLong("ValidationException", "["+strings.Join(names, ", ")+"]", member, most)
	}
	return nil
}

// selected returns the values with the given names, or all when there are none, in order of name.
func selected[T any](byName map[string]T, names []string) []T {
	var found []T
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if len(names) == 0 || slices.Contains(names, name) {
			found = append(found, byName[name])
		}
	}
	return found
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
