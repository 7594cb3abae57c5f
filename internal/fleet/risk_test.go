package fleet

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/fleet/packing"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "500") != nil {
		os.Exit(2)
	}
	m.Run()
}

var zones = []string{"a", "b", "c"}

// drawGroup returns a group in two or three zones, with hosts in any of the three.
func drawGroup(t *rapid.T) *group.Live {
	g := &group.Live{Name: "blue", Max: 20}
	g.AvailabilityZones = zones[:rapid.IntRange(2, 3).Draw(t, "zones")]
	for i := range rapid.IntRange(1, 12).Draw(t, "hosts") {
		g.Instances = append(g.Instances, astypes.Instance{
			InstanceId: new(fmt.Sprintf("i-%02d", i)), AvailabilityZone: new(rapid.SampledFrom(zones).Draw(t, "zone")),
			ProtectedFromScaleIn: new(rapid.Bool().Draw(t, "protected")), LifecycleState: astypes.LifecycleStateInService,
		})
	}
	g.Desired = rapid.Int32Range(0, group.Count(g.Instances)).Draw(t, "desired")
	return g
}

func drawChange(t *rapid.T, g *group.Live) Change {
	ids := group.IDs(g.Instances)
	return rapid.SampledFrom([]Change{
		resize{desired: new(rapid.Int32Range(0, 12).Draw(t, "size"))}, resize{max: new(rapid.Int32Range(0, 12).Draw(t, "max"))},
		Unprotect{Instances: g.WithProtection(true)}, resume{processes: []string{group.Rebalance}}, removeHosts{ids: ids[:1]},
		Configure{Settings: autoscaling.UpdateAutoScalingGroupInput{AvailabilityZones: []string{"z"}}}, endPool{warm: g.Instances}, DeleteGroup{},
	}).Draw(t, "change")
}

func refuses(view *View, change Change) bool { return refusalOf("", AtRisk(view, change)) != nil }

func TestLessEvidenceNeverAllowsMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGroup(t)
		change := drawChange(t, g)
		more := &View{Group: g, Idle: map[string]bool{}, ManagedDraining: rapid.Bool().Draw(t, "drains")}
		less := &View{Group: g, Idle: map[string]bool{}, ManagedDraining: more.ManagedDraining && rapid.Bool().Draw(t, "read")}
		for _, id := range group.IDs(g.Instances) {
			more.Idle[id] = rapid.Bool().Draw(t, "idle")
			less.Idle[id] = more.Idle[id] && rapid.Bool().Draw(t, "read")
		}
		require.True(t, refuses(less, change) || !refuses(more, change))
	})
}

// Auto Scaling takes any unprotected host while it has more than it desires.
func TestNoAllowedChangeLetsAutoScalingTakeABusyHost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGroup(t)
		view := &View{Group: g, Idle: map[string]bool{}}
		for _, id := range group.IDs(g.Instances) {
			view.Idle[id] = rapid.Bool().Draw(t, "idle")
		}
		size, hosts := rapid.Int32Range(0, g.Desired).Draw(t, "size"), group.Count(g.Instances)
		exposed := len(g.WithProtection(false)) > 0
		require.Equal(t, size < g.Desired && exposed, refuses(view, resize{desired: &size}))
		require.Equal(t, size < g.Desired && exposed, refuses(view, resize{max: &size}))
		if hosts > g.Desired {
			require.Equal(t, len(view.busy(g.WithProtection(true))) > 0, refuses(view, Unprotect{Instances: g.WithProtection(true)}))
		}
	})
}

func TestADrainNeedsWholeAndFreshEvidenceOfItsOwnHosts(t *testing.T) {
	now, change := time.Unix(1e9, 0), DrainHosts{Hosts: []string{"i-1"}, Waived: true}
	read := func(id string, age time.Duration, whole bool) *View {
		return &View{Taken: now, Workload: &Workload{Hosts: map[string]string{id: ""}, Seen: now.Add(-age), Complete: whole}}
	}
	assert.False(t, refuses(read("i-1", time.Second, true), change))
	for name, view := range map[string]*View{
		"unread": {Taken: now}, "partial": read("i-1", 0, false), "old": read("i-1", time.Hour, true), "of another": read("i-2", 0, true),
	} {
		assert.True(t, refuses(view, change), name)
	}
}

func TestAWaiverDoesNotCoverAnUpgradeThatCannotFit(t *testing.T) {
	view := &View{
		Workload: &Workload{Complete: true},
		Demand:   []packing.Demand{{Count: 1, Services: []string{"web"}}},
	}
	assert.True(t, refuses(view, DrainHosts{}))
	assert.False(t, refuses(view, DrainHosts{Waived: true}))
	assert.True(t, refuses(view, DrainHosts{Waived: true, Upgrade: true}))
	assert.Equal(t, []string{"web"}, AtRisk(view, DrainHosts{})[0].Services)
}

func TestAPaceKeepsItsSurgeAndItsSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, percent := rapid.Int32Range(0, 60).Draw(t, "size"), rapid.SampledFrom([]int32{0, 1, 25, 50, 100}).Draw(t, "surge")
		serving := rapid.Int32Range(1, 60).Draw(t, "serving")
		old := rapid.Int32Range(1, serving).Draw(t, "outdated")
		p := NewPace(size, serving, old, percent, rapid.Int32Range(0, 9).Draw(t, "batch"))
		batches := p.Batches(old)
		for ; old > 0; batches-- {
			ready, batch := p.Ready(old), p.Batch(old)
			require.LessOrEqual(t, ready+old, max(size, serving)+p.Surge)
			require.True(t, batch >= 1 && batch <= old && (p.MaxBatch == 0 || batch <= p.MaxBatch))
			if percent > 0 {
				require.GreaterOrEqual(t, ready+old-batch, size, "with a surge the group never drops below its size")
			}
			old -= batch
		}
		require.Zero(t, batches)
		require.Equal(t, size, p.Ready(0))
	})
}

func drawLoads(t *rapid.T, g *group.Live) Loads {
	loads := Loads{hosts: map[string]*Host{}, daemons: make([]string, rapid.IntRange(0, 2).Draw(t, "daemons"))}
	for _, id := range group.IDs(g.Instances) {
		loads.hosts[id] = &Host{ContainerInstance: types.ContainerInstance{RunningTasksCount: rapid.Int32Range(0, 4).Draw(t, "load")}}
	}
	return loads
}

func TestACanaryIsAFewBusyHosts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGroup(t)
		loads, n, canary := drawLoads(t, g), rapid.Int32Range(1, 12).Draw(t, "batch"), rapid.Int32Range(0, 4).Draw(t, "canary")
		wave := loads.Wave(g.Instances, g.Instances, n, Canary{canary, canary})
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(wave))), len(wave))
		switch {
		case canary == 0:
			require.Equal(t, min(n, group.Count(g.Instances)), group.Count(wave))
		case loads.Busy() > 0:
			require.Equal(t, min(n, canary, loads.Busy()), group.Count(wave))
			require.False(t, slices.ContainsFunc(wave, func(id string) bool { return loads.hosts[id].seemsIdle(loads.daemons) }))
		default:
			require.NotEmpty(t, wave)
		}
	})
}

func TestLaunchingAndThenDrainingLeavesZonesEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGroup(t)
		g.AvailabilityZones = zones
		size := rapid.Int32Range(1, group.Count(g.Instances)).Draw(t, "size")
		counts, _ := zoneCounts(g)
		launches := launchesToEven(counts, size)
		require.True(t, launches == 0 || uneven(g))
		for i := range launches {
			in := func(zone string) int {
				return len(slices.DeleteFunc(g.Serving(), func(i astypes.Instance) bool { return *i.AvailabilityZone != zone }))
			}
			emptiest := slices.MinFunc(zones, func(a, b string) int { return in(a) - in(b) })
			g.Instances = append(g.Instances, astypes.Instance{InstanceId: new(fmt.Sprint("i-new", i)), AvailabilityZone: &emptiest})
		}
		gone := drawLoads(t, g).Wave(g.Instances, g.Instances, group.Count(g.Instances)-size, Canary{})
		g.Instances = slices.DeleteFunc(g.Instances, func(i astypes.Instance) bool { return slices.Contains(gone, *i.InstanceId) })
		require.False(t, uneven(g))
	})
}

func TestARollbackAimsAtTheSizeThatItsUpdateFound(t *testing.T) {
	size := func(t *rapid.T, name string, least, most int32) int32 {
		return rapid.Int32Range(least, most).Draw(t, name)
	}
	rapid.Check(t, func(t *rapid.T) {
		found, managed := size(t, "found", 0, 40), rapid.Bool().Draw(t, "managed")
		forward := Sizes{Desired: found, Min: size(t, "min", 0, 40), Managed: managed, Asked: rapid.Ptr(rapid.Int32Range(0, 60), true).Draw(t, "asked")}
		forward.Max = size(t, "max", forward.Min, 60)
		plan, _ := forward.Plan()
		require.True(t, forward.Min <= plan.Target && plan.Target <= forward.Max)
		require.True(t, !managed || plan.Target >= min(found, forward.Max), "under managed scaling only MaxSize lowers the size")

		back := Sizes{
			Desired: size(t, "meanwhile", 0, 80), Min: size(t, "old min", 0, found), Max: size(t, "old max", found, 60), Managed: managed,
			Asked: rapid.Ptr(rapid.Int32Range(0, 60), true).Draw(t, "asked before"), Reverting: true, Rollback: true, Held: rapid.Bool().Draw(t, "held"),
		}
		if plan.Moved = true; rapid.Bool().Draw(t, "finished") {
			back.Found = &plan.Before
		} else {
			back.Earlier = plan
		}
		again, _ := back.Plan()
		require.Equal(t, found, again.Hosts())

		again.Tasks = int(size(t, "tasks", 1, 500))
		require.Equal(t, found, again.Needed(found, size(t, "busy", 0, 80), again.Tasks, true), "the same tasks on more hosts need no more")
	})
}

func TestFailuresAreToldByWhenAndHowSoonTheyCame(t *testing.T) {
	began := time.Unix(1e9, 0)
	task := func(code types.TaskStopCode, made, lived time.Duration) types.Task {
		at := began.Add(made)
		return types.Task{StopCode: code, CreatedAt: &at, StartedAt: &at, StoppedAt: new(at.Add(lived))}
	}
	const exited = types.TaskStopCodeEssentialContainerExited
	unhealthy := task(types.TaskStopCodeServiceSchedulerInitiated, time.Minute, time.Minute)
	unhealthy.StoppedReason = new("Task failed ELB health checks in (target-group web)")
	f := countFailures([]types.Task{
		task(exited, -time.Hour, time.Second), task(exited, -2*time.Minute, time.Second), task(exited, -9*time.Minute, 8*time.Minute),
		task(types.TaskStopCodeServiceSchedulerInitiated, time.Second, time.Second), task(exited, time.Second, 10*time.Minute),
		task(exited, time.Second, 30*time.Second), unhealthy,
	}, began, began, 2*time.Minute)
	assert.Equal(t, failures{before: 2, earlyBefore: 1, lately: true, since: 2, last: unhealthy}, f)
}

func TestAWorkloadLastsAsLongAsItTookToReadWithinBounds(t *testing.T) {
	for took, life := range map[time.Duration]time.Duration{time.Second: time.Minute, 3 * time.Minute: 3 * time.Minute, time.Hour: 5 * time.Minute} {
		began := time.Unix(1e9, 0)
		w := &Workload{Began: began, Seen: began.Add(took), Complete: true}
		assert.True(t, w.covers(nil, w.Seen.Add(life-time.Second)), took)
		assert.False(t, w.covers(nil, w.Seen.Add(life)), took)
	}
}
