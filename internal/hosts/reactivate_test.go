package hosts_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/step"
)

// repeat runs one of a drain's methods on the group old until it is done, or until stop says so.
func (s *site) repeat(state *hosts.State, method func(*hosts.Drain, context.Context, *group.Live) (step.Result, error), stop func() bool) {
	for range 200 {
		run := step.NewRun(s.clients(), step.State{Since: s.Loop.Now(), Deadline: s.Loop.Now().Add(time.Hour)})
		run.Save = func(context.Context) error { return nil }
		g, err := group.Find(s.t.Context(), run.API, "old")
		require.NoError(s.t, err)
		result, err := method(&hosts.Drain{Run: run, State: state, Cluster: "shop", Hold: &group.Hold{}}, s.t.Context(), g)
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
	var state hosts.State
	state.Add(s.Loop.Now(), id)
	s.repeat(&state, (*hosts.Drain).Advance, func() bool {
		host, err := hosts.Lookup(t.Context(), s.clients(), "shop", []string{id})
		require.NoError(t, err)
		if connected && host[id].Load() == 0 && len(s.Compute.Tasks("shop", "slow")) == 1 {
			connected = false
			require.NoError(t, s.Compute.SetAgentConnected(id, false))
		}
		return s.Compute.Stats().Terminations > 0
	})

	s.Loop.Wait(nil, 15*time.Second)
	s.repeat(&state, (*hosts.Drain).Reactivate, func() bool { return false })

	s.Loop.Wait(nil, 5*time.Minute)
	registered, err := hosts.Lookup(t.Context(), s.clients(), "shop", []string{id})
	require.NoError(t, err)
	assert.Empty(t, registered)
	assert.False(t, state.Draining())
}
