package compute

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleGroupReads() {
	cloud.Handle(w.gw, serviceAutoScaling, "DescribeAutoScalingGroups", w.describeGroups, "AutoScalingGroupNames", "MaxRecords", "NextToken")
	cloud.Handle(w.gw, serviceAutoScaling, "DescribePolicies", w.describePolicies, "AutoScalingGroupName")
	cloud.Handle(w.gw, serviceAutoScaling, "DescribeScalingActivities", w.describeActivities, "AutoScalingGroupName", "MaxRecords", "NextToken")
}

// describeGroups leaves out an unknown name without complaint (Auto Scaling API Reference, DescribeAutoScalingGroups).
func (w *World) describeGroups(c *cloud.Call, in *autoscaling.DescribeAutoScalingGroupsInput) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	if err := checkAtMost(c, "AutoScalingGroupNames", len(in.AutoScalingGroupNames), int(valueOr(in.MaxRecords, 50))); err != nil {
		return nil, err
	}
	m := w.moment(c, w.lat.StaleSettings)
	found, next, err := page(w, c, paging{in.NextToken, in.MaxRecords, 50, 100}, w.groups.all, func(g *group) bool {
		return g.known(m) && !g.at(m).gone && w.groups.byName[g.name] == g && selects(in.AutoScalingGroupNames, g.name)
	})
	groups := mapped(found, func(g *group) astypes.AutoScalingGroup { return g.describe(c, m) })
	return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: shuffled(w, c, groups), NextToken: next}, err
}

// describe leaves warm-pool instances out of Instances.
func (g *group) describe(c *cloud.Call, m moment) astypes.AutoScalingGroup {
	w, out := g.w, g.at(m).spec
	out.Tags = shuffled(w, c, listed(out.Tags))
	out.AvailabilityZones = shuffled(w, c, listed(out.AvailabilityZones))
	out.AvailabilityZoneIds = mapped(out.AvailabilityZones, zoneID)
	out.TrafficSources = shuffled(w, c, listed(out.TrafficSources))
	out.TargetGroupARNs, out.LoadBalancerNames = listed(sourceIDs(targetSource, out.TrafficSources)), listed(sourceIDs(classicSource, out.TrafficSources))
	out.EnabledMetrics = shuffled(w, c, listed(out.EnabledMetrics))
	out.VPCZoneIdentifier = new(strings.Join(shuffled(w, c, strings.Split(*out.VPCZoneIdentifier, ",")), ","))
	out.SuspendedProcesses = listed(out.SuspendedProcesses)
	out.Instances = make([]astypes.Instance, 0, len(g.members))
	warm := 0
	for _, in := range g.everyone {
		switch {
		case !in.memberAt(m):
		case in.at(m).warm:
			warm++
		default:
			out.Instances = append(out.Instances, in.describeMember(m))
		}
	}
	shuffled(w, c, out.Instances)
	if out.WarmPoolConfiguration != nil {
		out.WarmPoolSize = new(int32(warm))
	}
	return out
}

func (in *instance) memberAt(m moment) bool {
	return in.known(m) && in.at(m).lifecycle != astypes.LifecycleStateTerminated
}

// describeMember shows the numbered version that the instance came from, even if its group names $Latest.
func (in *instance) describeMember(m moment) astypes.Instance {
	state := in.at(m)
	out := astypes.Instance{
		InstanceId: &in.id, InstanceType: &in.machine.name, AvailabilityZone: &in.zone, ImageId: optional(in.image),
		LifecycleState: state.lifecycle, ProtectedFromScaleIn: new(state.protected), HealthStatus: new("Healthy"),
		LaunchTemplate: in.template, LaunchConfigurationName: optional(in.configuration), AvailabilityZoneId: new(in.w.zoneID(in.zone)),
	}
	if state.warm {
		out.LifecycleState = "Warmed:" + state.lifecycle
	}
	if state.unhealthy {
		out.HealthStatus = new("Unhealthy")
	}
	return out
}

// describePolicies has the policy of managed scaling. No other is modelled.
func (w *World) describePolicies(_ *cloud.Call, in *autoscaling.DescribePoliciesInput) (*autoscaling.DescribePoliciesOutput, error) {
	out := &autoscaling.DescribePoliciesOutput{ScalingPolicies: []astypes.ScalingPolicy{}}
	for _, cl := range w.clusters.all {
		for _, a := range cl.cur.attachments {
			if g := a.provider.group; a.kind == attachmentScaling && !g.cur.gone && cmp.Or(str(in.AutoScalingGroupName), g.name) == g.name {
				out.ScalingPolicies = append(out.ScalingPolicies, astypes.ScalingPolicy{
					AutoScalingGroupName: &g.name, PolicyName: new("ECSManagedAutoScalingPolicy-" + a.id), PolicyType: new("TargetTrackingScaling"), Enabled: new(true),
				})
			}
		}
	}
	return out, nil
}
