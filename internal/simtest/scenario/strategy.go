package scenario

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// movedService allows for the native service, whose template no longer says where it runs.
func movedService() Allowance { return Allowance{Drift: []string{"app/Web"}} }

// strategyScenarios are about moving a service of the ECS controller between providers.
func strategyScenarios() []Scenario {
	return []Scenario{
		{Name: "launch-type-service-gets-a-strategy-and-goes-back", Body: launchTypeServiceGetsStrategy},
		{Name: "service-takes-a-later-cluster-default", Allow: movedService(), Body: serviceTakesClusterDefault},
		{Name: "placement-reads-back-as-declared", Body: placementReadsBackAsDeclared("binpack", "memory", "spread", "instanceId")},
		{Name: "placement-in-odd-case-reads-back-as-declared", Body: placementReadsBackAsDeclared("BinPack", "Memory", "SPREAD", "instanceid")},
		{Name: "circuit-breaker-fails-a-new-strategy", Body: circuitBreakerFailsCreate},
		{Name: "circuit-breaker-fails-a-changed-strategy", Body: circuitBreakerFailsUpdate},
		{Name: "strategy-waits-for-another-deployment", Allow: movedService(), Body: strategyWaitsForAnotherDeployment},
		{Name: "rollback-supersedes-our-stuck-deployment", Body: rollbackSupersedesStuckDeployment},
	}
}

// twoPools is a cluster with the providers blue and green, of that many hosts, and no default strategy.
func twoPools(blue, green int) Template {
	return join(cluster(), nativePool("Blue", blue), nativePool("Green", green), nativeAssociation("BlueProvider")).
		Set("Associations", "CapacityProviders: [!Ref BlueProvider, !Ref GreenProvider], DefaultCapacityProviderStrategy: []")
}

func launchTypeServiceGetsStrategy(t T, w *World) {
	w.Create("platform", twoPools(1, 1))
	w.Create("app", ec2Service("Web", 2))
	born := w.describeService("web").CreatedAt

	w.Begin()
	w.Create("move", strategy("green"))
	assert.Equal(t, only("green"), w.service("web").Strategy)
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
	assert.Equal(t, 1, w.Compute.Stats().Deployments)
	assert.Empty(t, w.Drift("move"))

	const slowStart = 15 * time.Minute
	w.Compute.SetFamily("web", compute.Family{StartTime: slowStart})
	assert.Less(t, w.Delete("move").Took, slowStart, "the delete does not wait for the return")
	w.untilSteady("web")
	assert.Equal(t, "EC2", w.service("web").LaunchType)
	assert.Empty(t, w.service("web").Strategy)
	assert.Equal(t, 2, w.Compute.Stats().Deployments)
	assert.Equal(t, born, w.describeService("web").CreatedAt, "it is the same service")
}

func serviceTakesClusterDefault(t T, w *World) {
	platform := twoPools(1, 1)
	w.Create("platform", platform)
	w.Create("app", ec2Service("Web", 2))
	w.Update("platform", platform.Set("Associations", "DefaultCapacityProviderStrategy: [{CapacityProvider: green, Weight: 3, Base: 1}]"))
	move := strategy("green").Set("Strategy", "CapacityProviderStrategy: null, UseClusterDefault: true")

	w.Begin()
	w.Create("move", move)
	w.Update("move", move.Set("Strategy", "TimeoutMinutes: 30"))
	assert.Equal(t, shares{"green": {Weight: 3, Base: 1}}, w.service("web").Strategy)
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
	assert.Equal(t, 1, w.Compute.Stats().Deployments)
}

func placementReadsBackAsDeclared(spelling ...any) func(T, *World) {
	return func(t T, w *World) {
		w.Create("platform", twoPools(1, 0))
		w.Create("app", serviceOn("Web", 2, "blue").Set("Web", "AvailabilityZoneRebalancing: DISABLED"))
		born := w.describeService("web").CreatedAt
		move := strategy("blue").Set("Strategy", "PlacementStrategies: [{Type: %s, Field: %s}, {Type: %s, Field: %s}]", spelling...)

		w.Begin()
		w.Create("move", move)
		assert.Equal(t, []string{"binpack MEMORY", "spread instanceId"}, w.placement("web"))
		assert.Empty(t, w.Drift("move"))

		w.placeByHand("web", ecstypes.PlacementStrategy{Type: "binpack", Field: new("cpu")},
			ecstypes.PlacementStrategy{Type: "spread", Field: new("instanceId")})
		assert.Equal(t, []string{"Strategy.PlacementStrategies"}, w.Drift("move"))

		w.Update("move", move.Set("Strategy", "PlacementStrategies: [{Type: spread, Field: attribute:Rack}, {Type: Random}]"))
		assert.Equal(t, []string{"spread attribute:Rack", "random "}, w.placement("web"))
		assert.Zero(t, w.Compute.Stats().Deployments)
		assert.Equal(t, born, w.describeService("web").CreatedAt)
	}
}

func (w *World) placement(service string) []string {
	var rules []string
	for _, rule := range w.describeService(service).PlacementStrategy {
		rules = append(rules, string(rule.Type)+" "+aws.ToString(rule.Field))
	}
	return rules
}

func (w *World) placeByHand(service string, rules ...ecstypes.PlacementStrategy) {
	byHand[ecs.UpdateServiceOutput](w, &ecs.UpdateServiceInput{Cluster: new(shop), Service: &service, PlacementStrategy: rules})
}

// breakerReason is what ECS says when its circuit breaker trips.
const breakerReason = "tasks failed to start"

func guardedService() Template {
	return serviceOn("Web", 2, "blue").Set("Web", "DeploymentConfiguration: {DeploymentCircuitBreaker: {Enable: true, Rollback: true}}")
}

func circuitBreakerFailsCreate(t T, w *World) {
	w.Create("platform", twoPools(1, 0))
	w.Create("app", guardedService())

	w.Begin()
	w.Fails(w.TryCreate("move", strategy("green")), stack.RollbackComplete, "web", breakerReason)
	w.untilSteady("web")
	assert.Equal(t, only("blue"), w.service("web").Strategy)
	assert.Equal(t, 1, w.Compute.Stats().Deployments, "ECS has rolled back, so the stack has nothing to deploy")
}

func circuitBreakerFailsUpdate(t T, w *World) {
	w.Create("platform", twoPools(1, 0))
	w.Create("app", guardedService())
	w.Create("move", strategy("blue"))

	w.Begin()
	w.Fails(w.TryUpdate("move", strategy("green")), stack.UpdateRollbackComplete, "web", breakerReason)
	assert.Equal(t, only("blue"), w.service("web").Strategy)
	assert.Equal(t, map[string]int{"blue": 2}, w.tasksByProvider("web"))
	assert.Equal(t, 1, w.Compute.Stats().Deployments, "ECS has rolled back, so the stack has nothing to deploy")
}

func strategyWaitsForAnotherDeployment(t T, w *World) {
	app := serviceOn("Web", 2, "blue")
	w.Create("platform", twoPools(1, 1))
	w.Create("app", app)
	w.Create("move", strategy("blue"))
	w.Compute.SetFamily("web:2", compute.Family{StartTime: 10 * time.Minute})
	deployment := w.StartUpdate("app", app.withRevision("Web", 2))
	w.During(deployment, "the deployment has begun", func() bool { return !w.service("web").Steady })
	theirs := *w.describeService("web").Deployments[0].Id

	w.Begin()
	w.Says(w.Update("move", strategy("green")), "web", "deployment")
	w.Completes(w.Wait(deployment))
	assert.True(t, slices.ContainsFunc(w.describeService("web").Events, func(e ecstypes.ServiceEvent) bool {
		return mentions(*e.Message, theirs, "deployment completed")
	}), "the other deployment ran to its end")
	assert.Equal(t, map[string]int{"web:2 green": 2},
		tally(w.Compute.Tasks(shop, "web"), func(t compute.Task) string { return t.Definition + " " + t.Provider }))
	assert.Equal(t, 1, w.Compute.Stats().Deployments)
}

func rollbackSupersedesStuckDeployment(t T, w *World) {
	const timeout = 20 * time.Minute
	move := func(provider string) Template {
		return strategy(provider).Set("Strategy", "TimeoutMinutes: %v", timeout.Minutes())
	}
	w.Create("platform", twoPools(1, 0))
	w.Create("app", serviceOn("Web", 2, "blue"))
	w.Create("move", move("blue"))

	w.Begin()
	result := w.TryUpdate("move", move("green"))
	w.Fails(result, stack.UpdateRollbackComplete, "web", "unable to place")
	assert.Greater(t, result.Took, timeout)
	assert.Less(t, result.Took, timeout+15*time.Minute, "the rollback does not wait for the stuck deployment")
	assert.Equal(t, only("blue"), w.service("web").Strategy)
	assert.Equal(t, map[string]int{"blue": 2}, w.tasksByProvider("web"))
	assert.Equal(t, 2, w.Compute.Stats().Deployments)
}
