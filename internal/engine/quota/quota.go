// Package quota keeps all operations of an account, and the steward, to half of each of AWS's rate limits between them.
//
// They share nothing but the ledger, so calls are granted there in advance. An operation that is alone may have them
// all. When there are too few, operations take turns in order of arrival.
package quota

import (
	"context"
	"errors"
	"hash/crc32"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
)

const (
	// mostTurns bounds what one invocation waits for.
	mostTurns = 20
	// pollsAhead is how many invocations' calls are asked for at once.
	pollsAhead = 4
	// sleepBudget is how long one invocation may sleep for calls.
	sleepBudget = 5 * time.Second
	// claimLimit bounds the ledger calls of one claim, and claimAttempts its conflicts.
	claimLimit    = 2 * time.Second
	claimAttempts = 4
	// headStart outlasts any wait in the queue.
	headStart = 48 * time.Hour
	// recordLife outlasts every entry and ticket.
	recordLife = 3 * time.Minute
)

// Reason is what an operation says while it waits for calls.
const Reason = "waiting for a turn at AWS's rate limits, of which all operations together take half"

// ErrExhausted refuses a call. It is transient.
var ErrExhausted error = fault.New(fault.Throttling, Reason)

// Allowance is an operation's part of the quota. It travels in the callback context.
type Allowance struct {
	// Left is the calls that may be made by Until.
	Left  awsapi.Calls `json:"left,omitzero"`
	Until moment       `json:"until,omitempty"`
	// Used is the calls that the ledger has yet to be told of, and Last when the last was made.
	Used awsapi.Calls `json:"used,omitzero"`
	Last moment       `json:"last,omitempty"`
	// Need is what the next invocation waits for, and Since when it began to.
	Need  awsapi.Calls `json:"need,omitzero"`
	Since moment       `json:"since,omitempty"`
	// Unfinished says that the last invocation stopped for want of calls.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Pacer is one invocation's awsapi.Pacer.
type Pacer struct {
	*Allowance
	api    *awsapi.Clients
	holder string
	// A pacer that must not write keeps the record to itself, in private, once it has read it.
	readOnly bool
	private  *ledger.Item[record]

	// free is the calls that need no grant.
	free awsapi.Calls
	// latest is this invocation's last grant, if it has had one.
	latest *grant
	// made counts this invocation's calls, stretch those since it could last have stopped, and longest the most of those.
	made, stretch, longest awsapi.Calls
	// refused is what to ask for after a refusal.
	refused   awsapi.Calls
	exhausted bool
	slept     time.Duration
}

// New returns the pacer of an operation's invocation. It takes on the calls that the clients have already made.
func New(api *awsapi.Clients, holder string, a *Allowance) *Pacer {
	p := &Pacer{Allowance: a, api: api, holder: holder[:min(len(holder), 12)]}
	for b, n := range api.Calls() {
		if n > 0 {
			a.Left[b], a.Used[b], a.Last = max(a.Left[b]-n, 0), a.Used[b]+n, p.now()
		}
	}
	return p
}

// NewSteward returns the pacer of a run of the steward. It never queues, since the next run is a minute away, and a
// run with little to do does not touch the ledger.
func NewSteward(api *awsapi.Clients, readOnly bool) *Pacer {
	p := New(api, "steward", &Allowance{})
	p.readOnly = readOnly
	for b := range awsapi.Buckets {
		p.free[b] = unrecorded(b)
	}
	return p
}

func (p *Pacer) now() moment { return momentOf(p.api.Clock.Now()) }

// Resume readies the steward's pacer for its next visit.
func (p *Pacer) Resume() {
	p.made, p.stretch, p.exhausted, p.slept = awsapi.Calls{}, awsapi.Calls{}, false, 0
}

// Begin gets the calls that the invocation is likely to need. If it is not their turn, it returns how long to wait.
func (p *Pacer) Begin(ctx context.Context) time.Duration { return p.begin(ctx, 0) }

// BeginFirst is Begin for putting things back. That waits only when it has run out of calls, and then ahead of all other work:
// taking each call as it comes free, it might never have enough at once.
func (p *Pacer) BeginFirst(ctx context.Context) time.Duration {
	if !p.Unfinished {
		return 0
	}
	return p.begin(ctx, headStart)
}

func (p *Pacer) begin(ctx context.Context, early time.Duration) time.Duration {
	covered := p.now().add(time.Second) < p.Until
	for b, need := range p.Need {
		covered = covered && p.Left[b] >= need
	}
	if covered {
		return 0
	}
	if p.Since == 0 {
		p.Since = p.now()
	}
	c := claim{need: p.Need, since: p.Since.add(-early)}
	for b := range awsapi.Buckets {
		c.want[b] = min(pollsAhead*p.Need[b], b.Burst()/4)
	}
	wait := p.claim(ctx, c, time.Second)
	if wait == 0 {
		p.Since = 0
	}
	return wait
}

// Expect implements awsapi.Pacer.
func (p *Pacer) Expect(ctx context.Context, b awsapi.Bucket, calls int) error {
	valid := p.now() < p.Until
	if p.free[b] >= calls || valid && p.Left[b] >= calls {
		return nil
	}
	var c claim
	if valid {
		c.want = p.Left // The rest of its turn.
	}
	c.need[b], c.want[b] = calls, min(max(p.made[b], turn(b)/4), b.Burst()/2)
	if p.claim(ctx, c, sleepBudget-p.slept) == 0 {
		return nil
	}
	// Twice as much, so that work with no place to stop gets through in the end.
	if p.exhausted, p.refused[b] = true, 2*p.stretch[b]+calls; calls > 1 {
		p.refused[b] = calls
	}
	return ErrExhausted
}

// Spend implements awsapi.Pacer.
func (p *Pacer) Spend(b awsapi.Bucket) {
	if p.free[b] > 0 {
		p.free[b]--
		return
	}
	p.Left[b], p.Used[b], p.Last = max(p.Left[b]-1, 0), p.Used[b]+1, p.now()
	p.made[b]++
	p.stretch[b]++
	p.longest[b] = max(p.longest[b], p.stretch[b])
}

// Exhausted implements awsapi.Pacer. It takes the next stretch of work to cost what the last one did.
func (p *Pacer) Exhausted() bool {
	for b, n := range p.stretch {
		p.exhausted = p.exhausted || p.latest != nil && p.Left[b]+p.latest.spare[b] < n
	}
	p.stretch, p.exhausted = awsapi.Calls{}, p.exhausted || p.slept > sleepBudget/2
	return p.exhausted
}

// Pause notes what the next invocation will need: what this one did, or a whole turn for work that is unfinished.
func (p *Pacer) Pause() {
	p.Unfinished = p.exhausted
	for b := range awsapi.Buckets {
		need := p.longest[b] + max(p.longest[b], turn(b))
		if !p.exhausted || p.made[b] <= p.longest[b] {
			need = min(need, p.made[b])
		}
		if p.refused[b] > 0 {
			need = max(p.refused[b], p.longest[b])
		}
		p.Need[b] = min(need, mostTurns*turn(b))
	}
}

// Close gives back the calls that are left, if others may miss them. Otherwise they lapse.
func (p *Pacer) Close(ctx context.Context) {
	missed := p.latest != nil && p.latest.crowded
	for b := range awsapi.Buckets {
		missed = missed || p.Left[b] > b.Burst()/2
	}
	if missed {
		_ = p.change(ctx, func(r *record, _ moment) { r.settle(p.holder, p.Allowance) }) // They lapse then, too.
	}
}

// claim trades the allowance for a new one. It returns zero, or how long to wait after a refusal.
func (p *Pacer) claim(ctx context.Context, c claim, patience time.Duration) time.Duration {
	c.holder, patience = p.holder, max(patience, 0)
	var g grant
	err := p.change(ctx, func(r *record, now moment) {
		r.settle(p.holder, p.Allowance)
		g = r.decide(c, now, patience)
	})
	if errors.Is(err, ledger.ErrConflict) {
		return time.Second
	}
	if err != nil {
		// The quota is not worth an operation. It goes on for a turn, and the next claim reports those calls.
		p.api.Log.WarnContext(ctx, "calling AWS without a grant from the ledger", "error", err.Error())
		for b := range awsapi.Buckets {
			p.Left[b] = max(c.need[b], turn(b))
		}
		p.latest, p.Until = &grant{}, p.now().add(turnTerm)
		return 0
	}
	p.latest, p.Left, p.Until, p.Used, p.Last = &g, g.Calls, g.Until, awsapi.Calls{}, 0
	if g.Holder == "" {
		return g.wait
	}
	if g.wait > 0 {
		p.slept += g.wait
		_ = p.api.Clock.Sleep(ctx, g.wait) // The call that follows reports a context that has ended.
	}
	return 0
}

// change is ledger.Change for many writers at once: after a conflict each waits for a time of its own.
func (p *Pacer) change(ctx context.Context, edit func(*record, moment)) (err error) {
	ctx, cancel := p.api.Clock.WithDeadline(ctx, p.api.Clock.Now().Add(claimLimit+claimAttempts*longestJitter))
	defer cancel()
	for attempt := range claimAttempts {
		item := p.private
		if item == nil {
			if item, err = ledger.Get[record](ctx, p.api, key); err != nil {
				return err
			}
		}
		item.Value.tidy(p.now())
		edit(&item.Value, p.now())
		if item.Expires = p.api.Clock.Now().Add(recordLife); p.readOnly {
			p.private = item
			return nil
		}
		if err = ledger.Put(ctx, p.api, item); !errors.Is(err, ledger.ErrConflict) {
			return err
		}
		if err := p.api.Clock.Sleep(ctx, p.jitter(attempt)); err != nil {
			return err
		}
	}
	return err
}

// longestJitter spreads twenty operations that began together so that most of their second attempts land.
const longestJitter = time.Second

func (p *Pacer) jitter(attempt int) time.Duration {
	sum := crc32.ChecksumIEEE(append([]byte{byte(attempt), byte(p.now())}, p.holder...))
	return time.Duration(sum) % longestJitter
}
