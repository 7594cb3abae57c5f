package scaling

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const maxAlarmsPerCall = 100

// alarm is a metric alarm or, when it has a rule or a query, a composite or a log alarm. Those use only the fields that
// all share.
type alarm struct {
	types.MetricAlarm
	rule  *string
	query *types.ScheduledQueryConfiguration
	tags  map[string]string
	// managed marks an alarm of a target-tracking policy.
	managed bool
}

func (a *alarm) name() string { return *a.AlarmName }

func (a *alarm) kind() types.AlarmType {
	switch {
	case a.rule != nil:
		return types.AlarmTypeCompositeAlarm
	case a.query != nil:
		return types.AlarmTypeLogAlarm
	}
	return types.AlarmTypeMetricAlarm
}

func (a *alarm) actions() []string {
	return slices.Concat(a.AlarmActions, a.OKActions, a.InsufficientDataActions)
}

func (s *Service) newAlarm(name string) *alarm {
	now := s.gateway.Loop.Now()
	return &alarm{tags: map[string]string{}, MetricAlarm: types.MetricAlarm{
		AlarmName: &name, AlarmArn: aws.String(s.gateway.ARN("cloudwatch", "alarm:"+name)), AlarmConfigurationUpdatedTimestamp: &now,
		StateValue: types.StateValueInsufficientData, StateReason: aws.String("Unchecked: Initial alarm creation"), StateUpdatedTimestamp: &now,
	}}
}

func badAlarm(format string, args ...any) error {
	return cloud.Errorf("ValidationError", format, args...)
}

func (s *Service) putMetricAlarm(c *cloud.Call, in *cloudwatch.PutMetricAlarmInput) (*cloudwatch.PutMetricAlarmOutput, error) {
	if err := checkMetricAlarm(in); err != nil {
		return nil, err
	}
	a := s.newAlarm(aws.ToString(in.AlarmName))
	a.AlarmDescription, a.ActionsEnabled = in.AlarmDescription, in.ActionsEnabled
	a.AlarmActions, a.OKActions, a.InsufficientDataActions = in.AlarmActions, in.OKActions, in.InsufficientDataActions
	a.Namespace, a.MetricName, a.Dimensions, a.Unit = in.Namespace, in.MetricName, orEmpty(in.Dimensions), in.Unit
	a.Statistic, a.ExtendedStatistic, a.Period, a.Metrics = in.Statistic, in.ExtendedStatistic, in.Period, in.Metrics
	a.ComparisonOperator, a.Threshold, a.ThresholdMetricId = in.ComparisonOperator, in.Threshold, in.ThresholdMetricId
	a.EvaluationPeriods, a.DatapointsToAlarm = in.EvaluationPeriods, in.DatapointsToAlarm
	a.TreatMissingData, a.EvaluateLowSampleCountPercentile = in.TreatMissingData, in.EvaluateLowSampleCountPercentile
	return &cloudwatch.PutMetricAlarmOutput{}, s.putAlarm(c, a, in.Tags)
}

func checkMetricAlarm(in *cloudwatch.PutMetricAlarmInput) error {
	period, simple := aws.ToInt32(in.Period), in.MetricName != nil
	switch {
	case !slices.Contains(in.ComparisonOperator.Values(), in.ComparisonOperator) || aws.ToInt32(in.EvaluationPeriods) < 1:
		return badAlarm("A valid ComparisonOperator and EvaluationPeriods must be specified")
	case (in.Threshold == nil) == (in.ThresholdMetricId == nil):
		return badAlarm("Exactly one of Threshold and ThresholdMetricId must be specified")
	case aws.ToInt32(in.DatapointsToAlarm) > *in.EvaluationPeriods:
		return badAlarm("DatapointsToAlarm must not be greater than EvaluationPeriods")
	case simple == (len(in.Metrics) > 0):
		return badAlarm("Exactly one of MetricName and Metrics must be specified")
	case simple && (in.Namespace == nil || (in.Statistic == "") == (in.ExtendedStatistic == nil)):
		return badAlarm("Namespace and exactly one of Statistic and ExtendedStatistic must be specified")
	case simple && (period <= 0 || period%60 != 0 && !slices.Contains([]int32{10, 20, 30}, period)):
		return badAlarm("Period must be 10, 20, 30 or a multiple of 60")
	}
	return nil
}

// putCompositeAlarm stores the rule and does not evaluate it.
func (s *Service) putCompositeAlarm(c *cloud.Call, in *cloudwatch.PutCompositeAlarmInput) (*cloudwatch.PutCompositeAlarmOutput, error) {
	a := s.newAlarm(aws.ToString(in.AlarmName))
	a.rule, a.AlarmDescription, a.ActionsEnabled = aws.String(aws.ToString(in.AlarmRule)), in.AlarmDescription, in.ActionsEnabled
	a.AlarmActions, a.OKActions, a.InsufficientDataActions = in.AlarmActions, in.OKActions, in.InsufficientDataActions
	return &cloudwatch.PutCompositeAlarmOutput{}, s.putAlarm(c, a, in.Tags)
}

// putLogAlarm stores the query and does not run it.
func (s *Service) putLogAlarm(c *cloud.Call, in *cloudwatch.PutLogAlarmInput) (*cloudwatch.PutLogAlarmOutput, error) {
	if in.ScheduledQueryConfiguration == nil {
		return nil, badAlarm("ScheduledQueryConfiguration must be specified")
	}
	a := s.newAlarm(aws.ToString(in.AlarmName))
	a.query, a.AlarmDescription, a.ActionsEnabled = in.ScheduledQueryConfiguration, in.AlarmDescription, in.ActionsEnabled
	a.ComparisonOperator, a.Threshold = in.ComparisonOperator, in.Threshold
	a.EvaluationPeriods, a.DatapointsToAlarm = in.QueryResultsToEvaluate, in.QueryResultsToAlarm
	a.AlarmActions, a.OKActions, a.InsufficientDataActions = in.AlarmActions, in.OKActions, in.InsufficientDataActions
	return &cloudwatch.PutLogAlarmOutput{}, s.putAlarm(c, a, in.Tags)
}

// putAlarm replaces an existing alarm's whole configuration, but keeps its state and its tags.
func (s *Service) putAlarm(c *cloud.Call, a *alarm, tags []types.Tag) error {
	a.ActionsEnabled = cmp.Or(a.ActionsEnabled, aws.Bool(true))
	a.AlarmActions, a.OKActions, a.InsufficientDataActions = orEmpty(a.AlarmActions), orEmpty(a.OKActions), orEmpty(a.InsufficientDataActions)
	switch old := s.alarms.get(a.name(), 0); {
	case a.name() == "" || len([]rune(a.name())) > 255:
		return badAlarm("AlarmName must have between 1 and 255 characters")
	case old != nil && old.kind() != a.kind():
		return badAlarm("An alarm of another type already has the name %s", a.name())
	case old != nil:
		a.tags, a.StateValue, a.StateReason, a.StateUpdatedTimestamp = old.tags, old.StateValue, old.StateReason, old.StateUpdatedTimestamp
	case len(tags) > 0:
		if err := cmp.Or(c.Require("cloudwatch:TagResource"), a.addTags(tags)); err != nil {
			return err
		}
	}
	s.alarms.set(a.name(), a)
	return nil
}

func (s *Service) describeAlarms(c *cloud.Call, in *cloudwatch.DescribeAlarmsInput) (*cloudwatch.DescribeAlarmsOutput, error) {
	size := *cmp.Or(in.MaxRecords, aws.Int32(50))
	if size < 1 || size > maxAlarmsPerCall || len(in.AlarmNames) > maxAlarmsPerCall {
		return nil, badAlarm("MaxRecords and the number of AlarmNames must be between 1 and %d", maxAlarmsPerCall)
	}
	all := slices.DeleteFunc(s.alarms.list(in.AlarmNames, c.Lag()), func(a *alarm) bool { return !a.matches(in) })
	found, next, ok := page(all, in.NextToken, int(size))
	if !ok {
		return nil, cloud.Errorf("InvalidNextToken", "The next token supplied was invalid")
	}
	out := &cloudwatch.DescribeAlarmsOutput{MetricAlarms: []types.MetricAlarm{}, CompositeAlarms: []types.CompositeAlarm{}, NextToken: next}
	for _, a := range found {
		switch a.kind() {
		case types.AlarmTypeMetricAlarm:
			out.MetricAlarms = append(out.MetricAlarms, a.MetricAlarm)
		case types.AlarmTypeCompositeAlarm:
			out.CompositeAlarms = append(out.CompositeAlarms, a.composite())
		case types.AlarmTypeLogAlarm:
			out.LogAlarms = append(out.LogAlarms, a.log())
		}
	}
	return out, nil
}

// matches leaves out composite and log alarms unless they are asked for by type, even when they are named.
func (a *alarm) matches(in *cloudwatch.DescribeAlarmsInput) bool {
	return (slices.Contains(in.AlarmTypes, a.kind()) || len(in.AlarmTypes) == 0 && a.kind() == types.AlarmTypeMetricAlarm) &&
		(in.StateValue == "" || in.StateValue == a.StateValue)
}

func (a *alarm) composite() types.CompositeAlarm {
	return types.CompositeAlarm{
		AlarmName: a.AlarmName, AlarmArn: a.AlarmArn, AlarmRule: a.rule, AlarmDescription: a.AlarmDescription,
		ActionsEnabled: a.ActionsEnabled, AlarmActions: a.AlarmActions, OKActions: a.OKActions, InsufficientDataActions: a.InsufficientDataActions,
		StateValue: a.StateValue, StateReason: a.StateReason, StateUpdatedTimestamp: a.StateUpdatedTimestamp,
		AlarmConfigurationUpdatedTimestamp: a.AlarmConfigurationUpdatedTimestamp,
	}
}

func (a *alarm) log() types.LogAlarm {
	return types.LogAlarm{
		AlarmName: a.AlarmName, AlarmArn: a.AlarmArn, ScheduledQueryConfiguration: a.query, AlarmDescription: a.AlarmDescription,
		ComparisonOperator: a.ComparisonOperator, Threshold: a.Threshold,
		QueryResultsToEvaluate: a.EvaluationPeriods, QueryResultsToAlarm: a.DatapointsToAlarm,
		ActionsEnabled: a.ActionsEnabled, AlarmActions: a.AlarmActions, OKActions: a.OKActions, InsufficientDataActions: a.InsufficientDataActions,
		StateValue: a.StateValue, StateReason: a.StateReason, StateUpdatedTimestamp: a.StateUpdatedTimestamp,
		AlarmConfigurationUpdatedTimestamp: a.AlarmConfigurationUpdatedTimestamp,
	}
}

// deleteAlarms passes over the names that it does not know.
func (s *Service) deleteAlarms(_ *cloud.Call, in *cloudwatch.DeleteAlarmsInput) (*cloudwatch.DeleteAlarmsOutput, error) {
	if len(in.AlarmNames) == 0 || len(in.AlarmNames) > maxAlarmsPerCall {
		return nil, badAlarm("The number of AlarmNames must be between 1 and %d", maxAlarmsPerCall)
	}
	for _, a := range s.alarms.list(in.AlarmNames, 0) {
		s.alarms.set(a.name(), nil)
	}
	return &cloudwatch.DeleteAlarmsOutput{}, nil
}

// setAlarmState sets a state that lasts, since no metric puts it back.
func (s *Service) setAlarmState(c *cloud.Call, in *cloudwatch.SetAlarmStateInput) (*cloudwatch.SetAlarmStateOutput, error) {
	old := s.alarms.get(aws.ToString(in.AlarmName), 0)
	if old == nil {
		return nil, cloud.Errorf("ResourceNotFound", "No alarm has the name %s", aws.ToString(in.AlarmName))
	}
	actions, valid := map[types.StateValue][]string{
		types.StateValueAlarm: old.AlarmActions, types.StateValueOk: old.OKActions, types.StateValueInsufficientData: old.InsufficientDataActions,
	}[in.StateValue]
	if !valid {
		return nil, badAlarm("'%s' is not a state of an alarm", in.StateValue)
	}
	a := new(*old)
	a.StateValue, a.StateReason, a.StateUpdatedTimestamp = in.StateValue, in.StateReason, aws.Time(c.At)
	s.alarms.set(a.name(), a)
	if a.StateValue != old.StateValue && aws.ToBool(a.ActionsEnabled) {
		s.trigger(a, actions)
	}
	return &cloudwatch.SetAlarmStateOutput{}, nil
}
