package provider

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// Settings are what can change in a provider, in the shape that templates give them.
type Settings struct {
	ManagedScaling               *types.ManagedScaling
	ManagedTerminationProtection types.ManagedTerminationProtection
	ManagedDraining              types.ManagedDraining
}

// FillIn gives every setting a value: an update keeps what it leaves out, so going back to a default takes an explicit
// value. The numbers are ECS's defaults (ECS API Reference, ManagedScaling). enabled is the default of scaling, and of
// termination protection where scaling is on.
func (s *Settings) FillIn(enabled bool) {
	scaling := types.ManagedScaling{Status: types.ManagedScalingStatusDisabled}
	if s.ManagedScaling != nil {
		scaling = *s.ManagedScaling
	}
	if enabled && s.ManagedScaling == nil || scaling.Status == "" {
		scaling.Status = types.ManagedScalingStatusEnabled
	}
	scaling.TargetCapacity = cmp.Or(scaling.TargetCapacity, aws.Int32(100))
	scaling.MinimumScalingStepSize = cmp.Or(scaling.MinimumScalingStepSize, aws.Int32(1))
	scaling.MaximumScalingStepSize = cmp.Or(scaling.MaximumScalingStepSize, aws.Int32(10000))
	scaling.InstanceWarmupPeriod = cmp.Or(scaling.InstanceWarmupPeriod, aws.Int32(300))
	s.ManagedScaling = &scaling

	protection := types.ManagedTerminationProtectionDisabled
	if enabled && s.Scales() {
		protection = types.ManagedTerminationProtectionEnabled
	}
	s.ManagedTerminationProtection = cmp.Or(s.ManagedTerminationProtection, protection)
	s.ManagedDraining = cmp.Or(s.ManagedDraining, types.ManagedDrainingEnabled)
}

// Scales reports whether managed scaling is on.
func (s Settings) Scales() bool {
	return s.ManagedScaling != nil && s.ManagedScaling.Status == types.ManagedScalingStatusEnabled
}

// AddsSpareHosts reports whether managed scaling may launch more hosts than there are tasks waiting.
func (s Settings) AddsSpareHosts() bool {
	return s.Scales() && (aws.ToInt32(s.ManagedScaling.TargetCapacity) != 100 || aws.ToInt32(s.ManagedScaling.MinimumScalingStepSize) > 1)
}

// Protects reports whether managed termination protection is on.
func (s Settings) Protects() bool {
	return s.ManagedTerminationProtection == types.ManagedTerminationProtectionEnabled
}

// NeverScalesIn is the refusal of managed scaling without termination protection, over a group that protects by default.
func NeverScalesIn(group string) string {
	return "the group " + group + " would never scale in, because it protects its hosts by default and only managed termination " +
		"protection lifts that: set ManagedTerminationProtection: ENABLED, or give the group ScaleIn: {Force: true} or " +
		"NewInstancesProtectedFromScaleIn: false"
}

// Check returns what is wrong with filled-in settings at path.
func (s Settings) Check(path ...string) []schema.Problem {
	var problems []schema.Problem
	add := func(cause string, rest ...string) {
		problems = append(problems, schema.Problem{Path: slices.Concat(path, rest), Cause: cause})
	}
	if s.Protects() && !s.Scales() {
		add("needs ManagedScaling with Status ENABLED", "ManagedTerminationProtection")
	}
	if *s.ManagedScaling.MinimumScalingStepSize > *s.ManagedScaling.MaximumScalingStepSize {
		add("is above MaximumScalingStepSize", "ManagedScaling", "MinimumScalingStepSize")
	}
	return problems
}
