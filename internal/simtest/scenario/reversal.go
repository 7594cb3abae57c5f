package scenario

import (
	"time"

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
		{Name: "rolled-back-provider-keeps-hosts-that-scaling-gave-up", Body: providerRollbackKeepsSurplus},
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
	base := watchedByAlarm()
	w.startRoll(base)
	w.Update("shop", base.withImage("ami-2").Set("Hosts", "RollingUpdate: {Enabled: false}"))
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

// Managed scaling does not count the tasks of a launch type, and takes the desired capacity from three to one.
func providerRollbackKeepsSurplus(t T, w *World) {
	platform := join(cluster(), nativeGroup("Hosts", 3)).Set("Hosts", "MinSize: 1, DesiredCapacity: 3")
	w.Create("platform", platform)
	w.Update("platform", platform.Set("Hosts", "NewInstancesProtectedFromScaleIn: true"))
	w.unprotectAtEnd("hosts")
	w.Create("app", ec2Service("Web", 3).oneToAHost("Web"))

	w.Begin()
	w.Runner.FailNext("team", "Later", 25*time.Minute)
	w.Fails(w.TryCreate("team", join(providerAlone(), association("Place", "!Ref Provider"), later("Place"))), stack.RollbackComplete)
	w.Pass(5 * time.Minute)
	assert.Equal(t, map[string]int{"hosts": 3}, w.tasksByGroup("web"))
}
