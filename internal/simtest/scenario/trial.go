package scenario

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// trialScenarios are about a replacement onto an image on which tasks crash.
func trialScenarios() []Scenario {
	return slices.Concat(
		inLayouts(Scenario{Name: "crashing-replacement-costs-a-bound-service-nothing"}, crashingReplacementCostsNothing, ourGroups...),
		inLayouts(Scenario{
			Name: "crashing-replacement-with-no-canary-keeps-the-old-capacity", Traits: Steward,
			Allow: Allowance{Harm: []verdict.Kind{verdict.Short, verdict.Leaked}, Drift: []string{"app/Web"}},
		}, crashingReplacementKeepsTheOld, ourGroups...),
		[]Scenario{
			{Name: "rollback-takes-back-a-service-that-passed-its-trial", Body: rollbackTakesBackTheTriedService},
			{Name: "rollback-gives-back-the-host-that-a-canary-emptied", Body: rollbackRegrowsThePredecessor},
		})
}

// defaultCapacity is the cluster with capacity of that name as its default.
func defaultCapacity(l layout, name string) Template {
	return l.entry(join(cluster(), l.capacity(name, 2)), "DefaultStrategy: {Weight: 1}")
}

func (w *World) taskARNs(service string) []string {
	var arns []string
	for _, task := range w.Compute.Tasks(shop, service) {
		arns = append(arns, task.ARN)
	}
	return arns
}

// assertUntouched asserts that a service is at rest on the provider blue, with the very tasks that it had and no protection.
func (w *World) assertUntouched(service string, tasks []string) {
	w.untilSteady(service)
	assert.Equal(w.t, only("blue"), w.service(service).Strategy)
	assert.ElementsMatch(w.t, tasks, w.taskARNs(service))
	for _, task := range byHand[ecs.GetTaskProtectionOutput](w, &ecs.GetTaskProtectionInput{Cluster: new(shop), Tasks: tasks}).ProtectedTasks {
		assert.False(w.t, task.ProtectionEnabled)
	}
}

// The old hosts are full and cannot grow, so a second deployment would find no room on them.
func crashingReplacementCostsNothing(t T, w *World, l layout) {
	full := func(name string) Template {
		return defaultCapacity(l, name).With(serviceOn("Web", 5, nameOf(l.attachment()))).Set("Hosts", "MaxSize: 2")
	}
	w.crashOn("ami-2")
	w.Create("shop", full("blue"))
	w.Create("app", service("Small", 3))
	hosts, web, small := w.hostIDs("blue"), w.taskARNs("web"), w.taskARNs("small")

	w.Begin()
	result := w.TryUpdate("shop", full("green").withImage("ami-2"))
	w.Fails(result, stack.UpdateRollbackComplete, "service small", "soon after their start", "Essential container")
	assert.Less(t, result.Took, 20*time.Minute)
	assert.Equal(t, []string{"blue"}, w.Compute.Groups())
	assert.Equal(t, hosts, w.hostIDs("blue"))
	w.assertUntouched("web", web)
	w.assertUntouched("small", small)
}

func crashingReplacementKeepsTheOld(t T, w *World, l layout) {
	unguarded := func(name string) Template {
		return defaultCapacity(l, name).Set("Hosts", "RollingUpdate: {CanaryHosts: 0}")
	}
	w.crashOn("ami-2")
	w.Create("shop", unguarded("blue"))
	w.Create("app", serviceOn("Web", 4, "blue"))
	hosts := w.hostIDs("blue")

	w.Begin()
	result := w.TryUpdate("shop", unguarded("green").withImage("ami-2"))
	require.Equal(t, stack.UpdateComplete, result.Status)
	require.NotEmpty(t, result.Leaked)
	assert.Contains(t, result.Failures[0].Reason, "soon after their start")
	w.Pass(5 * time.Minute)
	assert.Equal(t, hosts, w.hostIDs("blue"))
	assert.Equal(t, map[string]int{"blue": 4}, w.tasksByGroup("web"))
	assert.Equal(t, 2, w.Compute.Stats().Deployments, "there and back, however often the delete is tried")

	w.Update("shop", unguarded("green").withImage("ami-3"))
	w.Until("the steward has finished the delete", 3*time.Hour, func() bool { return len(w.Compute.Groups()) == 1 && !w.hasProvider("blue") })
	assert.Equal(t, map[string]int{"green": 4}, w.tasksByGroup("web"))
}

// The new provider's own evacuation would not move it.
func rollbackTakesBackTheTriedService(t T, w *World) {
	w.Create("shop", defaultCapacity(ownProvider, "blue"))
	w.Create("app", serviceOn("Web", 2, "blue"))

	w.Begin()
	w.Runner.FailNext("shop", "Later", 3*time.Minute)
	green := ownProvider.entry(defaultCapacity(ownProvider, "green"), "Evacuation: {Services: FAIL}")
	w.Fails(w.TryUpdate("shop", green.With(later("Hosts"))), stack.UpdateRollbackComplete, "Later")
	assert.Equal(t, only("blue"), w.service("web").Strategy)
	assert.Equal(t, map[string]int{"blue": 2}, w.tasksByGroup("web"))
	assert.Equal(t, 2, w.Compute.Stats().Deployments)
}

// Managed scaling removes the emptied host while the update goes on, and launches none for tasks of a launch type.
func rollbackRegrowsThePredecessor(t T, w *World) {
	scaled := func(name string) Template {
		return defaultCapacity(ownProvider, name).Set("Hosts", "MinSize: 0, DesiredCapacity: 2")
	}
	w.Create("shop", scaled("blue"))
	w.Create("app", ec2Service("Web", 8))

	w.Begin()
	w.Runner.FailNext("shop", "Later", 30*time.Minute)
	op := w.StartUpdate("shop", scaled("green").With(later("Hosts")))
	w.During(op, "the emptied host has gone", func() bool { return len(w.hosts("blue")) == 1 })
	w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "Later")
	assert.Equal(t, map[string]int{"blue": 8}, w.tasksByGroup("web"))
	assert.Zero(t, w.sizes("blue").Min)
}
