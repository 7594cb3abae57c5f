package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// packed has two full hosts and four idle ones, which binpack would fill before any new host.
func packed() Template {
	return sized(6, eager("Web", 8).percentages("Web", 100, 200).Set("Web", "PlacementStrategies: [{Type: binpack, Field: cpu}]"))
}

func TestIdleHostsDrainWithTheCanary(t *testing.T) {
	stories{
		"so that each task moves once": func(t T, w *World) {
			w.Create("shop", packed())
			w.Begin()
			w.Update("shop", packed().withImage("ami-2"))
			assert.Equal(t, 8, w.Compute.Stats().TaskMoves)
		},
		"and are still there if it fails": func(t T, w *World) {
			w.crashOn("ami-2")
			w.Create("shop", packed())
			old := w.hostIDs("hosts")
			w.Begin()
			w.Always("no more than one host's tasks are missing", func() bool { return w.service("web").Running >= 4 })
			w.Fails(w.TryUpdate("shop", packed().withImage("ami-2")), stack.UpdateRollbackComplete, "soon after their start")
			assert.Equal(t, old, w.hostIDs("hosts"))
		},
	}.play(t, Scenario{Allow: harming(verdict.Short)})
}

func TestHostsWithOnlyStandaloneTasksAreNoCanary(t *testing.T) {
	ofSize := func(hosts int) Template {
		web := eager("Web", 8).percentages("Web", 100, 200).Set("Web", "PlacementStrategies: [{Type: spread, Field: instanceId}]")
		return join(sized(hosts, web), taskDefinition("Batch")).Set("BatchTask", "Cpu: 2048").Set("Hosts", "Drain: {StandaloneTasks: STOP}")
	}
	fails := func(next Template) func(T, *World) {
		return func(_ T, w *World) {
			w.crashOn("ami-2")
			w.Create("shop", ofSize(4))
			w.Update("shop", ofSize(11))
			for _, host := range w.hosts("hosts") {
				if host.Tasks == 0 {
					w.runTaskOn(host.InstanceID)
				}
			}
			w.Begin()
			w.Always("no more than one host's tasks are missing", func() bool { return w.service("web").Running >= 6 })
			w.Fails(w.TryUpdate("shop", next), stack.UpdateRollbackComplete, "soon after their start")
		}
	}
	stories{
		"of a roll":        fails(ofSize(11).withImage("ami-2")),
		"of a replacement": fails(ofSize(11).withImage("ami-2").Set("Hosts", "AutoScalingGroupName: green")),
	}.play(t, Scenario{Allow: harming(verdict.Short)})
}

func TestATaskThatFailsAtTheEndOfStableSecondsStillFindsItsOldHost(t *testing.T) {
	all := stories{}
	for _, minimum := range []int{50, 100} {
		all[fmt.Sprint("at a minimum of ", minimum)] = func(t T, w *World) {
			base := plainRollable(8).percentages("Web", minimum, 200).Set("Hosts", "RollingUpdate: {CanaryHosts: 0}")
			w.Compute.SetImage("ami-2", compute.Image{TasksCrashAfter: 59 * time.Second})
			w.startRoll(base)
			old := w.hostIDs("hosts")
			w.Fails(w.TryUpdate("shop", base.withImage("ami-2")), stack.UpdateRollbackComplete, "soon after their start")
			assert.Equal(t, old, w.hostIDs("hosts"))
		}
	}
	all.play(t, Scenario{Allow: harming(verdict.Short)})
}

func TestCrashesShowAmongHundredsOfStoppedTasks(t *testing.T) {
	play(t, harming(verdict.Short), func(t T, w *World) {
		base := sized(4, eager("Web", 400).Set("WebTask", "Cpu: 8, Memory: 8")).Set("Hosts", "RollingUpdate: {CanaryHosts: 0}")
		w.crashOn("ami-2")
		w.Create("shop", base)
		w.Begin()
		result := w.TryUpdate("shop", base.withImage("ami-2"))
		w.Fails(result, stack.UpdateRollbackComplete, "soon after their start")
		assert.Less(t, result.Took, 10*time.Minute)
	})
}
