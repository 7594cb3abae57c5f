package scenario

import (
	"testing"

	"cfn-ecs-capacity/internal/sim"
)

// A story is a scenario's body that is too rare for the fault sweep to spend its time on. It has the same standing checks.

func play(t *testing.T, allow Allowance, body func(T, *World)) {
	t.Helper()
	playLike(t, Scenario{Allow: allow}, body)
}

// playLike gives a story the traits and the allowance of like.
func playLike(t *testing.T, like Scenario, body func(T, *World)) {
	t.Helper()
	playIn(t, like, Options{Account: sim.Options{Seed: 1, SkipWire: true}}, body)
}

func playIn(t *testing.T, like Scenario, options Options, body func(T, *World)) {
	t.Helper()
	if testing.Short() {
		t.Skip("plays whole stacks")
	}
	t.Parallel()
	like.Name, like.Body = t.Name(), body
	judge(t, "the story", Run(like, options))
}

type stories map[string]func(T, *World)

func (s stories) play(t *testing.T, like Scenario) {
	t.Helper()
	for name, body := range s {
		t.Run(name, func(t *testing.T) { playLike(t, like, body) })
	}
}
