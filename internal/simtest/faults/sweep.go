package faults

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// Command is how a violation says that it can be replayed.
const Command = "go run ./internal/tools/faults"

// Violation is a run that went wrong.
type Violation struct {
	Case Case
	// Place describes the call or the invocation that got the fault.
	Place    string
	Problems []string
}

func (v Violation) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "VIOLATION in %s, %s entry point, seed %d: %s at %s\n", v.Case.Scenario.Name, v.Case.Entry, v.Case.Seed, v.Case.Kind, v.Place)
	for _, problem := range v.Problems {
		fmt.Fprintf(&text, "  - %s\n", strings.ReplaceAll(strings.TrimSpace(problem), "\n", "\n    "))
	}
	fmt.Fprintf(&text, "  replay: %s -replay %s\n", Command, v.Case)
	return text.String()
}

// Sweep is a selection's runs, planned.
type Sweep struct {
	Size  Size
	clean []Case
	// faulty holds the cases that are compared with each clean one, by its text.
	faulty map[string][]Case
}

// Cases returns every run of the sweep, each clean one before those that are compared with it.
func (s *Sweep) Cases() []Case {
	var cases []Case
	for _, clean := range s.clean {
		cases = append(append(cases, clean), s.faulty[clean.String()]...)
	}
	return cases
}

// Run tells done of each run, with nil for one that held, and stops early when done returns false. It calls done from
// one goroutine at a time.
func (s *Sweep) Run(done func(Case, *Violation) bool) {
	cases := s.Cases()
	baselines := make([]func() *baseline, len(cases))
	for i, c := range cases {
		if c.Kind == Clean {
			baselines[i] = sync.OnceValue(func() *baseline { return newBaseline(c) })
		} else {
			baselines[i] = baselines[i-1]
		}
	}
	var mu sync.Mutex
	Parallel(len(cases), func(i int) bool {
		b := baselines[i]()
		baselines[i] = nil // A clean run is freed with the last of its faulty ones.
		violation := b.check()
		if cases[i].Kind != Clean {
			violation = job{cases[i], b}.check(nil)
		}
		mu.Lock()
		defer mu.Unlock()
		return done(cases[i], violation)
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
