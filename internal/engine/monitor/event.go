// Package monitor tells the outside what operations and the steward do: events to EventBridge, metrics to CloudWatch, and
// the rule by which a drain counts as stuck. docs/monitoring.md is its contract.
//
//	ctx, outbox := monitor.Open(ctx)  // once for each invocation
//	ctx = pass.Watch(ctx)             // once for each resource; fleet and step report to it through the context
//	monitor.Send(ctx, events...)      // once the ledger holds what they say
//	outbox.Publish(ctx, env, limit)   // last, and best effort
//
// Nothing here returns an error to an operation, and nothing travels in the callback context.
package monitor

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

const (
	// Source is the source of every event.
	Source = "ecs-capacity"
	// Version is that of the events' shape. A new field, code or action does not change it.
	Version = 1
)

// Kind is an event's detail-type.
type Kind string

// The kinds of event.
const (
	Started      Kind = "ECS Capacity Operation Started"
	Waiting      Kind = "ECS Capacity Operation Waiting"
	HostsDrained Kind = "ECS Capacity Hosts Drained"
	Failed       Kind = "ECS Capacity Operation Failed"
	Finished     Kind = "ECS Capacity Operation Finished"
)

// Those who act.
const (
	ByStack   = "stack"
	BySteward = "steward"
)

// The codes of failures that are no handler's.
const (
	// Superseded: another operation on the resource has taken over.
	Superseded = "Superseded"
	// Abandoned: no handler was working on it, and the steward has taken over.
	Abandoned = "Abandoned"
	// CalledOff: the steward has stopped its own work, and put the hosts back.
	CalledOff = "CalledOff"
	// Refused: the steward has not begun a drain, because it would cost tasks.
	Refused = "Refused"
)

// Subject is an operation, or one of the steward's actions.
type Subject struct {
	// Operation is the same in all of its events, and in no others.
	Operation string    `json:"operation"`
	By        string    `json:"by"`
	Action    string    `json:"action"`
	StartedAt time.Time `json:"startedAt"`
	Stack     string    `json:"stack,omitempty"`
	StackID   string    `json:"stackId,omitempty"`
	LogicalID string    `json:"logicalId,omitempty"`
	Type      string    `json:"type"`
	ID        string    `json:"id,omitempty"`
}

// Event is one event. Its JSON is the detail, and a public format.
type Event struct {
	Kind    Kind `json:"-"`
	Version int  `json:"version"`
	// Key is the same in an event and its duplicates.
	Key string `json:"key"`
	Subject
	Phase    string    `json:"phase,omitempty"`
	Code     string    `json:"code,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Undoing says that the operation has failed, and is putting things back.
	Undoing bool  `json:"undoing,omitempty"`
	Hosts   Hosts `json:"hosts,omitzero"`

	Group     string   `json:"group,omitempty"`
	Instances []string `json:"instances,omitempty"`
	// Forced says that the instances were not seen empty: OnTimeout has given their tasks up.
	Forced bool `json:"forced,omitempty"`
}

// event returns an event of the subject's. apart tells it from others of its kind.
func (s Subject) event(kind Kind, apart ...string) Event {
	s.StartedAt = s.StartedAt.UTC().Truncate(time.Second)
	s.ID = clip(s.ID)
	return Event{Kind: kind, Version: Version, Key: digest(s.Operation, string(kind), apart), Subject: s}
}

// Started returns the first event.
func (s Subject) Started() Event { return s.event(Started) }

// Finished returns the last event of something that has succeeded.
func (s Subject) Finished(state State) Event {
	e := s.event(Finished)
	e.Hosts = state.Hosts
	return e
}

// Failed returns the last event of something that has not. reason must have passed through Mask.
func (s Subject) Failed(code, phase, reason string) Event {
	e := s.event(Failed)
	e.Code, e.Phase, e.Reason = code, phase, clip(reason)
	return e
}

// hostsPerEvent keeps ten events far below the 256 KB of one call (EventBridge API Reference, PutEvents).
const hostsPerEvent = 500

func (s Subject) hostsDrained(d departure) (events []Event) {
	for batch := range slices.Chunk(slices.Sorted(slices.Values(d.instances)), hostsPerEvent) {
		e := s.event(HostsDrained, batch...)
		e.Group, e.Instances, e.Forced = d.group, batch, d.forced
		events = append(events, e)
	}
	return events
}

func clip(text string) string { return fmt.Sprintf("%.1024s", text) }

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:12])
}
