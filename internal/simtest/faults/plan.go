package faults

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"

	"cfn-ecs-capacity/internal/simtest/scenario"
)

// Selection says which cases a sweep runs. The zero value is the whole sweep under seed 0.
type Selection struct {
	Seed uint64
	// Scenarios matches the names of scenarios, and Places the description of a call or an invocation.
	Scenarios, Places *regexp.Regexp
	Kinds             []Kind
	Entries           []Entry
	// Runs, unless it is zero, is the number of faulty runs at which the sweep stops adding those that are not essential.
	Runs int
	// Every turns sampling off.
	Every bool
	// OneIn thins out the cases further.
	OneIn int
}

// Size describes a selection.
type Size struct {
	// Calls counts those of the clean runs.
	Calls int
	// All and Distinct count the faulty runs: with a fault at every call, and with repeats left out.
	All, Distinct int
}

// Plan makes the clean runs, from which it learns where faults can be injected. It keeps none of them: together they
// would take gigabytes.
func Plan(s Selection) (*Sweep, error) {
	sweep := &Sweep{clean: s.cleanCases()}
	if len(sweep.clean) == 0 {
		return nil, errors.New("no scenario matches the selection")
	}
	offers, calls, broken := make([]offer, len(sweep.clean)), make([]int, len(sweep.clean)), make([]bool, len(sweep.clean))
	Parallel(len(sweep.clean), func(i int) bool {
		b := newBaseline(sweep.clean[i])
		if calls[i], broken[i] = len(b.callLog.calls), b.check() != nil; !broken[i] {
			offers[i] = newOffer(s.candidates(b), s.Every)
		}
		return true
	})
	for i, o := range offers {
		sweep.Size.Calls += calls[i]
		sweep.Size.All += o.all
	}
	if s.Every {
		s.Runs = 0
	}
	var kept map[string]Case
	kept, sweep.Size.Distinct = sample(offers, s.Runs)
	maps.DeleteFunc(kept, func(_ string, c Case) bool { return draw("thin", c)*float64(s.OneIn) >= 1 })
	if len(kept) == 0 && !slices.Contains(broken, true) {
		return nil, errors.New("the selection has no place where its faults can be injected")
	}
	sweep.faulty = map[string][]Case{}
	for _, c := range slices.SortedFunc(maps.Values(kept), inOrder) {
		clean := c.with(Clean, 0).String()
		sweep.faulty[clean] = append(sweep.faulty[clean], c)
	}
	return sweep, nil
}

func inOrder(a, b Case) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.At-b.At) }

func (s Selection) cleanCases() []Case {
	var cases []Case
	for _, story := range scenario.All() {
		if story.Traits.Has(scenario.NativeOnly) || s.Scenarios != nil && !s.Scenarios.MatchString(story.Name) {
			continue
		}
		for _, entry := range []Entry{Registry, Custom} {
			if story.Fits(entry == Custom) && (s.Entries == nil || slices.Contains(s.Entries, entry)) {
				cases = append(cases, Case{Scenario: story, Entry: entry, Seed: s.Seed, Kind: Clean})
			}
		}
	}
	return cases
}

func (s Selection) candidates(b *baseline) []job {
	var jobs []job
	for _, kind := range Kinds() {
		if s.Kinds != nil && !slices.Contains(s.Kinds, kind) {
			continue
		}
		for i, p := range b.callLog.places(kind) {
			if b.suits(&p, kind) && (s.Places == nil || s.Places.MatchString(p.String())) {
				jobs = append(jobs, job{b.with(kind, i+1), b})
			}
		}
	}
	return jobs
}
