package faults

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/simtest/scenario"
)

func names(s *Sweep) []string {
	var texts []string
	for _, c := range s.Cases() {
		texts = append(texts, c.String())
	}
	return texts
}

// coverage returns the sites at which a sweep injects a fault, and in the operations under test the polls, writes and cancels.
// Events and metrics count as sites only.
func coverage(s *Sweep) (sites, places map[string]bool) {
	sites, places = map[string]bool{}, map[string]bool{}
	for _, j := range jobsOf(s) {
		p := j.place()
		sites[fmt.Sprint(j.Kind, p.handler, p.origin)] = true
		if p.phase == scenario.Operations && !p.publishes() {
			places[fmt.Sprint(j.Kind, p.handler, p.origin, p.round)] = true
			if j.Kind == Cancel || p.changedAWS() {
				places[j.String()] = true
			}
		}
	}
	return sites, places
}

func TestSamplingLeavesOutOnlyRepeats(t *testing.T) {
	long(t)
	selection := Selection{Seed: 1, Scenarios: named("image-roll-at-max-size"), Entries: []Entry{Registry}}
	sampled := planned(t, selection)
	assert.Equal(t, names(sampled), names(planned(t, selection)), "the sample is the same each time")
	selection.Every = true
	whole := planned(t, selection)
	selection.Every, selection.Runs = false, 1
	least := planned(t, selection)
	assert.Less(t, len(sampled.Cases()), len(whole.Cases()))
	assert.Less(t, len(least.Cases()), len(sampled.Cases()))
	assert.Equal(t, Size{whole.Size.Calls, len(whole.Cases()) - 1, len(sampled.Cases()) - 1}, least.Size)

	allSites, allPlaces := coverage(whole)
	sites, places := coverage(sampled)
	assert.Equal(t, allSites, sites)
	assert.Equal(t, allPlaces, places)
	sites, _ = coverage(least)
	assert.Equal(t, allSites, sites, "no limit leaves out a site")
}

func TestNoLimitShortensAMainScenario(t *testing.T) {
	selection := Selection{Seed: 1, Scenarios: named(small), Entries: []Entry{Registry}}
	whole := planned(t, selection)
	selection.Runs = 1
	assert.Equal(t, names(whole), names(planned(t, selection)))
}

func TestTheSameReadAfterAWriteIsNoRepeat(t *testing.T) {
	sweep := planned(t, Selection{Seed: 1, Scenarios: named("lower-max-size-drains-the-surplus"), Entries: []Entry{Registry}, Kinds: []Kind{Stale}})
	injected := map[string]int{}
	for _, j := range jobsOf(sweep) {
		if p := j.place(); p.phase == scenario.Operations {
			injected[fmt.Sprint(p.String(), p.round.turns)]++
		}
	}
	assert.Greater(t, slices.Max(slices.Collect(maps.Values(injected))), 1)
}

func TestListedScenariosExist(t *testing.T) {
	for _, name := range slices.AppendSeq(slices.Clone(mainScenarios), maps.Keys(lastingChanges)) {
		_, err := scenario.Find(name)
		assert.NoError(t, err)
	}
}
