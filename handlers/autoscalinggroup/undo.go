package autoscalinggroup

import (
	"context"
	"time"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// PendingShrink is the size that a rollback or an undo could not go back to.
type PendingShrink struct {
	// By is when that operation began. Any later one supersedes it.
	By time.Time `json:"by"`
	// Since is set where a renewal after that operation has left it.
	Since time.Time `json:"since,omitzero"`
	// Size is how many hosts the group should have, and Desired the desired capacity that it was left with.
	Size    int32 `json:"size"`
	Desired int32 `json:"desired"`
	// Added, if set, keeps the steward to the hosts launched since. An undo leaves the failed update's template in place.
	Added time.Time `json:"added,omitzero"`
	// Leaving holds the hosts of the steward's drain, until Desired allows for those that have gone.
	Leaving []string `json:"leaving,omitempty"`
	// Overruled says that someone else has set the desired capacity since. Only the maximum is still to be put back.
	Overruled bool `json:"overruled,omitempty"`
}

// Of reports whether the operation is the one that left the shrink.
func (o *PendingShrink) Of(operation resource.Operation) bool {
	return o != nil && o.By.Equal(operation.Started)
}

// notePendingShrink notes the size that an update is going back to, before it settles for more.
func (h *handler) notePendingShrink(size int32) {
	operation := h.Record().Operation
	if h.Action != resource.Update || h.Memo.PendingShrink.Of(operation) || h.Failure == nil && !h.rollsBack() {
		return
	}
	h.Memo.PendingShrink = &PendingShrink{By: operation.Started, Size: size}
	if h.Failure != nil && h.raised() {
		h.Memo.PendingShrink.Added = h.Memo.Sizing.Raised
	}
}

// raised reports whether the operation is an update that has asked for more hosts, or has taken over a renewal that has.
func (h *handler) raised() bool {
	return (h.Action == resource.Update || h.Memo.Renewal != nil) && h.Memo.Sizing != nil && !h.Memo.Sizing.Raised.IsZero()
}

// removeAdded drains the hosts that a failed update has launched beyond the size that it found. It never forces one out.
func (h *handler) removeAdded(ctx context.Context) (step.Result, error) {
	plan := h.Memo.Sizing
	if !h.raised() || !h.Memo.Hold.Resized() {
		return step.Done, nil
	}
	return h.ifPresent(func(ctx context.Context, g *group.Live) (step.Result, error) {
		cursor, err := step.Cursor[shrinkCursor](h.Run)
		if err == nil && cursor.Limit == nil {
			_, maximum := h.Memo.Hold.Bounds(g)
			cursor.Limit, err = h.needed(ctx, g, plan.Before+plan.Excess, max(maximum, plan.Before+plan.Excess))
		}
		if err != nil {
			return step.Done, err
		}
		added, err := h.launchedSince(ctx, g.Serving(), plan.Raised)
		if err != nil {
			return step.Done, err
		}
		drain := h.drain(*cursor.Limit)
		drain.Settings, drain.Rollback = h.Model.Drain.Safe(), true
		return h.shrink(ctx, g, cursor, drain, added)
	})(ctx)
}

// putBack ends the hold after a failure.
func (h *handler) putBack(ctx context.Context) (step.Result, error) {
	if result, err := h.reactivate(ctx); err != nil || result.Waiting() || !h.Memo.Hold.Active() {
		return result, err
	}
	return h.ifPresent(func(ctx context.Context, g *group.Live) (step.Result, error) {
		if g.Deleting() {
			return step.Done, nil
		}
		minimum, maximum := h.Memo.Hold.Bounds(g)
		size := g.Desired
		if h.raised() {
			size = min(size, max(h.Memo.Sizing.Before, minimum, group.Count(g.Serving())))
		}
		return step.Done, group.Raced(h.putBackAround(ctx, g, minimum, maximum, size))
	})(ctx)
}

// putBackAround ends the hold of a group that has to keep a desired capacity of size. A maximum that must stay raised for
// that stays held, for the steward or the next update to put back.
func (h *handler) putBackAround(ctx context.Context, g *group.Live, minimum, maximum, size int32) error {
	final := fleet.Final{Min: min(minimum, max(maximum, size)), Max: max(maximum, size), ZonesChanged: h.Memo.ZonesChanged && h.Failure != nil}
	if size < g.Desired {
		final.Desired = &size
	}
	if err := h.gate.PutBack(ctx, g, final); err != nil {
		return err
	}
	if size > maximum {
		h.Memo.Hold.Max = &fleet.Bound{Original: maximum, Ours: []int32{size}}
		h.notePendingShrink(maximum)
	}
	if h.Memo.PendingShrink.Of(h.Record().Operation) {
		h.Memo.PendingShrink.Desired = g.Desired
	}
	return nil
}
