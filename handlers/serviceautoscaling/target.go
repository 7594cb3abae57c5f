package serviceautoscaling

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/alarm"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/scalabletarget"
	"cfn-ecs-capacity/internal/engine/resource"
)

const (
	namespace = scalabletarget.Namespace
	dimension = scalabletarget.Dimension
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
	arn        string
	// arns and alarms go by policy name. A policy in the Model has its Alarm only if the alarm runs it.
	arns   map[string]string
	alarms map[string]cwtypes.MetricAlarm
	// otherAlarms marks the policies whose alarm's name a composite or log alarm has, which cannot be ours.
	otherAlarms map[string]bool
}

func (t target) observe(ctx context.Context) (*observed, error) {
	live := &observed{
		Model: Model{Cluster: t.model.Cluster, Service: t.model.Service},
		arns:  map[string]string{}, alarms: map[string]cwtypes.MetricAlarm{}, otherAlarms: map[string]bool{},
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
	found, err := scalabletarget.Find(ctx, t.api, *t.model.resourceID())
	if found != nil {
		live.registered, live.arn = true, aws.ToString(found.ScalableTargetARN)
		live.MinCapacity, live.MaxCapacity = found.MinCapacity, found.MaxCapacity
		live.SuspendedState = cmp.Or(found.SuspendedState, &types.SuspendedState{})
	}
	return err
}

func (t target) readPolicies(ctx context.Context, live *observed) error {
	policies, err := scalabletarget.Policies(ctx, t.api, *t.model.resourceID())
	for _, found := range policies {
		live.Policies = append(live.Policies, resource.Recast[Policy](found))
		live.arns[aws.ToString(found.PolicyName)] = aws.ToString(found.PolicyARN)
	}
	return err
}

func (t target) readActions(ctx context.Context, live *observed) error {
	actions, err := scalabletarget.Actions(ctx, t.api, *t.model.resourceID())
	live.ScheduledActions = resource.Recast[[]ScheduledAction](actions)
	return err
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
	found, err := alarm.Find(ctx, t.api, slices.Sorted(maps.Keys(policyOf)))
	for name, a := range found {
		if a.Metric == nil {
			live.otherAlarms[policyOf[name]] = true
		} else {
			live.addAlarm(policyOf[name], *a.Metric)
		}
	}
	return err
}

func (o *observed) addAlarm(name string, found cwtypes.MetricAlarm) {
	o.alarms[name] = found
	if policy := o.policy(name); policy != nil && aws.ToBool(found.ActionsEnabled) && slices.Contains(found.AlarmActions, o.arns[name]) {
		policy.Alarm = resource.Recast[*Alarm](found)
		policy.Alarm.AlarmActions = slices.DeleteFunc(policy.Alarm.AlarmActions, func(arn string) bool { return arn == o.arns[name] })
	}
}

func (o *observed) hasAlarm(policy string) bool {
	_, ok := o.alarms[policy]
	return ok
}

// register creates the target or changes it, and returns its ARN. AWS keeps whatever is nil. It takes no tags, which
// fail the call when the target exists (aws/aws-emulator-evaluation-suite).
func (t target) register(ctx context.Context, least, most *int32, suspended *types.SuspendedState) (string, error) {
	out, err := t.api.AppScaling().RegisterScalableTarget(ctx, &aas.RegisterScalableTargetInput{
		ServiceNamespace: namespace, ScalableDimension: dimension, ResourceId: t.model.resourceID(),
		MinCapacity: least, MaxCapacity: most, SuspendedState: suspended,
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.ScalableTargetARN), nil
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
	in.AlarmActions = append(in.AlarmActions, t.memo.Policies[policy.PolicyName])
	// The tags count only for an alarm that is new (CloudWatch API Reference, PutMetricAlarm).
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
