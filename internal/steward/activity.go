package steward

import (
	"time"

	"cfn-ecs-capacity/internal/engine/monitor"
)

// Activity is the operation or the work that is under way on a resource.
type Activity struct {
	monitor.State
	// Alarm is why it counts as stuck, or "".
	Alarm monitor.Alarm
}

// Activity returns what is under way, or nil. It goes by the ledger alone, so it sees an operation that nobody invokes.
func (r Resource) Activity(now time.Time) *Activity {
	operation, work := r.Record.Value.Operation, r.Notes.Value.Work
	switch {
	case r.Err != nil:
		return nil
	case !operation.Ended:
		return &Activity{operation.Monitor, operation.Monitor.Stuck(operation.Progress.Since, operation.Progress.Deadline, operation.SeenAt, now)}
	case work != nil:
		return &Activity{work.Monitor, work.Monitor.Stuck(work.Progress.Since, work.Progress.Deadline, now, now)}
	}
	return nil
}
