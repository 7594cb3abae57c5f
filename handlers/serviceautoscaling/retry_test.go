package serviceautoscaling

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

func TestARetryWithoutRollbackTakesBackWhatTheFailedUpdateWrote(t *testing.T) {
	f := newFixture(t, sim.Options{Seed: 1})
	cpu := tracking("cpu", "CPU")
	first := model(t, bounds(5, 20), policies(cpu))
	f.must(resource.Create, first, nil)
	broken := true
	f.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if broken && c.Operation == "PutMetricAlarm" {
			return cloud.Fault{Kind: cloud.FailBefore}
		}
		return cloud.Fault{}
	})
	outOnly := strings.Replace(cpu, "TargetValue", "DisableScaleIn: true, TargetValue", 1)
	second := model(t, bounds(1, 2), "SuspendedState: {DynamicScalingOutSuspended: true}", policies(outOnly, queue))
	require.Equal(t, resource.Failed, f.invoke(resource.Update, second, first).Status)
	broken = false

	f.must(resource.Update, model(t, bounds(5, 20), policies(cpu, queue)), first)
	live := f.live()
	assert.Equal(t, []int32{5, 20}, []int32{*live.MinCapacity, *live.MaxCapacity})
	assert.Equal(t, notSuspended(), live.SuspendedState)
	assert.False(t, aws.ToBool(live.policy("cpu").TargetTrackingScalingPolicyConfiguration.DisableScaleIn))
}
