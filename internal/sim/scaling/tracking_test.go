package scaling_test

import (
	"fmt"
	"strings"
	"testing"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTrackingAlarmsWatchThePolicysMetric(t *testing.T) {
	f := registered(t)
	put, err := f.track("cpu", 70)
	require.NoError(t, err)

	var shapes []string
	for _, a := range f.alarms() {
		shapes = append(shapes, fmt.Sprint([]any{
			*a.Namespace, *a.MetricName, *a.Dimensions[0].Value, *a.Dimensions[1].Value, a.Statistic, a.ComparisonOperator, *a.Threshold, *a.EvaluationPeriods, *a.Period,
		}))
		assert.True(t, strings.HasPrefix(a.AlarmActions[0], *put.PolicyARN+":createdBy/"), a.AlarmActions[0])
	}
	assert.Equal(t, []string{
		"[AWS/ECS CPUUtilization main web Average GreaterThanThreshold 70 3 60]",
		"[AWS/ECS CPUUtilization main web Average LessThanThreshold 63 15 60]",
	}, shapes)
	described, err := f.DescribeScalingPolicies(t.Context(), &aas.DescribeScalingPoliciesInput{ServiceNamespace: namespace})
	require.NoError(t, err)
	assert.Equal(t, put.Alarms, described.ScalingPolicies[0].Alarms)
}

func TestATargetsMinimumIsLimitedButNotItsMaximum(t *testing.T) {
	const huge, beyond = 2_000_000_000, "limit of 5000 tasks in a service"
	f := newFixture(t)

	require.ErrorContains(t, f.register(bounds(huge, huge)), beyond)
	require.NoError(t, f.register(bounds(1, huge)))
	assert.ErrorContains(t, f.schedule("up", action("rate(1 day)", huge, huge)), beyond)
}

func TestRefusalsAreInAWSsWords(t *testing.T) {
	f := newFixture(t)
	require.ErrorContains(t, f.register(aas.RegisterScalableTargetInput{}), "Minimum capacity must be specified")
	require.NoError(t, f.register(bounds(1, 10)))

	for want, in := range map[string]aas.PutScalingPolicyInput{
		"TargetTrackingScaling policy configuration must be specified": {PolicyType: "TargetTrackingScaling"},
		"There must be at least one step adjustment": {
			PolicyType: "StepScaling", StepScalingPolicyConfiguration: &types.StepScalingPolicyConfiguration{AdjustmentType: "ChangeInCapacity"},
		},
		"Resource label should be specified for predefined metric type ALBRequestCountPerTarget": {
			PolicyType: "TargetTrackingScaling", TargetTrackingScalingPolicyConfiguration: &types.TargetTrackingScalingPolicyConfiguration{
				TargetValue: new(1.0), PredefinedMetricSpecification: &types.PredefinedMetricSpecification{PredefinedMetricType: "ALBRequestCountPerTarget"},
			},
		},
	} {
		in.ServiceNamespace, in.ResourceId, in.ScalableDimension, in.PolicyName = namespace, web, dimension, new("policy")
		_, err := f.PutScalingPolicy(t.Context(), &in)
		require.ErrorContains(t, err, "ValidationException: "+want)
	}
	_, err := f.DescribeScalingPolicies(t.Context(), &aas.DescribeScalingPoliciesInput{ServiceNamespace: namespace, PolicyNames: make([]string, 51)})
	assert.ErrorContains(t, err, "at 'policyNames' failed to satisfy constraint: Member must have length less than or equal to 50")
}
