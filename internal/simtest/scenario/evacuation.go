package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// evacuationScenarios are about the services that still name a provider when it goes.
func evacuationScenarios() []Scenario {
	return slices.Concat(
		inLayouts(Scenario{Name: "services-move-to-the-cluster-default", Allow: movedService()}, servicesMoveToDefault, ourGroups...),
		inLayouts(Scenario{Name: "delete-with-no-replacement-moves-nothing"}, noReplacementMovesNothing, ourGroups...),
		inLayouts(Scenario{Name: "evacuation-set-to-fail-refuses-a-replacement"}, failModeRefusesReplacement, ourGroups...),
		byEveryEvacuator(Scenario{Name: "service-unfit-for-a-fargate-default-blocks"}, fargateDefaultBlocks),
		byEveryEvacuator(Scenario{Name: "stuck-codedeploy-move-is-superseded-by-the-next", Allow: movedService()}, stuckMoveIsSuperseded),
		[]Scenario{
			{Name: "provider-delete-moves-services-to-the-cluster-default", Allow: Allowance{Drift: []string{"app/Web", "app/Deployed"}},
				Body: providerDeleteMovesServices},
			{Name: "opted-out-service-blocks-a-move-to-the-default", Body: optedOutServiceBlocks},
			{Name: "no-default-left-blocks-a-move-to-the-default", Body: noDefaultLeftBlocks},
			{Name: "evacuation-set-to-fail-waits-for-a-service-that-leaves", Allow: movedService(), Body: failModeWaitsForLeaver},
			{Name: "service-of-the-same-stack-gets-the-whole-timeout", Body: ownServiceGetsWholeTimeout},
			{Name: "service-removed-in-the-same-update-gets-the-whole-timeout", Body: removedServiceGetsWholeTimeout},
			{Name: "evacuation-set-to-fail-lets-a-stack-move-its-own-service", Body: failModeLetsOwnServiceMove},
			{Name: "evacuation-that-the-circuit-breaker-undoes-fails", Body: evacuationUndoneByBreaker},
			{Name: "default-entry-is-added-changed-and-removed", Body: defaultEntryComesAndGoes},
		})
}

// besideSteady makes a cluster whose default is the provider steady, of that many hosts, then "team" and "app".
func (w *World) besideSteady(hosts int, team, app Template) {
	w.Create("platform", join(cluster(), pool("Steady", hosts)).Set("Steady", "DefaultStrategy: {Weight: 2, Base: 1}"))
	w.Create("team", team)
	w.Create("app", app)
}

const toDefault = "Evacuation: {Services: move_to_cluster_default}"

func servicesMoveToDefault(t T, w *World, l layout) {
	w.besideSteady(1, l.entry(l.capacity("blue", 1), "DefaultStrategy: {Weight: 1}, "+toDefault), serviceOn("Web", 2, "blue"))

	w.Begin()
	w.Delete("team")
	assert.Equal(t, shares{"steady": {Weight: 2, Base: 1}}, w.service("web").Strategy)
	assert.Equal(t, map[string]int{"steady": 2}, w.tasksByGroup("web"))
	assert.Equal(t, 1, w.Compute.Stats().Deployments)
	assert.Equal(t, []string{"steady"}, w.Compute.Groups())
}

func (w *World) assertWebStillOnBlue() {
	assert.Equal(w.t, []string{"blue", "steady"}, w.providers())
	assert.Equal(w.t, only("blue"), w.service("web").Strategy)
	assert.Equal(w.t, map[string]int{"blue": 2}, w.tasksByGroup("web"))
	assert.Zero(w.t, w.Compute.Stats().TaskMoves)
}

func noReplacementMovesNothing(t T, w *World, l layout) {
	w.besideSteady(1, l.capacity("blue", 1), serviceOn("Web", 2, "blue"))

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, "web", "blue")
	w.assertWebStillOnBlue()
	assert.Empty(t, w.Writes())
}

// The cleanup would fail, and CloudFormation would then drop the old capacity and leave it running.
func failModeRefusesReplacement(_ T, w *World, l layout) {
	team := func(name string) Template { return l.entry(l.capacity(name, 1), "Evacuation: {Services: FAIL}") }
	w.besideSteady(0, team("blue"), serviceOn("Web", 2, "blue"))

	w.Begin()
	w.Fails(w.TryUpdate("team", team("green")), stack.UpdateRollbackComplete, "web")
	w.assertWebStillOnBlue()
}

func providerDeleteMovesServices(t T, w *World) {
	w.Create("platform", join(cluster(), nativePool("Steady", 2)))
	w.Create("team", groupAndProvider(2).Set("Provider", toDefault+", Drain: {StandaloneTasks: STOP}"))
	w.attachByHand(only("steady"), "steady", "hosts")
	w.Create("app", join(serviceOn("Web", 1, "hosts"), serviceOn("Deployed", 1, "hosts").underCodeDeploy("Deployed"), taskDefinition("Batch")))
	w.runCodeDeploy("deployed", "hosts")
	batch, _ := w.runTask("hosts")

	w.Begin()
	w.Delete("team")
	assert.Equal(t, []string{"steady"}, w.providers())
	assert.Equal(t, map[string]int{"steady": 2}, w.tasksByGroup(""))
	assert.Equal(t, "STOPPED", w.taskStatus(batch))
}

func optedOutServiceBlocks(_ T, w *World) {
	w.besideSteady(1, pool("Blue", 1).Set("Blue", toDefault), serviceOn("Web", 2, "blue").optedOut("Web"))

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, "web", "ecs-capacity:move")
	w.assertWebStillOnBlue()
}

func noDefaultLeftBlocks(t T, w *World) {
	w.Create("platform", join(cluster(), pool("Steady", 1)))
	w.Create("team", pool("Blue", 1).Set("Blue", "DefaultStrategy: {Weight: 1}, "+toDefault))
	w.Create("app", serviceOn("Web", 2, "blue"))

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, "web", "default")
	w.assertWebStillOnBlue()
	assert.Equal(t, only("blue"), w.defaultStrategy())
}

func failModeWaitsForLeaver(t T, w *World) {
	w.besideSteady(1, pool("Blue", 1).Set("Blue", "Evacuation: {Services: FAIL}"), serviceOn("Web", 2, "blue"))
	w.Compute.SetFamily("web", compute.Family{StartTime: 12 * time.Minute})

	w.Begin()
	op := w.Runner.StartDelete("team")
	w.Pass(2 * time.Minute)
	w.deployByHand("web", only("steady"))
	assert.Greater(t, w.Completes(w.Wait(op)).Took, 12*time.Minute)
	assert.Equal(t, []string{"steady"}, w.providers())
	assert.Zero(t, w.Writes()["ecs:UpdateService"])
}

// slowToLeave makes the stack "app", whose service is deleted only after another resource, and that takes longer than
// the grace period.
func (w *World) slowToLeave() {
	w.Create("platform", join(cluster(), nativePool("Blue", 1)))
	w.Create("app", association("Blue", "blue"))
	w.Update("app", join(association("Blue", "blue"), serviceOn("Web", 1, "blue"), ec2Service("Slow", 1)).Attribute("Slow", "DependsOn: Web"))
	w.Compute.SetFamily("slow", compute.Family{StopTime: 15 * time.Minute})
}

func ownServiceGetsWholeTimeout(t T, w *World) {
	w.slowToLeave()

	w.Begin()
	assert.Greater(t, w.Delete("app").Took, 15*time.Minute)
}

func removedServiceGetsWholeTimeout(t T, w *World) {
	w.slowToLeave()

	w.Begin()
	assert.Empty(t, w.Update("app", taskDefinition("Web")).Failures, "no cleanup needs a second try")
	assert.Empty(t, w.providers())
}

func failModeLetsOwnServiceMove(_ T, w *World) {
	failing := func(name string) Template {
		return ownProvider.entry(named(ownProvider, name), "Evacuation: {Services: FAIL}")
	}
	w.Create("shop", failing("blue"))

	w.Begin()
	w.Update("shop", failing("green"))
	w.assertOnlyCapacity("green", "blue", "web")
}

func evacuationUndoneByBreaker(t T, w *World) {
	w.besideSteady(0, pool("Blue", 1).Set("Blue", toDefault), guardedService())

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, "web", breakerReason)
	w.untilSteady("web")
	w.assertWebStillOnBlue()
	assert.Equal(t, 1, w.Compute.Stats().Deployments)
}

func defaultEntryComesAndGoes(t T, w *World) {
	fargate := join(association("OnDemand", "FARGATE"), association("Spot", "FARGATE_SPOT"))
	w.Create("platform", cluster())
	w.Create("team", fargate)
	assert.Empty(t, w.defaultStrategy())

	w.Begin()
	w.Update("team", fargate.Set("OnDemand", "DefaultStrategy: {Weight: 0, Base: 2}").Set("Spot", `DefaultStrategy: {Weight: "3"}`))
	assert.Equal(t, shares{"FARGATE": {Base: 2}, "FARGATE_SPOT": {Weight: 3}}, w.defaultStrategy())
	assert.Empty(t, w.Drift("team"))
	w.Update("team", fargate.Set("Spot", "DefaultStrategy: {Weight: 1}"))
	assert.Equal(t, only("FARGATE_SPOT"), w.defaultStrategy())
	assert.Equal(t, []string{"FARGATE", "FARGATE_SPOT"}, w.providers())
}

// byEveryEvacuator makes one scenario of s for each type that can move services off the provider blue. arrange puts
// that type in the stack "team", in a cluster that the stack "platform" has made, with these Evacuation settings.
func byEveryEvacuator(s Scenario, body func(t T, w *World, arrange func(evacuation string))) []Scenario {
	variant := func(name string, arrange func(w *World, evacuation string)) Scenario {
		v := s
		v.Name += "-delete-of-" + name
		v.Body = func(t T, w *World) {
			body(t, w, func(evacuation string) { arrange(w, "Evacuation: {"+evacuation+"}") })
		}
		return v
	}
	return []Scenario{
		variant("a-group", func(w *World, e string) { w.Create("team", ownProvider.entry(ownProvider.capacity("blue", 2), e)) }),
		variant("an-association", func(w *World, e string) { w.Create("team", pool("Blue", 2).Set("Blue", "%s", e)) }),
		variant("a-provider", func(w *World, e string) {
			w.Create("team", overNativeGroup.capacity("blue", 2).Without("Attachment").Set("Provider", "%s", e))
			w.putProviders(w.defaultStrategy(), append(w.providers(), "blue")...)
		}),
	}
}

func fargateDefaultBlocks(t T, w *World, arrange func(string)) {
	w.Create("platform", join(cluster(), association("Fargate", "FARGATE")).Set("Fargate", "DefaultStrategy: {Weight: 1}"))
	arrange("Services: MOVE_TO_CLUSTER_DEFAULT")
	w.Create("app", serviceOn("Web", 1, "blue"))

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, "web", "task definition", "Fargate")
	assert.Empty(t, w.Writes())
}

// The first delete gives up while CodeDeploy still waits for room. The user then points the default elsewhere.
func stuckMoveIsSuperseded(t T, w *World, arrange func(string)) {
	platform := func(byDefault string) Template {
		return join(cluster(), pool("Full", 0), pool("Roomy", 1)).Set(byDefault, "DefaultStrategy: {Weight: 1}")
	}
	w.Create("platform", platform("Full"))
	arrange("Services: MOVE_TO_CLUSTER_DEFAULT, TimeoutMinutes: 15")
	w.Create("app", serviceOn("Web", 1, "blue").underCodeDeploy("Web"))
	w.runCodeDeploy("web", "blue")

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, "web")
	w.Update("platform", platform("Roomy"))
	w.Settle()
	w.Delete("team")
	assert.Equal(t, map[string]int{"roomy": 1}, w.tasksByGroup("web"))
}
