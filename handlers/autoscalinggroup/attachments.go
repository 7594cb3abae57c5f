package autoscalinggroup

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	granularity = "1Minute"
	// tagsPerCall is Auto Scaling's limit for one call (Auto Scaling User Guide, "Quotas for Auto Scaling resources and groups").
	tagsPerCall = 25
)

// attach writes the settings that have calls of their own. Each removes only what the template used to have: anything
// else on the group is someone else's.
func (h *handler) attach(ctx context.Context, g *group.Live) (step.Result, error) {
	for _, sync := range []func(context.Context, *group.Live) error{h.syncTags, h.syncHooks, h.syncMetrics, h.syncNotifications, h.syncTraffic} {
		if err := sync(ctx, g); err != nil {
			return step.Done, err
		}
	}
	return h.noteFixedImage(ctx)
}

// without returns the items of a that are not in b.
func without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return slices.Contains(b, item) })
}

// dropped returns the live items that were declared and no longer are.
func dropped(live, before, now []string) []string {
	return without(without(live, now), without(live, before))
}

func (h *handler) syncNotifications(ctx context.Context, g *group.Live) error {
	wanted, earlier := h.Model.NotificationConfigurations, h.Previous.NotificationConfigurations
	if len(wanted)+len(earlier) == 0 {
		return nil
	}
	live, err := group.Notifications(ctx, h.API, h.name)
	if err != nil {
		return err
	}
	for _, n := range earlier {
		if live[n.TopicARN] != nil && !slices.ContainsFunc(wanted, func(w Notification) bool { return w.TopicARN == n.TopicARN }) {
			in := &autoscaling.DeleteNotificationConfigurationInput{AutoScalingGroupName: &g.Name, TopicARN: &n.TopicARN}
			if _, err := h.API.AutoScaling().DeleteNotificationConfiguration(ctx, in); err != nil {
				return group.Raced(err)
			}
		}
	}
	for _, n := range wanted {
		if !slices.Equal(live[n.TopicARN], slices.Sorted(slices.Values(n.NotificationTypes))) {
			in := &autoscaling.PutNotificationConfigurationInput{AutoScalingGroupName: &g.Name, TopicARN: &n.TopicARN, NotificationTypes: n.NotificationTypes}
			if _, err := h.API.AutoScaling().PutNotificationConfiguration(ctx, in); err != nil {
				return err
			}
		}
	}
	return nil
}
