package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// figure is a headline result with its target, which is the most that it should be unless atLeast is set.
type figure struct {
	key, measure  string
	value, target float64
	atLeast       bool
	// where is the case that gave the value.
	where string
}

// met is true of a figure that has no target.
func (f figure) met() bool {
	if f.atLeast {
		return f.value >= f.target
	}
	return f.target == 0 || f.value <= f.target
}

func only(runs []Measurement, keep func(Measurement) bool) []Measurement {
	return slices.DeleteFunc(slices.Clone(runs), func(m Measurement) bool { return !keep(m) })
}

// worst returns the highest value of a measure, and where that was.
func worst(runs []Measurement, measure func(Measurement) float64) (highest float64, where string) {
	for _, m := range runs {
		if value := measure(m); value > highest {
			highest, where = value, m.label()
		}
	}
	return highest, where
}

func callCount(m Measurement) float64    { return float64(m.Calls) }
func errorCount(m Measurement) float64   { return float64(m.Errors) }
func movesPerTask(m Measurement) float64 { return m.MovesPerTask }
func quotaShare(m Measurement) float64   { return m.QuotaShare }

// figures returns the headline results. One that was not measured is left out.
func (r Report) figures() []figure {
	var figures []figure
	add := func(key, measure string, target, value float64, where string) {
		if value > 0 {
			figures = append(figures, figure{key: key, measure: measure, value: value, target: target, where: where})
		}
	}
	of := func(runs []Measurement, key, text string, target float64, measure func(Measurement) float64) {
		value, where := worst(runs, measure)
		add(key, text, target, value, where)
	}
	figures = append(figures, figure{
		key: "max_hosts", measure: "Largest cluster in which every operation succeeds", value: float64(r.maxHosts()), target: clusterHosts, atLeast: true,
	})
	of(r.Runs, "overhead_ratio", "Time over the floor", 1.15, Measurement.overhead)
	of(r.Runs, "half_quota_ratio", "Time over the floor at half the quota", 1.15, Measurement.fairOverhead)
	add("roll_over_native", "Our roll with the waits off, over the fastest harmless native one", 1, r.Peers.overNative(func(Peer) bool { return true }), "")
	add("roll_over_native_defaults", "The same, with both at their defaults", 0, r.Peers.overNative(func(p Peer) bool { return p.Setting == "" }), "")
	of(only(r.Runs, func(m Measurement) bool { return m.Hosts >= 100 }), "moves_per_task", "Tasks started over tasks running, from 100 hosts up", 1.05, movesPerTask)
	if len(r.Attach) > 0 {
		a := slices.MaxFunc(r.Attach, func(a, b Attach) int { return cmp.Compare(a.ratio(), b.ratio()) })
		add("attach20_ratio", "20 associations at once over one", 2.5, a.ratio(), fmt.Sprintf("%.0f s over %.0f s", a.Many, a.One))
	}
	share, where := r.quotaShare()
	add("quota_share", "The account's calls to one of ECS's buckets in any minute, over its refill", fairShare, share, where)
	of(r.Runs, "calls_growth", "Calls over those for a tenth of the hosts", 12, r.callsGrowth)
	of(r.Runs, "max_invocation_s", "Longest invocation of a handler, API latency included", 20, func(m Measurement) float64 { return m.LongestInvocation })
	of(r.Runs, "max_context_bytes", "Largest callback context", 8192, func(m Measurement) float64 { return float64(m.ContextBytes) })
	of(r.Runs, "max_ledger_item_bytes", "Largest ledger item", 100_000, func(m Measurement) float64 { return float64(m.ItemBytes) })
	add("steward_visit_s", "Longest that the steward leaves a group unread, at rest", 180, r.Steward.GapAtRest, number(r.Steward.Resources)+" groups")
	add("steward_visit_busy_s", "The same, while all groups scale in at once", 180, r.Steward.LongestGap, number(r.Steward.Resources)+" groups")
	add("peak_rss_mb", "Memory of the real `bootstrap`", 128, r.Memory.PeakRSS, Case{Operation: remove, Size: r.Memory.Size}.label())
	c := r.ColdStart
	add("cold_start_ratio", "Start to first answer, over an empty handler's", 1.5, c.Function/c.Empty, fmt.Sprintf("%.1f ms over %.1f ms", c.Function, c.Empty))
	return figures
}

// maxHosts is the most hosts that the cluster held in a run of every operation, with no failure at that size or below.
func (r Report) maxHosts() int {
	smallestFailure, largest := clusterHosts+1, map[string]int{}
	for _, m := range only(r.Runs, func(m Measurement) bool { return m.Failure != "" }) {
		smallestFailure = min(smallestFailure, m.peakHosts())
	}
	for _, m := range only(r.Runs, func(m Measurement) bool { return m.peakHosts() < smallestFailure }) {
		largest[m.Operation] = max(largest[m.Operation], m.peakHosts())
	}
	return min(largest[create], largest[roll], largest[replace], largest[remove])
}

func (r Report) quotaShare() (share float64, where string) {
	share, where = worst(r.Runs, quotaShare)
	consider := func(u Usage, name string) {
		if u.QuotaShare > share {
			share, where = u.QuotaShare, name
		}
	}
	for _, a := range r.Attach {
		consider(a.Usage, "20 associations")
	}
	consider(r.Steward.Usage, "the steward")
	consider(r.Snapshot.Usage, "a snapshot")
	return share, where
}

// callsGrowth is 0 for a run that has none like it with a tenth of the hosts.
func (r Report) callsGrowth(large Measurement) float64 {
	small := large.Case
	small.Size = small.tenth()
	if i := slices.IndexFunc(r.Runs, func(m Measurement) bool { return m.Case == small }); i >= 0 {
		return callCount(large) / max(callCount(r.Runs[i]), 1)
	}
	return 0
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
