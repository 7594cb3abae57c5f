package autoscalinggroup

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/step"
)

// shrinkCursor is the progress of a shrink.
type shrinkCursor struct {
	// Limit is the most hosts that may remain. It is fixed at the start, so that tasks which move do not change it.
	Limit *int32 `json:"limit,omitempty"`
	// Frozen is when launches were suspended.
	Frozen time.Time `json:"frozen,omitzero"`
}

// settle drains the hosts that the group no longer has room for, then writes its sizes and ends the hold.
func (h *handler) settle(ctx context.Context, g *group.Live) (step.Result, error) {
	plan := h.Memo.Sizing
	if plan == nil {
		return step.Done, nil
	}
	cursor, err := step.Cursor[shrinkCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	minimum, maximum := h.bounds(g)
	minimum = min(minimum, maximum)
	if cursor.Limit == nil {
		if cursor.Limit, err = h.limit(ctx, g, minimum, maximum); err != nil {
			return step.Done, err
		}
	}
	var desired *int32
	if cursor.Limit != nil {
		if result, err := h.shrink(ctx, g, cursor, h.drain(*cursor.Limit), g.Serving()); err != nil || result.Waiting() {
			return result, err
		}
		size := *cursor.Limit
		if plan.Excess > 0 && *h.Model.NewInstancesProtectedFromScaleIn { // Only protection keeps the excess.
			size = plan.Target
		}
		if g.Desired > size {
			desired = aws.Int32(min(max(size, minimum), maximum))
		}
	}
	if err = h.Memo.Hold.Release(ctx, h.API, g, minimum, maximum, desired); err == nil {
		h.Memo.Sizing, h.Memo.Rezoned = nil, false
	}
	return step.Done, err
}

// limit returns the most hosts that the update may leave, or nil if it has no reason to remove any.
func (h *handler) limit(ctx context.Context, g *group.Live, minimum, maximum int32) (*int32, error) {
	plan := h.Memo.Sizing
	switch {
	case plan.Moved:
		return h.needed(ctx, g, max(plan.hosts(), minimum), max(maximum, plan.hosts()))
	case !plan.Managed && h.newDesired() != nil:
		return &plan.Target, nil
	case maximum < g.Max:
		return &maximum, nil
	}
	return nil, nil
}

// needed returns size, or under managed scaling as many hosts as have work, up to maximum: load may have risen since
// the size was planned.
func (h *handler) needed(ctx context.Context, g *group.Live, size, maximum int32) (*int32, error) {
	if h.Memo.Sizing.Managed && group.Count(g.Serving()) > size {
		loads, err := hosts.Weigh(ctx, h.API, h.Model.Cluster, g.Serving())
		if err != nil {
			return nil, err
		}
		// A failed roll has spread the same tasks over more hosts. Keeping all of those would grow the group for good.
		if h.Failure == nil || loads.Tasks() > h.Memo.Sizing.Tasks {
			size = max(size, loads.Busy())
		}
	}
	return aws.Int32(min(size, maximum)), nil
}

// shrink drains candidates until the group has no more hosts than the cursor's limit, or no candidate is left. Only then
// may a lower size be written: Auto Scaling would choose the hosts itself, and not drain them.
func (h *handler) shrink(ctx context.Context, g *group.Live, cursor *shrinkCursor, drain *hosts.Drain, candidates []types.Instance) (step.Result, error) {
	limit, serving := *cursor.Limit, g.Serving()
	if h.Memo.Drain.Draining() {
		if result, err := drain.Advance(ctx, g); err != nil || result.Waiting() {
			return result.Prefixed("draining the surplus: "), err
		}
	}
	if g.Desired > max(limit, group.Count(serving)) && cursor.Frozen.IsZero() {
		if err := h.Memo.Hold.Suspend(ctx, h.Run, g, group.Launch); err != nil {
			return step.Done, err
		}
		cursor.Frozen = h.Now()
	}
	surplus := min(len(serving)-int(limit), len(candidates))
	if surplus <= 0 {
		if left := cursor.Frozen.Add(awsapi.Settle).Sub(h.Now()); left > 0 {
			return step.More("waiting for the last launches to show").After(left), nil
		}
		return step.Done, nil
	}
	// Otherwise managed scaling would launch a host for each one that drains.
	if err := h.Memo.Hold.Suspend(ctx, h.Run, g, group.Alarms, group.Rebalance); err != nil {
		return step.Done, err
	}
	loads, err := hosts.Weigh(ctx, h.API, h.Model.Cluster, candidates)
	if err != nil {
		return step.Done, err
	}
	h.Memo.Drain.Add(h.Now(), loads.Emptiest(serving, candidates, surplus)...)
	h.Memo.Sizing.Moved = true
	result, err := drain.Advance(ctx, g)
	return result.Prefixed("draining the surplus: "), err
}
