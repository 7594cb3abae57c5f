package serviceautoscaling

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/resource"
)

const (
	namespace = types.ServiceNamespaceEcs
	dimension = types.ScalableDimensionECSServiceDesiredCount
	// alarmsPerCall is the most names that DescribeAlarms takes.
	alarmsPerCall = 100
)

// target makes the AWS calls for one service's scalable target.
type target struct {
	api   *awsapi.Clients
	model *Model
	memo  *memo
}

// observed is everything on the target, whoever put it there.
type observed struct {
	Model
	registered bool
	// arns and alarms go by policy name. A policy in the Model has its Alarm only if the alarm runs it.
	arns   map[string]string
	alarms map[string]cwtypes.MetricAlarm
}

func (t target) observe(ctx context.Context) (*observed, error) {
	live := &observed{
		Model: Model{Cluster: t.model.Cluster, Service: t.model.Service},
		arns:  map[string]string{}, alarms: map[string]cwtypes.MetricAlarm{},
	}
	for _, read := range []func(context.Context, *observed) error{t.readBounds, t.readPolicies, t.readActions, t.readAlarms} {
		if err := read(ctx, live); err != nil {
			return nil, err
		}
	}
	normalize(&live.Model)
	return live, nil
}

func (t target) readBounds(ctx context.Context, live *observed) error {
	pages := aas.NewDescribeScalableTargetsPaginator(t.api.AppScaling(), &aas.DescribeScalableTargetsInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceIds: []string{*t.model.resourceID()},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, found := range page.ScalableTargets {
			live.registered = true
			live.MinCapacity, live.MaxCapacity, live.SuspendedState = found.MinCapacity, found.MaxCapacity, found.SuspendedState
		}
	}
	if live.registered && live.SuspendedState == nil {
		live.SuspendedState = &types.SuspendedState{}
	}
	return nil
}

func (t target) readPolicies(ctx context.Context, live *observed) error {
	pages := aas.NewDescribeScalingPoliciesPaginator(t.api.AppScaling(), &aas.DescribeScalingPoliciesInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceId: t.model.resourceID(),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, found := range page.ScalingPolicies {
			live.Policies = append(live.Policies, resource.Recast[Policy](found))
			live.arns[aws.ToString(found.PolicyName)] = aws.ToString(found.PolicyARN)
		}
	}
	return nil
}

func (t target) readActions(ctx context.Context, live *observed) error {
	pages := aas.NewDescribeScheduledActionsPaginator(t.api.AppScaling(), &aas.DescribeScheduledActionsInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceId: t.model.resourceID(),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		live.ScheduledActions = append(live.ScheduledActions, resource.Recast[[]ScheduledAction](page.ScheduledActions)...)
	}
	return nil
}

// readAlarms asks for the alarm of every policy that is live, declared or remembered: an alarm outlives its policy.
func (t target) readAlarms(ctx context.Context, live *observed) error {
	policyOf := map[string]string{}
	for name := range t.memo.Policies {
		policyOf[t.model.alarmName(name)] = name
	}
	for _, policy := range slices.Concat(live.Policies, t.model.Policies) {
		policyOf[t.model.alarmName(policy.PolicyName)] = policy.PolicyName
	}
	for names := range slices.Chunk(slices.Sorted(maps.Keys(policyOf)), alarmsPerCall) {
		for pages := cloudwatch.NewDescribeAlarmsPaginator(t.api.CloudWatch(), &cloudwatch.DescribeAlarmsInput{AlarmNames: names}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, alarm := range page.MetricAlarms {
				live.addAlarm(policyOf[aws.ToString(alarm.AlarmName)], alarm)
			}
		}
	}
	return nil
}

func (o *observed) addAlarm(name string, alarm cwtypes.MetricAlarm) {
	o.alarms[name] = alarm
	if policy := o.policy(name); policy != nil && aws.ToBool(alarm.ActionsEnabled) && slices.Contains(alarm.AlarmActions, o.arns[name]) {
		policy.Alarm = resource.Recast[*Alarm](alarm)
	}
}

func (o *observed) hasAlarm(policy string) bool {
	_, ok := o.alarms[policy]
	return ok
}

// register creates the target or changes it. AWS keeps whatever is nil.
func (t target) register(ctx context.Context, least, most *int32, suspended *types.SuspendedState) error {
	_, err := t.api.AppScaling().RegisterScalableTarget(ctx, &aas.RegisterScalableTargetInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceId: t.model.resourceID(),
		MinCapacity: least, MaxCapacity: most, SuspendedState: suspended,
	})
	return err
}

func (t target) putPolicy(ctx context.Context, policy Policy) error {
	in := resource.Recast[aas.PutScalingPolicyInput](policy)
	in.ServiceNamespace, in.ScalableDimension, in.ResourceId = namespace, dimension, t.model.resourceID()
	out, err := t.api.AppScaling().PutScalingPolicy(ctx, &in)
	if err == nil {
		t.memo.Policies[policy.PolicyName] = aws.ToString(out.PolicyARN)
	}
	return err
}

func (t target) putAlarm(ctx context.Context, policy Policy) error {
	in := resource.Recast[cloudwatch.PutMetricAlarmInput](policy.Alarm)
	in.AlarmName, in.ActionsEnabled = aws.String(t.model.alarmName(policy.PolicyName)), aws.Bool(true)
	in.AlarmActions = []string{t.memo.Policies[policy.PolicyName]}
	_, err := t.api.CloudWatch().PutMetricAlarm(ctx, &in)
	return err
}

func (t target) putAction(ctx context.Context, action ScheduledAction) error {
	_, err := t.api.AppScaling().PutScheduledAction(ctx, &aas.PutScheduledActionInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceId: t.model.resourceID(),
		ScheduledActionName: &action.ScheduledActionName, Schedule: &action.Schedule, Timezone: &action.Timezone,
		StartTime: parseTime(action.StartTime), EndTime: parseTime(action.EndTime), ScalableTargetAction: &action.ScalableTargetAction,
	})
	return err
}

func (t target) deletePolicy(ctx context.Context, name string) error {
	_, err := t.api.AppScaling().DeleteScalingPolicy(ctx, &aas.DeleteScalingPolicyInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceId: t.model.resourceID(), PolicyName: &name,
	})
	return awsapi.Tolerate(err, fault.NotFound)
}

func (t target) deleteAlarm(ctx context.Context, policy string) error {
	_, err := t.api.CloudWatch().DeleteAlarms(ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{t.model.alarmName(policy)}})
	if awsapi.Is(err, "ResourceNotFound") {
		return nil
	}
	return err
}

func (t target) deleteAction(ctx context.Context, name string) error {
	_, err := t.api.AppScaling().DeleteScheduledAction(ctx, &aas.DeleteScheduledActionInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceId: t.model.resourceID(), ScheduledActionName: &name,
	})
	return awsapi.Tolerate(err, fault.NotFound)
}

func (t target) deregister(ctx context.Context) error {
	_, err := t.api.AppScaling().DeregisterScalableTarget(ctx, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceId: t.model.resourceID(),
	})
	return awsapi.Tolerate(err, fault.NotFound)
}
