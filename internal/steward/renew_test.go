package steward

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newRenewing is pool, which has no work in ScaleIn, with more properties.
func newRenewing(t *testing.T, properties string) *fixture {
	t.Helper()
	f := newFixture(t, "")
	require.NoError(t, f.stacks.Create("blue", f.input(fmt.Sprintf(pool, "")+"\n      "+properties)).Err())
	f.Loop.Wait(nil, 15*time.Minute)
	return f
}

func TestAQuietGroupsLifetimeCostsTwoReadsInTenMinutes(t *testing.T) {
	without, with := newRenewing(t, "Cooldown: 1"), newRenewing(t, "MaxInstanceLifetime: 86400")

	assert.Empty(t, without.run(On, 30))
	assert.Empty(t, with.run(On, 30))
	assert.Equal(t, without.calls(true), with.calls(true))
	assert.InDelta(t, without.calls(false)+3*2, with.calls(false), 3, "a read may take two pages")
}

func TestObserveSaysWhatItWouldRenew(t *testing.T) {
	f := newRenewing(t, "MaxInstanceLifetime: 86400")
	host := f.Compute.Hosts("blue")[0].InstanceID
	f.Compute.Backdate(24*time.Hour, host)

	assert.Empty(t, f.run(Observe, renewEvery))
	assert.Contains(t, f.log.String(), "would replace ["+host+"]")
	assert.Zero(t, f.calls(true))
}

func TestOnlyARecommendationForAGroupThatAsksIsNoted(t *testing.T) {
	for _, c := range []struct {
		properties string
		mode       Mode
		ours       bool
		writes     int
	}{
		{"CapacityRebalance: true", On, true, 1},
		{"CapacityRebalance: true", On, false, 0},
		{"CapacityRebalance: true", Observe, true, 0},
		{"CapacityRebalance: true", Off, true, 0},
		{"CapacityRebalance: false", On, true, 0},
	} {
		f, id := newRenewing(t, c.properties), "i-0123456789abcdef0"
		if c.ours {
			id = f.Compute.Hosts("blue")[0].InstanceID
		}
		for range 2 { // EventBridge may deliver an event twice.
			require.NoError(t, Handle(f.Context(), f.env(), c.mode, fmt.Appendf(nil, `{"detail-type": %q, "detail": {"instance-id": %q}}`, recommendation, id)))
		}
		assert.Equal(t, c.writes, f.calls(true), "%+v", c)
	}
}
