package quota

import (
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
)

const (
	// window is the time over which calls are kept to half of what a bucket gains.
	window = time.Minute
	// lead is how far calls may run ahead of the highest rate.
	lead = 2 * time.Second
	// A grant for a turn is used at once. One that nobody competes for lasts several polls, which spares ledger calls.
	turnTerm, idleTerm = 20 * time.Second, time.Minute
	// lateBy is how long a place in the queue is kept for an operation that does not come back when it should.
	lateBy = 15 * time.Second
)

var key = ledger.Key{Partition: "quota", Name: "calls"}

// The amounts follow each bucket's refill. The examples are for 20 calls a second.

// ceiling is the most calls that the record admits in a window: 584. Two runs of the steward can fall in one.
func ceiling(b awsapi.Bucket) int { return b.Refill()*int(window/time.Second)/2 - 2*unrecorded(b) }

// unrecorded is how many calls a run of the steward makes before it turns to the ledger: 8.
func unrecorded(b awsapi.Bucket) int { return b.Refill() * 2 / 5 }

// turn is the fewest calls that long work gets at a time: 20.
func turn(b awsapi.Bucket) int { return b.Refill() }

// reserve is kept from new turns, so that work which has begun can reach a place to stop: 60 in a crowd, and otherwise 10.
func reserve(b awsapi.Bucket, crowded bool) int {
	if crowded {
		return 3 * b.Refill()
	}
	return b.Refill() / 2
}

// duration is the time of n calls at the highest rate, three quarters of the refill. It keeps a window's calls from
// emptying the bucket.
func duration(b awsapi.Bucket, n int) time.Duration {
	return time.Duration(n) * 4 * time.Second / time.Duration(3*b.Refill())
}

// moment is a time in Unix milliseconds.
type moment int64

func momentOf(t time.Time) moment           { return moment(t.UnixMilli()) }
func (m moment) add(d time.Duration) moment { return m + moment(d.Milliseconds()) }
func (m moment) sub(o moment) time.Duration { return time.Duration(m-o) * time.Millisecond }

// record is the account's use of the rate limits. A call counts from its grant until a window after it was made, or after
// it could last have been made. So the calls of any window were all counted together when the last of them was granted.
type record struct {
	Entries []entry  `json:"entries,omitempty"`
	Queue   []ticket `json:"queue,omitempty"`
	// Paced is when each bucket's calls so far would end at the highest rate.
	Paced [awsapi.Buckets]moment `json:"paced"`
}

// entry is calls that are made by Until. It has a Holder until that has said how many it made.
type entry struct {
	Holder string       `json:"holder,omitempty"`
	Until  moment       `json:"until"`
	Calls  awsapi.Calls `json:"calls"`
}

// ticket is a place in the queue. Later arrivals leave room for its calls.
type ticket struct {
	entry
	Since moment `json:"since"`
}

// claim asks for calls.
type claim struct {
	holder string
	// need is granted whole or not at all. want is granted as far as there is room.
	need, want awsapi.Calls
	// since, when set, is the claim's place in the queue. Without one it goes first and may use the reserve.
	since moment
}

// grant is the answer to a claim.
type grant struct {
	// entry is empty for a claim that is refused.
	entry
	// wait is the time until the calls may begin, or until the claim is worth making again.
	wait time.Duration
	// spare is what a further claim could get without going ahead of anyone.
	spare awsapi.Calls
	// crowded says that others are waiting, or calling at the same moment.
	crowded bool
}

func (r *record) tidy(now moment) {
	r.Entries = slices.DeleteFunc(r.Entries, func(e entry) bool { return e.Until.add(window) <= now })
	r.Queue = slices.DeleteFunc(r.Queue, func(t ticket) bool { return t.Until <= now })
}

// settle replaces a grant with the calls that were made.
func (r *record) settle(holder string, a *Allowance) {
	r.Entries = slices.DeleteFunc(r.Entries, func(e entry) bool { return e.Holder == holder && e.Until == a.Until })
	r.Queue = slices.DeleteFunc(r.Queue, func(t ticket) bool { return t.Holder == holder })
	if a.Used == (awsapi.Calls{}) {
		return
	}
	// One entry for each second bounds the record.
	until := (a.Last + 999) / 1000 * 1000
	at := slices.IndexFunc(r.Entries, func(e entry) bool { return e.Holder == "" && e.Until == until })
	if at < 0 {
		at, r.Entries = len(r.Entries), append(r.Entries, entry{Until: until})
	}
	for b, n := range a.Used {
		r.Entries[at].Calls[b] += n
	}
}

// free returns the room for calls that begin at the given time.
func (r *record) free(b awsapi.Bucket, at moment) int {
	free := ceiling(b)
	for _, e := range r.Entries {
		if e.Until.add(window) > at {
			free -= e.Calls[b]
		}
	}
	return free
}

// roomIn returns how long it is until n calls fit, at most a window.
func (r *record) roomIn(b awsapi.Bucket, n int, now moment) time.Duration {
	if r.free(b, now) >= n {
		return 0
	}
	wait := window
	for _, e := range r.Entries {
		if at := e.Until.add(window); at.sub(now) < wait && r.free(b, at) >= n {
			wait = at.sub(now)
		}
	}
	return wait
}

// decide grants a claim whose calls can begin within patience, and otherwise queues it if it has a place.
func (r *record) decide(c claim, now moment, patience time.Duration) grant {
	g := grant{crowded: len(r.Queue) > 0}
	var pacing time.Duration
	for b := range awsapi.Buckets {
		if c.need[b] == 0 {
			continue
		}
		ahead, room := 0, c.need[b]
		if c.since != 0 {
			ahead = r.ahead(b, c)
			room += ahead + reserve(b, g.crowded)
		}
		g.wait = max(g.wait, r.roomIn(b, room, now))
		pacing = max(pacing, max(r.Paced[b], now).sub(now)+duration(b, ahead)-lead)
	}
	if c.since == 0 {
		g.crowded = g.crowded || pacing > lead
	}
	if g.wait = max(g.wait, pacing); g.wait > patience {
		if c.since != 0 {
			r.Queue = append(r.Queue, ticket{entry{c.holder, now.add(g.wait + lateBy), c.need}, c.since})
		}
		return g
	}
	r.admit(c, &g, now.add(g.wait))
	return g
}

// ahead returns the calls of those who came before a claim.
func (r *record) ahead(b awsapi.Bucket, c claim) (calls int) {
	for _, t := range r.Queue {
		if t.Since < c.since || t.Since == c.since && t.Holder < c.holder {
			calls += t.Calls[b]
		}
	}
	return calls
}

func (r *record) admit(c claim, g *grant, start moment) {
	g.Holder, g.Until = c.holder, start.add(idleTerm)
	for b := range awsapi.Buckets {
		free := r.free(b, start)
		if g.crowded {
			free = min(free, turn(b)/4)
		}
		g.Calls[b] = max(c.need[b], min(c.want[b], free))
		// The rest is carried over from the last grant. Nobody waits for it, so pacing it again would pile up without end.
		if c.need[b] > 0 {
			r.Paced[b] = max(r.Paced[b], start).add(duration(b, g.Calls[b]))
		}
		if g.crowded || g.Calls[b] > b.Burst()/2 {
			g.Until = start.add(turnTerm)
		}
		if !g.crowded {
			g.Calls[b] = max(g.Calls[b], r.inAdvance(b, free))
		}
		if g.wait <= lead && !slices.ContainsFunc(r.Queue, func(t ticket) bool { return t.Calls[b] > 0 }) {
			g.spare[b] = max(r.free(b, start.add(lead))-g.Calls[b]-reserve(b, g.crowded), 0)
		}
	}
	r.Entries = append(r.Entries, g.entry)
}

// inAdvance returns how many calls are granted unasked. They are not paced, so together they stay within the bucket's size,
// and they leave half of the window to those who ask.
func (r *record) inAdvance(b awsapi.Bucket, free int) int {
	if free < ceiling(b)/2 {
		return 0
	}
	open := b.Burst() * 4 / 5
	for _, e := range r.Entries {
		if e.Holder != "" {
			open -= e.Calls[b]
		}
	}
	return max(open/2, 0)
}
