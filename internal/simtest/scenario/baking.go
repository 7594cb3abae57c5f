package scenario

import (
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// bakingScenarios are about services whose deployments keep the old tasks for a time, under ECS's own controller.
func bakingScenarios() []Scenario {
	const (
		blueGreen = "Strategy: BLUE_GREEN, BakeTimeInMinutes: 60"
		canary    = "Strategy: CANARY, BakeTimeInMinutes: 0, CanaryConfiguration: {CanaryBakeTimeInMinutes: 50}"
	)
	return []Scenario{
		{Name: "strategy-waits-out-a-linear-deployment", Traits: Long, Allow: movedService(), Body: strategyWaitsOut(linear, 54*time.Minute)},
		{Name: "strategy-waits-out-a-blue-green-deployment", Traits: Long, Allow: movedService(), Body: strategyWaitsOut(blueGreen, time.Hour)},
		{Name: "strategy-waits-out-a-canary-deployment", Traits: Long, Allow: movedService(), Body: strategyWaitsOut(canary, 50*time.Minute)},
		{Name: "strategy-waits-out-two-linear-deployments", Traits: Long, Allow: movedService(), Body: strategyWaitsOutTwoDeployments},
		{Name: "strategy-that-cannot-outlast-the-bake-time-is-refused", Body: strategyCannotOutlastBakeTime},
		{Name: "evacuation-waits-out-a-linear-deployment", Traits: Long, Allow: movedService(), Body: evacuationWaitsOutLinear},
		{Name: "association-waits-out-a-linear-deployment-that-leaves-it", Traits: Long, Body: associationWaitsOutLinear},
	}
}

const linear = "Strategy: LINEAR, BakeTimeInMinutes: 0"

func bakingService(configuration string) Template {
	return serviceOn("Web", 2, "blue").Set("Web", "DeploymentConfiguration: {%s}", configuration)
}

func strategyWaitsOut(configuration string, baking time.Duration) func(T, *World) {
	return func(t T, w *World) {
		w.Create("platform", twoPools(1, 1))
		w.Create("app", bakingService(configuration))

		w.Begin()
		assert.Greater(t, w.Create("move", strategy("green").Set("Strategy", "OnDelete: RELEASE")).Took, baking)
		assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
	}
}

func strategyWaitsOutTwoDeployments(t T, w *World) {
	app := bakingService(linear)
	w.Create("platform", twoPools(1, 1))
	w.Create("app", app)
	deployment := w.StartUpdate("app", app.withRevision("Web", 2))
	w.During(deployment, "the deployment has begun", func() bool { return !w.service("web").Steady })

	w.Begin()
	assert.Greater(t, w.Create("move", strategy("green").Set("Strategy", "OnDelete: RELEASE")).Took, 100*time.Minute)
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
}

func strategyCannotOutlastBakeTime(t T, w *World) {
	move, wayOut := strategy("green").Set("Strategy", "TimeoutMinutes: 50"), "raise TimeoutMinutes"
	if w.Custom() {
		move, wayOut = strategy("green"), "use the registry type"
	}
	w.Create("platform", twoPools(1, 1))
	w.Create("app", bakingService("Strategy: LINEAR, BakeTimeInMinutes: 10"))

	w.Begin()
	w.Fails(w.TryCreate("move", move), stack.RollbackComplete, "web", "1h4m", wayOut)
	assert.Empty(t, w.Writes())
}

func evacuationWaitsOutLinear(t T, w *World) {
	w.Create("platform", join(cluster(), pool("Green", 1).Set("Green", "DefaultStrategy: {Weight: 1}")))
	w.Create("team", pool("Blue", 1).Set("Blue", "Evacuation: {Services: MOVE_TO_CLUSTER_DEFAULT}"))
	w.Create("app", bakingService(linear))

	w.Begin()
	assert.Greater(t, w.Delete("team").Took, 54*time.Minute)
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
}

func associationWaitsOutLinear(t T, w *World) {
	w.Create("platform", join(cluster(), pool("Blue", 1)))
	w.Create("app", bakingService(linear))
	w.Create("team", pool("Green", 1).With(strategy(nameOf("Green"))))

	w.Begin()
	assert.Greater(t, w.Delete("team").Took, 54*time.Minute)
	assert.Equal(t, map[string]int{"blue": 2}, w.tasksByProvider("web"))
}
