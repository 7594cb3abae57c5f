package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// aftereffectScenarios are about what Auto Scaling does by itself after an update: with exposed hosts, and with a warm pool.
func aftereffectScenarios() []Scenario {
	return []Scenario{
		{Name: "added-zone-is-filled-through-a-drain", Body: addedZoneIsFilled},
		{Name: "settings-that-would-replace-exposed-hosts-are-refused", Body: exposedSettingsAreRefused},
		{Name: "warm-pool-of-an-empty-group-is-refreshed", Body: warmPoolOfEmptyGroup},
		{Name: "rollback-takes-a-broken-image-out-of-the-warm-pool", Body: brokenImageLeavesWarmPool},
	}
}

// exposed has busy hosts with neither scale-in protection nor managed draining.
func exposed() Template {
	return join(cluster(), group("Hosts", 4), ec2Service("Web", 8).oneToAHost("Web")).
		Set("Hosts", "NewInstancesProtectedFromScaleIn: false").Attribute("Web", "DependsOn: Hosts")
}

const threeSubnets = "VPCZoneIdentifier: [subnet-1, subnet-2, subnet-3]"

func addedZoneIsFilled(t T, w *World) {
	w.Create("shop", exposed())

	w.Begin()
	w.Update("shop", exposed().Set("Hosts", threeSubnets))
	w.Pass(20 * time.Minute)
	assert.Len(t, w.hosts("hosts"), 4)
	assert.Equal(t, 1, w.subnets("hosts")["subnet-3"])
	assert.Equal(t, 1, w.Compute.Stats().Launches)
}

func exposedSettingsAreRefused(t T, w *World) {
	w.Create("shop", exposed())

	w.Begin()
	w.refused(w.TryUpdate("shop", exposed().Set("Hosts", threeSubnets+", RollingUpdate: {Enabled: false}")), "subnets", "undrained")
	spot := exposed().mixed("{InstanceType: m5.large}").Set("Hosts", "MixedInstancesPolicy: {InstancesDistribution: {OnDemandPercentageAboveBaseCapacity: 0}}")
	w.refused(w.TryUpdate("shop", spot), "Spot", "undrained")
	assert.Empty(t, w.Writes())
}

// assertWarmPool waits for the pool's one instance, and asserts that the group has nothing of another image.
func (w *World) assertWarmPool(image string) {
	w.Until("the warm pool is full again", 10*time.Minute, func() bool {
		all := w.Compute.Hosts("hosts")
		return len(all) == len(w.hosts("hosts"))+1 && slices.ContainsFunc(all, func(h compute.Host) bool { return h.Lifecycle == "Warmed:Stopped" })
	})
	for _, h := range w.Compute.Hosts("hosts") {
		assert.Equal(w.t, image, h.Image, "%+v", h)
	}
	pool := w.describeGroup("hosts").WarmPoolConfiguration
	assert.Equal(w.t, []int32{1, 1}, []int32{*pool.MinSize, *pool.MaxGroupPreparedCapacity})
}

func warmPoolOfEmptyGroup(t T, w *World) {
	w.Create("shop", emptyGroup())
	w.addWarmPool("hosts")

	w.Begin()
	assert.Less(t, w.Update("shop", emptyGroup().withImage("ami-2")).Took, 10*time.Minute)
	w.assertWarmPool("ami-2")
}

func brokenImageLeavesWarmPool(_ T, w *World) {
	base := join(cluster(), capacity("Hosts", 2)).Set("Hosts", "Readiness: {TimeoutMinutes: 5}")
	w.Create("shop", base)
	w.addWarmPool("hosts")
	w.Compute.SetImage("ami-2", compute.Image{NeverJoins: true})

	w.Begin()
	w.Fails(w.TryUpdate("shop", base.withImage("ami-2")), stack.UpdateRollbackComplete, "has not joined")
	w.assertWarmPool("ami-1")
}
