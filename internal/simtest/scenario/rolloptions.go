package scenario

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// rollOptionScenarios are about what starts a roll, and the settings that govern one.
func rollOptionScenarios() []Scenario {
	return []Scenario{
		{Name: "roll-keeps-to-its-batch-size-and-pauses", Body: rollKeepsBatchesAndPauses},
		{Name: "alarm-fails-a-roll-but-not-its-rollback", Body: alarmFailsRoll},
		{Name: "unknown-alarm-is-refused", Body: unknownAlarmIsRefused},
		{Name: "subnet-change-rolls-only-the-hosts-left-out", Body: subnetChangeRolls},
		{Name: "instance-type-change-rolls-only-the-hosts-left-out", Body: instanceTypeChangeRolls},
		{Name: "latest-version-is-refused", Body: latestVersionIsRefused},
		{Name: "version-with-the-same-data-replaces-no-host", Body: sameDataReplacesNoHost},
		{Name: "disabled-roll-leaves-the-hosts", Body: disabledRollLeavesHosts},
		{Name: "roll-waits-for-the-readiness-attribute", Body: rollWaitsForAttribute},
		{Name: "roll-with-a-warm-pool-ends-on-the-new-image", Body: rollWithWarmPool},
		{Name: "roll-beside-a-standby-host", Body: rollBesideStandbyHost},
		{Name: "roll-and-shrink-in-one-update", Body: rollAndShrink},
		{Name: "roll-blocked-by-a-batch-task-is-rolled-back", Body: blockedRollIsRolledBack},
		{Name: "roll-survives-a-spot-interruption", Body: rollSurvivesInterruption},
		{Name: "roll-keeps-a-process-that-was-suspended-by-hand", Body: rollKeepsSuspendedProcess},
	}
}

func rollKeepsBatchesAndPauses(t T, w *World) {
	const pause = 5 * time.Minute
	base := rollable(ownProvider, 6).Set("Hosts", "RollingUpdate: {MaxBatchSize: 2, PauseSeconds: %v}", pause.Seconds())
	sizes := w.startRoll(base)

	w.Always("at most two hosts drain", func() bool { return w.statuses("hosts")[draining] <= 2 })
	op := w.StartUpdate("shop", base.withImage("ami-2"))
	w.During(op, "the first batch has gone", func() bool { return w.images("hosts")["ami-1"] == 2 })
	paused := w.Loop.Now()
	w.During(op, "the second batch drains", func() bool { return drainingSome(w) })
	assert.Greater(t, w.Loop.Now().Sub(paused), pause-10*time.Second)
	w.Completes(w.Wait(op))
	w.assertFleet("ami-2", sizes)
	assert.Equal(t, 1, w.Compute.Stats().MostMoves)
}

func alarm() Template {
	return resources(`
Errors:
  Type: AWS::CloudWatch::Alarm
  Properties:
    AlarmName: errors
    Namespace: shop
    MetricName: Errors
    Statistic: Sum
    Period: 60
    EvaluationPeriods: 1
    Threshold: 1
    ComparisonOperator: GreaterThanThreshold`)
}

// The alarm is still firing during the rollback, which must go on all the same.
func alarmFailsRoll(_ T, w *World) {
	base := rollable(ownProvider, 6).With(alarm()).Set("Hosts", "RollingUpdate: {MaxBatchSize: 1, Alarms: [!GetAtt Errors.Arn]}")
	sizes := w.startRoll(base)

	op := w.StartUpdate("shop", base.withImage("ami-2"))
	w.During(op, "an old host has gone", func() bool { return w.images("hosts")["ami-1"] < fleet })
	w.fireAlarm()
	w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "alarm", "errors")
	w.assertFleet("ami-1", sizes)
}

// A misspelt alarm would otherwise guard nothing, unnoticed.
func unknownAlarmIsRefused(t T, w *World) {
	base := rollable(ownProvider, 6)
	w.startRoll(base)

	w.Fails(w.TryUpdate("shop", base.withImage("ami-2").Set("Hosts", "RollingUpdate: {Alarms: [absent]}")), stack.UpdateRollbackComplete, "absent")
	assert.Zero(t, w.Compute.Stats().Launches)
}

func subnetChangeRolls(t T, w *World) {
	base := rollable(ownProvider, 6)
	sizes := w.startRoll(base)

	w.Update("shop", base.Set("Hosts", "VPCZoneIdentifier: [subnet-3, subnet-1]"))
	w.assertFleet("ami-1", sizes)
	assert.Equal(t, map[string]int{"subnet-1": 2, "subnet-3": 2}, w.subnets("hosts"))
	w.untilHosts("hosts", fleet, 5*time.Minute)
	assert.Equal(t, 2, w.Compute.Stats().Terminations)
}

func instanceTypeChangeRolls(t T, w *World) {
	base := rollable(ownProvider, 6)
	sizes := w.startRoll(base.mixed("{InstanceType: m5.large}"))

	w.Update("shop", base.mixed("{InstanceType: r5.large}, {InstanceType: m5.large}"))
	assert.Zero(t, w.Compute.Stats().Launches, "the hosts still match")
	w.Update("shop", base.mixed("{InstanceType: r5.large}"))
	w.assertFleet("ami-1", sizes)
	assert.Equal(t, map[string]int{"r5.large": fleet}, w.instanceTypes("hosts"))
}

func latestVersionIsRefused(_ T, w *World) {
	base := rollable(ownProvider, 6)
	w.startRoll(base)

	for _, version := range []string{"$latest", "$Default"} {
		w.Fails(w.TryUpdate("shop", base.Set("Hosts", "LaunchTemplate: {Version: %s}", version)), stack.UpdateRollbackComplete, "LatestVersionNumber")
	}
	w.assertGroupUntouched()
}

func sameDataReplacesNoHost(t T, w *World) {
	base := rollable(ownProvider, 6)
	sizes := w.startRoll(base)

	described := base.Set("Launch", "VersionDescription: as before")
	w.Update("shop", described)
	assert.Equal(t, new("2"), w.describeGroup("hosts").LaunchTemplate.Version)
	assert.Zero(t, w.Compute.Stats().Launches)
	w.Update("shop", described.withImage("ami-2"))
	w.assertFleet("ami-2", sizes)
}

func disabledRollLeavesHosts(t T, w *World) {
	base := rollable(ownProvider, 6)
	sizes := w.startRoll(base)
	ids := w.hostIDs("hosts")

	w.Update("shop", base.withImage("ami-2").Set("Hosts", "RollingUpdate: {Enabled: false}"))
	assert.Equal(t, ids, w.hostIDs("hosts"))
	assert.Equal(t, new("2"), w.describeGroup("hosts").LaunchTemplate.Version)
	w.Update("shop", base.withImage("ami-2"))
	w.assertFleet("ami-2", sizes)
}

func rollWaitsForAttribute(t T, w *World) {
	base := rollable(ownProvider, 6)
	sizes := w.startRoll(base)
	signal := func(value string) {
		for _, h := range w.hosts("hosts") {
			byHand[ecs.PutAttributesOutput](w, &ecs.PutAttributesInput{Cluster: new(shop), Attributes: []ecstypes.Attribute{
				{Name: new("warm"), Value: &value, TargetId: &h.ARN, TargetType: ecstypes.TargetTypeContainerInstance},
			}})
		}
	}

	op := w.StartUpdate("shop", base.withImage("ami-2").Set("Hosts", "Readiness: {Attribute: warm=yes, TimeoutMinutes: 30}"))
	w.During(op, "the new hosts have joined", func() bool { return w.statuses("hosts")[active] == 2*fleet })
	signal("no")
	w.Pass(5 * time.Minute)
	assert.Zero(t, w.Writes()[drainAction])
	signal("yes")
	w.Says(w.Completes(w.Wait(op)), "warm")
	w.assertFleet("ami-2", sizes)
}

// Auto Scaling takes warm instances first, and those have the old image.
func rollWithWarmPool(t T, w *World) {
	base := rollable(ownProvider, 6)
	w.Create("shop", base)
	w.addWarmPool("hosts")
	sizes := w.sizes("hosts")

	w.Begin()
	assert.Less(t, w.Update("shop", base.withImage("ami-2")).Took, 15*time.Minute)
	w.assertFleet("ami-2", sizes)
	w.assertWarmPool("ami-2")
}

func rollBesideStandbyHost(t T, w *World) {
	base := join(cluster(), group("Hosts", 0), ec2Service("Web", 3).oneToAHost("Web")).
		Set("Hosts", "DesiredCapacity: 3").Attribute("Web", "DependsOn: Hosts")
	w.Create("shop", base)
	aside := w.hostIDs("hosts")[0]
	w.enterStandby("hosts", aside)

	w.Begin()
	w.Says(w.Update("shop", base.withImage("ami-2")), "standby", aside)
	assert.Equal(t, map[string]int{"ami-2": 2}, w.images("hosts"))
	assert.Equal(t, 2, w.sizes("hosts").Desired)
}

func rollAndShrink(t T, w *World) {
	base := rollable(ownProvider, 6)
	w.startRoll(base)

	w.Update("shop", base.withImage("ami-2").Set("Hosts", "MaxSize: 2, DesiredCapacity: 2"))
	assert.Equal(t, map[string]int{"ami-2": 2}, w.images("hosts"))
	assert.Equal(t, compute.Sizes{Min: 1, Max: 2, Desired: 2}, w.sizes("hosts"))
	assert.Equal(t, 2, w.Compute.Stats().Launches, "the surplus is not replaced first")
}

func blockedRollIsRolledBack(t T, w *World) {
	base := rollable(ownProvider, 6).With(taskDefinition("Batch")).Set("Hosts", "Drain: {TimeoutMinutes: 10}")
	w.Create("shop", base)
	task, _ := w.runTask("hosts")
	held, sizes := w.hostIDs("hosts")[0], w.sizes("hosts")

	w.Begin()
	w.Fails(w.TryUpdate("shop", base.withImage("ami-2")), stack.UpdateRollbackComplete, held)
	w.assertFleet("ami-1", sizes)
	assert.Equal(t, "RUNNING", w.taskStatus(task))
}

func rollSurvivesInterruption(t T, w *World) {
	base := rollable(ownProvider, 6).Set("Hosts", "RollingUpdate: {MaxBatchSize: 1}")
	sizes := w.startRoll(base)

	op := w.StartUpdate("shop", base.withImage("ami-2"))
	w.During(op, "a host drains", func() bool { return drainingSome(w) })
	ids := w.hostIDs("hosts")
	require.NoError(t, w.Compute.InterruptSpot(ids[len(ids)-1]))
	w.Completes(w.Wait(op))
	w.Until("the interrupted host is replaced", 10*time.Minute, func() bool {
		return len(w.Compute.Hosts("hosts")) == fleet && w.statuses("hosts")[active] == fleet
	})
	w.assertFleet("ami-2", sizes)
}

func rollKeepsSuspendedProcess(t T, w *World) {
	base, processes := rollable(ownProvider, 6), []string{"AZRebalance", "ScheduledActions"}
	w.Create("shop", base)
	byHand[autoscaling.SuspendProcessesOutput](w, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: new("hosts"), ScalingProcesses: processes})

	w.Begin()
	w.Update("shop", base.withImage("ami-2"))
	var suspended []string
	for _, p := range w.describeGroup("hosts").SuspendedProcesses {
		suspended = append(suspended, *p.ProcessName)
	}
	assert.ElementsMatch(t, processes, suspended)
	byHand[autoscaling.ResumeProcessesOutput](w, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: new("hosts"), ScalingProcesses: processes})
}
