package autoscalinggroup

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// rollsBack is RollingBack as the update's first step found it. Nothing may be refused then.
func (h *handler) rollsBack() bool { return h.Reverting() && !h.Memo.Sizing.ManualRevert }

// bounds returns the group's bounds after the update. One that the template does not change stays as it is, even if a
// schedule has moved it.
func (h *handler) bounds(g *group.Live) (minimum, maximum int32) {
	minimum, maximum = h.Memo.Hold.Bounds(g)
	if h.Model.MinSize != h.Previous.MinSize || h.Memo.Drifted.Min {
		minimum = h.Model.MinSize
	}
	if h.Model.MaxSize != h.Previous.MaxSize || h.Memo.Drifted.Max {
		maximum = h.Model.MaxSize
	}
	if minimum > maximum && h.Reverting() {
		return h.Model.MinSize, h.Model.MaxSize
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
	if !h.Reverting() || h.Record().Operation.Idle {
		h.Memo.Found = nil // It is not of the update that this one takes back.
	}
	minimum, maximum := h.bounds(g)
	if minimum > maximum {
		return fault.Invalid("the group %s would have a MinSize of %d and a MaxSize of %d, because a schedule or a person has moved "+
			"the one that the template does not change: change both, or update when it is back", g.Name, minimum, maximum)
	}
	managed, err := h.managed(ctx, g)
	if err != nil {
		return err
	}
	rollback, err := h.RollingBack(ctx)
	if err != nil {
		return err
	}
	plan, countExcess := fleet.Sizes{
		Desired: g.Desired, Min: minimum, Max: maximum, Asked: h.newDesired(), Lowered: h.Model.MaxSize < h.Previous.MaxSize || h.Memo.Drifted.Max && maximum < g.Max,
		Managed: managed, Reverting: h.Reverting(), Rollback: rollback, Earlier: h.Memo.Sizing, Held: h.Memo.Hold.Resized(), Found: h.Memo.Found,
	}.Plan()
	if countExcess && group.Count(g.Serving()) > plan.Target && *h.Model.NewInstancesProtectedFromScaleIn {
		loads, err := h.gate.ReadLoads(ctx, g.Serving())
		if err != nil {
			return err
		}
		plan.Excess = max(loads.Busy()-plan.Target, 0)
	}
	if h.Memo.Renewal != nil && plan.Moved && h.Memo.Sizing != nil {
		plan.Raised = h.Memo.Sizing.Raised // If this update fails, the hosts that the steward has added go too.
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
	return h.gate.Resize(ctx, g, size, max(g.Max, size, maximum+size-plan.Target))
}

// grow adds the hosts that a higher MinSize or DesiredCapacity asks for, and sees them ready.
func (h *handler) grow(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[fleet.ReadyCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	plan := h.Memo.Sizing
	if plan.Target <= plan.Before && (!plan.Moved || group.Count(g.Serving()) >= plan.Target && plan.Raised.IsZero()) {
		return step.Done, nil
	}
	if g.Desired < plan.Target && !cursor.Replacing {
		if err := h.raise(ctx, g, plan.Target); err != nil {
			return step.Done, err
		}
	}
	result, err := h.awaitNew(ctx, g, h.ready(cursor), g.Serving(), plan.Target)
	if err == nil && result.Waiting() && h.rollsBack() && h.Expired() && !cursor.Replacing {
		h.Note(ctx, "the group is below its earlier size, and Auto Scaling goes on trying: %.600s", result.Reason)
		return step.Done, nil
	}
	return result, err
}

// evenCursor is the progress of evenZones.
type evenCursor struct {
	// Size is how many hosts the group has once the emptier zones have been filled.
	Size  int32             `json:"size,omitempty"`
	Ready fleet.ReadyCursor `json:"ready,omitzero"`
	// Emptying says that the warm pool is being emptied first.
	Emptying bool `json:"emptying,omitempty"`
	// Joined says that the new hosts are ready.
	Joined bool `json:"joined,omitempty"`
}

// evenZones does the first half of what rebalancing would do undrained: it adds hosts, which go to the emptiest zones.
// The next step drains as many from the fullest.
func (h *handler) evenZones(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[evenCursor](h.Run)
	if err != nil || !*h.Model.rolling().Enabled || cursor.Joined {
		return step.Done, err
	}
	// One fresh read proves nothing of the next, and with the old zones in it the last step would leave rebalancing suspended.
	if h.Memo.ZonesChanged && h.ReadsMayLag() && cursor.Size == 0 {
		return step.Wait("waiting for the new zones to show in every read"), nil
	}
	if cursor.Size == 0 {
		launches, err := h.gate.LaunchesToEven(ctx, g, h.Memo.Sizing.Hosts())
		if err != nil || launches == 0 {
			return step.Done, err
		}
		if result, err := h.bypassWarmPool(ctx, g, cursor); err != nil || result.Waiting() {
			return result, err
		}
		cursor.Size = group.Count(g.Serving()) + launches
	}
	if !cursor.Ready.Replacing {
		if err := h.raise(ctx, g, cursor.Size); err != nil {
			return step.Done, err
		}
	}
	result, err := h.awaitNew(ctx, g, h.ready(&cursor.Ready), g.Serving(), cursor.Size)
	if h.rollsBack() && h.Expired() && !cursor.Ready.Replacing {
		return step.Done, err // Rebalancing then stays suspended.
	}
	if cursor.Joined = err == nil && !result.Waiting(); cursor.Joined {
		// A host that a read does not show in the cluster would be the first to go.
		return step.More("waiting for the new hosts to show in every read").After(awsapi.Settle), nil
	}
	return result, err
}

// awaitNew waits for want ready hosts, and takes those from before the update as they are: it cannot mend one that a
// person has set to DRAINING, or that has lost its agent.
func (h *handler) awaitNew(ctx context.Context, g *group.Live, ready fleet.Ready, instances []types.Instance, want int32) (step.Result, error) {
	launched, err := h.launchedSince(ctx, instances, h.Record().Operation.Started)
	if err != nil {
		return step.Done, err
	}
	return ready.Await(ctx, g, launched, want-group.Count(instances)+group.Count(launched))
}

// launchedSince counts an instance that is still booting, or that EC2 does not show yet, as new.
func (h *handler) launchedSince(ctx context.Context, instances []types.Instance, since time.Time) ([]types.Instance, error) {
	ec2Instances, err := group.EC2Instances(ctx, h.API, group.IDs(instances))
	return slices.DeleteFunc(slices.Clone(instances), func(i types.Instance) bool {
		launched := ec2Instances[*i.InstanceId].Launched
		return !launched.IsZero() && launched.Before(since.Truncate(time.Second)) && !group.Booting(i) && !h.Memo.Renewal.wasWarm(*i.InstanceId)
	}), err
}
