package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// The guards against an overtaken operation overlap. Each of these tests has a case that only one of them stops.

func TestACallbackDoesNotBeginAgainOnceTheRecordHasForgottenIt(t *testing.T) {
	a := newAccount(t)
	cancelled := a.create("app", association()).untilSays("starting")
	a.remove("app", association()).fails(fault.NotFound, "does not exist")
	a.pass(25 * time.Hour) // The tombstone expires, and with it the tokens of earlier operations.

	cancelled.fails(fault.General, "overtaken")
	assert.False(t, a.attached())
}

func TestAnUpdateThatFreezesAtAnyCallDoesNotOverrideItsRollback(t *testing.T) {
	small, large := group(), group().with("MaxSize: 8")
	for nth := 1; ; nth++ {
		a := newAccount(t)
		a.create("app", small).succeeds()
		a.pass(time.Minute)
		rollback, calls := a.update("app", large, small), 0
		a.Gateway.Intercept(func(*cloud.Call) cloud.Fault {
			if calls++; calls != nth {
				return cloud.Fault{}
			}
			a.Loop.After(time.Second, func() { a.Loop.Go(func() { rollback.end() }) })
			return cloud.Fault{Kind: cloud.PauseAfter, Delay: awsapi.CallTimeout - 2*time.Second}
		})
		a.update("app", small, large).end()
		if calls < nth {
			require.Greater(t, nth, 5, "the update made too few calls to test")
			return
		}
		a.pass(5 * time.Minute)
		require.Equal(t, resource.Success, rollback.last.Status, "frozen at call %d: %s", nth, rollback.last.Message)
		require.Equal(t, 4, a.sizes("red").Max, "frozen at call %d", nth)
	}
}
