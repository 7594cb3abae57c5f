package scaling

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (s *Service) putPolicy(c *cloud.Call, in *aas.PutScalingPolicyInput) (*aas.PutScalingPolicyOutput, error) {
	t, err := s.open(c, in.ServiceNamespace, in.ResourceId, in.ScalableDimension)
	if err != nil {
		return nil, err
	}
	name := aws.ToString(in.PolicyName)
	old, exists := t.policies[name]
	if !exists && len(t.policies) >= maxPolicies {
		return nil, cloud.Errorf("LimitExceededException", "A scalable target can have at most %d scaling policies", maxPolicies)
	}
	policy := types.ScalingPolicy{
		ServiceNamespace: in.ServiceNamespace, ResourceId: in.ResourceId, ScalableDimension: desiredCount,
		PolicyName: &name, PolicyType: cmp.Or(in.PolicyType, old.PolicyType), CreationTime: cmp.Or(old.CreationTime, aws.Time(c.At)),
		StepScalingPolicyConfiguration:           in.StepScalingPolicyConfiguration,
		TargetTrackingScalingPolicyConfiguration: in.TargetTrackingScalingPolicyConfiguration,
		PredictiveScalingPolicyConfiguration:     withPredictiveDefaults(in.PredictiveScalingPolicyConfiguration),
	}
	if err := t.checkPolicy(c, policy); err != nil {
		return nil, err
	}
	if policy.PolicyARN = old.PolicyARN; !exists { // That a policy made again gets a new ARN is assumed.
		policy.PolicyARN = s.childARN("scalingPolicy", t.id, "policyName/"+name)
	}
	s.removeTrackingAlarms(old)
	policy.Alarms = s.addTrackingAlarms(policy)
	t.policies[name] = policy
	s.save(t, c.Principal)
	return &aas.PutScalingPolicyOutput{PolicyARN: policy.PolicyARN, Alarms: policy.Alarms}, nil
}

func (s *Service) childARN(kind, id, name string) *string {
	return aws.String(s.gateway.ARN("autoscaling", kind+":"+s.gateway.UUID()+":resource/ecs/"+id+":"+name))
}

// withPredictiveDefaults fills in the documented defaults. That reads show them is assumed.
func withPredictiveDefaults(given *types.PredictiveScalingPolicyConfiguration) *types.PredictiveScalingPolicyConfiguration {
	if given == nil {
		return nil
	}
	c := *given
	c.Mode = cmp.Or(c.Mode, types.PredictiveScalingModeForecastOnly)
	c.MaxCapacityBreachBehavior = cmp.Or(c.MaxCapacityBreachBehavior, types.PredictiveScalingMaxCapacityBreachBehaviorHonorMaxCapacity)
	c.SchedulingBufferTime = cmp.Or(c.SchedulingBufferTime, aws.Int32(300))
	return &c
}

func (t *target) checkPolicy(c *cloud.Call, p types.ScalingPolicy) error {
	step, tracking, predictive := p.StepScalingPolicyConfiguration, p.TargetTrackingScalingPolicyConfiguration, p.PredictiveScalingPolicyConfiguration
	switch {
	case p.PolicyType != "" && step == nil && tracking == nil && predictive == nil:
		return invalid("%s policy configuration must be specified", p.PolicyType)
	case p.PolicyType == types.PolicyTypeStepScaling && step != nil && tracking == nil && predictive == nil:
		return cmp.Or(requireECS(c), checkSteps(step))
	case p.PolicyType == types.PolicyTypeTargetTrackingScaling && tracking != nil && step == nil && predictive == nil:
		return cmp.Or(requireECS(c), requireAlarms(c), t.checkTracking(*p.PolicyName, tracking))
	case p.PolicyType == types.PolicyTypePredictiveScaling && predictive != nil && step == nil && tracking == nil:
		if len(predictive.MetricSpecifications) != 1 {
			return invalid("A predictive scaling policy takes exactly one metric specification")
		}
		// Assumed from the permissions of AWS::ApplicationAutoScaling::ScalingPolicy.
		return cmp.Or(requireECS(c), requireAll(c, "cloudwatch:GetMetricData"))
	}
	return invalid("A policy of type '%s' needs the configuration of that type, and no other", p.PolicyType)
}

func (t *target) checkTracking(name string, c *types.TargetTrackingScalingPolicyConfiguration) error {
	if (c.PredefinedMetricSpecification == nil) == (c.CustomizedMetricSpecification == nil) {
		return invalid("Exactly one of PredefinedMetricSpecification and CustomizedMetricSpecification must be given")
	}
	if m := c.PredefinedMetricSpecification; m != nil {
		if !slices.Contains(m.PredefinedMetricType.Values(), m.PredefinedMetricType) {
			return invalid("Unknown predefined metric type '%s'", m.PredefinedMetricType)
		}
		if m.PredefinedMetricType == types.MetricTypeALBRequestCountPerTarget && m.ResourceLabel == nil {
			return invalid("Resource label should be specified for predefined metric type %s", m.PredefinedMetricType)
		}
	}
	for otherName, policy := range t.policies {
		if other := policy.TargetTrackingScalingPolicyConfiguration; other != nil && otherName != name &&
			reflect.DeepEqual(other.PredefinedMetricSpecification, c.PredefinedMetricSpecification) &&
			reflect.DeepEqual(other.CustomizedMetricSpecification, c.CustomizedMetricSpecification) {
			return invalid("Only one TargetTrackingScaling policy for a given metric specification is allowed.")
		}
	}
	return nil
}

// detachAlarms deletes a policy's own alarms, and takes it out of the actions of all others.
func (s *Service) detachAlarms(p types.ScalingPolicy) {
	s.removeTrackingAlarms(p)
	without := func(actions []string) []string {
		return slices.DeleteFunc(slices.Clone(actions), func(arn string) bool { return arn == *p.PolicyARN })
	}
	for _, a := range s.alarms.list(nil, 0) {
		if slices.Contains(a.actions(), *p.PolicyARN) {
			a = new(*a)
			a.AlarmActions, a.OKActions, a.InsufficientDataActions = without(a.AlarmActions), without(a.OKActions), without(a.InsufficientDataActions)
			s.alarms.set(a.name(), a)
		}
	}
}

func (s *Service) deletePolicy(c *cloud.Call, in *aas.DeleteScalingPolicyInput) (*aas.DeleteScalingPolicyOutput, error) {
	t, err := s.open(c, in.ServiceNamespace, in.ResourceId, in.ScalableDimension)
	if err != nil {
		return nil, err
	}
	name := aws.ToString(in.PolicyName)
	policy, exists := t.policies[name]
	if !exists {
		return nil, notFound("No scaling policy found for %s, policy name: %s", scopeOf(t.id), name)
	}
	s.detachAlarms(policy)
	delete(t.policies, name)
	s.save(t, c.Principal)
	return &aas.DeleteScalingPolicyOutput{}, nil
}

func (s *Service) describePolicies(c *cloud.Call, in *aas.DescribeScalingPoliciesInput) (*aas.DescribeScalingPoliciesOutput, error) {
	const pageSize = 10
	targets, err := s.filtered(c, in.ServiceNamespace, in.ResourceId, in.ScalableDimension)
	if err := cmp.Or(err, checkFilter("policyNames", in.PolicyNames)); err != nil {
		return nil, err
	}
	var all []types.ScalingPolicy
	for _, t := range targets {
		all = append(all, selected(t.policies, in.PolicyNames)...)
	}
	if len(all) > 0 && c.Require("cloudwatch:DescribeAlarms") != nil {
		return nil, cloud.Errorf("FailedResourceAccessException", "Unable to retrieve alarms for scaling policy %s", *all[0].PolicyARN)
	}
	found, next, err := scalingPage(all, in.NextToken, in.MaxResults, pageSize)
	alarms := s.alarms.list(nil, c.Lag())
	for i := range found {
		found[i].Alarms = alarmsOf(found[i], alarms)
	}
	return &aas.DescribeScalingPoliciesOutput{ScalingPolicies: found, NextToken: next}, err
}

func alarmsOf(p types.ScalingPolicy, alarms []*alarm) []types.Alarm {
	found := []types.Alarm{}
	for _, a := range alarms {
		if slices.ContainsFunc(a.actions(), func(arn string) bool { return arn == *p.PolicyARN || strings.HasPrefix(arn, *p.PolicyARN+createdBy) }) {
			found = append(found, types.Alarm{AlarmName: a.AlarmName, AlarmARN: a.AlarmArn})
		}
	}
	return found
}
