package serviceautoscaling

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Lambda's OS-only runtime is not promised to have a time zone database.

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
)

// The forms of the Application Auto Scaling API Reference, PutScheduledAction.
var recurring = regexp.MustCompile(`^(rate\([1-9][0-9]* (minute|hour|day)s?\)|cron\(\S+( +\S+){5}\))$`)

// checker collects problems under a path.
type checker struct {
	path     []string
	problems *[]schema.Problem
}

func (c checker) at(names ...string) checker {
	return checker{slices.Concat(c.path, names), c.problems}
}

func (c checker) unless(ok bool, format string, args ...any) {
	if !ok {
		*c.problems = append(*c.problems, resource.Problem(fmt.Sprintf(format, args...), c.path...))
	}
}

// check finds what AWS would refuse half-way through the writes.
func check(m *Model) []schema.Problem {
	c := checker{problems: new([]schema.Problem)}
	c.bounds(m.MinCapacity, m.MaxCapacity)
	c.at("Tags").tags(m.Tags)
	for i, policy := range m.Policies {
		c.at("Policies", strconv.Itoa(i)).policy(policy, m.Policies[:i])
	}
	for i, action := range m.ScheduledActions {
		here := c.at("ScheduledActions", strconv.Itoa(i))
		here.at("ScheduledActionName").unless(m.action(action.ScheduledActionName) == &m.ScheduledActions[i], "is used twice")
		here.action(action)
	}
	return *c.problems
}

func (c checker) bounds(least, most *int32) {
	if least != nil && most != nil {
		c.at("MinCapacity").unless(*least <= *most, "is above MaxCapacity")
	}
}

func (c checker) tags(declared []tags.Tag) {
	*c.problems = append(*c.problems, tags.Check(declared, c.path...)...)
}

func (c checker) policy(p Policy, earlier []Policy) {
	for i, other := range earlier {
		c.at("PolicyName").unless(p.PolicyName != other.PolicyName, "is used twice")
		c.unless(!p.clashes(other), "tracks the same metric as Policies[%d], and AWS allows one policy for each", i)
	}
	c.configuration(p, types.PolicyTypeTargetTrackingScaling, p.TargetTrackingScalingPolicyConfiguration != nil)
	c.configuration(p, types.PolicyTypeStepScaling, p.StepScalingPolicyConfiguration != nil)
	c.configuration(p, types.PolicyTypePredictiveScaling, p.PredictiveScalingPolicyConfiguration != nil)
	if config := p.TargetTrackingScalingPolicyConfiguration; config != nil {
		c.at("TargetTrackingScalingPolicyConfiguration").tracking(config)
	}
	if config := p.StepScalingPolicyConfiguration; config != nil {
		c.at("StepScalingPolicyConfiguration", "StepAdjustments").steps(config.StepAdjustments)
	}
	if config := p.PredictiveScalingPolicyConfiguration; config != nil {
		c.at("PredictiveScalingPolicyConfiguration").predictive(config)
	}
	if p.Alarm != nil {
		c.at("Alarm").unless(p.PolicyType == types.PolicyTypeStepScaling, "only a StepScaling policy takes an alarm")
		c.at("Alarm").alarm(p.Alarm)
	}
}

func (c checker) configuration(p Policy, kind types.PolicyType, given bool) {
	c = c.at(string(kind) + "PolicyConfiguration")
	c.unless(given || p.PolicyType != kind, "is required for a %s policy", kind)
	c.unless(!given || p.PolicyType == kind, "does not belong in a %s policy", p.PolicyType)
}

func (c checker) tracking(config *types.TargetTrackingScalingPolicyConfiguration) {
	predefined, custom := config.PredefinedMetricSpecification, config.CustomizedMetricSpecification
	c.unless((predefined == nil) != (custom == nil), "needs exactly one of PredefinedMetricSpecification and CustomizedMetricSpecification")
	if predefined != nil && predefined.PredefinedMetricType == types.MetricTypeALBRequestCountPerTarget {
		c.at("PredefinedMetricSpecification", "ResourceLabel").unless(predefined.ResourceLabel != nil, "is required for ALBRequestCountPerTarget")
	}
	if custom != nil {
		single := custom.MetricName != nil && custom.Namespace != nil && custom.Statistic != ""
		c.at("CustomizedMetricSpecification").unless(single != (len(custom.Metrics) > 0),
			"needs either MetricName, Namespace and Statistic, or Metrics")
	}
}

// steps applies the rules of the Application Auto Scaling API Reference, StepAdjustment.
func (c checker) steps(steps []types.StepAdjustment) {
	lower := func(s types.StepAdjustment) float64 {
		return *cmp.Or(s.MetricIntervalLowerBound, aws.Float64(math.Inf(-1)))
	}
	upper := func(s types.StepAdjustment) float64 {
		return *cmp.Or(s.MetricIntervalUpperBound, aws.Float64(math.Inf(1)))
	}
	for i, s := range steps {
		here := c.at(strconv.Itoa(i))
		here.unless(s.MetricIntervalLowerBound != nil || s.MetricIntervalUpperBound != nil, "needs a lower or an upper bound")
		here.unless(lower(s) < upper(s), "its lower bound must be below its upper bound")
	}
	steps = slices.SortedFunc(slices.Values(steps), func(a, b types.StepAdjustment) int { return cmp.Compare(lower(a), lower(b)) })
	for i := 1; i < len(steps); i++ {
		c.unless(upper(steps[i-1]) == lower(steps[i]), "each step must start where another ends: they may not overlap or leave a gap")
	}
	if len(steps) > 0 {
		first, last := steps[0], steps[len(steps)-1]
		c.unless(lower(first) >= 0 || first.MetricIntervalLowerBound == nil, "with a negative lower bound, the lowest step must have no lower bound")
		c.unless(upper(last) <= 0 || last.MetricIntervalUpperBound == nil, "with a positive upper bound, the highest step must have no upper bound")
	}
}

func (c checker) predictive(config *types.PredictiveScalingPolicyConfiguration) {
	for i, spec := range config.MetricSpecifications {
		load := spec.PredefinedLoadMetricSpecification != nil || spec.CustomizedLoadMetricSpecification != nil
		scaling := spec.PredefinedScalingMetricSpecification != nil || spec.CustomizedScalingMetricSpecification != nil
		c.at("MetricSpecifications", strconv.Itoa(i)).unless(spec.PredefinedMetricPairSpecification != nil || load && scaling,
			"needs PredefinedMetricPairSpecification, or a load metric and a scaling metric")
	}
}

func (c checker) alarm(a *Alarm) {
	single := a.MetricName != nil && a.Namespace != nil && a.Period != nil && (a.Statistic == "") != (a.ExtendedStatistic == nil)
	computed := len(a.Metrics) > 0 && a.MetricName == nil && a.Namespace == nil && a.Period == nil && a.Statistic == "" &&
		a.ExtendedStatistic == nil && len(a.Dimensions) == 0
	c.unless(single && len(a.Metrics) == 0 || computed,
		"needs either MetricName, Namespace, Period and one of Statistic and ExtendedStatistic, or Metrics alone")
	c.at("Tags").tags(a.Tags)
	period := aws.ToInt32(a.Period)
	c.at("Period").unless(period%60 == 0 || period <= 30 && period%10 == 0, "must be 10, 20, 30 or a multiple of 60")
	c.at("DatapointsToAlarm").unless(aws.ToInt32(a.DatapointsToAlarm) <= aws.ToInt32(a.EvaluationPeriods), "is above EvaluationPeriods")
}

func (c checker) action(a ScheduledAction) {
	_, err := time.Parse("at(2006-01-02T15:04:05)", a.Schedule)
	c.at("Schedule").unless(err == nil || recurring.MatchString(a.Schedule),
		"must be at(yyyy-mm-ddThh:mm:ss), rate(value unit) or cron(minute hour day month weekday year)")
	_, err = time.LoadLocation(a.Timezone)
	c.at("Timezone").unless(err == nil && !strings.EqualFold(a.Timezone, "Local"), "is not an IANA time zone, such as Europe/Paris")

	start, end := parseTime(a.StartTime), parseTime(a.EndTime)
	c.at("StartTime").unless(start != nil || a.StartTime == "", "must be a time such as 2030-01-31T22:00:00Z")
	c.at("EndTime").unless(end != nil || a.EndTime == "", "must be a time such as 2030-01-31T22:00:00Z")
	c.at("EndTime").unless(start == nil || end == nil || end.After(*start), "must be after StartTime")

	bounds := a.ScalableTargetAction
	c = c.at("ScalableTargetAction")
	c.unless(bounds.MinCapacity != nil || bounds.MaxCapacity != nil, "needs MinCapacity, MaxCapacity or both")
	c.bounds(bounds.MinCapacity, bounds.MaxCapacity)
}
