package faults

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Command is how a violation says that it can be replayed.
const Command = "go run ./internal/sim/cmd/faults"

// Violation is a run that went wrong.
type Violation struct {
	Case Case
	// Place describes the call or the invocation that the fault struck.
	Place    string
	Problems []string
}

func (v Violation) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "VIOLATION in %s, %s door, seed %d: %s at %s\n", v.Case.Scenario.Name, v.Case.Door, v.Case.Seed, v.Case.Kind, v.Place)
	for _, problem := range v.Problems {
		fmt.Fprintf(&text, "  - %s\n", strings.ReplaceAll(strings.TrimSpace(problem), "\n", "\n    "))
	}
	fmt.Fprintf(&text, "  replay: %s -replay %s\n", Command, v.Case)
	return text.String()
}

// Sweep is a selection's clean runs, made, and its faulty runs, planned.
type Sweep struct {
	Size      Size
	baselines []*baseline
	jobs      []job
}

// Plan makes the clean runs, from which it learns where faults can strike.
func Plan(s Selection) (*Sweep, error) {
	cases := s.baselines()
	if len(cases) == 0 {
		return nil, errors.New("no scenario matches the selection")
	}
	sweep := &Sweep{baselines: make([]*baseline, len(cases))}
	Parallel(len(cases), func(i int) bool {
		sweep.baselines[i] = newBaseline(cases[i])
		return true
	})
	sound := slices.DeleteFunc(slices.Clone(sweep.baselines), func(b *baseline) bool { return b.check() != nil })
	if sweep.jobs, sweep.Size = s.plan(sound); len(sweep.jobs) == 0 && len(sound) == len(cases) {
		return nil, errors.New("the selection has no place where its faults can strike")
	}
	return sweep, nil
}

// Cases returns every run of the sweep, the clean ones first.
func (s *Sweep) Cases() []Case {
	var cases []Case
	for _, b := range s.baselines {
		cases = append(cases, b.Case)
	}
	for _, j := range s.jobs {
		cases = append(cases, j.Case)
	}
	return cases
}

// Calls returns how many calls the clean runs made.
func (s *Sweep) Calls() int {
	calls := 0
	for _, b := range s.baselines {
		calls += len(b.survey.calls)
	}
	return calls
}

// Run tells done of each run, with nil for one that held, and stops early when done returns false. It calls done from
// one goroutine at a time.
func (s *Sweep) Run(done func(Case, *Violation) bool) {
	for _, b := range s.baselines {
		if !done(b.Case, b.check()) {
			return
		}
	}
	var mu sync.Mutex
	Parallel(len(s.jobs), func(i int) bool {
		violation := s.jobs[i].check(nil)
		mu.Lock()
		defer mu.Unlock()
		return done(s.jobs[i].Case, violation)
	})
}

// Parallel calls do for each number below n on every processor, until a call returns false.
func Parallel(n int, do func(int) bool) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if !do(i) {
					next.Store(int64(n))
				}
			}
		})
	}
	workers.Wait()
}
