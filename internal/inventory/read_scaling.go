package inventory

import (
	"context"
	"slices"
	"strings"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
)

// Service returns the names of the target's cluster and service.
func (t *ScalableTarget) Service() (cluster, service string) {
	cluster, service, _ = strings.Cut(strings.TrimPrefix(t.ResourceID, "service/"), "/")
	return cluster, service
}

func (r *reader) readTargets(ctx context.Context) {
	r.say("scalable targets")
	pages := scaling.NewDescribeScalableTargetsPaginator(r.api.AppScaling(), &scaling.DescribeScalableTargetsInput{ServiceNamespace: types.ServiceNamespaceEcs})
	found, err := all(ctx, pages, func(page *scaling.DescribeScalableTargetsOutput) []ScalableTarget {
		return As[[]ScalableTarget](page.ScalableTargets)
	})
	r.got(PartScalableTargets, "", err)
	found = filtered(found, func(t ScalableTarget) bool { cluster, _ := t.Service(); return r.wanted(cluster) })
	if r.ScalableTargets = sortedBy(found, func(t ScalableTarget) string { return t.ResourceID }); len(found) == 0 {
		return
	}
	policies, schedules := r.targetPolicies(ctx), r.targetSchedules(ctx)
	for i := range r.ScalableTargets {
		r.say("scalable targets: %d of %d", i, len(r.ScalableTargets))
		t := &r.ScalableTargets[i]
		t.Policies = sortedBy(policies[t.ResourceID], func(p ScalingPolicy) string { return p.Name })
		t.Schedules = sortedBy(schedules[t.ResourceID], func(s TargetSchedule) string { return s.Name })
		if out, err := r.api.AppScaling().ListTagsForResource(ctx, &scaling.ListTagsForResourceInput{ResourceARN: &t.ARN}); r.got(PartTargetTags, t.ResourceID, err) {
			for key, value := range out.Tags {
				t.Tags = append(t.Tags, Tag{Key: key, Value: value})
			}
			t.Tags = r.tags(t.Tags)
		}
	}
}

func (r *reader) targetPolicies(ctx context.Context) map[string][]ScalingPolicy {
	pages := scaling.NewDescribeScalingPoliciesPaginator(r.api.AppScaling(), &scaling.DescribeScalingPoliciesInput{ServiceNamespace: types.ServiceNamespaceEcs})
	found, err := all(ctx, pages, func(page *scaling.DescribeScalingPoliciesOutput) []types.ScalingPolicy { return page.ScalingPolicies })
	r.got(PartTargetPolicies, "", err)
	byTarget := map[string][]ScalingPolicy{}
	for _, described := range found {
		policy := As[ScalingPolicy](described)
		policy.Alarms = sortedBy(policy.Alarms, func(a AlarmRef) string { return a.Name })
		byTarget[*described.ResourceId] = append(byTarget[*described.ResourceId], policy)
	}
	return byTarget
}

func (r *reader) targetSchedules(ctx context.Context) map[string][]TargetSchedule {
	pages := scaling.NewDescribeScheduledActionsPaginator(r.api.AppScaling(), &scaling.DescribeScheduledActionsInput{ServiceNamespace: types.ServiceNamespaceEcs})
	found, err := all(ctx, pages, func(page *scaling.DescribeScheduledActionsOutput) []types.ScheduledAction {
		return page.ScheduledActions
	})
	r.got(PartTargetSchedules, "", err)
	byTarget := map[string][]TargetSchedule{}
	for _, action := range found {
		byTarget[*action.ResourceId] = append(byTarget[*action.ResourceId], As[TargetSchedule](action))
	}
	return byTarget
}

// readAlarms goes by the alarms' actions, not by the policies, so that it finds those whose policy has gone.
func (r *reader) readAlarms(ctx context.Context) {
	r.say("alarms")
	pages := cloudwatch.NewDescribeAlarmsPaginator(r.api.CloudWatch(), &cloudwatch.DescribeAlarmsInput{MaxRecords: new(int32(100))})
	found, err := all(ctx, pages, func(page *cloudwatch.DescribeAlarmsOutput) []Alarm {
		return filtered(As[[]Alarm](page.MetricAlarms), func(a Alarm) bool {
			return slices.ContainsFunc(slices.Concat(a.AlarmActions, a.OKActions, a.InsufficientDataActions), r.scales)
		})
	})
	r.got(PartAlarms, "", err)
	r.Alarms = sortedBy(found, func(a Alarm) string { return a.Name })
}

// scales reports whether an action is the ARN of a policy of one of the clusters' services or one of the groups.
func (r *reader) scales(action string) bool {
	owner, policy, _ := strings.Cut(action, ":policyName/")
	if _, path, is := strings.Cut(owner, ":resource/ecs/service/"); is {
		cluster, _, _ := strings.Cut(path, "/")
		return r.wanted(cluster)
	}
	_, group, is := strings.Cut(owner, ":autoScalingGroupName/")
	return is && r.Group(group) != nil && !strings.HasPrefix(policy, managedPolicy)
}
