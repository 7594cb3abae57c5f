package autoscalinggroup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet"
)

func check(m *Model) []schema.Problem {
	problems := slices.Concat(m.checkSizes(), m.checkLaunch(), m.renewal().Window.check(), m.checkProcesses(), tags.Check(m.Tags, "Tags"))
	if own := m.CapacityProvider; own != nil {
		problems = slices.Concat(problems, own.Check("CapacityProvider"), tags.Check(own.Tags, "CapacityProvider", "Tags"))
		if own.Protects() && !*m.NewInstancesProtectedFromScaleIn {
			problems = append(problems, resource.Problem("must be true while CapacityProvider.ManagedTerminationProtection is ENABLED",
				"NewInstancesProtectedFromScaleIn"))
		}
	}
	var names []string
	for i, hook := range m.LifecycleHookSpecificationList {
		name := aws.ToString(hook.LifecycleHookName)
		if name == fleet.ManagedHook || slices.Contains(names, name) {
			problems = append(problems, resource.Problem("is taken: choose another name",
				"LifecycleHookSpecificationList", strconv.Itoa(i), "LifecycleHookName"))
		}
		names = append(names, name)
	}
	if lifetime := aws.ToInt32(m.MaxInstanceLifetime); lifetime != 0 && lifetime < 86400 {
		problems = append(problems, resource.Problem("must be 0, or at least 86400 seconds", "MaxInstanceLifetime"))
	}
	return problems
}

// checkStrict refuses what the native type does too (CloudFormation Template Reference, "AWS::AutoScaling::AutoScalingGroup
// LaunchTemplateSpecification").
func checkStrict(m *Model) (problems []schema.Problem) {
	for _, t := range m.templates() {
		if strings.HasPrefix(aws.ToString(t.Version), "$") {
			problems = append(problems, resource.Problem("$Latest and $Default are refused, because a new version would then replace no host "+
				"until some later update replaced them all: use !GetAtt of the launch template's LatestVersionNumber", append(slices.Clone(t.path), "Version")...))
		}
	}
	return problems
}

func (m *Model) checkSizes() []schema.Problem {
	switch desired := m.DesiredCapacity; {
	case m.DesiredCapacityType != nil && *m.DesiredCapacityType != units:
		return []schema.Problem{resource.Problem("must be units, because ECS's capacity providers and this type's drains count hosts", "DesiredCapacityType")}
	case m.MinSize > m.MaxSize:
		return []schema.Problem{resource.Problem("is above MaxSize", "MinSize")}
	case desired != nil && (*desired < m.MinSize || *desired > m.MaxSize):
		return []schema.Problem{resource.Problem("must lie between MinSize and MaxSize", "DesiredCapacity")}
	}
	return nil
}

func (m *Model) checkLaunch() []schema.Problem {
	var problems []schema.Problem
	sources := slices.DeleteFunc([]bool{m.LaunchTemplate != nil, m.LaunchConfigurationName != nil, m.MixedInstancesPolicy != nil},
		func(given bool) bool { return !given })
	if len(sources) != 1 {
		problems = append(problems, resource.Problem("give exactly one of LaunchTemplate, MixedInstancesPolicy and LaunchConfigurationName", "LaunchTemplate"))
	}
	if len(m.AvailabilityZones) > 0 && len(m.AvailabilityZoneIDs) > 0 {
		problems = append(problems, resource.Problem("give either this or AvailabilityZones", "AvailabilityZoneIds"))
	}
	if len(m.VPCZoneIdentifier)+len(m.AvailabilityZones)+len(m.AvailabilityZoneIDs) == 0 {
		problems = append(problems, resource.Problem("give the subnets here, or AvailabilityZones for a default VPC", "VPCZoneIdentifier"))
	}
	for _, template := range m.templates() {
		if (template.LaunchTemplateId == nil) == (template.LaunchTemplateName == nil) {
			problems = append(problems, resource.Problem("give exactly one of LaunchTemplateId and LaunchTemplateName", template.path...))
		}
	}
	return problems
}
