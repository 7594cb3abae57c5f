package resource

import (
	"context"
	"errors"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/step"
)

// publishLimit is the most that an invocation spends on its events and metrics.
const publishLimit = time.Second

// publish ends an invocation. The time that it takes comes off the wait for the next.
func publish(ctx context.Context, env awsapi.Env, outbox *monitor.Outbox, response *Response) {
	start := env.Clock.Now()
	outbox.Publish(ctx, env, publishLimit)
	if response.Delay > publishLimit && env.Clock.Now().Sub(start) > publishLimit/2 {
		response.Delay -= publishLimit
	}
}

// report is what an invocation has to tell of its operation.
type report struct {
	pass monitor.Pass
	// began says that it has made the operation the record's current one, and displaced is the end of the one before.
	began     bool
	displaced []monitor.Event
	waiting   []monitor.Event
	// previous holds the properties that an update comes from.
	previous map[string]any
}

func (s *Session) subject(operation Operation) monitor.Subject {
	of := monitor.Subject{
		Operation: operation.Token, By: monitor.ByStack, Action: strings.ToLower(string(operation.Action)), StartedAt: operation.Started,
		Stack: s.Owner.Stack(), StackID: s.Owner.StackID, LogicalID: s.Owner.LogicalID, Type: s.schema.Name, ID: s.ID,
	}
	if operation.BySteward() {
		of.By, of.Operation = monitor.BySteward, Digest(s.schema.Name, s.ID, operation.Started.UTC().Format(time.RFC3339Nano))
	}
	if operation.Token == undoToken {
		of.Action = "undo"
	}
	return of
}

func (s *Session) models() []any {
	return []any{s.props, s.schema.Typed(s.events.previous), s.Record().Model, s.StackTags, s.PreviousStackTags}
}

// beginReport returns the context for the operation's steps. Until one has paused, nothing is known of what it waits for.
func (s *Session) beginReport(ctx context.Context, req Request) context.Context {
	ctx, s.events.previous = s.events.pass.Watch(ctx), req.Previous
	monitor.Paused(ctx, true)
	return ctx
}

// reportRefusal reports an operation that has failed before it could begin, and returns err.
func (s *Session) reportRefusal(ctx context.Context, req Request, err error) error {
	if err == nil || errors.Is(err, ledger.ErrConflict) {
		return err
	}
	code := awsapi.Explain(err).Code
	// CloudFormation tries again after the one, and takes the other for success.
	if code.Transient() || code == fault.NotFound && s.Action == Delete {
		return err
	}
	of := s.subject(Operation{Token: s.token, Action: s.Action, Started: req.Arrived})
	if s.Action == Create && code == fault.InvalidRequest {
		of.ID = "" // It names nothing, and may be the value that was refused.
	}
	monitor.Send(ctx, of.Failed(string(code), "", ""))
	return err
}

// reportTakeOver notes that the record's current operation is about to give way to the next.
func (s *Session) reportTakeOver(next *Operation) {
	next.Monitor, s.events.began = monitor.State{}, true
	earlier, code := s.Record().Operation, monitor.Superseded
	if next.Token == undoToken {
		code = monitor.Abandoned
	}
	if earlier.Token != "" && !earlier.Ended {
		s.events.displaced = []monitor.Event{s.subject(earlier).Failed(code, earlier.Progress.Step, "")}
	}
}

// reportPause notes what the operation waits for.
func (s *Session) reportPause(pause *step.Pause) {
	operation := &s.Record().Operation
	before := operation.Monitor
	s.events.waiting = s.events.pass.Pause(&operation.Monitor, s.subject(*operation), monitor.Wait{
		Phase: s.Step, Reason: pause.Reason, Deadline: s.Deadline, Delay: pause.Delay, Undoing: s.Failure != nil, Models: s.models,
	}, s.Now())
	s.unsaved = s.unsaved || operation.Monitor != before
}

// sendEvents sends what the ledger bears out. A replay of an operation's first or last invocation sends its event again,
// since the invocation that was lost may not have.
func (s *Session) sendEvents(ctx context.Context, replayedEnd bool) {
	operation := s.Record().Operation
	of := s.subject(operation)
	// A stack's operation has been stored before it proceeds.
	if (s.events.began || !s.resumed && !replayedEnd) && (!s.unsaved || !operation.BySteward()) {
		monitor.Send(ctx, append(s.events.displaced, of.Started())...)
	}
	monitor.Send(ctx, s.events.pass.Departures(of)...)
	failure := operation.Failure()
	switch {
	case s.unsaved:
	case !operation.Ended:
		monitor.Send(ctx, s.events.waiting...)
	case failure == nil || operation.Undone() || operation.Action == Delete && s.Record().Stage == Gone:
		monitor.Send(ctx, of.Finished(operation.Monitor))
	case failure.Code == fault.NotStabilized:
		monitor.Send(ctx, of.Failed(string(failure.Code), operation.Monitor.FailedIn, monitor.Mask(failure.Message, s.ID, s.models()...)))
	default:
		// Any other message may speak of the properties.
		monitor.Send(ctx, of.Failed(string(failure.Code), operation.Monitor.FailedIn, ""))
	}
}
