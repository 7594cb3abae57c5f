package scenario

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// renewalScenarios are about the hosts that the steward replaces between stack operations.
func renewalScenarios() []Scenario {
	// The tasks that were moved onto the bad image crash.
	crashes := harming(verdict.Short)
	return []Scenario{
		{Name: "old-hosts-are-renewed-at-max-size", Traits: Steward, Body: oldHostsAreRenewed},
		{Name: "moved-image-is-followed-in-its-window", Traits: Steward, Body: movedImageIsFollowed},
		{Name: "crashing-image-stops-renewal", Traits: Steward, Allow: crashes, Body: badImageStopsRenewal(compute.Image{TasksCrashAfter: 30 * time.Second}, "soon after their start")},
		{Name: "image-that-never-joins-stops-renewal", Traits: Steward, Body: badImageStopsRenewal(compute.Image{NeverJoins: true}, "has not joined")},
		{Name: "renewal-without-capacity-puts-the-sizes-back", Traits: Steward, Body: func(t T, w *World) { renewalWithoutCapacity(t, w) }},
		{Name: "spot-host-at-risk-is-drained-before-it-is-taken", Traits: Steward, Body: spotHostIsDrainedInTime},
		{Name: "update-takes-over-a-renewal", Traits: Steward, Body: updateTakesOverARenewal},
		{Name: "delete-takes-over-a-renewal", Traits: Steward, Body: deleteTakesOverARenewal},
	}
}

const imageParameter = "/images/hosts"

// renewable has six tasks on two protected hosts, and no room for a third host.
func renewable() Template {
	return join(cluster(), capacity("Hosts", 2), serviceOn("Web", 6, nameOf("Hosts"))).withImage("resolve:ssm:"+imageParameter).
		Set("Hosts", "MaxSize: 2, MaxInstanceLifetime: 86400, Renewal: {OnImageChange: true}, Readiness: {TimeoutMinutes: 5}")
}

// createRenewable creates the stack "shop" on ami-1, waits until the steward may renew it, and returns its hosts and sizes.
func (w *World) createRenewable(t Template) ([]string, compute.Sizes) {
	w.moveImage("ami-1")
	w.Create("shop", t)
	w.Pass(15 * time.Minute)
	return w.hostIDs("hosts"), w.sizes("hosts")
}

func (w *World) moveImage(image string) { w.Compute.SetImageParameter(imageParameter, image) }

func (w *World) age(hosts ...string) { w.Compute.Backdate(24*time.Hour, hosts...) }

// untilRenewed waits until none of the hosts is left, and the group is as it was.
func (w *World) untilRenewed(hosts []string, sizes compute.Sizes, limit time.Duration) {
	w.Until("the hosts have been renewed", limit, func() bool { return w.countOf(hosts) == 0 && w.atRest(sizes) })
}

func (w *World) countOf(hosts []string) (n int) {
	there := tally(w.hostIDs("hosts"), func(id string) string { return id })
	for _, id := range hosts {
		n += there[id]
	}
	return n
}

func (w *World) atRest(sizes compute.Sizes) bool {
	g, _ := w.Compute.Group("hosts")
	return g.Sizes == sizes && len(g.Suspended) == 0 && w.statuses("hosts")[draining] == 0
}

func (w *World) untilRenewalDrains() {
	w.Until("a host drains", 45*time.Minute, func() bool { return w.statuses("hosts")[draining] > 0 })
}

func oldHostsAreRenewed(t T, w *World) {
	old, sizes := w.createRenewable(renewable())

	w.Begin()
	w.age(old...)
	w.Always("the new hosts come first, and one drains at a time", func() bool {
		return w.statuses("hosts")[active] >= 2 && w.statuses("hosts")[draining] <= 1
	})
	w.untilRenewed(old, sizes, time.Hour)
	assert.Equal(t, map[string]int{"subnet-1": 1, "subnet-2": 1}, w.subnets("hosts"))
	assert.Equal(t, 2, w.Compute.Stats().Launches)
	assert.Nil(t, w.describeGroup("hosts").MaxInstanceLifetime, "Auto Scaling would take hosts unchecked")
}

// The account's clock starts at noon UTC, which is 21:00 in Tokyo.
func movedImageIsFollowed(t T, w *World) {
	old, sizes := w.createRenewable(renewable().Set("Hosts",
		`Renewal: {MaxHostsAtOnce: 2, Window: {Recurrence: "45 21 * * *", DurationMinutes: 60, TimeZone: Asia/Tokyo}}`))

	w.Begin()
	w.moveImage("ami-2")
	w.Until("the window is about to open", time.Hour, func() bool { return w.Loop.Now().Minute() == 44 })
	assert.Empty(t, w.Writes())
	w.Always("one host drains until a task has run on the new image", func() bool {
		return w.statuses("hosts")[draining] <= 1 || w.Compute.Stats().TaskMoves > 0
	})
	w.untilRenewed(old, sizes, time.Hour)
	assert.Equal(t, map[string]int{"ami-2": 2}, w.images("hosts"))
	assert.Equal(t, 2, w.Compute.Stats().Launches)
}

func badImageStopsRenewal(image compute.Image, cause string) func(T, *World) {
	return func(t T, w *World) {
		w.Compute.SetImage("ami-2", image)
		old, sizes := w.createRenewable(renewable())

		w.Begin()
		w.moveImage("ami-2")
		w.Always("the old hosts stay, and only the canary drains", func() bool { return w.countOf(old) == 2 && w.statuses("hosts")[active] >= 1 })
		w.untilImageIsBad(cause)
		w.Until("the new host has gone", 30*time.Minute, func() bool { return len(w.Compute.Hosts("hosts")) == 2 && w.atRest(sizes) })
		w.untilSteady("web")
		assert.Equal(t, old, w.hostIDs("hosts"))
	}
}

func (w *World) untilImageIsBad(cause string) {
	w.Until("the steward raises the alarm", time.Hour, func() bool {
		return mentions(w.Runner.Stats().LastStewardFailure, "no host is renewed", "ami-2", cause)
	})
}

func renewalWithoutCapacity(t T, w *World) ([]string, compute.Sizes) {
	w.Compute.SetImage("ami-2", compute.Image{LaunchError: "no capacity"})
	old, sizes := w.createRenewable(renewable())

	w.Begin()
	w.moveImage("ami-2")
	w.Until("new hosts are asked for", 45*time.Minute, func() bool { return w.sizes("hosts") != sizes })
	w.Until("the steward gives up", 20*time.Minute, func() bool { return w.atRest(sizes) })
	assert.Zero(t, w.Writes()[drainAction])
	return old, sizes
}

func spotPool() Template {
	return join(cluster(), capacity("Hosts", 2), serviceOn("Web", 6, nameOf("Hosts"))).mixed("{InstanceType: m5.large}").Set("Hosts",
		`MaxSize: 2, CapacityRebalance: true, CapacityProvider: {ManagedDraining: DISABLED},
  MixedInstancesPolicy: {InstancesDistribution: {OnDemandPercentageAboveBaseCapacity: 0}}`)
}

// recommendRebalance has EC2 warn of a host, and take it a quarter of an hour later.
func (w *World) recommendRebalance(id string) {
	rehearsal.RouteRecommendations(w.Account, w.Runner)
	require.NoError(w.t, w.Compute.RecommendRebalance(id))
	w.Loop.After(15*time.Minute, func() { _ = w.Compute.InterruptSpot(id) }) // It should have gone.
}

func spotHostIsDrainedInTime(t T, w *World) {
	w.Create("shop", spotPool())
	risky, sizes := w.hostIDs("hosts")[:1], w.sizes("hosts")
	w.recommendRebalance(risky[0])

	w.Begin()
	w.Always("the replacement comes first", func() bool { return w.statuses("hosts")[active] >= 2 })
	w.untilRenewed(risky, sizes, 15*time.Minute)
	w.Pass(5 * time.Minute)
	assert.Len(t, w.hosts("hosts"), 2)
	assert.Positive(t, w.Writes()[drainAction])
}

func updateTakesOverARenewal(t T, w *World) {
	old, sizes := w.createRenewable(renewable())

	w.Begin()
	w.age(old...)
	w.untilRenewalDrains()
	w.Compute.Backdate(-24*time.Hour, old...) // Otherwise the next batch would follow.
	w.Update("shop", renewable().withTeamTag("one"))
	assert.True(t, w.atRest(sizes), "%+v", w.sizes("hosts"))
	assert.Equal(t, old, w.hostIDs("hosts"), "the hosts that go are the untried ones")
}

func deleteTakesOverARenewal(t T, w *World) {
	old, _ := w.createRenewable(renewable())

	w.Begin()
	w.age(old...)
	w.untilRenewalDrains()
	w.Delete("shop")
	assert.Empty(t, w.Compute.Groups())
}
