package autoscalinggroup

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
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
