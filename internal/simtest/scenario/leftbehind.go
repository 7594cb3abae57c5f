package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// leftBehindScenarios are about what a cleanup has dropped from its stack, or a writer elsewhere from its cluster.
func leftBehindScenarios() []Scenario {
	return slices.Concat(
		[]Scenario{
			{Name: "dropped-group-keeps-its-tasks-after-a-later-rollback", Traits: Steward, Allow: harming(verdict.Leaked), Body: droppedGroupOutlastsRollback},
			{Name: "dropped-group-that-is-imported-is-left-alone", Traits: Steward | RegistryOnly, Allow: harming(verdict.Leaked), Body: droppedGroupIsImported},
			{Name: "failed-delete-that-its-stack-holds-is-left-alone", Traits: Steward, Body: heldDeleteIsLeftAlone},
		},
		inLayouts(Scenario{Name: "dropped-capacity-is-deleted-once-its-service-has-gone", Traits: Steward, Allow: harming(verdict.Leaked)},
			droppedCapacityIsDeleted, ourGroups...),
		[]Scenario{{Name: "hosts-lost-in-an-outage-leave-with-a-group-that-has-no-provider", Body: func(t T, w *World) {
			lostHostsLeave(t, w, group("Hosts", 2))
		}}},
		inLayouts(Scenario{Name: "hosts-lost-in-an-outage-leave-with-their-group"}, func(t T, w *World, l layout) {
			lostHostsLeave(t, w, l.capacity("hosts", 2))
		}, ourGroups...),
		inLayouts(Scenario{Name: "dropped-association-alarms-and-comes-back", Traits: Steward}, droppedAssociationComesBack, ourGroups...),
	)
}

// alarming reports whether the steward fails as often as the installation's alarm takes.
func (w *World) alarming() bool {
	before := w.Runner.Stats().StewardFailures
	w.Pass(5 * time.Minute)
	return w.Runner.Stats().StewardFailures-before >= 3
}

// dropBlue removes a group from its stack under a service that has nowhere else to go.
func (w *World) dropBlue(blue, web Template) {
	w.Create("platform", cluster())
	w.Create("team", blue)
	w.Create("app", web)

	w.Begin()
	result := w.TryUpdate("team", launchTemplate())
	require.Equal(w.t, stack.UpdateComplete, result.Status)
	require.NotEmpty(w.t, result.Leaked)
}

func (w *World) untilGroupGone(name string) {
	w.Until("the group has gone", 2*time.Hour, func() bool { return !slices.Contains(w.Compute.Groups(), name) })
}

func droppedCapacityIsDeleted(t T, w *World, l layout) {
	w.dropBlue(l.capacity("blue", 1), serviceOn("Web", 2, "blue"))
	w.Pass(20 * time.Minute)
	assert.True(t, w.alarming())
	assert.True(t, mentions(w.Runner.Stats().LastStewardFailure, "blue", "cleanup"), w.Runner.Stats().LastStewardFailure)
	assert.Zero(t, w.Writes()[drainAction])

	// The stack that dropped it need not be there any more.
	w.Delete("team")
	w.Delete("app")
	w.untilGroupGone("blue")
	w.Until("the alarm has cleared", 3*time.Hour, func() bool { return !w.alarming() })
	assert.False(t, w.hasProvider("blue"))
	assert.Empty(t, w.providers())
}

// A rollback may give up tasks to take back its own update. The steward's delete is no part of one.
func droppedGroupOutlastsRollback(t T, w *World) {
	w.dropBlue(group("Blue", 1), ec2Service("Web", 2))
	w.Runner.FailNext("team", "Later", time.Second)
	w.Fails(w.TryUpdate("team", launchTemplate().With(later("Launch"))), stack.UpdateRollbackComplete, "Later")
	w.Pass(40 * time.Minute)
	assert.Zero(t, w.Writes()[drainAction])

	w.Delete("app")
	w.untilGroupGone("blue")
	w.Pass(3 * time.Minute)
}

func droppedGroupIsImported(t T, w *World) {
	w.dropBlue(group("Blue", 1), ec2Service("Web", 2))
	w.Pass(5 * time.Minute)
	w.Import("keeper", group("Blue", 1).Without("Launch").Attribute("Blue", "DeletionPolicy: Delete").
		Set("Blue", "LaunchTemplate: {LaunchTemplateId: null, LaunchTemplateName: team, Version: 1}"), map[string]string{"Blue": "blue"})
	w.Pass(2 * time.Minute)
	w.Delete("app")
	w.Pass(time.Hour)
	assert.Equal(t, map[string]int{active: 1}, w.statuses("blue"))
	assert.False(t, w.alarming())
	w.Delete("keeper")
}

func heldDeleteIsLeftAlone(t T, w *World) {
	w.Create("platform", cluster())
	w.Create("team", group("Blue", 1))
	w.Create("app", ec2Service("Web", 2))

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, "web")
	w.Delete("app")
	w.Pass(40 * time.Minute)
	assert.Equal(t, map[string]int{active: 1}, w.statuses("blue"))
	assert.False(t, w.alarming())
}

func droppedAssociationComesBack(t T, w *World, l layout) {
	template := l.entry(join(cluster(), l.capacity("hosts", 0)), "DefaultStrategy: {Weight: 1}")
	w.Create("shop", template)

	w.Begin()
	assert.False(t, w.alarming())
	w.putProviders(nil, "FARGATE")
	w.Pass(5 * time.Minute)
	assert.True(t, w.alarming())
	assert.True(t, mentions(w.Runner.Stats().LastStewardFailure, "dropped", "hosts", shop), w.Runner.Stats().LastStewardFailure)

	w.Update("shop", l.entry(template, "Evacuation: {TimeoutMinutes: 30}"))
	assert.ElementsMatch(t, []string{"FARGATE", "hosts"}, w.providers())
	assert.Equal(t, only("hosts"), w.defaultStrategy())
	assert.False(t, w.alarming())
}

// ECS keeps the registration of a host that died with its agent cut off, and then refuses to delete the cluster.
func lostHostsLeave(t T, w *World, hosts Template) {
	w.Create("shop", join(cluster(), hosts))
	first := w.hosts("hosts")[0]
	w.Compute.FailZone(first.Zone, time.Minute)
	w.Pass(15 * time.Minute)
	require.NotContains(t, w.hostIDs("hosts"), first.InstanceID)

	w.Begin()
	w.Delete("shop")
}
