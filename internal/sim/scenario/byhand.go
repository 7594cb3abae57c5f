package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// What people do outside CloudFormation.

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
	out := byHand[ecs.RunTaskOutput](w, &ecs.RunTaskInput{
		Cluster: new(shop), TaskDefinition: new("batch"), LaunchType: ecstypes.LaunchTypeEc2,
		PlacementConstraints: []ecstypes.PlacementConstraint{{
			Type: ecstypes.PlacementConstraintTypeMemberOf, Expression: new("ec2InstanceId == " + w.hostIDs(group)[0]),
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

// protectTask protects one task of a service for d, and returns its ARN.
func (w *World) protectTask(service string, d time.Duration) string {
	arn := w.Compute.Tasks(shop, service)[0].ARN
	byHand[ecs.UpdateTaskProtectionOutput](w, &ecs.UpdateTaskProtectionInput{
		Cluster: new(shop), Tasks: []string{arn}, ProtectionEnabled: true, ExpiresInMinutes: new(int32(d.Minutes())),
	})
	return arn
}

// addTaskSet gives a service of the EXTERNAL controller a task set on a provider.
func (w *World) addTaskSet(service, provider string) {
	byHand[ecs.CreateTaskSetOutput](w, &ecs.CreateTaskSetInput{
		Cluster: new(shop), Service: &service, TaskDefinition: &service, CapacityProviderStrategy: items(only(provider)),
	})
}
