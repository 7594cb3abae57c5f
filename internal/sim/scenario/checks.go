package scenario

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/stack"
)

func (w *World) waitForStacks() {
	w.Until("no stack is busy", 48*time.Hour, func() bool {
		return !slices.ContainsFunc(w.Runner.Stacks(), func(s *stack.Stack) bool { return s.Status.Busy() })
	})
}

// checkHarm looks at the counts since they were last reset. A daemon counts only when we end its host: Auto Scaling
// gives daemons no notice when it scales in by itself.
func (w *World) checkHarm() {
	stats, allow := w.Compute.Stats(), w.scenario.Allow
	for _, kill := range stats.Kills {
		if !allow.Kills && (kill.Product || !kill.Daemon) {
			w.t.Errorf("a task was killed: %+v", kill)
		}
	}
	for _, name := range stats.BelowMinimum() {
		if !allow.Unhealthy {
			w.t.Errorf("service %s fell below its minimum healthy count: %+v", name, stats.Health[name])
		}
	}
}

func (w *World) checkConduct() {
	assert.Empty(w.t, w.Runner.Violations(), "breaches of the handler contract")
	assert.Empty(w.t, w.Gateway.Refusals(), "calls that lack a permission or are not modelled")
}

// checkEnd looks at the state in which the body left the account.
func (w *World) checkEnd() {
	w.checkNothingHeld()
	w.Settle()
	for _, s := range w.Runner.Stacks() {
		drifts, err := w.Runner.DetectDrift(s.Name)
		require.NoError(w.t, err)
		for _, d := range drifts {
			if name := s.Name + "/" + d.LogicalID; !slices.Contains(w.scenario.Allow.Drift, name) {
				w.t.Errorf("%s has drifted: %+v", name, d)
			}
		}
	}
}

// checkNothingHeld finds what an operation suspended or drained and did not put back.
func (w *World) checkNothingHeld() {
	for _, name := range w.Compute.Groups() {
		out := byHand[autoscaling.DescribeAutoScalingGroupsOutput](w,
			&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})
		for _, g := range out.AutoScalingGroups {
			for _, p := range g.SuspendedProcesses {
				w.t.Errorf("group %s is left with %s suspended", name, *p.ProcessName)
			}
		}
	}
	for _, h := range w.Compute.Hosts("") {
		if h.Lifecycle == inService && h.Status == draining {
			w.t.Errorf("host %s of group %s is left DRAINING", h.InstanceID, h.Group)
		}
	}
}

func (w *World) tearDown() {
	for _, undo := range slices.Backward(w.undo) {
		undo()
	}
	// AWS removes a deleted service's scalable target a little later.
	w.Pass(2 * time.Minute)
	assert.Empty(w.t, w.empty.Diff(w.Snapshot()), "left in the account or the ledger after every stack was deleted")
}
