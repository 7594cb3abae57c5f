package resource

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/step"
)

// waitWithoutStep pauses without running a step.
func (s *Session) waitWithoutStep(ctx context.Context, model map[string]any, reason string, delay time.Duration) (Response, error) {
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
	s.reportPause(pause)
	var err error
	if s.needsSaving(pause.Reason) {
		if operation := &s.Record().Operation; operation.Reason != pause.Reason {
			operation.Reason, operation.ProgressAt = pause.Reason, s.Now()
		}
		err = s.save(ctx)
	} else {
		_, err = s.Checkpoint()
	}
	return s.again(model, pause.Message, pause.Delay, err)
}

// needsSaving reports whether the record needs saving. Otherwise the callback context alone carries the progress.
func (s *Session) needsSaving(reason string) bool {
	record := s.Record()
	stored := record.Operation.Progress
	if s.unsaved || record.Operation.BySteward() || reason != record.Operation.Reason ||
		s.Step != stored.Step || !s.Deadline.Equal(stored.Deadline) || s.Now().Sub(record.Operation.SeenAt) >= heartbeat {
		return true
	}
	memo, err := json.Marshal(s.memo)
	return err != nil || !bytes.Equal(memo, record.Memo)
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
	s.events.pass.End(&record.Operation.Monitor)
	switch {
	case s.Failure != nil:
		if s.Action == Create && s.Failure.Code == fault.AlreadyExists {
			record.Stage = Claimed
		}
		if record.Stage == Claimed && !record.Operation.Unrestored {
			record.Model = identifierOf(s.schema, s.props)
		}
	case s.Action == Delete:
		if record.Stage == Claimed {
			s.Failure = awsapi.Explain(s.notFound())
		}
		record.Stage, record.Model, record.StackTags, record.Memo, s.memo = Gone, nil, nil, nil, nil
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
	return Response{Status: Success, Model: model, Message: strings.Join(s.Record().Operation.Notes, ". ")}
}
