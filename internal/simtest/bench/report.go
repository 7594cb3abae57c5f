package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// figure is a headline result with the most that it should be.
type figure struct {
	key           string
	value, target float64
}

func (f figure) met() bool { return f.value <= f.target }

// worst returns the highest value of a measure.
func worst(runs []Measurement, measure func(Measurement) float64) (highest float64) {
	for _, m := range runs {
		highest = max(highest, measure(m))
	}
	return highest
}

func only(runs []Measurement, keep func(Measurement) bool) []Measurement {
	return slices.DeleteFunc(slices.Clone(runs), func(m Measurement) bool { return !keep(m) })
}

func quotaShare(m Measurement) float64 { return m.QuotaShare }
func longest(m Measurement) float64    { return m.LongestInvocation }
func callCount(m Measurement) float64  { return float64(m.Calls) }

// figures returns the headline results. One that the plan did not measure is left out.
func (r Report) figures() []figure {
	rolls := only(r.Runs, func(m Measurement) bool { return m.Operation == "roll" })
	figures := []figure{
		{"overhead_ratio", worst(r.Runs, Measurement.Overhead), 1.15},
		{"attach20_ratio", r.AttachMany / r.AttachOne, 3},
		{"moves_per_task", worst(rolls, func(m Measurement) float64 { return m.MovesPerTask }), 1},
		{"max_invocation_s", worst(r.Runs, longest), 20},
		{"max_context_bytes", worst(r.Runs, func(m Measurement) float64 { return float64(m.ContextBytes) }), 8192},
		{"max_ledger_item_bytes", worst(r.Runs, func(m Measurement) float64 { return float64(m.ItemBytes) }), 100_000},
		{"quota_share", worst(r.Runs, quotaShare), 0.5},
		{"snapshot_quota_share", r.Snapshot.QuotaShare, 0.5},
	}
	if growth := r.callsGrowth(); growth > 0 {
		figures = append(figures, figure{"calls_growth", growth, 12})
	}
	if r.Real != nil {
		figures = append(figures, figure{"peak_rss_mb", r.Real.PeakRSS, 96}, figure{"cold_start_ratio", r.Real.ColdStart / r.Real.EmptyColdStart, 1})
	}
	return figures
}

// callsGrowth is the worst ratio of an operation's calls at 1,000 hosts to its calls at 100.
func (r Report) callsGrowth() (growth float64) {
	for _, small := range only(r.Runs, func(m Measurement) bool { return m.Hosts == 100 }) {
		large := only(r.Runs, func(m Measurement) bool {
			return m.Hosts == 1000 && m.Operation == small.Operation && m.Seed == small.Seed
		})
		growth = max(growth, worst(large, callCount)/callCount(small))
	}
	return growth
}

// JSON has each figure under its key, the keys of those that miss their targets, and every run.
func (r Report) JSON() ([]byte, error) {
	missed := []string{}
	all := map[string]any{"details": r}
	for _, f := range r.figures() {
		if all[f.key] = f.value; !f.met() {
			missed = append(missed, f.key)
		}
	}
	all["missed"] = missed
	return json.MarshalIndent(all, "", "  ")
}

// String gives the report as tables.
func (r Report) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { fmt.Fprintf(table, format+"\n", args...) }
	row("Simulated time; %d tasks a host; the worst seed in each column.\n", tasksPerHost)
	row("hosts\tservices\toperation\ttook\tfloor\tratio\tcalls\tquota share\tlongest invocation")
	for _, runs := range bySeed(slices.Concat(r.Runs, r.ExtraRuns)) {
		m := slowest(runs)
		row("%d\t%d\t%s\t%.0f s\t%.0f s\t%.2f\t%.0f\t%.2f\t%.1f s", m.Hosts, m.Services, m.Operation, m.Took, m.Floor, m.Overhead(),
			worst(runs, callCount), worst(runs, quotaShare), worst(runs, longest))
	}
	row("\nOne association takes %.0f s, and %d at once %.0f s.", r.AttachOne, manyStacks, r.AttachMany)
	row("%s", r.Snapshot)
	if r.Real != nil {
		row("On this machine the function starts in %.1f ms, and the empty handler in %.1f ms.", r.Real.ColdStart, r.Real.EmptyColdStart)
	}
	row("\nbaseline (a model)\ttook\ttasks killed")
	row("%d associations, one locked put each\t%.0f s\t", manyStacks, r.Models.LockedPuts)
	for _, m := range r.Models.BySize {
		row("roll of %d hosts, one at a time\t%.0f s\t", m.Hosts, m.RollOneByOne)
		row("delete of %d hosts without draining\t%.0f s\t%d", m.Hosts, m.DeleteUndrained, m.TasksKilled)
	}
	row("\nkey\tvalue\tat most\t")
	for _, f := range r.figures() {
		row("%s\t%v\t%v\t%s", f.key, math.Round(f.value*1000)/1000, f.target, map[bool]string{true: "met", false: "MISSED"}[f.met()])
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return text.String()
}

// Profiles gives the phases and the calls of each operation's slowest run.
func (r Report) Profiles() string {
	var text strings.Builder
	for _, runs := range bySeed(slices.Concat(r.Runs, r.ExtraRuns)) {
		m := slowest(runs)
		fmt.Fprintf(&text, "%s of %d hosts and %d services, seed %d: %.0f s\n", m.Operation, m.Hosts, m.Services, m.Seed, m.Took)
		for _, phase := range m.Profile {
			fmt.Fprintf(&text, "  from %4.0f s %5d calls  %s\n", phase.From, phase.Calls, phase.Message)
		}
		for _, action := range slices.Sorted(maps.Keys(m.CallsByAction)) {
			fmt.Fprintf(&text, "  %17d calls  %s\n", m.CallsByAction[action], action)
		}
	}
	return text.String()
}

// bySeed gathers the neighbouring runs that differ only in their seed.
func bySeed(runs []Measurement) [][]Measurement {
	var sets [][]Measurement
	for i, m := range runs {
		if i == 0 || m.Operation != runs[i-1].Operation || m.Size != runs[i-1].Size {
			sets = append(sets, nil)
		}
		sets[len(sets)-1] = append(sets[len(sets)-1], m)
	}
	return sets
}

func slowest(runs []Measurement) Measurement {
	return slices.MaxFunc(runs, func(a, b Measurement) int { return cmp.Compare(a.Took, b.Took) })
}
