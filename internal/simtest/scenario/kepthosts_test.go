package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// Two tasks have waited for room, and take it when the update adds twelve hosts.
func TestARollbackKeepsLittleMoreThanWaitingTasksHaveTaken(t *testing.T) {
	play(t, harming(verdict.Stranded), func(t T, w *World) {
		base := sized(12, eager("Web", 48))
		w.Create("shop", base)
		w.scaleService("web", 50)

		w.Begin()
		w.Runner.FailNext("shop", "Later", 3*time.Minute)
		w.Fails(w.TryUpdate("shop", base.Set("Hosts", "MinSize: 24, MaxSize: 24").With(later("Hosts"))), stack.UpdateRollbackComplete, "Later")
		assert.Equal(t, 50, w.service("web").Running)
		assert.Len(t, w.hosts("hosts"), 13)
		w.scaleService("web", 48)
		w.Pass(2 * time.Minute)
		w.Update("shop", base.withTeamTag("tidy").Set("Hosts", "DesiredCapacity: 12"))
	})
}
