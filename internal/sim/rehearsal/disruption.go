package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/compute"
)

// The times of the faults that act during a run. Neither takes more than half of it, so that what follows is seen too.
const (
	spotWarning = 10 * time.Minute
	outageTime  = 30 * time.Minute
	shortestRun = 10 * time.Minute
)

// disrupt starts the faults of the time at rest, and notes what each does.
func (t *trial) disrupt() {
	if t.Faults.has(spotRebalance) {
		t.Notes = append(t.Notes, t.takeSpotHost(min(spotWarning, t.RunFor/2)))
	}
	if t.Faults.has(zoneOutage) {
		t.Notes = append(t.Notes, t.failZone(min(outageTime, t.RunFor/2)))
	}
}

func (t *trial) runningHosts() []compute.Host {
	return slices.DeleteFunc(t.Compute.CountedHosts(), func(h compute.Host) bool { return !h.Running || h.Lifecycle != "InService" })
}

// takeSpotHost picks the one with the most tasks.
func (t *trial) takeSpotHost(warning time.Duration) string {
	hosts := t.runningHosts()
	slices.SortStableFunc(hosts, func(a, b compute.Host) int { return cmp.Compare(b.Tasks, a.Tasks) })
	for _, h := range hosts {
		if t.Compute.RecommendRebalance(h.InstanceID) == nil {
			t.Loop.After(warning, func() { _ = t.Compute.InterruptSpot(h.InstanceID) }) // Its group may have replaced it.
			return fmt.Sprintf("--fault %s: %s of %s got a rebalance recommendation as the run began and, if it still ran, "+
				"its interruption notice %.0f minutes later.", spotRebalance, h.InstanceID, h.Group, warning.Minutes())
		}
	}
	return "--fault " + spotRebalance + " did nothing: there was no Spot host."
}

// failZone picks the one with the most tasks, or else with the most hosts.
func (t *trial) failZone(length time.Duration) string {
	tasks, hosts := map[string]int{}, map[string]int{}
	for _, h := range t.runningHosts() {
		tasks[h.Zone] += h.Tasks
		hosts[h.Zone]++
	}
	if len(hosts) == 0 {
		return "--fault " + zoneOutage + " did nothing: there was no host."
	}
	zone := slices.MaxFunc(slices.Sorted(maps.Keys(hosts)), func(a, b string) int {
		return cmp.Or(cmp.Compare(tasks[a], tasks[b]), cmp.Compare(hosts[a], hosts[b]))
	})
	t.Compute.FailZone(zone, length)
	return fmt.Sprintf("--fault %s: %s failed for the first %.0f minutes of the run. ECS keeps the registrations of its hosts, "+
		"and cannot delete a cluster that still has one.", zoneOutage, zone, length.Minutes())
}
