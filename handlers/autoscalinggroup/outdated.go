package autoscalinggroup

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
)

// retyped is the span in which hosts were launched under instance type rules that have since changed. It serves where
// the new rules are no list of types to compare a host with: InstanceRequirements, or overrides that were removed.
type retyped struct {
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until"`
}

func (r *retyped) covers(launched time.Time) bool {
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

func (h *handler) noteRetyping() {
	if reflect.DeepEqual(h.Model.overrides(), h.Previous.overrides()) {
		return
	}
	span := &retyped{Until: h.Now()}
	if last := h.Memo.Retyped; h.Reverting() && last != nil {
		span.From = last.Until // The hosts from before the change that is being taken back are right again.
	}
	h.Memo.Retyped = span
}

// resolve returns a launch template's id and numbered version.
func (h *handler) resolve(ctx context.Context, spec *types.LaunchTemplateSpecification) (*types.LaunchTemplateSpecification, error) {
	out, err := h.API.EC2().DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: spec.LaunchTemplateId, LaunchTemplateName: spec.LaunchTemplateName, Versions: []string{aws.ToString(spec.Version)},
	})
	if err != nil && !strings.Contains(awsapi.Explain(err).Message, "InvalidLaunchTemplate") {
		return nil, err
	}
	if err != nil || len(out.LaunchTemplateVersions) == 0 {
		return nil, fault.Invalid("the launch template %s%s has no version %s: create it, or correct the reference",
			aws.ToString(spec.LaunchTemplateId), aws.ToString(spec.LaunchTemplateName), aws.ToString(spec.Version))
	}
	v := out.LaunchTemplateVersions[0]
	return &types.LaunchTemplateSpecification{
		LaunchTemplateId: v.LaunchTemplateId, Version: aws.String(strconv.FormatInt(aws.ToInt64(v.VersionNumber), 10)),
	}, nil
}

// target is what a host must match.
type target struct {
	model     *Model
	templates []*types.LaunchTemplateSpecification
	machines  map[string]group.Machine
	retyped   *retyped
}

// classify splits the serving instances into those that match the template and those that do not. It goes by the
// template and not by the group's settings, which a stale read may show as they were.
func (h *handler) classify(ctx context.Context, g *group.Live) (current, outdated []types.Instance, err error) {
	serving := g.Serving()
	if len(serving) == 0 {
		return nil, nil, nil
	}
	t := target{model: h.Model, retyped: h.Memo.Retyped}
	for _, template := range h.Model.templates() {
		spec := template.LaunchTemplateSpecification
		if strings.HasPrefix(aws.ToString(spec.Version), "$") {
			if spec, err = h.resolve(ctx, spec); err != nil {
				return nil, nil, err
			}
		}
		t.templates = append(t.templates, spec)
	}
	var base time.Time
	if h.Reverting() {
		// A rollback undoes the update. It does not replace what that found outdated, and failed to replace.
		base = h.Record().Operation.Base.Truncate(time.Second)
	}
	candidates := slices.DeleteFunc(slices.Clone(serving), func(i types.Instance) bool { return base.IsZero() && !t.madeFrom(i) })
	if t.machines, err = group.Machines(ctx, h.API, group.IDs(candidates)); err != nil {
		return nil, nil, err
	}
	for _, instance := range serving {
		launched := t.machines[*instance.InstanceId].Launched
		// Rebalancing would take an unprotected host from outside the group's zones, undrained.
		spared := !launched.IsZero() && launched.Before(base) && (t.placed(instance) || aws.ToBool(instance.ProtectedFromScaleIn))
		if spared || t.madeFrom(instance) && t.placed(instance) && t.typed(instance) {
			current = append(current, instance)
		} else {
			outdated = append(outdated, instance)
		}
	}
	return current, outdated, nil
}

func (t target) madeFrom(i types.Instance) bool {
	if name := t.model.LaunchConfigurationName; name != nil {
		return aws.ToString(i.LaunchConfigurationName) == *name
	}
	has := i.LaunchTemplate
	return has != nil && slices.ContainsFunc(t.templates, func(want *types.LaunchTemplateSpecification) bool {
		same := func(a, b *string) bool { return a != nil && aws.ToString(a) == aws.ToString(b) }
		version := strings.TrimLeft(aws.ToString(want.Version), "0")
		return (same(want.LaunchTemplateId, has.LaunchTemplateId) || same(want.LaunchTemplateName, has.LaunchTemplateName)) && same(&version, has.Version)
	})
}

// placed counts an instance that EC2 does not show yet as rightly placed: it has only just been launched.
func (t target) placed(i types.Instance) bool {
	allowed := func(list []string, value string) bool {
		return len(list) == 0 || value == "" || slices.Contains(list, value)
	}
	return allowed(t.model.VPCZoneIdentifier, t.machines[*i.InstanceId].Subnet) && allowed(t.model.AvailabilityZones, aws.ToString(i.AvailabilityZone))
}

func (t target) typed(i types.Instance) bool {
	if listed := t.model.listedTypes(); listed != nil {
		return i.InstanceType == nil || slices.Contains(listed, *i.InstanceType)
	}
	return !t.retyped.covers(t.machines[*i.InstanceId].Launched)
}
