package faults

import (
	"context"
	"log/slog"
	"time"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/clock"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/wire"
	"cfn-ecs-capacity/internal/steward"
)

// tape is what one pass, of a handler or of the steward, did in the clean run. Until its fault strikes, a faulty run is
// the clean run over again, so a pass that was over by then is played from its tape, at a fraction of the cost. Handlers
// keep nothing in memory from one pass to the next, and the simulator gets the same calls at the same times.
type tape struct {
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

func (t *tape) add(a action) { t.actions = append(t.actions, a) }

func (t *tape) endsBefore(c Case) bool {
	if c.Kind.strikesInvocation() {
		return t.ended && t.invocations < c.At
	}
	return t.ended && t.calls < c.At
}

func (t *tape) play(ctx context.Context, env awsapi.Env) (*resource.Response, error) {
	for _, a := range t.actions {
		switch {
		case a.input != nil:
			cloud.InvocationOf(ctx).Send(ctx, a.input)
		case a.record != nil:
			_ = env.Log.Handler().Handle(ctx, a.record.Clone()) // A logger drops this error too.
		default:
			_ = env.Clock.Sleep(ctx, a.sleep) // The pass has long since acted on how the sleep ended.
		}
	}
	return t.response, t.err
}

func (r *run) handle(ctx context.Context, env awsapi.Env, req resource.Request) resource.Response {
	response, _ := r.pass(ctx, env, func(env awsapi.Env) (*resource.Response, error) {
		return new(handlers.Invoke(ctx, env, req)), nil
	})
	if r.survey != nil || !r.fired {
		return *wire.Copy(response).(*resource.Response) // The tape's own is shared between runs.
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
		if tapes := r.clean.survey.tapes; number < len(tapes) && tapes[number].endsBefore(r.Case) {
			return tapes[number].play(ctx, env)
		}
	}
	if r.survey == nil {
		return do(env)
	}
	t, invocation := &tape{}, cloud.InvocationOf(ctx)
	r.survey.tapes, r.survey.recording[invocation] = append(r.survey.tapes, t), t
	defer delete(r.survey.recording, invocation)
	env.Clock, env.Log = tapedClock{env.Clock, t}, slog.New(tapedLog{env.Log.Handler(), t})
	t.response, t.err = do(env)
	t.calls, t.invocations, t.ended = r.calls, r.invocations, true
	return t.response, t.err
}

type tapedClock struct {
	clock.Clock
	tape *tape
}

func (c tapedClock) Sleep(ctx context.Context, d time.Duration) error {
	c.tape.add(action{sleep: d})
	return c.Clock.Sleep(ctx, d)
}

// tapedLog keeps the log because a scenario reads there what a Custom:: resource said.
type tapedLog struct {
	slog.Handler
	tape *tape
}

func (l tapedLog) Handle(ctx context.Context, record slog.Record) error {
	l.tape.add(action{record: new(record.Clone())})
	return l.Handler.Handle(ctx, record)
}

func (l tapedLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return tapedLog{l.Handler.WithAttrs(attrs), l.tape}
}
