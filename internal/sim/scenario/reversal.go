package scenario

import (
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// reversalScenarios are about telling a rollback from what only looks like one, and about keeping it to its own work.
func reversalScenarios() []Scenario {
	return []Scenario{
		{Name: "retry-of-a-refused-roll-is-refused-again", Body: retryIsNoRollback},
		{Name: "rollback-does-not-finish-the-roll-that-failed", Body: rollbackLeavesOlderHosts},
		{Name: "rolled-back-provider-leaves-a-serving-group-alone", Body: providerRollbackDrainsNothing},
		{Name: "roll-keeps-busy-hosts-above-the-desired-capacity", Body: rollKeepsExcess},
	}
}

func watchedByAlarm() Template {
	return rollable(ownProvider, 6).With(alarm()).Set("Hosts", "RollingUpdate: {Alarms: [errors]}")
}

func retryIsNoRollback(t T, w *World) {
	base := watchedByAlarm()
	w.startRoll(base)
	w.fireAlarm()

	for range 2 {
		w.Fails(w.TryUpdate("shop", base.Set("Hosts", "VPCZoneIdentifier: [subnet-3]")), stack.UpdateRollbackComplete, "errors")
	}
	assert.Zero(t, w.Compute.Stats().Launches)
}

func rollbackLeavesOlderHosts(t T, w *World) {
	base := watchedByAlarm().Set("Hosts", "LaunchTemplate: {Version: $Latest}")
	w.startRoll(base)
	w.Update("shop", base.withImage("ami-2"))
	w.fireAlarm()

	w.Fails(w.TryUpdate("shop", base.withImage("ami-2").withTeamTag("a")), stack.UpdateRollbackComplete, "errors")
	assert.Zero(t, w.Compute.Stats().Launches)
	assert.Zero(t, w.Compute.Stats().Terminations)
}

func providerRollbackDrainsNothing(t T, w *World) {
	web := ec2Service("Web", 4).Set("Web", "DeploymentConfiguration: {MinimumHealthyPercent: 0}").Attribute("Web", "DependsOn: Hosts")
	w.Create("platform", join(cluster(), protectedNativeGroup("Hosts", 3), web))
	team := resources("Topic:\n  Type: AWS::SNS::Topic")
	w.Create("team", team)
	statuses, protection := w.statuses("hosts"), w.protection("hosts")

	w.Begin()
	doomed := association("Doomed", "nosuch").Set("Doomed", "Cluster: shop").Attribute("Doomed", "DependsOn: Provider")
	w.Fails(w.TryUpdate("team", team.With(providerAlone(), doomed)), stack.UpdateRollbackComplete, "nosuch")
	assert.Equal(t, statuses, w.statuses("hosts"))
	assert.Equal(t, protection, w.protection("hosts"))
	assert.Zero(t, w.Writes()[drainAction])

	// Otherwise the native group's deletion hangs, as it did before the provider came.
	w.unprotect("hosts")
}

func rollKeepsExcess(t T, w *World) {
	base := join(cluster(), group("Hosts", 4), ec2Service("Web", 4)).oneToAHost("Web").
		Set("Hosts", "MinSize: 0").Set("Hosts", "DesiredCapacity: 4")
	w.Create("shop", base)
	w.resizeByHand("hosts", 1)
	w.Settle()
	sizes := w.sizes("hosts")

	w.Begin()
	w.Update("shop", base.withImage("ami-2"))
	assert.Equal(t, map[string]int{"ami-2": 4}, w.images("hosts"))
	assert.Equal(t, sizes, w.sizes("hosts"))
}
