package capacityprovider

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
)

// withGroup runs do under the group's lease. g is nil when the provider's group is gone.
func (h *handler) withGroup(ctx context.Context, do func(g *group.Live) (step.Result, error)) (step.Result, error) {
	name := awsapi.Name(h.Memo.Group)
	if held, err := h.Lease(ctx, hosts.LeaseName(name)); err != nil || !held {
		return hosts.Contended(name), err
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

func (h *handler) drain() *hosts.Drain {
	return &hosts.Drain{Run: h.Run, State: &h.Memo.Drain, Settings: h.Model.Drain, Release: true}
}

// releaseHosts lifts the scale-in protection that ECS leaves behind (aws/containers-roadmap#2814), on which a native
// group's deletion would hang.
func (h *handler) releaseHosts(ctx context.Context) (step.Result, error) {
	if h.Record().Stage != resource.Live || h.Memo.RolledBack && (h.Memo.Serving || h.Memo.Predecessor != nil) {
		return h.undoRepair(ctx)
	}
	if !h.Memo.Present || h.Memo.Predecessor != nil {
		return step.Done, nil
	}
	// A group of our own type keeps its protection, and drains its hosts itself.
	owner, err := ledger.Get[resource.Record](ctx, h.API, resource.Key("AutoScalingGroup", awsapi.Name(h.Memo.Group)))
	if err != nil || owner.Value.Owns() {
		return step.Done, err
	}
	return h.withGroup(ctx, func(g *group.Live) (step.Result, error) {
		if g == nil {
			return step.Done, nil
		}
		return h.release(ctx, g)
	})
}

// release drains before it lifts protection where any host has work: launch-type tasks may be there, and the group is
// likely about to go. The idle hosts drain too, or the tasks would move onto them.
func (h *handler) release(ctx context.Context, g *group.Live) (step.Result, error) {
	if !h.Memo.Drain.Draining() {
		settings := h.Model.Drain
		drains := settings == nil || settings.Enabled == nil || *settings.Enabled
		census := hosts.Census{Run: h.Run, Busy: &h.Memo.Busy, First: drains}
		if result, err := census.Take(ctx, group.IDs(g.Members())); err != nil || result.Waiting() {
			return result, err
		}
		if !drains || len(h.Memo.Busy) == 0 {
			return h.unprotect(ctx, g)
		}
		h.Memo.Busy = nil
	}
	h.Memo.Drain.Add(h.Now(), group.IDs(g.Members())...)
	if result, err := h.drain().Advance(ctx, g); err != nil || result.Waiting() {
		return result, err
	}
	return h.unprotect(ctx, g)
}

// unprotect lifts protection from all but the busy, and is done when the group has stayed so. Lifting it lets Auto Scaling
// rebalance its zones, and every instance that launches for that is protected again once in service.
func (h *handler) unprotect(ctx context.Context, g *group.Live) (step.Result, error) {
	const quiet, patience = awsapi.Settle + 5*time.Second, 10 * time.Minute
	idle := slices.DeleteFunc(g.WithProtection(true), func(i types.Instance) bool { return slices.Contains(h.Memo.Busy, *i.InstanceId) })
	if err := group.Protect(ctx, h.API, g.Name, idle, false); err != nil {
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
	case since >= patience || h.Expired():
	case at >= 0:
		h.Memo.Stirred = h.Now()
		return step.Wait("%s is still %s", *g.Instances[at].InstanceId, g.Instances[at].LifecycleState), nil
	case h.Now().Sub(h.Memo.Stirred) < quiet:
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
