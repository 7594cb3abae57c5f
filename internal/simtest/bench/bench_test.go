package bench

import (
	"encoding/json"
	"go/build"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func TestSmallestSize(t *testing.T) {
	size := Size{Hosts: 10, Services: 5}
	report, err := Plan{Sizes: []Size{size}, Seeds: 1}.Run(t.Context())
	require.NoError(t, err)

	require.Len(t, report.Runs, 4)
	moves := map[string]float64{"roll": 1, "delete": 1}
	// The floor has no canary: one more move of tasks, and the minute for which they must then be stable.
	canary := map[string]float64{"roll": (path{Latencies: compute.DefaultLatencies()}.move() + time.Minute).Seconds()}
	for _, m := range report.Runs {
		assert.Greater(t, m.Took, m.Floor, "%s beats its floor", m.Operation)
		assert.Less(t, m.Took, 2*m.Floor+canary[m.Operation], m.Operation)
		assert.Equal(t, moves[m.Operation], m.MovesPerTask, m.Operation)
		for _, measure := range []float64{m.QuotaShare, m.LongestInvocation, float64(m.ContextBytes), float64(m.ItemBytes)} {
			assert.Positive(t, measure, m.Operation)
		}
		profiled := 0
		for _, phase := range m.Profile {
			profiled += phase.Calls
		}
		assert.Equal(t, m.Calls, profiled, "the gateway and the runner count %s differently", m.Operation)
	}
	busy := compute.DefaultLatencies().ClusterBusy.Seconds()
	assert.Greater(t, report.AttachOne, busy)
	assert.InDelta(t, manyStacks*busy, report.Models.LockedPuts, manyStacks)
	assert.Equal(t, size.tasks(), report.Models.BySize[0].TasksKilled)

	assert.Positive(t, report.Snapshot.QuotaShare)
	assert.Greater(t, report.Snapshot.Bytes, 100*size.tasks())

	text, err := report.JSON()
	require.NoError(t, err)
	var keys map[string]any
	require.NoError(t, json.Unmarshal(text, &keys))
	assert.Equal(t, 1.0, keys["moves_per_task"])
	assert.NotContains(t, keys, "peak_rss_mb", "what was not measured is not reported")
	assert.NotContains(t, keys, "calls_growth")
}

func TestFloorsFollowLatenciesAndRateLimits(t *testing.T) {
	small := path{compute.DefaultLatencies(), Size{Hosts: 10, Services: 5}}
	assert.Equal(t, 90800*time.Millisecond, small.create())
	assert.Equal(t, 160650*time.Millisecond, small.roll())
	assert.Equal(t, 246450*time.Millisecond, small.replace())
	assert.Equal(t, 135650*time.Millisecond, small.delete())

	large := path{small.Latencies, Size{Hosts: 1000, Services: 5}}
	assert.Equal(t, 5*time.Second, large.roll()-small.roll(), "100 of the 200 DescribeTasks calls wait for the bucket")

	small.TaskStop += time.Minute
	assert.Equal(t, 220650*time.Millisecond, small.roll())
}

func TestQuotaShareIsTheWorstMinute(t *testing.T) {
	var m meter
	read := func(operation string, second, times int) {
		for range times {
			m.called(&cloud.Call{Principal: cloud.Principal{Product: true}, Service: "ecs", Operation: operation, At: time.Unix(int64(second), 0)})
		}
	}
	read("ListTasks", 0, 100)
	read("ListTasks", 50, 300)
	read("DescribeServices", 60, 500)
	read("DescribeTasks", 70, 300)
	assert.Equal(t, 0.5, m.quotaShare())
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

func TestAMissIsReported(t *testing.T) {
	report := Report{AttachOne: 30, AttachMany: 60, Runs: []Measurement{
		{Operation: "roll", Size: Size{Hosts: 100}, Took: 110, Floor: 100, Calls: 100},
		{Operation: "roll", Size: Size{Hosts: 1000}, Took: 120, Floor: 100, Calls: 1300},
	}}
	text, err := report.JSON()
	require.NoError(t, err)
	var got struct{ Missed []string }
	require.NoError(t, json.Unmarshal(text, &got))
	assert.Equal(t, []string{"overhead_ratio", "calls_growth"}, got.Missed)
	assert.Regexp(t, `overhead_ratio +1.2 +1.15 +MISSED`, report.String())
}
