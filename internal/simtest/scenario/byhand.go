package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// What people do outside CloudFormation.

// byHand makes a call as a person at the console would, and ends the run if it fails.
func byHand[Out, In any](w *World, in *In) *Out {
	out, err := cloud.Do[Out](w.Gateway, cloud.Admin(), in)
	require.NoError(w.t, err, "%T by hand", in)
	return out
}

func items(s shares) []ecstypes.CapacityProviderStrategyItem {
	list := []ecstypes.CapacityProviderStrategyItem{}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		list = append(list, ecstypes.CapacityProviderStrategyItem{
			CapacityProvider: &name, Weight: int32(s[name].Weight), Base: int32(s[name].Base),
		})
	}
	return list
}

// putProviders sets the cluster's whole list and default strategy, as soon as the cluster is not busy.
func (w *World) putProviders(defaults shares, providers ...string) {
	w.Until("ECS accepts the list of providers", 10*time.Minute, func() bool {
		_, err := cloud.Do[ecs.PutClusterCapacityProvidersOutput](w.Gateway, cloud.Admin(), &ecs.PutClusterCapacityProvidersInput{
			Cluster: new(shop), CapacityProviders: append([]string{}, providers...), DefaultCapacityProviderStrategy: items(defaults),
		})
		return err == nil
	})
}

// attachByHand makes these providers the cluster's whole list until the teardown.
func (w *World) attachByHand(defaults shares, providers ...string) {
	w.putProviders(defaults, providers...)
	w.Cleanup(func() {
		w.putProviders(nil)
		w.Settle()
	})
}

// deployByHand starts a deployment of a service onto a strategy.
func (w *World) deployByHand(service string, strategy shares) {
	byHand[ecs.UpdateServiceOutput](w, &ecs.UpdateServiceInput{
		Cluster: new(shop), Service: &service, CapacityProviderStrategy: items(strategy), ForceNewDeployment: true,
	})
}

func (w *World) scaleService(service string, tasks int32) {
	byHand[ecs.UpdateServiceOutput](w, &ecs.UpdateServiceInput{Cluster: new(shop), Service: &service, DesiredCount: &tasks})
}

// runTask starts a task of the family batch, which belongs to no service, on a group's oldest host, and waits until it
// runs. stop, which the teardown also calls, stops it and waits for that.
func (w *World) runTask(group string) (arn string, stop func()) {
	return w.runTaskOn(w.hostIDs(group)[0])
}

func (w *World) runTaskOn(host string) (arn string, stop func()) {
	out := byHand[ecs.RunTaskOutput](w, &ecs.RunTaskInput{
		Cluster: new(shop), TaskDefinition: new("batch"), LaunchType: ecstypes.LaunchTypeEc2,
		PlacementConstraints: []ecstypes.PlacementConstraint{{
			Type: ecstypes.PlacementConstraintTypeMemberOf, Expression: new("ec2InstanceId == " + host),
		}},
	})
	require.Len(w.t, out.Tasks, 1, "the host has no room")
	arn = *out.Tasks[0].TaskArn
	w.Until("the task runs", 10*time.Minute, func() bool { return w.taskStatus(arn) == "RUNNING" })
	stop = func() {
		if w.taskStatus(arn) != "STOPPED" {
			byHand[ecs.StopTaskOutput](w, &ecs.StopTaskInput{Cluster: new(shop), Task: &arn})
			w.Until("the task has stopped", time.Hour, func() bool { return w.taskStatus(arn) == "STOPPED" })
		}
	}
	w.Cleanup(stop)
	return arn, stop
}

func (w *World) taskStatus(arn string) string {
	for _, t := range w.Compute.Tasks(shop, "") {
		if t.ARN == arn {
			return t.LastStatus
		}
	}
	return "STOPPED"
}

// protectTask protects the first task of a service for d.
func (w *World) protectTask(service string, d time.Duration) {
	w.protect(w.Compute.Tasks(shop, service)[0], d)
}

func (w *World) protect(task compute.Task, d time.Duration) {
	byHand[ecs.UpdateTaskProtectionOutput](w, &ecs.UpdateTaskProtectionInput{
		Cluster: new(shop), Tasks: []string{task.ARN}, ProtectionEnabled: true, ExpiresInMinutes: new(int32(d.Minutes())),
	})
}

// addTaskSet gives a service of the EXTERNAL controller a task set on a provider.
func (w *World) addTaskSet(service, provider string) {
	byHand[ecs.CreateTaskSetOutput](w, &ecs.CreateTaskSetInput{
		Cluster: new(shop), Service: &service, TaskDefinition: &service, CapacityProviderStrategy: items(only(provider)),
	})
}

// boundByHand does what a scheduled action would.
func (w *World) boundByHand(group string, least, most int32) {
	byHand[autoscaling.UpdateAutoScalingGroupOutput](w,
		&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group, MinSize: &least, MaxSize: &most})
}

func (w *World) resizeByHand(group string, desired int32) {
	byHand[autoscaling.UpdateAutoScalingGroupOutput](w,
		&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group, DesiredCapacity: &desired})
}

// unprotect does what a native group needs before it can be deleted.
func (w *World) unprotect(group string) {
	if ids := w.hostIDs(group); len(ids) > 0 {
		byHand[autoscaling.SetInstanceProtectionOutput](w, &autoscaling.SetInstanceProtectionInput{
			AutoScalingGroupName: &group, InstanceIds: ids, ProtectedFromScaleIn: new(false),
		})
	}
}

func (w *World) unprotectAtEnd(group string) { w.Cleanup(func() { w.unprotect(group) }) }

func (w *World) enterStandby(group, id string) {
	byHand[autoscaling.EnterStandbyOutput](w, &autoscaling.EnterStandbyInput{
		AutoScalingGroupName: &group, InstanceIds: []string{id}, ShouldDecrementDesiredCapacity: new(true),
	})
}

// addWarmPool gives a group one stopped instance. The pool goes with the group.
func (w *World) addWarmPool(group string) {
	byHand[autoscaling.PutWarmPoolOutput](w, &autoscaling.PutWarmPoolInput{
		AutoScalingGroupName: &group, MinSize: new(int32(1)), MaxGroupPreparedCapacity: new(int32(1)),
	})
	w.Until("the warm pool has an instance", 15*time.Minute, func() bool {
		return slices.ContainsFunc(w.Compute.Hosts(group), func(h compute.Host) bool { return h.Lifecycle == "Warmed:Stopped" })
	})
}

func (w *World) setAlarm(name string, state cwtypes.StateValue, reason string) {
	byHand[cloudwatch.SetAlarmStateOutput](w, &cloudwatch.SetAlarmStateInput{AlarmName: &name, StateValue: state, StateReason: &reason})
}

func (w *World) fireAlarm() { w.setAlarm("errors", cwtypes.StateValueAlarm, "too many errors") }
