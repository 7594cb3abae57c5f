package compute_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

const validation = "ValidationError"

func (a *account) deleteGroup(name string, force bool) error {
	return errorOf(a.as.DeleteAutoScalingGroup(a.t.Context(), &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &name, ForceDelete: &force}))
}

func (a *account) updateGroup(name string, in autoscaling.UpdateAutoScalingGroupInput) error {
	in.AutoScalingGroupName = &name
	return errorOf(a.as.UpdateAutoScalingGroup(a.t.Context(), &in))
}

func (a *account) unprotect(group string, ids ...string) error {
	return errorOf(a.as.SetInstanceProtection(a.t.Context(),
		&autoscaling.SetInstanceProtectionInput{AutoScalingGroupName: &group, InstanceIds: ids, ProtectedFromScaleIn: new(false)}))
}

func (a *account) activities(group string) []astypes.Activity {
	return must(a.as.DescribeScalingActivities(a.t.Context(), &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &group})).Activities
}

func TestGroupSizesAndDefaults(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 4, func(in *groupInput) { in.DefaultInstanceWarmup = new(int32(0)) })
	g := a.describeGroup("pool")
	assert.Equal(t, []any{int32(300), "EC2", []string{"Default"}, int32(0)}, []any{*g.DefaultCooldown, *g.HealthCheckType, g.TerminationPolicies, *g.DefaultInstanceWarmup})
	assert.Len(t, g.AvailabilityZones, 2)
	assert.NotNil(t, g.LaunchTemplate.LaunchTemplateId)

	type update = autoscaling.UpdateAutoScalingGroupInput
	a.refused(a.updateGroup("nobody", update{}), validation, "AutoScalingGroup name not found - null")
	a.refused(a.updateGroup("pool", update{DesiredCapacity: new(int32(11))}), validation, "must be between")
	a.refused(a.updateGroup("pool", update{LaunchTemplate: g.LaunchTemplate}), validation, "but not both")
	require.NoError(t, a.updateGroup("pool", update{MaxSize: new(int32(3)), DefaultInstanceWarmup: new(int32(-1))}))
	assert.Equal(t, 3, a.desired("pool"))
	assert.Nil(t, a.describeGroup("pool").DefaultInstanceWarmup)
	a.refused(errorOf(a.as.CreateAutoScalingGroup(t.Context(), &groupInput{AutoScalingGroupName: new("pool"), MinSize: g.MinSize, MaxSize: g.MaxSize})),
		"AlreadyExists", "A group with the name pool already exists")
}

func TestProtectionBlocksScaleIn(t *testing.T) {
	eitherWay(t, compute.QuirkPartialProtection, func(t *testing.T, a *account, quirky bool) {
		a.group("pool", 2)
		a.service("web", 2)
		a.resize("pool", 0)
		a.pass(time.Hour)
		require.Len(t, a.Hosts("pool"), 2)
		assert.EqualValues(t, "Cancelled", a.activities("pool")[0].StatusCode)
		assert.Contains(t, *a.activities("pool")[0].StatusMessage, "all remaining instances are protected from scale-in")

		first := a.Hosts("pool")[0].InstanceID
		a.actAs(cloud.Principal{Name: "handler", Product: true})
		a.refused(a.unprotect("pool", first, "i-gone"), validation, "The instance i-gone is not part of Auto Scaling group pool.")
		assert.Equal(t, !quirky, a.Hosts("pool")[0].Protected)
		require.NoError(t, a.unprotect("pool", first))
		a.pass(10 * time.Second)
		a.refused(a.unprotect("pool", first), validation, "is not in InService or EnteringStandby or Standby.")
		assert.True(t, a.Stats().Kills[0].Product, "whoever lifted the protection answers for the task")
	})
}

func TestTerminatingWithDecrement(t *testing.T) {
	eitherWay(t, compute.QuirkTerminateTwiceDecrements, func(t *testing.T, a *account, quirky bool) {
		a.group("pool", 4, func(in *groupInput) { in.MinSize = new(int32(2)) })
		a.settle()
		hosts := a.Hosts("pool")
		a.refused(errorOf(a.as.TerminateInstanceInAutoScalingGroup(t.Context(), &autoscaling.TerminateInstanceInAutoScalingGroupInput{
			AutoScalingGroupName: new("pool"), ShouldDecrementDesiredCapacity: new(true),
			InstanceIds: []string{hosts[0].InstanceID, hosts[1].InstanceID, hosts[2].InstanceID},
		})), validation, "will violate group's min size constraint")
		require.NoError(t, a.terminate(hosts[0].InstanceID, true))
		require.NoError(t, a.terminate(hosts[0].InstanceID, true))
		assert.Equal(t, pick(quirky, 3, 2), a.desired("pool"))
		a.settle()
		a.refused(a.terminate(hosts[0].InstanceID, true), validation, "No managed instance found")
	})
}

func TestSuspendedLaunchAndTerminate(t *testing.T) {
	eitherWay(t, compute.QuirkSuspensionBlocksTerminate, func(t *testing.T, a *account, quirky bool) {
		a.group("pool", 2, unprotected)
		a.settle()
		a.suspend("pool", "Launch", "Terminate")
		for _, size := range []int32{4, 0} {
			a.resize("pool", size)
			a.settle()
			assert.Len(t, a.Hosts("pool"), 2)
		}
		assert.Equal(t, pick(quirky, "", validation), cloud.Code(a.terminate(a.Hosts("pool")[0].InstanceID, false)))
		a.resume("pool")
		a.settle()
		assert.Empty(t, a.Hosts("pool"))
	})
}

func TestZonesRebalance(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 2, unprotected)
	a.service("web", 2)
	a.suspend("pool", "AZRebalance")
	require.NoError(t, a.updateGroup("pool", autoscaling.UpdateAutoScalingGroupInput{VPCZoneIdentifier: new("subnet-b,subnet-c")}))
	a.pass(time.Hour)
	assert.Zero(t, a.Stats().Terminations)
	a.resume("pool")
	a.pass(time.Hour)
	hosts := a.Hosts("pool")
	require.Len(t, hosts, 2)
	assert.Equal(t, []string{"subnet-b", "subnet-c"}, []string{hosts[0].Subnet, hosts[1].Subnet})
	assert.Equal(t, "AZRebalance", a.Stats().Kills[0].By)
}

func TestPlainDeleteNeedsAnEmptyQuietGroup(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 1, func(in *groupInput) { in.DeletionProtection = "prevent-force-deletion" })
	a.settle()
	id := a.Hosts("pool")[0].InstanceID
	a.ok(a.as.EnterStandby(t.Context(), &autoscaling.EnterStandbyInput{
		AutoScalingGroupName: new("pool"), InstanceIds: []string{id}, ShouldDecrementDesiredCapacity: new(true),
	}))
	a.settle()
	assert.Equal(t, "Standby", a.Hosts("pool")[0].Lifecycle)
	a.refused(a.deleteGroup("pool", true), validation, "deletion protection")
	a.refused(a.deleteGroup("pool", false), "ResourceInUse", "while there are instances")
	require.NoError(t, a.terminate(id, true))
	require.True(t, a.gw.Loop.Wait(func() bool { return len(a.Hosts("pool")) == 0 }, time.Hour))
	a.refused(a.deleteGroup("pool", false), "ScalingActivityInProgress", "scaling activities in progress")

	a.settle()
	require.NoError(t, a.deleteGroup("pool", false))
	assert.Equal(t, "Delete in progress", *a.describeGroup("pool").Status)
	a.settle()
	a.refused(a.deleteGroup("pool", false), validation, "AutoScalingGroup 'pool' not found")
}

func TestFailedLaunchesShowOnlyAsActivities(t *testing.T) {
	a := newAccount(t)
	a.SetImage("ami-pool", compute.Image{LaunchError: "The image id '[ami-pool]' does not exist."})
	a.group("pool", 2)
	a.settle()
	assert.Empty(t, a.Hosts("pool"))
	assert.EqualValues(t, "Failed", a.activities("pool")[0].StatusCode)
	assert.Equal(t, "The image id '[ami-pool]' does not exist. Launching EC2 instance failed.", *a.activities("pool")[0].StatusMessage)
	a.pass(26 * time.Hour)
	assert.Equal(t, "Launch", *a.describeGroup("pool").SuspendedProcesses[0].ProcessName)
}

func TestLifecycleHooks(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 1, func(in *groupInput) {
		in.LifecycleHookSpecificationList = []astypes.LifecycleHookSpecification{
			{LifecycleHookName: new("boot"), LifecycleTransition: new("autoscaling:EC2_INSTANCE_LAUNCHING")},
			{LifecycleHookName: new("logs"), LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING")},
			{LifecycleHookName: new("dns"), LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING")},
		}
	})
	state := func() string {
		a.pass(2 * time.Minute)
		return a.Hosts("pool")[0].Lifecycle
	}
	complete := func(hook string) error {
		return errorOf(a.as.CompleteLifecycleAction(t.Context(), &autoscaling.CompleteLifecycleActionInput{
			AutoScalingGroupName: new("pool"), LifecycleHookName: &hook, InstanceId: &a.Hosts("pool")[0].InstanceID, LifecycleActionResult: new("CONTINUE"),
		}))
	}
	assert.Equal(t, "Pending:Wait", state())
	assert.False(t, a.Hosts("pool")[0].Protected)
	require.NoError(t, complete("boot"))
	assert.Equal(t, "InService", state())
	a.refused(complete("boot"), validation, "No active Lifecycle Action")

	require.NoError(t, a.terminate(a.Hosts("pool")[0].InstanceID, true))
	require.NoError(t, complete("logs"))
	assert.Equal(t, "Terminating:Wait", state())
	a.ok(a.as.DeleteLifecycleHook(t.Context(), &autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: new("pool"), LifecycleHookName: new("dns")}))
	a.settle()
	assert.Empty(t, a.Hosts("pool"))
	hooks := must(a.as.DescribeLifecycleHooks(t.Context(), &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: new("pool")})).LifecycleHooks
	require.Len(t, hooks, 2)
	assert.Equal(t, []any{int32(3600), "ABANDON"}, []any{*hooks[0].HeartbeatTimeout, *hooks[0].DefaultResult})
}

func TestWarmPool(t *testing.T) {
	eitherWay(t, compute.QuirkWarmPoolDoesNotBlock, func(t *testing.T, a *account, quirky bool) {
		a.group("pool", 0)
		a.ok(a.as.PutWarmPool(t.Context(), &autoscaling.PutWarmPoolInput{AutoScalingGroupName: new("pool"), MaxGroupPreparedCapacity: new(int32(2))}))
		a.settle()
		assert.Empty(t, a.describeGroup("pool").Instances)
		warm := must(a.as.DescribeWarmPool(t.Context(), &autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: new("pool")})).Instances
		require.Len(t, warm, 2)
		assert.EqualValues(t, "Warmed:Stopped", warm[0].LifecycleState)
		a.refused(a.terminate(*warm[0].InstanceId, false), validation, "No managed instance")

		a.resize("pool", 1)
		a.settle()
		assert.Equal(t, warm[0].InstanceId, a.describeGroup("pool").Instances[0].InstanceId)
		assert.Equal(t, "ACTIVE", a.Hosts("pool")[0].Status)
		require.NoError(t, a.terminate(*warm[0].InstanceId, true))
		a.settle()
		if !quirky {
			a.refused(a.deleteGroup("pool", false), "ResourceInUse", "warm pool")
			a.ok(a.as.DeleteWarmPool(t.Context(), &autoscaling.DeleteWarmPoolInput{AutoScalingGroupName: new("pool"), ForceDelete: new(true)}))
			a.settle()
		}
		require.NoError(t, a.deleteGroup("pool", false))
		a.settle()
		assert.Empty(t, a.Hosts(""))
	})
}

func TestScheduledActionsFire(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 2, unprotected)
	for name, action := range map[string]struct {
		recurrence string
		size       int32
	}{"night": {"0 20 * * *", 0}, "morning": {"0 6 * * MON-FRI", 3}} {
		a.ok(a.as.PutScheduledUpdateGroupAction(t.Context(), &autoscaling.PutScheduledUpdateGroupActionInput{
			AutoScalingGroupName: new("pool"), ScheduledActionName: &name, Recurrence: &action.recurrence, MinSize: &action.size, MaxSize: &action.size,
		}))
	}
	a.pass(12 * time.Hour)
	assert.Empty(t, a.Hosts("pool"))
	a.pass(12 * time.Hour)
	assert.Len(t, a.Hosts("pool"), 3)

	a.suspend("pool", "ScheduledActions")
	a.pass(12 * time.Hour)
	a.resume("pool")
	a.pass(time.Hour)
	assert.Len(t, a.Hosts("pool"), 3, "a skipped action is not made up for")
	a.ok(a.as.DeleteScheduledAction(t.Context(), &autoscaling.DeleteScheduledActionInput{AutoScalingGroupName: new("pool"), ScheduledActionName: new("night")}))
	a.pass(24 * time.Hour)
	assert.Len(t, a.Hosts("pool"), 3)
}

func TestSettingsBesideTheGroup(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 1)
	a.settle()
	ctx, name, topic, before := t.Context(), new("pool"), new("arn:topic"), a.Snapshot()
	tags := []astypes.Tag{{ResourceId: name, ResourceType: new("auto-scaling-group"), Key: new("team"), Value: new("a"), PropagateAtLaunch: new(true)}}
	a.ok(a.as.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: tags}))
	a.ok(a.as.EnableMetricsCollection(ctx, &autoscaling.EnableMetricsCollectionInput{AutoScalingGroupName: name, Granularity: new("1Minute")}))
	a.ok(a.as.AttachLoadBalancerTargetGroups(ctx, &autoscaling.AttachLoadBalancerTargetGroupsInput{AutoScalingGroupName: name, TargetGroupARNs: []string{"arn:tg"}}))
	a.ok(a.as.PutNotificationConfiguration(ctx, &autoscaling.PutNotificationConfigurationInput{
		AutoScalingGroupName: name, TopicARN: topic, NotificationTypes: []string{"autoscaling:EC2_INSTANCE_LAUNCH"},
	}))
	for _, words := range []string{"team=a", "GroupMinSize", "arn:tg", "arn:topic"} {
		assert.Contains(t, a.Snapshot()["group/pool"], words)
	}
	assert.NotContains(t, a.Hosts("pool")[0].Tags, "team", "tags propagate at launch only")
	assert.Len(t, must(a.as.DescribeNotificationConfigurations(ctx, &autoscaling.DescribeNotificationConfigurationsInput{})).NotificationConfigurations, 1)

	a.ok(a.as.DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: tags}))
	a.ok(a.as.DisableMetricsCollection(ctx, &autoscaling.DisableMetricsCollectionInput{AutoScalingGroupName: name}))
	a.ok(a.as.DetachLoadBalancerTargetGroups(ctx, &autoscaling.DetachLoadBalancerTargetGroupsInput{AutoScalingGroupName: name, TargetGroupARNs: []string{"arn:tg"}}))
	a.ok(a.as.DeleteNotificationConfiguration(ctx, &autoscaling.DeleteNotificationConfigurationInput{AutoScalingGroupName: name, TopicARN: topic}))
	assert.Equal(t, before, a.Snapshot())
}

func TestLaunchingNeedsTheCallersRights(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0)
	a.actAs(cloud.Principal{Name: "handler", Actions: []string{"autoscaling:*"}})
	assert.NoError(t, a.updateGroup("pool", autoscaling.UpdateAutoScalingGroupInput{MaxSize: new(int32(3))}))
	assert.ErrorContains(t, a.updateGroup("pool", autoscaling.UpdateAutoScalingGroupInput{
		LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("pool")},
	}), "ec2:RunInstances")
}

func TestPuttingAHookKeepsWhatItLeavesOut(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0)
	put := func(in autoscaling.PutLifecycleHookInput) error {
		in.AutoScalingGroupName, in.LifecycleHookName = new("pool"), new("logs")
		return errorOf(a.as.PutLifecycleHook(t.Context(), &in))
	}
	require.NoError(t, put(autoscaling.PutLifecycleHookInput{LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING"), HeartbeatTimeout: new(int32(60))}))
	require.NoError(t, put(autoscaling.PutLifecycleHookInput{DefaultResult: new("CONTINUE")}))
	a.refused(put(autoscaling.PutLifecycleHookInput{HeartbeatTimeout: new(int32(29))}), validation, "between 30 and 7200")
	hook := must(a.as.DescribeLifecycleHooks(t.Context(), &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: new("pool")})).LifecycleHooks[0]
	assert.Equal(t, []any{int32(60), "CONTINUE"}, []any{*hook.HeartbeatTimeout, *hook.DefaultResult})
}
