package scaling_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	above = cwtypes.ComparisonOperatorGreaterThanThreshold
	below = cwtypes.ComparisonOperatorLessThanThreshold
)

var zero, ten = aws.Float64(0), aws.Float64(10)

func TestATrackingPolicyKeepsItsARNAndOwnsItsMetricAndAlarms(t *testing.T) {
	f := registered(t)
	first, err := f.track("cpu", 50)
	require.NoError(t, err)
	updated, err := f.track("cpu", 60)
	require.NoError(t, err)
	assert.Equal(t, first.PolicyARN, updated.PolicyARN)
	assert.Len(t, f.alarms(), 2)

	_, err = f.track("renamed", 60)
	require.ErrorContains(t, err, "Only one TargetTrackingScaling policy for a given metric specification is allowed.")

	require.NoError(t, f.deletePolicy("cpu"))
	assert.Empty(t, f.alarms())
	assert.Equal(t, "ObjectNotFoundException", cloud.Code(f.deletePolicy("cpu")))
	again, err := f.track("cpu", 50)
	require.NoError(t, err)
	assert.NotEqual(t, first.PolicyARN, again.PolicyARN)
}

func TestDeletingAStepPolicyLeavesItsAlarmWithoutTheAction(t *testing.T) {
	f := registered(t)
	f.addStepPolicy("up", above, step(zero, nil, 1))
	out, err := f.DescribeScalingPolicies(t.Context(), &aas.DescribeScalingPoliciesInput{ServiceNamespace: namespace, ResourceId: web})
	require.NoError(t, err)
	assert.Equal(t, "up", *out.ScalingPolicies[0].Alarms[0].AlarmName)

	require.NoError(t, f.deletePolicy("up"))

	assert.Equal(t, []string{}, f.alarms()[0].AlarmActions)
}

func TestStepsMustCoverOneUnbrokenRange(t *testing.T) {
	f := registered(t)
	for want, steps := range map[string][]types.StepAdjustment{
		"at least one step":      {},
		"cannot be left":         {step(nil, nil, 1)},
		"must be less than":      {step(ten, zero, 1)},
		"overlap or have gaps":   {step(nil, zero, 1), step(ten, nil, 2)},
		"leave its outer bound":  {step(zero, ten, 1)},
		"cannot overlap or have": {step(zero, nil, 1), step(ten, nil, 2)},
	} {
		_, err := f.putSteps("bad", steps...)
		require.ErrorContains(t, err, want)
	}
}

func TestAnAlarmRunsItsStepPolicyUnlessThatDirectionIsPaused(t *testing.T) {
	f := registered(t)
	f.addStepPolicy("up", above, step(ten, nil, 5), step(zero, ten, 2))
	f.addStepPolicy("down", below, step(nil, zero, -100))
	fire := func(name string) int32 {
		require.NoError(t, f.setState(name, cwtypes.StateValueOk))
		require.NoError(t, f.setState(name, cwtypes.StateValueAlarm))
		return f.service.DesiredCount
	}

	f.service.Deployments = make([]ecstypes.Deployment, 2)
	assert.Equal(t, []int32{6, 6}, []int32{fire("up"), fire("down")}, "during a deployment")
	f.service.Deployments = nil
	require.NoError(t, f.register(aas.RegisterScalableTargetInput{SuspendedState: &types.SuspendedState{DynamicScalingOutSuspended: aws.Bool(true)}}))
	assert.Equal(t, []int32{6, 1}, []int32{fire("up"), fire("down")}, "with scale-out suspended")
}

func TestPoliciesComeTenToAPageUpToTheQuota(t *testing.T) {
	f := registered(t)
	for i := range 50 {
		_, err := f.putSteps(fmt.Sprint(i), step(zero, nil, 1))
		require.NoError(t, err)
	}
	_, err := f.putSteps("one more", step(zero, nil, 1))
	assert.Equal(t, "LimitExceededException", cloud.Code(err))

	names := map[string]bool{}
	for pages := aas.NewDescribeScalingPoliciesPaginator(f, &aas.DescribeScalingPoliciesInput{ServiceNamespace: namespace}); pages.HasMorePages(); {
		out, err := pages.NextPage(t.Context())
		require.NoError(t, err)
		assert.Len(t, out.ScalingPolicies, 10)
		for _, policy := range out.ScalingPolicies {
			names[*policy.PolicyName] = true
		}
	}
	assert.Len(t, names, 50)
}

func TestASnapshotIgnoresGeneratedIdentifiersButNotABrokenAlarm(t *testing.T) {
	f := registered(t)
	f.addStepPolicy("up", above, step(zero, nil, 1))
	before, oldActions := f.scaling.Snapshot(), f.alarms()[0].AlarmActions

	require.NoError(t, f.deletePolicy("up"))
	f.addStepPolicy("up", above, step(zero, nil, 1))
	assert.Equal(t, before, f.scaling.Snapshot())

	_, err := f.watch.PutMetricAlarm(t.Context(), metricAlarm("up", above, oldActions...))
	require.NoError(t, err)
	assert.Contains(t, f.scaling.Snapshot()["alarm/up"], "missing service/main/web:policyName/up")
}

func TestUpdatingAnAlarmKeepsItsStateAndIgnoresTags(t *testing.T) {
	f := newFixture(t)
	tags := func(key string) []cwtypes.Tag { return []cwtypes.Tag{{Key: &key, Value: aws.String("v")}} }
	for _, key := range []string{"first", "ignored"} {
		in := metricAlarm("cpu", above)
		in.Tags, in.AlarmDescription = tags(key), &key
		_, err := f.watch.PutMetricAlarm(t.Context(), in)
		require.NoError(t, err)
		if key == "first" {
			require.NoError(t, f.setState("cpu", cwtypes.StateValueAlarm))
		}
	}
	alarm := f.alarms()[0]
	assert.Equal(t, []string{"ignored", "ALARM"}, []string{*alarm.AlarmDescription, string(alarm.StateValue)})
	assert.Contains(t, f.scaling.Snapshot()["alarm/cpu"], `{"first":"v"}`)

	_, err := f.watch.DeleteAlarms(t.Context(), &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{"unknown", "cpu"}})
	require.NoError(t, err)
	assert.Equal(t, "ResourceNotFound", cloud.Code(f.setState("cpu", cwtypes.StateValueOk)))
}

func TestBadAlarmsAreRefused(t *testing.T) {
	f := newFixture(t)
	for want, spoil := range map[string]func(*cloudwatch.PutMetricAlarmInput){
		"Period must be":           func(in *cloudwatch.PutMetricAlarmInput) { in.Period = aws.Int32(45) },
		"one of Threshold":         func(in *cloudwatch.PutMetricAlarmInput) { in.Threshold = nil },
		"one of MetricName":        func(in *cloudwatch.PutMetricAlarmInput) { in.MetricName = nil },
		"one of Statistic":         func(in *cloudwatch.PutMetricAlarmInput) { in.ExtendedStatistic = aws.String("p99") },
		"valid ComparisonOperator": func(in *cloudwatch.PutMetricAlarmInput) { in.ComparisonOperator = "greaterthanthreshold" },
		"DatapointsToAlarm":        func(in *cloudwatch.PutMetricAlarmInput) { in.DatapointsToAlarm = aws.Int32(2) },
	} {
		in := metricAlarm("cpu", above)
		spoil(in)
		_, err := f.watch.PutMetricAlarm(t.Context(), in)
		require.ErrorContains(t, err, want)
	}
	assert.Empty(t, f.alarms())
}

func TestACompositeAlarmMustBeAskedForByType(t *testing.T) {
	f := newFixture(t)
	_, err := f.watch.PutCompositeAlarm(t.Context(), &cloudwatch.PutCompositeAlarmInput{AlarmName: aws.String("any"), AlarmRule: aws.String("TRUE")})
	require.NoError(t, err)
	require.NoError(t, f.setState("any", cwtypes.StateValueAlarm))
	in := &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{"any"}, StateValue: cwtypes.StateValueAlarm}

	out, err := f.watch.DescribeAlarms(t.Context(), in)
	require.NoError(t, err)
	assert.Empty(t, out.CompositeAlarms)

	in.AlarmTypes = []cwtypes.AlarmType{cwtypes.AlarmTypeMetricAlarm, cwtypes.AlarmTypeCompositeAlarm}
	out, err = f.watch.DescribeAlarms(t.Context(), in)
	require.NoError(t, err)
	assert.Len(t, out.CompositeAlarms, 1)
	assert.Empty(t, out.MetricAlarms)
}
