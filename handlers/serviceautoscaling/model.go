// Package serviceautoscaling is Org::ECS::ServiceAutoScaling: a service's scalable target with its policies, alarms
// and scheduled actions.
package serviceautoscaling

import (
	"cmp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Type is the type's entry in the catalogue.
var Type = resource.Definition[Model, memo]{
	Name:      "ServiceAutoScaling",
	Normalize: normalize,
	Check:     check,
	Handle:    newHandler,
}

// Model is the type's properties.
type Model struct {
	Cluster, Service         string
	MinCapacity, MaxCapacity *int32
	Policies                 []Policy
	ScheduledActions         []ScheduledAction
	SuspendedState           *types.SuspendedState
	Tags                     []tags.Tag
	RestoreAfterRecreate     *bool
	PolicyArns               []string
}

// Policy is a scaling policy, with the alarm that runs it if it is a step policy.
type Policy struct {
	PolicyName                               string
	PolicyType                               types.PolicyType
	TargetTrackingScalingPolicyConfiguration *types.TargetTrackingScalingPolicyConfiguration
	StepScalingPolicyConfiguration           *types.StepScalingPolicyConfiguration
	PredictiveScalingPolicyConfiguration     *types.PredictiveScalingPolicyConfiguration
	Alarm                                    *Alarm
}

// Alarm is the part of a CloudWatch alarm that says when it fires, and what it does besides running its policy.
type Alarm struct {
	AlarmDescription                 *string
	MetricName, Namespace            *string
	Dimensions                       []cwtypes.Dimension
	Statistic                        cwtypes.Statistic
	ExtendedStatistic                *string
	Period                           *int32
	Unit                             cwtypes.StandardUnit
	Metrics                          []cwtypes.MetricDataQuery
	ComparisonOperator               cwtypes.ComparisonOperator
	Threshold                        *float64
	EvaluationPeriods                *int32
	DatapointsToAlarm                *int32
	TreatMissingData                 *string
	EvaluateLowSampleCountPercentile *string

	AlarmActions, OKActions, InsufficientDataActions []string
	Tags                                             []tags.Tag
}

// untagged is the part of the alarm that PutMetricAlarm can change.
func (a *Alarm) untagged() *Alarm {
	if a == nil {
		return nil
	}
	bare := *a
	bare.Tags = nil
	return &bare
}

// ScheduledAction changes the bounds at set times.
type ScheduledAction struct {
	ScheduledActionName, Schedule, Timezone string
	StartTime, EndTime                      string
	ScalableTargetAction                    types.ScalableTargetAction
}

func normalize(m *Model) {
	m.Cluster, m.Service = awsapi.Name(m.Cluster), awsapi.Name(m.Service)
	if state := m.SuspendedState; state != nil {
		for _, flag := range []**bool{&state.DynamicScalingInSuspended, &state.DynamicScalingOutSuspended, &state.ScheduledScalingSuspended} {
			*flag = aws.Bool(aws.ToBool(*flag))
		}
	}
	for i := range m.ScheduledActions {
		action := &m.ScheduledActions[i]
		action.Timezone = cmp.Or(action.Timezone, "UTC")
		for _, text := range []*string{&action.StartTime, &action.EndTime} {
			if at := parseTime(*text); at != nil {
				*text = at.UTC().Format(time.RFC3339)
			}
		}
	}
}

func parseTime(text string) *time.Time {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil
	}
	return &at
}

func (m *Model) policy(name string) *Policy {
	if i := slices.IndexFunc(m.Policies, func(p Policy) bool { return p.PolicyName == name }); i >= 0 {
		return &m.Policies[i]
	}
	return nil
}

func (m *Model) action(name string) *ScheduledAction {
	if i := slices.IndexFunc(m.ScheduledActions, func(a ScheduledAction) bool { return a.ScheduledActionName == name }); i >= 0 {
		return &m.ScheduledActions[i]
	}
	return nil
}

// resourceID is the target's name in Application Auto Scaling.
func (m *Model) resourceID() *string { return aws.String("service/" + m.Cluster + "/" + m.Service) }

// alarmName fits CloudWatch's 255 characters, and differs for every policy of every service.
func (m *Model) alarmName(policy string) string {
	const longest = 255
	name := "ecs-capacity/" + m.Cluster + "/" + m.Service + "/" + policy
	if len(name) > longest {
		digest := "-" + resource.Digest(name)
		name = name[:longest-len(digest)] + digest
	}
	return name
}

// schedulesMin reports whether one of the model's own actions sets this minimum.
func (m *Model) schedulesMin(value *int32) bool {
	return slices.ContainsFunc(m.ScheduledActions, func(a ScheduledAction) bool {
		return sameBound(a.ScalableTargetAction.MinCapacity, value)
	})
}

// schedulesMax reports whether one of the model's own actions sets this maximum, or a forecast may have raised it.
func (m *Model) schedulesMax(value *int32) bool {
	return slices.ContainsFunc(m.ScheduledActions, func(a ScheduledAction) bool {
		return sameBound(a.ScalableTargetAction.MaxCapacity, value)
	}) || aws.ToInt32(value) > aws.ToInt32(m.MaxCapacity) && slices.ContainsFunc(m.Policies, Policy.raisesMax)
}

func sameBound(a, b *int32) bool { return a != nil && b != nil && *a == *b }

func (p Policy) raisesMax() bool {
	config := p.PredictiveScalingPolicyConfiguration
	return config != nil && config.Mode == types.PredictiveScalingModeForecastAndScale &&
		config.MaxCapacityBreachBehavior == types.PredictiveScalingMaxCapacityBreachBehaviorIncreaseMaxCapacity
}

// withoutAlarm is the part of the policy that Application Auto Scaling holds.
func (p Policy) withoutAlarm() Policy {
	p.Alarm = nil
	return p
}

// clashes reports whether both track the same metric, which AWS allows only one policy of a target to do.
func (p Policy) clashes(other Policy) bool {
	a, b := p.TargetTrackingScalingPolicyConfiguration, other.TargetTrackingScalingPolicyConfiguration
	return a != nil && b != nil && p.PolicyName != other.PolicyName &&
		equal(a.PredefinedMetricSpecification, b.PredefinedMetricSpecification) &&
		equal(a.CustomizedMetricSpecification, b.CustomizedMetricSpecification)
}
