package service

import (
	"cmp"
	"math"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// The defaults of the ECS API Reference: LinearConfiguration, CanaryConfiguration and
// DeploymentLifecycleHookTimeoutConfiguration. It gives none for the bake time, so that one is assumed.
const (
	defaultStepPercent   = 10.0
	defaultStepMinutes   = 6
	defaultCanaryMinutes = 10
	defaultPauseMinutes  = 1440
	defaultBakeMinutes   = 15
)

func minutes(given *int32, otherwise int32) time.Duration {
	return time.Duration(*cmp.Or(given, &otherwise)) * time.Minute
}

// BakeTime returns how long ECS keeps the old tasks of a deployment after the new ones run, however fast they start.
func (s *Service) BakeTime() time.Duration { return s.bakeTime(0) }

func (s *Service) bakeTime(unsetMinutes int32) time.Duration {
	config := s.DeploymentConfiguration
	if config == nil || s.Controller() != types.DeploymentControllerTypeEcs {
		return 0
	}
	baking := minutes(config.BakeTimeInMinutes, unsetMinutes)
	switch config.Strategy {
	case types.DeploymentStrategyBlueGreen:
		return baking
	case types.DeploymentStrategyCanary:
		return baking + minutes(cmp.Or(config.CanaryConfiguration, &types.CanaryConfiguration{}).CanaryBakeTimeInMinutes, defaultCanaryMinutes)
	case types.DeploymentStrategyLinear:
		linear := cmp.Or(config.LinearConfiguration, &types.LinearConfiguration{})
		steps := math.Ceil(100 / *cmp.Or(linear.StepPercent, new(defaultStepPercent)))
		return baking + time.Duration(steps-1)*minutes(linear.StepBakeTimeInMinutes, defaultStepMinutes)
	default:
		return 0
	}
}

// Waits returns the most that ECS's own waits add to a deployment: the bake times, and the hooks that pause it.
func (s *Service) Waits() time.Duration {
	total := s.bakeTime(defaultBakeMinutes)
	for _, hook := range cmp.Or(s.DeploymentConfiguration, &types.DeploymentConfiguration{}).LifecycleHooks {
		if hook.TargetType == types.DeploymentLifecycleHookTargetTypePause {
			timeout := cmp.Or(hook.TimeoutConfiguration, &types.DeploymentLifecycleHookTimeoutConfiguration{}).TimeoutInMinutes
			total += time.Duration(len(hook.LifecycleStages)) * minutes(timeout, defaultPauseMinutes)
		}
	}
	return total
}
