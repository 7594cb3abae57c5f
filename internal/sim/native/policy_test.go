package native_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

const (
	throughInit = "/opt/aws/bin/cfn-init --stack s --resource Launch"
	protected   = "MinSize: 1\n      NewInstancesProtectedFromScaleIn: true"
)

var (
	newImage = parameters{"Image": "ami-2"}
	draining = parameters{"Draining": "ENABLED"}
)

// fleet is a stack of policies.yml, with a judge.
type fleet struct {
	world
	judge  *verdict.Judge
	values parameters
	edits  []string
}

func newFleet(t *testing.T, policies string, values parameters, edits ...string) *fleet {
	w := newWorld(t)
	return &fleet{w, verdict.New(w.Account, w.Runner), values, append([]string{"#POLICIES", policies}, edits...)}
}

func runningFleet(t *testing.T, policies string, values parameters, edits ...string) *fleet {
	f := newFleet(t, policies, values, edits...)
	f.ok(f.create())
	require.Empty(t, f.judge.Settle())
	return f
}

func (f *fleet) create() stack.Result {
	return f.Create("s", f.sample("policies.yml", f.values, f.edits...))
}

// update returns the kinds of harm too.
func (f *fleet) update(changes parameters) (result stack.Result, harm []verdict.Kind) {
	values := parameters{}
	maps.Copy(values, f.values)
	maps.Copy(values, changes)
	f.Compute.ResetStats()
	result = f.Update("s", f.sample("policies.yml", values, f.edits...))
	for _, h := range f.judge.Settle() {
		harm = append(harm, h.Kind)
	}
	return result, harm
}

func (f *fleet) group() string { return f.Stack("s").Resource("Hosts").PhysicalID }

func (f *fleet) images() map[string]int {
	counts := map[string]int{}
	for _, h := range f.Compute.Hosts("") {
		counts[h.Image]++
	}
	return counts
}

func (f *fleet) sizes() compute.Sizes {
	sizes, _ := f.Compute.Sizes(f.group())
	return sizes
}

func rolling(members string) string {
	return "UpdatePolicy: {AutoScalingRollingUpdate: {" + members + "}}"
}

func refresh(preferences string) string {
	return "UpdatePolicy: {AutoScalingInstanceRefresh: {Strategy: Rolling, Preferences: {" + preferences + "}}}"
}

func TestARollingUpdateWithNoDrainingKillsTasksOfProtectedHosts(t *testing.T) {
	f := runningFleet(t, rolling("MaxBatchSize: 3"), nil, "MinSize: 1", protected)
	result, harm := f.update(newImage)

	f.ok(result)
	assert.Equal(t, []verdict.Kind{verdict.Killed, verdict.Short}, harm)
	assert.GreaterOrEqual(t, f.Compute.Stats().TasksKilled, 4)
	assert.Equal(t, map[string]int{"ami-2": 4}, f.images())
	assert.Regexp(t, `(?s)Terminating 4 obsolete instance\(s\) in batches of 3\..*replacing with 3 new.*Progress 75%.*replacing with 1 new`, result.Timeline())
}

func TestARollingUpdateWithASurgeAndManagedDrainingDoesNoHarm(t *testing.T) {
	f := runningFleet(t, rolling("MinInstancesInService: 4, MaxBatchSize: 9, WaitOnResourceSignals: true, SuspendProcesses: [AZRebalance]"), draining)
	var during compute.Group
	f.Observe(func(e stack.Event) {
		if strings.HasPrefix(e.Reason, "Terminating") && during.Max == 0 {
			during, _ = f.Compute.Group(f.group())
		}
	})
	result, harm := f.update(newImage)

	f.ok(result)
	assert.Empty(t, harm)
	assert.Equal(t, compute.Sizes{Min: 6, Max: 6, Desired: 6}, during.Sizes)
	assert.Equal(t, []string{"AZRebalance"}, during.Suspended)
	after, _ := f.Compute.Group(f.group())
	assert.Equal(t, compute.Sizes{Min: 1, Max: 6, Desired: 4}, after.Sizes)
	assert.Empty(t, after.Suspended)
	assert.Equal(t, map[string]int{"ami-2": 4}, f.images())
	assert.Equal(t, 4, f.Compute.Stats().Launches)
	assert.Equal(t, 4, strings.Count(result.Timeline(), "Received SUCCESS signal"))
}

func TestThePauseFollowsEachBatch(t *testing.T) {
	quick, _ := runningFleet(t, rolling("MaxBatchSize: 2"), nil).update(newImage)
	slow, _ := runningFleet(t, rolling("MaxBatchSize: 2, PauseTime: PT10M30S"), nil).update(newImage)
	assert.InDelta(t, 21, (slow.Took - quick.Took).Minutes(), 0.5)
}

func TestOnlyObsoleteInstancesAreRolled(t *testing.T) {
	f := runningFleet(t, rolling("WaitOnResourceSignals: true"), nil)
	result, harm := f.update(parameters{"Size": "5"})
	assert.Empty(t, harm)
	assert.Equal(t, 1, strings.Count(result.Timeline(), "Received SUCCESS signal"))
	assert.Zero(t, f.Compute.Stats().Terminations)

	f.edits = append(f.edits, "subnet-1", "subnet-4")
	f.update(parameters{"Size": "5"})
	assert.Equal(t, 5, f.Compute.Stats().Terminations)
}

func TestAFailedRollingUpdateGoesBackUnderTheOldPolicy(t *testing.T) {
	f := runningFleet(t, rolling("MaxBatchSize: 1"), draining)
	f.edits[1] = rolling("MaxBatchSize: 2, WaitOnResourceSignals: true, PauseTime: PT3M")
	result, _ := f.update(parameters{"Image": "ami-2", "Script": "true"})

	assert.Equal(t, stack.UpdateRollbackComplete, result.Status)
	assert.Contains(t, result.Reason, "Received 0 SUCCESS signal(s) out of 4. Unable to satisfy 100%")
	assert.Contains(t, result.Timeline(), "Terminating 2 obsolete instance(s) in batches of 1.")
	assert.Equal(t, map[string]int{"ami-1": 4}, f.images())
}

func TestAFailedSurgeStaysWhereTheTemplateHasNoDesiredCapacity(t *testing.T) {
	f := runningFleet(t, rolling("MinInstancesInService: 4, WaitOnResourceSignals: true"), draining,
		"MinSize: 1", "MinSize: 4", "DesiredCapacity: !Ref Size", "")
	_, harm := f.update(parameters{"Script": "true"})

	assert.Equal(t, compute.Sizes{Min: 4, Max: 6, Desired: 5}, f.sizes())
	assert.Equal(t, []verdict.Kind{verdict.Stranded}, harm)
}

func TestMinSuccessfulInstancesPercentAllowsForADud(t *testing.T) {
	for percent, want := range map[string]stack.Status{"75": stack.UpdateComplete, "76": stack.UpdateRollbackComplete} {
		f := runningFleet(t, rolling("WaitOnResourceSignals: true, MinSuccessfulInstancesPercent: "+percent), parameters{"Script": throughInit})
		f.Compute.SpoilNextHosts(1)
		result, _ := f.update(newImage)
		assert.Equal(t, want, result.Status, result.Timeline())
	}
}

func TestMinActiveInstancesPercentAllowsForFailedLaunches(t *testing.T) {
	for percent, fails := range map[string]bool{"80": false, "81": true} {
		f := runningFleet(t, rolling("MinActiveInstancesPercent: "+percent), nil)
		f.Compute.ExhaustCapacity("m6i.large")
		result, _ := f.update(parameters{"Size": "5"})
		assert.Equal(t, fails, strings.Contains(result.Reason, "did not stabilize"), result.Timeline())
		assert.Greater(t, result.Took, time.Hour)
	}
}

func TestARollingUpdateNeedsRoomUnderMaxSize(t *testing.T) {
	f := runningFleet(t, rolling("MinInstancesInService: 6"), nil)
	result, harm := f.update(newImage)

	assert.Equal(t, stack.UpdateRollbackComplete, result.Status)
	assert.Contains(t, result.Reason, "MinInstancesInService (6) must be less than")
	assert.Empty(t, harm)
}

func TestATerminationHookHoldsEachBatch(t *testing.T) {
	f := runningFleet(t, rolling("MaxBatchSize: 2"), nil, "  Task:", `  Hook:
    Type: AWS::AutoScaling::LifecycleHook
    Properties: {AutoScalingGroupName: !Ref Hosts, LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING", HeartbeatTimeout: 600}
  Task:`)
	result, _ := f.update(newImage)

	assert.InDelta(t, 23, result.Took.Minutes(), 2)
	assert.Contains(t, strings.Join(f.Notes(), "\n"), "Nothing answers the lifecycle hook Hook")
	f.ok(f.Delete("s"))
}

func TestACreationPolicyWaitsForItsSignals(t *testing.T) {
	const half = ", AutoScalingCreationPolicy: {MinSuccessfulInstancesPercent: 50}"
	for _, c := range []struct{ policy, script, failure, note string }{
		{policy: "{Count: 4}", script: throughInit},
		{policy: "{Count: 5}", script: throughInit, failure: "Received 4 SUCCESS signal(s) out of 5"},
		{policy: "{Count: 8}" + half, script: throughInit},
		{policy: "{Count: 9}" + half, script: throughInit, failure: "Unable to satisfy 50%"},
		{policy: "{Timeout: PT1M}", script: throughInit, failure: "Received 0 SUCCESS"},
		{policy: "{}", script: "# cfn-signal --resource Hosts", failure: "Received 0 SUCCESS", note: "never signal"},
		{policy: "{}", script: "cfn-signal --resource $WHO", note: "assumed to signal"},
	} {
		f := newFleet(t, "CreationPolicy: {ResourceSignal: "+c.policy+"}", parameters{"Script": c.script})
		result := f.create()
		assert.Equal(t, c.failure == "", result.Completed(), result.Timeline())
		assert.Contains(t, result.Reason, c.failure)
		assert.Contains(t, strings.Join(f.Notes(), "\n"), c.note)
	}
}

// replaceable leaves the provider, whose own replacement is another story, on no group of the policy's.
var replaceable = []string{"  Provider:\n", "  Provider:\n    Condition: Never\n", "  Providers:\n", "  Providers:\n    Condition: Never\n",
	"DependsOn: Providers", "DependsOn: Hosts", "Resources:", "Conditions: {Never: !Equals [a, b]}\nResources:"}

const replacing = "UpdatePolicy: {AutoScalingReplacingUpdate: {WillReplace: true}, AutoScalingRollingUpdate: {}}\n" +
	"    CreationPolicy: {ResourceSignal: {Count: !Ref Size}}"

func TestAReplacingUpdateComesFirstAndKillsInItsCleanup(t *testing.T) {
	f := runningFleet(t, replacing, nil, replaceable...)
	old := f.group()
	_, harm := f.update(parameters{"Size": "3"})
	require.Equal(t, old, f.group())
	require.Contains(t, harm, verdict.Killed)

	result, harm := f.update(newImage)
	f.ok(result)
	assert.NotEqual(t, old, f.group())
	assert.Equal(t, []verdict.Kind{verdict.Killed, verdict.Short}, harm)
	assert.Equal(t, map[string]int{"ami-2": 4}, f.images())
	assert.Regexp(t, `(?s)Received SUCCESS.*CLEANUP_IN_PROGRESS.*Hosts DELETE_COMPLETE`, result.Timeline())
}

func TestAFailedReplacingUpdateLeavesTheOldGroup(t *testing.T) {
	for reason, edits := range map[string][]string{
		"Received 0 SUCCESS":    replaceable,
		"custom-named resource": append([]string{"MinSize: 1", "MinSize: 1\n      AutoScalingGroupName: hosts"}, replaceable...),
	} {
		f := runningFleet(t, replacing, nil, edits...)
		result, harm := f.update(parameters{"Image": "ami-2", "Script": "true"})

		assert.Equal(t, stack.UpdateRollbackComplete, result.Status)
		assert.Contains(t, result.Reason, reason)
		assert.Empty(t, harm)
		assert.Equal(t, map[string]int{"ami-1": 4}, f.images())
	}
}

func TestTheScheduledActionPolicySparesSizesThatTheTemplateKeeps(t *testing.T) {
	for ignore, want := range map[string]int{"true": 6, "false": 4} {
		f := runningFleet(t, "UpdatePolicy: {AutoScalingScheduledAction: {IgnoreUnmodifiedGroupSizeProperties: "+ignore+"}}", draining)
		do[autoscaling.SetDesiredCapacityOutput](f.world, &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: new(f.group()), DesiredCapacity: new(int32(6))})
		f.update(newImage)
		assert.Equal(t, want, f.sizes().Desired)
		f.update(parameters{"Size": "5"})
		assert.Equal(t, 5, f.sizes().Desired)
	}
}

func TestAnInstanceRefreshHarmsOnlyWithoutDraining(t *testing.T) {
	f := runningFleet(t, refresh(""), draining)
	result, harm := f.update(newImage)
	f.ok(result)
	assert.Empty(t, harm)
	assert.Equal(t, map[string]int{"ami-2": 4}, f.images())

	_, harm = runningFleet(t, refresh(""), nil).update(newImage)
	assert.Contains(t, harm, verdict.Killed)
}

func TestAnInstanceRefreshFailsOnProtectedHosts(t *testing.T) {
	f := runningFleet(t, refresh(""), draining, "MinSize: 1", protected)
	result, harm := f.update(newImage)

	assert.Equal(t, stack.UpdateRollbackComplete, result.Status)
	assert.Contains(t, result.Reason, "is protected from scale in")
	assert.InDelta(t, 61, result.Took.Minutes(), 2)
	assert.Empty(t, harm)
}

func TestACancelledUpdateRefreshesBack(t *testing.T) {
	f := runningFleet(t, refresh(""), draining)
	f.Loop.After(5*time.Minute, func() { assert.NoError(t, f.Cancel("s")) })
	result, harm := f.update(newImage)

	assert.Equal(t, stack.UpdateRollbackComplete, result.Status)
	assert.Empty(t, harm)
	assert.Positive(t, f.Compute.Stats().TaskMoves)
	assert.Equal(t, map[string]int{"ami-1": 4}, f.images())
}

func TestAnInvalidPolicyIsRefusedBeforeAnyWrite(t *testing.T) {
	for policy, want := range map[string]string{
		rolling("MaxBatchsize: 2"):                       "Hosts.UpdatePolicy.AutoScalingRollingUpdate.MaxBatchsize: unknown member; did you mean MaxBatchSize?",
		rolling("MaxBatchSize: 0"):                       "MaxBatchSize: must be from 1 to 100, not 0",
		rolling("MaxBatchSize: many"):                    `"many" is not a valid whole number`,
		rolling("PauseTime: 5m"):                         "PauseTime: must be a duration such as PT5M",
		rolling("PauseTime: PT61M"):                      "of at most PT1H",
		rolling("SuspendProcesses: [HealthChecks]"):      "did you mean HealthCheck?",
		refresh("MaxHealthyPercentage: 150"):             "needs a MinHealthyPercentage",
		refresh("CheckpointPercentages: [50, 20]"):       "ascending order",
		refresh("StandbyInstances: Replace"):             "StandbyInstances must be one of",
		"UpdatePolicy: {AutoScalingInstanceRefresh: {}}": "Strategy: is required",
		"UpdatePolicy: {AutoScalingInstanceRefresh: {Strategy: Rolling}, AutoScalingRollingUpdate: {}}": "cannot have both",
		"CreationPolicy: {ResourceSignal: {Timeout: PT13H}}":                                            "of at most PT12H",
	} {
		result := newFleet(t, policy, nil).create()
		assert.Equal(t, stack.Refused, result.Status, policy)
		assert.Contains(t, result.Reason, want)
	}
}
