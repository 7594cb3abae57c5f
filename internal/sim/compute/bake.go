package compute

import (
	"math"
	"slices"
	"time"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// checkStrategy has the ranges of the ECS API Reference, LinearConfiguration and CanaryConfiguration. Lambda hooks are
// taken to succeed at once.
func checkStrategy(config ecstypes.DeploymentConfiguration) error {
	linear, canary := valueOr(config.LinearConfiguration, ecstypes.LinearConfiguration{}), valueOr(config.CanaryConfiguration, ecstypes.CanaryConfiguration{})
	outOfRange := func(minutes *int32) bool { return !within(valueOr(minutes, 0), 0, 1440) }
	switch {
	case !slices.Contains(config.Strategy.Values(), config.Strategy):
		return invalidParameter("The deployment strategy %s is not valid.", config.Strategy)
	case slices.ContainsFunc([]*int32{config.BakeTimeInMinutes, linear.StepBakeTimeInMinutes, canary.CanaryBakeTimeInMinutes}, outOfRange):
		return invalidParameter("A bake time must be between 0 and 1440 minutes.")
	case !within(valueOr(linear.StepPercent, 10), 3, 100):
		return invalidParameter("stepPercent must be between 3 and 100.")
	case slices.ContainsFunc(config.LifecycleHooks, func(h ecstypes.DeploymentLifecycleHook) bool {
		return h.TargetType == ecstypes.DeploymentLifecycleHookTargetTypePause
	}):
		return cloud.NotModelled("a lifecycle hook that pauses a deployment")
	}
	return nil
}

// bakeTime is how long the old tasks stay once all new ones run. The last step of a linear shift has no wait of its own
// (ECS API Reference, LinearConfiguration). That a bake time which is left out is 15 minutes is assumed.
func bakeTime(config ecstypes.DeploymentConfiguration) time.Duration {
	minutes := valueOr(config.BakeTimeInMinutes, 15)
	switch config.Strategy {
	case ecstypes.DeploymentStrategyLinear:
		linear := valueOr(config.LinearConfiguration, ecstypes.LinearConfiguration{})
		minutes += (int32(math.Ceil(100/valueOr(linear.StepPercent, 10))) - 1) * valueOr(linear.StepBakeTimeInMinutes, 6)
	case ecstypes.DeploymentStrategyCanary:
		minutes += valueOr(valueOr(config.CanaryConfiguration, ecstypes.CanaryConfiguration{}).CanaryBakeTimeInMinutes, 10)
	default:
	}
	return time.Duration(minutes) * time.Minute
}

// retirable returns the superseded deployments whose tasks may be stopped. Under a blue/green, linear or canary strategy
// those are none until the new tasks have all run for the bake time, and they do not count against maximumPercent. A
// rollback does not bake.
func (s *service) retirable() []*deployment {
	w, primary, superseded := s.cluster.w, s.cur.deployments[0], s.cur.deployments[1:]
	if s.cur.configuration.Strategy == ecstypes.DeploymentStrategyRolling || len(superseded) == 0 || primary == s.lastCompleted {
		return superseded
	}
	if primary.bakedAt.IsZero() && primary.cur.running >= s.cur.desired {
		wait := bakeTime(s.cur.configuration)
		primary.bakedAt = w.now().Add(wait)
		w.after(wait, s.cluster.wake)
	}
	if primary.bakedAt.IsZero() || w.now().Before(primary.bakedAt) {
		return nil
	}
	return superseded
}
