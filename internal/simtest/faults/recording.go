package faults

import (
	"context"
	"log/slog"
	"time"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/wire"
	"cfn-ecs-capacity/internal/steward"
)

// recording is what one pass, of a handler or of the steward, did in the clean run. Until its fault fires, a faulty run
// is the clean run over again, so a pass that was over by then is played back, at a fraction of the cost. Handlers keep
// nothing in memory from one pass to the next, and the simulator gets the same calls at the same times.
type recording struct {
	actions  []action
	response *resource.Response
	err      error
	// calls and invocations are the run's counts when the pass ended, and ended is false if it never did.
	calls, invocations int
	ended              bool
}

// action is a call, a log record or else a sleep.
type action struct {
	input  any
	record *slog.Record
	sleep  time.Duration
}

func (rec *recording) add(a action) { rec.actions = append(rec.actions, a) }

func (rec *recording) endsBefore(c Case) bool {
	if c.Kind.targetsInvocation() {
		return rec.ended && rec.invocations < c.At
	}
	return rec.ended && rec.calls < c.At
}

func (rec *recording) play(ctx context.Context, env awsapi.Env) (*resource.Response, error) {
	for _, a := range rec.actions {
		switch {
		case a.input != nil:
			cloud.InvocationOf(ctx).Send(ctx, a.input)
		case a.record != nil:
			_ = env.Log.Handler().Handle(ctx, a.record.Clone()) // A logger drops this error too.
		default:
			_ = env.Clock.Sleep(ctx, a.sleep) // The pass has long since acted on how the sleep ended.
		}
	}
	return rec.response, rec.err
}

func (r *run) handle(ctx context.Context, env awsapi.Env, req resource.Request) resource.Response {
	response, _ := r.pass(ctx, env, func(env awsapi.Env) (*resource.Response, error) {
		return new(handlers.Invoke(ctx, env, req)), nil
	})
	if r.callLog != nil || !r.fired {
		return *wire.Copy(response).(*resource.Response) // The recording's own is shared between runs.
	}
	return *response
}

func (r *run) steward(ctx context.Context, env awsapi.Env) error {
	_, err := r.pass(ctx, env, func(env awsapi.Env) (*resource.Response, error) {
		return nil, steward.Run(ctx, env, steward.On)
	})
	return err
}

// pass records a pass, plays it or just does it.
func (r *run) pass(ctx context.Context, env awsapi.Env, do func(awsapi.Env) (*resource.Response, error)) (*resource.Response, error) {
	number := r.passes
	r.passes++
	if r.shortcuts && !r.fired {
		if recordings := r.clean.callLog.recordings; number < len(recordings) && recordings[number].endsBefore(r.Case) {
			return recordings[number].play(ctx, env)
		}
	}
	if r.callLog == nil {
		return do(env)
	}
	rec, invocation := &recording{}, cloud.InvocationOf(ctx)
	r.callLog.recordings, r.callLog.unfinished[invocation] = append(r.callLog.recordings, rec), rec
	defer delete(r.callLog.unfinished, invocation)
	env.Clock, env.Log = recordingClock{env.Clock, rec}, slog.New(recordingLog{env.Log.Handler(), rec})
	rec.response, rec.err = do(env)
	rec.calls, rec.invocations, rec.ended = r.calls, r.invocations, true
	return rec.response, rec.err
}

type recordingClock struct {
	clock.Clock
	recording *recording
}

func (c recordingClock) Sleep(ctx context.Context, d time.Duration) error {
	c.recording.add(action{sleep: d})
	return c.Clock.Sleep(ctx, d)
}

// recordingLog keeps the log because a scenario reads there what a Custom:: resource said.
type recordingLog struct {
	slog.Handler
	recording *recording
}

func (l recordingLog) Handle(ctx context.Context, record slog.Record) error {
	l.recording.add(action{record: new(record.Clone())})
	return l.Handler.Handle(ctx, record)
}

func (l recordingLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return recordingLog{l.Handler.WithAttrs(attrs), l.recording}
}
