package scenario

import (
	"path"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// blockerScenarios are about a drain that cannot finish by its deadline.
func blockerScenarios() []Scenario {
	var scenarios []Scenario
	for _, b := range []blocker{{"no-room", noRoom}, {"a-batch-task", batchTask}, {"a-protected-task", protectedTask}} {
		scenarios = append(scenarios,
			Scenario{Name: "drain-blocked-by-" + b.name + "-fails-and-keeps-the-host", Body: b.fails},
			Scenario{Name: "drain-blocked-by-" + b.name + "-terminates-when-told-to", Body: b.terminates})
	}
	return scenarios
}

// blocker is a reason why a drain cannot finish.
type blocker struct {
	name string
	// arrange returns the words by which a message names the reason.
	arrange func(*World) []string
}

func noRoom(*World) []string { return []string{"web", "unable to place"} }

func batchTask(w *World) []string {
	arn, _ := w.runTask("hosts")
	w.addSpareHosts(1)
	return []string{path.Base(arn)}
}

func protectedTask(w *World) []string {
	w.protectTask("web", 2*time.Hour)
	w.addSpareHosts(1)
	return []string{"web", "protect"}
}

func (b blocker) setUp(w *World, onTimeout string) (words []string) {
	w.busyGroup(capacity("Hosts", 1).Set("Hosts", "Drain: {TimeoutMinutes: 10, OnTimeout: %s}", onTimeout),
		join(ec2Service("Web", 2), taskDefinition("Batch")))
	return append(b.arrange(w), w.hostIDs("hosts")[0])
}

func (b blocker) fails(t T, w *World) {
	words := b.setUp(w, "FAIL")
	if b.name == "no-room" {
		words = []string{"web", "nowhere to go"} // That is known before any host drains.
	}
	ids, sizes := w.hostIDs("hosts"), w.sizes("hosts")

	w.Begin()
	result := w.TryDelete("team")
	w.Fails(result, stack.DeleteFailed, words...)
	w.Says(result, words...)
	assert.Equal(t, ids, w.hostIDs("hosts"))
	assert.Equal(t, map[string]int{active: 1}, w.statuses("hosts"))
	assert.Equal(t, sizes, w.sizes("hosts"))
	assert.Equal(t, []string{"hosts"}, w.providers())
}

func (b blocker) terminates(t T, w *World) {
	words := b.setUp(w, "TERMINATE")

	w.Begin()
	result := w.Delete("team")
	w.Says(result, words...)
	assert.Greater(t, result.Took, 10*time.Minute, "the tasks get the whole timeout")
	assert.Positive(t, w.Compute.Stats().TasksKilled)
	w.assertGroupGone("hosts")
}
