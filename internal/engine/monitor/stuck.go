package monitor

import "time"

const (
	// longDelay is a wait for the next invocation that the ledger must know of, lest it be taken for silence.
	longDelay = 2 * time.Minute
	// silentAfter is well beyond an operation's heartbeat and longDelay together, and beyond Lambda's retries of a crash.
	silentAfter = 10 * time.Minute
	// blockedAfter gives managed scaling the time to add a host.
	blockedAfter = 15 * time.Minute
	// Warning is how long before its deadline a drain counts as near it, unless it has much more time or much less.
	Warning = 5 * time.Minute
)

// Alarm is why an operation counts as stuck. Its values are a public format.
type Alarm string

// The alarms.
const (
	NotInvoked   Alarm = "not invoked"
	DrainBlocked Alarm = "blocked"
	NearDeadline Alarm = "near its deadline"
)

// Stuck returns why an unfinished operation needs a person, or "". Its current wait runs from since to deadline, and seen is
// its last sign of life. Being slow is no reason: a task may take hours to stop.
func (s State) Stuck(since, deadline, seen, now time.Time) Alarm {
	allowed := deadline.Sub(since)
	switch {
	case now.Sub(seen) >= silentAfter && now.Sub(s.Due) >= silentAfter:
		return NotInvoked
	case s.Draining == 0:
		return ""
	case !s.Blocked.IsZero() && now.Sub(s.Blocked) >= blockedAfter:
		return DrainBlocked
	case !s.Lenient && deadline.Sub(now) <= min(max(allowed/10, Warning), allowed/3):
		return NearDeadline
	}
	return ""
}
