package native

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// launchProperties are those whose change sets off a rolling or a replacing update (CloudFormation Template Reference,
// "UpdatePolicy attribute"). That the template of a mixed instances policy counts as LaunchTemplate does is assumed.
var launchProperties = []string{
	"LaunchConfigurationName", "LaunchTemplate", "MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification", "VPCZoneIdentifier", "PlacementGroup",
}

// WillReplace reports whether a group's UpdatePolicy turns an update into a replacement. r has the new properties and
// policies, and the id of the old group.
func (p Provider) WillReplace(r *Resource, previous map[string]any) bool {
	if !r.Policies.UpdatePolicy.AutoScalingReplacingUpdate.WillReplace || reflect.DeepEqual(previous, r.Properties) {
		return false
	}
	s := p.session(context.Background(), r, previous)
	group, _ := findGroup(s, s.ID) // The update reports a group that is gone.
	return s.changedAny(launchProperties...) || len(s.obsolete(group)) > 0
}

func (s *session) changedAny(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return !reflect.DeepEqual(at(s.previous, path), at(s.Properties, path)) })
}

// obsolete returns the instances that do not match the resource's properties. Other subnets or another placement group
// are assumed to make all obsolete, and their rollback those outside the zones that come back.
func (s *session) obsolete(group types.AutoScalingGroup) []string {
	var want autoscaling.UpdateAutoScalingGroupInput
	// Properties that do not decode are reported by the write.
	_, _ = decodeInput(s.Properties, reflect.ValueOf(&want).Elem(), []string{"LaunchConfigurationName", "LaunchTemplate", "MixedInstancesPolicy"})
	moved := s.changedAny("VPCZoneIdentifier", "PlacementGroup")
	return idsOf(group, func(in types.Instance) bool {
		misplaced := moved && (!s.RollingBack || !slices.Contains(group.AvailabilityZones, aws.ToString(in.AvailabilityZone)))
		return counts(in) && (misplaced || !launchedFrom(in, &want))
	})
}

func launchedFrom(in types.Instance, want *autoscaling.UpdateAutoScalingGroupInput) bool {
	if want.LaunchConfigurationName != nil {
		return aws.ToString(in.LaunchConfigurationName) == *want.LaunchConfigurationName
	}
	templates := []*types.LaunchTemplateSpecification{want.LaunchTemplate}
	if mixed := want.MixedInstancesPolicy; mixed != nil && mixed.LaunchTemplate != nil {
		templates = append(templates, mixed.LaunchTemplate.LaunchTemplateSpecification)
		for _, override := range mixed.LaunchTemplate.Overrides {
			templates = append(templates, override.LaunchTemplateSpecification)
		}
	}
	return in.LaunchTemplate != nil && slices.ContainsFunc(templates, func(t *types.LaunchTemplateSpecification) bool {
		if t == nil {
			return false
		}
		ref, version := aws.ToString(cmp.Or(t.LaunchTemplateId, t.LaunchTemplateName)), aws.ToString(t.Version)
		return (ref == *in.LaunchTemplate.LaunchTemplateId || ref == *in.LaunchTemplate.LaunchTemplateName) &&
			(version == *in.LaunchTemplate.Version || version == "" || strings.HasPrefix(version, "$"))
	})
}

func idsOf(group types.AutoScalingGroup, keep func(types.Instance) bool) []string {
	var ids []string
	for _, in := range group.Instances {
		if keep(in) {
			ids = append(ids, *in.InstanceId)
		}
	}
	return ids
}

func inService(in types.Instance) bool { return in.LifecycleState == types.LifecycleStateInService }

// counts reports whether an instance counts towards the desired capacity.
func counts(in types.Instance) bool {
	return inService(in) || strings.HasPrefix(string(in.LifecycleState), "Pending")
}
