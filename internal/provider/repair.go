package provider

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/tags"
)

// Repair readies a group that already has instances for a provider. A group's tag reaches only the instances that
// launch later, and a group with untagged ones does not scale in. Managed termination protection needs every instance
// protected (ECS API Reference, AutoScalingGroupProvider).
func Repair(ctx context.Context, api *awsapi.Clients, g *group.Live, settings Settings) error {
	tag, tagged := g.TagSet()[tags.ECSManaged]
	if !tagged || !tag.Propagates() {
		in := &autoscaling.CreateOrUpdateTagsInput{Tags: group.Tags(g.Name, []tags.Tag{{Key: tags.ECSManaged, Value: tag.Value}})}
		if _, err := api.AutoScaling().CreateOrUpdateTags(ctx, in); err != nil {
			return err
		}
	}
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
