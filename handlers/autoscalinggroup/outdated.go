package autoscalinggroup

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/launchtemplate"
	"cfn-ecs-capacity/internal/engine/step"
)

// typeChange is the span in which hosts were launched under instance type rules that have since changed. It serves where
// the new rules are no list of types to compare a host with: InstanceRequirements, or overrides that were removed.
type typeChange struct {
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until"`
}

func (r *typeChange) covers(launched time.Time) bool {
	return r != nil && !launched.IsZero() && !launched.Before(r.From) && launched.Before(r.Until)
}

// listedTypes returns the instance types that the model allows, or nil if it does not list them.
func (m *Model) listedTypes() []string {
	var names []string
	for _, override := range m.overrides() {
		if override.InstanceType == nil {
			return nil
		}
		names = append(names, *override.InstanceType)
	}
	return names
}

func (h *handler) changesTypes() bool {
	return !reflect.DeepEqual(h.Model.overrides(), h.Previous.overrides())
}

func (h *handler) noteTypeChange() {
	if operation, last := h.Record().Operation, h.Memo.TypeChange; operation.Idle && last != nil && h.Reverting() && !last.Until.Before(operation.Base) {
		h.Memo.TypeChange = nil // The update that noted it was refused before it wrote.
	}
	if !h.changesTypes() {
		return
	}
	span := &typeChange{Until: h.Now()}
	if last := h.Memo.TypeChange; h.Reverting() && last != nil {
		span.From = last.Until // The hosts from before the change that is being taken back are right again.
	}
	h.Memo.TypeChange = span
}

// versionOf returns a version of a launch template, or nil if EC2 does not have it.
func (h *handler) versionOf(ctx context.Context, spec *types.LaunchTemplateSpecification) (*ec2types.LaunchTemplateVersion, error) {
	ref := launchtemplate.Ref{ID: aws.ToString(spec.LaunchTemplateId), Version: aws.ToString(spec.Version)}
	if ref.ID == "" {
		ref.Name = aws.ToString(spec.LaunchTemplateName)
	}
	if version, read := h.versions[ref]; read {
		return version, nil
	}
	version, err := launchtemplate.Find(ctx, h.API, ref)
	if err == nil {
		h.versions[ref] = version
	}
	return version, err
}

// target is what a host must match.
type target struct {
	model, previous *Model
	ec2Instances    map[string]group.EC2Instance
	typeChange      *typeChange
}

// classify splits instances into those that match the template and those that do not. It goes by the template and not by
// the group's settings, which a stale read may show as they were.
func (h *handler) classify(ctx context.Context, instances []types.Instance) (current, outdated []types.Instance, err error) {
	if b := h.batch(); b != nil {
		current, outdated = b.split(instances)
		return current, outdated, nil
	}
	var base time.Time
	if h.Reverting() {
		// A rollback undoes the update. It does not replace what that found outdated, and failed to replace.
		base = h.Record().Operation.Base.Truncate(time.Second)
	}
	same, t := map[string]bool{}, target{model: h.Model, previous: h.Previous, typeChange: h.Memo.TypeChange}
	for _, instance := range instances {
		if same[*instance.InstanceId], err = h.sameLaunchData(ctx, instance); err != nil {
			return nil, nil, err
		}
	}
	candidates := slices.DeleteFunc(group.IDs(instances), func(id string) bool { return base.IsZero() && !same[id] })
	if t.ec2Instances, err = group.EC2Instances(ctx, h.API, candidates); err != nil {
		return nil, nil, err
	}
	for _, instance := range instances {
		launched := t.ec2Instances[*instance.InstanceId].Launched
		// Rebalancing would take an unprotected host from outside the group's zones, undrained.
		exempt := !launched.IsZero() && launched.Before(base) && (t.inZone(instance) || aws.ToBool(instance.ProtectedFromScaleIn))
		if exempt || same[*instance.InstanceId] && t.inZone(instance) && t.hasType(instance) && t.hasImage(instance) {
			current = append(current, instance)
		} else {
			outdated = append(outdated, instance)
		}
	}
	return current, outdated, nil
}

// sameLaunchData reports whether the instance was launched from what the template names, or from a version with the same data.
func (h *handler) sameLaunchData(ctx context.Context, i types.Instance) (bool, error) {
	if name := h.Model.LaunchConfigurationName; name != nil || i.LaunchTemplate == nil {
		return name != nil && aws.ToString(i.LaunchConfigurationName) == *name, nil
	}
	templates := h.Model.templates()
	if slices.ContainsFunc(templates, func(t template) bool { return t.names(i.LaunchTemplate) }) {
		return true, nil
	}
	has, err := h.versionOf(ctx, i.LaunchTemplate)
	if err != nil || has == nil {
		return false, err
	}
	for _, t := range templates {
		wanted, err := h.versionOf(ctx, t.LaunchTemplateSpecification)
		if err != nil || wanted != nil && reflect.DeepEqual(wanted.LaunchTemplateData, has.LaunchTemplateData) {
			return err == nil, err
		}
	}
	return false, nil
}

func (t template) names(has *types.LaunchTemplateSpecification) bool {
	same := func(a, b *string) bool { return a != nil && aws.ToString(a) == aws.ToString(b) }
	version := strings.TrimLeft(aws.ToString(t.Version), "0")
	return (same(t.LaunchTemplateId, has.LaunchTemplateId) || same(t.LaunchTemplateName, has.LaunchTemplateName)) && same(&version, has.Version)
}

// inZone counts an instance that EC2 does not show yet as rightly placed: it has only just been launched.
func (t target) inZone(i types.Instance) bool {
	allowed := func(list []string, value string) bool {
		return len(list) == 0 || value == "" || slices.Contains(list, value)
	}
	return allowed(t.model.VPCZoneIdentifier, t.ec2Instances[*i.InstanceId].Subnet) && allowed(t.model.AvailabilityZones, aws.ToString(i.AvailabilityZone)) &&
		allowed(t.model.AvailabilityZoneIDs, aws.ToString(i.AvailabilityZoneId))
}

func (t target) hasType(i types.Instance) bool {
	if listed := t.model.listedTypes(); listed != nil {
		return i.InstanceType == nil || slices.Contains(listed, *i.InstanceType)
	}
	return !t.typeChange.covers(t.ec2Instances[*i.InstanceId].Launched)
}

// hasImage reports whether an override that could have launched the instance gives it the image that it has. An override
// that has lost its ImageId outdates the hosts that had that image then: the launch template may have the same one.
func (t target) hasImage(i types.Instance) bool {
	described := t.ec2Instances[*i.InstanceId]
	its := func(m *Model) []types.LaunchTemplateOverrides {
		return slices.DeleteFunc(slices.Clone(m.overrides()), func(o types.LaunchTemplateOverrides) bool {
			return o.InstanceType != nil && *o.InstanceType != aws.ToString(i.InstanceType)
		})
	}
	gives := func(o types.LaunchTemplateOverrides) bool { return aws.ToString(o.ImageId) == described.Image }
	lost := t.typeChange.covers(described.Launched) && slices.ContainsFunc(its(t.previous), gives)
	return described.Image == "" || len(its(t.model)) == 0 ||
		slices.ContainsFunc(its(t.model), func(o types.LaunchTemplateOverrides) bool { return gives(o) || o.ImageId == nil && !lost })
}

// noteStandby names the outdated hosts that a roll leaves alone: someone has set them aside on purpose.
func (h *handler) noteStandby(ctx context.Context, g *group.Live) (step.Result, error) {
	const mostNamed = 10
	_, outdated, err := h.classify(ctx, slices.DeleteFunc(g.Members(), func(i types.Instance) bool { return !group.InStandby(i) }))
	if err != nil || len(outdated) == 0 {
		return step.Done, err
	}
	return h.Note(ctx, "hosts in standby or retained do not match the template and are not replaced (%d, such as %s): terminate them, or return "+
		"those in standby to service and update again", len(outdated), strings.Join(group.IDs(outdated[:min(len(outdated), mostNamed)]), ", ")), nil
}
