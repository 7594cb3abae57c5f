package compute_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func percentages(least, most int32) func(*serviceInput) {
	return func(in *serviceInput) {
		in.DeploymentConfiguration = &ecstypes.DeploymentConfiguration{MinimumHealthyPercent: &least, MaximumPercent: &most}
	}
}

func (a *account) listTasks(h compute.Host, desired ecstypes.DesiredStatus) []string {
	return must(a.ecs.ListTasks(a.t.Context(), &ecs.ListTasksInput{Cluster: new(cluster), ContainerInstance: &h.ARN, DesiredStatus: desired})).TaskArns
}

func TestDrainKeepsWithinThePercentages(t *testing.T) {
	for _, test := range []struct {
		least, most, spareHosts int32
		left, lowest            int
	}{
		{100, 200, 1, 0, 4},
		{100, 125, 1, 0, 4},
		{100, 200, 0, 4, 4},
		{100, 100, 1, 4, 4},
		{50, 100, 1, 0, 2},
		{50, 200, 0, 2, 2},
	} {
		t.Run(fmt.Sprintf("%d to %d percent with %d spare", test.least, test.most, test.spareHosts), func(t *testing.T) {
			a := newAccount(t)
			a.group("old", 1)
			a.service("web", 4, percentages(test.least, test.most))
			a.group("spare", test.spareHosts)
			a.settle()
			a.ResetStats()
			a.drain(a.Hosts("old")...)
			a.pass(time.Hour)
			assert.Equal(t, []int{test.left}, a.load("old"))
			assert.Equal(t, 4-test.left, a.Stats().TaskMoves)
			assert.Equal(t, test.lowest, a.Stats().Health["main/web"].Lowest)
			assert.Empty(t, a.Stats().BelowMinimum())
		})
	}
}

func TestMovesFollowATasksReplacements(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 3)
	a.service("web", 1)
	for _, h := range a.Hosts("pool")[:2] {
		a.drain(h)
		a.settle()
	}
	assert.Equal(t, []int{0, 0, 1}, a.load("pool"))
	assert.Equal(t, 2, a.Stats().MostMoves)
}

func TestCountsReachZeroWhileTasksStillStop(t *testing.T) {
	a := newAccount(t)
	a.SetFamily("web", compute.Family{StopTime: 3 * time.Hour})
	a.group("pool", 2)
	a.service("web", 1)
	old := a.Hosts("pool")[0]
	a.drain(old)
	a.pass(time.Hour)
	assert.Zero(t, a.describeHost(old).RunningTasksCount)
	assert.Empty(t, a.listTasks(old, ""))
	stopping := must(a.ecs.DescribeTasks(t.Context(), &ecs.DescribeTasksInput{Cluster: new(cluster), Tasks: a.listTasks(old, "STOPPED")})).Tasks[0]
	assert.Equal(t, "RUNNING", *stopping.LastStatus)
	assert.EqualValues(t, 2048-512, a.describeHost(old).RemainingResources[0].IntegerValue)

	a.actAs(cloud.Principal{Name: "hasty", Product: true})
	require.NoError(t, a.terminate(old.InstanceID, true))
	assert.Equal(t, []compute.Kill{{
		Task: *stopping.TaskArn, Cluster: cluster, Service: "web", InstanceID: old.InstanceID, Group: old.Group,
		Cause: "a user asked for its termination", By: "hasty", Product: true, DrainedBy: compute.Actor{Name: "admin"},
	}}, a.Stats().Kills)
	assert.Equal(t, "INACTIVE", *a.describeHost(old).Status)
}

func TestDaemonsStopLastAndStandaloneTasksStay(t *testing.T) {
	a := newAccount(t)
	a.SetFamily("web", compute.Family{StopTime: time.Hour})
	a.SetFamily("batch", compute.Family{RunTime: 5 * time.Hour})
	a.group("old", 1)
	a.service("agent", 0, daemon)
	a.service("web", 1)
	a.define("batch")
	a.ok(a.ecs.RunTask(t.Context(), &ecs.RunTaskInput{Cluster: new(cluster), TaskDefinition: new("batch")}))
	a.group("spare", 1)
	old := a.Hosts("old")[0]
	a.drain(old)

	a.pass(time.Hour)
	assert.Len(t, a.listTasks(old, "RUNNING"), 2, "the daemon waits for the replica")
	a.pass(time.Hour)
	assert.Len(t, a.listTasks(old, "RUNNING"), 1)
	assert.Equal(t, []int{1}, a.load("old"))
	a.pass(4 * time.Hour)
	assert.Equal(t, []int{0}, a.load("old"))
}

func TestTaskProtectionHoldsADrain(t *testing.T) {
	eitherWay(t, compute.QuirkDrainIgnoresProtection, func(t *testing.T, a *account, quirky bool) {
		a.group("pool", 2)
		a.service("web", 1)
		tasks := []string{a.Tasks(cluster, "web")[0].ARN}
		a.ok(a.ecs.UpdateTaskProtection(t.Context(), &ecs.UpdateTaskProtectionInput{Cluster: new(cluster), Tasks: tasks, ProtectionEnabled: true}))
		assert.True(t, must(a.ecs.GetTaskProtection(t.Context(), &ecs.GetTaskProtectionInput{Cluster: new(cluster), Tasks: tasks})).ProtectedTasks[0].ProtectionEnabled)
		a.drain(a.Hosts("pool")[0])
		a.pass(119 * time.Minute)
		assert.Equal(t, pick(quirky, []int{1, 1}, []int{0, 1}), a.load("pool"))
		a.settle()
		assert.Equal(t, []int{0, 1}, a.load("pool"))
	})
}

func TestReplacementsKeepToTheirProvider(t *testing.T) {
	eitherWay(t, compute.QuirkReplacementsRoam, func(t *testing.T, a *account, quirky bool) {
		a.pool("old", 1, false)
		a.pool("new", 1, false)
		a.service("web", 2, using("old"))
		a.drain(a.Hosts("old")...)
		a.settle()
		assert.Equal(t, pick(quirky, []int{2, 0}, []int{0, 2}), a.load(""))
	})
}

func TestUndrainingStopsTheWaitingReplacements(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, true)
	a.service("web", 8, using("pool"))
	a.suspend("pool", "Launch")
	before, old := a.Tasks(cluster, "web"), a.Hosts("pool")[0]
	a.drain(old)
	a.settle()
	assert.Len(t, a.Tasks(cluster, "web"), 12)
	a.ok(a.ecs.UpdateContainerInstancesState(t.Context(), &ecs.UpdateContainerInstancesStateInput{
		Cluster: new(cluster), ContainerInstances: []string{old.ARN}, Status: "ACTIVE",
	}))
	a.settle()
	assert.Equal(t, before, a.Tasks(cluster, "web"))
}

func TestDisconnectedAgent(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 2, false)
	a.service("web", 2)
	lost := a.Hosts("pool")[0]
	require.NoError(t, a.SetAgentConnected(lost.InstanceID, false))
	require.NoError(t, a.terminate(lost.InstanceID, true))
	a.pass(59 * time.Minute)
	assert.Equal(t, "Terminating:Wait", a.Hosts("pool")[0].Lifecycle)
	assert.Equal(t, []int{1, 2}, a.load("pool"), "its task never hears that it should stop")

	a.settle()
	assert.Len(t, a.Hosts("pool"), 1)
	assert.Equal(t, "DRAINING", *a.describeHost(lost).Status, "it is not deregistered")
	a.ok(a.ecs.DeregisterContainerInstance(t.Context(), &ecs.DeregisterContainerInstanceInput{Cluster: new(cluster), ContainerInstance: &lost.ARN}))
	assert.Equal(t, "INACTIVE", *a.describeHost(lost).Status)
}

func TestDeregisteringUnderTasksKillsThem(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 1)
	a.service("agent", 0, daemon)
	a.service("web", 2)
	in := &ecs.DeregisterContainerInstanceInput{Cluster: new(cluster), ContainerInstance: &a.Hosts("pool")[0].ARN}
	a.refused(errorOf(a.ecs.DeregisterContainerInstance(t.Context(), in)), invalid, "running tasks")
	in.Force = new(true)
	a.ok(a.ecs.DeregisterContainerInstance(t.Context(), in))

	stats := a.Stats()
	assert.Equal(t, []int{2, 3, 0}, []int{stats.TasksKilled, len(stats.Kills), stats.Terminations})
	assert.Equal(t, []string{"main/web"}, stats.BelowMinimum())
}

func TestSpotInterruptionDrainsAndThenTerminates(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 2, false)
	a.SetFamily("slow", compute.Family{StopTime: time.Hour})
	a.service("web", 1)
	a.service("slow", 1)
	require.NoError(t, a.InterruptSpot(a.Hosts("pool")[0].InstanceID))
	a.pass(10 * time.Minute)

	stats := a.Stats()
	require.Len(t, stats.Kills, 1)
	assert.Equal(t, []string{"slow", "Spot"}, []string{stats.Kills[0].Service, stats.Kills[0].By})
	assert.Equal(t, []int{2, 0}, a.load("pool"), "the group has replaced the host")
}

// BenchmarkThousandHosts starts 20,000 tasks on 1,000 hosts, and drains them onto 1,000 others.
func BenchmarkThousandHosts(b *testing.B) {
	for b.Loop() {
		a := newAccount(b)
		a.group("old", 1000)
		for i := range 5 {
			name := fmt.Sprint("service", i)
			a.define(name, func(in *definitionInput) { in.ContainerDefinitions[0].Cpu = 100 })
			a.service(name, 4000)
		}
		a.group("new", 1000)
		a.settle()
		for _, h := range a.Hosts("old") {
			a.drain(h)
			a.pass(50 * time.Millisecond)
		}
		a.settle()
		for _, h := range a.Hosts("old") {
			require.NoError(b, a.terminate(h.InstanceID, true))
		}
		a.settle()
		require.GreaterOrEqual(b, a.Stats().TaskMoves, 20000)
		require.Zero(b, a.Stats().TasksKilled)
		require.Len(b, a.Hosts(""), 1000)
	}
}
