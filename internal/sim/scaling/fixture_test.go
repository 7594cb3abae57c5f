package scaling_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/scaling"
	"cfn-ecs-capacity/internal/sim/vtime"
)

const (
	namespace = types.ServiceNamespaceEcs
	dimension = types.ScalableDimensionECSServiceDesiredCount
)

var (
	web    = aws.String("service/main/web")
	monday = time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)
)

// fixture has one ECS service, "web", in a stand-in for ECS, with a desired count of 4.
type fixture struct {
	*aas.Client
	t       *testing.T
	gateway *cloud.Gateway
	scaling *scaling.Service
	watch   *cloudwatch.Client
	service ecstypes.Service
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	g := cloud.New(vtime.New(monday), 1)
	g.StaleRate, g.Latency = 0, func(string, string) time.Duration { return 0 }
	g.Unthrottled = true
	f := &fixture{t: t, gateway: g, scaling: scaling.New(g), service: ecstypes.Service{Status: aws.String("ACTIVE"), DesiredCount: 4}}
	f.actAs(cloud.Admin())
	cloud.Handle(g, "ecs", "DescribeServices", func(_ *cloud.Call, in *ecs.DescribeServicesInput) (*ecs.DescribeServicesOutput, error) {
		if in.Services[0] != "web" {
			return &ecs.DescribeServicesOutput{}, nil
		}
		return &ecs.DescribeServicesOutput{Services: []ecstypes.Service{f.service}}, nil
	}, "Cluster", "Services")
	cloud.Handle(g, "ecs", "UpdateService", func(_ *cloud.Call, in *ecs.UpdateServiceInput) (*ecs.UpdateServiceOutput, error) {
		f.service.DesiredCount = *in.DesiredCount
		return &ecs.UpdateServiceOutput{}, nil
	}, "DesiredCount")
	return f
}

// registered is a fixture whose service is a target with the bounds 1 and 10.
func registered(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t)
	require.NoError(t, f.register(bounds(1, 10)))
	return f
}

func (f *fixture) actAs(p cloud.Principal) {
	cfg := f.gateway.Config(p)
	cfg.RetryMaxAttempts = 1
	f.Client, f.watch = aas.NewFromConfig(cfg), cloudwatch.NewFromConfig(cfg)
}

func (f *fixture) wait(d time.Duration) { f.gateway.Loop.Wait(nil, d) }

func bounds(least, most int32) aas.RegisterScalableTargetInput {
	return aas.RegisterScalableTargetInput{MinCapacity: &least, MaxCapacity: &most}
}

func (f *fixture) register(in aas.RegisterScalableTargetInput) error {
	in.ServiceNamespace, in.ScalableDimension = namespace, dimension
	if in.ResourceId == nil {
		in.ResourceId = web
	}
	_, err := f.RegisterScalableTarget(f.t.Context(), &in)
	return err
}

func (f *fixture) targets() []types.ScalableTarget {
	f.t.Helper()
	out, err := f.DescribeScalableTargets(f.t.Context(), &aas.DescribeScalableTargetsInput{ServiceNamespace: namespace})
	require.NoError(f.t, err)
	return out.ScalableTargets
}

// sizes returns the target's minimum, the service's desired count and the target's maximum.
func (f *fixture) sizes() []int32 {
	f.t.Helper()
	target := f.targets()[0]
	return []int32{*target.MinCapacity, f.service.DesiredCount, *target.MaxCapacity}
}

func (f *fixture) track(name string, value float64) (*aas.PutScalingPolicyOutput, error) {
	return f.PutScalingPolicy(f.t.Context(), &aas.PutScalingPolicyInput{
		ServiceNamespace: namespace, ResourceId: web, ScalableDimension: dimension,
		PolicyName: &name, PolicyType: types.PolicyTypeTargetTrackingScaling,
		TargetTrackingScalingPolicyConfiguration: &types.TargetTrackingScalingPolicyConfiguration{
			TargetValue:                   &value,
			PredefinedMetricSpecification: &types.PredefinedMetricSpecification{PredefinedMetricType: types.MetricTypeECSServiceAverageCPUUtilization},
		},
	})
}

func step(lower, upper *float64, by int32) types.StepAdjustment {
	return types.StepAdjustment{MetricIntervalLowerBound: lower, MetricIntervalUpperBound: upper, ScalingAdjustment: &by}
}

func (f *fixture) putSteps(name string, steps ...types.StepAdjustment) (*aas.PutScalingPolicyOutput, error) {
	return f.PutScalingPolicy(f.t.Context(), &aas.PutScalingPolicyInput{
		ServiceNamespace: namespace, ResourceId: web, ScalableDimension: dimension, PolicyName: &name, PolicyType: types.PolicyTypeStepScaling,
		StepScalingPolicyConfiguration: &types.StepScalingPolicyConfiguration{AdjustmentType: types.AdjustmentTypeChangeInCapacity, StepAdjustments: steps},
	})
}

func (f *fixture) deletePolicy(name string) error {
	_, err := f.DeleteScalingPolicy(f.t.Context(),
		&aas.DeleteScalingPolicyInput{ServiceNamespace: namespace, ResourceId: web, ScalableDimension: dimension, PolicyName: &name})
	return err
}

func metricAlarm(name string, operator cwtypes.ComparisonOperator, actions ...string) *cloudwatch.PutMetricAlarmInput {
	return &cloudwatch.PutMetricAlarmInput{
		AlarmName: &name, AlarmActions: actions, Namespace: aws.String("AWS/ECS"), MetricName: aws.String("CPUUtilization"),
		Statistic: cwtypes.StatisticAverage, Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1),
		ComparisonOperator: operator, Threshold: aws.Float64(50),
	}
}

// addStepPolicy makes a step policy and an alarm of the same name that triggers it.
func (f *fixture) addStepPolicy(name string, operator cwtypes.ComparisonOperator, steps ...types.StepAdjustment) {
	f.t.Helper()
	policy, err := f.putSteps(name, steps...)
	require.NoError(f.t, err)
	_, err = f.watch.PutMetricAlarm(f.t.Context(), metricAlarm(name, operator, *policy.PolicyARN))
	require.NoError(f.t, err)
}

func (f *fixture) setState(name string, state cwtypes.StateValue) error {
	_, err := f.watch.SetAlarmState(f.t.Context(), &cloudwatch.SetAlarmStateInput{AlarmName: &name, StateValue: state, StateReason: aws.String("test")})
	return err
}

func (f *fixture) alarms() []cwtypes.MetricAlarm {
	f.t.Helper()
	out, err := f.watch.DescribeAlarms(f.t.Context(), nil)
	require.NoError(f.t, err)
	return out.MetricAlarms
}

func (f *fixture) schedule(name string, in aas.PutScheduledActionInput) error {
	in.ServiceNamespace, in.ResourceId, in.ScalableDimension, in.ScheduledActionName = namespace, web, dimension, &name
	_, err := f.PutScheduledAction(f.t.Context(), &in)
	return err
}

func action(schedule string, least, most int32) aas.PutScheduledActionInput {
	return aas.PutScheduledActionInput{Schedule: &schedule, ScalableTargetAction: &types.ScalableTargetAction{MinCapacity: &least, MaxCapacity: &most}}
}
