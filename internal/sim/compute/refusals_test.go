package compute_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// refusal is an error, and the code and whole message that aws/aws-emulator-evaluation-suite has for it.
type refusal struct {
	err  error
	want string
}

func assertRefusals(t *testing.T, refusals ...refusal) {
	t.Helper()
	for _, r := range refusals {
		if api, ok := errors.AsType[smithy.APIError](r.err); assert.True(t, ok, r.want) {
			assert.Equal(t, r.want, api.ErrorCode()+": "+api.ErrorMessage())
		}
	}
}

func TestECSRefusesInAWSsWords(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, false)
	a.service("web", 0)
	ctx, main, web, none := t.Context(), new(cluster), new("web"), new("none")
	change := &ecstypes.AutoScalingGroupProviderUpdate{ManagedDraining: "DISABLED"}
	const (
		reserved  = "ClientException: The specified capacity provider is reserved and cannot be modified by this operation. Specify a valid name or ARN and try again."
		noCluster = "ClusterNotFoundException: Cluster not found."
	)

	assertRefusals(t, []refusal{
		{errorOf(a.ecs.UpdateCapacityProvider(ctx, &ecs.UpdateCapacityProviderInput{Name: new("FARGATE"), AutoScalingGroupProvider: change})), reserved},
		{errorOf(a.ecs.DeleteCapacityProvider(ctx, &ecs.DeleteCapacityProviderInput{CapacityProvider: new("FARGATE_SPOT")})), reserved},
		{errorOf(a.ecs.DeleteCapacityProvider(ctx, &ecs.DeleteCapacityProviderInput{CapacityProvider: none})), "ClientException: Failed to get info for provided CapacityProvider"},
		{errorOf(a.ecs.UpdateCapacityProvider(ctx, &ecs.UpdateCapacityProviderInput{Name: new("pool"), Cluster: none, AutoScalingGroupProvider: change})), noCluster},
		{errorOf(a.ecs.CreateCapacityProvider(ctx, &ecs.CreateCapacityProviderInput{
			Name: web, Cluster: none, AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProvider{AutoScalingGroupArn: none},
		})), noCluster},
		{a.provider("FARGATE", false), `ClientException: The specified capacity provider name is invalid. Up to 255 characters are allowed, including ` +
			`letters (upper and lowercase), numbers, underscores, and hyphens. The name cannot be prefixed with "aws", "ecs", or "fargate". Specify a valid name and try again.`},
		{a.addService("a b", 0), `InvalidParameterException: ServiceName must match ^[a-zA-Z0-9\-_]{1,255}$, but was a b`},
		{
			errorOf(a.ecs.RegisterTaskDefinition(ctx, &definitionInput{Family: web, ContainerDefinitions: make([]ecstypes.ContainerDefinition, 11)})),
			"ClientException: Too many containers.",
		},
		{
			errorOf(a.ecs.RunTask(ctx, &ecs.RunTaskInput{Cluster: main, TaskDefinition: web, CapacityProviderStrategy: on("pool")})),
			"InvalidParameterException: The specified capacity provider 'pool' contains no container instances.",
		},
		{
			errorOf(a.ecs.CreateTaskSet(ctx, &ecs.CreateTaskSetInput{Cluster: main, Service: web, TaskDefinition: web})),
			"InvalidParameterException: Amazon ECS only supports task set management on services configured to use external deployment controllers.",
		},
	}...)
}

func TestAutoScalingRefusesInAWSsWords(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0)
	a.group("guarded", 0, func(in *groupInput) { in.DeletionProtection = "prevent-force-deletion" })
	a.group("retaining", 0, func(in *groupInput) {
		in.InstanceLifecyclePolicy = &astypes.InstanceLifecyclePolicy{RetentionTriggers: &astypes.RetentionTriggers{TerminateHookAbandon: "retain"}}
	})
	ctx, pool, none, long := t.Context(), new("pool"), new("none"), strings.Repeat("k", 129)
	force := func(name string) error {
		return errorOf(a.as.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &name, ForceDelete: new(true)}))
	}

	assertRefusals(t, []refusal{
		{a.addGroup("other", -1), "ValidationError: Min bound, -1, must be non-negative"},
		{errorOf(a.as.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{NextToken: none})), "InvalidNextToken: The token 'none' was invalid"},
		{force("guarded"), "ValidationError: You cannot delete this group because its deletion protection is set to prevent-force-deletion. " +
			"If you are sure that you want to delete this group, remove deletion protection for the group and try again."},
		{force("retaining"), "ValidationError: You can't force delete this Auto Scaling group because the TerminateHookAbandon retention trigger " +
			"is set to retain. Change the retention trigger to terminate and try again."},
		{
			errorOf(a.as.DeleteLifecycleHook(ctx, &autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: pool, LifecycleHookName: none})),
			"ValidationError: No Lifecycle Hook found with name 'none' for group 'pool'",
		},
		{errorOf(a.as.CompleteLifecycleAction(ctx, &autoscaling.CompleteLifecycleActionInput{
			AutoScalingGroupName: pool, LifecycleHookName: none, InstanceId: new("i-1"), LifecycleActionResult: new("CONTINUE"),
		})), "ValidationError: No active Lifecycle Action found with instance ID i-1 and HookName none"},
		{
			errorOf(a.as.DeleteScheduledAction(ctx, &autoscaling.DeleteScheduledActionInput{AutoScalingGroupName: pool, ScheduledActionName: none})),
			"ValidationError: Scheduled action name not found",
		},
		{
			errorOf(a.as.DeleteNotificationConfiguration(ctx, &autoscaling.DeleteNotificationConfigurationInput{AutoScalingGroupName: pool, TopicARN: none})),
			"ValidationError: Notification Topic 'none' doesn't exist for '123456789012'",
		},
		{
			errorOf(a.as.AttachLoadBalancers(ctx, &autoscaling.AttachLoadBalancersInput{AutoScalingGroupName: none, LoadBalancerNames: []string{"web"}})),
			"ValidationError: AutoScalingGroup name not found - null",
		},
		{errorOf(a.as.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{
			Tags: []astypes.Tag{{ResourceId: pool, ResourceType: new("auto-scaling-group"), Key: &long, PropagateAtLaunch: new(false)}},
		})), "ValidationError: 1 validation error detected: Value '" + long + "' at 'tags.1.member.key' failed to satisfy constraint: " +
			"Member must have length less than or equal to 128"},
	}...)
}

func TestOnlyAnIsolatedAccountRefusesWhatLiesOutsideIt(t *testing.T) {
	calls := func(a *account, balancer string) []refusal {
		ctx, pool := t.Context(), new("pool")
		return []refusal{
			{
				errorOf(a.as.AttachLoadBalancerTargetGroups(ctx, &autoscaling.AttachLoadBalancerTargetGroupsInput{AutoScalingGroupName: pool, TargetGroupARNs: []string{balancer}})),
				"ValidationError: Provided Target Groups may not be valid. Please ensure they exist and try again.",
			},
			{errorOf(a.as.CreateAutoScalingGroup(ctx, &groupInput{
				AutoScalingGroupName: &balancer, MinSize: new(int32(0)), MaxSize: new(int32(0)), AvailabilityZones: []string{"us-east-1a"},
				LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: pool}, LoadBalancerNames: []string{balancer},
			})), "ValidationError: Provided Load Balancers may not be valid. Please ensure they exist and try again."},
			{errorOf(a.ecs.CreateService(ctx, &serviceInput{
				Cluster: new(cluster), ServiceName: &balancer, TaskDefinition: new("web"), LoadBalancers: []ecstypes.LoadBalancer{{TargetGroupArn: &balancer}},
			})), "InvalidParameterException: The target group " + balancer + " does not exist."},
			{
				errorOf(a.as.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: pool, AvailabilityZones: []string{"eu-west-1a"}})),
				"ValidationError: You must use a valid fully-formed launch template. Invalid availability zone: [eu-west-1a]",
			},
			{
				errorOf(a.ecs.ListServices(ctx, &ecs.ListServicesInput{Cluster: new("arn:aws:ecs:us-east-1:111122223333:cluster/main")})),
				"InvalidParameterException: AccountIDs mismatch",
			},
		}
	}
	a := newAccount(t)
	a.group("pool", 0)
	a.define("web")
	for _, r := range calls(a, "assumed") {
		require.NoError(t, r.err)
	}

	a.Isolate("known")

	assertRefusals(t, calls(a, "unknown")...)
	for _, r := range calls(a, "known")[:3] {
		assert.NoError(t, r.err)
	}
}

func TestAWarmPoolWithInstancesIsDeletedOnlyByForce(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0)
	in := &autoscaling.DeleteWarmPoolInput{AutoScalingGroupName: new("pool")}
	a.ok(a.as.PutWarmPool(t.Context(), &autoscaling.PutWarmPoolInput{AutoScalingGroupName: in.AutoScalingGroupName}))
	a.settle()

	assertRefusals(t, refusal{
		errorOf(a.as.DeleteWarmPool(t.Context(), in)),
		"ResourceInUse: You cannot delete a warm pool while there are instances still in it unless you use the force delete option.",
	})
	a.ok(a.as.PutWarmPool(t.Context(), &autoscaling.PutWarmPoolInput{AutoScalingGroupName: in.AutoScalingGroupName, MaxGroupPreparedCapacity: new(int32(0))}))
	a.settle()
	a.ok(a.as.DeleteWarmPool(t.Context(), in))
}

func TestAFailureNamesItsClusterOnlyInARead(t *testing.T) {
	const prefix = "arn:aws:ecs:us-east-1:123456789012:container-instance/"
	a := newAccount(t)
	hosts := []string{prefix + "main/0"}

	described := must(a.ecs.DescribeContainerInstances(t.Context(), &ecs.DescribeContainerInstancesInput{Cluster: new(cluster), ContainerInstances: hosts}))
	drained := must(a.ecs.UpdateContainerInstancesState(t.Context(),
		&ecs.UpdateContainerInstancesStateInput{Cluster: new(cluster), ContainerInstances: hosts, Status: "DRAINING"}))

	assert.Equal(t, []string{hosts[0], prefix + "0"}, []string{*described.Failures[0].Arn, *drained.Failures[0].Arn})
}

func TestADeletedLaunchTemplateIsNeitherListedNorFound(t *testing.T) {
	a := newAccount(t)
	a.template("kept", "")
	a.template("gone", "")
	a.ok(a.ec2.DeleteLaunchTemplate(t.Context(), &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: new("gone")}))

	assert.Len(t, must(a.ec2.DescribeLaunchTemplates(t.Context(), nil)).LaunchTemplates, 1)
	a.refused(errorOf(a.ec2.DescribeLaunchTemplates(t.Context(), &ec2.DescribeLaunchTemplatesInput{LaunchTemplateNames: []string{"kept", "gone"}})),
		"InvalidLaunchTemplateName.NotFoundException", "gone")
}
