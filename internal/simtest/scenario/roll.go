package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// fleet is the number of hosts in a roll.
const fleet = 4

// rollScenarios are about replacing a group's hosts for a new image.
func rollScenarios() []Scenario {
	return slices.Concat(
		inLayouts(Scenario{Name: "image-roll-moves-each-task-once"}, rollMovesEachTaskOnce, ourGroups...),
		[]Scenario{
			{Name: "image-roll-alongside-a-deployment", Body: rollAlongsideDeployment},
			{Name: "image-roll-at-max-size", Body: rollWithSurge(100, fleet)},
			{Name: "image-roll-at-quarter-surge", Body: rollWithSurge(25, 10)},
			{Name: "image-roll-at-quarter-surge-and-max-size", Body: rollWithSurge(25, fleet)},
			{Name: "image-roll-at-no-surge", Body: rollWithSurge(0, 10)},
			{Name: "image-roll-at-no-surge-and-max-size", Body: rollWithSurge(0, fleet)},
			{Name: "image-roll-of-full-hosts", Body: rollOfFullHosts},
			{Name: "image-that-never-joins-drains-nothing", Body: brokenImage(compute.Image{NeverJoins: true}, "i-", shop)},
			{Name: "image-whose-daemon-fails-drains-nothing", Body: brokenImage(compute.Image{DaemonFails: true}, "i-", "agent")},
			{Name: "image-that-cannot-launch-drains-nothing", Body: brokenImage(compute.Image{LaunchError: "no such image"}, "no such image")},
			{Name: "roll-cancelled-while-hosts-launch", Body: cancelledRoll("", launching)},
			{Name: "roll-cancelled-while-hosts-drain", Body: cancelledRoll("", drainingSome)},
			{Name: "roll-cancelled-half-way", Body: cancelledRoll("MaxSurgePercent: 25", halfWay)},
			{Name: "finished-roll-is-rolled-back-for-a-later-failure", Body: finishedRollIsRolledBack},
		})
}

// rollable is a stack whose size is managed scaling's to choose, and whose hosts all run tasks and a daemon.
func rollable(l layout, tasks int) Template {
	return join(cluster(), l.capacity("hosts", 1), serviceOn("Web", tasks, nameOf(l.attachment())), daemon("Agent")).
		Set("Hosts", "DesiredCapacity: %d", fleet).oneToAHost("Web")
}

// startRoll creates the stack "shop", ends the set-up and returns the group's sizes.
func (w *World) startRoll(t Template) compute.Sizes {
	w.Create("shop", t)
	w.Begin()
	require.Equal(w.t, map[string]int{active: fleet}, w.statuses("hosts"))
	return w.sizes("hosts")
}

func (w *World) assertFleet(image string, sizes compute.Sizes) {
	assert.Equal(w.t, map[string]int{image: fleet}, w.images("hosts"))
	assert.Equal(w.t, map[string]int{active: fleet}, w.statuses("hosts"))
	assert.Equal(w.t, sizes, w.sizes("hosts"))
}

func (w *World) definitions(service string) map[string]int {
	return tally(w.Compute.Tasks(shop, service), func(t compute.Task) string { return t.Definition })
}

func rollMovesEachTaskOnce(t T, w *World, l layout) {
	base := rollable(l, 6)
	sizes := w.startRoll(base)

	w.Always("replacements are ready before hosts drain", func() bool { return w.statuses("hosts")[active] >= fleet })
	w.Update("shop", base.withImage("ami-2").withRevision("Web", 2))
	w.assertFleet("ami-2", sizes)
	assert.Equal(t, map[string]int{"web:2": 6}, w.definitions("web"))
	stats := w.Compute.Stats()
	assert.Equal(t, 6, stats.TaskMoves)
	assert.Equal(t, 1, stats.MostMoves)
	assert.Equal(t, fleet, stats.Launches)
}

// With no dependency between them, the deployment and the roll go on at the same time.
func rollAlongsideDeployment(t T, w *World) {
	base := rollable(ownProvider, 6)
	unordered := base.With(serviceOn("Web", 6, "hosts"))
	w.Create("shop", base)
	w.Update("shop", unordered)
	sizes := w.sizes("hosts")

	w.Begin()
	w.Update("shop", unordered.withImage("ami-2").withRevision("Web", 2))
	w.untilSteady("web")
	w.assertFleet("ami-2", sizes)
	assert.Equal(t, map[string]int{"web:2": 6}, w.definitions("web"))
	assert.LessOrEqual(t, w.Compute.Stats().MostMoves, 1)
}

func rollWithSurge(percent, maxSize int) func(T, *World) {
	return func(t T, w *World) {
		base := rollable(ownProvider, 6).Set("Hosts", "MaxSize: %d, RollingUpdate: {MaxSurgePercent: %d}", maxSize, percent)
		sizes := w.startRoll(base)

		w.Always("the surge is within its limit", func() bool { return w.sizes("hosts").Desired <= fleet+fleet*percent/100 })
		if percent > 0 {
			w.Always("replacements are ready before hosts drain", func() bool { return w.statuses("hosts")[active] >= fleet })
		}
		w.Update("shop", base.withImage("ami-2").withRevision("Web", 2))
		w.assertFleet("ami-2", sizes)
		assert.Equal(t, map[string]int{"web:2": 6}, w.definitions("web"))
		assert.Equal(t, fleet, w.Compute.Stats().Launches)
	}
}

func rollOfFullHosts(t T, w *World) {
	base := rollable(ownProvider, 4*fleet)
	sizes := w.startRoll(base)

	w.Update("shop", base.withImage("ami-2"))
	w.assertFleet("ami-2", sizes)
	assert.Equal(t, 4*fleet, w.Compute.Stats().TaskMoves)
	assert.Equal(t, fleet, w.Compute.Stats().Launches)
}

func brokenImage(image compute.Image, cause ...string) func(T, *World) {
	return func(t T, w *World) {
		base := rollable(ownProvider, 6)
		w.Compute.SetImage("ami-2", image)
		sizes := w.startRoll(base)
		old := w.hostIDs("hosts")

		w.Always("no old host drains", func() bool {
			return !slices.ContainsFunc(w.Compute.Hosts("hosts"), func(h compute.Host) bool { return h.Image == "ami-1" && h.Status != active })
		})
		w.Fails(w.TryUpdate("shop", base.withImage("ami-2")), stack.UpdateRollbackComplete, cause...)
		w.assertFleet("ami-1", sizes)
		assert.Equal(t, old, w.hostIDs("hosts"))
		assert.Zero(t, w.Compute.Stats().TaskMoves)
	}
}

func launching(w *World) bool    { return len(w.Compute.Hosts("hosts")) > fleet }
func drainingSome(w *World) bool { return w.statuses("hosts")[draining] > 0 }
func halfWay(w *World) bool      { return w.images("hosts")["ami-1"] <= fleet/2 && drainingSome(w) }

func cancelledRoll(rollingUpdate string, moment func(*World) bool) func(T, *World) {
	return func(t T, w *World) {
		base := rollable(ownProvider, 6).Set("Hosts", "MaxSize: %d, RollingUpdate: {%s}", fleet+1, rollingUpdate)
		sizes := w.startRoll(base)

		op := w.StartUpdate("shop", base.withImage("ami-2"))
		w.During(op, "the moment to cancel", func() bool { return moment(w) })
		require.NoError(t, w.Runner.Cancel("shop"))
		w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "User Initiated")
		w.assertFleet("ami-1", sizes)

		// Under Custom:: the cancelled work goes on unless the rollback has stopped it.
		w.Pass(10 * time.Minute)
		assert.Zero(t, w.images("hosts")["ami-2"])
	}
}

func finishedRollIsRolledBack(_ T, w *World) {
	base := rollable(ownProvider, 6)
	sizes := w.startRoll(base)

	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", base.withImage("ami-2").With(later("Hosts"))), stack.UpdateRollbackComplete, "Later")
	w.assertFleet("ami-1", sizes)
}
