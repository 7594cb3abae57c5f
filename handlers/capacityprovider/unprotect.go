package capacityprovider

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// withGroup runs do under the group's lease. g is nil when the provider's group is gone.
func (h *handler) withGroup(ctx context.Context, do func(g *group.Live) (step.Result, error)) (step.Result, error) {
	name := awsapi.Name(h.Memo.Group)
	if err := h.gate.Enter(ctx, name); err != nil {
		return step.Done, err
	}
	g, err := group.Find(ctx, h.API, name)
	if err != nil {
		return step.Done, err
	}
	if g != nil && (g.ARN != h.Memo.Group || g.Deleting()) {
		g = nil
	}
	return do(g)
}

func (h *handler) drain() *fleet.Drain {
	operation := h.Record().Operation
	return &fleet.Drain{Gate: h.gate, UnprotectOnly: true, Began: operation.Started, Waived: h.Memo.RolledBack && operation.Dropped == nil}
}

func (h *handler) busySearch(first bool) *fleet.BusySearch {
	return &fleet.BusySearch{Gate: h.gate, Busy: &h.Memo.Busy, First: first}
}

// unprotectHosts lifts the scale-in protection that ECS leaves behind (aws/containers-roadmap#2814), on which a native
// group's deletion would hang.
func (h *handler) unprotectHosts(ctx context.Context) (step.Result, error) {
	if h.Record().Stage != resource.Live || h.Memo.RolledBack && (h.Memo.Serving || h.Memo.Predecessor != nil) {
		return h.undoRepair(ctx)
	}
	if !h.Memo.Present || h.Memo.Predecessor != nil {
		return step.Done, nil
	}
	// A group of our own type keeps its protection, and drains its hosts itself.
	owner, err := resource.GroupRecord(ctx, h.API, awsapi.Name(h.Memo.Group))
	if err != nil || owner.Owns() {
		return step.Done, err
	}
	return h.withGroup(ctx, func(g *group.Live) (step.Result, error) {
		if g == nil {
			return step.Done, nil
		}
		return h.drainOrUnprotect(ctx, g)
	})
}

// drainOrUnprotect drains only a group that is sure to go, and then the idle hosts too, or the tasks would move onto them. In any
// other, the busy hosts run on.
func (h *handler) drainOrUnprotect(ctx context.Context, g *group.Live) (step.Result, error) {
	if !h.Memo.Drain.Draining() {
		settings := h.Model.Drain
		enabled := settings == nil || settings.Enabled == nil || *settings.Enabled
		if enabled && h.Memo.GroupOutcome == "" {
			found, err := h.outcomeOf(ctx, g)
			if err != nil {
				return step.Done, err
			}
			h.Memo.GroupOutcome = found
		}
		drains := h.Memo.GroupOutcome == groupGoes
		if result, err := h.busySearch(drains).Advance(ctx, group.IDs(g.Members())); err != nil || result.Waiting() {
			return result, err
		}
		if enabled && !drains && h.Memo.Lifted.IsZero() {
			if err := h.leaveBusyHosts(ctx, g); err != nil {
				return step.Done, err
			}
		}
		if !drains || len(h.Memo.Busy) == 0 {
			return h.unprotect(ctx, g)
		}
	}
	change := fleet.DrainHosts{Hosts: group.IDs(g.Members()), Advice: fleet.MakeRoom}
	if result, err := h.drain().Begin(ctx, g, change, fleet.DeleteGracePeriod(h.Session, h.Model.Evacuation.Timeout())); err != nil || result.Waiting() {
		return result, err
	}
	if result, err := h.drain().Advance(ctx, g); err != nil || result.Waiting() {
		return result, err
	}
	h.Memo.Busy = nil
	return h.unprotect(ctx, g)
}

// leaveBusyHosts has the steward drain them if the group is ever deleted. Where that may be next, those without
// protection get it, since the native type would terminate them under their tasks.
func (h *handler) leaveBusyHosts(ctx context.Context, g *group.Live) error {
	idle := func(i types.Instance) bool { return !slices.Contains(h.Memo.Busy, *i.InstanceId) }
	var unprotected []types.Instance
	if h.Memo.GroupOutcome == groupMayGo {
		unprotected = slices.DeleteFunc(g.WithProtection(false), idle)
	}
	if len(unprotected)+len(slices.DeleteFunc(g.WithProtection(true), idle)) == 0 {
		return nil
	}
	stack, err := h.Stack(ctx)
	if err != nil {
		return err
	}
	left := fleet.LeftHosts{ARN: g.ARN, Settings: h.Model.Drain, Protected: group.IDs(unprotected), Stack: cmp.Or(aws.ToString(stack.RootId), h.Owner.StackID)}
	if err := h.LeaveToSteward(ctx, g.Name, left.After); err != nil {
		return err
	}
	return group.Protect(ctx, h.API, g.Name, unprotected, true)
}

// unprotect lifts protection from all but the busy, and is done when the group has stayed so. Lifting it lets Auto Scaling
// rebalance its zones, and every instance that launches for that is protected again once in service.
func (h *handler) unprotect(ctx context.Context, g *group.Live) (step.Result, error) {
	const quiet, longestWait = awsapi.Settle + 5*time.Second, 10 * time.Minute
	idle := slices.DeleteFunc(g.WithProtection(true), func(i types.Instance) bool { return slices.Contains(h.Memo.Busy, *i.InstanceId) })
	if err := h.gate.Make(ctx, g, fleet.Unprotect{Instances: idle, BusySearch: h.busySearch(false)}); err != nil {
		return step.Done, err
	}
	if len(idle) > 0 || h.Memo.Lifted.IsZero() && len(g.Instances)+int(g.Desired) > 0 {
		h.Memo.Lifted = h.Now()
	}
	since := h.Now().Sub(h.Memo.Lifted)
	at := slices.IndexFunc(g.Instances, func(i types.Instance) bool { return group.Booting(i) || group.Leaving(i) })
	switch {
	case since < quiet:
		return step.More("making sure that no host is protected again").After(quiet - since), nil
	case since >= longestWait || h.Expired():
	case at >= 0:
		h.Memo.LastChange = h.Now()
		return step.Wait("%s is still %s", *g.Instances[at].InstanceId, g.Instances[at].LifecycleState), nil
	case h.Now().Sub(h.Memo.LastChange) < quiet:
		// Rebalancing replaces one instance at a time, and the group is still for a moment in between.
		return step.More("making sure that no other instance launches").After(quiet), nil
	}
	return step.Done, nil
}

func (h *handler) reactivate(ctx context.Context) (step.Result, error) {
	if !h.Memo.Drain.Draining() {
		return step.Done, nil
	}
	return h.withGroup(ctx, func(g *group.Live) (step.Result, error) { return h.drain().Reactivate(ctx, g) })
}
