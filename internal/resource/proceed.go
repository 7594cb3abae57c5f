package resource

import (
	"bytes"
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
	// heartbeat is how often an operation with nothing new to say shows in the ledger that it is alive.
	heartbeat = 2 * time.Minute
	shortly   = 2 * time.Second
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
	// CloudFormation cleans up only after a create whose identifier it has been told, and may be cancelled at any moment.
	if s.Action == Create && !s.resumed {
		return s.hold(ctx, model, "starting", 0)
	}
	if early := operation.NotBefore.Sub(s.Now()); early > 0 {
		return s.hold(ctx, model, "waiting for the last change to show in AWS's reads", early)
	}
	if pause := s.advance(ctx, handler, model, req.Limit); pause != nil {
		// A write that landed after its repetition, or after its opposite, would outlast the operation.
		if until := s.API.UnsureUntil(); !until.IsZero() {
			operation.NotBefore, s.unsaved = until.Add(awsapi.Settle), true
			pause.Delay = max(pause.Delay, operation.NotBefore.Sub(s.Now()).Truncate(time.Second)+time.Second)
		}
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
		s.Record().Operation.Unrestored = s.token != undoToken // The steward tries once more, and only once.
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

// hold pauses without running a step.
func (s *Session) hold(ctx context.Context, model map[string]any, reason string, delay time.Duration) (Response, error) {
	if s.Step == "" {
		s.Restart(delay + time.Minute)
	}
	return s.pause(ctx, model, &step.Pause{Reason: reason, Message: reason, Delay: delay.Truncate(time.Second) + time.Second})
}

func (s *Session) pause(ctx context.Context, model map[string]any, pause *step.Pause) (Response, error) {
	if s.Failure != nil {
		pause.Message = "failed, and " + pause.Message
	}
	s.API.Log.InfoContext(ctx, pause.Message, "id", s.ID)
	var err error
	if s.hasNews(pause.Reason) {
		if operation := &s.Record().Operation; operation.Reason != pause.Reason {
			operation.Reason, operation.ProgressAt = pause.Reason, s.Now()
		}
		err = s.save(ctx)
	} else {
		_, err = s.Checkpoint()
	}
	return s.again(model, pause.Message, pause.Delay, err)
}

// hasNews reports whether the record needs saving. Otherwise the callback context alone carries the progress.
func (s *Session) hasNews(reason string) bool {
	record := s.Record()
	stored := record.Operation.Progress
	memo, err := json.Marshal(s.memo)
	return err != nil || s.unsaved || s.token == undoToken || !bytes.Equal(memo, record.Memo) || reason != record.Operation.Reason ||
		s.Step != stored.Step || !s.Deadline.Equal(stored.Deadline) || s.Now().Sub(record.Operation.SeenAt) >= heartbeat
}

// again asks for another invocation. saveErr is the outcome of saving the record.
func (s *Session) again(model map[string]any, message string, delay time.Duration, saveErr error) (Response, error) {
	if saveErr != nil {
		if !awsapi.Explain(saveErr).Code.Transient() {
			return Response{}, saveErr
		}
		// The context must not run ahead of the memo: the next invocation goes on from what is stored.
		s.Sequence = 0
	}
	raw, err := json.Marshal(s.State)
	return Response{Status: InProgress, Message: message, Model: model, Context: raw, Delay: delay}, err
}

// finish records the outcome before it is reported, so that a replay gives the same one.
func (s *Session) finish(ctx context.Context, model map[string]any) (Response, error) {
	record := s.Record()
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
		return s.again(model, "recording the outcome", shortly, err)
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
	return s.again(model, result.Reason, shortly, nil)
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
