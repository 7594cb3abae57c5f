package scenario

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// The first attempt's failed tasks must not pass for a service that was crashing anyway.
func TestACrashingImageIsCaughtAgainWhenItIsRetriedAtOnce(t *testing.T) {
	play(t, harming(verdict.Short), func(_ T, w *World) {
		base := plainRollable(8)
		w.crashOn("ami-2")
		sizes := w.startRoll(base)
		old := w.hostIDs("hosts")

		for range 2 {
			w.Fails(w.TryUpdate("shop", base.withImage("ami-2")), stack.UpdateRollbackComplete, "soon after their start")
		}
		w.assertBackOn(old, sizes, 8)
	})
}

func TestAHostThatNeverBecomesReadyIsReplacedABoundedNumberOfTimes(t *testing.T) {
	stories{
		"the only new host gets a second try": func(t T, w *World) {
			base := plainRollable(4).Set("Hosts", "RollingUpdate: {MaxSurgePercent: 25}")
			sizes := w.startRoll(base)
			w.Compute.SpoilNextHosts(1)
			w.Update("shop", base.withImage("ami-2"))
			w.assertFleet("ami-2", sizes)
			assert.Equal(t, fleet+1, w.Compute.Stats().Launches)
		},
		"but not every one that follows": func(t T, w *World) {
			base := plainRollable(4)
			sizes := w.startRoll(base)
			w.Compute.SpoilNextHosts(1)
			op := w.StartUpdate("shop", base.withImage("ami-2"))
			w.During(op, "the others have joined", func() bool { return w.statuses("hosts")[active] == 2*fleet-1 })
			w.Compute.SpoilNextHosts(100)
			w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "has not joined")
			assert.Equal(t, fleet+3, w.Compute.Stats().Launches)
			w.assertFleet("ami-1", sizes)
		},
	}.play(t, Scenario{})
}

func TestARollbackIsNotRefusedForABoundThatWasMovedByHand(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		base := join(cluster(), group("Hosts", 3))
		w.Create("shop", base)
		w.Begin()
		w.Runner.FailNext("shop", "Later", 5*time.Minute)
		op := w.StartUpdate("shop", base.Set("Hosts", "MinSize: 1").With(later("Hosts")))
		w.Pass(time.Minute)
		w.boundByHand("hosts", 1, 2)
		w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "Later")
		assert.Equal(t, compute.Sizes{Min: 3, Max: 10, Desired: 3}, w.sizes("hosts"))
	})
}

func TestALogAlarmGuardsARoll(t *testing.T) {
	play(t, Allowance{}, func(_ T, w *World) {
		base := plainRollable(4)
		byHand[cloudwatch.PutLogAlarmOutput](w, &cloudwatch.PutLogAlarmInput{
			AlarmName: new("errors"), ComparisonOperator: "GreaterThanThreshold", ScheduledQueryConfiguration: &cwtypes.ScheduledQueryConfiguration{},
		})
		w.Cleanup(func() {
			byHand[cloudwatch.DeleteAlarmsOutput](w, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{"errors"}})
		})
		w.fireAlarm()
		w.startRoll(base)
		w.refused(w.TryUpdate("shop", base.withImage("ami-2").Set("Hosts", "RollingUpdate: {Alarms: [errors]}")), "errors is firing")
	})
}

// Once the old hosts are full, a doubled wave would send all of its tasks to the new ones at once.
func TestADoubledWaveRisksNoMoreTasksThanTheFirst(t *testing.T) {
	play(t, harming(verdict.Short), func(_ T, w *World) {
		base := sized(12, eager("Web", 30).Set("WebTask", "Cpu: 128, Memory: 1000").Set("Web", "PlacementStrategies: [{Type: binpack, Field: memory}]"))
		w.crashOn("ami-2")
		w.Create("shop", base)
		w.Begin()
		w.Always("no more than one host's tasks are missing", func() bool { return w.service("web").Running >= 30-7 })
		w.Fails(w.TryUpdate("shop", base.withImage("ami-2")), stack.UpdateRollbackComplete, "soon after their start")
	})
}

func TestTasksThatCrashOnTheSuccessorKeepTheOldGroupThroughEveryAttempt(t *testing.T) {
	stories{"until its service has gone": func(t T, w *World) {
		w.crashOn("ami-2")
		w.Create("shop", replaceable(ownProvider, "blue", 4))
		w.Create("app", ec2Service("Web", 8).percentages("Web", 100, 200).oneToAHost("Web"))
		w.Begin()
		w.TryUpdate("shop", replaceable(ownProvider, "green", 4).withImage("ami-2").Set("Hosts", "RollingUpdate: {CanaryHosts: 0}"))
		assert.Len(t, w.hosts("blue"), 4)

		w.Delete("app")
		w.Until("the steward has finished the delete", 9*time.Hour, func() bool { return len(w.Compute.Groups()) == 1 })
	}}.play(t, Scenario{Traits: Steward, Allow: harming(verdict.Short, verdict.Leaked)})
}

func TestARollbackEndsWhenTheEarlierHostsCannotBeHad(t *testing.T) {
	without := func(change func(Template) Template, hosts map[string]int) func(T, *World) {
		return func(t T, w *World) {
			base := sized(4, eager("Web", 4)).withType("m5.large")
			w.Create("shop", base)
			w.Begin()
			w.Compute.ExhaustCapacity("m5.large")
			w.Runner.FailNext("shop", "Later", time.Minute)
			w.Fails(w.TryUpdate("shop", change(base).With(later("Hosts"))), stack.UpdateRollbackComplete, "Later")
			assert.Equal(t, hosts, w.instanceTypes("hosts"))
			assert.Equal(t, 4, w.sizes("hosts").Desired)
		}
	}
	stories{
		"after a roll":   without(func(t Template) Template { return t.withType("m6i.large") }, map[string]int{"m6i.large": 4}),
		"after a shrink": without(func(t Template) Template { return t.Set("Hosts", "MinSize: 2, MaxSize: 2") }, map[string]int{"m5.large": 2}),
	}.play(t, Scenario{})
}

func TestARollbackAddsNoSurgeToThatOfItsUpdate(t *testing.T) {
	play(t, Allowance{}, func(_ T, w *World) {
		base := plainRollable(4).Set("Hosts", "RollingUpdate: {MaxSurgePercent: 25}")
		sizes := w.startRoll(base)
		w.Always("the surge is one host", func() bool { return w.sizes("hosts").Desired <= fleet+1 })
		op := w.StartUpdate("shop", base.withImage("ami-2"))
		w.During(op, "the third host drains", func() bool {
			return w.Compute.Stats().Launches == 3 && w.statuses("hosts")[draining] == 1 && len(w.hosts("hosts")) == fleet+1
		})
		require.NoError(t, w.Runner.Cancel("shop"))
		w.Fails(w.Wait(op), stack.UpdateRollbackComplete)
		w.assertFleet("ami-1", sizes)
	})
}
