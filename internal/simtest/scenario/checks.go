package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

func (w *World) waitForStacks() {
	w.Until("no stack is busy", 48*time.Hour, func() bool {
		return !slices.ContainsFunc(w.Runner.Stacks(), func(s *stack.Stack) bool { return s.Status.Busy() })
	})
}

// Harmed starts each failure that comes from the verdict.
const Harmed = "harm: "

// checkHarm lets the account settle, and takes the verdict on everything since it was last taken.
func (w *World) checkHarm() {
	for _, harm := range verdict.Except(w.judge.Settle(), w.scenario.Allow.Harm...) {
		w.t.Errorf("%s%s", Harmed, harm)
	}
}

func (w *World) checkConduct() {
	assert.Empty(w.t, w.Runner.Violations(), "breaches of the handler contract")
	assert.Empty(w.t, w.Gateway.Refusals(), "calls that lack a permission or are not modelled")
}

// checkEnd looks at the state in which the body left the account.
func (w *World) checkEnd() {
	w.Settle()
	w.checkHarm()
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

func (w *World) tearDown() {
	for _, undo := range slices.Backward(w.undo) {
		undo()
	}
	// AWS removes a deleted service's scalable target a little later.
	w.Pass(2 * time.Minute)
	assert.Empty(w.t, w.empty.Diff(w.Snapshot()), "left in the account or the ledger after every stack was deleted")
}
