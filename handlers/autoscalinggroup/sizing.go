package autoscalinggroup

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
)

// sizing is an update's plan for the group's size. It stays in the memo until an update succeeds, so that a rollback
// knows what size to go back to.
type sizing struct {
	// Before is the desired capacity that the update found, and Target the one that it aims at.
	Before int32 `json:"before"`
	Target int32 `json:"target"`
	// Excess is how many hosts had work beyond the desired capacity, kept by their protection. A roll replaces them too.
	Excess int32 `json:"excess,omitempty"`
	// Managed says that ECS scales the group, and so has the last word on its desired capacity.
	Managed bool `json:"managed,omitempty"`
	// Moved says that hosts have been added or removed, by this update or by one that it has taken over from.
	Moved bool `json:"moved,omitempty"`
	// Raised is when this update first asked for more hosts.
	Raised time.Time `json:"raised,omitzero"`
	// Tasks is how many the hosts had, daemons apart, when a roll under managed scaling began.
	Tasks int `json:"tasks,omitempty"`
}

// hosts is how many hosts the update means to leave.
func (s *sizing) hosts() int32 { return s.Target + s.Excess }

// bounds returns the group's bounds after the update. One that the template does not change stays as it is, even if a
// schedule has moved it.
func (h *handler) bounds(g *group.Live) (minimum, maximum int32) {
	minimum, maximum = h.Memo.Hold.Bounds(g)
	if h.Model.MinSize != h.Previous.MinSize {
		minimum = h.Model.MinSize
	}
	if h.Model.MaxSize != h.Previous.MaxSize {
		maximum = h.Model.MaxSize
	}
	return minimum, maximum
}

// newDesired returns DesiredCapacity if the template has changed it, or nil.
func (h *handler) newDesired() *int32 {
	if before, now := h.Previous.DesiredCapacity, h.Model.DesiredCapacity; before == nil || now != nil && *before != *now {
		return now
	}
	return nil
}

func (h *handler) planSizes(ctx context.Context, g *group.Live) error {
	minimum, maximum := h.bounds(g)
	if minimum > maximum {
		return fault.Invalid("the group %s would have a MinSize of %d and a MaxSize of %d, because a schedule or a person has moved "+
			"the one that the template does not change: change both, or update when it is back", g.Name, minimum, maximum)
	}
	managed, err := h.managed(ctx, g)
	if err != nil {
		return err
	}
	plan := &sizing{Before: g.Desired, Managed: managed}
	earlier := h.Memo.Sizing
	inherits := earlier != nil && earlier.Moved && (h.Reverting() || h.Memo.Hold.Resized())
	if inherits {
		plan.Before, plan.Moved = earlier.Before, true
		if managed && !h.Memo.Hold.Resized() {
			plan.Before = max(plan.Before, g.Desired)
		}
	}
	plan.Target = plan.Before
	rollsBack := inherits && h.Reverting()
	if desired := h.newDesired(); desired != nil && !rollsBack && (!managed || *desired > plan.Before) {
		plan.Target = *desired
	}
	plan.Target = min(max(plan.Target, minimum), maximum)
	switch {
	case plan.Target != plan.Before || h.newDesired() != nil && !inherits || h.Model.MaxSize < h.Previous.MaxSize:
	case inherits:
		plan.Excess = earlier.Excess
	case group.Count(g.Serving()) > plan.Target && *h.Model.NewInstancesProtectedFromScaleIn:
		loads, err := hosts.Weigh(ctx, h.API, h.Model.Cluster, g.Serving())
		if err != nil {
			return err
		}
		plan.Excess = max(loads.Busy()-plan.Target, 0)
	}
	h.Memo.Sizing = plan
	return nil
}

// raise holds the group at no fewer than size hosts, and leaves managed scaling the headroom that it had.
func (h *handler) raise(ctx context.Context, g *group.Live, size int32) error {
	plan := h.Memo.Sizing
	if size > g.Desired && plan.Raised.IsZero() {
		plan.Raised, plan.Moved = h.Now(), true
	}
	_, maximum := h.bounds(g)
	return h.Memo.Hold.Resize(ctx, h.Run, g, size, max(g.Max, size, maximum+size-plan.Target))
}

// grow adds the hosts that a higher MinSize or DesiredCapacity asks for, and sees them ready.
func (h *handler) grow(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[hosts.ReadyCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	plan := h.Memo.Sizing
	if plan.Target <= plan.Before && (!plan.Moved || group.Count(g.Serving()) >= plan.Target && plan.Raised.IsZero()) {
		return step.Done, nil
	}
	if g.Desired < plan.Target {
		if err := h.raise(ctx, g, plan.Target); err != nil {
			return step.Done, err
		}
	}
	return h.awaitNew(ctx, cursor, g.Serving(), plan.Target)
}

// awaitNew waits for want ready hosts, and takes those from before the update as they are: it cannot mend one that a
// person has set to DRAINING, or that has lost its agent.
func (h *handler) awaitNew(ctx context.Context, cursor *hosts.ReadyCursor, instances []types.Instance, want int32) (step.Result, error) {
	launched, err := h.launchedSince(ctx, instances, h.Record().Operation.Started)
	if err != nil {
		return step.Done, err
	}
	return h.ready(cursor).Await(ctx, launched, want-group.Count(instances)+group.Count(launched))
}

// launchedSince counts an instance that is still booting, or that EC2 does not show yet, as new.
func (h *handler) launchedSince(ctx context.Context, instances []types.Instance, since time.Time) ([]types.Instance, error) {
	machines, err := group.Machines(ctx, h.API, group.IDs(instances))
	return slices.DeleteFunc(slices.Clone(instances), func(i types.Instance) bool {
		launched := machines[*i.InstanceId].Launched
		return !launched.IsZero() && launched.Before(since.Truncate(time.Second)) && !group.Booting(i)
	}), err
}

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
		if plan.Excess > 0 {
			size = plan.Target
		}
		if g.Desired > size {
			desired = aws.Int32(min(max(size, minimum), maximum))
		}
	}
	if err = h.Memo.Hold.Release(ctx, h.API, g, minimum, maximum, desired); err == nil {
		h.Memo.Sizing = nil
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
		if err := hold.Release(ctx, h.API, g, min(minimum, max(maximum, size)), max(maximum, size), desired); err != nil {
			return step.Done, group.Raced(err)
		}
		if size > maximum {
			hold.Max = &group.Bound{Original: maximum, Ours: []int32{size}}
		}
		return step.Done, nil
	})(ctx)
}
