package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// hostScenarios are about creating a group, changing its size, and deleting it with its stack.
func hostScenarios() []Scenario {
	return slices.Concat(
		inLayouts(Scenario{Name: "group-scales-out-and-back-in"}, groupScalesOutAndIn, ourGroups...),
		inLayouts(Scenario{Name: "whole-stack-deletes-unattended"}, wholeStackDeletes),
		[]Scenario{
			{Name: "native-stack-delete-meets-a-provider-in-use", Traits: NativeOnly, Body: nativeDeleteMeetsProviderInUse},
			{Name: "native-stack-delete-hangs-on-protected-hosts", Traits: NativeOnly, Body: nativeDeleteHangs},
			{Name: "lower-desired-capacity-drains-the-surplus", Body: lowerDesiredCapacityDrains},
			{Name: "lower-max-size-drains-the-surplus", Body: lowerMaxSizeDrains},
			{Name: "shrinking-takes-the-emptiest-hosts", Body: shrinkingTakesEmptiestHosts},
			{Name: "desired-capacity-only-raises-under-managed-scaling", Body: desiredCapacityOnlyRaises},
			{Name: "hosts-that-name-a-missing-cluster-fail-the-create", Body: hostsJoinElsewhere("typo")},
			{Name: "hosts-that-join-another-cluster-fail-the-create", Body: hostsJoinElsewhere("other")},
			{Name: "hosts-that-cannot-launch-fail-the-create", Body: hostsCannotLaunch},
			{Name: "tag-change-keeps-the-size-that-scaling-chose", Body: tagChangeKeepsScaledSize},
			{Name: "tag-change-keeps-a-scheduled-capacity", Body: tagChangeKeepsSchedule(0)},
			{Name: "tag-change-keeps-scheduled-bounds", Body: tagChangeKeepsSchedule(2)},
		})
}

func groupScalesOutAndIn(t T, w *World, l layout) {
	w.Begin()
	w.Create("shop", join(cluster(), l.capacity("hosts", 2), serviceOn("Web", 2, nameOf(l.attachment()))))
	assert.Equal(t, map[string]int{active: 2}, w.statuses("hosts"))

	w.scaleService("web", 16)
	w.untilSteady("web")
	assert.GreaterOrEqual(t, len(w.hosts("hosts")), 4)
	for _, h := range w.hosts("hosts") {
		assert.Contains(t, h.Tags, managedTag, h.InstanceID)
	}

	w.scaleService("web", 0)
	w.Until("the group has scaled in", time.Hour, func() bool { return len(w.Compute.Hosts("hosts")) == 2 })
}

func wholeStackDeletes(t T, w *World, l layout) {
	base := join(cluster(), l.capacity("hosts", 2))
	w.Create("shop", base)
	// Added afterwards, because nothing orders them after the capacity.
	w.Update("shop", base.With(serviceOn("Web", 4, "hosts"), ec2Service("Legacy", 2), daemon("Agent")))

	w.Begin()
	assert.Less(t, w.Delete("shop").Took, w.Compute.Latencies().ScaleIn)
	assert.Empty(t, w.Compute.Snapshot())
}

func nativeDeleteMeetsProviderInUse(t T, w *World) {
	native := nativeCapacity("hosts", 2, 4)
	w.Create("shop", native)
	w.Update("shop", native.Attribute("Web", "DependsOn: null"))
	w.unprotectAtEnd("hosts")

	w.Begin()
	w.Fails(w.TryDelete("shop"), stack.DeleteFailed, "The specified capacity provider is in use and cannot be removed")
	assert.Equal(t, []string{"hosts"}, w.providers())
}

// The failure is that of aws/aws-cdk#18179.
func nativeDeleteHangs(t T, w *World) {
	w.Create("shop", nativeCapacity("hosts", 2, 4))
	w.unprotectAtEnd("hosts")

	w.Begin()
	result := w.TryDelete("shop")
	w.Fails(result, stack.DeleteFailed, "Hosts", "group size = {2/0/0}")
	assert.Greater(t, result.Took, 4*time.Hour)
	assert.Equal(t, map[bool]int{true: 2}, w.protection("hosts"))
}

func lowerDesiredCapacityDrains(t T, w *World) {
	team := func(size int) Template { return group("Hosts", 0).Set("Hosts", "DesiredCapacity: %d", size) }
	w.busyGroup(team(6), ec2Service("Web", 6).oneToAHost("Web"))
	assert.Equal(t, map[bool]int{true: 6}, w.protection("hosts"))

	w.Begin()
	w.Update("team", team(2))
	assert.Equal(t, compute.Sizes{Max: 10, Desired: 2}, w.sizes("hosts"))
	assert.Equal(t, map[string]int{"subnet-1": 1, "subnet-2": 1}, w.subnets("hosts"))
	assert.Equal(t, map[string]int{"hosts": 6}, w.tasksByGroup("web"))

	w.addSpareHosts(2)
	w.Update("team", team(0))
	assert.Equal(t, compute.Sizes{Max: 10}, w.sizes("hosts"))
	assert.Empty(t, w.hosts("hosts"))
	assert.Equal(t, map[string]int{"spare": 6}, w.tasksByGroup("web"))
	assert.Equal(t, 2, w.Compute.Stats().Launches, "only the spare hosts were launched")
}

func lowerMaxSizeDrains(t T, w *World) {
	team := func(size int) Template { return capacity("Hosts", size).Set("Hosts", "MaxSize: %d", size) }
	w.busyGroup(team(6), serviceOn("Web", 6, "hosts").oneToAHost("Web"))
	w.Compute.StickProtection("hosts")

	w.Begin()
	w.Update("team", team(2))
	assert.Equal(t, compute.Sizes{Min: 2, Max: 2, Desired: 2}, w.sizes("hosts"))
	assert.Equal(t, map[string]int{"subnet-1": 1, "subnet-2": 1}, w.subnets("hosts"))
	assert.Equal(t, map[string]int{"hosts": 6}, w.tasksByGroup("web"))

	w.scaleService("web", 0)
	w.Update("team", team(0))
	assert.Equal(t, compute.Sizes{}, w.sizes("hosts"))
	assert.Empty(t, w.hosts("hosts"))
	assert.Zero(t, w.Compute.Stats().Launches)
}

func shrinkingTakesEmptiestHosts(t T, w *World) {
	team := func(size int) Template { return group("Hosts", size).Set("Hosts", "MaxSize: %d", size) }
	w.busyGroup(team(4), ec2Service("Web", 2))
	var busy []string
	for _, task := range w.Compute.Tasks(shop, "web") {
		busy = append(busy, task.InstanceID)
	}

	w.Begin()
	w.Update("team", team(2))
	assert.ElementsMatch(t, busy, w.hostIDs("hosts"))
	assert.Zero(t, w.Compute.Stats().TaskMoves)
}

func desiredCapacityOnlyRaises(t T, w *World) {
	team := func(size int) Template { return capacity("Hosts", 0).Set("Hosts", "DesiredCapacity: %d", size) }
	w.busyGroup(team(3), serviceOn("Web", 3, "hosts").oneToAHost("Web"))

	w.Begin()
	w.Update("team", team(1))
	assert.Equal(t, map[string]int{active: 3}, w.statuses("hosts"))
	w.Update("team", team(4))
	assert.Equal(t, map[string]int{active: 4}, w.statuses("hosts"))
	assert.Zero(t, w.Compute.Stats().TaskMoves)
}

func hostsJoinElsewhere(elsewhere string) func(T, *World) {
	return func(t T, w *World) {
		w.Create("platform", cluster().With(resources("Other: {Type: AWS::ECS::Cluster, Properties: {ClusterName: other}}")))
		before := w.Snapshot()

		w.Begin()
		result := w.TryCreate("team", capacity("Hosts", 2).Set("Launch",
			`LaunchTemplateData: {UserData: {"Fn::Base64": "echo ECS_CLUSTER=%s >> /etc/ecs/ecs.config"}}`, elsewhere))
		w.Fails(result, stack.RollbackComplete, "i-", shop, "user data")
		w.Pass(2 * time.Minute)
		assert.Empty(t, before.Diff(w.Snapshot()))
	}
}

func hostsCannotLaunch(t T, w *World) {
	const cause = "You have requested more vCPU capacity than your current vCPU limit of 0 allows"
	w.Create("platform", cluster())
	w.Compute.SetImage("ami-1", compute.Image{LaunchError: cause})
	before := w.Snapshot()

	w.Begin()
	w.Fails(w.TryCreate("team", capacity("Hosts", 2)), stack.RollbackComplete, cause)
	assert.Empty(t, before.Diff(w.Snapshot()))
}

func tagChangeKeepsScaledSize(_ T, w *World) {
	base := join(cluster(), capacity("Hosts", 2), serviceOn("Web", 36, nameOf("Hosts"))).Set("Hosts", "DesiredCapacity: 2")
	w.Create("shop", base.withTeamTag("one"))

	w.Begin()
	w.Always("the group stays at nine", func() bool { return w.sizes("hosts") == compute.Sizes{Min: 2, Max: 10, Desired: 9} })
	w.Update("shop", base.withTeamTag("two"))
	w.assertOnlyTagChanged(9)
}

func tagChangeKeepsSchedule(minimum int) func(T, *World) {
	return func(_ T, w *World) {
		base := join(cluster(), capacity("Hosts", minimum), resources(`
Night:
  Type: AWS::AutoScaling::ScheduledAction
  Properties: {AutoScalingGroupName: !Ref Hosts, ScheduledActionName: night, Recurrence: "10 * * * *", MinSize: 0, DesiredCapacity: 0}`)).
			Set("Hosts", "DesiredCapacity: 2")
		w.Create("shop", base.withTeamTag("one"))
		w.Until("the schedule has emptied the group", 2*time.Hour, func() bool { return len(w.Compute.Hosts("hosts")) == 0 })

		w.Begin()
		w.Always("the group stays at zero", func() bool { return w.sizes("hosts") == compute.Sizes{Max: 10} })
		w.Update("shop", base.withTeamTag("two"))
		w.assertOnlyTagChanged(0)
	}
}

func (w *World) assertOnlyTagChanged(hosts int) {
	assert.Len(w.t, w.hosts("hosts"), hosts)
	assert.Equal(w.t, "two", w.groupTags("hosts")["team"])
	assert.Contains(w.t, w.groupTags("hosts"), managedTag)
	assert.Zero(w.t, w.Compute.Stats().Launches+w.Compute.Stats().Terminations)
}
