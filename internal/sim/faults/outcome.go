package faults

import (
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
const restTime = 30 * time.Minute

// outcome is what a run is judged by.
type outcome struct {
	report scenario.Report
	fired  bool
	// rest is the account at rest after the body, or nil if the run failed before that.
	rest sim.Snapshot
	// work is what the whole run has cost.
	work work

	// rounds counts the stack operations, and busy holds the stacks that have one under way.
	rounds int
	busy   map[string]bool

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

func (w *work) add(what string, n int) {
	if *w == nil {
		*w = work{}
	}
	(*w)[what] += n
}

func (w *work) addWrite(c *cloud.Call) {
	switch in := c.Input.(type) {
	case *ecs.UpdateServiceInput:
		if in.ForceNewDeployment {
			w.add(deployments, 1)
		}
	case *codedeploy.CreateDeploymentInput:
		w.add(deployments, 1)
	}
}

func (o *outcome) comeToRest(w *scenario.World) {
	w.Pass(restTime)
	stats := w.Compute.Stats()
	o.work.add(launches, stats.Launches)
	o.work.add(terminations, stats.Terminations)
	o.rest = w.Snapshot()
}

func (o *outcome) noteStatus(w *scenario.World, e stack.Event, remember bool) {
	switch {
	case !e.Status.Busy():
		delete(o.busy, e.Stack)
		return
	case len(o.busy) == 0:
		o.busy = map[string]bool{}
		o.rounds++
		if remember {
			o.before, o.crowded = w.Snapshot(), false
		}
	case !o.busy[e.Stack] && o.before != nil:
		o.crowded = true
	}
	o.busy[e.Stack] = true
}
