// Package history plays random histories against the simulator: several stacks create, update, cancel and delete on
// shared clusters while the steward runs, calls go wrong, Spot hosts vanish and people edit things by hand. It checks
// the rules in rules.go throughout, and those in ending.go once the faults have stopped.
//
// A history is a value with a text form, and playing it is deterministic. One that breaks a rule is shrunk to the steps
// that matter.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

// History is everything that decides a run.
type History struct {
	// Seed is the account's: it decides which reads are stale, and the order and paging of replies.
	Seed uint64
	// Custom runs the types as Custom:: resources.
	Custom bool
	Quirks []string
	Steps  []Step
}

// Step is one thing that happens. Any step may follow any other: one that does not apply does nothing.
type Step struct {
	// After is the time since the step before.
	After time.Duration
	Verb  string
	// Team is the stack that it is about, and Value what the verb leaves open.
	Team  string
	Value int
}

// Generate returns the history of a seed.
func Generate(seed uint64) History {
	r := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // It has to be repeatable.
	h := History{Seed: seed, Custom: r.IntN(4) == 0}
	share := pick(r, 0, 0.1, 0.5)
	for _, name := range quirkNames() {
		if r.Float64() < share {
			h.Quirks = append(h.Quirks, name)
		}
	}
	teams := teamNames()[:1+r.IntN(len(teamNames()))]
	for _, team := range teams {
		h.Steps = append(h.Steps, Step{pick(r, 0, 0, 20*time.Second), "create", team, r.IntN(valueRange)})
	}
	// Leaving verbs out at random makes histories in which the others meet more often.
	var bag []string
	for _, v := range verbs() {
		if r.IntN(3) > 0 {
			bag = append(bag, slices.Repeat([]string{v.name}, v.weight)...)
		}
	}
	for range 6 + r.IntN(20) {
		after := time.Duration(r.IntN(pick(r, 1, 10, 60, 240, 240, 900))) * time.Second
		h.Steps = append(h.Steps, Step{after, pick(r, bag...), pick(r, teams...), r.IntN(valueRange)})
	}
	if r.IntN(2) == 0 {
		h.Steps = slices.Insert(h.Steps, 0, Step{0, pick(r, faultVerbs()...).name, teams[0], r.IntN(valueRange)})
	}
	return h
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// quirkNames makes one account to ask, where every history would otherwise make two.
var quirkNames = sync.OnceValue(func() []string {
	account := sim.New(sim.Options{})
	defer account.Close()
	stack.New(account.Gateway, stack.Options{})
	var names []string
	for _, quirk := range account.Gateway.Quirks() {
		names = append(names, quirk.Name)
	}
	return names
})

// String gives the history as words that Parse reads, such as "seed=7 custom quirk=stable-order 0s:create:ant:12".
func (h History) String() string {
	words := []string{fmt.Sprint("seed=", h.Seed)}
	if h.Custom {
		words = append(words, "custom")
	}
	for _, name := range h.Quirks {
		words = append(words, "quirk="+name)
	}
	for _, s := range h.Steps {
		words = append(words, s.String())
	}
	return strings.Join(words, " ")
}

func (s Step) String() string { return fmt.Sprintf("%s:%s:%s:%d", s.After, s.Verb, s.Team, s.Value) }

// Parse reads what String gives.
func Parse(text string) (History, error) {
	var h History
	for word := range strings.FieldsSeq(text) {
		if err := h.add(word); err != nil {
			return History{}, fmt.Errorf("in the history, %q: %w", word, err)
		}
	}
	return h, nil
}

func (h *History) add(word string) (err error) {
	switch name, value, _ := strings.Cut(word, "="); name {
	case "seed":
		h.Seed, err = strconv.ParseUint(value, 10, 64)
	case "custom":
		h.Custom = true
	case "quirk":
		h.Quirks, err = append(h.Quirks, value), oneOf(value, quirkNames())
	default:
		var s Step
		s, err = parseStep(word)
		h.Steps = append(h.Steps, s)
	}
	return err
}

func parseStep(word string) (Step, error) {
	parts := strings.Split(word, ":")
	if len(parts) != 4 {
		return Step{}, errors.New("a step is DELAY:VERB:TEAM:VALUE")
	}
	var names []string
	for _, v := range verbs() {
		names = append(names, v.name)
	}
	after, delayErr := time.ParseDuration(parts[0])
	value, valueErr := strconv.ParseUint(parts[3], 10, 62)
	return Step{after, parts[1], parts[2], int(value)}, cmp.Or(delayErr, oneOf(parts[1], names), oneOf(parts[2], teamNames()), valueErr)
}

func oneOf(word string, words []string) error {
	if slices.Contains(words, word) {
		return nil
	}
	return fmt.Errorf("%s is not one of %s", word, strings.Join(words, ", "))
}
