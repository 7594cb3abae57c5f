package history

import (
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// place is a provider's place in a cluster. The zero value is outside it.
type place struct {
	attached, inDefault bool
	share               compute.Share
}

func (w *world) placesIn(cluster string) map[string]place {
	places, defaults := map[string]place{}, w.Compute.DefaultStrategy(cluster)
	for _, name := range w.Compute.Providers(cluster) {
		share, inDefault := defaults[name]
		places[name] = place{true, inDefault, share}
	}
	return places
}

// judgePut lets a put of ours change only the places of teams that are at work.
func (w *world) judgePut(cluster string, by cloud.Principal) {
	before, after := w.places[cluster], w.placesIn(cluster)
	w.places[cluster] = after
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		finished := by.Name == "steward" && !after[name].attached && w.dropped(name)
		if by.Product && before[name] != after[name] && !finished && !w.mayChange(name) {
			w.broken(NoAssociationLost, "%s changed %s in %s from %+v to %+v", by.Name, name, cluster, before[name], after[name])
		}
	}
	w.checkPlaces()
}

// dropped reports whether a cleanup has given up on the provider, or on its place in a cluster.
func (w *world) dropped(provider string) bool {
	return slices.ContainsFunc(w.report.Results, func(r stack.Result) bool {
		return slices.ContainsFunc(r.Leaked, func(leak stack.Resource) bool {
			return leak.PhysicalID == provider || strings.HasSuffix(leak.PhysicalID, "|"+provider)
		})
	})
}

func (w *world) mayChange(provider string) bool {
	if provider == fargate {
		// ECS has no conditional put. A person's change is lost when our read is older than it, and ECS may serve such a
		// read for StaleCluster; our put follows its read within two calls.
		return w.Loop.Now().Sub(w.marks.listEdited) <= w.Compute.Latencies().StaleCluster+2*awsapi.CallTimeout
	}
	return slices.ContainsFunc(w.teams, func(t *team) bool {
		mine := teamOf(provider) == t.name || provider == spare && t.last != nil && t.last.Layout == guest
		return mine && (w.status(t).Busy() || w.tearingDown)
	})
}

// checkPlaces finds a stack at rest whose provider does not have the place that its template declares.
func (w *world) checkPlaces() {
	for _, t := range w.teams {
		if n := t.deployed; w.stable(t) {
			if live := w.placesIn(n.Cluster)[n.Provider()]; live != n.place() {
				w.broken(NoAssociationLost, "%s is %s and declares %+v for %s, which has %+v", t.name, w.status(t), n.place(), n.Provider(), live)
			}
		}
	}
}
