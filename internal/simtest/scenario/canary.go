package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// canaryScenarios are about new hosts that seem ready and are not, or never become so.
func canaryScenarios() []Scenario {
	// The tasks that were moved onto the bad image crash.
	crashes := harming(verdict.Short)
	return []Scenario{
		{Name: "crashing-image-costs-only-the-canary", Allow: crashes, Body: crashingImageCostsTheCanary},
		{Name: "crashing-image-with-no-canary-leaves-the-way-back", Allow: crashes, Body: crashingImageWithNoCanary},
		{Name: "canary-waves-double-until-a-task-has-proved-a-new-host", Body: canaryWavesDouble},
		{Name: "crashing-replacement-costs-only-the-canary", Allow: crashes, Body: crashingReplacementCostsTheCanary},
		{Name: "dud-host-is-replaced-and-the-roll-goes-on", Body: dudHostIsReplaced},
		{Name: "dud-host-does-not-fail-a-create", Body: dudHostDoesNotFailCreate},
		{Name: "failed-roll-ends-at-the-size-it-began-with", Body: failedRollEndsAtItsSize},
	}
}

// plainRollable has no daemon, whose crashes would show a bad image before any task moves.
func plainRollable(tasks int) Template {
	return rollable(ownProvider, tasks).Without("Agent", "AgentTask")
}

func (w *World) crashOn(image string) {
	w.Compute.SetImage(image, compute.Image{TasksCrashAfter: 30 * time.Second})
}

func (w *World) assertBackOn(old []string, sizes compute.Sizes, tasks int) {
	w.assertFleet("ami-1", sizes)
	assert.Equal(w.t, old, w.hostIDs("hosts"), "no old host has gone")
	w.Until("the service is whole again", 5*time.Minute, func() bool { return w.service("web").Running == tasks })
}

func crashingImageCostsTheCanary(t T, w *World) {
	base := plainRollable(8)
	w.crashOn("ami-2")
	sizes := w.startRoll(base)
	old := w.hostIDs("hosts")

	w.Always("only the canary drains", func() bool {
		return len(slices.DeleteFunc(w.hosts("hosts"), func(h compute.Host) bool { return h.Image != "ami-1" || h.Status != draining })) <= 1
	})
	result := w.TryUpdate("shop", base.withImage("ami-2"))
	w.Fails(result, stack.UpdateRollbackComplete, "web", "soon after their start", "Essential container")
	assert.Less(t, result.Took, 14*time.Minute)
	w.assertBackOn(old, sizes, 8)
}

func crashingImageWithNoCanary(_ T, w *World) {
	base := plainRollable(8).Set("Hosts", "RollingUpdate: {CanaryHosts: 0}")
	w.crashOn("ami-2")
	sizes := w.startRoll(base)
	old := w.hostIDs("hosts")

	w.Fails(w.TryUpdate("shop", base.withImage("ami-2")), stack.UpdateRollbackComplete, "web", "soon after their start")
	w.assertBackOn(old, sizes, 8)
}

func crashingReplacementCostsTheCanary(t T, w *World) {
	w.crashOn("ami-2")
	w.Create("shop", replaceable(ownProvider, "blue", 4))
	w.Create("app", ec2Service("Web", 8).percentages("Web", 100, 200).oneToAHost("Web"))

	w.Begin()
	w.Always("only the canary drains", func() bool { return w.statuses("blue")[draining] <= 1 })
	w.Fails(w.TryUpdate("shop", replaceable(ownProvider, "green", 4).withImage("ami-2")), stack.UpdateRollbackComplete, "web", "soon after their start")
	assert.Equal(t, []string{"blue"}, w.Compute.Groups())
	w.Until("the service is whole again", 5*time.Minute, func() bool { return w.service("web").Running == 8 })
}

// Under binpack a displaced task goes to an old host for as long as one has room, which proves nothing.
func canaryWavesDouble(t T, w *World) {
	base := join(cluster(), group("Hosts", 7), eager("Web", 7).oneToAHost("Web"))
	packed := base.Set("Web", "PlacementStrategies: [{Type: binpack, Field: cpu}]")
	w.Create("shop", base)
	w.Update("shop", packed)

	w.Begin()
	var waves []int
	w.Always("waves are counted", func() bool {
		if n := w.statuses("hosts")[draining]; n > 0 && !slices.Contains(waves, n) {
			waves = append(waves, n)
		}
		return true
	})
	w.Update("shop", packed.withImage("ami-2"))
	assert.Equal(t, []int{1, 2}, waves[:2])
	assert.Equal(t, map[string]int{"ami-2": 7}, w.images("hosts"))
}

func dudHostIsReplaced(t T, w *World) {
	base := rollable(ownProvider, 6)
	sizes := w.startRoll(base)

	w.Compute.SpoilNextHosts(1)
	assert.Less(t, w.Update("shop", base.withImage("ami-2")).Took, 30*time.Minute, "ECS's hook would hold it for an hour")
	w.assertFleet("ami-2", sizes)
	assert.Equal(t, fleet+1, w.Compute.Stats().Launches)
	w.untilHosts("hosts", fleet, 5*time.Minute)
}

func dudHostDoesNotFailCreate(t T, w *World) {
	w.Begin()
	w.Compute.SpoilNextHosts(1)
	w.Create("shop", join(cluster(), capacity("Hosts", 3)))
	assert.Equal(t, map[string]int{active: 3}, w.statuses("hosts"))
	assert.Equal(t, 4, w.Compute.Stats().Launches)
}

// By the time of the failure the tasks are spread over old and new hosts, more than the group had.
func failedRollEndsAtItsSize(_ T, w *World) {
	base := plainRollable(12).With(alarm()).Set("Hosts", "RollingUpdate: {MaxBatchSize: 1, Alarms: [errors]}")
	sizes := w.startRoll(base)

	op := w.StartUpdate("shop", base.withImage("ami-2"))
	w.During(op, "two old hosts have gone", func() bool { return w.images("hosts")["ami-1"] <= fleet-2 })
	w.fireAlarm()
	w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "errors")
	w.assertFleet("ami-1", sizes)
}
