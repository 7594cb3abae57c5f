package scaling_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/scaling"
)

func TestRegisteringKeepsWhatItOmitsAndMovesTheCountIntoBounds(t *testing.T) {
	f := registered(t)
	arn := f.targets()[0].ScalableTargetARN
	assert.Equal(t, []int32{1, 4, 10}, f.sizes())

	require.NoError(t, f.register(aas.RegisterScalableTargetInput{MinCapacity: aws.Int32(6), RoleARN: aws.String("arn:aws:iam::123456789012:role/mine")}))
	assert.Equal(t, []int32{6, 6, 10}, f.sizes())

	f.service.DesiredCount = 50
	require.NoError(t, f.register(aas.RegisterScalableTargetInput{}))
	assert.Equal(t, []int32{6, 10, 10}, f.sizes())
	assert.Equal(t, arn, f.targets()[0].ScalableTargetARN)
	assert.Contains(t, *f.targets()[0].RoleARN, "AWSServiceRoleForApplicationAutoScaling_ECSService")
}

func TestBadRegistrationsChangeNothing(t *testing.T) {
	require.ErrorContains(t, newFixture(t).register(aas.RegisterScalableTargetInput{MinCapacity: aws.Int32(0)}), "Maximum capacity must be specified")
	f := registered(t)
	before := f.scaling.Snapshot()
	for want, in := range map[string]aas.RegisterScalableTargetInput{
		"ECS service doesn't exist: service/main/api": {ResourceId: aws.String("service/main/api")},
		"Unsupported service namespace":               {ResourceId: aws.String("service/arn:aws:ecs:us-east-1:1:cluster/main/web")},
		"cannot be less than minimum":                 {MaxCapacity: aws.Int32(0)},
		"use the TagResource API":                     {MaxCapacity: aws.Int32(2), Tags: map[string]string{"a": "b"}},
	} {
		require.ErrorContains(t, f.register(in), want)
	}
	assert.Equal(t, before, f.scaling.Snapshot())
}

func TestTheCallersOwnPermissionsAreChecked(t *testing.T) {
	f := newFixture(t)
	tagged := bounds(0, 1)
	tagged.Tags = map[string]string{"team": "a"}
	actions := []string{"application-autoscaling:Register*", "application-autoscaling:Describe*", "ecs:DescribeServices"}
	for _, c := range []struct{ code, message, grant string }{
		{"ValidationException", "missing the following permissions: ecs:UpdateService", "ecs:UpdateService"},
		{"ValidationException", "cloudwatch:PutMetricAlarm, cloudwatch:DescribeAlarms, cloudwatch:DeleteAlarms", "cloudwatch:*"},
		{"ValidationException", "iam:CreateServiceLinkedRole", "iam:CreateServiceLinkedRole"},
		{"AccessDeniedException", "application-autoscaling:TagResource", "application-autoscaling:*"},
	} {
		f.actAs(cloud.Principal{Name: "handler", Actions: actions})
		err := f.register(tagged)
		require.ErrorContains(t, err, c.message)
		assert.Equal(t, c.code, cloud.Code(err))
		assert.Empty(t, f.targets())
		actions = append(actions, c.grant)
	}
	f.actAs(cloud.Principal{Name: "handler", Actions: actions})
	require.NoError(t, f.register(tagged))
	_, err := f.track("cpu", 50)
	require.NoError(t, err)

	f.actAs(cloud.Principal{Name: "reader", Actions: []string{"application-autoscaling:*"}})
	_, err = f.DescribeScalingPolicies(t.Context(), &aas.DescribeScalingPoliciesInput{ServiceNamespace: namespace})
	assert.Equal(t, "FailedResourceAccessException", cloud.Code(err))
}

func TestDeregisteringTakesEverythingWithIt(t *testing.T) {
	f := registered(t)
	_, err := f.track("cpu", 50)
	require.NoError(t, err)
	require.NoError(t, f.schedule("night", action("rate(1 hour)", 0, 0)))
	deregister := &aas.DeregisterScalableTargetInput{ServiceNamespace: namespace, ResourceId: web, ScalableDimension: dimension}

	_, err = f.DeregisterScalableTarget(t.Context(), deregister)
	require.NoError(t, err)
	f.wait(2 * time.Hour)

	assert.Empty(t, f.scaling.Snapshot())
	assert.Empty(t, f.alarms())
	assert.EqualValues(t, 4, f.service.DesiredCount)
	_, err = f.DeregisterScalableTarget(t.Context(), deregister)
	var missing *types.ObjectNotFoundException
	require.ErrorAs(t, err, &missing)
	_, err = f.track("cpu", 50)
	require.ErrorContains(t, err, "No scalable target registered for service namespace: ecs, resource ID: service/main/web")
}

func TestTheCleanupAfterAServiceCanTakeANewRegistration(t *testing.T) {
	for prompt, survivors := range map[bool]int{false: 0, true: 1} {
		f := registered(t)
		require.NoError(t, f.gateway.SetQuirk(scaling.QuirkPromptCleanup, prompt))

		f.scaling.ServiceDeleted("main", "web")
		require.NoError(t, f.register(bounds(2, 5)))
		f.wait(scaling.CleanupDelay)

		assert.Len(t, f.targets(), survivors)
	}
}

func TestRecentChangesMayNotHaveSpread(t *testing.T) {
	f := newFixture(t)
	f.gateway.Intercept(func(*cloud.Call) cloud.Fault { return cloud.Fault{Kind: cloud.StaleRead} })
	f.service.CreatedAt = &monday
	require.ErrorContains(t, f.register(bounds(1, 10)), "ECS service doesn't exist")

	f.wait(f.gateway.MaxLag)
	require.NoError(t, f.register(bounds(1, 10)))
	assert.Empty(t, f.targets())
	_, err := f.track("cpu", 50)
	assert.Equal(t, "ObjectNotFoundException", cloud.Code(err))
	f.actAs(cloud.Principal{Name: "other"})
	assert.Equal(t, "ConcurrentUpdateException", cloud.Code(f.register(bounds(1, 9))))

	f.wait(f.gateway.MaxLag)
	assert.Len(t, f.targets(), 1)
	_, err = f.track("cpu", 50)
	require.NoError(t, err)
}

func TestADimensionAloneIsNoFilter(t *testing.T) {
	f := newFixture(t)
	_, err := f.DescribeScalableTargets(t.Context(), &aas.DescribeScalableTargetsInput{ServiceNamespace: namespace, ScalableDimension: dimension})
	require.ErrorContains(t, err, "cannot be provided without resource IDs.")
	_, err = f.DescribeScheduledActions(t.Context(), &aas.DescribeScheduledActionsInput{ServiceNamespace: namespace, ScalableDimension: dimension})
	require.ErrorContains(t, err, "cannot be provided without a resource ID.")
}

func TestATargetIsTaggedWhenItIsRegistered(t *testing.T) {
	f, in := newFixture(t), bounds(1, 10)
	in.Tags = map[string]string{"aws:a": "1"}
	require.ErrorContains(t, f.register(in), "reserved")
	in.Tags = map[string]string{"b": "2"}
	require.NoError(t, f.register(in))
	assert.Contains(t, f.scaling.Snapshot()["scalable-target/"+*web], `"Tags":{"b":"2"}`)
}
