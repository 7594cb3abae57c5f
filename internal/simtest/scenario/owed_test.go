package scenario

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
	"cfn-ecs-capacity/internal/steward"
)

// fullShop has four tasks that fill two hosts.
func fullShop(hosts, web Template) Template {
	return join(cluster(), hosts, web).oneToAHost("Web").Attribute("Web", "DependsOn: [Hosts]").
		Set("Hosts", "MinSize: 2, MaxSize: 2, DesiredCapacity: null").Set("WebTask", "Memory: 3500")
}

func unmanagedShop() Template { return fullShop(group("Hosts", 2), ec2Service("Web", 4)) }

// growAndFail leaves the group with six hosts, since it is rolled back before its service.
func (w *World) growAndFail(base Template) {
	w.Create("shop", base)
	w.Begin()
	w.failLater("shop", base.Set("Hosts", "MinSize: 6, MaxSize: 6").Set("Web", "DesiredCount: 12"), "Web")
	require.Len(w.t, w.hosts("hosts"), 6)
}

func (w *World) assertLeftAt(sizes compute.Sizes) {
	assert.Equal(w.t, sizes, w.sizes("hosts"))
	assert.Equal(w.t, map[string]int{active: sizes.Desired}, w.statuses("hosts"))
	assert.Empty(w.t, w.describeGroup("hosts").SuspendedProcesses)
	assert.Zero(w.t, w.Runner.Stats().StewardFailures, w.Runner.Stats().LastStewardFailure)
}

// The verdict counts what a rollback has left, unless the steward puts it right at once.
func keptByARollback() Scenario { return Scenario{Traits: Steward, Allow: harming(verdict.Stranded)} }

func TestTheStewardFinishesARollback(t *testing.T) {
	back := compute.Sizes{Min: 2, Max: 2, Desired: 2}
	goesBack := func(base Template, sizes compute.Sizes) func(T, *World) {
		return func(t T, w *World) {
			w.growAndFail(base)
			w.Pass(14 * time.Minute)
			w.assertLeftAt(sizes)
			assert.Empty(t, w.judge.Stranded())
			writes := w.Writes()
			w.Pass(time.Hour)
			assert.Equal(t, writes, w.Writes())
		}
	}
	managed := fullShop(capacity("Hosts", 2), serviceOn("Web", 4, nameOf("Hosts")))
	stories{
		"without a provider":    goesBack(unmanagedShop(), back),
		"under managed scaling": goesBack(managed, back),
		"with room to scale":    goesBack(managed.Set("Hosts", "MaxSize: 10"), compute.Sizes{Min: 2, Max: 10, Desired: 2}),
		"once the cleanup has deleted a new service": func(_ T, w *World) {
			w.Create("shop", unmanagedShop())
			w.Begin()
			api := ec2Service("Api", 8).Set("ApiTask", "Memory: 3500").Attribute("Api", "DependsOn: [Hosts]")
			w.failLater("shop", unmanagedShop().Set("Hosts", "MinSize: 6, MaxSize: 6").With(api), "Api")
			w.Pass(20 * time.Minute)
			w.assertLeftAt(back)
		},
	}.play(t, Scenario{Traits: Steward})
}

func TestARollbackThatTheStewardCannotFinishAtOnce(t *testing.T) {
	back, kept := compute.Sizes{Min: 2, Max: 2, Desired: 2}, compute.Sizes{Min: 2, Max: 6, Desired: 6}
	stillNeeded := func(w *World, base Template, d time.Duration) {
		w.growAndFail(base)
		w.scaleService("web", 12)
		w.Pass(d)
		w.assertLeftAt(kept)
		assert.Zero(w.t, w.Writes()[drainAction])
		w.scaleService("web", 4)
	}
	stories{
		"an undo gives up only the hosts that its update added": func(t T, w *World) {
			w.Create("shop", unmanagedShop())
			hosts := w.hostIDs("hosts")
			w.Begin()
			op := w.StartUpdate("shop", unmanagedShop().Set("Hosts", "MinSize: 6, MaxSize: 6"))
			w.During(op, "the group grows", func() bool { return len(w.hosts("hosts")) == 6 })
			allowAgain := w.Gateway.Intercept(denyHandlers)
			require.NoError(t, w.Runner.Cancel("shop"))
			require.Equal(t, stack.UpdateRollbackFailed, w.Wait(op).Status)
			allowAgain()
			w.scaleService("web", 12)
			w.Until("the update is undone", 2*time.Hour, func() bool { return w.sizes("hosts") == kept })
			w.scaleService("web", 4)
			w.Pass(20 * time.Minute)
			w.assertLeftAt(back)
			assert.Equal(t, hosts, w.hostIDs("hosts"))
			assert.Equal(t, stack.UpdateRollbackComplete, w.Runner.ContinueRollback("shop").Status)
		},
		"once the tasks fit, whatever the waivers": func(_ T, w *World) {
			stillNeeded(w, unmanagedShop().Set("Hosts", "ScaleIn: {Force: true, OnTimeout: TERMINATE}"), 2*time.Hour)
			w.Pass(20 * time.Minute)
			w.assertLeftAt(back)
		},
		"not after a day": func(_ T, w *World) {
			stillNeeded(w, unmanagedShop(), 25*time.Hour)
			w.Pass(time.Hour)
			w.assertLeftAt(kept)
		},
		"a desired capacity set by hand wins": func(_ T, w *World) {
			w.growAndFail(unmanagedShop().Set("Hosts", "NewInstancesProtectedFromScaleIn: true"))
			w.resizeByHand("hosts", 5)
			w.Pass(30 * time.Minute)
			assert.Equal(w.t, compute.Sizes{Min: 2, Max: 6, Desired: 5}, w.sizes("hosts"))
			assert.Zero(w.t, w.Writes()[drainAction])
			w.resizeByHand("hosts", 2)
			w.Pass(5 * time.Minute)
			assert.Equal(w.t, back, w.sizes("hosts"))
		},
		"also during the drain": func(_ T, w *World) {
			w.growAndFail(unmanagedShop().Set("Hosts", "MaxSize: 10"))
			w.untilDraining("hosts", 4)
			w.resizeByHand("hosts", 7)
			w.Pass(2 * time.Hour)
			w.assertLeftAt(compute.Sizes{Min: 2, Max: 10, Desired: 7})
		},
		"bounds set by hand win": func(_ T, w *World) {
			w.growAndFail(unmanagedShop())
			w.boundByHand("hosts", 3, 8)
			w.Pass(20 * time.Minute)
			w.assertLeftAt(compute.Sizes{Min: 3, Max: 8, Desired: 3})
			w.boundByHand("hosts", 2, 2)
		},
		"a later update supersedes it": func(_ T, w *World) {
			base := unmanagedShop().Set("Hosts", "MaxSize: 10")
			w.growAndFail(base)
			w.Update("shop", base.withTeamTag("tidy"))
			w.Pass(30 * time.Minute)
			w.assertLeftAt(compute.Sizes{Min: 2, Max: 10, Desired: 6})
		},
		"a later update takes over the drain": func(_ T, w *World) {
			w.growAndFail(unmanagedShop())
			w.untilDraining("hosts", 4)
			w.Update("shop", unmanagedShop().Set("Hosts", "MinSize: 6, MaxSize: 6"))
			w.Pass(30 * time.Minute)
			w.assertLeftAt(compute.Sizes{Min: 6, Max: 6, Desired: 6})
		},
	}.play(t, keptByARollback())
}

func TestAnObservingStewardBeginsNoRollbackAndEndsItsOwn(t *testing.T) {
	mode := steward.Observe
	options := Options{Account: sim.Options{Seed: 1, SkipWire: true}, Runner: stack.Options{
		Steward:        func(ctx context.Context, env awsapi.Env) error { return steward.Run(ctx, env, mode) },
		StewardActions: steward.Permissions(),
	}}
	playIn(t, keptByARollback(), options, func(t T, w *World) {
		w.growAndFail(unmanagedShop())
		w.Pass(30 * time.Minute)
		for _, count := range w.Gateway.Counts() {
			assert.False(t, count.Principal == "steward" && count.Write, "%v", count)
		}

		mode = steward.On
		w.untilDraining("hosts", 4)
		mode = steward.Observe
		w.Pass(10 * time.Minute)
		w.assertLeftAt(compute.Sizes{Min: 2, Max: 6, Desired: 6})

		mode = steward.On
		w.Pass(15 * time.Minute)
		w.assertLeftAt(compute.Sizes{Min: 2, Max: 2, Desired: 2})
	})
}
