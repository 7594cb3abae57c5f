package autoscalinggroup

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// mostTags is the quota of tags on a group or a provider.
const mostTags = 50

func (h *handler) checkNew(ctx context.Context) (step.Result, error) {
	if result, err := h.checkPrerequisites(ctx); err != nil || result.Waiting() {
		return result, err
	}
	if err := h.notePredecessor(ctx); err != nil {
		return step.Done, err
	}
	if err := h.checkRoom(ctx, 0, h.firstSize()); err != nil {
		return step.Done, err
	}
	return step.Done, h.checkProviderName(ctx)
}

// refuseStrict applies checkStrict, except to the template that a rollback goes back to.
func (h *handler) refuseStrict(ctx context.Context) error {
	problems := checkStrict(h.Model)
	if len(problems) == 0 {
		return nil
	}
	if back, err := h.RollingBack(ctx); err != nil || back {
		return err
	}
	return fault.Invalid("%s", problems[0])
}

func (h *handler) checkPrerequisites(ctx context.Context) (step.Result, error) {
	if err := cmp.Or(h.checkTagCount(), h.refuseStrict(ctx)); err != nil {
		return step.Done, err
	}
	list, err := providerlist.Find(ctx, h.API, h.Model.Cluster)
	if err == nil && list == nil {
		return h.membership().AwaitCluster()
	}
	return step.Done, err
}

func (h *handler) checkTagCount() error {
	if count := max(len(h.wantedTags(nil)), len(tags.Wanted(h.StackTags, h.own().Tags))) + 1; count > mostTags {
		return fault.Invalid("with the stack's tags and the ones that this type adds, %s would have %d tags, and AWS allows %d: "+
			"remove some", h.name, count, mostTags)
	}
	return nil
}

func (h *handler) checkUpdate(ctx context.Context, g *group.Live) (step.Result, error) {
	// The record, unlike the previous properties, is still right in the rollback of an update that this refused.
	stored, err := resource.Decode(typeName, normalize, h.Record().Model)
	if err != nil {
		return step.Done, err
	}
	if (stored.CapacityProvider == nil) != (h.Model.CapacityProvider == nil) {
		return step.Done, fault.New(fault.NotUpdatable, "the CapacityProvider block cannot be added to or removed from a group "+
			"that exists: give the group a new AutoScalingGroupName in the same update, so that it is replaced")
	}
	if err := cmp.Or(h.checkTagCount(), h.refuseStrict(ctx), h.checkCountsHosts(ctx, g)); err != nil {
		return step.Done, err
	}
	if err := h.findImportedProvider(ctx, g); err != nil || h.Record().Operation.LeftAsIs {
		return step.Done, err
	}
	if result, err := h.checkLaunchChange(ctx, g); err != nil || result.Waiting() {
		return result, err
	}
	if err := h.noteDrift(ctx, g); err != nil {
		return step.Done, err
	}
	if err := h.planSizes(ctx, g); err != nil {
		return step.Done, err
	}
	h.noteTypeChange()
	if plan := h.Memo.Sizing; plan.Target > plan.Before && !h.rollsBack() {
		return step.Done, h.checkRoom(ctx, group.Count(g.Serving()), plan.Target)
	}
	return step.Done, nil
}

func (h *handler) checkLaunchChange(ctx context.Context, g *group.Live) (step.Result, error) {
	if !h.launchChanged() || h.Reverting() {
		return step.Done, nil
	}
	for _, t := range h.Model.templates() {
		version, err := h.versionOf(ctx, t.LaunchTemplateSpecification)
		if err != nil {
			return step.Done, err
		}
		if version == nil {
			missing := fault.Invalid("the launch template %s%s has no version %s: create it, or correct the reference",
				aws.ToString(t.LaunchTemplateId), aws.ToString(t.LaunchTemplateName), aws.ToString(t.Version))
			if h.ReadsMayLag() {
				return step.Wait("%s", missing), nil
			}
			return step.Done, missing
		}
	}
	if !*h.Model.rolling().Enabled || len(g.Serving()) == 0 {
		return step.Done, nil
	}
	if g.Suspended(group.Launch) && !slices.Contains(h.Memo.Hold.Suspended, group.Launch) {
		return step.Done, fault.Invalid("the Launch process of the group %s is suspended, so its hosts cannot be replaced: resume "+
			"it, or set RollingUpdate.Enabled to false", g.Name)
	}
	return step.Done, h.checkAlarms(ctx)
}
