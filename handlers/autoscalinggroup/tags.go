package autoscalinggroup

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/tags"
)

// wantedTags includes ECS's tag, which instances can only get at launch, and keeps the value that it has.
func (h *handler) wantedTags(live tags.Set) tags.Set {
	wanted := tags.Wanted(h.StackTags, h.Model.Tags)
	if _, declared := wanted[tags.ECSManaged]; !declared {
		wanted[tags.ECSManaged] = tags.Tag{Key: tags.ECSManaged, Value: live[tags.ECSManaged].Value}
	}
	return wanted
}

func (h *handler) syncTags(ctx context.Context, g *group.Live) error {
	live := g.TagSet()
	write, remove := tags.Diff(live, h.wantedTags(live), tags.Wanted(h.PreviousStackTags, h.Previous.Tags))
	for keys := range slices.Chunk(remove, tagsPerCall) {
		batch := make([]tags.Tag, len(keys))
		for i, key := range keys {
			batch[i] = live[key]
		}
		if _, err := h.API.AutoScaling().DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: group.Tags(g.Name, batch)}); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(write, tagsPerCall) {
		if _, err := h.API.AutoScaling().CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: group.Tags(g.Name, batch)}); err != nil {
			return err
		}
	}
	return nil
}
