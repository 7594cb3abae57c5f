package scenario

import (
	"testing"
	"time"

	"cfn-ecs-capacity/internal/sim"
)

// A day outlasts every pause that the steward takes. It is no part of the scenario, which the fault runs play a
// thousand times.
func TestConsolidatedHostsRestForADay(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
	s := Scenario{Traits: Steward, Body: func(t T, w *World) {
		halfEmptyHostsAreConsolidated(t, w)
		w.staysAtRest(24 * time.Hour)
	}}
	judge(t, "a day later", Run(s, Options{Account: sim.Options{Seed: 1, SkipWire: true}}))
}
