// Command bench runs the benchmark, prints its tables and writes them as JSON and into the manual. With --operation it
// runs one case alone, and writes nothing. A missed target is reported and is no error; an operation that fails or does
// harm is.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/simtest/bench"
)

type options struct {
	bench.Case
	resources            int
	profile              bool
	function, empty, out string
	pages                []string
}

func main() {
	// A full cluster is some hundreds of megabytes that the collector would otherwise keep marking.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(3 << 30)
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var o options
	alone := pflag.NewFlagSet("", pflag.ExitOnError)
	alone.IntVar(&o.Hosts, "hosts", 100, "the hosts of all pools together")
	alone.IntVar(&o.Services, "services", 5, "the services, daemons apart")
	alone.IntVar(&o.TasksPerHost, "tasks-per-host", 0, "the services' tasks on a host (default 20, or as many as ECS allows those services)")
	alone.IntVar(&o.Daemons, "daemons", 0, "the daemons on each host")
	alone.IntVar(&o.Standalone, "standalone", 0, "the standalone tasks, which a drain stops")
	alone.IntVar(&o.Pools, "pools", 1, "the stacks that run the operation at once")
	alone.IntVar(&o.resources, "resources", 500, "the steward's groups")
	alone.Uint64Var(&o.Seed, "seed", 1, "decides the stale reads and the short pages")
	alone.BoolVar(&o.profile, "profile", false, "print the phases, the calls and the errors, or every setting of the peers")
	waits := alone.Bool("waits", true, "keep the default CanaryHosts and StableSeconds; --waits=false sets both to 0")
	pflag.StringVar(&o.Operation, "operation", "", "run only this: create, roll, replace, delete, attach, steward, peers, snapshot or memory")
	pflag.CommandLine.AddFlagSet(alone)
	pflag.StringVar(&o.function, "function", "", "the registry's bootstrap, for memory and cold start")
	pflag.StringVar(&o.empty, "empty", "", "the empty handler that the cold start is compared with")
	pflag.StringVar(&o.out, "out", filepath.Join("_build", "bench.json"), "the file that a whole run writes")
	pflag.StringSliceVar(&o.pages, "pages", nil, "the pages whose figures a whole run rewrites")
	cpuProfile := pflag.String("cpuprofile", "", "write a profile for go tool pprof to this file")
	pflag.CommandLine.SortFlags = false
	pflag.Parse()
	o.NoWaits = !*waits

	var err error
	alone.VisitAll(func(f *pflag.Flag) {
		if f.Changed && o.Operation == "" {
			err = fmt.Errorf("--%s needs --operation", f.Name)
		}
	})
	if pflag.NArg() > 0 {
		err = errors.New("it takes flags only")
	}
	if err != nil {
		return err
	}
	return profiled(*cpuProfile, func() error {
		if o.Operation == "" {
			return o.runAll(ctx)
		}
		return o.runOne(ctx)
	})
}

func profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}

func (o options) runOne(ctx context.Context) error {
	switch o.Operation {
	case "attach":
		return o.show(bench.MeasureAttach(o.Seed))
	case "steward":
		return o.show(bench.MeasureSteward(o.resources, o.Seed))
	case "peers":
		return o.show(bench.MeasurePeers(o.Size))
	case "snapshot":
		return o.show(bench.MeasureSnapshot(ctx, o.Size))
	case "memory":
		if o.function == "" {
			return errors.New("memory needs --function")
		}
		return o.show(bench.MeasureMemory(ctx, o.function, o.Size))
	}
	return o.show(o.Measure())
}

// show prints what was measured even of a failure, if a profile is asked for.
func (o options) show(result fmt.Stringer, err error) error {
	if detailed, ok := result.(interface{ Profile() string }); ok && o.profile {
		fmt.Println(detailed.Profile())
	}
	if err == nil || o.profile {
		fmt.Println(result)
	}
	return err
}

func (o options) runAll(ctx context.Context) error {
	if (o.function == "") != (o.empty == "") {
		return errors.New("--function and --empty go together")
	}
	plan := bench.FullPlan()
	plan.Function, plan.Empty = o.function, o.empty
	plan.Measured = func(m bench.Measurement) { fmt.Fprintf(os.Stderr, "%6.0f s  %s\n", m.Took, m.Case) }
	report, err := plan.Run(ctx)
	fmt.Print(report)
	err = errors.Join(err, write(o.out, report))
	for _, page := range o.pages {
		err = errors.Join(err, refresh(page, report))
	}
	return err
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

func refresh(path string, report bench.Report) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	page, err := report.Refresh(string(old))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, []byte(page), 0o644)
}
