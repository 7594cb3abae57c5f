package handlers_test

import (
	"testing"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func tracking() model {
	return scaling().with(`Policies: [{PolicyName: cpu, PolicyType: TargetTrackingScaling, TargetTrackingScalingPolicyConfiguration:
		{TargetValue: 60, PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}}}]`)
}

func TestATargetThatWasRegisteredLateStillGetsTimeToShow(t *testing.T) {
	a := newAccount(t)
	a.spoil("RegisterScalableTarget", 1, cloud.Fault{Kind: cloud.PauseBefore, Delay: 3 * time.Minute})
	a.spoil("PutScalingPolicy", 1, cloud.Fault{Kind: cloud.StaleRead})
	a.create("app", tracking()).succeeds()
}
