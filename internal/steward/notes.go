package steward

import (
	"time"

	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	notesPartition = "steward"
	// notesLife is how long notes outlast their last change. They always expire, so a delete need not know of them.
	notesLife = 7 * 24 * time.Hour
	// resetAfter is how long after a back-off has ended the next one starts from the shortest again.
	resetAfter = 12 * time.Hour
)

func notesKey(typeName, id string) ledger.Key {
	return ledger.Key{Partition: notesPartition, Name: typeName + "#" + id}
}

// Notes is the steward's memory of one resource.
type Notes struct {
	// After is the token of the stack operation that the notes follow. Any later operation voids them: it has inherited
	// the steward's drain, and may have removed the reason for a back-off.
	After string `json:"after"`
	// Work is the drain or restore that is under way.
	Work *Work `json:"work,omitempty"`
	// Missing is set while the resource's provider is not in its cluster.
	Missing *Missing `json:"missing,omitempty"`
	// ErrorBackoff holds off every visit after errors. DrainBackoff holds off new drains after one that failed or was in vain.
	ErrorBackoff Backoff `json:"trouble,omitzero"`
	DrainBackoff Backoff `json:"setback,omitzero"`
	// Renewals is of a group whose hosts the steward replaces.
	Renewals Renewals `json:"renewals,omitzero"`
	// SurplusSince is when the group was first seen above its desired capacity.
	SurplusSince time.Time `json:"surplusSince,omitzero"`
	// Finished is when the last consolidation or restore ended, and Size how many hosts a consolidation left.
	Finished time.Time `json:"finished,omitzero"`
	Size     int32     `json:"size,omitempty"`
}

func (n Notes) about(record resource.Record) bool { return n.After == record.Operation.Token }

// The kinds of work.
const (
	forcing           = "scaling in"
	consolidating     = "consolidating"
	emptying          = "emptying the group"
	finishingRollback = "finishing a rollback"
	restoring         = "restoring scaling"
)

// Work is something that takes more than one run.
type Work struct {
	Kind string `json:"kind"`
	// Progress holds the phase and the deadline, Reason what it waits for, and ProgressAt when that last changed.
	Progress   step.State `json:"progress,omitzero"`
	Reason     string     `json:"reason,omitempty"`
	ProgressAt time.Time  `json:"progressAt,omitzero"`
	// Desired is the group's desired capacity when a drain began.
	Desired int32 `json:"desired,omitempty"`
	// CalledOff says why a drain's hosts are being made ACTIVE again.
	CalledOff string `json:"calledOff,omitempty"`
	// Began and Monitor are for its events and the alarm. The visit sets them, and no job does.
	Began   time.Time     `json:"began,omitzero"`
	Monitor monitor.State `json:"monitor,omitzero"`
}

// Backoff is a pause that doubles each time that its cause comes back.
type Backoff struct {
	Count int       `json:"count"`
	Until time.Time `json:"until"`
	Cause string    `json:"cause"`
}

// Holds reports whether the pause lasts at the given time.
func (b Backoff) Holds(now time.Time) bool { return now.Before(b.Until) }

func (b *Backoff) extend(now time.Time, shortest, longest time.Duration, cause string) {
	if now.Sub(b.Until) > resetAfter {
		b.Count = 0
	}
	*b = Backoff{Count: b.Count + 1, Until: now.Add(min(shortest<<min(b.Count, 10), longest)), Cause: cause}
}
