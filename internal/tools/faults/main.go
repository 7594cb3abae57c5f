// Command faults is what make faults runs: every scenario under every fault, then the random histories.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/simtest/faults"
)

const (
	defaultRuns      = 20_000
	defaultHistories = 200
	// gcPercent trades memory for time: a run leaves much garbage and little else.
	gcPercent   = 1500
	memoryLimit = 2 << 30
)

var (
	selection faults.Selection

	sweep     = flag.Bool("sweep", true, "run the sweep")
	histories = flag.Int("histories", defaultHistories, "play this many random histories; by default none when a flag narrows the sweep")
	first     = flag.Uint64("first-history", 1, "the `seed` of the first history")
	defect    = flag.String("defects", "", "show that the deliberate defect of this `name`, or all, is caught")
	list      = flag.Bool("list", false, "list the sweep's runs and make only the clean ones")
	limit     = flag.Int("limit", 50, "stop after this many violations")
	replay    = flag.String("replay", "", "make the one `run` that a violation names, and show its timeline and calls")
	whole     = flag.Bool("whole", false, "with -replay: show requests and answers uncut")
	profile   = flag.String("cpuprofile", "", "write a CPU profile to this `file`")
)

// errViolations ends the command once its last line has said how many there are.
var errViolations = errors.New("there are violations")

func main() {
	defineSelection()
	flag.Parse()
	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(memoryLimit)
	switch err := run(); {
	case errors.Is(err, errViolations):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func defineSelection() {
	flag.Uint64Var(&selection.Seed, "seed", 1, "decides the simulator's chances, and which of a poll's repeats get a fault")
	flag.BoolVar(&selection.Every, "every", false, "inject faults at every call, repeats included, through both entry points")
	flag.IntVar(&selection.Runs, "runs", defaultRuns, "add faulty runs to the essential ones up to this `number`; 0 adds all but the repeats")
	flag.IntVar(&selection.OneIn, "one-in", 1, "make only one in this many of the faulty runs")
	flag.Func("scenario", "sweep the scenarios whose names match this `regexp`", func(text string) (err error) {
		selection.Scenarios, err = regexp.Compile(text)
		return err
	})
	flag.Func("at", "inject faults only where the action, handler or function matches this `regexp`", func(text string) (err error) {
		selection.Places, err = regexp.Compile(text)
		return err
	})
	flag.Func("fault", fmt.Sprintf("a comma-separated `list` out of %v", faults.Kinds()), func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			kind, err := faults.ParseKind(name)
			if err != nil {
				return err
			}
			selection.Kinds = append(selection.Kinds, kind)
		}
		return nil
	})
	flag.Func("entry", "sweep through one `entry` only: registry or custom", func(text string) error {
		entry := faults.Entry(text)
		if entry != faults.Registry && entry != faults.Custom {
			return errors.New("the entry points are registry and custom")
		}
		selection.Entries = []faults.Entry{entry}
		return nil
	})
}

func run() error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: see -help", flag.Arg(0))
	}
	if *limit < 1 || selection.OneIn < 1 || *histories < 0 || selection.Runs < 0 {
		return errors.New("-limit and -one-in must be at least 1, and -histories and -runs at least 0")
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	switch {
	case *replay != "":
		return replayCase(*replay)
	case *defect != "":
		return catchDefects(context.Background(), *defect)
	case *list:
		return listCases()
	}
	return runAll()
}

func runAll() error {
	var total tally
	if *sweep {
		if err := runSweep(&total); err != nil {
			return err
		}
	}
	if n := historyCount(); n > 0 && total.violations < *limit {
		runHistories(n, &total)
	}
	if total.runs == 0 {
		return errors.New("these flags leave nothing to run")
	}
	return total.conclude()
}

func historyCount() int {
	asked, narrowed := false, false
	flag.Visit(func(f *flag.Flag) {
		asked = asked || f.Name == "histories"
		narrowed = narrowed || slices.Contains([]string{"scenario", "at", "fault", "entry", "one-in"}, f.Name)
	})
	if narrowed && !asked {
		return 0
	}
	return *histories
}

func listCases() error {
	planned, err := faults.Plan(selection)
	if err != nil {
		return err
	}
	for _, c := range planned.Cases() {
		fmt.Println(c)
	}
	return nil
}

func replayCase(text string) error {
	c, err := faults.ParseCase(text)
	if err != nil {
		return err
	}
	violation, err := faults.Replay(c, os.Stdout, *whole)
	if err != nil {
		return err
	}
	var total tally
	total.count(describe(violation))
	return total.conclude()
}
