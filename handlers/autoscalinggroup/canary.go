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
	"cfn-ecs-capacity/internal/fleet/packing"
)

// canaryTime is how long a replacement's canary gets beyond Drain.StableSeconds. What it has not shown by then stays unknown.
const canaryTime = 5 * time.Minute

// canaryCursor is the progress of a replacement's canary.
type canaryCursor struct {
	// Until is when it ends at the latest.
	Until time.Time `json:"until,omitzero"`
	// Over says that it has ended, or would show nothing.
	Over bool `json:"over,omitempty"`
}

// canaryDrain is the drain of a few of the predecessor's hosts, which stay.
func (h *handler) canaryDrain() *fleet.Drain {
	gate := &fleet.Gate{Run: h.Run, Lease: h.Lease, Cluster: h.Model.Cluster, Settings: h.Model.Drain.Safe(), State: &h.Memo.CanaryDrain, Hold: &fleet.Hold{}}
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
// cannot yet, and those that the update is about to change say nothing.
func (h *handler) beginCanary(ctx context.Context, drain *fleet.Drain, old *group.Live, cursor *canaryCursor) (step.Result, error) {
	if keeps, err := h.keepsEmptyHosts(ctx, old); err != nil || !keeps {
		return step.Done, err
	}
	hosts := *h.Model.rolling().CanaryHosts
	wave, err := drain.Choose(ctx, old.Serving(), old.Serving(), hosts, fleet.Canary{Least: hosts, Most: hosts})
	if err != nil || len(wave) == 0 {
		return step.Done, err
	}
	change := fleet.DrainHosts{Hosts: wave, Next: func(ctx context.Context, s *service.Service) (string, error) {
		next, err := h.nextDefinition(ctx, s)
		cursor.Over = cursor.Over || next != s.Definition()
		return next, err
	}}
	view, result, err := drain.Observe(ctx, old, change)
	if err != nil || result.Waiting() {
		return result, err
	}
	bound := slices.ContainsFunc(view.Workload.Demand, func(d packing.Demand) bool { return len(d.Providers) > 0 })
	if cursor.Over || bound || len(view.Workload.Demand) == 0 || len(fleet.AtRisk(view, change)) > 0 {
		return step.Done, nil
	}
	return step.Done, drain.Apply(ctx, view, change)
}

// keepsEmptyHosts reports whether a host that the canary empties will still be there for a rollback. Managed scaling would
// remove it, and launch none for tasks of a launch type.
func (h *handler) keepsEmptyHosts(ctx context.Context, old *group.Live) (bool, error) {
	hosts := group.Count(old.Serving())
	if old.Min >= hosts || old.Desired < hosts {
		return old.Min >= hosts, nil
	}
	scales, err := provider.ScalesGroup(ctx, h.API, old.ARN)
	return !scales, err
}

// endCanary gives the predecessor its hosts back.
func (h *handler) endCanary(ctx context.Context) (step.Result, error) {
	if !h.Memo.CanaryDrain.Draining() {
		h.Memo.CanaryDrain.Forget()
		return step.Done, nil
	}
	old, err := group.Find(ctx, h.API, h.Memo.Predecessor.Name)
	if err != nil {
		return step.Done, err
	}
	return h.canaryDrain().Reactivate(ctx, old)
}
