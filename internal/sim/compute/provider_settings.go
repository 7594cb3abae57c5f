package compute

import (
	"cmp"
	"slices"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// providerSettings are the three settings of a group-backed provider that can
// be updated. No member of scaling is nil.
type providerSettings struct {
	scaling    ecstypes.ManagedScaling
	protection ecstypes.ManagedTerminationProtection
	draining   ecstypes.ManagedDraining
}

// defaultSettings are those of the ECS API Reference, ManagedScaling and AutoScalingGroupProvider.
func defaultSettings() providerSettings {
	return providerSettings{
		scaling: ecstypes.ManagedScaling{
			Status: ecstypes.ManagedScalingStatusDisabled, TargetCapacity: new(int32(100)),
			MinimumScalingStepSize: new(int32(1)), MaximumScalingStepSize: new(int32(10000)),
			InstanceWarmupPeriod: new(int32(300)),
		},
		protection: ecstypes.ManagedTerminationProtectionDisabled,
		draining:   ecstypes.ManagedDrainingEnabled,
	}
}

func (s providerSettings) scales() bool {
	return s.scaling.Status == ecstypes.ManagedScalingStatusEnabled
}

func (s providerSettings) protects() bool {
	return s.protection == ecstypes.ManagedTerminationProtectionEnabled
}

func (s providerSettings) drains() bool { return s.draining == ecstypes.ManagedDrainingEnabled }

func (s providerSettings) wants(attachmentKind string) bool {
	if attachmentKind == attachmentScaling {
		return s.scales()
	}
	return s.drains()
}

func (s providerSettings) describe(g *group) *ecstypes.AutoScalingGroupProvider {
	return &ecstypes.AutoScalingGroupProvider{
		AutoScalingGroupArn: &g.arn, ManagedScaling: &s.scaling, ManagedTerminationProtection: s.protection, ManagedDraining: s.draining,
	}
}

// merged keeps each setting that a change leaves out (aws/aws-emulator-evaluation-suite,
// ecs/capacity_provider_update_changes_managed_scaling). Members left out inside
// managedScaling are assumed to return to their defaults.
func (s providerSettings) merged(w *World, change ecstypes.AutoScalingGroupProviderUpdate) providerSettings {
	s.protection = cmp.Or(change.ManagedTerminationProtection, s.protection)
	s.draining = cmp.Or(change.ManagedDraining, s.draining)
	if in := change.ManagedScaling; in != nil {
		base := defaultSettings().scaling
		if w.gw.Quirk(QuirkScalingMembersKept) {
			base = s.scaling
		}
		s.scaling = ecstypes.ManagedScaling{
			Status:                 cmp.Or(in.Status, base.Status),
			TargetCapacity:         cmp.Or(in.TargetCapacity, base.TargetCapacity),
			MinimumScalingStepSize: cmp.Or(in.MinimumScalingStepSize, base.MinimumScalingStepSize),
			MaximumScalingStepSize: cmp.Or(in.MaximumScalingStepSize, base.MaximumScalingStepSize),
			InstanceWarmupPeriod:   cmp.Or(in.InstanceWarmupPeriod, base.InstanceWarmupPeriod),
		}
	}
	return s
}

// check applies the ranges of the ECS API Reference, ManagedScaling. The refusal of
// an unprotected group is from hashicorp/terraform-provider-aws#11338.
func (s providerSettings) check(g *group) error {
	const badProtection = "The managed termination protection setting for the capacity provider is invalid. " +
		"To enable managed termination protection for a capacity provider, "
	least, most := *s.scaling.MinimumScalingStepSize, *s.scaling.MaximumScalingStepSize
	switch {
	case !slices.Contains(s.scaling.Status.Values(), s.scaling.Status),
		!slices.Contains(s.protection.Values(), s.protection), !slices.Contains(s.draining.Values(), s.draining):
		return clientError("The specified setting is invalid. Specify ENABLED or DISABLED and try again.")
	case !within(*s.scaling.TargetCapacity, 1, 100):
		return clientError("The managed scaling target capacity value is invalid. Specify a value between 1 and 100 and try again.")
	case !within(least, 1, most) || most > 10000:
		return clientError("The minimum or maximum scaling step size value is invalid. Specify values between 1 and 10000 and try again.")
	case !within(*s.scaling.InstanceWarmupPeriod, 0, 10000):
		return clientError("The instance warmup period value is invalid. Specify a value between 0 and 10000 and try again.")
	case s.protects() && !s.scales():
		return clientError(badProtection + "managed scaling must be enabled.")
	case s.protects() && !g.cur.protectsNew() && !g.w.gw.Quirk(QuirkUnprotectedGroupAccepted):
		return clientError(badProtection + "the Auto Scaling group must have instance protection from scale in enabled.")
	}
	return nil
}
