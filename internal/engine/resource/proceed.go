package resource

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/quota"
	"cfn-ecs-capacity/internal/engine/step"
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
	ctx = s.beginReport(ctx, req)
	defer s.sendEvents(ctx, operation.Ended)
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
		return s.waitWithoutStep(ctx, model, "starting", 0)
	}
	if early := operation.NotBefore.Sub(s.Now()); early > 0 {
		return s.waitWithoutStep(ctx, model, "waiting for the last change to show in AWS's reads", early)
	}
	pacer := quota.New(s.API, s.token, &s.Allowance)
	if pause := s.awaitTurn(ctx, pacer); pause != nil {
		return s.pause(ctx, model, pause)
	}
	s.API.Pacer = pacer
	pause := s.advance(ctx, handler, model, req.Limit)
	if s.API.Pacer = nil; pause != nil {
		pacer.Pause()
		// A write that landed after its repetition, or after its opposite, would outlast the operation.
		if until := s.API.UnsureUntil(); !until.IsZero() {
			operation.NotBefore, s.unsaved = until.Add(awsapi.Settle), true
			pause.Delay = max(pause.Delay, operation.NotBefore.Sub(s.Now()).Truncate(time.Second)+time.Second)
		}
		return s.pause(ctx, model, pause)
	}
	pacer.Close(ctx)
	s.Allowance = quota.Allowance{}
	return s.finish(ctx, model)
}

// awaitTurn returns a pause while other operations have the account's rate limits. Putting things back goes first. The steward
// does not queue, nor does an operation whose time is up.
func (s *Session) awaitTurn(ctx context.Context, pacer *quota.Pacer) *step.Pause {
	operation := s.Record().Operation
	if operation.BySteward() || s.Step != "" && s.Expired() {
		return nil
	}
	begin := pacer.Begin
	if s.Failure != nil {
		begin = pacer.BeginFirst
	}
	wait := begin(ctx)
	if wait == 0 || s.Step == "" {
		return nil
	}
	wait = wait.Truncate(time.Second) + time.Second
	if s.Allowance.Unfinished {
		s.Postpone(wait)
	}
	reason := cmp.Or(operation.Reason, quota.Reason)
	return &step.Pause{Reason: reason, Message: s.Step + ": " + quota.Reason, Delay: wait}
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
		s.events.pass.Fail(&s.Record().Operation.Monitor, s.Step)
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
		return slices.Concat(s.adoptionChecks(handler), handler.Create(), step.Plan{readBack})
	case s.Action == Update:
		return append(s.unlessLeftAsIs(handler.Update()), readBack)
	case s.Record().Operation.Release:
		return handler.Undo()
	}
	return handler.Delete()
}

func (s *Session) unlessLeftAsIs(plan step.Plan) step.Plan {
	for i, original := range plan {
		plan[i].Do = func(ctx context.Context) (step.Result, error) {
			if s.Record().Operation.LeftAsIs {
				return step.Done, nil
			}
			return original.Do(ctx)
		}
	}
	return plan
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
