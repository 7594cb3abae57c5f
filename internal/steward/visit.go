package steward

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/handlers/serviceautoscaling"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/resource"
)

const (
	// After an error the first pause ends before the next run, and the longest skips a quarter of an hour.
	shortestTrouble = 30 * time.Second
	longestTrouble  = 15 * time.Minute
	// patience is how many transient errors in a row are not worth an alarm.
	patience = 2
	// fenceAge is how long a save of the record vouches for further writes.
	fenceAge = 5 * time.Second
	// noteLimit bounds the write that notes a visit's outcome.
	noteLimit = 5 * time.Second
)

// errYield ends a visit because a stack operation or another run has the resource. It is not trouble.
var errYield = fault.New(fault.Throttling, "someone else is working on the resource")

// visit is one run's work on one resource.
type visit struct {
	Resource
	job       func(*visit, context.Context) error
	observing bool
	all       []Resource

	env   awsapi.Env
	api   *awsapi.Clients
	lease *ledger.Lease
	// noted is the stored form of the notes, by which a visit that learnt nothing writes nothing.
	noted string
	// announced is when the record was last saved ahead of a write.
	announced time.Time
	// memo, when set, is stored in the record.
	memo any
}

// jobFor returns what there may be to do for a resource, or nil.
func jobFor(r Resource, now time.Time) func(*visit, context.Context) error {
	record := r.Record.Value
	switch {
	case record.Operation.Abandoned(now):
		return (*visit).undo
	case !record.Operation.Ended || record.Stage != resource.Live || record.Operation.Action == resource.Delete:
		return nil
	case r.Type == autoscalinggroup.Type.Name && record.Model["ScaleIn"] != nil:
		return (*visit).tendGroup
	case r.Type == serviceautoscaling.Type.Name && record.Model["RestoreAfterRecreate"] == true:
		return (*visit).restore
	}
	return nil
}

func (v *visit) notes() *Notes  { return &v.Notes.Value }
func (v *visit) now() time.Time { return v.env.Clock.Now().UTC() }

// run does the job within its time, notes the outcome, and returns the trouble that is worth an alarm.
func (v *visit) run(ctx context.Context, env awsapi.Env) error {
	record := &v.Record.Value
	env.Log = env.Log.With("type", v.Type, "id", v.ID, "stack", record.Owner.StackID, "resource", record.Owner.LogicalID)
	v.env, v.api = env, awsapi.New(env)
	v.api.Fence = v.fence
	v.notes().After = record.Operation.Token
	v.noted = encoded(v.notes())

	err := v.guarded(ctx)
	ctx, cancel := env.Clock.WithDeadline(ctx, v.now().Add(noteLimit))
	defer cancel()
	if v.lease != nil {
		defer v.lease.Release(ctx)
	}
	if errors.Is(err, errYield) || errors.Is(err, ledger.ErrConflict) {
		env.Log.InfoContext(ctx, "yielding: "+errYield.Message)
		return nil
	}
	trouble := v.judge(ctx, err)
	if err := v.saveNotes(ctx); err != nil && !awsapi.Explain(err).Code.Transient() {
		trouble = errors.Join(trouble, err)
	}
	if trouble != nil {
		return fmt.Errorf("%s %s: %w", v.Type, v.ID, trouble)
	}
	return nil
}

func (v *visit) guarded(ctx context.Context) (err error) {
	ctx, cancel := v.env.Clock.WithDeadline(ctx, v.now().Add(visitLimit))
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Panicked(ctx, v.env.Log, cause)
		}
	}()
	return v.job(v, ctx)
}

func (v *visit) judge(ctx context.Context, err error) error {
	trouble := &v.notes().Trouble
	if err == nil {
		*trouble = Backoff{}
		return nil
	}
	failure := awsapi.Explain(err)
	trouble.extend(v.now(), shortestTrouble, longestTrouble, failure.Message)
	v.env.Log.WarnContext(ctx, "backing off", "cause", failure.Message, "until", trouble.Until)
	if failure.Code.Transient() && trouble.Count <= patience {
		return nil
	}
	return failure
}

// propose logs what is about to be done, and reports whether to go ahead.
func (v *visit) propose(ctx context.Context, format string, args ...any) bool {
	prefix := "going to "
	if v.observing {
		prefix = "would "
	}
	v.env.Log.InfoContext(ctx, prefix+fmt.Sprintf(format, args...))
	return !v.observing
}

// acquire takes a lease for the rest of the visit.
func (v *visit) acquire(ctx context.Context, name string) (err error) {
	if v.lease, err = ledger.Acquire(ctx, v.api, name, "steward"); err == nil && v.lease == nil {
		return errYield
	}
	return err
}

// fence runs before every write to AWS. Saving the record proves that no stack operation has begun since it was read,
// and makes the next one wait until reads show the write.
func (v *visit) fence(ctx context.Context) (time.Time, error) {
	if v.lease == nil {
		return time.Time{}, fault.New(fault.Internal, "the steward tried to write without a lease")
	}
	if v.now().Sub(v.announced) >= fenceAge {
		if err := v.announce(ctx); err != nil {
			return time.Time{}, err
		}
	}
	return earliest(v.lease.WriteBy(), v.announced.Add(fenceAge+awsapi.CallTimeout)), nil
}

func (v *visit) announce(ctx context.Context) error {
	now := v.now()
	// An operation allows for a write in flight only after another operation, so this one is dated at its latest.
	v.Record.Value.Wrote = now.Add(awsapi.CallTimeout)
	err := v.saveRecord(ctx)
	if err == nil {
		v.announced = now
	}
	return err
}

func (v *visit) saveRecord(ctx context.Context) error {
	if v.memo != nil {
		v.Record.Value.Memo = json.RawMessage(encoded(v.memo))
	}
	return ledger.Put(ctx, v.api, v.Record)
}

func (v *visit) saveNotes(ctx context.Context) error {
	current := encoded(v.notes())
	if v.observing || current == v.noted {
		return nil
	}
	if !v.Notes.Found {
		// Notes that are void or have expired may still be stored, under a revision that the write must name.
		stored, err := ledger.Get[Notes](ctx, v.api, v.Notes.Key)
		if err != nil {
			return err
		}
		if stored.Found && stored.Value.about(v.Record.Value) {
			return ledger.ErrConflict
		}
		v.Notes.Revision = stored.Revision
	}
	v.Notes.Expires = v.now().Add(notesLife)
	err := ledger.Put(ctx, v.api, v.Notes)
	if err == nil {
		v.noted = current
	}
	return err
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }

func encoded(value any) string {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err) // Notes and memos hold nothing that JSON cannot.
	}
	return string(raw)
}
