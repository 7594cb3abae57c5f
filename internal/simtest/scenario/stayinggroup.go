package scenario

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// stayingGroupScenarios are about a native group with busy hosts, whose provider goes before it or without it.
func stayingGroupScenarios() []Scenario {
	retained := groupAndProvider(2).Attribute("Hosts", "DeletionPolicy: Retain")
	return []Scenario{
		{Name: "provider-removed-from-a-group-that-stays-moves-no-task", Traits: Steward, Body: providerRemovedGroupStays},
		{Name: "provider-deleted-beside-a-retained-group-moves-no-task", Body: retainedGroupStays(retained, func(w *World) { w.Delete("team") })},
		{Name: "provider-removed-with-a-retained-group-moves-no-task", Body: retainedGroupStays(retained, removeGroupAndProvider)},
		{Name: "provider-removed-with-an-unprotected-group-hurts-no-task", Traits: Steward, Body: unprotectedGroupIsRemoved},
		{Name: "provider-removed-with-a-retained-group-leaves-it-unprotected", Traits: Steward, Body: unprotectedGroupIsRetained},
		{Name: "provider-rolled-back-with-its-new-native-group-needs-no-steward", Body: newNativeGroupIsRolledBack},
		{Name: "provider-removed-leaves-protection-while-zones-are-uneven", Traits: Steward, Body: guardOutlastsUnevenZones},
		{Name: "provider-rolled-back-leaves-protection-while-zones-are-uneven", Body: repairOutlastsUnevenZones},
		{Name: "provider-replaced-with-its-native-group-needs-no-steward", Body: nativeGroupIsReplaced},
	}
}

func removeGroupAndProvider(w *World) { w.Update("team", launchTemplate()) }

func unprotectedGroupAndProvider() Template {
	return groupAndProvider(2).Set("Hosts", "NewInstancesProtectedFromScaleIn: null").
		Set("Provider", "AutoScalingGroupProvider: {ManagedScaling: null, ManagedTerminationProtection: null}")
}

// deleteRetainedAtEnd has the group hosts deleted before the rest of the account.
func (w *World) deleteRetainedAtEnd() {
	w.Cleanup(func() {
		w.Delete("app")
		byHand[autoscaling.DeleteAutoScalingGroupOutput](w,
			&autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: new("hosts"), ForceDelete: new(true)})
		w.Until("the group has gone", 15*time.Minute, func() bool { return !slices.Contains(w.Compute.Groups(), "hosts") })
	})
}

func providerRemovedGroupStays(t T, w *World) {
	w.busyGroup(groupAndProvider(2), ec2Service("Web", 4).oneToAHost("Web").Set("Web", "DeploymentConfiguration: {MinimumHealthyPercent: 0}"))

	w.Begin()
	w.Update("team", protectedNativeGroup("Hosts", 2))
	w.Pass(10 * time.Minute)
	assert.False(t, w.hasProvider("hosts"))
	assert.Zero(t, w.Writes()[drainAction])
	assert.Equal(t, map[bool]int{true: 2}, w.protection("hosts"))

	// The group's deletion, later, waits until the tasks have somewhere to go.
	op := w.Runner.StartDelete("team")
	w.Pass(15 * time.Minute)
	assert.Zero(t, w.Writes()[drainAction])
	w.addSpareHosts(1)
	assert.Less(t, w.Completes(w.Wait(op)).Took, 45*time.Minute)
	assert.Equal(t, map[string]int{"spare": 4}, w.tasksByGroup("web"))
}

func retainedGroupStays(team Template, remove func(*World)) func(T, *World) {
	return func(t T, w *World) {
		w.inOneStack(team, 2)
		w.deleteRetainedAtEnd()

		w.Begin()
		remove(w)
		assert.False(t, w.hasProvider("hosts"))
		assert.Zero(t, w.Writes()[drainAction])
		assert.Equal(t, map[string]int{"hosts": 2}, w.tasksByGroup("web"))
	}
}

func unprotectedGroupIsRemoved(t T, w *World) {
	w.inOneStack(unprotectedGroupAndProvider(), 2)

	w.Begin()
	removeGroupAndProvider(w)
	w.assertGroupGone("hosts")
	assert.Equal(t, map[string]int{"spare": 2}, w.tasksByGroup("web"))
}

func unprotectedGroupIsRetained(t T, w *World) {
	w.inOneStack(unprotectedGroupAndProvider().Attribute("Hosts", "DeletionPolicy: Retain"), 2)
	w.deleteRetainedAtEnd()

	w.Begin()
	removeGroupAndProvider(w)
	w.Until("the hosts are as they were", 15*time.Minute, func() bool { return w.protection("hosts")[false] == 2 })
	assert.Zero(t, w.Writes()[drainAction])
}

func nativeGroupIsReplaced(t T, w *World) {
	w.busyGroup(groupAndProvider(2), ec2Service("Web", 2))

	w.Begin()
	w.Always("a busy host keeps its protection", func() bool {
		return !slices.ContainsFunc(w.hosts("hosts"), func(h compute.Host) bool { return h.Tasks > 0 && !h.Protected })
	})
	w.Update("team", groupAndProvider(2).Set("Hosts", "AutoScalingGroupName: next").Set("Provider", "Name: next"))
	w.assertGroupGone("hosts")
	assert.Equal(t, map[string]int{"next": 2}, w.tasksByGroup("web"))
	w.Delete("app")
}

// The new hosts have been given tasks by the time that the update fails.
func newNativeGroupIsRolledBack(t T, w *World) {
	w.busyGroup(launchTemplate(), ec2Service("Web", 0))

	w.Begin()
	w.Runner.FailNext("team", "Later", 15*time.Minute)
	op := w.StartUpdate("team", groupAndProvider(1).With(later("Provider")))
	w.During(op, "the provider has been made", func() bool {
		return slices.ContainsFunc(w.Runner.Events(), func(e stack.Event) bool { return e.LogicalID == "Later" })
	})
	w.scaleService("web", 1)
	w.untilSteady("web")
	w.addSpareHosts(1)
	w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "Later")
	w.assertGroupGone("hosts")
	assert.Equal(t, map[string]int{"spare": 1}, w.tasksByGroup("web"))
	w.scaleService("web", 0)
}

// moveAwayFromItsHosts gives a group a zone in which it has no host, so that rebalancing would replace any that it may.
func (w *World) moveAwayFromItsHosts(group string) {
	byHand[autoscaling.UpdateAutoScalingGroupOutput](w,
		&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group, VPCZoneIdentifier: new("subnet-2")})
}

const inOneZone = "MinSize: 1, VPCZoneIdentifier: [subnet-1]"

func (w *World) assertKeepsItsHost(id string) {
	w.Pass(20 * time.Minute)
	assert.True(w.t, slices.ContainsFunc(w.hosts("hosts"), func(h compute.Host) bool { return h.InstanceID == id && h.Protected && h.Tasks == 1 }))
}

func guardOutlastsUnevenZones(_ T, w *World) {
	w.busyGroup(unprotectedGroupAndProvider().Set("Hosts", inOneZone).Attribute("Hosts", "DeletionPolicy: Retain"), ec2Service("Web", 1))
	w.deleteRetainedAtEnd()
	host := w.hostIDs("hosts")[0]

	w.Begin()
	op := w.StartUpdate("team", launchTemplate())
	w.During(op, "the host is protected", func() bool { return w.protection("hosts")[true] == 1 })
	w.moveAwayFromItsHosts("hosts")
	w.Completes(w.Wait(op))
	w.assertKeepsItsHost(host)
}

func repairOutlastsUnevenZones(_ T, w *World) {
	team := nativeGroup("Hosts", 1).Set("Hosts", inOneZone).Attribute("Hosts", "DeletionPolicy: Retain")
	w.busyGroup(team, ec2Service("Web", 1))
	w.Update("team", team.Set("Hosts", "NewInstancesProtectedFromScaleIn: true"))
	w.deleteRetainedAtEnd()
	host := w.hostIDs("hosts")[0]

	w.Begin()
	w.Runner.FailNext("provider", "Later", 5*time.Minute)
	op := w.StartCreate("provider", providerAlone().With(later("Provider")))
	w.During(op, "the host is protected", func() bool { return w.protection("hosts")[true] == 1 })
	w.moveAwayFromItsHosts("hosts")
	w.Fails(w.Wait(op), stack.RollbackComplete, "Later")
	w.assertKeepsItsHost(host)
}
