package steward

import (
	"context"
	"encoding/json"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// lease takes a lease for the rest of the visit.
func (v *visit) lease(ctx context.Context, name string) (bool, error) {
	return v.fence.Lease(ctx, name, "steward")
}

// acquire is lease for a visit that has nothing to do without it.
func (v *visit) acquire(ctx context.Context, name string) error {
	held, err := v.lease(ctx, name)
	if err == nil && !held {
		return errYield
	}
	return err
}

func (v *visit) admit(ctx context.Context) (time.Time, error) {
	if !v.fence.Leased() {
		return time.Time{}, fault.New(fault.Internal, "the steward tried to write without a lease")
	}
	v.events.wrote = true
	v.noteWork()
	return v.fence.Admit(ctx)
}

// announce proves that no stack operation has begun since the record was read, and makes the next one wait until reads
// show the write. An operation allows for a write in flight only after another operation, so it is dated at its latest.
func (v *visit) announce(ctx context.Context) error {
	v.Record.Value.Wrote = v.now().Add(awsapi.CallTimeout)
	return v.saveRecord(ctx)
}

// loadMemo reads the record's memo into memo, which is stored with the record from then on.
func (v *visit) loadMemo(memo any) error {
	if raw := v.Record.Value.Memo; len(raw) > 0 {
		if err := json.Unmarshal(raw, memo); err != nil {
			return fault.New(fault.Internal, "the ledger record is damaged: %v", err)
		}
	}
	v.memo = memo
	return nil
}

func (v *visit) saveRecord(ctx context.Context) error {
	if v.memo != nil {
		v.Record.Value.Memo = json.RawMessage(encoded(v.memo))
	}
	return ledger.Put(ctx, v.api, v.Record)
}

func (v *visit) saveNotes(ctx context.Context) error {
	current := encoded(v.notes())
	if v.mode == Observe || current == v.noted {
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

func encoded(value any) string {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err) // Notes and memos hold nothing that JSON cannot.
	}
	return string(raw)
}
