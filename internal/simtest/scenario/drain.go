package scenario

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// drainScenarios are about deleting a group whose hosts still run the tasks of other stacks.
func drainScenarios() []Scenario {
	return []Scenario{
		{Name: "three-hour-drain-resumes-and-completes", Traits: Long, Body: longDrain(3*time.Hour, 240)},
		{Name: "forty-minute-drain-resumes-and-completes", Body: longDrain(40*time.Minute, 50)},
		{Name: "drain-waits-for-a-batch-task-to-end", Body: drainWaitsForBatchTask},
		{Name: "drain-stops-standalone-tasks-when-told-to", Body: drainStopsStandaloneTasks},
		{Name: "empty-host-goes-without-waiting-for-the-others", Body: emptyHostGoesFirst},
		{Name: "delete-drains-standby-hosts", Body: deleteDrainsStandbyHosts},
		{Name: "delete-removes-a-warm-pool", Body: deleteRemovesWarmPool},
		{Name: "delete-drains-a-warm-host-in-another-cluster", Body: deleteDrainsWarmHostElsewhere},
		{Name: "delete-drains-a-host-whose-agent-has-moved", Body: deleteFollowsMovedAgent(0)},
		{Name: "delete-waits-for-a-moved-agent-that-is-cut-off", Body: deleteFollowsMovedAgent(5 * time.Minute)},
		{Name: "idle-host-with-a-disconnected-agent-is-deregistered", Body: disconnectedHostIsDeregistered},
		{Name: "busy-host-with-a-disconnected-agent-is-kept", Body: disconnectedBusyHostIsKept},
		// The daemon outlasts the bounded wait for it.
		{Name: "daemon-that-never-stops-does-not-hold-a-host", Allow: harming(verdict.Killed), Body: daemonDoesNotHoldHost},
		{Name: "deletion-protection-refuses-before-any-drain", Body: deletionProtectionRefuses},
		{Name: "protection-from-forced-deletion-allows-ours", Body: forcedDeletionProtectionAllows},
	}
}

// busyGroup makes the stacks "platform", with the cluster and an empty group named spare, then "team" and "app".
func (w *World) busyGroup(team, app Template) {
	w.Create("platform", join(cluster(), nativeGroup("Spare", 0)))
	w.Create("team", team)
	w.Create("app", app)
}

// addSpareHosts gives the tasks of launch type EC2 somewhere to go.
func (w *World) addSpareHosts(n int) {
	w.Update("platform", join(cluster(), nativeGroup("Spare", n)))
	w.Until("the spare hosts have joined", 10*time.Minute, func() bool { return w.statuses("spare")[active] == n })
}

func (w *World) assertGroupGone(name string) {
	assert.NotContains(w.t, w.Compute.Groups(), name)
	assert.Empty(w.t, w.Compute.Hosts(name))
}

func longDrain(stopTime time.Duration, timeoutMinutes int) func(T, *World) {
	return func(t T, w *World) {
		w.busyGroup(capacity("Hosts", 2).Set("Hosts", "Drain: {TimeoutMinutes: %d}", timeoutMinutes), ec2Service("Web", 4))
		w.addSpareHosts(1)
		w.Compute.SetFamily("web", compute.Family{StopTime: stopTime})

		w.Begin()
		result := w.Delete("team")
		w.Compute.SetFamily("web", compute.Family{})
		assert.Greater(t, result.Took, stopTime)
		w.Says(result, "web", "deadline")
		w.assertGroupGone("hosts")
		assert.Equal(t, map[string]int{"spare": 4}, w.tasksByGroup("web"))
		if stats := w.Runner.Stats(); w.Custom() {
			assert.GreaterOrEqual(t, stats.HandOvers, 2, "Lambda allows one invocation 15 minutes")
		} else {
			assert.Greater(t, stats.Invocations, 10)
		}
	}
}

func drainWaitsForBatchTask(t T, w *World) {
	w.busyGroup(group("Hosts", 1), taskDefinition("Batch"))
	w.Compute.SetFamily("batch", compute.Family{RunTime: 15 * time.Minute})
	w.runTask("hosts")

	w.Begin()
	assert.Greater(t, w.Delete("team").Took, 13*time.Minute)
	assert.Zero(t, w.Writes()["ecs:StopTask"])
	w.assertGroupGone("hosts")
}

func drainStopsStandaloneTasks(t T, w *World) {
	w.busyGroup(group("Hosts", 1).Set("Hosts", "Drain: {StandaloneTasks: stop}"), join(ec2Service("Web", 2), taskDefinition("Batch")))
	ours, _ := w.runTask("hosts")
	w.addSpareHosts(1)
	theirs, _ := w.runTask("spare")

	w.Begin()
	w.Delete("team")
	assert.Equal(t, "STOPPED", w.taskStatus(ours))
	assert.Equal(t, "RUNNING", w.taskStatus(theirs))
	assert.Equal(t, map[string]int{"spare": 2}, w.tasksByGroup("web"))
}

func emptyHostGoesFirst(t T, w *World) {
	w.busyGroup(group("Hosts", 2), taskDefinition("Batch"))
	_, stop := w.runTask("hosts")

	w.Begin()
	op := w.Runner.StartDelete("team")
	w.During(op, "the empty host has gone", func() bool { return len(w.Compute.Hosts("hosts")) == 1 })
	assert.Equal(t, 1, w.Compute.Hosts("hosts")[0].Tasks)
	stop()
	w.Completes(w.Wait(op))
	assert.Zero(t, w.Compute.Stats().Launches)
}

func deleteDrainsStandbyHosts(t T, w *World) {
	w.busyGroup(group("Hosts", 0).Set("Hosts", "DesiredCapacity: 2"), ec2Service("Web", 2).oneToAHost("Web"))
	w.enterStandby("hosts", w.hostIDs("hosts")[0])
	w.addSpareHosts(1)

	w.Begin()
	w.Delete("team")
	w.assertGroupGone("hosts")
	assert.Equal(t, map[string]int{"spare": 2}, w.tasksByGroup("web"))
}

func deleteRemovesWarmPool(t T, w *World) {
	w.busyGroup(capacity("Hosts", 1), ec2Service("Web", 2))
	w.addWarmPool("hosts")
	w.addSpareHosts(1)

	w.Begin()
	w.Delete("team")
	w.assertGroupGone("hosts")
	assert.Equal(t, map[string]int{"spare": 2}, w.tasksByGroup("web"))
}

// ECS does not deregister such a host when it is terminated, and the cluster could then not be deleted.
func disconnectedHostIsDeregistered(t T, w *World) {
	w.Create("shop", join(cluster(), capacity("Hosts", 2)))
	require.NoError(t, w.Compute.SetAgentConnected(w.hostIDs("hosts")[0], false))

	w.Begin()
	assert.Less(t, w.Delete("shop").Took, 30*time.Minute, "the managed draining hook would hold it for an hour")
	assert.Empty(t, w.Compute.Snapshot())
}

func disconnectedBusyHostIsKept(t T, w *World) {
	w.busyGroup(group("Hosts", 1).Set("Hosts", "Drain: {TimeoutMinutes: 10}"), ec2Service("Web", 1))
	w.addSpareHosts(1)
	id := w.hostIDs("hosts")[0]
	require.NoError(t, w.Compute.SetAgentConnected(id, false))
	w.Cleanup(func() { require.NoError(t, w.Compute.SetAgentConnected(id, true)) })

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, id, "agent")
	assert.Equal(t, []string{id}, w.hostIDs("hosts"))
}

func daemonDoesNotHoldHost(t T, w *World) {
	w.busyGroup(group("Hosts", 1), join(ec2Service("Web", 2), daemon("Agent")))
	w.addSpareHosts(1)
	w.Compute.SetFamily("agent", compute.Family{StopTime: 10 * time.Hour})

	w.Begin()
	assert.Less(t, w.Delete("team").Took, 30*time.Minute)
	w.Compute.SetFamily("agent", compute.Family{})
	assert.Zero(t, w.Compute.Stats().TasksKilled)
	w.assertGroupGone("hosts")
}

func deletionProtectionRefuses(t T, w *World) {
	team := capacity("Hosts", 1)
	w.busyGroup(team.Set("Hosts", "DeletionProtection: prevent-all-deletion"), ec2Service("Web", 2))
	w.addSpareHosts(1)

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, "hosts", "DeletionProtection")
	assert.Empty(t, w.Writes())

	byHand[autoscaling.UpdateAutoScalingGroupOutput](w,
		&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: new("hosts"), DeletionProtection: "none"})
	w.Settle()
	w.Delete("team")
	w.assertGroupGone("hosts")
}

func forcedDeletionProtectionAllows(_ T, w *World) {
	w.busyGroup(capacity("Hosts", 1).Set("Hosts", "DeletionProtection: prevent-force-deletion"), ec2Service("Web", 2))
	w.addWarmPool("hosts")
	w.addSpareHosts(1)

	w.Begin()
	w.Delete("team")
	w.assertGroupGone("hosts")
}
