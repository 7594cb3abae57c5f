package bench

import (
	"encoding/json"
	"errors"
	"go/build"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func keysOf(t *testing.T, report Report) (keys map[string]any) {
	text, err := report.JSON()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &keys))
	return keys
}

func TestCasesThatRunSideBySideDoNotAffectEachOther(t *testing.T) {
	c := Case{Operation: roll, Size: Size{Hosts: 2, Services: 1, TasksPerHost: 2}, NoWaits: true, Seed: 1}
	var runs [2]Measurement
	require.NoError(t, inParallel([]func() error{
		func() (err error) { runs[0], err = c.Measure(); return err },
		func() (err error) { runs[1], err = c.Measure(); return err },
	}))
	assert.Positive(t, runs[0].Calls)
	assert.Equal(t, runs[0].CallsByAction, runs[1].CallsByAction)
}

func TestASmallPlan(t *testing.T) {
	if testing.Short() {
		t.Skip("plays every operation, and every setting of the native group")
	}
	size := Size{Hosts: 4, Services: 2, TasksPerHost: 4}
	plan := Plan{Peers: size, Snapshot: size, Stewarded: 3, AttachSeeds: 1}
	for _, operation := range []string{create, roll, replace, remove} {
		plan.Cases = append(plan.Cases,
			Case{Operation: operation, Size: size, Seed: 1},
			Case{Operation: operation, Size: Size{Hosts: 4, Services: 2, TasksPerHost: 4, Daemons: 2, Standalone: 3, Pools: 2}, NoWaits: true, Seed: 1})
	}
	report, err := plan.Run(t.Context())
	require.NoError(t, err)

	for _, m := range report.Runs {
		assert.Greater(t, m.Took, m.Floor, "%s beats its floor", m.Case)
		assert.Less(t, m.Took, 3*m.Floor, m.Case)
		for _, measure := range []float64{m.QuotaShare, m.LongestInvocation, float64(m.ContextBytes), float64(m.ItemBytes)} {
			assert.Positive(t, measure, m.Case)
		}
		if m.Pools > 1 {
			continue
		}
		assert.Equal(t, m.Operation != create, m.MovesPerTask >= 1, m.Case)
		profiled := 0
		for _, phase := range m.Phases {
			profiled += phase.Calls
		}
		assert.Equal(t, m.Calls, profiled, "the gateway and the runner count %s differently", m.Case)
	}
	assert.Greater(t, report.Attach[0].One, compute.DefaultLatencies().ClusterBusy.Seconds())
	assert.Greater(t, report.Snapshot.Bytes, 100*size.tasks())
	assert.InDelta(t, 60, report.Steward.GapAtRest, 30)
	assert.InDelta(t, 60, report.Steward.LongestGap, 30)
	assert.Greater(t, report.Steward.ScaleIn, 120.0)

	own, native := report.Peers.Tried[0], report.Peers.fastest(func(p Peer) bool { return p.Way != ours })
	assert.Equal(t, "UPDATE_ROLLBACK_COMPLETE", own.Crashing.Status)
	assert.Zero(t, own.Crashing.Broken)
	assert.Equal(t, "UPDATE_COMPLETE", native.Crashing.Status)
	assert.Equal(t, size.Services, native.Crashing.Broken)

	keys := keysOf(t, report)
	assert.Equal(t, 4.0, keys["max_hosts"])
	assert.Equal(t, report.Peers.Tried[1].Good.Took/native.Good.Took, keys["roll_over_native"])
	assert.NotContains(t, keys, "peak_rss_mb", "what was not measured is not reported")
	assert.NotContains(t, keys, "calls_growth")
}

func TestTheFullPlanKeepsWithinECSsQuotas(t *testing.T) {
	for _, c := range FullPlan().Cases {
		require.NoError(t, c.check(), c)
		assert.LessOrEqual(t, c.peakHosts(), clusterHosts, c)
	}
	for cause, c := range map[string]Case{
		"5000 hosts, not 5001":    {Operation: create, Size: Size{Hosts: 5001}},
		"daemons included":        {Operation: roll, Size: Size{Hosts: 1000, Services: 5000, Daemons: 2}},
		"cannot have 40000 tasks": {Operation: roll, Size: Size{Hosts: 2000, Services: 5, TasksPerHost: 20}},
		"20 providers":            {Operation: replace, Size: Size{Hosts: 20, Services: 20, Pools: 20}},
		"too few":                 {Operation: remove, Size: Size{Hosts: 5000, Services: 5}},
		"none of the operations":  {Operation: "shrink"},
	} {
		_, err := c.Measure()
		assert.ErrorContains(t, err, cause)
	}
}

func TestFloors(t *testing.T) {
	small, busy := Size{Hosts: 10, Services: 5}, Size{Hosts: 4000, Services: 5, Daemons: 2, Standalone: 7000}
	for _, test := range []struct {
		Case
		floor, fair float64
	}{
		{Case{Operation: create, Size: small}, 90, 90},
		{Case{Operation: create, Size: busy}, 90 + 35, 90 + 35},
		{Case{Operation: roll, Size: small, NoWaits: true}, 90 + 70, 90 + 70},
		{Case{Operation: roll, Size: small}, 90 + 95 + 95, 90 + 95 + 95},
		{Case{Operation: roll, Size: Size{Hosts: 5000, Services: 5}, NoWaits: true}, 10 * (70.7 + 90), 10 * (70.7 + 90)},
		{Case{Operation: replace, Size: small, NoWaits: true}, 90 + 70 + 65, 90 + 70 + 65},
		{Case{Operation: replace, Size: small}, 90.6 + 95 + 95 + 65, 90.6 + 95 + 95 + 65},
		{Case{Operation: replace, Size: Size{Hosts: 1000, Services: 5000}, NoWaits: true}, 31 + 990 + 90 + 65, 31 + 33*60 + 90 + 65},
		{Case{Operation: remove, Size: small, NoWaits: true}, 70 + 65, 70 + 65},
		{Case{Operation: remove, Size: small}, 95 + 65, 95 + 65},
		{Case{Operation: remove, Size: busy}, 7300.0/40 + 30 + 65, 6*60 + 100.0/40 + 30 + 65},
	} {
		test.Size = test.complete()
		bounds := boundsOf(test.Case, compute.DefaultLatencies())
		assert.InDelta(t, test.floor, bounds.Floor, 1.5, test.Case)
		assert.InDelta(t, test.fair, bounds.FairFloor, 1.5, test.Case)
		assert.Equal(t, test.fair > test.floor, bounds.HeldBy != "", test.Case)
	}
}

func TestQuotaShareIsTheWorstMinuteOfAnyOfECSsBuckets(t *testing.T) {
	m := newMeter(0)
	calls := func(service, operation string, second, times int, err error) {
		for range times {
			m.called(&cloud.Call{Principal: cloud.Principal{Product: true}, Service: service, Operation: operation, At: time.Unix(int64(second), 0)}, err)
		}
	}
	calls("ecs", "ListTasks", 0, 100, nil)
	calls("ecs", "ListTasks", 50, 300, nil)
	calls("ecs", "DescribeServices", 60, 500, nil)
	calls("ecs", "DescribeTasks", 70, 300, nil)
	calls("autoscaling", "DescribeAutoScalingGroups", 70, 600, nil)
	assert.Equal(t, 0.5, m.usage().QuotaShare)
	calls("ecs", "UpdateService", 80, 240, errors.New("throttled"))
	assert.Equal(t, 0.8, m.usage().QuotaShare)
	assert.Equal(t, 240, m.usage().Errors)
}

func TestTheEmptyHandlerHasTheSameClients(t *testing.T) {
	clients := func(folder string) []string {
		pkg, err := build.ImportDir(folder, 0)
		require.NoError(t, err)
		return slices.DeleteFunc(pkg.Imports, func(path string) bool { return !strings.Contains(path, "aws-sdk-go-v2/service/") })
	}
	ours := clients("../../awsapi")
	assert.NotEmpty(t, ours)
	assert.Equal(t, ours, clients("../../tools/bench/empty"))
}

func TestTheManualHasAPlaceForEveryBlock(t *testing.T) {
	var manual string
	for _, path := range []string{"../../../README.md", "../../../docs/performance.md"} {
		page, err := os.ReadFile(path)
		require.NoError(t, err)
		manual += string(page)
	}
	report := Report{Steward: Steward{Resources: 1234}}
	refreshed, err := report.Refresh(manual)
	require.NoError(t, err)
	for _, b := range report.blocks() {
		begin, end := b.markers()
		assert.Equal(t, 1, strings.Count(refreshed, begin+"\n"+b.text+"\n"+end), b.name)
	}
	assert.Contains(t, refreshed, "## Floors")

	_, err = report.Refresh(strings.Replace(manual, "END steward", "", 1))
	assert.ErrorContains(t, err, "END steward")
}

func TestMissesAndFailuresAreReported(t *testing.T) {
	var report Report
	for _, operation := range []string{create, roll, replace, remove} {
		for hosts, calls := range map[int]int{250: 100, 2500: 1300} {
			report.Runs = append(report.Runs, Measurement{
				Case: Case{Operation: operation, Size: Size{Hosts: hosts}}, Took: 120, Bounds: Bounds{Floor: 100, FairFloor: 110}, Usage: Usage{Calls: calls},
			})
		}
	}
	keys := keysOf(t, report)
	assert.Equal(t, 2500.0, keys["max_hosts"], "the create is no larger")
	assert.Equal(t, []any{"max_hosts", "overhead_ratio", "calls_growth"}, keys["missed"])
	assert.Regexp(t, `overhead_ratio.*\| 1.2 +\| 1.15 +\| \*\*Missed`, report.String())

	report.Runs = append(report.Runs, Measurement{Case: Case{Operation: roll, Size: Size{Hosts: 1000}}, Failure: "it did harm"})
	assert.Equal(t, 250.0, keysOf(t, report)["max_hosts"])
	assert.Contains(t, report.String(), "**Failed**")
}
