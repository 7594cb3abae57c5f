package provision

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/tags"
)

// Repair readies a group that already has instances for a provider. A group's tag reaches only the instances that
// launch later, and a group with untagged ones does not scale in. Managed termination protection needs every instance
// protected (ECS API Reference, AutoScalingGroupProvider).
func Repair(ctx context.Context, api *awsapi.Clients, g *group.Live, settings provider.Settings) error {
	if err := TagGroup(ctx, api, g); err != nil {
		return err
	}
	tag := g.TagSet()[tags.ECSManaged]
	for batch := range slices.Chunk(group.IDs(g.Members()), 500) {
		in := &ec2.CreateTagsInput{Resources: batch, Tags: []types.Tag{{Key: aws.String(tags.ECSManaged), Value: &tag.Value}}}
		if _, err := api.EC2().CreateTags(ctx, in); awsapi.Is(err, "InvalidInstanceID.NotFound") {
			return fault.New(fault.Throttling, "%s", awsapi.Explain(err).Message) // Just launched, or just gone.
		} else if err != nil {
			return err
		}
	}
	if !settings.Protects() {
		return nil
	}
	return group.Protect(ctx, api, g.Name, g.WithProtection(false), true)
}

// TagGroup makes ECS's tag reach new instances. It writes whatever the read shows: that may be from before a provider's
// deletion, and AWS does not say whether the tag outlasts one.
func TagGroup(ctx context.Context, api *awsapi.Clients, g *group.Live) error {
	tag := tags.Tag{Key: tags.ECSManaged, Value: g.TagSet()[tags.ECSManaged].Value}
	_, err := api.AutoScaling().CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: group.Tags(g.Name, []tags.Tag{tag})})
	return err
}
