package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/simtest/stored"
)

func (s store) acquire(name, who string) *ledger.Lease {
	s.Helper()
	lease, err := ledger.Acquire(s.Context(), s.api, name, who)
	require.NoError(s, err)
	return lease
}

func TestALeaseHasOneHolderUntilItIsUnlocked(t *testing.T) {
	eachStore(t, func(s store) {
		lease := s.acquire("blue", "first")
		require.NotNil(s, lease)
		assert.Nil(s, s.acquire("blue", "second"))
		assert.Nil(s, s.acquire("blue", "first"), "a duplicate invocation has the holder's name")
		assert.NotNil(s, s.acquire("green", "second"))

		lease.Unlock(s.Context())
		assert.NotNil(s, s.acquire("blue", "second"))
	})
}

func TestALeaseOutlastsItsHoldersLastWrite(t *testing.T) {
	eachStore(t, func(s store) {
		lease := s.acquire("blue", "first")
		s.pass(lease.WriteBy().Sub(s.api.Clock.Now()) + awsapi.Settle)
		assert.Nil(s, s.acquire("blue", "second"))
	})
}

func TestALateUnlockLeavesTheNextHoldersLease(t *testing.T) {
	eachStore(t, func(s store) {
		paused := s.acquire("blue", "first")
		s.pass(ledger.LeaseTerm + time.Second)
		require.NotNil(s, s.acquire("blue", "second"))

		paused.Unlock(s.Context())
		assert.Nil(s, s.acquire("blue", "third"))
	})
}

func TestLeasesOfVersion1OpenWhole(t *testing.T) { stored.Open[ledger.Holder](t, "lease") }
