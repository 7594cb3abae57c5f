package ecscap

import (
	"context"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/steward"
)

// rehearsal is a simulated account with CloudFormation and the steward, as try and demo use it.
type rehearsal struct {
	*sim.Account
	stacks *stack.Runner
}

func newRehearsal(seed uint64, options stack.Options) *rehearsal {
	options.StewardActions = steward.Permissions()
	options.Steward = func(ctx context.Context, env awsapi.Env) error { return steward.Run(ctx, env, steward.On) }
	account := sim.New(sim.Options{Seed: seed, SkipWire: true})
	return &rehearsal{Account: account, stacks: stack.New(account.Gateway, options)}
}

// census is what runs in the account at one moment.
type census struct{ hosts, tasks int }

func (c census) String() string { return count(c.hosts, "host") + ", " + count(c.tasks, "task") }

func (r *rehearsal) census() census {
	c := census{hosts: len(r.hosts())}
	for _, cluster := range r.clusters() {
		for _, task := range r.Compute.Tasks(cluster, "") {
			if task.LastStatus == "RUNNING" {
				c.tasks++
			}
		}
	}
	return c
}

// hosts leaves out the empty hosts that are already shutting down.
func (r *rehearsal) hosts() []compute.Host {
	return slices.DeleteFunc(r.Compute.Hosts(""), func(h compute.Host) bool {
		return strings.HasPrefix(h.Lifecycle, "Terminating") && h.Tasks == 0
	})
}

func (r *rehearsal) clusters() []string {
	var names []string
	for key := range r.Compute.Snapshot() {
		if name, ok := strings.CutPrefix(key, "cluster/"); ok {
			names = append(names, name)
		}
	}
	return names
}

// outcome is how a stack operation ended, and what it cost.
type outcome struct {
	stack.Result
	compute.Stats
	// runner has the counts of the handlers and the steward.
	runner stack.Stats
	after  census
}

// measure runs an operation with fresh counts.
func (r *rehearsal) measure(operation func() stack.Result) outcome {
	r.Compute.ResetStats()
	r.stacks.ResetStats()
	result := operation()
	return outcome{Result: result, Stats: r.Compute.Stats(), runner: r.stacks.Stats(), after: r.census()}
}

// doubts returns what makes a run's result untrustworthy, even where every operation completed.
func (r *rehearsal) doubts() []string {
	return append(r.Gateway.Refusals(), r.stacks.Violations()...)
}
