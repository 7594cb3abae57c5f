package monitor

import (
	"cmp"
	"regexp"
	"time"
)

// waitingGap is the least time from an operation's start to a Waiting event, and from one to the next.
const waitingGap = 30 * time.Second

// Hosts is how far an operation's drains have come.
type Hosts struct {
	Drained int `json:"drained"`
	// Total grows when the operation finds more to drain.
	Total int `json:"total"`
}

// State is what the ledger keeps about an operation, or the steward's work, for this package. No decision about a host
// rests on it.
type State struct {
	Hosts Hosts `json:"hosts,omitzero"`
	// InWaves says that Hosts counts a whole roll, and not only the hosts that are draining.
	InWaves bool `json:"inWaves,omitempty"`
	// Draining is the number of hosts that it waits for. Lenient says that its deadline will move.
	Draining int  `json:"draining,omitempty"`
	Lenient  bool `json:"lenient,omitempty"`
	// Blocked is since when the drain has been blocked with as many tasks left as BlockedTasks.
	Blocked      time.Time `json:"blocked,omitzero"`
	BlockedTasks int       `json:"blockedTasks,omitempty"`
	// Due is when the next invocation has been asked for, if that is far off.
	Due time.Time `json:"due,omitzero"`
	// Told is a digest of the last Waiting event's cause, and ToldAt its time.
	Told   string    `json:"told,omitempty"`
	ToldAt time.Time `json:"toldAt,omitzero"`
	// FailedIn is the phase in which it has failed.
	FailedIn string `json:"failedIn,omitempty"`
}

// Wait is where a pass has left an operation.
type Wait struct {
	Phase, Reason string
	Deadline      time.Time
	// Delay is the time to the next invocation.
	Delay   time.Duration
	Undoing bool
	// Models returns those that the reason may quote: see Mask.
	Models func() []any
}

// Pause brings the state up to date at the end of a pass. It returns a Waiting event if one is due, to be sent once the state
// has been stored.
func (p *Pass) Pause(s *State, of Subject, w Wait, now time.Time) []Event {
	p.count(s)
	if w.Delay > longDelay {
		s.Due = now.Add(w.Delay)
	}
	if p.busy {
		// The pass has not looked at what holds the operation up, so what was last seen stands.
		s.Draining, s.Lenient = cmp.Or(p.hosts, s.Draining), s.Lenient || p.lenient
		return nil
	}
	s.Draining, s.Lenient = p.hosts, p.lenient
	switch {
	case !p.blocked:
		s.Blocked, s.BlockedTasks = time.Time{}, 0
	case s.Blocked.IsZero() || p.tasks < s.BlockedTasks:
		s.Blocked, s.BlockedTasks = now, p.tasks
	}
	cause := digest(w.Phase, Cause(w.Reason))[:12]
	if w.Reason == "" || cause == s.Told || now.Sub(of.StartedAt) < waitingGap || now.Sub(s.ToldAt) < waitingGap {
		return nil
	}
	s.Told, s.ToldAt = cause, now
	e := of.event(Waiting, now.UTC().Format(time.RFC3339))
	e.Phase, e.Reason, e.Deadline, e.Undoing, e.Hosts = w.Phase, w.Reason, w.Deadline.UTC().Truncate(time.Second), w.Undoing, s.Hosts
	// A drain's reason is made of what ECS says about hosts, tasks and services. A tag often has a service's name as its value.
	if p.hosts == 0 {
		e.Reason = Mask(e.Reason, of.ID, w.Models()...)
	}
	e.Reason = clip(e.Reason)
	return []Event{e}
}

// incidental matches what changes from poll to poll of one wait: counts with their nouns, durations, and the ids of hosts and tasks.
var incidental = regexp.MustCompile(`\b(\d+( (hosts?|tasks?|services?|instances?))?|(\d+[hms])+|i-[0-9a-f]+|[0-9a-f]{32})\b`)

// Cause returns a reason without what changes from poll to poll.
func Cause(reason string) string { return incidental.ReplaceAllString(reason, "#") }

// Fail notes that the operation has failed. From here on Hosts counts those that its undoing drains.
func (p *Pass) Fail(s *State, phase string) {
	*p, *s = Pass{departures: p.departures}, State{Told: s.Told, ToldAt: s.ToldAt, FailedIn: phase}
}

// End leaves in the state what the last event needs.
func (p *Pass) End(s *State) {
	p.count(s)
	*s = State{Hosts: s.Hosts, FailedIn: s.FailedIn}
}

// count goes by the hosts that are left wherever it knows them, since a host may go by itself, or in a pass that is lost.
func (p *Pass) count(s *State) {
	h := &s.Hosts
	h.Drained, p.gone = h.Drained+p.gone, 0
	left, whole := p.hosts, p.hosts > 0 && !s.InWaves
	if p.inWaves && (p.outdated > 0 || s.InWaves) {
		// A read may still show a host that has gone.
		if left, whole = p.outdated, true; s.InWaves {
			left = min(left, h.Total-h.Drained)
		}
		s.InWaves = p.outdated > 0
	}
	h.Total = max(h.Total, h.Drained+left)
	if whole {
		h.Drained = h.Total - left
	}
}
