// Command bench runs the benchmark, prints its tables and writes them as JSON. A missed target is reported and is no
// error; an operation that fails or harms a task is.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/simtest/bench"
)

const services = 5

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var plan bench.Plan
	hosts := pflag.IntSlice("hosts", []int{10, 100, 1000}, "the sizes of the group")
	many := pflag.Bool("many-services", true, "also show 100 hosts with 200 services")
	profile := pflag.Bool("profile", false, "print the phases and the calls of each operation")
	snapshot := pflag.Bool("snapshot", false, "measure only a snapshot of the largest size, and write no file")
	out := pflag.String("out", filepath.Join("_build", "bench.json"), "the file to write")
	pflag.Uint64Var(&plan.Seeds, "seeds", 3, "the runs of each simulated operation")
	pflag.StringVar(&plan.Function, "function", "", "the registry's bootstrap, for memory and cold start")
	pflag.StringVar(&plan.Empty, "empty", "", "the empty handler that the cold start is compared with")
	pflag.Parse()
	if pflag.NArg() > 0 || (plan.Function == "") != (plan.Empty == "") {
		return errors.New("it takes no arguments, and --function and --empty go together")
	}
	for _, count := range slices.Compact(slices.Sorted(slices.Values(*hosts))) {
		if count < 1 {
			return fmt.Errorf("--hosts must be at least 1, not %d", count)
		}
		plan.Sizes = append(plan.Sizes, bench.Size{Hosts: count, Services: services})
	}
	if *snapshot {
		m, err := bench.MeasureSnapshot(context.Background(), plan.Sizes[len(plan.Sizes)-1])
		if err == nil {
			fmt.Println(m)
		}
		return err
	}
	if *many {
		plan.Extra = []bench.Size{{Hosts: 100, Services: 200}}
	}
	report, err := plan.Run(context.Background())
	if err != nil {
		return err
	}
	if *profile {
		fmt.Println(report.Profiles())
	}
	fmt.Print(report)
	return write(*out, report)
}

func write(path string, report bench.Report) error {
	text, err := report.JSON()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
