package scenario

import (
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// refusalScenarios are about requests that can be known to fail, and so must fail before the first write.
func refusalScenarios() []Scenario {
	hosts, green := capacity("Hosts", 1), association("Green", "green")
	overGreen := providerAlone().Set("Provider", "AutoScalingGroupProvider: {AutoScalingGroupName: bare}")
	return []Scenario{
		refused("second-base", green.Set("Green", "DefaultStrategy: {Weight: 1, Base: 2}"), "base", "blue", "platform"),
		refused("second-base-of-a-group", ownProvider.entry(hosts, "DefaultStrategy: {Weight: 1, Base: 2}"), "base", "blue", "platform"),
		refused("mixed-default-strategy", association("Spot", "FARGATE_SPOT").Set("Spot", "DefaultStrategy: {Weight: 1}"), "mix", "blue", "platform"),
		refused("association-of-an-unknown-provider", association("Absent", "absent"), "absent"),
		refused("association-with-an-unknown-cluster", green.Set("Green", "Cluster: absent"), "absent"),
		refused("association-in-another-account", green.Set("Green", `Cluster: "arn:aws:ecs:us-east-1:210987654321:cluster/shop"`), "another account"),
		refused("misspelt-property", green.Set("Green", "DefaultStrategy: {Wieght: 1}"), "DefaultStrategy.Wieght", "Weight"),
		refused("weight-out-of-range", green.Set("Green", "DefaultStrategy: {Weight: 1001}"), "DefaultStrategy.Weight", "1000"),

		refused("group-with-an-unknown-cluster", hosts.Set("Hosts", "Cluster: absent"), "absent"),
		refused("group-with-its-minimum-above-its-maximum", hosts.Set("Hosts", "MinSize: 11"), "MinSize", "MaxSize"),
		refused("group-with-two-launch-sources", hosts.Set("Hosts", "LaunchConfigurationName: classic"), "LaunchTemplate", "LaunchConfigurationName"),
		refused("group-with-an-unknown-template-version", hosts.Set("Hosts", "LaunchTemplate: {Version: 7}"), "version"),
		refused("protection-without-managed-scaling", ownProvider.settings(hosts, "ManagedScaling: {Status: DISABLED}, ManagedTerminationProtection: ENABLED"),
			"ManagedTerminationProtection", "scaling"),
		refused("protection-of-an-unprotected-group", hosts.Set("Hosts", "NewInstancesProtectedFromScaleIn: false"), "NewInstancesProtectedFromScaleIn"),

		refused("provider-over-an-unknown-group", providerAlone(), "hosts"),
		refused("provider-over-an-unprotected-group", overGreen, "bare", "NewInstancesProtectedFromScaleIn"),
		refused("provider-with-a-reserved-name", overGreen.Set("Provider", "Name: ECS-hosts"), "Name", "ecs"),

		refused("strategy-outside-the-cluster", strategy("green"), "green", shop),
		refused("strategy-of-an-unknown-service", strategy("blue").Set("Strategy", "Service: absent"), "absent"),
		refused("strategy-of-a-daemon", strategy("blue").Set("Strategy", "Service: agent"), "agent", "DAEMON"),
		refused("strategy-of-an-external-service", strategy("blue").Set("Strategy", "Service: outside"), "outside", "EXTERNAL"),
		refused("fargate-for-an-unfit-task-definition", strategy("FARGATE"), "web", "task definition"),
		refused("strategy-beside-the-cluster-default", strategy("blue").Set("Strategy", "UseClusterDefault: true"),
			"CapacityProviderStrategy", "UseClusterDefault"),

		{Name: "adding-a-provider-block-is-refused", Body: providerBlockIsFixed(group("Hosts", 1), hosts)},
		{Name: "removing-a-provider-block-is-refused", Body: providerBlockIsFixed(hosts, group("Hosts", 1))},
		{Name: "external-service-fails-a-replacement", Body: externalServiceFailsReplacement},
		{Name: "cluster-default-that-does-not-exist-is-refused", Body: missingDefaultIsRefused},
		{Name: "missing-ledger-names-the-command-that-makes-it", Traits: NoLedger, Body: missingLedger},
		{Name: "timeout-beyond-the-service-timeout-is-refused", Traits: CustomOnly, Body: timeoutBeyondAnHour},
	}
}

// refused is a scenario in which the creation of a stack fails with the words, and writes nothing. The cluster has
// FARGATE, the provider blue, with a base, and a service of each kind. The provider green is in no cluster, and the
// group bare has no provider.
func refused(what string, team Template, words ...string) Scenario {
	return Scenario{Name: what + "-is-refused", Body: func(t T, w *World) {
		w.Create("platform", join(cluster(), pool("Blue", 0), association("Fargate", "FARGATE"), nativePool("Green", 0), nativeGroup("Bare", 0),
			ec2Service("Web", 0), daemon("Agent"), externalService("Outside")).Set("Blue", "DefaultStrategy: {Weight: 1, Base: 1}"))

		w.Begin()
		w.Fails(w.TryCreate("team", team), stack.RollbackComplete, words...)
		assert.Empty(t, w.Writes())
	}}
}

func externalService(id string) Template {
	return service(id, 0).Set(id, "TaskDefinition: null, DeploymentController: {Type: EXTERNAL}")
}

func providerBlockIsFixed(from, to Template) func(T, *World) {
	return func(t T, w *World) {
		w.Create("shop", join(cluster(), from))
		w.Pass(5 * time.Minute) // For that long after a put with an unknown outcome, a rollback would put the cluster's list again.

		w.Begin()
		w.Fails(w.TryUpdate("shop", join(cluster(), to)), stack.UpdateRollbackComplete, "CapacityProvider")
		assert.Empty(t, w.Writes())
	}
}

func externalServiceFailsReplacement(t T, w *World) {
	w.Create("shop", named(ownProvider, "blue"))
	w.Create("app", externalService("Outside"))
	w.addTaskSet("outside", "blue")

	w.Begin()
	w.Fails(w.TryUpdate("shop", named(ownProvider, "green")), stack.UpdateRollbackComplete, "outside", "EXTERNAL")
	assert.Empty(t, w.Writes())
}

func missingDefaultIsRefused(t T, w *World) {
	w.Create("platform", twoPools(0, 0))
	w.Create("app", ec2Service("Web", 0))

	w.Begin()
	w.Fails(w.TryCreate("move", strategy("blue").Set("Strategy", "CapacityProviderStrategy: null, UseClusterDefault: true")),
		stack.RollbackComplete, shop, "default")
	assert.Empty(t, w.Writes())
}

func missingLedger(t T, w *World) {
	w.Create("platform", cluster())

	w.Begin()
	w.Fails(w.TryCreate("team", association("Fargate", "FARGATE")), stack.RollbackComplete, "ecs-capacity-ledger", "make submit")
	assert.Empty(t, w.Writes())
}

func timeoutBeyondAnHour(t T, w *World) {
	w.Create("platform", cluster())

	w.Begin()
	w.Fails(w.TryCreate("team", capacity("Hosts", 1).Set("Hosts", "Drain: {TimeoutMinutes: 240}")), stack.RollbackComplete, "TimeoutMinutes")
	assert.Empty(t, w.Writes())
}
