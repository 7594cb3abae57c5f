package scenario

import (
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
)

// serviceRuleScenarios are about when a service's strategy is, and is not, written.
func serviceRuleScenarios() []Scenario {
	return []Scenario{
		{Name: "strategy-in-another-order-starts-no-deployment", Allow: movedService(), Body: reorderedStrategyIsEqual},
		{Name: "placement-is-left-alone-when-absent-and-cleared-when-empty", Body: placementAbsentOrEmpty},
		{Name: "strategy-succeeds-only-when-the-old-tasks-have-gone", Allow: movedService(), Body: successWaitsForOldTasks},
		{Name: "strategy-delete-returns-to-the-first-strategy", Body: deleteReturnsToFirstStrategy},
		{Name: "strategy-delete-leaves-a-strategy-set-by-hand", Allow: movedService(), Body: deleteLeavesForeignStrategy},
		{Name: "strategy-delete-leaves-a-re-created-service", Body: deleteLeavesRecreatedService},
		{Name: "strategy-delete-stays-when-the-earlier-provider-has-left", Allow: movedService(), Body: deleteStaysWithoutEarlierProvider},
	}
}

func reorderedStrategyIsEqual(t T, w *World) {
	const blue, green = "{CapacityProvider: blue, Weight: 1, Base: 0}", `{CapacityProvider: green, Weight: "1"}`
	move := func(first, second string) Template {
		return strategy("blue").Set("Strategy", "CapacityProviderStrategy: [%s, %s]", first, second)
	}
	w.Create("platform", twoPools(1, 1))
	w.Create("app", serviceOn("Web", 2, "blue"))
	w.Create("move", move(blue, green))

	w.Begin()
	w.Update("move", move(green, blue))
	assert.Empty(t, w.Writes())
}

func placementAbsentOrEmpty(t T, w *World) {
	w.Create("platform", twoPools(1, 0))
	w.Create("app", serviceOn("Web", 1, "blue").oneToAHost("Web"))

	w.Begin()
	w.Create("move", strategy("blue"))
	assert.Equal(t, []string{"spread instanceId"}, w.placement("web"))
	w.Update("move", strategy("blue").Set("Strategy", "PlacementStrategies: []"))
	assert.Empty(t, w.placement("web"))
	assert.Zero(t, w.Compute.Stats().Deployments)
}

// With early success and deferred cleanup, ECS calls the deployment complete while the old tasks still run.
func successWaitsForOldTasks(t T, w *World) {
	w.Create("platform", twoPools(1, 1))
	w.Create("app", serviceOn("Web", 2, "blue").Set("Web",
		"DeploymentConfiguration: {EarlySuccessCriteria: {Enable: true, HealthyPercent: 50, SourceServiceRevisionCleanup: DEFERRED}}"))
	w.protectTask("web", 15*time.Minute)
	w.Compute.SetFamily("web", compute.Family{StopTime: 3 * time.Minute})

	w.Begin()
	w.Create("move", strategy("green"))
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
}

// onGreen makes a service on blue, and the stack "move", which has moved it to green.
func (w *World) onGreen() {
	w.Create("platform", twoPools(1, 1))
	w.Create("app", serviceOn("Web", 2, "blue"))
	w.Create("move", strategy("green"))
}

func deleteReturnsToFirstStrategy(t T, w *World) {
	w.onGreen()

	w.Begin()
	w.Update("move", strategy("green").Set("Strategy", "CapacityProviderStrategy: [{CapacityProvider: green, Weight: 2}]"))
	w.Delete("move")
	w.untilSteady("web")
	assert.Equal(t, only("blue"), w.service("web").Strategy)
}

func deleteLeavesForeignStrategy(t T, w *World) {
	w.onGreen()
	w.deployByHand("web", shares{"green": {Weight: 7}})
	w.untilSteady("web")

	w.Begin()
	assert.Equal(t, []string{"Strategy.CapacityProviderStrategy"}, w.Drift("move"))
	w.Delete("move")
	assert.Empty(t, w.Writes())
}

func deleteLeavesRecreatedService(t T, w *World) {
	w.onGreen()
	w.Delete("app")
	w.Create("app", serviceOn("Web", 2, "green"))

	w.Begin()
	w.Delete("move")
	assert.Empty(t, w.Writes())
}

func deleteStaysWithoutEarlierProvider(t T, w *World) {
	w.onGreen()
	w.Update("platform", twoPools(1, 1).Set("Associations", "CapacityProviders: [!Ref GreenProvider]"))

	w.Begin()
	w.Delete("move")
	assert.Empty(t, w.Writes())
}
