package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scalingScenarios are about a service's scalable target and what hangs from it.
func scalingScenarios() []Scenario {
	return []Scenario{
		{Name: "new-maximum-keeps-policies-and-alarms", Body: newMaximumKeepsPolicies},
		{Name: "renamed-service-has-its-scaling-in-the-same-update", Body: renamedServiceHasItsScaling},
		{Name: "recreated-service-gets-its-scaling-back", Traits: Steward, Body: recreatedServiceGetsItsScalingBack},
		{Name: "target-deregistered-by-hand-is-drift", Traits: Steward, Body: deregisteredTargetIsDrift},
		{Name: "target-tracking-policy-is-renamed", Body: trackingPolicyIsRenamed},
		{Name: "existing-scalable-target-is-adopted", Body: scalableTargetIsAdopted},
	}
}

const (
	queuePolicy = `{PolicyName: queue, PolicyType: StepScaling,
  StepScalingPolicyConfiguration: {AdjustmentType: ChangeInCapacity, StepAdjustments: [{MetricIntervalLowerBound: 0, ScalingAdjustment: 1}]},
  Alarm: {Namespace: AWS/SQS, MetricName: ApproximateNumberOfMessagesVisible, Statistic: Sum, Period: 60,
    EvaluationPeriods: 1, Threshold: 100, ComparisonOperator: GreaterThanThreshold}}`
	forecastPolicy = `{PolicyName: forecast, PolicyType: PredictiveScaling, PredictiveScalingPolicyConfiguration: {
  MetricSpecifications: [{TargetValue: 50, PredefinedMetricPairSpecification: {PredefinedMetricType: ECSServiceCPUUtilization}}]}}`
	saleAction = `{ScheduledActionName: sale, Schedule: "at(2040-11-27T06:00:00)", ScalableTargetAction: {MinCapacity: 3}}`
)

func cpuPolicy(name string) string {
	return fmt.Sprintf(`{PolicyName: %s, PolicyType: TargetTrackingScaling, TargetTrackingScalingPolicyConfiguration: {
  TargetValue: 60, PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}}}`, name)
}

// scaling is the resource Scaling, with one policy of each kind and an action, for a service given as YAML.
func scaling(service string) Template {
	return resources(`
Scaling:
  Type: Org::ECS::ServiceAutoScaling
  Properties:
    Cluster: !Ref Cluster
    Service: %s
    MinCapacity: 1
    MaxCapacity: 4`, service).
		Set("Scaling", "Policies: [%s, %s, %s], ScheduledActions: [%s]", cpuPolicy("cpu"), queuePolicy, forecastPolicy, saleAction)
}

func shopWithHosts() Template { return join(cluster(), nativeGroup("Hosts", 2)) }

func scaledShop() Template {
	return join(shopWithHosts(), ec2Service("Web", 2).Attribute("Web", "DependsOn: Hosts"), scaling("!Ref Web"))
}

func targetOf(service string) *string { return new("service/" + shop + "/" + service) }

func (w *World) scalingPolicies(service string) map[string]aastypes.ScalingPolicy {
	out := byHand[aas.DescribeScalingPoliciesOutput](w, &aas.DescribeScalingPoliciesInput{
		ServiceNamespace: aastypes.ServiceNamespaceEcs, ResourceId: targetOf(service),
	})
	policies := map[string]aastypes.ScalingPolicy{}
	for _, policy := range out.ScalingPolicies {
		policies[*policy.PolicyName] = policy
	}
	return policies
}

func (w *World) policyNames(service string) []string {
	return slices.Sorted(maps.Keys(w.scalingPolicies(service)))
}

// queueAlarmAddsATask proves that the alarm runs the step policy that exists now.
func (w *World) queueAlarmAddsATask(service string) {
	before := w.service(service).Desired
	for _, state := range []cwtypes.StateValue{cwtypes.StateValueAlarm, cwtypes.StateValueOk} {
		w.setAlarm("ecs-capacity/shop/"+service+"/queue", state, "a long queue")
		w.Pass(10 * time.Second)
	}
	assert.Equal(w.t, before+1, w.service(service).Desired, "the alarm should have run the step policy")
}

func newMaximumKeepsPolicies(t T, w *World) {
	w.Create("shop", scaledShop())
	w.queueAlarmAddsATask("web")
	policies := w.scalingPolicies("web")
	require.Len(t, policies, 3)

	w.Begin()
	w.Update("shop", scaledShop().Set("Scaling", "MaxCapacity: 8"))
	assert.Equal(t, policies, w.scalingPolicies("web"), "the same ARNs and alarms")
	assert.Empty(t, w.writesBesides("application-autoscaling:RegisterScalableTarget"))
	assert.Equal(t, 3, w.service("web").Desired)
	w.queueAlarmAddsATask("web")
	w.queueAlarmAddsATask("web")
}

func renamedServiceHasItsScaling(t T, w *World) {
	w.Create("shop", scaledShop())

	w.Begin()
	w.Update("shop", scaledShop().Set("Web", "ServiceName: store"))
	assert.Equal(t, []string{"cpu", "forecast", "queue"}, w.policyNames("store"))
	assert.Empty(t, w.policyNames("web"))
	w.queueAlarmAddsATask("store")
}

func recreatedServiceGetsItsScalingBack(t T, w *World) {
	w.Create("platform", shopWithHosts())
	w.Create("app", ec2Service("Web", 2))
	w.Create("scaling", taggedScaling(scaling("web"), "team", "pager").
		Set("Scaling", "RestoreAfterRecreate: true, Policies: [%s, %s, %s]", cpuPolicy("cpu"), taggedQueuePolicy("team", "pager"), forecastPolicy))

	w.Begin()
	w.Delete("app")
	w.Pass(3 * time.Minute)
	require.Empty(t, w.policyNames("web"), "AWS drops the policies with the service")
	assert.Empty(t, w.Writes(), "there is no service to restore them to")
	byHand[cloudwatch.DeleteAlarmsOutput](w, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{"ecs-capacity/shop/web/queue"}})

	w.Create("app", ec2Service("Web", 2))
	w.Until("the scaling is back", 5*time.Minute, func() bool { return len(w.policyNames("web")) == 3 })
	w.Pass(3 * time.Minute)
	w.queueAlarmAddsATask("web")
}

func deregisteredTargetIsDrift(t T, w *World) {
	template := scaledShop().Set("Scaling", "RestoreAfterRecreate: true")
	w.Create("shop", template)
	w.Pass(15 * time.Minute)

	w.Begin()
	byHand[aas.DeregisterScalableTargetOutput](w, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: aastypes.ServiceNamespaceEcs, ResourceId: targetOf("web"), ScalableDimension: aastypes.ScalableDimensionECSServiceDesiredCount,
	})
	w.Pass(5 * time.Minute)
	assert.Empty(t, w.Writes())
	assert.Contains(t, w.Drift("shop"), "Scaling.Policies")

	w.Update("shop", template.Set("Scaling", "MaxCapacity: 5"))
	w.queueAlarmAddsATask("web")
}

// AWS allows one target-tracking policy for each metric, so the native type's create before delete fails.
func trackingPolicyIsRenamed(t T, w *World) {
	w.Create("shop", scaledShop())

	w.Begin()
	w.Update("shop", scaledShop().Set("Scaling", "Policies: [%s], ScheduledActions: []", cpuPolicy("load")))
	assert.Equal(t, []string{"load"}, w.policyNames("web"))
	assert.Zero(t, w.Writes()["application-autoscaling:DeregisterScalableTarget"])
}

// The adopting template reuses two names for something else: a policy of another type, and an action on the other bound.
func scalableTargetIsAdopted(t T, w *World) {
	w.Create("shop", scaledShop().Set("Scaling", "OnDelete: RELEASE"))
	before := w.scalingPolicies("web")
	w.Update("shop", scaledShop().Without("Scaling"))

	w.Begin()
	w.Create("scaling", scaling("web").Set("Scaling", "AdoptExisting: true, OnDelete: DELETE, Policies: [%s, %s, %s], ScheduledActions: [%s]",
		cpuPolicy("cpu"), queuePolicy, strings.Replace(cpuPolicy("forecast"), "CPU", "Memory", 1),
		strings.Replace(saleAction, "MinCapacity", "MaxCapacity", 1)))
	after := w.scalingPolicies("web")
	assert.Equal(t, before["cpu"].PolicyARN, after["cpu"].PolicyARN)
	assert.Equal(t, aastypes.PolicyTypeTargetTrackingScaling, after["forecast"].PolicyType)
	w.queueAlarmAddsATask("web")
}
