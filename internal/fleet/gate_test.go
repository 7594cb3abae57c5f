package fleet_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
)

func errorOf[Out any](_ Out, err error) error { return err }

func TestACallThatCanCostAHostIsRejectedOutsideTheGate(t *testing.T) {
	s := newSite(t, 1)
	ctx, api, name, host := t.Context(), s.clients(), new("old"), s.Compute.Hosts("old")[0]
	scaling, before := api.AutoScaling(), s.Snapshot()
	g, _ := group.Find(ctx, api, "old")
	for i, err := range []error{
		errorOf(scaling.TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
			InstanceId: &host.InstanceID, ShouldDecrementDesiredCapacity: new(false),
		})),
		group.Protect(ctx, api, "old", g.Instances, false),
		errorOf(scaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: name, MaxSize: new(int32(0))})),
		errorOf(scaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: name, VPCZoneIdentifier: new("subnet-b")})),
		errorOf(scaling.ResumeProcesses(ctx, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: name})),
		errorOf(scaling.CompleteLifecycleAction(ctx, &autoscaling.CompleteLifecycleActionInput{AutoScalingGroupName: name, LifecycleHookName: name, LifecycleActionResult: name})),
		errorOf(scaling.DeleteLifecycleHook(ctx, &autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: name, LifecycleHookName: name})),
		errorOf(scaling.DeleteWarmPool(ctx, &autoscaling.DeleteWarmPoolInput{AutoScalingGroupName: name})),
		errorOf(scaling.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: name, ForceDelete: new(true)})),
		errorOf(api.ECS().UpdateContainerInstancesState(ctx, &ecs.UpdateContainerInstancesStateInput{ContainerInstances: []string{host.ARN}, Status: "DRAINING"})),
		errorOf(api.ECS().DeregisterContainerInstance(ctx, &ecs.DeregisterContainerInstanceInput{ContainerInstance: &host.ARN})),
		errorOf(api.ECS().StopTask(ctx, &ecs.StopTaskInput{Task: &s.Compute.Tasks("shop", "web")[0].ARN})),
		errorOf(api.ECS().DeleteCapacityProvider(ctx, &ecs.DeleteCapacityProviderInput{CapacityProvider: name})),
		// Calls that no code makes today.
		errorOf(scaling.StartInstanceRefresh(ctx, &autoscaling.StartInstanceRefreshInput{AutoScalingGroupName: name})),
		errorOf(api.EC2().TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{host.InstanceID}})),
	} {
		assert.ErrorContains(t, err, "did not come through the gate", "call %d", i)
	}
	assert.Empty(t, before.Diff(s.Snapshot()))
	assert.NoError(t, group.Protect(ctx, api, "old", g.Instances, true))
}

func TestNobodyElseCanTakeThePermit(t *testing.T) {
	assert.Panics(t, func() { awsapi.TakePermit() })
}
