package autoscalinggroup

import (
	"context"

	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
)

// raised reports whether the operation is an update that has asked for more hosts.
func (h *handler) raised() bool {
	return h.Action == resource.Update && h.Memo.Sizing != nil && !h.Memo.Sizing.Raised.IsZero()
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
		drain.Settings = nil
		return h.shrink(ctx, g, cursor, drain, added)
	})(ctx)
}

// putBack ends the hold after a failure. It never writes a size below the number of hosts, which would make Auto
// Scaling terminate some; a maximum that must stay raised for that reason stays held, for the next update to put back.
// So does rebalancing after a change of zones, which would replace unprotected hosts undrained with ones that have failed.
func (h *handler) putBack(ctx context.Context) (step.Result, error) {
	if result, err := h.reactivate(ctx); err != nil || result.Waiting() || !h.Memo.Hold.Active() {
		return result, err
	}
	return h.ifPresent(func(ctx context.Context, g *group.Live) (step.Result, error) {
		if g.Deleting() {
			return step.Done, nil
		}
		hold := &h.Memo.Hold
		minimum, maximum := hold.Bounds(g)
		size, desired := g.Desired, (*int32)(nil)
		if h.raised() {
			if floor := max(h.Memo.Sizing.Before, minimum, group.Count(g.Serving())); floor < size {
				size, desired = floor, &floor
			}
		}
		var keep []string
		if h.Memo.Rezoned && len(g.WithProtection(false)) > 0 {
			keep = []string{group.Rebalance}
		}
		if err := hold.Release(ctx, h.API, g, min(minimum, max(maximum, size)), max(maximum, size), desired, keep...); err != nil {
			return step.Done, group.Raced(err)
		}
		if size > maximum {
			hold.Max = &group.Bound{Original: maximum, Ours: []int32{size}}
		}
		return step.Done, nil
	})(ctx)
}
