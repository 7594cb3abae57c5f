package autoscalinggroup

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
)

func hooksByName(hooks []types.LifecycleHookSpecification) map[string]types.LifecycleHookSpecification {
	byName := map[string]types.LifecycleHookSpecification{}
	for _, hook := range hooks {
		byName[aws.ToString(hook.LifecycleHookName)] = hook
	}
	return byName
}

func (h *handler) hooks(ctx context.Context) (map[string]types.LifecycleHookSpecification, error) {
	found, err := group.Hooks(ctx, h.API, h.name)
	if err != nil {
		return nil, err
	}
	hooks := make([]types.LifecycleHookSpecification, len(found))
	for i, hook := range found {
		hooks[i] = types.LifecycleHookSpecification{
			LifecycleHookName: hook.LifecycleHookName, LifecycleTransition: hook.LifecycleTransition, DefaultResult: hook.DefaultResult,
			HeartbeatTimeout: hook.HeartbeatTimeout, NotificationMetadata: hook.NotificationMetadata,
			NotificationTargetARN: hook.NotificationTargetARN, RoleARN: hook.RoleARN,
		}
	}
	return hooksByName(hooks), nil
}

func (h *handler) syncHooks(ctx context.Context, g *group.Live) error {
	wanted, earlier := hooksByName(h.Model.LifecycleHookSpecificationList), hooksByName(h.Previous.LifecycleHookSpecificationList)
	if len(wanted)+len(earlier) == 0 {
		return nil
	}
	live, err := h.hooks(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		// A put keeps the members that it leaves out, so a hook that loses one is made anew.
		hook, kept := wanted[name]
		if has, exists := live[name]; exists && (!kept || losesMember(earlier[name], hook) && losesMember(has, hook)) {
			if err := h.gate.DeleteHook(ctx, g, name); err != nil {
				return err
			}
			delete(live, name)
		}
	}
	for _, hook := range h.Model.LifecycleHookSpecificationList {
		if resource.Covers(hook, live[*hook.LifecycleHookName]) {
			continue
		}
		_, err := h.API.AutoScaling().PutLifecycleHook(ctx, &autoscaling.PutLifecycleHookInput{
			AutoScalingGroupName: &g.Name, LifecycleHookName: hook.LifecycleHookName, LifecycleTransition: hook.LifecycleTransition,
			DefaultResult: hook.DefaultResult, HeartbeatTimeout: hook.HeartbeatTimeout, NotificationMetadata: hook.NotificationMetadata,
			NotificationTargetARN: hook.NotificationTargetARN, RoleARN: hook.RoleARN,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func losesMember(before, wanted types.LifecycleHookSpecification) bool {
	lost := func(has, wants *string) bool { return aws.ToString(has) != "" && wants == nil }
	return lost(before.NotificationMetadata, wanted.NotificationMetadata) || lost(before.NotificationTargetARN, wanted.NotificationTargetARN)
}
