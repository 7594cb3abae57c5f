package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

func slowToStop(seconds int) Template {
	return plainRollable(4).Set("WebTask", `ContainerDefinitions: [{Name: web, Image: "web:1", StopTimeout: %d}]`, seconds)
}

func TestTheDefaultDeadlineOutlastsSlowTasks(t *testing.T) {
	slow := func(base Template) func(T, *World) {
		return func(t T, w *World) {
			sizes := w.startRoll(base)
			assert.Greater(t, w.Update("shop", base.withImage("ami-2")).Took, time.Hour)
			w.assertFleet("ami-2", sizes)
			w.scaleService("web", 0)
			w.Pass(2 * time.Hour)
			w.scaleService("web", 4)
			w.untilSteady("web")
		}
	}
	stories{
		"by their StopTimeout": slow(slowToStop(3600)),
		"by their agent's": slow(plainRollable(4).Set("Launch", `LaunchTemplateData: {UserData: {"Fn::Base64": `+
			`"echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config\necho ECS_CONTAINER_STOP_TIMEOUT=1h >> /etc/ecs/ecs.config"}}`)),
	}.play(t, Scenario{})
}

func TestAShortTimeoutIsForEmptyingHostsAlone(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		base := plainRollable(4).Set("Hosts", "Drain: {TimeoutMinutes: 2, StableSeconds: 600}")
		sizes := w.startRoll(base)
		assert.Greater(t, w.Update("shop", base.withImage("ami-2")).Took, 20*time.Minute, "the canary and the rest each wait ten minutes")
		w.assertFleet("ami-2", sizes)
	})
}

func TestARollKeepsToTheHourOfACustomResource(t *testing.T) {
	const pause = "PauseSeconds: 3600"
	for name, body := range (stories{
		"one batch does not pause": func(t T, w *World) {
			base := plainRollable(4).Set("Hosts", "RollingUpdate: {%s}", pause)
			sizes := w.startRoll(base)
			assert.Less(t, w.Update("shop", base.withImage("ami-2")).Took, 10*time.Minute)
			w.assertFleet("ami-2", sizes)
		},
		"two batches are refused": func(t T, w *World) {
			base := plainRollable(4).Set("Hosts", "RollingUpdate: {%s, MaxBatchSize: 2}", pause)
			w.startRoll(base)
			w.refused(w.TryUpdate("shop", base.withImage("ami-2")), "time limit", "PauseSeconds")
			assert.Empty(t, w.Writes())
		},
		"a rollback does not pause": func(_ T, w *World) {
			base := plainRollable(4).Set("Hosts", "RollingUpdate: {%s, MaxBatchSize: 1}", pause)
			sizes := w.startRoll(base)
			w.Runner.FailNext("shop", "Later", time.Minute)
			hurried := base.withImage("ami-2").Set("Hosts", "RollingUpdate: null").With(later("Hosts"))
			w.Fails(w.TryUpdate("shop", hurried), stack.UpdateRollbackComplete, "Later")
			w.assertFleet("ami-1", sizes)
		},
		"a slow roll stops early": func(t T, w *World) {
			base := join(cluster(), capacity("Hosts", 20), eager("Web", 40).oneToAHost("Web")).Set("Hosts", "MaxSize: 20, RollingUpdate: {MaxSurgePercent: 5}")
			w.Create("shop", base)
			w.Begin()
			result := w.TryUpdate("shop", base.withImage("ami-2"))
			w.Fails(result, stack.UpdateRollbackComplete, "time limit", "MaxSurgePercent (5)")
			assert.Less(t, result.Took, 30*time.Minute)
			assert.Equal(t, map[string]int{"ami-1": 20}, w.images("hosts"))
		},
		"a task that may take the hour to stop is refused": func(_ T, w *World) {
			base := slowToStop(3600)
			w.startRoll(base)
			w.refused(w.TryUpdate("shop", base.withImage("ami-2")), "StopTimeout", "time limit")
			w.scaleService("web", 0)
			w.Pass(2 * time.Hour)
		},
		"a slow canary stops the roll": func(t T, w *World) {
			base := slowToStop(1650)
			w.startRoll(base)
			w.Fails(w.TryUpdate("shop", base.withImage("ami-2")), stack.UpdateRollbackComplete, "more batches", "time limit")
			assert.Equal(t, map[string]int{"ami-1": fleet}, w.images("hosts"))
		},
		"the limit is blamed, and not the hosts": func(t T, w *World) {
			base := plainRollable(4).Set("Hosts", "Readiness: {Attribute: never}")
			w.startRoll(plainRollable(4))
			result := w.TryUpdate("shop", base.withImage("ami-2").Set("Hosts", "ServiceTimeout: 600"))
			assert.Contains(t, result.Reason, "time limit")
			assert.NotContains(t, result.Reason, "Correct the launch template")
		},
	}) {
		t.Run(name, func(t *testing.T) {
			playIn(t, Scenario{}, Options{Account: sim.Options{Seed: 1, SkipWire: true}, Runner: stack.Options{Custom: true}}, body)
		})
	}
}
