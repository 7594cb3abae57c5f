package main

import (
	"fmt"
	"os"
	"time"

	"cfn-ecs-capacity/internal/sim/faults"
)

// progressEvery is how many runs pass between two signs of life.
const progressEvery = 2000

type tally struct{ runs, violations int }

// count adds a run and prints its violation, if it has one. It reports whether to go on.
func count[V fmt.Stringer](t *tally, violation *V) bool {
	t.runs++
	if violation != nil {
		t.violations++
		fmt.Println(*violation)
	}
	return t.violations < *limit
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

func runSweep(sweep *faults.Sweep, total *tally) {
	start, planned := time.Now(), len(sweep.Cases())
	scenarios, byKind, byDoor := map[string]bool{}, map[faults.Kind]int{}, map[faults.Door]int{}
	sweep.Run(func(c faults.Case, violation *faults.Violation) bool {
		scenarios[c.Scenario.Name] = true
		byKind[c.Kind]++
		byDoor[c.Door]++
		goOn := count(total, violation)
		if total.runs%progressEvery == 0 {
			fmt.Fprintf(os.Stderr, "%d of %d after %s\n", total.runs, planned, since(start))
		}
		return goOn
	})
	fmt.Printf("sweep: %d scenarios with %d calls; %s in %s\n", len(scenarios), sweep.Calls(), total, since(start))
	fmt.Printf("  doors: registry %d, custom %d\n  clean %d", byDoor[faults.Registry], byDoor[faults.Custom], byKind[faults.Clean])
	for _, kind := range faults.Kinds() {
		fmt.Printf(", %s %d", kind, byKind[kind])
	}
	fmt.Println()
}

func since(start time.Time) time.Duration { return time.Since(start).Round(time.Second) }
