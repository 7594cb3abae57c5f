package fleet_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// repeat runs one of a drain's methods on the group old until it is done, or until stop says so.
func (s *site) repeat(state *fleet.State, method func(*fleet.Drain, context.Context, *group.Live) (step.Result, error), stop func() bool) {
	for range 200 {
		run := step.NewRun(s.clients(), step.State{Since: s.Loop.Now(), Deadline: s.Loop.Now().Add(time.Hour)})
		g, err := group.Find(s.t.Context(), run.API, "old")
		require.NoError(s.t, err)
		result, err := method(&fleet.Drain{Gate: gateOf(run, state)}, s.t.Context(), g)
		require.NoError(s.t, err)
		if !result.Waiting() || stop() {
			return
		}
		s.Loop.Wait(nil, 6*time.Second)
	}
	s.t.Fatal("the drain never ended")
}

func TestCallingOffADrainStillDeregistersAHostThatWentWithoutItsAgent(t *testing.T) {
	s := newSite(t, 1)
	id := s.Compute.Hosts("old")[0].InstanceID
	connected := true
	var state fleet.State
	state.Add(s.Loop.Now(), []string{id})
	s.repeat(&state, (*fleet.Drain).Advance, func() bool {
		host, err := fleet.Lookup(t.Context(), s.clients(), "shop", []string{id})
		require.NoError(t, err)
		if connected && host[id].Load() == 0 && len(s.Compute.Tasks("shop", "slow")) == 1 {
			connected = false
			require.NoError(t, s.Compute.SetAgentConnected(id, false))
		}
		return s.Compute.Stats().Terminations > 0
	})

	s.Loop.Wait(nil, 15*time.Second)
	s.repeat(&state, (*fleet.Drain).Reactivate, func() bool { return false })

	s.Loop.Wait(nil, 5*time.Minute)
	registered, err := fleet.Lookup(t.Context(), s.clients(), "shop", []string{id})
	require.NoError(t, err)
	assert.Empty(t, registered)
	assert.False(t, state.Draining())
}
