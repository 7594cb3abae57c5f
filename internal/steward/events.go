package steward

import (
	"cmp"
	"context"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/resource"
)

// The actions of events that are about no Work.
const (
	// adjusting is any change to AWS that takes one visit, such as putting back a bound.
	adjusting = "adjusting"
	// draining is a drain that was refused.
	draining = "draining"
)

// report is what a visit has to tell. The events follow from what becomes of the notes' Work, so a job sends none itself.
type report struct {
	pass monitor.Pass
	// works holds each Work that the visit has had, oldest first.
	works []*Work
	// wrote says that the visit has tried a write to AWS.
	wrote bool
	// backoff is the notes' DrainBackoff as the visit found it.
	backoff Backoff
	// due holds the events that wait for the notes to be stored.
	due        []monitor.Event
	departures []monitor.Event
}

// beginReport returns the context for the visit's job.
func (v *visit) beginReport(ctx context.Context) context.Context {
	v.events.backoff = v.notes().DrainBackoff
	v.noteWork()
	return v.events.pass.Watch(ctx)
}

func (v *visit) noteWork() {
	work := v.notes().Work
	if work == nil {
		return
	}
	v.events.works = append(slices.DeleteFunc(v.events.works, func(earlier *Work) bool {
		return earlier == work || !work.Began.IsZero() && earlier.Began.Equal(work.Began)
	}), work)
}

func (v *visit) subject(action string, began time.Time) monitor.Subject {
	owner := v.Record.Value.Owner
	return monitor.Subject{
		Operation: resource.Digest(v.Type, v.ID, began.UTC().Format(time.RFC3339Nano)), By: monitor.BySteward, Action: action, StartedAt: began,
		Stack: owner.Stack(), StackID: owner.StackID, LogicalID: owner.LogicalID, Type: v.Type, ID: v.ID,
	}
}

func (v *visit) models() []any { return []any{v.Record.Value.Model, v.Record.Value.StackTags} }

// endReport works out the visit's events, given its job's outcome, and leaves in the notes what the next visit needs.
func (v *visit) endReport(err error) {
	if v.mode == Observe {
		return
	}
	v.noteWork()
	r, of := &v.events, v.subject(adjusting, v.now())
	for _, work := range r.works {
		started := work.Began.IsZero()
		if started {
			work.Began = v.now()
		}
		if of = v.subject(work.Kind, work.Began); started {
			r.due = append(r.due, of.Started())
		}
		r.due = append(r.due, v.eventsOf(work, of, err)...)
	}
	backoff := v.notes().DrainBackoff
	switch {
	case len(r.works) > 0:
	case r.wrote && err == nil:
		r.due = append(r.due, of.Started(), of.Finished(monitor.State{}))
	case r.wrote && !awsapi.Explain(err).Code.Transient():
		r.due = append(r.due, of.Started(), of.Failed(string(awsapi.Explain(err).Code), "", ""))
	case backoff.Until.After(r.backoff.Until) && (backoff.Count != r.backoff.Count || monitor.Cause(backoff.Cause) != monitor.Cause(r.backoff.Cause)):
		r.due = append(r.due, v.subject(draining, v.now()).Failed(monitor.Refused, "", monitor.Mask(backoff.Cause, v.ID, v.models()...)))
	}
	r.departures = r.pass.Departures(of)
}

// sendEvents sends what the stored notes bear out. Hosts have gone either way, and do so after their work's start.
func (v *visit) sendEvents(ctx context.Context) {
	due := v.events.due
	if len(due) == 0 || encoded(v.notes()) != v.noted {
		due = nil
	}
	at := len(due)
	if at > 0 && due[at-1].Kind != monitor.Started {
		at--
	}
	monitor.Send(ctx, slices.Insert(due, at, v.events.departures...)...)
}

func (v *visit) eventsOf(work *Work, of monitor.Subject, err error) []monitor.Event {
	pass, state := &v.events.pass, &work.Monitor
	switch {
	case work == v.notes().Work && err != nil:
		return nil
	case work == v.notes().Work:
		return pass.Pause(state, of, monitor.Wait{
			Phase: cmp.Or(work.Progress.Step, work.Kind), Reason: work.Reason, Deadline: work.Progress.Deadline,
			Undoing: work.CalledOff != "", Models: v.models,
		}, v.now())
	case work.CalledOff != "":
		return []monitor.Event{of.Failed(monitor.CalledOff, "", monitor.Mask(work.CalledOff, v.ID, v.models()...))}
	}
	pass.End(state)
	return []monitor.Event{of.Finished(*state)}
}
