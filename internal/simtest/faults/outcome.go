package faults

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/scenario"
)

// restTime lets what a body leaves in motion come to an end: a deployment that nobody waits for, or managed scaling,
// which takes 15 minutes to notice a spare host. A fault moves the end of the body, and so what is in motion then.
const restTime = 20 * time.Minute

// outcome is what a run is judged by.
type outcome struct {
	failures []string
	fired    bool
	// rest is the account at rest after the body, or nil if the run failed before that.
	rest sim.Snapshot
	work work
	// rebalancesAtRest counts the launches until then that evened out zones.
	rebalancesAtRest int

	// rollback is how the cancelled update ended.
	rollback stack.Result
	// madeProvider says that a handler has created a capacity provider since the latest update began.
	madeProvider bool
	// sizesAtRollback and sizesAtRest are the groups' sizes then.
	sizesAtRollback, sizesAtRest map[string]compute.Sizes
}

// work counts what disturbs a user, by name.
type work map[string]int

// Launches and terminations count from the end of the set-up until the account is at rest, whoever caused them. An extra
// host in the set-up or the teardown shows as a launch there. Deployments are those that this project starts, anywhere.
const (
	launches     = "launches"
	terminations = "terminations"
	deployments  = "deployments"

	setUpLaunches    = "launches in the set-up"
	tearDownLaunches = "launches in the teardown"
)

func startsDeployment(c *cloud.Call) bool {
	switch in := c.Input.(type) {
	case *ecs.UpdateServiceInput:
		return in.ForceNewDeployment
	case *codedeploy.CreateDeploymentInput:
		return true
	}
	return false
}

// fromToken matches what comes from a request's token: the tag by which a create knows its own work, and the end of a
// generated name.
var fromToken = regexp.MustCompile(`(ecs-capacity:created-by=)[0-9a-f]+|(-)[0-9a-fA-F]{12}\b`)

func (o *outcome) comeToRest(w *scenario.World) {
	w.Pass(restTime)
	stats := w.Compute.Stats()
	o.work[launches], o.work[terminations] = stats.Launches, stats.Terminations
	o.rebalancesAtRest = stats.Rebalances
	o.rest, o.sizesAtRest = sim.Snapshot{}, sizes(w)
	state := w.Snapshot()
	for _, name := range slices.Sorted(maps.Keys(state)) {
		// Two things whose names differ only in their tokens share a line, so that the second one shows.
		o.rest[withoutTokens(name)] += withoutTokens(state[name])
	}
}

func withoutTokens(text string) string { return fromToken.ReplaceAllString(text, "${1}${2}TOKEN") }

func sizes(w *scenario.World) map[string]compute.Sizes {
	all := map[string]compute.Sizes{}
	for _, name := range w.Compute.Groups() {
		all[name], _ = w.Compute.Sizes(name)
	}
	return all
}
