package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// replacementScenarios are about replacing a group, its provider and its association in one update.
func replacementScenarios() []Scenario {
	return slices.Concat(
		inLayouts(Scenario{Name: "renamed-group-takes-every-service", Allow: Allowance{Drift: []string{"app/Literal"}}}, renamedGroupTakesEveryService),
		inLayouts(Scenario{Name: "renamed-group-is-rolled-back"}, renamedGroupIsRolledBack),
		inLayouts(Scenario{Name: "opted-out-service-fails-a-replacement"}, func(t T, w *World, l layout) {
			unmovableService(t, w, l, serviceOn("Stuck", 1, "blue").optedOut("Stuck"), "ecs-capacity:move")
		}),
		[]Scenario{
			{Name: "codedeploy-service-with-no-known-group-fails-a-replacement", Body: func(t T, w *World) {
				unmovableService(t, w, ownProvider, serviceOn("Stuck", 1, "blue").underCodeDeploy("Stuck"), "CodeDeploy")
			}},
			{Name: "rollback-moves-services-back-to-the-old-provider", Body: rollbackMovesServicesBack},
			{Name: "replacement-keeps-weights-and-other-providers", Allow: movedService(), Body: replacementKeepsWeights},
			{Name: "native-replacement-meets-a-provider-in-use", Traits: NativeOnly, Body: nativeReplacementFails},
		})
}

// named is a stack with the cluster, capacity of that name as its default, and a service that follows the capacity.
func named(l layout, name string) Template {
	return l.entry(join(cluster(), l.capacity(name, 2), serviceOn("Web", 2, nameOf(l.attachment()))), "DefaultStrategy: {Weight: 2, Base: 1}")
}

// serveEveryWay puts services on the capacity blue in each way that there is, and returns their names.
func (w *World) serveEveryWay(l layout) []string {
	w.Create("shop", named(l, "blue"))
	w.Create("app", join(serviceOn("Literal", 1, "blue"), service("Defaulted", 1), ec2Service("Legacy", 1),
		service("Deployed", 1).underCodeDeploy("Deployed")))
	w.runCodeDeploy("deployed", "blue")
	return []string{"web", "literal", "defaulted", "legacy", "deployed"}
}

// assertOnlyCapacity asserts that one group and provider are all that is left, and that they run the services.
func (w *World) assertOnlyCapacity(name, gone string, services ...string) {
	assert.Equal(w.t, []string{name}, w.Compute.Groups())
	assert.Equal(w.t, []string{name}, w.providers())
	assert.False(w.t, w.hasProvider(gone), "provider %s still exists", gone)
	assert.Equal(w.t, shares{name: {Weight: 2, Base: 1}}, w.defaultStrategy())
	for _, service := range services {
		assert.Equal(w.t, map[string]int{name: w.service(service).Desired}, w.tasksByGroup(service), service)
	}
}

func renamedGroupTakesEveryService(t T, w *World, l layout) {
	services := w.serveEveryWay(l)

	w.Begin()
	w.Always("the cluster has a default strategy", func() bool { return len(w.defaultStrategy()) == 1 })
	result := w.Update("shop", named(l, "green"))
	assert.Empty(t, result.Failures, "no cleanup needs a second try")
	assert.Less(t, result.Took, 45*time.Minute)
	w.assertOnlyCapacity("green", "blue", services...)
	assert.Equal(t, only("green"), w.service("literal").Strategy)
	assert.Equal(t, shares{"green": {Weight: 2, Base: 1}}, w.service("defaulted").Strategy)
	assert.Equal(t, "EC2", w.service("legacy").LaunchType)
	assert.Equal(t, []map[string]string{{"AfterAllowTestTraffic": "smoke-test"}}, w.lastHooks())
	assert.Equal(t, 4, w.Compute.Stats().Deployments, "one for each service with a strategy")
	assert.Equal(t, []string{"Literal.CapacityProviderStrategy"}, w.Drift("app"))
}

func renamedGroupIsRolledBack(t T, w *World, l layout) {
	services := w.serveEveryWay(l)
	old := w.hostIDs("blue")

	w.Begin()
	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", named(l, "green").With(later("Web"))), stack.UpdateRollbackComplete, "Later")
	w.assertOnlyCapacity("blue", "green", services...)
	assert.Equal(t, old, w.hostIDs("blue"))
	assert.Equal(t, 4, w.Compute.Stats().Deployments, "only the canary and the stack's own service went there and back")
}

func unmovableService(t T, w *World, l layout, app Template, cause string) {
	w.Create("shop", named(l, "blue"))
	w.Create("app", app)

	w.Begin()
	w.Fails(w.TryUpdate("shop", named(l, "green")), stack.UpdateRollbackComplete, "stuck", cause)
	w.assertOnlyCapacity("blue", "green", "web", "stuck")
	assert.Zero(t, w.Compute.Stats().Deployments)
	if l == ownProvider {
		assert.Empty(t, w.Writes())
	}
}

// A service that is made during the update takes the new default, and has to be off it before the rollback can end.
func rollbackMovesServicesBack(t T, w *World) {
	w.Create("shop", named(ownProvider, "blue"))

	w.Begin()
	w.Runner.FailNext("shop", "Later", 10*time.Minute)
	op := w.StartUpdate("shop", named(ownProvider, "green").With(later("Web")))
	w.During(op, "the new capacity serves", func() bool { return w.tasksByGroup("web")["green"] > 0 })
	w.Create("app", service("Newcomer", 1))
	assert.Contains(t, w.service("newcomer").Strategy, "green")
	w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "Later")
	w.assertOnlyCapacity("blue", "green", "web", "newcomer")
}

func replacementKeepsWeights(t T, w *World) {
	team := func(name string) Template {
		return ownProvider.entry(ownProvider.capacity(name, 2), "DefaultStrategy: {Weight: 4}")
	}
	w.Create("platform", join(cluster(), pool("Steady", 1)).Set("Steady", "DefaultStrategy: {Weight: 1, Base: 3}"))
	w.Create("team", team("blue"))
	w.Create("app", service("Web", 4).Set("Web",
		"CapacityProviderStrategy: [{CapacityProvider: blue, Weight: 3, Base: 2}, {CapacityProvider: steady, Weight: 1}]"))

	w.Begin()
	w.Update("team", team("green"))
	assert.Equal(t, shares{"green": {Weight: 3, Base: 2}, "steady": {Weight: 1}}, w.service("web").Strategy)
	assert.Equal(t, shares{"green": {Weight: 4}, "steady": {Weight: 1, Base: 3}}, w.defaultStrategy())
}

// The failure is that of aws/containers-roadmap#631.
func nativeReplacementFails(t T, w *World) {
	w.Create("shop", nativeCapacity("blue", 2, 2))
	w.unprotectAtEnd("blue")

	w.Begin()
	result := w.TryUpdate("shop", nativeCapacity("green", 0, 2))
	w.Fails(result, stack.UpdateRollbackComplete, "The specified capacity provider is in use and cannot be removed")
	assert.Equal(t, map[string]int{"blue": 2}, w.tasksByGroup("web"))
}
