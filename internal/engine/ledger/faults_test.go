package ledger_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// eachSpoiledWrite runs a test once for each way in which a write's first attempt can go wrong. Only the simulator can.
func eachSpoiledWrite(t *testing.T, test func(store, cloud.Fault)) {
	t.Helper()
	for _, f := range []cloud.Fault{
		{Kind: cloud.FailBefore}, {Kind: cloud.Throttle}, {Kind: cloud.LoseReply}, {Kind: cloud.LandLate, Delay: 20 * time.Millisecond},
	} {
		t.Run(f.Kind.String(), func(t *testing.T) {
			s := simulated(t)
			s.createTable()
			test(s, f)
		})
	}
}

func TestAChangeIsMadeExactlyOnce(t *testing.T) {
	eachSpoiledWrite(t, func(s store, f cloud.Fault) {
		s.spoil("PutItem", f)
		item, err := ledger.Change(s.Context(), s.api, key("a"), func(item *ledger.Item[note]) bool {
			item.Value.Count++
			return true
		})
		require.NoError(s, err)
		assert.Equal(s, 1, item.Value.Count)
		assert.Equal(s, item, s.get("a"))
	})
}

func TestADeleteSucceedsThroughAFault(t *testing.T) {
	eachSpoiledWrite(t, func(s store, f cloud.Fault) {
		item := s.put("a", "doomed", 0)
		s.spoil("DeleteItem", f)
		require.NoError(s, ledger.Delete(s.Context(), s.api, item))
		assert.False(s, s.get("a").Found)
	})
}

func TestALeaseIsWonThroughAFault(t *testing.T) {
	eachSpoiledWrite(t, func(s store, f cloud.Fault) {
		s.spoil("PutItem", f)
		assert.NotNil(s, s.acquire("blue", "first"))
	})
}

func TestARivalsWriteIsNotMistakenForOurLostOne(t *testing.T) {
	eachSpoiledWrite(t, func(s store, f cloud.Fault) {
		ours := s.put("a", "first", 0)
		s.put("a", "same words", 0)
		ours.Value.Text = "same words"
		s.spoil("PutItem", f)
		assert.ErrorIs(s, ledger.Put(s.Context(), s.api, ours), ledger.ErrConflict)
	})
}

func TestAWriteGivesUpWithATransientError(t *testing.T) {
	s := simulated(t)
	s.createTable()
	s.spoil("PutItem", slices.Repeat([]cloud.Fault{{Kind: cloud.FailBefore}}, 4)...)
	item := s.get("a")
	assert.True(t, awsapi.Means(ledger.Put(t.Context(), s.api, item), fault.ServiceInternalError))
	assert.Equal(t, s.get("a"), item)
}

func TestChangeGivesUpUnderEndlessContention(t *testing.T) {
	s := simulated(t)
	s.createTable()
	_, err := ledger.Change(t.Context(), s.api, key("a"), func(*ledger.Item[note]) bool {
		s.put("a", "rival", 0)
		return true
	})
	assert.ErrorIs(t, err, ledger.ErrConflict)
}
