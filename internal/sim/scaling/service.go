// Package scaling simulates Application Auto Scaling for ECS services, and CloudWatch's alarms. There are no metrics:
// an alarm changes state only through SetAlarmState. Unless a comment says otherwise, behaviour follows the two
// services' API references, and Application Auto Scaling's refusals are worded as in the application-autoscaling checks
// of aws/aws-emulator-evaluation-suite, where there is one.
package scaling

import (
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// The quirks of this package. New gives their descriptions.
const (
	QuirkPromptCleanup       = "scaling-prompt-cleanup"
	QuirkScheduleKeepsBounds = "scaling-schedule-keeps-bounds"
)

// CleanupDelay is how long a scalable target outlives its ECS service. Assumed.
const CleanupDelay = 30 * time.Second

// Service is Application Auto Scaling and CloudWatch in one account.
type Service struct {
	gateway *cloud.Gateway
	// targets are by resource id, and alarms by name.
	targets store[target]
	alarms  store[alarm]
	// timers belong to scheduled actions, by ARN.
	timers        map[string]*vtime.Timer
	hasLinkedRole bool
}

// New registers both services.
func New(g *cloud.Gateway) *Service {
	s := &Service{
		gateway: g, targets: newStore[target](g.Loop), alarms: newStore[alarm](g.Loop), timers: map[string]*vtime.Timer{},
	}
	g.DefineQuirk(QuirkPromptCleanup, "a scalable target goes together with its ECS service, not half a minute later")
	g.DefineQuirk(QuirkScheduleKeepsBounds, "a scheduled action moves the desired count but leaves the target's stored bounds")
	s.registerScaling(g)
	s.registerAlarms(g)
	return s
}

func (s *Service) registerScaling(g *cloud.Gateway) {
	const service, namespace, id, dimension = "application-autoscaling", "ServiceNamespace", "ResourceId", "ScalableDimension"
	cloud.Handle(g, service, "RegisterScalableTarget", s.registerTarget,
		namespace, id, dimension, "MinCapacity", "MaxCapacity", "RoleARN", "SuspendedState", "Tags")
	cloud.Handle(g, service, "DeregisterScalableTarget", s.deregisterTarget, namespace, id, dimension)
	cloud.Handle(g, service, "DescribeScalableTargets", s.describeTargets, namespace, "ResourceIds", dimension, "MaxResults", "NextToken")
	cloud.Handle(g, service, "ListTagsForResource", s.listTargetTags, "ResourceARN")
	cloud.Handle(g, service, "TagResource", s.tagTarget, "ResourceARN", "Tags")
	cloud.Handle(g, service, "UntagResource", s.untagTarget, "ResourceARN", "TagKeys")
	cloud.Handle(g, service, "PutScalingPolicy", s.putPolicy, namespace, id, dimension, "PolicyName", "PolicyType",
		"StepScalingPolicyConfiguration", "TargetTrackingScalingPolicyConfiguration", "PredictiveScalingPolicyConfiguration")
	cloud.Handle(g, service, "DeleteScalingPolicy", s.deletePolicy, namespace, id, dimension, "PolicyName")
	cloud.Handle(g, service, "DescribeScalingPolicies", s.describePolicies, namespace, id, dimension, "PolicyNames", "MaxResults", "NextToken")
	cloud.Handle(g, service, "PutScheduledAction", s.putAction, namespace, id, dimension,
		"ScheduledActionName", "Schedule", "Timezone", "StartTime", "EndTime", "ScalableTargetAction")
	cloud.Handle(g, service, "DeleteScheduledAction", s.deleteAction, namespace, id, dimension, "ScheduledActionName")
	cloud.Handle(g, service, "DescribeScheduledActions", s.describeActions,
		namespace, id, dimension, "ScheduledActionNames", "MaxResults", "NextToken")
}

func (s *Service) registerAlarms(g *cloud.Gateway) {
	const service = "cloudwatch"
	common := []string{"AlarmName", "AlarmDescription", "ActionsEnabled", "AlarmActions", "OKActions", "InsufficientDataActions", "Tags"}
	cloud.Handle(g, service, "PutMetricAlarm", s.putMetricAlarm, slices.Concat(common, []string{
		"ComparisonOperator", "DatapointsToAlarm", "Dimensions", "EvaluateLowSampleCountPercentile", "EvaluationPeriods",
		"ExtendedStatistic", "MetricName", "Metrics", "Namespace", "Period", "Statistic", "Threshold", "ThresholdMetricId",
		"TreatMissingData", "Unit",
	})...)
	cloud.Handle(g, service, "PutCompositeAlarm", s.putCompositeAlarm, slices.Concat(common, []string{"AlarmRule"})...)
	cloud.Handle(g, service, "PutLogAlarm", s.putLogAlarm, slices.Concat(common, []string{
		"ComparisonOperator", "QueryResultsToAlarm", "QueryResultsToEvaluate", "ScheduledQueryConfiguration", "Threshold",
	})...)
	cloud.Handle(g, service, "ListTagsForResource", s.listAlarmTags, "ResourceARN")
	cloud.Handle(g, service, "TagResource", s.tagAlarm, "ResourceARN", "Tags")
	cloud.Handle(g, service, "UntagResource", s.untagAlarm, "ResourceARN", "TagKeys")
	cloud.Handle(g, service, "DescribeAlarms", s.describeAlarms, "AlarmNames", "AlarmTypes", "StateValue", "MaxRecords", "NextToken")
	cloud.Handle(g, service, "DeleteAlarms", s.deleteAlarms, "AlarmNames")
	cloud.Handle(g, service, "SetAlarmState", s.setAlarmState, "AlarmName", "StateValue", "StateReason")
}

func invalid(format string, args ...any) error {
	return cloud.Errorf("ValidationException", format, args...)
}
