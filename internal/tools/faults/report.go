package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"cfn-ecs-capacity/internal/simtest/faults"
	"cfn-ecs-capacity/internal/simtest/history"
)

// progressEvery is how many runs pass between two signs of life.
const progressEvery = 2000

type tally struct{ runs, violations int }

// count adds a run and prints its violation, if it has one. It reports whether to go on.
func (t *tally) count(violation string) bool {
	t.runs++
	if violation != "" {
		t.violations++
		fmt.Println(violation)
	}
	return t.violations < *limit
}

func describe(violation *faults.Violation) string {
	if violation == nil {
		return ""
	}
	return violation.String()
}

func (t *tally) String() string { return fmt.Sprintf("%d runs, %d violations", t.runs, t.violations) }

// conclude prints the last line.
func (t *tally) conclude() error {
	if t.violations >= *limit {
		fmt.Printf("stopped at -limit %d\n", *limit)
	}
	fmt.Println(t)
	if t.violations > 0 {
		return errViolations
	}
	return nil
}

func runSweep(total *tally) error {
	start := time.Now()
	planned, err := faults.Plan(selection)
	if err != nil {
		return err
	}
	size := len(planned.Cases())
	scenarios, byKind, byEntry := map[string]bool{}, map[faults.Kind]int{}, map[faults.Entry]int{}
	planned.Run(func(c faults.Case, violation *faults.Violation) bool {
		scenarios[c.Scenario.Name] = true
		byKind[c.Kind]++
		byEntry[c.Entry]++
		goOn := total.count(describe(violation))
		if total.runs%progressEvery == 0 {
			fmt.Fprintf(os.Stderr, "%d of %d after %s\n", total.runs, size, since(start))
		}
		return goOn
	})
	fmt.Printf("sweep: %d scenarios with %d calls; %s in %s\n", len(scenarios), planned.Size.Calls, total, since(start))
	fmt.Printf("  faulty runs: %d made, of %d without repeats and %d in all\n",
		total.runs-byKind[faults.Clean], planned.Size.Distinct, planned.Size.All)
	fmt.Printf("  entry points: registry %d, custom %d\n  clean %d", byEntry[faults.Registry], byEntry[faults.Custom], byKind[faults.Clean])
	for _, kind := range faults.Kinds() {
		fmt.Printf(", %s %d", kind, byKind[kind])
	}
	fmt.Println()
	return nil
}

func runHistories(n int, total *tally) {
	start, before := time.Now(), *total
	var mu sync.Mutex
	faults.Parallel(n, func(i int) bool {
		text := ""
		if violation := history.Run(*first + uint64(i)); violation != nil {
			text = fmt.Sprintf("VIOLATION in %s\n", violation)
		}
		mu.Lock()
		defer mu.Unlock()
		return total.count(text)
	})
	own := tally{total.runs - before.runs, total.violations - before.violations}
	fmt.Printf("histories: seeds from %d; %s in %s\n", *first, &own, since(start))
}

func since(start time.Time) time.Duration { return time.Since(start).Round(time.Second) }
