package scenario

import (
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// wayBackScenarios are about moving a service only to where its tasks can run.
func wayBackScenarios() []Scenario {
	return []Scenario{
		{Name: "strategy-delete-stays-when-the-earlier-provider-has-no-hosts", Allow: movedService(), Body: deleteGoesBackOnlyToRoom("MaxSize: 0", 4, "green")},
		{Name: "strategy-delete-stays-when-the-earlier-provider-is-too-small", Allow: movedService(), Body: deleteGoesBackOnlyToRoom("MinSize: 1, MaxSize: 1", 6, "green")},
		{Name: "strategy-delete-returns-to-a-provider-that-can-grow", Body: deleteGoesBackOnlyToRoom("DesiredCapacity: 0, MaxSize: 2", 6, "blue")},
		{Name: "strategy-delete-stays-on-fargate-when-the-hosts-have-gone", Allow: movedService(), Body: deleteStaysOnFargate},
		{Name: "service-with-a-public-ip-is-not-moved-to-hosts", Body: publicServiceStaysOnFargate},
		{Name: "strategy-with-no-weight-is-refused", Body: weightlessStrategyIsRefused},
	}
}

func deleteGoesBackOnlyToRoom(sizes string, tasks int, want string) func(T, *World) {
	return func(t T, w *World) {
		platform := join(cluster(), capacity("Blue", 2), capacity("Green", 2))
		w.Create("platform", platform)
		w.Create("app", serviceOn("Web", tasks, "blue").Set("Web", "DeploymentConfiguration: {MinimumHealthyPercent: 0}"))
		w.Create("move", strategy("green"))
		w.Update("platform", platform.Set("Blue", "MinSize: 0").Set("Blue", "%s", sizes))

		w.Begin()
		w.Delete("move")
		w.untilSteady("web")
		assert.Equal(t, map[string]int{want: tasks}, w.tasksByProvider("web"))
	}
}

// anywhere is a service that can run on Fargate and on hosts.
func anywhere(launchType, publicIP string) Template {
	return service("Web", 1).Set("WebTask", "NetworkMode: awsvpc, Memory: 1024").Set("Web",
		"LaunchType: %s, NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [subnet-1, subnet-2], AssignPublicIp: %s}}", launchType, publicIP)
}

func deleteStaysOnFargate(t T, w *World) {
	platform := join(cluster(), association("Fargate", "FARGATE"), group("Hosts", 1))
	w.Create("platform", platform)
	w.Create("app", anywhere("EC2", "DISABLED"))
	w.Create("move", strategy("FARGATE"))
	w.Update("platform", platform.Without("Hosts"))

	w.Begin()
	w.Delete("move")
	assert.Equal(t, only("FARGATE"), w.service("web").Strategy)
}

func publicServiceStaysOnFargate(t T, w *World) {
	w.Create("platform", twoPools(1, 0))
	w.Create("app", anywhere("FARGATE", "ENABLED"))

	w.Begin()
	w.Fails(w.TryCreate("move", strategy("blue")), stack.RollbackComplete, "web", "AssignPublicIp", "DISABLED")
	assert.Empty(t, w.Writes())
}

func weightlessStrategyIsRefused(t T, w *World) {
	w.Create("platform", twoPools(1, 1))
	w.Create("app", serviceOn("Web", 1, "blue"))

	w.Begin()
	const weightless = "CapacityProviderStrategy: [{CapacityProvider: green, Base: 1}]"
	w.Fails(w.TryCreate("move", strategy("green").Set("Strategy", weightless)), stack.RollbackComplete, "needs a Weight above zero")
	w.Fails(w.TryCreate("other", service("Batch", 1).Set("Batch", weightless)), stack.RollbackComplete, "weight value greater than zero")
	assert.Empty(t, w.Writes())
}
