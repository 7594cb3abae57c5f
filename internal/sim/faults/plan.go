package faults

import (
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"slices"

	"cfn-ecs-capacity/internal/sim/scenario"
)

// customShare is the part of the registry's cases at calls that the Custom:: door gets: one in so many.
const customShare = 8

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

// class is what the places that count as repeats of each other have in common.
type class struct {
	door            Door
	kind            Kind
	handler, origin string
	// occasion is empty in the set-up and the teardown, which many scenarios share.
	occasion string
}

func classOf(c Case, p place) class {
	k := class{door: c.Door, kind: c.Kind, handler: p.handler, origin: p.origin}
	switch {
	case p.phase != scenario.Operations:
	case p.writesToAWS() || c.Kind == Cancel:
		k.occasion = c.String()
	default:
		k.occasion = c.Scenario.Name
	}
	return k
}

// plan returns the cases to run, in a fixed order. Of each class it takes the member with the lowest draw, so each
// kind of fault, and each seed, strikes a different one of the repeats.
func (s Selection) plan(baselines []*baseline) []job {
	var all []job
	chosen := map[class]job{}
	for _, b := range baselines {
		for _, j := range s.candidates(b) {
			all = append(all, j)
			k := classOf(j.Case, j.place())
			if best, ok := chosen[k]; !ok || j.draw < best.draw {
				chosen[k] = j
			}
		}
	}
	return slices.DeleteFunc(all, func(j job) bool {
		if !s.Every && (chosen[classOf(j.Case, j.place())].draw != j.draw || !inShare(j)) {
			return true
		}
		return s.OneIn > 1 && draw("thin", j.Case)%uint64(s.OneIn) != 0
	})
}

func inShare(j job) bool {
	return j.Door == Registry || j.Kind == Cancel || draw("share", j.Case)%customShare == 0
}

func (s Selection) candidates(b *baseline) []job {
	var jobs []job
	for _, kind := range Kinds() {
		if s.Kinds != nil && !slices.Contains(s.Kinds, kind) {
			continue
		}
		for i, p := range b.survey.places(kind) {
			if p.suits(kind, b.Door) && (s.Places == nil || s.Places.MatchString(p.String())) {
				c := b.with(kind, i+1)
				jobs = append(jobs, job{c, b, draw("pick", c)})
			}
		}
	}
	return jobs
}

// draw gives a case a number that looks random and never changes.
func draw(purpose string, c Case) uint64 {
	sum := sha256.Sum256([]byte(purpose + c.String()))
	return binary.BigEndian.Uint64(sum[:])
}
