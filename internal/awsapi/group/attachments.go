package group

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// Hooks returns the group's lifecycle hooks, or those of the named ones that it has.
func Hooks(ctx context.Context, api *awsapi.Clients, name string, hookNames ...string) ([]types.LifecycleHook, error) {
	out, err := api.AutoScaling().DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{
		AutoScalingGroupName: &name, LifecycleHookNames: hookNames,
	})
	if err != nil {
		return nil, Raced(err)
	}
	return out.LifecycleHooks, nil
}

// Notifications returns the sorted notification types of each topic.
func Notifications(ctx context.Context, api *awsapi.Clients, name string) (map[string][]string, error) {
	topics := map[string][]string{}
	in := &autoscaling.DescribeNotificationConfigurationsInput{AutoScalingGroupNames: []string{name}}
	for pages := autoscaling.NewDescribeNotificationConfigurationsPaginator(api.AutoScaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, n := range page.NotificationConfigurations {
			topic := aws.ToString(n.TopicARN)
			topics[topic] = slices.Sorted(slices.Values(append(topics[topic], aws.ToString(n.NotificationType))))
		}
	}
	return topics, nil
}

// Schedules returns the group's scheduled actions.
func (g *Live) Schedules(ctx context.Context, api *awsapi.Clients) ([]types.ScheduledUpdateGroupAction, error) {
	var actions []types.ScheduledUpdateGroupAction
	in := &autoscaling.DescribeScheduledActionsInput{AutoScalingGroupName: &g.Name}
	for pages := autoscaling.NewDescribeScheduledActionsPaginator(api.AutoScaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		actions = append(actions, page.ScheduledUpdateGroupActions...)
	}
	return actions, nil
}
