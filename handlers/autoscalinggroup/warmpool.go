package autoscalinggroup

import (
	"context"
	"slices"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// emptyWarmPool empties a pool that has outdated instances, which a new launch template leaves as they are
// (hashicorp/terraform#29499). It fills again, from the template, when the update ends.
func (h *handler) emptyWarmPool(ctx context.Context, g *group.Live) (step.Result, error) {
	if !*h.Model.rolling().Enabled || !g.HasWarmPool() {
		return h.reactivate(ctx)
	}
	if h.launchChanged() && h.ReadsMayLag() {
		return step.Wait("waiting for the warm pool's last launches to show"), nil
	}
	warm, err := g.Warm(ctx, h.API)
	if err != nil {
		return step.Done, err
	}
	_, outdated, err := h.classify(ctx, warm)
	switch {
	case err != nil:
		return step.Done, err
	case len(outdated) == 0:
		h.Memo.Drain.Forget()
		return step.Done, nil
	case !h.gate.PoolEmptied(g):
		drain := h.drain(0)
		drain.Waived = h.rollsBack()
		if result, err := drain.EmptyWarmPool(ctx, g, warm); err != nil || result.Waiting() {
			return result, err
		}
	}
	return step.Wait("%d outdated in the warm pool, such as %s", len(outdated), *outdated[0].InstanceId), nil
}

// removeWarmPool deletes the pool, which terminates its instances.
func (h *handler) removeWarmPool(ctx context.Context, g *group.Live) (step.Result, error) {
	if !g.HasWarmPool() || g.Deleting() {
		return step.Done, nil
	}
	if err := h.stopLaunches(ctx, g); err != nil {
		return step.Done, err
	}
	// An earlier operation's drain of the group's own hosts is called off, so that this one is about the pool alone.
	if slices.ContainsFunc(h.Memo.Drain.IDs(), func(id string) bool { return g.Instance(id) != nil }) {
		if result, err := h.drain(0).Reactivate(ctx, g); err != nil || result.Waiting() {
			return result, err
		}
	}
	warm, err := g.Warm(ctx, h.API)
	if err != nil {
		return step.Done, err
	}
	return h.lastDrain().DeleteWarmPool(ctx, g, warm)
}
