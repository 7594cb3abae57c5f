package scenario

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
	"cfn-ecs-capacity/internal/steward"
)

// World is the account of one run, with CloudFormation over it.
type World struct {
	*sim.Account
	Runner *stack.Runner

	t        T
	judge    *verdict.Judge
	scenario Scenario
	options  Options
	phase    Phase
	empty    sim.Snapshot
	log      *journal
	writes   []*cloud.Call
	rules    []*rule
	// undo holds what deletes each stack and each thing made by hand, oldest first.
	undo []func()
}

func newWorld(t T, s Scenario, options Options) *World {
	options.Account.NoLedger = s.Traits.Has(NoLedger)
	w := &World{Account: sim.New(options.Account), t: t, scenario: s, options: options}
	w.empty = w.Snapshot()
	w.log = &journal{now: w.Loop.Now}
	runner := options.Runner
	if runner.Log == nil {
		runner.Log = slog.New(w.log)
	} else {
		runner.Log = slog.New(slog.NewMultiHandler(w.log, runner.Log.Handler()))
	}
	if s.Traits.Has(Steward) && runner.Steward == nil {
		runner.Steward, runner.StewardActions = runSteward, steward.Permissions()
	}
	w.Runner = stack.New(w.Gateway, runner)
	w.judge = verdict.New(w.Account, w.Runner)
	w.Gateway.Observe(w.observe)
	return w
}

func (w *World) enter(phase Phase) {
	w.phase = phase
	if phase == SetUp {
		for _, name := range w.options.Quirks {
			require.NoError(w.t, w.Gateway.SetQuirk(name, true))
		}
	}
	if phase > Operations {
		w.rules = nil
	}
	if w.options.OnPhase != nil {
		w.options.OnPhase(w, phase)
	}
}

// Begin ends the set-up. It waits until no read can still show the account as it was before, and starts the counts of
// Writes, Compute.Stats and Runner.Stats afresh.
func (w *World) Begin() {
	require.Equal(w.t, SetUp, w.phase, "a body calls Begin once")
	w.Settle()
	w.judge.Begin()
	w.Compute.ResetStats()
	w.Runner.ResetStats()
	w.writes = nil
	w.enter(Operations)
}

// Custom reports whether our types run as Custom:: resources.
func (w *World) Custom() bool { return w.options.Runner.Custom }

// Pass lets simulated time pass.
func (w *World) Pass(d time.Duration) { w.Loop.Wait(nil, d) }

// Settle lets enough time pass for every read to show the present state.
func (w *World) Settle() { w.Pass(w.Compute.Latencies().StaleCluster + 15*time.Second) }

// Until lets time pass until cond holds, and ends the run when it has not within the limit. what completes "until".
func (w *World) Until(what string, limit time.Duration, cond func() bool) {
	const step = 5 * time.Second
	for end := w.Loop.Now().Add(limit); !cond(); w.Pass(step) {
		if !w.Loop.Now().Before(end) {
			require.FailNow(w.t, fmt.Sprintf("waited %v in vain until %s", limit, what))
		}
	}
}

// Cleanup has fn run in the teardown. Cleanups and the deletions of stacks run newest first.
func (w *World) Cleanup(fn func()) { w.undo = append(w.undo, fn) }

type rule struct {
	what  string
	holds func() bool
}

// Always checks holds after every write to AWS, whoever makes it, until stop is called or the body ends.
func (w *World) Always(what string, holds func() bool) (stop func()) {
	r := &rule{what, holds}
	w.rules = append(w.rules, r)
	return func() { w.drop(r) }
}

func (w *World) drop(r *rule) {
	w.rules = slices.DeleteFunc(slices.Clone(w.rules), func(other *rule) bool { return other == r })
}

func (w *World) observe(c *cloud.Call, _ any, err error) {
	if !c.Write || err != nil || c.Service == "dynamodb" {
		return
	}
	if c.Principal.Product {
		w.writes = append(w.writes, c)
	}
	for _, r := range w.rules {
		if !r.holds() {
			w.t.Errorf("after %s by %s at %s it is no longer true that %s",
				c.Action(), c.Principal.Name, c.At.Format(time.TimeOnly), r.what)
			w.drop(r)
		}
	}
}

// Writes counts this project's successful writes since Begin by IAM action, the ledger's apart.
func (w *World) Writes() map[string]int {
	counts := map[string]int{}
	for _, c := range w.writes {
		counts[c.Action()]++
	}
	return counts
}

// writesBesides lists the actions in Writes other than those named.
func (w *World) writesBesides(actions ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.Writes())), func(a string) bool { return slices.Contains(actions, a) })
}

// written returns the inputs of one type among this project's successful writes since Begin.
func written[In any](w *World) []*In {
	var inputs []*In
	for _, c := range w.writes {
		if in, ok := c.Input.(*In); ok {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

func runSteward(ctx context.Context, env awsapi.Env) error { return steward.Run(ctx, env, steward.On) }
