package steward

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/quota"
	"cfn-ecs-capacity/internal/engine/resource"
)

const (
	// After an error the first pause ends before the next run, and the longest skips a quarter of an hour.
	shortestErrorBackoff = 30 * time.Second
	longestErrorBackoff  = 15 * time.Minute
	// toleratedErrors is how many transient errors in a row are not worth an alarm.
	toleratedErrors = 2
	// noteLimit bounds the write that notes a visit's outcome.
	noteLimit = 5 * time.Second
)

// errYield ends a visit because a stack operation or another run has the resource. It is not trouble.
var errYield = fault.New(fault.Throttling, "someone else is working on the resource")

// visit is one run's work on one resource.
type visit struct {
	Resource
	job  func(*visit, context.Context) error
	mode Mode
	all  []Resource
	// lists holds the clusters that this run has read.
	lists  map[string]*cluster.List
	agenda *agenda
	// underWay says that an earlier run has begun work on the resource.
	underWay bool
	// alert is something amiss that a job has found. It counts towards the alarm, and unlike an error delays no visit.
	alert error

	env   awsapi.Env
	api   *awsapi.Clients
	fence *resource.Fence
	// noted is the stored form of the notes, by which a visit that learnt nothing writes nothing.
	noted string
	// memo, when set, is stored in the record.
	memo any
	// events is what the visit has to publish.
	events report
}

func (v *visit) notes() *Notes  { return &v.Notes.Value }
func (v *visit) now() time.Time { return v.env.Clock.Now().UTC() }

// run does the job within its time, notes the outcome, and returns the trouble that is worth an alarm.
func (v *visit) run(ctx context.Context, env awsapi.Env, pacer *quota.Pacer) error {
	record := &v.Record.Value
	env.Log = env.Log.With("type", v.Type, "id", v.ID, "stack", record.Owner.StackID, "resource", record.Owner.LogicalID)
	v.env, v.api = env, awsapi.New(env)
	v.fence, v.api.Fence = resource.NewFence(v.api, v.announce), v.admit
	v.api.Pacer = pacer
	pacer.Resume()
	v.notes().After = record.Operation.Token
	v.noted = encoded(v.notes())

	err := v.runJob(v.beginReport(ctx))
	v.endReport(err)
	defer v.sendEvents(ctx)
	ctx, cancel := env.Clock.WithDeadline(ctx, v.now().Add(noteLimit))
	defer cancel()
	defer v.fence.Close(ctx)
	if errors.Is(err, errYield) || errors.Is(err, ledger.ErrConflict) {
		env.Log.InfoContext(ctx, "yielding: "+errYield.Message)
		return nil
	}
	if errors.Is(err, quota.ErrExhausted) {
		env.Log.InfoContext(ctx, quota.Reason)
		err = nil
	}
	trouble := errors.Join(v.noteError(ctx, err), v.alert)
	if err := v.saveNotes(ctx); err != nil && !awsapi.Explain(err).Code.Transient() {
		trouble = errors.Join(trouble, err)
	}
	if trouble != nil {
		return fmt.Errorf("%s %s: %w", v.Type, v.ID, trouble)
	}
	return nil
}

func (v *visit) runJob(ctx context.Context) (err error) {
	ctx, cancel := v.env.Clock.WithDeadline(ctx, v.now().Add(visitLimit))
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Panicked(ctx, v.env.Log, cause)
		}
	}()
	return v.job(v, ctx)
}

func (v *visit) noteError(ctx context.Context, err error) error {
	trouble := &v.notes().ErrorBackoff
	if err == nil {
		*trouble = Backoff{}
		return nil
	}
	failure := awsapi.Explain(err)
	trouble.extend(v.now(), shortestErrorBackoff, longestErrorBackoff, failure.Message)
	v.env.Log.WarnContext(ctx, "backing off", "cause", failure.Message, "until", trouble.Until)
	if failure.Code.Transient() && trouble.Count <= toleratedErrors {
		return nil
	}
	return failure
}

// propose logs what is about to be done, and reports whether to go ahead.
func (v *visit) propose(ctx context.Context, format string, args ...any) bool {
	prefix := "going to "
	if v.mode == Observe {
		prefix = "would "
	}
	v.env.Log.InfoContext(ctx, prefix+fmt.Sprintf(format, args...))
	return v.mode != Observe
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }
