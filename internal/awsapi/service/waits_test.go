package service

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
)

func TestTheWaitsOfEachDeploymentStrategy(t *testing.T) {
	pause := types.DeploymentLifecycleHook{
		TargetType: "PAUSE", LifecycleStages: []types.DeploymentLifecycleHookStage{"POST_SCALE_UP", "POST_TEST_TRAFFIC_SHIFT"},
		TimeoutConfiguration: &types.DeploymentLifecycleHookTimeoutConfiguration{TimeoutInMinutes: new(int32(30))},
	}
	thirds := &types.LinearConfiguration{StepPercent: new(30.0), StepBakeTimeInMinutes: new(int32(20))}
	none, five := new(int32(0)), new(int32(5))
	for name, c := range map[string]struct {
		config      *types.DeploymentConfiguration
		least, most int
	}{
		"no configuration": {nil, 0, 0},
		"rolling":          {&types.DeploymentConfiguration{Strategy: "ROLLING"}, 0, 0},
		"blue/green":       {&types.DeploymentConfiguration{Strategy: "BLUE_GREEN", BakeTimeInMinutes: five}, 5, 5},
		"no bake time":     {&types.DeploymentConfiguration{Strategy: "BLUE_GREEN"}, 0, 15},
		"canary":           {&types.DeploymentConfiguration{Strategy: "CANARY", BakeTimeInMinutes: five}, 15, 15},
		"linear":           {&types.DeploymentConfiguration{Strategy: "LINEAR", BakeTimeInMinutes: none}, 54, 54},
		"four steps":       {&types.DeploymentConfiguration{Strategy: "LINEAR", BakeTimeInMinutes: five, LinearConfiguration: thirds}, 65, 65},
		"paused twice": {&types.DeploymentConfiguration{
			Strategy: "BLUE_GREEN", BakeTimeInMinutes: five, LifecycleHooks: []types.DeploymentLifecycleHook{pause},
		}, 5, 65},
	} {
		s := &Service{Service: types.Service{DeploymentConfiguration: c.config}}
		assert.Equal(t, time.Duration(c.least)*time.Minute, s.BakeTime(), name)
		assert.Equal(t, time.Duration(c.most)*time.Minute, s.Waits(), name)
	}
}
