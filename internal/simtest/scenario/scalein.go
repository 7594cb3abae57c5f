package scenario

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
)

// scaleInScenarios are about ScaleIn.Force.
func scaleInScenarios() []Scenario {
	return []Scenario{
		{Name: "group-sleeps-at-night-and-wakes", Traits: Steward, Body: groupSleepsAtNight},
		{Name: "forced-scale-in-fails-and-backs-off", Traits: Steward, Body: forcedScaleInBacksOff},
		{Name: "forced-scale-in-terminates-at-the-deadline", Traits: Steward, Body: forcedScaleInTerminates},
		{Name: "forced-scale-in-stops-when-the-group-wakes", Traits: Steward, Body: forcedScaleInStopsOnWaking},
		{Name: "forced-scale-in-stops-standalone-tasks", Traits: Steward, Body: forcedScaleInStopsStandaloneTasks},
		{Name: "forced-scale-in-removes-a-host-that-never-joined", Traits: Steward, Body: forcedScaleInRemovesUnjoinedHost},
		{Name: "forced-scale-in-keeps-tasks-that-have-nowhere-to-go", Traits: Steward, Body: forcedScaleInKeepsTasks},
		{Name: "forced-scale-in-follows-a-schedule-to-zero", Traits: Steward, Body: forcedScaleInFollowsSchedule},
		{Name: "host-with-only-daemons-is-unprotected", Traits: Steward, Body: daemonOnlyHostIsUnprotected},
		{Name: "update-takes-over-from-the-steward", Traits: Steward, Body: updateTakesOverFromTheSteward},
		{Name: "released-group-is-left-alone", Traits: Steward, Body: releasedGroupIsLeftAlone},
	}
}

// forcedShop has six tasks on two hosts, in a group that the steward may scale in.
func forcedShop() Template {
	return join(cluster(), capacity("Blue", 2), serviceOn("Web", 6, nameOf("Blue"))).
		Set("Blue", "ScaleIn: {Force: true}, Drain: {TimeoutMinutes: 10}")
}

// The account's clock starts at noon UTC, which is 21:00 in Tokyo.
func groupSleepsAtNight(t T, w *World) {
	w.Create("shop", forcedShop().With(daemon("Agent"), resources(`
Night:
  Type: AWS::AutoScaling::ScheduledAction
  Properties: {AutoScalingGroupName: !Ref Blue, Recurrence: "0 22 * * *", TimeZone: Asia/Tokyo, MinSize: 0, MaxSize: 0}
Morning:
  Type: AWS::AutoScaling::ScheduledAction
  Properties: {AutoScalingGroupName: !Ref Blue, Recurrence: "0 23 * * *", TimeZone: Asia/Tokyo, MinSize: 2, MaxSize: 10}
Scaling:
  Type: Org::ECS::ServiceAutoScaling
  Properties:
    Cluster: !Ref Cluster
    Service: !Ref Web
    MinCapacity: 6
    MaxCapacity: 8
    ScheduledActions:
      - {ScheduledActionName: night, Schedule: "cron(0 22 * * ? *)", Timezone: Asia/Tokyo, ScalableTargetAction: {MinCapacity: 0, MaxCapacity: 0}}
      - {ScheduledActionName: morning, Schedule: "cron(5 23 * * ? *)", Timezone: Asia/Tokyo, ScalableTargetAction: {MinCapacity: 6, MaxCapacity: 8}}`)))
	w.Compute.StickProtection("blue")

	w.Begin()
	w.Until("it is night", time.Hour, func() bool { return w.sizes("blue").Max == 0 })
	w.untilHosts("blue", 0, 20*time.Minute)
	assert.Empty(t, w.Drift("shop"), "what the schedules set is not drift")
	w.Until("the service is back", 90*time.Minute, func() bool { return w.service("web").Running == 6 })
	assert.Equal(t, map[string]int{active: 2}, w.statuses("blue"))
}

func forcedScaleInBacksOff(t T, w *World) {
	w.Create("shop", forcedShop())
	hosts := w.hostIDs("blue")

	w.Begin()
	w.boundByHand("blue", 0, 0)
	w.untilDraining("blue", 2)
	w.Until("the steward gives up", 20*time.Minute, func() bool { return w.statuses("blue")[active] == 2 })
	w.Pass(5 * time.Minute)
	attempts := w.Writes()[drainAction]
	w.Pass(45 * time.Minute)
	assert.Equal(t, attempts, w.Writes()[drainAction], "a failure is not retried in a loop")
	assert.Equal(t, hosts, w.hostIDs("blue"))

	// Idle hosts need not wait for the back-off to end.
	w.Compute.StickProtection("blue")
	w.scaleService("web", 0)
	w.untilDraining("blue", 2)
	w.untilHosts("blue", 0, 15*time.Minute)
	w.boundByHand("blue", 2, 10)
	w.scaleService("web", 6)
	w.untilSteady("web")
}

func forcedScaleInTerminates(t T, w *World) {
	w.Create("shop", forcedShop().Set("Blue", "ScaleIn: {OnTimeout: TERMINATE}"))

	w.Begin()
	w.boundByHand("blue", 0, 0)
	w.Pass(11 * time.Minute)
	assert.Zero(t, w.Compute.Stats().TasksKilled, "not before the deadline")
	// Without its agent, a host would stay registered after it has gone.
	require.NoError(t, w.Compute.SetAgentConnected(w.hostIDs("blue")[0], false))
	w.untilHosts("blue", 0, 20*time.Minute)
	assert.Equal(t, 6, w.Compute.Stats().TasksKilled)

	w.boundByHand("blue", 2, 10)
	w.untilSteady("web")
}

func forcedScaleInStopsOnWaking(t T, w *World) {
	w.Create("shop", forcedShop().Set("Blue", "ScaleIn: {OnTimeout: TERMINATE}"))

	w.Begin()
	w.boundByHand("blue", 0, 0)
	w.untilDraining("blue", 2)
	w.boundByHand("blue", 2, 2)
	w.Pass(20 * time.Minute)
	assert.Equal(t, map[string]int{active: 2}, w.statuses("blue"))
	assert.Zero(t, w.Writes()[terminateAction])
	w.boundByHand("blue", 2, 10)
}

func forcedScaleInStopsStandaloneTasks(t T, w *World) {
	w.Create("shop", join(cluster(), group("Blue", 1), taskDefinition("Batch")).
		Set("Blue", "MinSize: 0, DesiredCapacity: 1, ScaleIn: {Force: true}, Drain: {StandaloneTasks: STOP}"))
	task, _ := w.runTask("blue")

	w.Begin()
	w.resizeByHand("blue", 0)
	w.untilHosts("blue", 0, 20*time.Minute)
	assert.Equal(t, "STOPPED", w.taskStatus(task))
}

// The host has to be looked for in every cluster before it counts as empty.
func forcedScaleInRemovesUnjoinedHost(t T, w *World) {
	w.Create("shop", join(cluster(), group("Blue", 0)).Set("Blue", "ScaleIn: {Force: true}"))
	w.Compute.SetImage("ami-1", compute.Image{NeverJoins: true})
	w.boundByHand("blue", 1, 10)
	w.Until("the host is in service", 10*time.Minute, func() bool { return len(w.hosts("blue")) == 1 })

	w.Begin()
	w.boundByHand("blue", 0, 0)
	w.untilHosts("blue", 0, 20*time.Minute)
	assert.Equal(t, 1, w.Writes()[terminateAction])
	w.boundByHand("blue", 0, 10)
}

// ECS does not always lift the protection of an idle host: aws/containers-roadmap#2814.
func daemonOnlyHostIsUnprotected(t T, w *World) {
	template := forcedShop().With(daemon("Agent")).Set("Blue", "MinSize: 1, DesiredCapacity: 2, VPCZoneIdentifier: [subnet-1]")
	w.Compute.StickProtection("blue")
	w.Create("shop", template)

	w.Begin()
	w.Update("shop", template.Set("Web", "DesiredCount: 1"))
	busy := w.Compute.Tasks(shop, "web")[0].InstanceID
	w.untilHosts("blue", 1, 40*time.Minute)
	assert.Equal(t, []string{busy}, w.hostIDs("blue"))
	assert.Zero(t, w.Compute.Stats().TaskMoves)
	assert.Equal(t, 1, w.sizes("blue").Desired)
}

func updateTakesOverFromTheSteward(t T, w *World) {
	w.Create("shop", forcedShop())

	w.Begin()
	w.boundByHand("blue", 0, 0)
	w.untilDraining("blue", 2)
	w.Update("shop", forcedShop().Set("Blue", "ScaleIn: {Force: false}"))
	assert.Equal(t, map[string]int{active: 2}, w.statuses("blue"))
	w.Pass(10 * time.Minute)
	assert.Equal(t, map[string]int{active: 2}, w.statuses("blue"))
	w.boundByHand("blue", 2, 10)
}

func releasedGroupIsLeftAlone(t T, w *World) {
	w.Create("platform", join(cluster(), launchTemplate()))
	pool := group("Blue", 2).Without("Launch").Set("Blue",
		"LaunchTemplate: {LaunchTemplateId: null, LaunchTemplateName: platform, Version: 1}, ScaleIn: {Force: true}")
	w.Create("pool", pool.Set("Blue", "OnDelete: RELEASE"))

	w.Begin()
	w.Delete("pool")
	w.boundByHand("blue", 0, 0)
	w.Pass(10 * time.Minute)
	assert.Empty(t, w.Writes())
	assert.Equal(t, map[string]int{active: 2}, w.statuses("blue"))

	w.boundByHand("blue", 2, 10)
	w.Create("pool", pool.Set("Blue", "AdoptExisting: true, OnDelete: DELETE"))
}

// launchTypeShop has a service that a drain would stop at once, on one host of a group whose minimum is zero.
func launchTypeShop() Template {
	return join(cluster(), group("Blue", 0), ec2Service("Web", 2)).Attribute("Web", "DependsOn: Blue").
		Set("Blue", "DesiredCapacity: 1, ScaleIn: {Force: true}").Set("Web", "DeploymentConfiguration: {MinimumHealthyPercent: 0}")
}

func forcedScaleInKeepsTasks(t T, w *World) {
	w.Create("shop", launchTypeShop())

	w.Begin()
	w.resizeByHand("blue", 0)
	w.Pass(30 * time.Minute)
	assert.Empty(t, w.Writes())
	assert.Equal(t, 2, w.service("web").Running)
	w.resizeByHand("blue", 1)
}

func forcedScaleInFollowsSchedule(t T, w *World) {
	w.Create("shop", launchTypeShop())
	byHand[autoscaling.PutScheduledUpdateGroupActionOutput](w, &autoscaling.PutScheduledUpdateGroupActionInput{
		AutoScalingGroupName: new("blue"), ScheduledActionName: new("night"), Recurrence: new("30 12 * * *"), DesiredCapacity: new(int32(0)),
	})

	w.Begin()
	w.untilHosts("blue", 0, time.Hour)
	assert.Zero(t, w.Compute.Stats().TasksKilled)
	w.resizeByHand("blue", 1)
	w.untilSteady("web")
}
