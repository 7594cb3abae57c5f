package autoscalinggroup

import (
	"context"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// renew is the plan of a batch. The steward holds the group's lease for all of it.
func (h *handler) renew() step.Plan {
	readiness, drain := h.Model.Readiness.Timeout(), h.Model.Drain.Timeout()
	if h.batch().PoolOnly {
		return step.Plan{
			{Name: "emptying the warm pool", Do: h.on(h.emptyWarmPool), Timeout: drain},
			{Name: "putting back the sizes", Do: h.endBatch},
		}
	}
	return step.Plan{
		{Name: "checking the alarms", Do: step.Once(h.checkAlarms)},
		{Name: "making hosts active again", Do: h.reactivate},
		{Name: "emptying the warm pool", Do: h.on(h.emptyWarmPool), Timeout: drain},
		{Name: "adding hosts", Do: h.on(h.addHosts), Timeout: readiness},
		{Name: "trying the new hosts", Do: h.on(h.notingCrashes(h.tryAddedHosts)), Timeout: drain},
		{Name: "replacing hosts", Do: h.on(h.notingCrashes(h.rollBatch)), Timeout: drain},
		{Name: "removing the added hosts", Do: h.removeUnneeded, Timeout: drain},
		{Name: "evening out the zones", Do: h.on(h.evenZones), Timeout: readiness},
		{Name: "draining the fullest zones", Do: h.on(h.drainFullestZones), Timeout: drain},
		{Name: "putting back the sizes", Do: h.endBatch},
	}
}

func (h *handler) undoRenewal() step.Plan {
	return step.Plan{
		{Name: "judging the image", Do: h.ifPresent(h.judgeImage)},
		{Name: "making hosts active again", Do: h.reactivate},
		{Name: "removing the added hosts", Do: h.removeUnneeded, Timeout: h.Model.Drain.Timeout()},
		{Name: "putting back the sizes", Do: h.endBatch},
	}
}

// addHosts is done when a new host is ready for each that is to go.
func (h *handler) addHosts(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[fleet.ReadyCursor](h.Run)
	b, serving := h.batch(), g.Serving()
	if err != nil || b.Chosen {
		return step.Done, err
	}
	if b.Spot {
		b.Count = group.Count(among(serving, b.Hosts))
	}
	want := h.Memo.Sizing.Hosts() + b.Count + b.Extra
	// Auto Scaling launches a host for each that is at risk, but AWS does not say that it does for a protected one.
	if !cursor.Replacing && (!b.Spot || b.Count > 0 && group.Count(serving) < want) {
		if err := h.gate.Suspend(ctx, g, group.Rebalance); err != nil {
			return step.Done, err
		}
		b.Asked = max(b.Asked, want)
		if err := h.raise(ctx, g, want); err != nil {
			return step.Done, err
		}
	}
	ready := h.ready(cursor)
	ready.Upgrade = true
	result, err := h.awaitNew(ctx, g, ready, serving, want)
	if b.Unready = err == nil && result.Waiting(); err != nil || result.Waiting() {
		return result, err
	}
	if b.Spot {
		h.choose(g, b.Hosts)
		return step.Done, nil
	}
	return h.chooseEvenly(ctx, g)
}

// chooseEvenly leaves the zones as even as they were. Where the new hosts have gone to other zones than the old ones are
// in, it has more launched, and those that are then too many go with the old.
func (h *handler) chooseEvenly(ctx context.Context, g *group.Live) (step.Result, error) {
	b, serving := h.batch(), g.Serving()
	going := group.IDs(among(serving, b.Hosts))
	if spare := b.Count + b.Extra - group.Count(going); spare > 0 {
		added, err := h.launchedSince(ctx, serving, b.Began)
		if err != nil {
			return step.Done, err
		}
		more, err := h.gate.Choose(ctx, besides(serving, going), added, spare, fleet.Canary{})
		if err != nil {
			return step.Done, err
		}
		going = append(going, more...)
	}
	most := b.Count * (group.Count(g.AvailabilityZones) - 1)
	if over := fleet.Skew(g, besides(serving, going)) - b.Skew; over > 0 && b.Extra < most {
		b.Extra = min(b.Extra+over, most)
		h.Restart(h.Model.Readiness.Timeout())
		return h.addHosts(ctx, g)
	}
	h.choose(g, going)
	return step.Done, nil
}

func (h *handler) choose(g *group.Live, going []string) {
	b := h.batch()
	b.Hosts, b.Chosen = going, true
	h.follow(g)
}

// rollBatch is the roll, with no surge of its own: the new hosts are there already.
func (h *handler) rollBatch(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[rollCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	if hosts := group.Count(h.batch().Hosts); !cursor.Begun {
		*cursor = rollCursor{Begun: true, Unchecked: true, Outdated: int(hosts), Allowance: 2 * hosts, Canary: *h.Model.rolling().CanaryHosts}
		if h.batch().Proven {
			cursor.Canary = 0
		}
	}
	return h.roll(ctx, g)
}

// leavesSizeToECS reports whether managed scaling has asked for hosts during the batch, and they are of use.
func (h *handler) leavesSizeToECS() bool {
	b := h.batch()
	return b.Grown && h.Memo.Sizing.Managed && !b.Crashed && !b.Unready
}

// removeUnneeded drains the hosts that the batch has added, where no old one has gone in their place.
func (h *handler) removeUnneeded(ctx context.Context) (step.Result, error) {
	if h.leavesSizeToECS() && !h.Memo.Drain.Draining() {
		return step.Done, nil
	}
	return h.removeAdded(ctx)
}

// drainFullestZones takes back the hosts that evenZones has added, from wherever the group has too many.
func (h *handler) drainFullestZones(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[shrinkCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	if cursor.Limit == nil {
		size := h.Memo.Sizing.Hosts()
		if g.Min <= size || !h.Memo.Hold.Resized() || h.leavesSizeToECS() {
			return step.Done, nil
		}
		cursor.Limit = &size
	}
	drain := h.drain(*cursor.Limit)
	drain.Settings = h.Model.Drain.Safe()
	return h.shrink(ctx, g, cursor, drain, g.Serving())
}

// endBatch puts back the sizes, the processes and the warm pool.
func (h *handler) endBatch(ctx context.Context) (step.Result, error) {
	if result, err := h.reactivate(ctx); err != nil || result.Waiting() || !h.Memo.Hold.Active() {
		return result, err
	}
	return h.ifPresent(func(ctx context.Context, g *group.Live) (step.Result, error) {
		if g.Deleting() {
			return step.Done, nil
		}
		plan, serving := h.Memo.Sizing, group.Count(g.Serving())
		minimum, maximum := h.Memo.Hold.Bounds(g)
		around := func(hosts int32) error {
			return h.putBackAround(ctx, g, minimum, maximum, min(g.Desired, max(plan.Before, minimum, hosts)))
		}
		hosts := serving - plan.Excess // Their protection keeps those, as it did before.
		if h.leavesSizeToECS() {
			hosts = max(hosts, min(g.Desired, maximum))
		}
		err := around(hosts)
		if fleet.Refused(err) {
			err = around(serving)
		}
		if operation := h.Record().Operation; err == nil && h.Memo.Hold.Max != nil && !h.Memo.PendingShrink.Of(operation) {
			h.Memo.PendingShrink = &PendingShrink{By: operation.Started, Size: maximum, Desired: g.Desired}
		}
		return step.Done, group.Raced(err)
	})(ctx)
}
