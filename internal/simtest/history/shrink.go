package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// timelineLines is how much of the timeline a Violation prints.
const timelineLines = 60

// Violation is a history that breaks a rule.
type Violation struct {
	Breach
	// Seed generated the history, and History is what is left of it after shrinking.
	Seed     uint64
	History  History
	Timeline []string
}

// Run plays the history of a seed, and returns nil when every rule held. Any number of runs may go on at once.
func Run(seed uint64) *Violation {
	h := Generate(seed)
	breach := Play(h).Breach
	if breach == nil {
		return nil
	}
	h = Shrink(h, func(smaller History) bool {
		b := Play(smaller).Breach
		return b != nil && b.Rule == breach.Rule
	})
	report := Trace(h)
	return &Violation{Breach: *cmp.Or(report.Breach, breach), Seed: seed, History: h, Timeline: report.Timeline}
}

// String gives the seed, the breach, the command that replays the shrunk history, and the end of its timeline.
func (v *Violation) String() string {
	return fmt.Sprintf("history %d: %s\nreplay: %s\n%s",
		v.Seed, v.Breach, v.History.Command(), strings.Join(v.Timeline[max(0, len(v.Timeline)-timelineLines):], "\n"))
}

// Command returns the shell command that plays this history alone, and shows its timeline.
func (h History) Command() string {
	return fmt.Sprintf("go test ./internal/simtest/history -run '^TestReplay$' -v -history '%s'", h)
}

// Shrink returns a history that still fails, and from which no single quirk or step can be taken.
func Shrink(h History, fails func(History) bool) History {
	try := func(smaller History) bool {
		if !fails(smaller) {
			return false
		}
		h = smaller
		return true
	}
	for before := ""; before != h.String(); {
		before = h.String()
		if h.Custom {
			try(History{Seed: h.Seed, Quirks: h.Quirks, Steps: h.Steps})
		}
		thin(len(h.Quirks), func(from, to int) bool {
			return try(History{h.Seed, h.Custom, slices.Delete(slices.Clone(h.Quirks), from, to), h.Steps})
		})
		thin(len(h.Steps), func(from, to int) bool {
			return try(History{h.Seed, h.Custom, h.Quirks, without(h.Steps, from, to)})
		})
	}
	return h
}

// thin offers ever shorter runs of a list's items to remove, which reports whether it took them out.
func thin(length int, remove func(from, to int) bool) {
	for run := length; run > 0; run /= 2 {
		for to := length; to > 0; to -= run {
			if from := max(0, to-run); remove(from, to) {
				length -= to - from
			}
		}
	}
}

// without removes steps, and keeps the later ones at their times.
func without(steps []Step, from, to int) []Step {
	var freed time.Duration
	for _, s := range steps[from:to] {
		freed += s.After
	}
	steps = slices.Delete(slices.Clone(steps), from, to)
	if from < len(steps) {
		steps[from].After += freed
	}
	return steps
}
