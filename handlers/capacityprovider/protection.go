package capacityprovider

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// A group of our own type protects its hosts by default, and only managed termination protection lifts that from the idle
// ones. So it is the default there. Create settles that, and the memo keeps it: no later update changes how a group scales.

// settingsOf returns a model's settings as they are sent to ECS.
func (h *handler) settingsOf(m *Model) provider.Settings {
	block := m.AutoScalingGroupProvider
	if block.leavesProtection() && h.Memo.ProtectsByDefault {
		block.ManagedTerminationProtection = types.ManagedTerminationProtectionEnabled
	}
	return block.Settings
}

// leavesProtection reports whether the template has managed scaling, and says nothing of termination protection.
func (p GroupProvider) leavesProtection() bool { return p.protectionUnset && p.Scales() }

// reliesOnECS reports whether the group is of our own type and protects its hosts.
func (h *handler) reliesOnECS(ctx context.Context, g *group.Live) (bool, error) {
	owner, err := resource.GroupRecord(ctx, h.API, g.Name)
	return err == nil && owner.Owns() && aws.ToBool(g.NewInstancesProtectedFromScaleIn), err
}

// reviewDefault keeps the default from switching protection on over a group that no longer allows it, or off in an adoption.
func (h *handler) reviewDefault(ctx context.Context, live *provider.Live) error {
	if !h.Model.AutoScalingGroupProvider.leavesProtection() || h.Memo.ProtectsByDefault && live.Settings.Protects() {
		return nil
	}
	g, err := group.Find(ctx, h.API, h.groupName())
	if err != nil || g == nil {
		return err
	}
	relies, err := h.reliesOnECS(ctx, g)
	if err != nil {
		return err
	}
	adopting := h.Action == resource.Create
	h.Memo.ProtectsByDefault = relies && (h.Memo.ProtectsByDefault || adopting && live.Settings.Protects())
	return nil
}

func scalesUnprotected(s provider.Settings) bool { return s.Scales() && !s.Protects() }

// checkScaleIn refuses to go from the settings before to ones under which a group of our own type could only grow. Where
// that is so already, or the group's template asks for the protection, it only tells.
func (h *handler) checkScaleIn(ctx context.Context, before provider.Settings) (step.Result, error) {
	if !scalesUnprotected(h.settings()) {
		return step.Done, nil
	}
	owner, err := resource.GroupRecord(ctx, h.API, h.groupName())
	if err != nil || !owner.Owns() {
		return step.Done, err
	}
	scaleIn, _ := owner.Model["ScaleIn"].(map[string]any)
	protects := owner.Model["NewInstancesProtectedFromScaleIn"]
	if protects == false || scaleIn["Force"] == true || owner.Model["MinSize"] == owner.Model["MaxSize"] {
		return step.Done, nil
	}
	if protects == nil && !scalesUnprotected(before) {
		back, err := h.RollingBack(ctx)
		if err != nil {
			return step.Done, err
		}
		if !back {
			return step.Done, fault.Invalid("%s", provider.NeverScalesIn(h.groupName()))
		}
	}
	return h.Note(ctx, "the group %s protects its hosts and nothing lifts that, so it cannot scale in: set "+
		"ManagedTerminationProtection: ENABLED, or give the group ScaleIn: {Force: true}", h.groupName()), nil
}
