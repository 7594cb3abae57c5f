package faults

import (
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"slices"

	"cfn-ecs-capacity/internal/sim/scenario"
)

// These set the size of the sweep.
const (
	// customShare is the part of the handlers' calls that is struck through the Custom:: door as well.
	customShare = 0.1
	// A call is always affordable when no more than this many follow it, and a write to AWS likewise.
	callAllowance  = 120
	writeAllowance = 2000
)

// Selection says which cases a sweep runs. The zero value is the whole sweep under seed 0.
type Selection struct {
	Seed uint64
	// Scenarios matches the names of scenarios, and Places the description of a call or an invocation.
	Scenarios, Places *regexp.Regexp
	Kinds             []Kind
	Doors             []Door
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

// class is a set of places that count as repeats of each other: one handler, and one chain of functions down to the call.
type class struct {
	door            Door
	kind            Kind
	handler, origin string
	// scenario is empty for the class that spans all scenarios.
	scenario string
}

// plan returns the cases to run, in a fixed order.
func (s Selection) plan(baselines []*baseline) []job {
	var jobs []job
	for _, b := range baselines {
		jobs = append(jobs, s.candidates(b)...)
	}
	if !s.Every {
		jobs = sample(jobs)
	}
	return slices.DeleteFunc(jobs, func(j job) bool { return draw("thin", j.Case)*float64(s.OneIn) >= 1 })
}

// sample keeps, for each kind of fault:
//   - every cancel;
//   - one call of each class that spans the scenarios, which also covers the set-ups and the teardowns;
//   - of the operations under test in each scenario, every write to AWS and one call of each other class, as far as
//     affordable.
//
// Which of the repeats is struck is drawn, so it differs from fault to fault and from seed to seed.
func sample(jobs []job) []job {
	overall, local := lottery{}, lottery{}
	for i, j := range jobs {
		p, luck := j.place(), draw("pick", j.Case)
		k := class{door: j.Door, kind: j.Kind, handler: p.handler, origin: p.origin}
		if j.Door == Registry || p.atCustomDoor() {
			overall.enter(k, i, luck*float64(j.cost()))
		}
		if k.scenario = j.Scenario.Name; p.phase == scenario.Operations {
			local.enter(k, i, luck)
		}
	}
	always, ifAffordable := overall.winners(), local.winners()
	var kept []job
	for i, j := range jobs {
		p := j.place()
		wanted := ifAffordable[i] || p.phase == scenario.Operations && p.writesToAWS()
		if j.Kind == Cancel || always[i] || wanted && affordable(j) {
			kept = append(kept, j)
		}
	}
	return kept
}

// affordable thins out the runs that have far to go after their fault, in proportion to how far.
func affordable(j job) bool {
	allowance := float64(callAllowance)
	if j.place().writesToAWS() {
		allowance = writeAllowance
	}
	luck := draw("afford", j.Case)
	inShare := j.Door == Registry || j.Kind == Overtake || draw("share", j.Case) < customShare
	return inShare && luck*float64(j.cost()) < allowance
}

// cost is the number of calls from the fault to the end of the checks in the clean run, or to the end of the teardown
// for a fault in it.
func (j job) cost() int {
	p, s := j.place(), j.baseline.survey
	if p.phase == scenario.TearDown {
		return len(s.calls) - p.callsBefore
	}
	return s.callsBeforeTearDown - p.callsBefore
}

// lottery holds the lowest ticket of each class.
type lottery map[class]ticket

type ticket struct {
	index  int
	number float64
}

func (l lottery) enter(k class, index int, number float64) {
	if best, ok := l[k]; !ok || number < best.number {
		l[k] = ticket{index, number}
	}
}

func (l lottery) winners() map[int]bool {
	winners := make(map[int]bool, len(l))
	for _, t := range l {
		winners[t.index] = true
	}
	return winners
}

func (s Selection) candidates(b *baseline) []job {
	var jobs []job
	for _, kind := range Kinds() {
		if s.Kinds != nil && !slices.Contains(s.Kinds, kind) {
			continue
		}
		for i, p := range b.survey.places(kind) {
			if p.suits(kind, b.Door) && (s.Places == nil || s.Places.MatchString(p.String())) {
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
