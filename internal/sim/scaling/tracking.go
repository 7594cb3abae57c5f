package scaling

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
)

// createdBy follows the policy's ARN in the action of an alarm that target tracking has made.
const createdBy = ":createdBy/"

// addTrackingAlarms makes the alarms of a target-tracking policy, as aws/aws-emulator-evaluation-suite has them in
// application-autoscaling/ecs_cpu_target_tracking_policy_round_trips_and_mints_two_alarms.
func (s *Service) addTrackingAlarms(p types.ScalingPolicy) []types.Alarm {
	made := []types.Alarm{}
	config := p.TargetTrackingScalingPolicyConfiguration
	if config == nil {
		return made
	}
	add := func(side string, operator cwtypes.ComparisonOperator, percent float64, periods int32) {
		id := s.gateway.UUID()
		a := s.newAlarm(fmt.Sprintf("TargetTracking-%s-Alarm%s-%s", *p.ResourceId, side, id))
		a.managed, a.ActionsEnabled, a.AlarmActions = true, aws.Bool(true), []string{*p.PolicyARN + createdBy + id}
		a.OKActions, a.InsufficientDataActions, a.Dimensions = []string{}, []string{}, []cwtypes.Dimension{}
		a.ComparisonOperator, a.Threshold = operator, aws.Float64(aws.ToFloat64(config.TargetValue)*percent/100)
		a.Period, a.EvaluationPeriods = aws.Int32(60), &periods
		a.watch(*p.ResourceId, config)
		s.alarms.set(a.name(), a)
		made = append(made, types.Alarm{AlarmName: a.AlarmName, AlarmARN: a.AlarmArn})
	}
	add("High", cwtypes.ComparisonOperatorGreaterThanThreshold, 100, 3)
	if !aws.ToBool(config.DisableScaleIn) {
		add("Low", cwtypes.ComparisonOperatorLessThanThreshold, 90, 15)
	}
	return made
}

// watch gives the alarm its policy's metric. It gets none for a request count, or for metric math.
func (a *alarm) watch(resourceID string, config *types.TargetTrackingScalingPolicyConfiguration) {
	dimension := func(name, value string) {
		a.Dimensions = append(a.Dimensions, cwtypes.Dimension{Name: &name, Value: &value})
	}
	if m := config.CustomizedMetricSpecification; m != nil {
		a.Namespace, a.MetricName, a.Statistic = m.Namespace, m.MetricName, cwtypes.Statistic(m.Statistic)
		for _, d := range m.Dimensions {
			dimension(aws.ToString(d.Name), aws.ToString(d.Value))
		}
	} else if metric, ok := strings.CutPrefix(string(config.PredefinedMetricSpecification.PredefinedMetricType), "ECSServiceAverage"); ok {
		cluster, service, _ := splitID(resourceID)
		a.Namespace, a.MetricName, a.Statistic = aws.String("AWS/ECS"), aws.String(strings.TrimSuffix(metric, "HighResolution")), cwtypes.StatisticAverage
		dimension("ClusterName", cluster)
		dimension("ServiceName", service)
	}
}

func (s *Service) removeTrackingAlarms(p types.ScalingPolicy) {
	for _, a := range p.Alarms {
		s.alarms.set(*a.AlarmName, nil)
	}
}
