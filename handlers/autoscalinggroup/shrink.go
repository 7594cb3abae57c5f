package autoscalinggroup

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// surplusStops is the time that ECS gets to stop a task's replacement once the task's own host is ACTIVE again. Until
// then both count.
const surplusStops = time.Minute

// shrinkCursor is the progress of a shrink.
type shrinkCursor struct {
	// Limit is the most hosts that may remain. It is fixed at the start, so that tasks which move do not change it.
	Limit *int32 `json:"limit,omitempty"`
	// LaunchSuspended is when launches were suspended.
	LaunchSuspended time.Time `json:"frozen,omitzero"`
	// Needed says why Limit has been raised, and CalledOff that no further host goes.
	Needed    string `json:"needed,omitempty"`
	CalledOff bool   `json:"calledOff,omitempty"`
	// Kept is by how much Limit has been raised.
	Kept int32 `json:"kept,omitempty"`
}

// setFinalSize drains the hosts that the group no longer has room for, then writes its sizes and ends the hold.
func (h *handler) setFinalSize(ctx context.Context, g *group.Live) (step.Result, error) {
	plan := h.Memo.Sizing
	if plan == nil {
		return step.Done, nil
	}
	cursor, err := step.Cursor[shrinkCursor](h.Run)
	if err == nil && cursor.Limit == nil {
		cursor.Limit, err = h.limit(ctx, g)
	}
	if err != nil {
		return step.Done, err
	}
	if cursor.Limit != nil {
		drain := h.drain(*cursor.Limit)
		drain.Rollback = h.rollsBack()
		candidates, err := h.leftByRenewal(ctx, g.Serving())
		if err != nil {
			return step.Done, err
		}
		if result, err := h.shrink(ctx, g, cursor, drain, candidates); err != nil || result.Waiting() {
			return result, err
		}
	}
	if err := h.writeSizes(ctx, g, cursor); err != nil {
		return step.Done, err
	}
	resized := plan.Target != plan.Before || plan.Moved && *cmp.Or(cursor.Limit, &plan.Target) > plan.Hosts()
	if h.Memo.Found = nil; resized && !h.rollsBack() {
		h.Memo.Found = &plan.Before
	}
	if !h.Memo.PendingShrink.Of(h.Record().Operation) {
		h.Memo.PendingShrink = nil
	}
	h.Memo.Sizing, h.Memo.Renewal, h.Memo.ZonesChanged = nil, nil, false
	h.Memo.Drain.Forget()
	return step.Done, nil
}

func (h *handler) writeSizes(ctx context.Context, g *group.Live, cursor *shrinkCursor) error {
	plan := h.Memo.Sizing
	minimum, maximum := h.bounds(g)
	at := func(size int32) fleet.Final {
		final := fleet.Final{Min: min(minimum, maximum), Max: maximum}
		if g.Desired > size {
			final.Desired = aws.Int32(min(max(size, final.Min), maximum))
		}
		return final
	}
	switch {
	case cursor.Limit == nil:
		return h.gate.PutBack(ctx, g, at(g.Desired))
	case cursor.Needed != "":
		return h.putBackAround(ctx, g, minimum, maximum, min(g.Desired, max(group.Count(g.Serving()), minimum)))
	case plan.Excess > 0 && *h.Model.NewInstancesProtectedFromScaleIn: // Only protection keeps the excess.
		if err := h.gate.PutBack(ctx, g, at(plan.Target)); !fleet.Refused(err) {
			return err
		}
	}
	return h.gate.PutBack(ctx, g, at(*cursor.Limit))
}

// limit returns the most hosts that the update may leave, or nil if it has no reason to remove any.
func (h *handler) limit(ctx context.Context, g *group.Live) (*int32, error) {
	plan := h.Memo.Sizing
	minimum, maximum := h.bounds(g)
	if plan.Moved && plan.Excess > 0 {
		// An excess host that has no work would be left to Auto Scaling, which does not drain it.
		loads, err := h.gate.ReadLoads(ctx, g.Serving())
		if err != nil {
			return nil, err
		}
		plan.Excess = min(plan.Excess, max(loads.Busy()-plan.Target, 0))
	}
	switch {
	case plan.Moved:
		return h.needed(ctx, g, max(plan.Hosts(), min(minimum, maximum)), max(maximum, plan.Hosts()))
	case !plan.Managed && h.newDesired() != nil:
		return &plan.Target, nil
	case maximum < g.Max:
		return &maximum, nil
	}
	return nil, nil
}

// needed returns size, or under managed scaling as many hosts as the load now takes, up to maximum.
func (h *handler) needed(ctx context.Context, g *group.Live, size, maximum int32) (*int32, error) {
	if plan := h.Memo.Sizing; plan.Managed && group.Count(g.Serving()) > size {
		loads, err := h.gate.ReadLoads(ctx, g.Serving())
		if err != nil {
			return nil, err
		}
		back := h.Failure != nil || h.rollsBack() || h.Memo.Renewal != nil
		needed := plan.Needed(size, loads.Busy(), loads.Tasks(), back)
		if back && needed > size && h.Elapsed() < surplusStops && !h.Expired() {
			return nil, fault.New(fault.Throttling, "waiting for ECS to stop the tasks that it had started for the drain")
		}
		size = needed
	}
	return aws.Int32(min(size, maximum)), nil
}

// keepsWhatIsNeeded reports whether a surplus that the tasks turn out to need stays, rather than failing the operation:
// when putting things back, and where ECS and not the template has chosen the size.
func (h *handler) keepsWhatIsNeeded(g *group.Live) bool {
	plan := h.Memo.Sizing
	_, maximum := h.bounds(g)
	return h.Failure != nil || h.rollsBack() || h.batch() != nil || plan.Managed && plan.Target >= plan.Before && group.Count(g.Serving()) <= maximum
}

// shrink drains candidates until the group has no more hosts than the cursor's limit, or no candidate is left. Only then
// may a lower size be written: Auto Scaling would choose the hosts itself, and not drain them.
func (h *handler) shrink(ctx context.Context, g *group.Live, cursor *shrinkCursor, drain *fleet.Drain, candidates []types.Instance) (step.Result, error) {
	if cursor.CalledOff {
		return h.callOff(ctx, g, "the group keeps more hosts than it had, because "+cursor.Needed)
	}
	result, err := h.drainSurplus(ctx, g, cursor, drain, candidates)
	if !h.keepsWhatIsNeeded(g) {
		return result, err
	}
	limit := *cursor.Limit
	switch draining := h.Memo.Drain.Draining(); {
	case fleet.Refused(err) && !draining:
		// Doubling what is kept ends within twice of what the tasks need, in few tries.
		more := max(1, min(cursor.Kept, (group.Count(g.Serving())-limit)/2))
		cursor.Needed, cursor.Limit, cursor.Kept = causeOf(err), aws.Int32(limit+more), cursor.Kept+more
	case fleet.Refused(err):
		cursor.Needed, cursor.CalledOff = causeOf(err), true
	case err == nil && result.Waiting() && draining && h.Expired() && h.Failure == nil:
		cursor.Needed, cursor.CalledOff = fmt.Sprintf("a drain ran out of time: %.600s", result.Reason), true
		h.Restart(0)
	case err == nil && !result.Waiting() && cursor.Needed != "":
		cursor.CalledOff = true
	default:
		return result, err
	}
	h.notePendingShrink(limit)
	return step.More("%s", cursor.Needed), nil
}

func (h *handler) drainSurplus(ctx context.Context, g *group.Live, cursor *shrinkCursor, drain *fleet.Drain, candidates []types.Instance) (step.Result, error) {
	const prefix = "draining the surplus: "
	limit, serving := *cursor.Limit, group.Count(g.Serving())
	if h.Memo.Drain.Draining() {
		if result, err := drain.Advance(ctx, g); err != nil || result.Waiting() {
			return result.Prefixed(prefix), err
		}
	}
	if g.Desired > max(limit, serving) && cursor.LaunchSuspended.IsZero() {
		if err := h.gate.Suspend(ctx, g, group.Launch); err != nil {
			return step.Done, err
		}
		cursor.LaunchSuspended = h.Now()
	}
	if serving <= limit || len(candidates) == 0 {
		if left := cursor.LaunchSuspended.Add(awsapi.Settle).Sub(h.Now()); left > 0 {
			return step.More("waiting for the last launches to show").After(left), nil
		}
		return step.Done, nil
	}
	// Otherwise managed scaling would launch a host for each one that drains.
	if err := h.gate.Suspend(ctx, g, group.Alarms, group.Rebalance); err != nil {
		return step.Done, err
	}
	change, err := h.surplus(ctx, g, candidates, limit)
	if err != nil {
		return step.Done, err
	}
	if result, err := drain.Begin(ctx, g, change, nil); err != nil || result.Waiting() {
		return result, err
	}
	h.Memo.Sizing.Moved = true
	result, err := drain.Advance(ctx, g)
	return result.Prefixed(prefix), err
}

// surplus returns the drain of as many candidates as the group has hosts above limit.
func (h *handler) surplus(ctx context.Context, g *group.Live, candidates []types.Instance, limit int32) (fleet.DrainHosts, error) {
	serving := g.Serving()
	ids, err := h.gate.Choose(ctx, serving, candidates, group.Count(serving)-limit, fleet.Canary{})
	return fleet.DrainHosts{Hosts: ids, Launch: fleet.Launch{Size: group.Count(serving) - group.Count(ids)}, Advice: shrinkAdvice}, err
}
