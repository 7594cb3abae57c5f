package faults

import (
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"slices"

	"cfn-ecs-capacity/internal/sim/scenario"
)

// Selection says which cases a sweep runs. The zero value is the whole sweep under seed 0.
type Selection struct {
	Seed uint64
	// Scenarios matches the names of scenarios, and Places the description of a call or an invocation.
	Scenarios, Places *regexp.Regexp
	Kinds             []Kind
	Doors             []Door
	// Runs, unless it is zero, is about how many faulty runs there may be.
	Runs int
	// Every turns sampling off.
	Every bool
	// OneIn thins out the cases further.
	OneIn int
}

// baselines returns the clean runs.
func (s Selection) baselines() []Case {
	var cases []Case
	for _, story := range scenario.All() {
		if story.Traits.Has(scenario.NativeOnly) || s.Scenarios != nil && !s.Scenarios.MatchString(story.Name) {
			continue
		}
		for _, door := range []Door{Registry, Custom} {
			if story.Fits(door == Custom) && (s.Doors == nil || slices.Contains(s.Doors, door)) {
				cases = append(cases, Case{Scenario: story, Door: door, Seed: s.Seed, Kind: Clean})
			}
		}
	}
	return cases
}

// Size counts the faulty runs that a selection has: with every call struck, and with repeats left out.
type Size struct{ All, Distinct int }

// plan returns the cases to run, in a fixed order.
func (s Selection) plan(baselines []*baseline) (jobs []job, size Size) {
	for _, b := range baselines {
		jobs = append(jobs, s.candidates(b)...)
	}
	size = Size{len(jobs), len(jobs)}
	if !s.Every {
		jobs, size.Distinct = sample(jobs, s.Runs)
	}
	return slices.DeleteFunc(jobs, func(j job) bool { return draw("thin", j.Case)*float64(s.OneIn) >= 1 }), size
}

func (s Selection) candidates(b *baseline) []job {
	var jobs []job
	for _, kind := range Kinds() {
		if s.Kinds != nil && !slices.Contains(s.Kinds, kind) {
			continue
		}
		for i, p := range b.survey.places(kind) {
			if b.suits(&p, kind) && (s.Places == nil || s.Places.MatchString(p.String())) {
				jobs = append(jobs, job{b.with(kind, i+1), b})
			}
		}
	}
	return jobs
}

// draw gives a case a number in [0, 1) that looks random and never changes.
func draw(purpose string, c Case) float64 {
	sum := sha256.Sum256([]byte(purpose + c.String()))
	return float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
}
