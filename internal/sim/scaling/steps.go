package scaling

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func lowerBound(step types.StepAdjustment) float64 {
	return *cmp.Or(step.MetricIntervalLowerBound, aws.Float64(math.Inf(-1)))
}

func upperBound(step types.StepAdjustment) float64 {
	return *cmp.Or(step.MetricIntervalUpperBound, aws.Float64(math.Inf(1)))
}

// checkSteps applies the rules that the API reference gives under StepAdjustment.
func checkSteps(c *types.StepScalingPolicyConfiguration) error {
	switch {
	case !slices.Contains(c.AdjustmentType.Values(), c.AdjustmentType):
		return invalid("A step scaling policy needs an adjustment type")
	case len(c.StepAdjustments) == 0:
		return invalid("There must be at least one step adjustment")
	case len(c.StepAdjustments) > maxSteps:
		return cloud.Errorf("LimitExceededException", "A scaling policy can have at most %d step adjustments", maxSteps)
	}
	steps := slices.SortedFunc(slices.Values(c.StepAdjustments),
		func(a, b types.StepAdjustment) int { return cmp.Compare(lowerBound(a), lowerBound(b)) })
	for i, step := range steps {
		switch {
		case step.MetricIntervalLowerBound == nil && step.MetricIntervalUpperBound == nil:
			return invalid("Both lower and upper bounds of a step adjustment cannot be left unspecified")
		case lowerBound(step) >= upperBound(step):
			return invalid("The lower bound of a step adjustment must be less than its upper bound")
		case i > 0 && upperBound(steps[i-1]) != lowerBound(step):
			return invalid("Step adjustment intervals cannot overlap or have gaps between them")
		}
	}
	if aws.ToFloat64(steps[0].MetricIntervalLowerBound) < 0 || aws.ToFloat64(steps[len(steps)-1].MetricIntervalUpperBound) > 0 {
		return invalid("The outermost step adjustment must leave its outer bound unspecified")
	}
	return nil
}

// trigger runs the step policies among an alarm's actions once, as if the metric had just crossed the threshold.
func (s *Service) trigger(a *alarm, actions []string) {
	breach := math.SmallestNonzeroFloat64
	if strings.HasPrefix(string(a.ComparisonOperator), "LessThan") {
		breach = -breach
	}
	for _, t := range s.targets.list(nil, 0) {
		for _, policy := range selected(t.policies, nil) {
			if c := policy.StepScalingPolicyConfiguration; c != nil && slices.Contains(actions, *policy.PolicyARN) {
				s.runStep(t, c, breach)
			}
		}
	}
}

func (s *Service) runStep(t *target, c *types.StepScalingPolicyConfiguration, breach float64) {
	service := s.ecsService(t.id)
	i := slices.IndexFunc(c.StepAdjustments,
		func(step types.StepAdjustment) bool { return lowerBound(step) < breach && breach < upperBound(step) })
	if service == nil || i < 0 {
		return
	}
	current := service.DesiredCount
	wanted := t.clamp(adjusted(int(current), int(aws.ToInt32(c.StepAdjustments[i].ScalingAdjustment)), c))
	// Scale-in pauses during a deployment: ECS Developer Guide, "Service auto scaling and deployments".
	mayShrink := !aws.ToBool(t.suspended.DynamicScalingInSuspended) && len(service.Deployments) <= 1
	mayGrow := !aws.ToBool(t.suspended.DynamicScalingOutSuspended)
	if wanted < current && mayShrink || wanted > current && mayGrow {
		s.resize(service, wanted)
	}
}

// adjusted rounds a percentage towards zero, but to no less than one task.
func adjusted(current, by int, c *types.StepScalingPolicyConfiguration) int {
	least := max(1, int(aws.ToInt32(c.MinAdjustmentMagnitude)))
	switch {
	case c.AdjustmentType == types.AdjustmentTypeExactCapacity:
		return by
	case c.AdjustmentType == types.AdjustmentTypeChangeInCapacity || by == 0:
		return current + by
	case by > 0:
		return current + max(current*by/100, least)
	}
	return current + min(current*by/100, -least)
}
