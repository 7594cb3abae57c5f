package autoscalinggroup

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
	"cfn-ecs-capacity/internal/tags"
)

const (
	granularity = "1Minute"
	// Auto Scaling's limits for one call (Auto Scaling User Guide, "Quotas for Auto Scaling resources and groups").
	tagsPerCall         = 25
	targetGroupsPerCall = 10
)

// attach writes the settings that have calls of their own. Each removes only what the template used to have: anything
// else on the group is someone else's.
func (h *handler) attach(ctx context.Context, g *group.Live) (step.Result, error) {
	for _, sync := range []func(context.Context, *group.Live) error{h.syncTags, h.syncHooks, h.syncMetrics, h.syncNotifications, h.syncTargetGroups} {
		if err := sync(ctx, g); err != nil {
			return step.Done, err
		}
	}
	return step.Done, nil
}

// without returns the items of a that are not in b.
func without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return slices.Contains(b, item) })
}

// dropped returns the live items that were declared and no longer are.
func dropped(live, before, now []string) []string {
	return without(without(live, now), without(live, before))
}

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

func hooksByName(hooks []types.LifecycleHookSpecification) map[string]types.LifecycleHookSpecification {
	byName := map[string]types.LifecycleHookSpecification{}
	for _, hook := range hooks {
		byName[aws.ToString(hook.LifecycleHookName)] = hook
	}
	return byName
}

func (h *handler) hooks(ctx context.Context) (map[string]types.LifecycleHookSpecification, error) {
	out, err := h.API.AutoScaling().DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &h.name})
	if err != nil {
		return nil, group.Raced(err)
	}
	hooks := make([]types.LifecycleHookSpecification, len(out.LifecycleHooks))
	for i, hook := range out.LifecycleHooks {
		hooks[i] = types.LifecycleHookSpecification{
			LifecycleHookName: hook.LifecycleHookName, LifecycleTransition: hook.LifecycleTransition, DefaultResult: hook.DefaultResult,
			HeartbeatTimeout: hook.HeartbeatTimeout, NotificationMetadata: hook.NotificationMetadata,
			NotificationTargetARN: hook.NotificationTargetARN, RoleARN: hook.RoleARN,
		}
	}
	return hooksByName(hooks), nil
}

func (h *handler) syncHooks(ctx context.Context, g *group.Live) error {
	wanted, earlier := hooksByName(h.Model.LifecycleHookSpecificationList), hooksByName(h.Previous.LifecycleHookSpecificationList)
	if len(wanted)+len(earlier) == 0 {
		return nil
	}
	live, err := h.hooks(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		// A put keeps the members that it leaves out, so a hook that loses one is made anew.
		hook, kept := wanted[name]
		if has, exists := live[name]; exists && (!kept || losesMember(earlier[name], hook) && losesMember(has, hook)) {
			in := &autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: &g.Name, LifecycleHookName: &name}
			if _, err := h.API.AutoScaling().DeleteLifecycleHook(ctx, in); err != nil {
				return group.Raced(err)
			}
			delete(live, name)
		}
	}
	for _, hook := range h.Model.LifecycleHookSpecificationList {
		if resource.Covers(hook, live[*hook.LifecycleHookName]) {
			continue
		}
		_, err := h.API.AutoScaling().PutLifecycleHook(ctx, &autoscaling.PutLifecycleHookInput{
			AutoScalingGroupName: &g.Name, LifecycleHookName: hook.LifecycleHookName, LifecycleTransition: hook.LifecycleTransition,
			DefaultResult: hook.DefaultResult, HeartbeatTimeout: hook.HeartbeatTimeout, NotificationMetadata: hook.NotificationMetadata,
			NotificationTargetARN: hook.NotificationTargetARN, RoleARN: hook.RoleARN,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func losesMember(before, wanted types.LifecycleHookSpecification) bool {
	lost := func(has, wants *string) bool { return aws.ToString(has) != "" && wants == nil }
	return lost(before.NotificationMetadata, wanted.NotificationMetadata) || lost(before.NotificationTargetARN, wanted.NotificationTargetARN)
}

// metrics returns whether the model collects all metrics, and those that it names, sorted.
func (m *Model) metrics() (all bool, named []string) {
	for _, item := range m.MetricsCollection {
		all, named = all || len(item.Metrics) == 0, append(named, item.Metrics...)
	}
	slices.Sort(named)
	return all, slices.Compact(named)
}

func enabledMetrics(g *group.Live) []string {
	var names []string
	for _, metric := range g.EnabledMetrics {
		names = append(names, aws.ToString(metric.Metric))
	}
	slices.Sort(names)
	return names
}

func (h *handler) syncMetrics(ctx context.Context, g *group.Live) error {
	live := enabledMetrics(g)
	all, named := h.Model.metrics()
	wasAll, before := h.Previous.metrics()
	if wasAll {
		before = live
	}
	if off := dropped(live, before, named); !all && len(off) > 0 {
		in := &autoscaling.DisableMetricsCollectionInput{AutoScalingGroupName: &g.Name, Metrics: off}
		if _, err := h.API.AutoScaling().DisableMetricsCollection(ctx, in); err != nil {
			return err
		}
	}
	in := &autoscaling.EnableMetricsCollectionInput{AutoScalingGroupName: &g.Name, Granularity: aws.String(granularity)}
	if !all {
		in.Metrics = without(named, live)
	}
	if len(in.Metrics) == 0 && (!all || wasAll && len(live) > 0 && h.Action == resource.Update) {
		return nil
	}
	_, err := h.API.AutoScaling().EnableMetricsCollection(ctx, in)
	return err
}

// notifications returns the sorted notification types of each topic.
func (h *handler) notifications(ctx context.Context) (map[string][]string, error) {
	topics := map[string][]string{}
	in := &autoscaling.DescribeNotificationConfigurationsInput{AutoScalingGroupNames: []string{h.name}}
	for pages := autoscaling.NewDescribeNotificationConfigurationsPaginator(h.API.AutoScaling(), in); pages.HasMorePages(); {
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

func (h *handler) syncNotifications(ctx context.Context, g *group.Live) error {
	wanted, earlier := h.Model.NotificationConfigurations, h.Previous.NotificationConfigurations
	if len(wanted)+len(earlier) == 0 {
		return nil
	}
	live, err := h.notifications(ctx)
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

func (h *handler) syncTargetGroups(ctx context.Context, g *group.Live) error {
	for batch := range slices.Chunk(without(h.Model.TargetGroupARNs, g.TargetGroupARNs), targetGroupsPerCall) {
		in := &autoscaling.AttachLoadBalancerTargetGroupsInput{AutoScalingGroupName: &g.Name, TargetGroupARNs: batch}
		if _, err := h.API.AutoScaling().AttachLoadBalancerTargetGroups(ctx, in); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(dropped(g.TargetGroupARNs, h.Previous.TargetGroupARNs, h.Model.TargetGroupARNs), targetGroupsPerCall) {
		in := &autoscaling.DetachLoadBalancerTargetGroupsInput{AutoScalingGroupName: &g.Name, TargetGroupARNs: batch}
		if _, err := h.API.AutoScaling().DetachLoadBalancerTargetGroups(ctx, in); err != nil {
			return group.Raced(err)
		}
	}
	return nil
}
