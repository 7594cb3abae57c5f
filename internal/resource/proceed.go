package resource

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/step"
)

const (
	// handlerTimeout is the schemas' timeoutInMinutes. CloudFormation stops invoking then, without a word.
	handlerTimeout = 2160 * time.Minute
	// undoShare is the part of an operation's time that is kept for putting things back after a timeout.
	undoShare = 20
)

// proceed carries the record's current operation on for one invocation.
func (s *Session) proceed(ctx context.Context, req Request) (Response, error) {
	record := s.Record()
	operation := &record.Operation
	var previous map[string]any
	switch {
	case s.Action == Delete:
		s.props = s.deleteSettings()
	case s.Action == Update && !operation.Idle:
		previous = s.previous(req)
	}
	s.PreviousStackTags = record.StackTags
	handler, err := s.kind.handler(s, s.props, previous)
	if err != nil {
		return Response{}, err
	}
	model := maps.Clone(s.props)
	if operation.Ended {
		return s.repeatOutcome(ctx, handler, model)
	}
	if early := operation.NotBefore.Sub(s.Now()); early > 0 {
		s.Restart(early)
		const reason = "waiting for the last change to show in AWS's reads"
		return s.pause(ctx, model, &step.Pause{Reason: reason, Message: reason, Delay: early.Truncate(time.Second) + time.Second})
	}
	if pause := s.advance(ctx, handler, model, req.Limit); pause != nil {
		return s.pause(ctx, model, pause)
	}
	return s.finish(ctx, model)
}

// advance runs the verb's plan, and after a failure the plan that undoes it. It returns nil when nothing is left.
func (s *Session) advance(ctx context.Context, handler Handler, model map[string]any, limit time.Time) *step.Pause {
	started := s.Record().Operation.Started
	if limit.IsZero() {
		limit = started.Add(handlerTimeout)
	}
	if s.Failure == nil {
		s.Limit = limit.Add(-limit.Sub(started) / undoShare)
		pause, failure := s.Advance(ctx, s.plan(handler, model))
		if failure == nil {
			return pause
		}
		s.Failure = failure
		s.Rewind()
	}
	s.Limit = limit.Add(-limit.Sub(started) / undoShare / 2)
	// One thing that cannot be put back must not keep the others from it.
	for undo := handler.Undo(); ; {
		pause, failure := s.Advance(ctx, undo)
		if failure == nil {
			return pause
		}
		s.Failure = fault.New(s.Failure.Code, "%s. Then, %s", s.Failure.Message, failure.Message)
		if !s.Skip(undo) {
			return nil
		}
	}
}

func (s *Session) plan(handler Handler, model map[string]any) step.Plan {
	readBack := step.Step{Name: "reading back", Do: func(ctx context.Context) (step.Result, error) {
		return s.addAttributes(ctx, handler, model)
	}}
	switch {
	case s.Action == Create:
		return append(handler.Create(), readBack)
	case s.Action == Update:
		return append(handler.Update(), readBack)
	case s.Record().Operation.Release:
		return handler.Undo()
	}
	return handler.Delete()
}

func (s *Session) addAttributes(ctx context.Context, handler Handler, model map[string]any) (step.Result, error) {
	if len(s.schema.ReadOnly) == 0 {
		return step.Done, nil
	}
	live, err := s.report(ctx, handler, s.props)
	if err != nil || live == nil {
		return step.Wait("%s does not show in AWS's reads yet", s.ID), err
	}
	for _, name := range s.schema.ReadOnly {
		if value, ok := live[name]; ok {
			model[name] = value
		}
	}
	return step.Done, nil
}

func (s *Session) pause(ctx context.Context, model map[string]any, pause *step.Pause) (Response, error) {
	operation := &s.Record().Operation
	if operation.Reason != pause.Reason {
		operation.Reason, operation.ProgressAt = pause.Reason, s.Now()
	}
	if s.Failure != nil {
		pause.Message = "failed, and " + pause.Message
	}
	s.API.Log.InfoContext(ctx, pause.Message, "id", s.ID)
	if err := s.save(ctx); err != nil && !awsapi.Explain(err).Code.Transient() {
		return Response{}, err
	}
	if s.superseded {
		// What this invocation has learnt must not outrank what the other writer stored.
		s.Sequence = 0
	}
	raw, err := json.Marshal(s.State)
	return Response{Status: InProgress, Message: pause.Message, Model: model, Context: raw, Delay: pause.Delay}, err
}

// finish records the outcome before it is reported, so that a replay gives the same one.
func (s *Session) finish(ctx context.Context, model map[string]any) (Response, error) {
	record := s.Record()
	before := *record
	record.Operation.Ended, record.Operation.Reason, record.Operation.ProgressAt = true, "", s.Now()
	switch {
	case s.Failure != nil:
		if s.Action == Create && s.Failure.Code == fault.AlreadyExists {
			record.Stage = Claimed
		}
	case s.Action == Delete:
		if record.Stage == Claimed {
			s.Failure = awsapi.Explain(s.notFound())
		}
		record.Stage, record.Model, record.Memo, s.memo = Gone, s.props, nil, nil
	default:
		record.Stage, record.Model, record.StackTags, record.Partial = Live, s.props, s.StackTags, false
	}
	if err := s.save(ctx); err != nil {
		if !awsapi.Explain(err).Code.Transient() {
			return Response{}, err
		}
		// Leave the record as it is stored: the next invocation repeats the last step.
		before.Operation.Progress.Sequence = 0
		raw, err := json.Marshal(before.Operation.Progress)
		return Response{Status: InProgress, Message: "recording the outcome", Model: model, Context: raw, Delay: 2 * time.Second}, err
	}
	if s.Failure != nil {
		s.API.Log.ErrorContext(ctx, s.Failure.Message, "id", s.ID, "code", s.Failure.Code)
	}
	return s.outcome(model), nil
}

func (s *Session) repeatOutcome(ctx context.Context, handler Handler, model map[string]any) (Response, error) {
	if s.Failure != nil || s.Action == Delete {
		return s.outcome(model), nil
	}
	result, err := s.addAttributes(ctx, handler, model)
	if err != nil || !result.Waiting() {
		return s.outcome(model), err
	}
	if s.Now().After(s.Record().Operation.SeenAt.Add(abandonedAfter)) {
		return Response{}, s.notFound()
	}
	raw, err := json.Marshal(s.State)
	return Response{Status: InProgress, Message: result.Reason, Model: model, Context: raw, Delay: 2 * time.Second}, err
}

func (s *Session) outcome(model map[string]any) Response {
	if s.Action == Delete || s.Failure != nil && s.Failure.Code == fault.AlreadyExists {
		model = nil
	}
	if s.Failure != nil {
		return failed(s.Failure, model)
	}
	return Response{Status: Success, Model: model}
}
