package handlers_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
)

type refusal struct {
	model model
	want  string
}

func groupRefusals() []refusal {
	const hook = "{LifecycleHookName: %s, LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING'}"
	return []refusal{
		{group().with("MinSize: 5"), "MinSize: is above MaxSize"},
		{group().with("MinSize: 1, DesiredCapacity: 0"), "DesiredCapacity: must lie between"},
		{group().with("LaunchTemplate: null"), "exactly one of LaunchTemplate, MixedInstancesPolicy"},
		{group().with("LaunchConfigurationName: old"), "exactly one of LaunchTemplate, MixedInstancesPolicy"},
		{group().with("LaunchTemplate: {Version: '1'}"), "exactly one of LaunchTemplateId and LaunchTemplateName"},
		{
			group().with(`LaunchTemplate: null, MixedInstancesPolicy: {LaunchTemplate: {
				LaunchTemplateSpecification: {LaunchTemplateName: hosts, Version: '1'}, Overrides: [{LaunchTemplateSpecification: {Version: '1'}}]}}`),
			"Overrides[0].LaunchTemplateSpecification: give exactly one",
		},
		{group().with("VPCZoneIdentifier: null"), "VPCZoneIdentifier: give the subnets"},
		{group().with("MaxInstanceLifetime: 3600"), "MaxInstanceLifetime"},
		{group().with("SuspendedProcesses: [AZRebalance, launch]"), "SuspendedProcesses[1]: Launch cannot be kept suspended"},
		{group().with("SuspendedProcesses: [Terminate]"), "no host could leave"},
		{group().with("SuspendedProcesses: [AddToLoadBalancer]"), "load balancers with no host"},
		{group().with("SuspendedProcesses: [AlarmNotification], CapacityProvider: {}"), "under managed scaling"},
		{group().with("Tags: [{Key: 'aws:x', Value: y}]"), "Tags[0].Key: is reserved"},
		{group().with("LifecycleHookSpecificationList: ["+hook+"]", "ecs-managed-draining-termination-hook"), "is taken"},
		{group().with("LifecycleHookSpecificationList: ["+hook+", "+hook+"]", "a", "a"), "List[1].LifecycleHookName: is taken"},
		{group().with("CapacityProvider: {}, NewInstancesProtectedFromScaleIn: 'false'"), "NewInstancesProtectedFromScaleIn: must be true"},
		{
			group().with("CapacityProvider: {ManagedScaling: {Status: disabled}, ManagedTerminationProtection: enabled}"),
			"CapacityProvider.ManagedTerminationProtection: needs ManagedScaling",
		},
	}
}

func providerRefusals() []refusal {
	settings := func(members string) model {
		return provider().with("AutoScalingGroupProvider: {AutoScalingGroupName: green, %s}", members)
	}
	return []refusal{
		{provider().with("Name: FargateLike"), "Name: must not start with"},
		{provider().with("AutoScalingGroupProvider: {}"), "name one group"},
		{settings("AutoScalingGroupArn: blue"), "name one group"},
		{settings("ManagedTerminationProtection: ENABLED"), "needs ManagedScaling"},
		{settings("ManagedScaling: {MinimumScalingStepSize: 5, MaximumScalingStepSize: 4}"), "is above MaximumScalingStepSize"},
		{provider().with("Tags: [{Key: a, Value: b}, {Key: a, Value: c}]"), "Tags[1].Key: is given twice"},
	}
}

func strategyRefusals() []refusal {
	on := func(a, b string) model {
		return strategy().with("CapacityProviderStrategy: [{CapacityProvider: %s}, {CapacityProvider: %s}]", a, b)
	}
	return []refusal{
		{strategy().with("UseClusterDefault: true"), "either this or UseClusterDefault"},
		{strategy().with("CapacityProviderStrategy: null, UseClusterDefault: false"), "either this or UseClusterDefault"},
		{on("blue", "green"), "needs a Weight above zero"},
		{on("blue, Weight: 1, Base: 1", "green, Base: 1"), "only one provider in a strategy may have a Base"},
		{on("blue, Weight: 1", "fargate"), "may not mix"},
		{on("blue, Weight: 1", "'arn:aws:ecs:us-east-1:123456789012:capacity-provider/blue'"), "[1].CapacityProvider: is given twice"},
		{strategy().with("PlacementStrategies: [{Type: binpack, Field: instanceId}]"), "binpack takes cpu or memory"},
		{strategy().with("PlacementStrategies: [{Type: spread, Field: MEMORY}]"), "spread takes instanceId"},
		{strategy().with("PlacementStrategies: [{Type: random, Field: cpu}]"), "random takes no field"},
		{on("FARGATE, Weight: 1", "FARGATE_SPOT").with("PlacementStrategies: [{Type: random}]"), "Fargate has no placement strategies"},
	}
}

func TestPropertiesThatContradictEachOtherAreRefusedOffline(t *testing.T) {
	for _, m := range []model{association(), provider(), group(), strategy(), scaling()} {
		assert.Empty(t, handlers.Check("Acme::ECS::"+m.kind, m.properties()))
	}
	for _, c := range slices.Concat(groupRefusals(), providerRefusals(), strategyRefusals()) {
		problems := handlers.Check("Custom::"+c.model.kind, c.model.properties())
		assert.Len(t, problems, 1, c.want)
		assert.Contains(t, fmt.Sprint(problems), c.want)
	}
}

// refusesAtOnce checks that a create fails in its first invocation, and leaves no trace even in the ledger.
func refusesAtOnce(op *operation, words string) {
	op.Helper()
	response := op.invoke()
	assert.Equal(op, string(fault.InvalidRequest), response.Code, words)
	assert.Contains(op, response.Message, words)
	assert.Nil(op, response.Model)
	assert.Empty(op, op.Gateway.ProductWrites())
}

func TestAnInvalidCreateWritesNothing(t *testing.T) {
	a := newAccount(t)
	refusesAtOnce(a.create("app", group().with("MinSize: 5")), "is above MaxSize")
	refusesAtOnce(a.create("app", association().with("Cluster: null")), "Cluster")
}

// Things are looked up by name, so such an ARN would reach a namesake in this account.
func TestAnARNOfAnotherAccountOrRegionIsRefused(t *testing.T) {
	a := newAccount(t)
	for _, place := range []string{"eu-west-1:" + a.Gateway.AccountID, a.Gateway.Region + ":999999999999"} {
		ecs := "arn:aws:ecs:" + place + ":"
		for _, m := range []model{
			association().with("Cluster: %q", ecs+"cluster/shop"),
			association().with("CapacityProvider: %q", ecs+"capacity-provider/blue"),
			group().with("Cluster: %q", ecs+"cluster/shop"),
			provider().with("AutoScalingGroupProvider: {AutoScalingGroupArn: %q}",
				"arn:aws:autoscaling:"+place+":autoScalingGroup:0a1b:autoScalingGroupName/green"),
			strategy().with("CapacityProviderStrategy: [{CapacityProvider: %q}]", ecs+"capacity-provider/blue"),
			scaling().with("Service: %q", ecs+"service/shop/web"),
		} {
			refusesAtOnce(a.create("app", m), "is in another account or Region")
		}
	}
	a.create("app", provider().with("Tags: [{Key: peer, Value: 'arn:aws:ecs:eu-west-1:999999999999:cluster/shop'}]")).succeeds()
}

// Cloud Control and imports take any identifier, and those requests are not validated as a create is.
func TestAnARNOfAnotherRegionDoesNotReachANamesake(t *testing.T) {
	a := newAccount(t)
	a.create("owner", association()).succeeds()
	elsewhere := association().with("Cluster: 'arn:aws:ecs:eu-west-1:%s:cluster/shop'", a.Gateway.AccountID)

	assert.Equal(t, resource.Failed, a.read(elsewhere).end().Status)
	a.remove("other", elsewhere).end()
	assert.Equal(t, []string{"blue"}, a.Compute.Providers("shop"))
}

func TestATimeoutThatCannotFitTheLimitIsRefused(t *testing.T) {
	a := newAccount(t)
	op := a.create("app", group().with("Drain: {TimeoutMinutes: 90}"))
	op.request.Limit = a.Loop.Now().Add(time.Hour)
	refusesAtOnce(op, "Drain.TimeoutMinutes: is longer than")
}

func TestARequestThatIsNoOperationIsRefused(t *testing.T) {
	a := newAccount(t)
	for want, spoil := range map[string]func(*resource.Request){
		"is not one of the types AutoScalingGroup": func(r *resource.Request) { r.Type = "Org::ECS::Cluster" },
		"is not one of CREATE":                     func(r *resource.Request) { r.Action = "UPSERT" },
		"has no token":                             func(r *resource.Request) { r.Token = "" },
	} {
		request := a.create("app", association()).request
		spoil(&request)
		response := handlers.Invoke(t.Context(), a.env(cloud.Admin()), request)
		assert.Equal(t, string(fault.InvalidRequest), response.Code)
		assert.Contains(t, response.Message, want)
	}
}
