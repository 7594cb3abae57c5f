package autoscalinggroup

import (
	"context"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/fleet/canary"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// canaryTime is how long a replacement's canary gets beyond Drain.StableSeconds. What it has not shown by then stays unknown.
const canaryTime = 5 * time.Minute

// regrowTime is how long a rollback waits for the predecessor's hosts.
const regrowTime = 10 * time.Minute

// canaryCursor is the progress of a replacement's canary.
type canaryCursor struct {
	// Until is when it ends at the latest.
	Until time.Time `json:"until,omitzero"`
	// Over says that it has ended, or would show nothing.
	Over bool `json:"over,omitempty"`
	// Beside is how many more hosts than it needs are searched for a service's task.
	Beside int32 `json:"beside,omitempty"`
}

// canaryDrain is the drain of a few of the predecessor's hosts, which stay.
func (h *handler) canaryDrain() *fleet.Drain {
	gate := &fleet.Gate{Run: h.Run, Lease: h.Lease, Cluster: h.Model.Cluster, Settings: h.Model.Drain.Safe(), State: &h.Memo.CanaryDrain, Hold: &h.Memo.CanaryHold}
	return &fleet.Drain{Gate: gate, Began: h.Record().Operation.Started, Upgrade: true, Canary: true, KeepHosts: true}
}

// tryNewHosts is a replacement's canary. It fails the create if tasks that leave the predecessor's hosts then fail.
func (h *handler) tryNewHosts(ctx context.Context) (step.Result, error) {
	cursor, err := step.Cursor[canaryCursor](h.Run)
	if err != nil || cursor.Over {
		return step.Done, err
	}
	old, err := h.replacedGroup(ctx)
	if err != nil || old == nil || *h.Model.rolling().CanaryHosts == 0 {
		return step.Done, err
	}
	drain := h.canaryDrain()
	if err := drain.Enter(ctx, old.Name); err != nil {
		return step.Done, err
	}
	if !drain.State.Draining() {
		if result, err := h.beginCanary(ctx, drain, old, cursor); err != nil || result.Waiting() || !drain.State.Draining() {
			return result, err
		}
	}
	if cursor.Until.IsZero() {
		cursor.Until = h.Now().Add(canaryTime + drain.Settings.Stable())
	}
	if !h.Now().Before(cursor.Until) {
		return step.Done, nil
	}
	h.Restart(0)
	return drain.Advance(ctx, old)
}

// beginCanary drains only hosts whose tasks are all free to go to the new group as they are. Tasks that name a provider
// have the trial instead, and those that the update is about to change say nothing.
func (h *handler) beginCanary(ctx context.Context, drain *fleet.Drain, old *group.Live, cursor *canaryCursor) (step.Result, error) {
	change := fleet.DrainHosts{Next: func(ctx context.Context, s *service.Service) (fleet.Next, error) {
		next, err := h.nextOf(ctx, s)
		cursor.Over = cursor.Over || next.Changes
		return next, err
	}}
	if result, err := h.chooseCanary(ctx, drain.Gate, old, &change, cursor); err != nil || len(change.Hosts) == 0 {
		return result, err
	}
	view, result, err := drain.Observe(ctx, old, change)
	if err != nil || result.Waiting() {
		return result, err
	}
	bound := slices.ContainsFunc(view.Workload.Demand, func(d packing.Demand) bool { return len(d.Providers) > 0 })
	if cursor.Over || bound || len(view.Workload.Demand) == 0 || len(fleet.AtRisk(view, change)) > 0 {
		return step.Done, nil
	}
	if keeps, err := h.keepEmptyHosts(ctx, drain.Gate, old); err != nil || !keeps {
		return step.Done, err
	}
	return step.Done, drain.Apply(ctx, view, change)
}

// chooseCanary gives the change hosts of the predecessor that have a service's task, once it has found any. It tries the
// emptiest, and then ever larger samples of them all.
func (h *handler) chooseCanary(ctx context.Context, gate *fleet.Gate, old *group.Live, change *fleet.DrainHosts, cursor *canaryCursor) (step.Result, error) {
	all, hosts := old.Serving(), *h.Model.rolling().CanaryHosts
	n, candidates := hosts+cursor.Beside, all
	whole := n >= group.Count(all)
	if cursor.Beside > 0 && !whole {
		candidates = nil
		for i := range int(n) {
			candidates = append(candidates, all[i*len(all)/int(n)])
		}
	}
	searched, err := gate.Choose(ctx, all, candidates, n, fleet.Canary{Least: n, Most: n})
	if err != nil || len(searched) == 0 {
		return step.Done, err
	}
	serving, _, result, err := gate.SplitByServices(ctx, fleet.DrainHosts{Hosts: searched, Next: change.Next})
	if change.Hosts = serving[:min(len(serving), int(hosts))]; err != nil || result.Waiting() || len(serving) > 0 || whole {
		return result, err
	}
	cursor.Beside = fleet.Widen(cursor.Beside)
	return step.More("looking for a host of %s with a service's task", old.Name), nil
}

// keepEmptyHosts sees to it that a host which the canary empties is still there as the way back, or reports that it cannot.
// Managed scaling would remove it, and launch none for tasks of a launch type.
func (h *handler) keepEmptyHosts(ctx context.Context, gate *fleet.Gate, old *group.Live) (bool, error) {
	hosts := group.Count(old.Serving())
	if old.Min >= hosts {
		return true, nil
	}
	scales, err := provider.ScalesGroup(ctx, h.API, old.ARN)
	if err != nil || !scales || hosts > old.Max {
		return !scales && old.Desired >= hosts, err
	}
	h.Memo.Predecessor.Needs = hosts
	return true, gate.Resize(ctx, old, hosts, old.Max)
}

// endCanary gives the predecessor its hosts and its minimum back.
func (h *handler) endCanary(ctx context.Context) (step.Result, error) {
	if !h.Memo.CanaryDrain.Draining() {
		if h.Memo.CanaryDrain.Forget(); !h.Memo.CanaryHold.Active() {
			return step.Done, nil
		}
	}
	old, err := group.Find(ctx, h.API, h.Memo.Predecessor.Name)
	if err != nil {
		return step.Done, err
	}
	drain := h.canaryDrain()
	if result, err := drain.Reactivate(ctx, old); err != nil || result.Waiting() {
		return result, err
	}
	if old == nil || old.Deleting() {
		h.Memo.CanaryHold = fleet.Hold{}
	}
	if !h.Memo.CanaryHold.Active() {
		return step.Done, nil
	}
	if minimum := h.Memo.CanaryHold.Min; h.ReadsMayLag() && minimum != nil && old.Min == minimum.Original {
		return step.Wait("the MinSize of %s does not show in Auto Scaling's reads", old.Name), nil
	}
	minimum, maximum := h.Memo.CanaryHold.Bounds(old)
	return step.Done, group.Raced(drain.PutBack(ctx, old, fleet.Final{Min: minimum, Max: maximum}))
}

// regrowPredecessor holds the predecessor at the size that its tasks need, before a rollback sends the canary's back to it. It
// waits only so long for hosts that managed scaling had removed.
func (h *handler) regrowPredecessor(ctx context.Context) (step.Result, error) {
	before := h.Memo.Predecessor
	if !h.Memo.RolledBack || before == nil || before.Needs == 0 || h.Elapsed() >= regrowTime {
		return step.Done, nil
	}
	old, err := group.Find(ctx, h.API, before.Name)
	if err != nil || old == nil || old.Deleting() {
		return step.Done, err
	}
	size := min(before.Needs, old.Max)
	if err := h.canaryDrain().Resize(ctx, old, max(size, old.Min), old.Max); err != nil {
		return step.Done, err
	}
	hosts, err := fleet.Lookup(ctx, h.API, h.Model.Cluster, group.IDs(old.Serving()))
	if err != nil || len(hosts) >= int(size) {
		return step.Done, err
	}
	return step.Wait("%s has %d of the %d hosts that its tasks need", old.Name, len(hosts), size), nil
}

// inTrial runs a step of the canary of services that name the group's own provider.
func (h *handler) inTrial(do func(canary.Trial, context.Context) (step.Result, error)) step.Func {
	return func(ctx context.Context) (step.Result, error) {
		return do(canary.Trial{Membership: h.membership(), State: &h.Memo.Trial}, ctx)
	}
}
