// Command faults is what make faults runs: every scenario under every fault, then the random histories.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"strings"

	"cfn-ecs-capacity/internal/sim/faults"
)

// heapGoal trades memory for time: a run leaves much garbage and little else.
const heapGoal = 1 << 30

var (
	selection faults.Selection

	list    = flag.Bool("list", false, "list the sweep's runs and make only the clean ones")
	limit   = flag.Int("limit", 50, "stop after this many violations")
	replay  = flag.String("replay", "", "make the one `run` that a violation names, and show its timeline and calls")
	whole   = flag.Bool("whole", false, "with -replay: show requests and answers uncut")
	profile = flag.String("cpuprofile", "", "write a CPU profile to this `file`")
)

// errViolations ends the command once its last line has said how many there are.
var errViolations = errors.New("there are violations")

func main() {
	defineSelection()
	flag.Parse()
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(heapGoal)
	switch err := run(); {
	case errors.Is(err, errViolations):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func defineSelection() {
	flag.Uint64Var(&selection.Seed, "seed", 1, "decides the simulator's chances, and which of a poll's repeats are struck")
	flag.BoolVar(&selection.Every, "every", false, "strike every call, repeats included, through both doors")
	flag.IntVar(&selection.OneIn, "one-in", 1, "make only one in this many of the faulty runs")
	flag.Func("scenario", "sweep the scenarios whose names match this `regexp`", func(text string) (err error) {
		selection.Scenarios, err = regexp.Compile(text)
		return err
	})
	flag.Func("at", "strike only where the action, handler or function matches this `regexp`", func(text string) (err error) {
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
	flag.Func("door", "sweep through one `door` only: registry or custom", func(text string) error {
		door := faults.Door(text)
		if door != faults.Registry && door != faults.Custom {
			return errors.New("the doors are registry and custom")
		}
		selection.Doors = []faults.Door{door}
		return nil
	})
}

func run() error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: see -help", flag.Arg(0))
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
	if *replay != "" {
		return replayCase(*replay)
	}
	sweep, err := faults.Plan(selection)
	if err != nil {
		return err
	}
	if *list {
		for _, c := range sweep.Cases() {
			fmt.Println(c)
		}
		return nil
	}
	var total tally
	runSweep(sweep, &total)
	return total.conclude()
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
	count(&total, violation)
	return total.conclude()
}
