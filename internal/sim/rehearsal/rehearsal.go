// Package rehearsal plays stack operations in a simulated account, with the real handlers and steward, and judges each.
package rehearsal

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
	"cfn-ecs-capacity/internal/steward"
)

// Account is a simulated account with CloudFormation and the steward, as try and demo use it.
type Account struct {
	*sim.Account
	Stacks *stack.Runner
	judge  *verdict.Judge
}

// New returns an empty account.
func New(seed uint64, options stack.Options) *Account {
	return open(sim.Options{Seed: seed}, options).judged()
}

func open(o sim.Options, options stack.Options) *Account {
	options.StewardActions = steward.Permissions()
	options.Steward = func(ctx context.Context, env awsapi.Env) error { return steward.Run(ctx, env, steward.On) }
	o.SkipWire = true
	account := sim.New(o)
	stacks := stack.New(account.Gateway, options)
	account.Compute.UseStacks(stacks)
	account.Compute.CompleteLaunchHooks()
	RouteRecommendations(account, stacks)
	return &Account{Account: account, Stacks: stacks}
}

// RouteRecommendations stands for the installation's rule that sends rebalance recommendations to the steward. Lambda
// tries a failed one again after a minute, and after two more (Lambda Developer Guide, "How Lambda handles errors and
// retries with asynchronous invocation").
func RouteRecommendations(account *sim.Account, stacks *stack.Runner) {
	var deliver func(event json.RawMessage, attempt int)
	deliver = func(event json.RawMessage, attempt int) {
		stacks.InvokeSteward(func(ctx context.Context, env awsapi.Env) error {
			err := steward.Handle(ctx, env, steward.On, event)
			if err != nil && attempt <= 2 {
				account.Loop.After(time.Duration(attempt)*time.Minute, func() { deliver(event, attempt+1) })
			}
			return err
		})
	}
	account.Compute.OnRecommendation(func(event json.RawMessage) { deliver(event, 1) })
}

func (r *Account) judged() *Account {
	r.judge = verdict.New(r.Account, r.Stacks)
	return r
}

// Count is what runs in the account at one moment.
type Count struct{ Hosts, Tasks int }

func (r *Account) count() Count {
	c := Count{Hosts: r.Compute.Census(0).Total()}
	for _, cluster := range r.Clusters() {
		for _, task := range r.Compute.Tasks(cluster, "") {
			if task.LastStatus == "RUNNING" {
				c.Tasks++
			}
		}
	}
	return c
}

// HostsWhere counts hosts.
func (r *Account) HostsWhere(holds func(compute.Host) bool) int {
	return len(slices.DeleteFunc(r.Compute.CountedHosts(), func(h compute.Host) bool { return !holds(h) }))
}

// Clusters returns the names of the clusters.
func (r *Account) Clusters() []string { return r.Compute.ActiveClusters() }

// Outcome is how a stack operation ended, and what it cost until the account had settled.
type Outcome struct {
	stack.Result
	compute.Stats
	// Runner has the counts of the handlers and the steward.
	Runner stack.Stats
	// After, Draining and Services are as the operation left them, but for each service's Lowest.
	After    Count
	Draining int
	Services []compute.ServiceCount
	Harms    []verdict.Harm
	// History is empty unless a Plan asks for it.
	History History
}

// Measure runs an operation with fresh counts, lets the account settle, and takes the verdict.
func (r *Account) Measure(operation func() stack.Result) Outcome {
	r.Compute.ResetStats()
	r.Stacks.ResetStats()
	r.judge.Begin()
	o := Outcome{Result: operation()}
	o.Runner, o.After, o.Services = r.Stacks.Stats(), r.count(), r.Compute.Services()
	o.Draining = r.HostsWhere(func(h compute.Host) bool { return h.Status == "DRAINING" })
	o.Harms = r.judge.Settle()
	o.Stats = r.Compute.Stats()
	for _, settled := range r.Compute.Services() {
		if at := slices.IndexFunc(o.Services, func(s compute.ServiceCount) bool { return s.ServiceID == settled.ServiceID }); at >= 0 {
			o.Services[at].Lowest = settled.Lowest
		}
	}
	return o
}

// Irregularities returns what makes a run's result untrustworthy, even where every operation completed.
func (r *Account) Irregularities() []string {
	return append(r.Gateway.Refusals(), r.Stacks.Violations()...)
}
