// Package scaling simulates Application Auto Scaling for ECS services, and CloudWatch's alarms. There are no metrics:
// an alarm changes state only through SetAlarmState. Unless a comment says otherwise, behaviour follows the two
// services' API references.
package scaling

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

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
	cloud.Handle(g, service, "DescribeAlarms", s.describeAlarms, "AlarmNames", "AlarmTypes", "StateValue", "MaxRecords", "NextToken")
	cloud.Handle(g, service, "DeleteAlarms", s.deleteAlarms, "AlarmNames")
	cloud.Handle(g, service, "SetAlarmState", s.setAlarmState, "AlarmName", "StateValue", "StateReason")
}

// store keeps things with their recent past. What it holds is never changed: a change stores a copy.
type store[T any] struct {
	loop  *vtime.Loop
	byKey map[string]*cloud.History[*T]
}

func newStore[T any](loop *vtime.Loop) store[T] {
	return store[T]{loop, map[string]*cloud.History[*T]{}}
}

// get returns what was stored lag ago, or nil.
func (s store[T]) get(key string, lag time.Duration) *T { return s.byKey[key].Ago(s.loop.Now(), lag) }

func (s store[T]) set(key string, value *T) {
	if s.byKey[key] == nil {
		s.byKey[key] = &cloud.History[*T]{}
	}
	s.byKey[key].Set(s.loop.Now(), value)
}

// list returns what was stored lag ago under the given keys, or under any when there are none, in order of key.
func (s store[T]) list(keys []string, lag time.Duration) []*T {
	if len(keys) == 0 {
		keys = slices.Collect(maps.Keys(s.byKey))
	}
	var found []*T
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if value := s.get(key, lag); value != nil {
			found = append(found, value)
		}
	}
	return found
}

// page cuts one page out of a listing. The result is never nil, as AWS sends an empty list.
func page[T any](all []T, token *string, size int) ([]T, *string, bool) {
	start, err := strconv.Atoi(cmp.Or(aws.ToString(token), "0"))
	if err != nil || start < 0 {
		return nil, nil, false
	}
	rest := append([]T{}, all[min(start, len(all)):]...)
	if len(rest) <= size {
		return rest, nil, true
	}
	return rest[:size], aws.String(strconv.Itoa(start + size)), true
}

// scalingPage is page with Application Auto Scaling's errors. most is both the default size and the limit.
func scalingPage[T any](all []T, token *string, maxResults *int32, most int32) ([]T, *string, error) {
	size := *cmp.Or(maxResults, &most)
	if size < 1 || size > most {
		return nil, nil, invalid("MaxResults must be between 1 and %d", most)
	}
	items, next, ok := page(all, token, int(size))
	if !ok {
		return nil, nil, cloud.Errorf("InvalidNextTokenException", "The next token supplied was invalid")
	}
	return items, next, nil
}

// selected returns the values with the given names, or all when there are none, in order of name.
func selected[T any](byName map[string]T, names []string) []T {
	var found []T
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if len(names) == 0 || slices.Contains(names, name) {
			found = append(found, byName[name])
		}
	}
	return found
}

func invalid(format string, args ...any) error {
	return cloud.Errorf("ValidationException", format, args...)
}
