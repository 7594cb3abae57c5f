package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// Configure writes a group's settings. Sizes are left out: Resize and PutBack write those.
type Configure struct {
	Settings autoscaling.UpdateAutoScalingGroupInput
	// Rolls says that the caller goes on to replace hosts, and to even out the zones, itself.
	Rolls bool
	// Rollback waives the risks: the settings are those that the group had.
	Rollback bool
}

// ChangesZones reports whether the change gives the group other subnets or zones, or another rule for balancing them.
func (c Configure) ChangesZones(g *group.Live) bool {
	differs := func(wanted, live []string) bool {
		return len(wanted) > 0 && !slices.Equal(slices.Sorted(slices.Values(wanted)), slices.Sorted(slices.Values(live)))
	}
	subnets := func(list *string) []string {
		return strings.FieldsFunc(aws.ToString(list), func(r rune) bool { return r == ',' || r == ' ' })
	}
	return differs(subnets(c.Settings.VPCZoneIdentifier), subnets(g.VPCZoneIdentifier)) || differs(c.Settings.AvailabilityZones, g.AvailabilityZones) ||
		differs(c.Settings.AvailabilityZoneIds, g.AvailabilityZoneIds) ||
		c.Settings.AvailabilityZoneDistribution != nil && followsReservations(c.Settings.AvailabilityZoneDistribution) != followsReservations(g.AvailabilityZoneDistribution)
}

// followsReservations reports whether the zones may stay uneven for the sake of Capacity Reservations.
func followsReservations(d *astypes.AvailabilityZoneDistribution) bool {
	return d != nil && d.CapacityDistributionStrategy == astypes.CapacityDistributionStrategyReservationsThenBalanced
}

// segments returns nil for a policy that leaves them out, and so keeps them.
func segments(policy *astypes.MixedInstancesPolicy) []astypes.DistributionSegment {
	if policy == nil || policy.InstancesDistribution == nil {
		return nil
	}
	return policy.InstancesDistribution.DistributionSegments
}

func sameSegment(a, b astypes.DistributionSegment) bool {
	return slices.Equal(a.TargetCapacityTypes, b.TargetCapacityTypes)
}

// replaces returns the setting for which Auto Scaling would replace hosts by itself, and how to change it safely.
func (c Configure) replaces(g *group.Live) (setting, advice string) {
	const protect = "give the group a capacity provider with ManagedDraining first, or replace it under a new AutoScalingGroupName"
	launches := c.Settings.MixedInstancesPolicy != nil || c.Settings.LaunchTemplate != nil || c.Settings.LaunchConfigurationName != nil
	switch {
	case c.ChangesZones(g) && !c.Rolls && !g.Suspended(group.Rebalance):
		return "subnets or zones", "Change them in an update of this resource, with RollingUpdate.Enabled true"
	case launches && onDemandShare(c.Settings.MixedInstancesPolicy, g.MixedInstancesPolicy) != onDemandShare(g.MixedInstancesPolicy, nil):
		// Auto Scaling API Reference, UpdateAutoScalingGroup.
		return "mix of On-Demand and Spot", "To change it, " + protect
	case (segments(c.Settings.MixedInstancesPolicy) != nil || launches && c.Settings.MixedInstancesPolicy == nil) &&
		!slices.EqualFunc(segments(c.Settings.MixedInstancesPolicy), segments(g.MixedInstancesPolicy), sameSegment):
		// They are purchasing options too.
		return "DistributionSegments", "To change them, " + protect
	}
	return "", ""
}

// onDemandShare returns the base and the percentage above it. What a policy leaves out keeps its earlier value.
func onDemandShare(policy, earlier *astypes.MixedInstancesPolicy) [2]int32 {
	share := [2]int32{0, 100}
	if policy == nil {
		return share
	}
	if earlier != nil {
		share = onDemandShare(earlier, nil)
	}
	if d := policy.InstancesDistribution; d != nil {
		share = [2]int32{*cmp.Or(d.OnDemandBaseCapacity, &share[0]), *cmp.Or(d.OnDemandPercentageAboveBaseCapacity, &share[1])}
	}
	if share[1] == 100 {
		share[0] = 0
	}
	return share
}

func (c Configure) observe(ctx context.Context, gt *Gate, view *View) (step.Result, error) {
	if setting, _ := c.replaces(view.Group); setting == "" || c.Rollback {
		return step.Done, nil
	}
	if c.unprotects(view.Group) {
		return step.Done, gt.observeDraining(ctx, view)
	}
	return step.Done, gt.observeExposure(ctx, view)
}

// unprotects reports whether the change turns off the scale-in protection of a group that has hosts.
func (c Configure) unprotects(g *group.Live) bool {
	wanted := c.Settings.NewInstancesProtectedFromScaleIn
	return wanted != nil && !*wanted && aws.ToBool(g.NewInstancesProtectedFromScaleIn) && len(g.Serving()) > 0
}

func (c Configure) risks(view *View) []Risk {
	setting, advice := c.replaces(view.Group)
	if setting == "" || !view.exposed() && (!c.unprotects(view.Group) || view.ManagedDraining) {
		return nil
	}
	return []Risk{{
		Cause: fmt.Sprintf("with the new %s, Auto Scaling would replace hosts of %s undrained: they would have neither scale-in "+
			"protection nor managed draining", setting, view.Group.Name),
		Advice: advice, Waived: c.Rollback,
	}}
}

func (c Configure) write(ctx context.Context, gt *Gate, view *View) error {
	if c.Rolls && len(view.Group.Members()) > 0 {
		if err := gt.Suspend(ctx, view.Group, group.Rebalance); err != nil {
			return err
		}
	}
	in := c.Settings
	in.AutoScalingGroupName, in.MinSize, in.MaxSize, in.DesiredCapacity = &view.Group.Name, nil, nil, nil
	_, err := gt.API.AutoScaling().UpdateAutoScalingGroup(ctx, &in)
	return err
}
