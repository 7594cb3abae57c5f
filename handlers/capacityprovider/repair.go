package capacityprovider

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/attach/provision"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// scaleInWait is the time that Auto Scaling gets to take the unprotected hosts that a group has too many.
const scaleInWait = 2 * time.Minute

// established is the age from which a group is taken to come from an earlier stack operation. Its stack would not tell:
// a nested one is rolled back with its siblings.
const established = time.Hour

// noteServing tells a group that would stay in a rollback from one that came with the provider, and would go with it.
func (h *handler) noteServing(ctx context.Context, g *group.Live) (step.Result, error) {
	if h.Memo.Serving = g.CreatedTime != nil && h.Now().Sub(*g.CreatedTime) > established; h.Memo.Serving {
		return step.Done, nil
	}
	result, err := h.busySearch(true).Advance(ctx, group.IDs(g.Members()))
	if err == nil && !result.Waiting() {
		h.Memo.Serving, h.Memo.Busy = len(h.Memo.Busy) > 0, nil
	}
	return result, err
}

func (h *handler) repair(ctx context.Context, g *group.Live) (step.Result, error) {
	if err := h.noteUnprotected(ctx, g); err != nil {
		return step.Done, err
	}
	return step.Done, provision.Repair(ctx, h.API, g, h.settings())
}

// noteUnprotected remembers the instances that are about to be protected.
func (h *handler) noteUnprotected(ctx context.Context, g *group.Live) error {
	unprotected := group.IDs(g.WithProtection(false))
	if !h.settings().Protects() || len(unprotected) == 0 {
		return nil
	}
	kept := slices.DeleteFunc(h.Memo.Protected, func(id string) bool { return g.Instance(id) == nil })
	h.Memo.Protected = slices.Compact(slices.Sorted(slices.Values(append(kept, unprotected...))))
	return h.Save(ctx)
}

// revertProtection is undoRepair for the rollback of an update that turned termination protection on.
func (h *handler) revertProtection(ctx context.Context) (step.Result, error) {
	if !h.Reverting() || h.settings().Protects() || !h.settingsOf(h.Previous).Protects() {
		return step.Done, nil
	}
	return h.undoRepair(ctx)
}

// undoRepair takes back the protection that the operation gave, and otherwise leaves the group as it was found.
func (h *handler) undoRepair(ctx context.Context) (step.Result, error) {
	if len(h.Memo.Protected) == 0 || h.Memo.Predecessor != nil && h.Memo.Predecessor.Settings.Protects() {
		return step.Done, nil
	}
	return h.withGroup(ctx, func(g *group.Live) (step.Result, error) {
		if g == nil {
			return step.Done, nil
		}
		ours := slices.DeleteFunc(g.WithProtection(true), func(i types.Instance) bool { return !slices.Contains(h.Memo.Protected, *i.InstanceId) })
		// Managed scaling does not count tasks of a launch type, so it may have lowered the desired capacity under busy hosts.
		err := h.gate.Make(ctx, g, fleet.Unprotect{Instances: ours})
		switch {
		case !fleet.Refused(err):
			return step.Done, err
		case h.Elapsed() < min(scaleInWait, h.Model.Drain.Timeout()/2):
			return step.Wait("%s", fleet.RisksOf(err)[0].Cause), nil
		}
		return h.Note(ctx, "%s", err), nil
	})
}
