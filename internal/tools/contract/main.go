// Command contract is what make contract runs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"time"

	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/simtest/contract"
	"cfn-ecs-capacity/internal/tools/install"
)

// simulatedLimit ends a suite whose handler would otherwise wait out its own deadline, in real time, for every test.
const simulatedLimit = 20 * time.Minute

var (
	namespace = flag.String("org", "Org", "the first part of the types' names")
	binary    = flag.String("function", install.RegistryBinary, "the registry function, built for this machine")
	only      = flag.String("only", "", "run the suites whose names contain this")
	live      = flag.Bool("live", false, "use the AWS account that the environment names, not the simulator")
	yes       = flag.Bool("yes", false, "with -live: do not ask before changing the account")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	org, err := archive.ParseOrg(*namespace)
	if err != nil {
		return err
	}
	suites, err := contract.Suites(org, *only)
	if err != nil {
		return err
	}
	if *live {
		return runLive(ctx, suites)
	}
	ctx, cancel := context.WithTimeout(ctx, simulatedLimit)
	defer cancel()
	failures := make([]error, len(suites))
	var running sync.WaitGroup
	for i, suite := range suites {
		running.Go(func() {
			failures[i] = report(suite, func() (contract.Result, error) { return suite.RunSimulated(ctx, *binary) })
		})
	}
	running.Wait()
	return errors.Join(failures...)
}

func runLive(ctx context.Context, suites []contract.Suite) error {
	account, err := install.Connect(ctx, *yes)
	if err == nil {
		err = contract.PrepareLive(ctx, account)
	}
	if err != nil {
		return err
	}
	for _, suite := range suites {
		err = errors.Join(err, report(suite, func() (contract.Result, error) { return suite.RunLive(ctx, *binary, account) }))
	}
	return err
}

func report(suite contract.Suite, run func() (contract.Result, error)) error {
	start := time.Now()
	result, err := run()
	verdict := "ok"
	if err != nil {
		verdict, err = "FAIL", fmt.Errorf("%s (logs in %s): %w", suite, suite.Dir(), err)
	}
	fmt.Printf("%-4s cfn test %-34s %s in %s\n", verdict, suite, result, time.Since(start).Round(time.Second))
	return err
}
