package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

func TestAClusterAtItsQuotaOfHosts(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		others := func(n int) Template { return join(cluster(), nativeGroup("Others", n).Set("Others", "MaxSize: 6000")) }
		sized := func(size int) Template { return group("Hosts", size) }
		w.Create("platform", others(4995))
		w.Create("team", sized(4))
		w.Begin()

		w.Fails(w.TryCreate("late", group("Late", 2)), stack.RollbackComplete, "4999 hosts", "quota of 5000", "2 more")
		w.Fails(w.TryUpdate("team", sized(6)), stack.UpdateRollbackComplete, "2 more")
		w.Fails(w.TryUpdate("team", sized(4).Set("Hosts", "AutoScalingGroupName: green")), stack.UpdateRollbackComplete, "keep the AutoScalingGroupName")
		assert.Empty(t, w.Writes())

		w.Update("team", sized(4).withImage("ami-2"))
		assert.Equal(t, map[string]int{"ami-2": 4}, w.images("hosts"))
		assert.Equal(t, 4, w.Compute.Stats().Launches, "each has joined")

		w.Update("team", sized(5).withImage("ami-2"))
		w.Settle()
		w.Fails(w.TryUpdate("team", sized(5).withImage("ami-3")), stack.UpdateRollbackComplete, "MaxSurgePercent to 0")
		w.Update("team", sized(5).withImage("ami-3").Set("Hosts", "RollingUpdate: {MaxSurgePercent: 0, MaxBatchSize: 5}"))
		assert.Equal(t, map[string]int{"ami-3": 5}, w.images("hosts"))

		w.Update("platform", others(4996))
		w.Pass(5 * time.Minute)
		assert.Equal(t, map[string]int{"ACTIVE": 4995, "": 1}, w.statuses("others"), "ECS takes no further host")
	})
}
