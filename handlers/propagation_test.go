package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// refuse answers an operation with err for a time from its first call, and returns where that time is kept.
func (a *account) refuse(operation string, lasting time.Duration, err error) (first *time.Time) {
	first = new(time.Time)
	a.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if c.Operation == operation && first.IsZero() {
			*first = c.At
		}
		if c.Operation != operation || c.At.Sub(*first) > lasting {
			return cloud.Fault{}
		}
		return cloud.Fault{Kind: cloud.FailBefore, Err: err}
	})
	return first
}

func TestARoleThatIsTooNewIsWaitedForAndAWrongOneIsNot(t *testing.T) {
	hooked := group().with(`LifecycleHookSpecificationList: [{LifecycleHookName: h, LifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING"}]`)
	for _, c := range []struct {
		model                    model
		operation, code, message string
	}{
		{provider(), "CreateCapacityProvider", "ClientException", "ECS Service Linked Role does not exist. Please create a Service linked role for ECS and try again."},
		{association(), "PutClusterCapacityProviders", "InvalidParameterException", "Unable to assume the service linked role. Please verify that the ECS service linked role exists."},
		{strategy().with("CapacityProviderStrategy: [{CapacityProvider: green, Weight: 1}]"), "UpdateService", "InvalidParameterException", "Unable to assume the service linked role."},
		{group(), "CreateAutoScalingGroup", "ValidationError", "Value (host) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"},
		{group(), "CreateAutoScalingGroup", "ServiceLinkedRoleFailure", "The service-linked role is not yet ready for use."},
		{hooked, "PutLifecycleHook", "ValidationError", "Unable to publish test message to notification target"},
		{scaling(), "RegisterScalableTarget", "ValidationException", "Unable to assume IAM role"},
	} {
		start := func(t *testing.T) *account {
			t.Helper()
			a := newAccount(t)
			if c.model.kind == strategy().kind {
				a.create("platform", provider()).succeeds()
				a.putProviders("green")
			}
			return a
		}
		t.Run(c.code+" of "+c.operation, func(t *testing.T) {
			refusal := cloud.Errorf(c.code, "%s", c.message)
			a := start(t)
			first := a.refuse(c.operation, 150*time.Second, refusal)
			a.create("app", c.model).succeeds()
			assert.NotZero(t, *first)

			a = start(t)
			first = a.refuse(c.operation, time.Hour, refusal)
			a.create("app", c.model).fails(fault.InvalidRequest, c.message)
			assert.Less(t, a.Loop.Now().Sub(*first), awsapi.IAMDelay+2*time.Minute)
		})
	}
}

func TestAProviderThatHasJustGoneIsDeletedWhicheverWayECSSaysSo(t *testing.T) {
	for _, text := range []string{"The specified capacity provider does not exist.", "Failed to get info for provided CapacityProvider"} {
		a := newAccount(t)
		a.create("app", provider()).succeeds()
		a.spoil("DeleteCapacityProvider", 1, cloud.Fault{Kind: cloud.LoseReply, Err: cloud.Errorf("ClientException", "%s", text)})
		a.remove("app", provider()).succeeds()
	}
}

func TestAGroupThatHasJustGoneIsDeletedThoughIAMFindsNoTagOnIt(t *testing.T) {
	a := newAccount(t)
	a.create("app", group()).succeeds()
	denial := cloud.Errorf("AccessDenied", "User: handler is not authorized to perform: autoscaling:DeleteAutoScalingGroup")
	a.spoil("DeleteAutoScalingGroup", 1, cloud.Fault{Kind: cloud.LoseReply, Err: denial})
	a.remove("app", group()).succeeds()
}
