package faults

import (
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/scenario"
	"cfn-ecs-capacity/internal/sim/stack"
)

// restTime lets what a body leaves in motion come to an end: a deployment that nobody waits for, or managed scaling,
// which takes 15 minutes to notice a spare host. A fault moves the end of the body, and so what is in motion then.
const restTime = 20 * time.Minute

// outcome is what a run is judged by.
type outcome struct {
	report scenario.Report
	fired  bool
	// rest is the account at rest after the body, or nil if the run failed before that.
	rest sim.Snapshot
	// ledger is the ledger as it is now, and restingLedger what it said at rest.
	ledger        ledgerCopy
	restingLedger []string
	// work is what the whole run has cost.
	work work

	// busy holds the stacks that have an operation under way. A round is a stretch of time in which there are any.
	busy map[string]bool

	// cancelled names the stack whose update was cancelled, and rollback says how that ended.
	cancelled string
	rollback  stack.Result
	// before is the account as the latest round began. It is kept only until the cancel.
	before sim.Snapshot
	// crowded says that the latest round has more than one operation.
	crowded bool
}

// work counts what disturbs a user, by name.
type work map[string]int

// The things counted. Launches and terminations are the simulator's count from the end of the set-up until the account
// is at rest, whoever caused them. The others are this project's own requests, in the whole run.
const (
	launches     = "launches"
	terminations = "terminations"
	deployments  = "deployments"
)

func (w work) addWrite(c *cloud.Call) {
	switch in := c.Input.(type) {
	case *ecs.UpdateServiceInput:
		if in.ForceNewDeployment {
			w[deployments]++
		}
	case *codedeploy.CreateDeploymentInput:
		w[deployments]++
	}
}

func (o *outcome) comeToRest(w *scenario.World) {
	w.Pass(restTime)
	stats := w.Compute.Stats()
	o.work[launches], o.work[terminations] = stats.Launches, stats.Terminations
	o.rest, o.restingLedger = snapshot(w), o.ledger.content(w.Loop.Now())
}

func (o *outcome) noteStatus(w *scenario.World, e stack.Event, remember bool) {
	switch {
	case !e.Status.Busy():
		delete(o.busy, e.Stack)
		return
	case len(o.busy) == 0:
		o.busy = map[string]bool{}
		if remember {
			o.before, o.crowded = snapshot(w), false
		}
	case !o.busy[e.Stack] && o.before != nil:
		o.crowded = true
	}
	o.busy[e.Stack] = true
}

// mark matches the tag by which a create knows its own work. Its value comes from the request's token.
var mark = regexp.MustCompile(`(ecs-capacity:created-by=)[0-9a-f]+`)

func snapshot(w *scenario.World) sim.Snapshot {
	state := w.Snapshot()
	for name, line := range state {
		state[name] = mark.ReplaceAllString(line, "${1}TOKEN")
	}
	return state
}
