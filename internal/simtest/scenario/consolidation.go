package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
)

// consolidationScenarios are about ScaleIn.ConsolidateBelowPercent.
func consolidationScenarios() []Scenario {
	return []Scenario{
		{Name: "half-empty-hosts-are-consolidated", Traits: Steward, Body: halfEmptyHostsAreConsolidated},
		{Name: "consolidation-counts-network-interfaces", Traits: Steward, Body: consolidationCountsInterfaces},
		{Name: "consolidation-rests-beside-spare-capacity", Traits: Steward, Body: consolidationRestsBesideSpareCapacity},
		{Name: "tasks-with-a-fixed-port-keep-their-hosts", Traits: Steward, Body: fitsNowhere("WebTask",
			"ContainerDefinitions: [{Name: web, Image: web, PortMappings: [{ContainerPort: 80, HostPort: 80}]}]")},
		{Name: "distinct-tasks-keep-their-hosts", Traits: Steward, Body: fitsNowhere("Web", "PlacementConstraints: [{Type: distinctInstance}]")},
		{Name: "constrained-tasks-keep-their-hosts", Traits: Steward, Body: constrainedTasksKeepTheirHosts},
		{Name: "protected-task-keeps-its-host-until-it-ends", Traits: Steward, Body: protectedTaskKeepsItsHost},
	}
}

// thinlySpread has one task on each of the hosts, a fifth of its CPU, and then lowers the group's minimum to one host.
func (w *World) thinlySpread(hosts int, extra Template) {
	template := join(cluster(), capacity("Blue", hosts), serviceOn("Web", hosts, nameOf("Blue"))).
		Set("Blue", "MaxSize: 12, ScaleIn: {ConsolidateBelowPercent: 50}").Set("WebTask", "Cpu: 409").With(extra)
	w.Create("shop", template)
	w.Update("shop", template.Set("Blue", "MinSize: 1"))
}

// staysAtRest asserts that nothing moves for a long while.
func (w *World) staysAtRest(d time.Duration) {
	hosts, moves, writes := w.hostIDs("blue"), w.Compute.Stats().TaskMoves, w.Writes()
	w.Pass(d)
	assert.Equal(w.t, hosts, w.hostIDs("blue"))
	assert.Equal(w.t, moves, w.Compute.Stats().TaskMoves)
	assert.Equal(w.t, writes, w.Writes())
}

func halfEmptyHostsAreConsolidated(t T, w *World) {
	const fewest, tasksAboveThreshold = 2, 3
	w.thinlySpread(10, Template{})
	require.Equal(t, map[int]int{1: 10}, tally(w.hosts("blue"), func(h compute.Host) int { return h.Tasks }))

	w.Begin()
	w.Always("at most one host drains", func() bool { return w.statuses("blue")[draining] <= 1 })
	w.Pass(time.Hour)
	hosts := w.hosts("blue")
	underUsed := slices.ContainsFunc(hosts, func(h compute.Host) bool { return h.Tasks < tasksAboveThreshold })
	assert.True(t, len(hosts) <= fewest+1 || !underUsed, "%+v", hosts)
	assert.Equal(t, len(hosts), w.sizes("blue").Desired)
	assert.Zero(t, w.Compute.Stats().Launches)
	w.staysAtRest(time.Hour)
}

// fitsNowhere is about two hosts that would be consolidated, but for one thing in the template.
func fitsNowhere(id, properties string) func(T, *World) {
	return func(t T, w *World) {
		w.thinlySpread(2, Template{}.Set(id, "%s", properties))

		w.Begin()
		w.Pass(30 * time.Minute)
		assert.Len(t, w.hosts("blue"), 2)
		assert.Empty(t, w.Writes())
	}
}

// The constraint is one that both hosts satisfy, so it is no obstacle.
func protectedTaskKeepsItsHost(t T, w *World) {
	w.thinlySpread(2, Template{}.Set("Web", `PlacementConstraints: [{Type: memberOf, Expression: "attribute:ecs.instance-type == m5.large"}]`))
	for _, task := range w.Compute.Tasks(shop, "web") {
		w.protect(task, 35*time.Minute)
	}

	w.Begin()
	w.Pass(30 * time.Minute)
	assert.Empty(t, w.Writes())
	w.untilHosts("blue", 1, time.Hour)
}

// Each zone has one host, and a service that may run in that zone only.
func constrainedTasksKeepTheirHosts(t T, w *World) {
	template := join(cluster(), capacity("Blue", 2)).Set("Blue", "ScaleIn: {ConsolidateBelowPercent: 50}")
	w.Create("shop", template)
	for i, id := range []string{"Web", "Shop"} {
		template = template.With(serviceOn(id, 1, nameOf("Blue"))).Set(id,
			`PlacementConstraints: [{Type: memberOf, Expression: "attribute:ecs.availability-zone == %s"}]`, w.hosts("blue")[i].Zone)
	}
	w.Update("shop", template)
	w.Update("shop", template.Set("Blue", "MinSize: 1"))

	w.Begin()
	w.Pass(30 * time.Minute)
	assert.Len(t, w.hosts("blue"), 2)
	assert.Empty(t, w.Writes())
}

// An m5.large has network interfaces for two tasks, though it has CPU for five.
func consolidationCountsInterfaces(t T, w *World) {
	w.thinlySpread(4, Template{}.Set("WebTask", "NetworkMode: awsvpc").
		Set("Web", "NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [subnet-1, subnet-2]}}"))

	w.Begin()
	w.Pass(time.Hour)
	assert.Less(t, len(w.hosts("blue")), 4)
	assert.Zero(t, w.Compute.Stats().Launches)
	w.staysAtRest(time.Hour)
}

// Below a target of 100 %, a moved task would land on a spare host, and managed scaling would launch another.
func consolidationRestsBesideSpareCapacity(t T, w *World) {
	w.thinlySpread(4, Template{}.Set("Blue", "CapacityProvider: {ManagedScaling: {TargetCapacity: 80}}"))
	w.untilHosts("blue", 5, 30*time.Minute)
	w.Pass(5 * time.Minute)

	w.Begin()
	w.staysAtRest(2 * time.Hour)
	assert.Zero(t, w.Compute.Stats().Launches)
}
