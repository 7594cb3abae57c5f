package autoscalinggroup

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// settings returns the write that gives a group the model's settings. It has no size.
func (m *Model) settings() *autoscaling.UpdateAutoScalingGroupInput {
	in := &autoscaling.UpdateAutoScalingGroupInput{
		AvailabilityZones: slices.Sorted(slices.Values(m.AvailabilityZones)),
		LaunchTemplate:    m.LaunchTemplate, LaunchConfigurationName: m.LaunchConfigurationName, MixedInstancesPolicy: m.MixedInstancesPolicy,
		CapacityRebalance: m.CapacityRebalance, CapacityReservationSpecification: m.CapacityReservationSpecification,
		DefaultCooldown: m.Cooldown, DefaultInstanceWarmup: m.DefaultInstanceWarmup, DeletionProtection: m.DeletionProtection,
		HealthCheckType: m.HealthCheckType, HealthCheckGracePeriod: m.HealthCheckGracePeriod,
		InstanceMaintenancePolicy: m.InstanceMaintenancePolicy, MaxInstanceLifetime: m.MaxInstanceLifetime,
		NewInstancesProtectedFromScaleIn: m.NewInstancesProtectedFromScaleIn, PlacementGroup: m.PlacementGroup,
		ServiceLinkedRoleARN: m.ServiceLinkedRoleARN, TerminationPolicies: m.TerminationPolicies,
		AvailabilityZoneIds: slices.Sorted(slices.Values(m.AvailabilityZoneIDs)), AvailabilityZoneDistribution: m.AvailabilityZoneDistribution,
		AvailabilityZoneImpairmentPolicy: m.AvailabilityZoneImpairmentPolicy, SkipZonalShiftValidation: m.SkipZonalShiftValidation,
		InstanceLifecyclePolicy: m.InstanceLifecyclePolicy, DesiredCapacityType: m.DesiredCapacityType,
	}
	if len(m.VPCZoneIdentifier) > 0 {
		in.VPCZoneIdentifier = aws.String(strings.Join(slices.Sorted(slices.Values(m.VPCZoneIdentifier)), ","))
	}
	return in
}

// settingsOf returns the group's settings that one call writes. A setting that is off has the value that turns it off.
func settingsOf(g *group.Live) *Model {
	m := &Model{
		VPCZoneIdentifier: splitCommas(aws.ToString(g.VPCZoneIdentifier)), AvailabilityZones: g.AvailabilityZones,
		LaunchTemplate: g.LaunchTemplate, LaunchConfigurationName: g.LaunchConfigurationName, MixedInstancesPolicy: g.MixedInstancesPolicy,
		CapacityRebalance: g.CapacityRebalance, CapacityReservationSpecification: g.CapacityReservationSpecification,
		Cooldown: g.DefaultCooldown, DefaultInstanceWarmup: g.DefaultInstanceWarmup, DeletionProtection: g.DeletionProtection,
		HealthCheckType: aws.String(healthChecks(aws.ToString(g.HealthCheckType))), HealthCheckGracePeriod: g.HealthCheckGracePeriod,
		InstanceMaintenancePolicy: g.InstanceMaintenancePolicy, MaxInstanceLifetime: g.MaxInstanceLifetime,
		NewInstancesProtectedFromScaleIn: cmp.Or(g.NewInstancesProtectedFromScaleIn, aws.Bool(false)),
		PlacementGroup:                   g.PlacementGroup, ServiceLinkedRoleARN: g.ServiceLinkedRoleARN, TerminationPolicies: g.TerminationPolicies,
		AvailabilityZoneIDs: g.AvailabilityZoneIds, AvailabilityZoneDistribution: g.AvailabilityZoneDistribution,
		AvailabilityZoneImpairmentPolicy: g.AvailabilityZoneImpairmentPolicy, InstanceLifecyclePolicy: g.InstanceLifecyclePolicy,
		DesiredCapacityType: cmp.Or(g.DesiredCapacityType, aws.String(units)),
	}
	return m.withResets(everySetting(g), g)
}

// everySetting returns each optional setting with the value that a group has without it (Auto Scaling API Reference,
// UpdateAutoScalingGroup).
func everySetting(g *group.Live) *Model {
	role, _ := arn.Parse(g.ARN)
	role.Service, role.Region, role.Resource = "iam", "", "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"
	return &Model{
		CapacityRebalance:                aws.Bool(false),
		CapacityReservationSpecification: &types.CapacityReservationSpecification{CapacityReservationPreference: types.CapacityReservationPreferenceDefault},
		Cooldown:                         aws.Int32(300),
		DefaultInstanceWarmup:            aws.Int32(-1),
		DeletionProtection:               types.DeletionProtectionNone,
		HealthCheckType:                  aws.String("EC2"),
		HealthCheckGracePeriod:           aws.Int32(0),
		InstanceMaintenancePolicy:        &types.InstanceMaintenancePolicy{MinHealthyPercentage: aws.Int32(-1), MaxHealthyPercentage: aws.Int32(-1)},
		MaxInstanceLifetime:              aws.Int32(0),
		PlacementGroup:                   aws.String(""),
		ServiceLinkedRoleARN:             aws.String(role.String()),
		TerminationPolicies:              []string{"Default"},
		InstanceLifecyclePolicy:          retainsNothing(),
		AvailabilityZoneDistribution:     &types.AvailabilityZoneDistribution{CapacityDistributionStrategy: types.CapacityDistributionStrategyBalancedBestEffort},
		AvailabilityZoneImpairmentPolicy: &types.AvailabilityZoneImpairmentPolicy{
			ZonalShiftEnabled: aws.Bool(false), ImpairedZoneHealthCheckBehavior: types.ImpairedZoneHealthCheckBehaviorReplaceUnhealthy,
		},
	}
}

// withResets returns the model with an explicit default for each setting that the earlier model had and it has not.
// An update keeps whatever it does not name.
func (m *Model) withResets(earlier *Model, g *group.Live) *Model {
	next := resetRemoved(m, earlier, everySetting(g))
	if mixed, was := m.MixedInstancesPolicy, earlier.MixedInstancesPolicy; mixed != nil && was != nil {
		policy, launch := *mixed, *mixed.LaunchTemplate
		if policy.LaunchTemplate = &launch; len(launch.Overrides) == 0 && len(earlier.overrides()) > 0 {
			launch.Overrides = []types.LaunchTemplateOverrides{}
		}
		if was.InstancesDistribution != nil {
			policy.InstancesDistribution = resetRemoved(cmp.Or(mixed.InstancesDistribution, &types.InstancesDistribution{}),
				was.InstancesDistribution, m.defaultDistribution())
		}
		next.MixedInstancesPolicy = &policy
	}
	return next
}

func (m *Model) defaultDistribution() *types.InstancesDistribution {
	onDemand := "prioritized"
	if m.selectsByAttribute() {
		onDemand = "lowest-price"
	}
	return &types.InstancesDistribution{
		OnDemandAllocationStrategy: &onDemand, OnDemandBaseCapacity: aws.Int32(0), OnDemandPercentageAboveBaseCapacity: aws.Int32(100),
		SpotAllocationStrategy: aws.String("lowest-price"), SpotMaxPrice: aws.String(""), DistributionSegments: []types.DistributionSegment{},
	}
}

func (m *Model) selectsByAttribute() bool {
	return slices.ContainsFunc(m.overrides(), func(o types.LaunchTemplateOverrides) bool { return o.InstanceRequirements != nil })
}

// resetRemoved returns a copy of now in which each field that is unset there, and was set before, has its default.
func resetRemoved[T any](now, before, defaults *T) *T {
	next := *now
	to, was, from := reflect.ValueOf(&next).Elem(), reflect.ValueOf(before).Elem(), reflect.ValueOf(defaults).Elem()
	for i := range to.NumField() {
		field := to.Field(i)
		unset := field.IsZero() || field.Kind() == reflect.Slice && field.Len() == 0
		if unset && !was.Field(i).IsZero() && !from.Field(i).IsZero() {
			field.Set(from.Field(i))
		}
	}
	return &next
}

// configure writes everything about the group but its sizes.
func (h *handler) configure(ctx context.Context, g *group.Live) (step.Result, error) {
	change, live := h.configuration(g), settingsOf(g)
	live.SkipZonalShiftValidation = h.Model.SkipZonalShiftValidation // AWS does not keep it.
	if !reflect.DeepEqual(h.Model.settings(), h.Previous.settings()) || !resource.Covers(&change.Settings, live.settings()) {
		h.Memo.ZonesChanged = h.Memo.ZonesChanged || change.Rolls && change.ChangesZones(g) && len(g.Members()) > 0
		if span := h.Memo.TypeChange; span != nil && h.changesTypes() {
			span.Until = h.Now()
		}
		if err := h.gate.Make(ctx, g, change); err != nil {
			return step.Done, err
		}
	}
	if err := h.protectForProvider(ctx, g); err != nil {
		return step.Done, err
	}
	return h.attach(ctx, g)
}

// configuration returns the change that gives the group the template's settings.
func (h *handler) configuration(g *group.Live) fleet.Configure {
	change := fleet.Configure{Settings: *h.Model.withResets(h.Previous, g).settings()}
	if change.Settings.MaxInstanceLifetime != nil {
		// The steward enforces it. Auto Scaling would take unprotected hosts first, with no check, window or canary.
		change.Settings.MaxInstanceLifetime = aws.Int32(0)
	}
	if h.Action == resource.Update {
		change.Rolls = *h.Model.rolling().Enabled && (h.launchChanged() || change.ChangesZones(g))
		change.Rollback = h.rollsBack()
	}
	return change
}

// launchChanged reports whether the template has changed what new hosts are made from, or where.
func (h *handler) launchChanged() bool {
	launch := func(m *Model) []any {
		in := m.settings()
		return []any{in.LaunchTemplate, in.LaunchConfigurationName, in.MixedInstancesPolicy, in.VPCZoneIdentifier, in.AvailabilityZones, in.AvailabilityZoneIds}
	}
	return !reflect.DeepEqual(launch(h.Model), launch(h.Previous))
}
