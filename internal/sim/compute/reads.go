package compute

import (
	"slices"
	"strconv"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// tracked is the readable state of a thing, with as much of its past as a stale
// read can see. Revisions are shallow copies: replace a slice in S, never change it.
type tracked[S any] struct {
	cur  S
	born time.Time
	past []revision[S]
}

type revision[S any] struct {
	state S
	until time.Time
}

func track[S any](w *World, state S) tracked[S] {
	w.announceChange()
	return tracked[S]{cur: state, born: w.now()}
}

// edit returns the state for changing, having remembered it as it was.
func (t *tracked[S]) edit(w *World) *S {
	w.announceChange()
	now := w.now()
	if now.Equal(t.born) || len(t.past) > 0 && t.past[len(t.past)-1].until.Equal(now) {
		return &t.cur
	}
	horizon := now.Add(-max(w.lat.StaleCluster, w.lat.StaleSettings, w.lat.StaleTasks))
	t.past = slices.DeleteFunc(t.past, func(r revision[S]) bool { return !r.until.After(horizon) })
	t.past = append(t.past, revision[S]{t.cur, now})
	return &t.cur
}

// at returns the state as a read sees it, which the caller must not change.
func (t *tracked[S]) at(m moment) *S {
	for i := range t.past {
		if t.past[i].until.After(m.state) {
			return &t.past[i].state
		}
	}
	return &t.cur
}

// known reports whether a read has heard of the thing at all.
func (t *tracked[S]) known(m moment) bool { return !t.born.After(m.births) }

// moment is the point in time that a read sees.
type moment struct{ state, births time.Time }

func (w *World) present() moment { return moment{w.now(), w.now()} }

// moment returns what a call sees: the present, or for a stale read the recent past. AWS gives no bound (ECS
// API Reference, RunTask). Ours is oldest, from Latencies, which a read reaches at the gateway's longest lag.
func (w *World) moment(c *cloud.Call, oldest time.Duration) moment {
	lag := c.Lag()
	if lag == 0 {
		return w.present()
	}
	age := oldest
	if lag < w.gw.MaxLag {
		age = time.Duration(float64(oldest) * float64(lag) / float64(w.gw.MaxLag))
	}
	return moment{w.now().Add(-age), w.now().Add(-min(age, w.lat.StaleTasks))}
}

// shuffled puts items in an arbitrary order for the product, as AWS promises none.
func shuffled[T any](w *World, c *cloud.Call, items []T) []T {
	if c.Principal.Product && !w.gw.Quirk(QuirkStableOrder) {
		w.gw.Rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
	return items
}

// paging is a request's paging parameters, with the operation's default and largest page size.
type paging struct {
	token          *string
	size           *int32
	usual, largest int
}

// page returns the next items that pass keep, and a token if more remain. One
// page in four that the product reads is cut short, which any paged operation may do
// (Auto Scaling API Reference, DescribeAutoScalingGroups; assumed for the others).
func page[T any](w *World, c *cloud.Call, p paging, items []T, keep func(T) bool) ([]T, *string, error) {
	start, size, err := p.bounds(c)
	if err != nil {
		return nil, nil, err
	}
	var found []int
	for i := start; i < len(items) && len(found) <= size; i++ {
		if keep == nil || keep(items[i]) {
			found = append(found, i)
		}
	}
	size = min(size, len(found))
	if c.Principal.Product && size > 1 && w.gw.Rand.IntN(4) == 0 {
		size -= 1 + size/10
	}
	result := make([]T, size)
	for i := range result {
		result[i] = items[found[i]]
	}
	if size == len(found) {
		return result, nil, nil
	}
	return result, new(strconv.Itoa(found[size])), nil
}

func (p paging) bounds(c *cloud.Call) (start, size int, err error) {
	size = int(valueOr(p.size, int32(p.usual)))
	if size < 1 || size > p.largest {
		return 0, 0, badParameter(c, "The page size must be between 1 and %d.", p.largest)
	}
	if str(p.token) == "" {
		return 0, size, nil
	}
	if start, err = strconv.Atoi(*p.token); err != nil || start < 0 {
		return 0, 0, badToken(c, *p.token)
	}
	return start, size, nil
}
