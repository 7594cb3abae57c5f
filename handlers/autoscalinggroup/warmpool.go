package autoscalinggroup

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// emptyWarmPool empties a pool that has outdated instances, which a new launch template leaves as they are
// (hashicorp/terraform#29499). It fills again, from the template, when the update ends.
func (h *handler) emptyWarmPool(ctx context.Context, g *group.Live) (step.Result, error) {
	// The roll needs the task definitions that the check of fit has read.
	shapes := h.Memo.Drain.Shapes
	defer func() { h.Memo.Drain.Shapes = shapes }()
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
	}
	if result, err := h.holdPoolEmpty(ctx, g, warm); err != nil || result.Waiting() {
		return result, err
	}
	return step.Wait("%d outdated in the warm pool, such as %s", len(outdated), *outdated[0].InstanceId), nil
}

func (h *handler) holdPoolEmpty(ctx context.Context, g *group.Live, warm []types.Instance) (step.Result, error) {
	if h.gate.PoolEmptied(g) {
		return step.Done, nil
	}
	drain := h.drain(0)
	drain.Waived = h.rollsBack()
	return drain.EmptyWarmPool(ctx, g, warm)
}

// bypassWarmPool empties the pool before hosts are added to even out the zones. Auto Scaling would take its instances first,
// whichever zone they are in.
func (h *handler) bypassWarmPool(ctx context.Context, g *group.Live, cursor *evenCursor) (step.Result, error) {
	warm, err := g.Warm(ctx, h.API)
	switch {
	case err != nil || len(warm) == 0 && !cursor.Emptying:
		return step.Done, err
	case len(warm) == 0:
		h.Memo.Drain.Forget()
		h.Restart(h.Model.Readiness.Timeout())
		return step.Done, nil
	case h.rollsBack() && h.Expired():
		return h.reactivate(ctx)
	}
	cursor.Emptying = true
	if result, err := h.holdPoolEmpty(ctx, g, warm); err != nil || result.Waiting() {
		return result, err
	}
	return step.Wait("%d left in the warm pool, which could fill the wrong zone", len(warm)), nil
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
