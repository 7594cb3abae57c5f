package inventory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/tags"
)

// managedPolicy starts the name of the policy that ECS gives a group (ECS API Reference, DescribeClusters, examples).
const managedPolicy = "ECSManagedAutoScalingPolicy-"

func (r *reader) listGroups(ctx context.Context) {
	r.say("Auto Scaling groups")
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(r.api.AutoScaling(), &autoscaling.DescribeAutoScalingGroupsInput{})
	found, err := all(ctx, pages, func(page *autoscaling.DescribeAutoScalingGroupsOutput) []Group {
		return As[[]Group](page.AutoScalingGroups)
	})
	r.got(PartGroups, "", err)
	r.allGroups = sortedBy(found, func(g Group) string { return g.Name })
}

func (r *reader) readGroups(ctx context.Context) {
	for i := range r.Groups {
		g := &r.Groups[i]
		r.say("the group %s", g.Name)
		g.sort()
		g.Tags = r.tags(g.Tags)
		r.readAttachments(ctx, g)
		r.readPolicies(ctx, g)
		r.readInstances(ctx, g.Instances)
		r.readInstances(ctx, g.WarmInstances)
	}
}

func (g *Group) sort() {
	g.AvailabilityZones, g.Subnets = distinct(g.AvailabilityZones), strings.Join(distinct(strings.Split(g.Subnets, ",")), ",")
	g.LoadBalancerNames, g.TargetGroupARNs = distinct(g.LoadBalancerNames), distinct(g.TargetGroupARNs)
	g.SuspendedProcesses = sortedBy(g.SuspendedProcesses, func(p Process) string { return p.Name })
	g.EnabledMetrics = sortedBy(g.EnabledMetrics, func(m GroupMetric) string { return m.Metric })
	g.TrafficSources = sortedBy(g.TrafficSources, func(s TrafficSource) string { return s.Identifier })
	g.Instances = sortedBy(g.Instances, instanceID)
}

func instanceID(i Instance) string { return i.ID }

func (r *reader) readAttachments(ctx context.Context, g *Group) {
	live := &group.Live{Name: g.Name, AutoScalingGroup: types.AutoScalingGroup{WarmPoolConfiguration: As[*types.WarmPoolConfiguration](g.WarmPool)}}
	warm, err := live.Warm(ctx, r.api)
	r.got(PartWarmPool, g.Name, err)
	g.WarmInstances = sortedBy(As[[]Instance](warm), instanceID)

	schedules, err := live.Schedules(ctx, r.api)
	r.got(PartSchedules, g.Name, err)
	g.Schedules = sortedBy(As[[]GroupSchedule](schedules), func(s GroupSchedule) string { return s.Name })

	// Not group.Hooks, which hides AWS's refusal of a group that has just been deleted.
	if out, err := r.api.AutoScaling().DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &g.Name}); r.got(PartHooks, g.Name, err) {
		g.Hooks = sortedBy(As[[]Hook](out.LifecycleHooks), func(h Hook) string { return h.Name })
	}
	for i, hook := range g.Hooks {
		g.Hooks[i].Metadata = r.Salt.Text(hook.Metadata)
	}

	topics, err := group.Notifications(ctx, r.api, g.Name)
	r.got(PartNotifications, g.Name, err)
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		g.Notifications = append(g.Notifications, mapped(topics[topic], func(kind string) Notification { return Notification{topic, kind} })...)
	}
}

func (r *reader) readPolicies(ctx context.Context, g *Group) {
	pages := autoscaling.NewDescribePoliciesPaginator(r.api.AutoScaling(), &autoscaling.DescribePoliciesInput{AutoScalingGroupName: &g.Name})
	found, err := all(ctx, pages, func(page *autoscaling.DescribePoliciesOutput) []GroupPolicy {
		return As[[]GroupPolicy](page.ScalingPolicies)
	})
	r.got(PartGroupPolicies, g.Name, err)
	found = filtered(found, func(p GroupPolicy) bool { return !strings.HasPrefix(p.Name, managedPolicy) })
	g.Policies = sortedBy(found, func(p GroupPolicy) string { return p.Name })
}

// readInstances adds what EC2 knows. A filter, unlike a list of ids, does not fail on one that EC2 does not know.
func (r *reader) readInstances(ctx context.Context, instances []Instance) {
	for batch := range slices.Chunk(instances, 200) {
		in := &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{{Name: new("instance-id"), Values: mapped(batch, instanceID)}}}
		found, err := all(ctx, ec2.NewDescribeInstancesPaginator(r.api.EC2(), in), func(page *ec2.DescribeInstancesOutput) []ec2types.Instance {
			return slices.Concat(mapped(page.Reservations, func(r ec2types.Reservation) []ec2types.Instance { return r.Instances })...)
		})
		r.got(PartInstances, "", err)
		for _, described := range found {
			if i := find(batch, func(i *Instance) bool { return i.ID == aws.ToString(described.InstanceId) }); i != nil && described.State != nil {
				i.State, i.ImageID, i.SubnetID = string(described.State.Name), aws.ToString(described.ImageId), aws.ToString(described.SubnetId)
				i.LaunchedAt, i.Spot = aws.ToTime(described.LaunchTime).UTC(), described.InstanceLifecycle == ec2types.InstanceLifecycleTypeSpot
				i.ECSManaged = slices.ContainsFunc(described.Tags, func(t ec2types.Tag) bool { return aws.ToString(t.Key) == tags.ECSManaged })
			}
		}
	}
}
