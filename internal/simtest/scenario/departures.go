package scenario

import "github.com/stretchr/testify/assert"

// departureScenarios are about providers that leave a cluster at the same time.
func departureScenarios() []Scenario {
	return []Scenario{
		{Name: "two-providers-of-one-service-are-replaced-together", Allow: movedService(), Body: twoProvidersReplaced},
		{Name: "two-providers-leave-for-the-default-together", Allow: movedService(), Body: twoProvidersLeaveForDefault},
	}
}

const onBlueAndSpot = "CapacityProviderStrategy: [{CapacityProvider: blue, Weight: 1}, {CapacityProvider: spot, Weight: 3}]"

func twoProvidersReplaced(t T, w *World) {
	platform := func(onDemand, spot string) Template {
		return join(cluster(), nativePool("Blue", 1), nativePool("Spot", 2), nativePool("Green", 1), nativePool("Cheap", 2),
			association("A", "!Ref "+onDemand+"Provider"), association("B", "!Ref "+spot+"Provider"))
	}
	w.Create("platform", platform("Blue", "Spot"))
	w.Create("app", service("Web", 4).Set("Web", onBlueAndSpot))

	w.Begin()
	assert.Empty(t, w.Update("platform", platform("Green", "Cheap")).Failures, "no cleanup needs a second try")
	assert.Equal(t, shares{"green": {Weight: 1}, "cheap": {Weight: 3}}, w.service("web").Strategy)
	assert.Equal(t, []string{"cheap", "green"}, w.providers())
	assert.Equal(t, 2, w.Compute.Stats().Deployments)
}

// blueAndSpotByDefault is two pools of the default strategy, whose services go to the rest of it.
func blueAndSpotByDefault() Template {
	const entry = "DefaultStrategy: {Weight: 1}, " + toDefault
	return join(pool("Blue", 1), pool("Spot", 1)).Set("Blue", entry).Set("Spot", entry)
}

func twoProvidersLeaveForDefault(t T, w *World) {
	w.besideSteady(1, blueAndSpotByDefault(), service("Web", 2).Set("Web", onBlueAndSpot))

	w.Begin()
	w.Delete("team")
	assert.Equal(t, map[string]int{"steady": 2}, w.tasksByGroup("web"))
	assert.Equal(t, 1, w.Compute.Stats().Deployments)
}
