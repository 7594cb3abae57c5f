package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

func TestATargetGroupThatDoesNotExistFailsAtOnce(t *testing.T) {
	const web, missing, refusal = targetsARN + "web/1", targetsARN + "missing/2", "Provided Target Groups may not be valid"
	behind := func(arn string) Template { return emptyGroup().Set("Hosts", "TargetGroupARNs: [%q]", arn) }
	stories{
		"in a create": func(t T, w *World) {
			w.Compute.Isolate()
			w.Begin()
			began := w.Loop.Now()
			w.Fails(w.TryCreate("shop", behind(missing)), stack.RollbackComplete, refusal)
			assert.Less(t, w.Loop.Now().Sub(began), 5*time.Minute)
		},
		"in an update, which keeps the one that the group had": func(t T, w *World) {
			w.Compute.Isolate(web)
			w.Create("shop", behind(web))
			w.Begin()
			began := w.Loop.Now()
			w.Fails(w.TryUpdate("shop", behind(missing)), stack.UpdateRollbackComplete, refusal)
			assert.Less(t, w.Loop.Now().Sub(began), 5*time.Minute)
			assert.Equal(t, []string{web}, w.describeGroup("hosts").TargetGroupARNs)
		},
	}.play(t, Scenario{})
}
