package compute_test

import (
	"testing"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCapacityRebalancingLaunchesFirstAndSparesAProtectedInstance(t *testing.T) {
	for _, c := range []struct {
		rebalances, protected bool
		launched, terminated  int
	}{{false, false, 0, 0}, {true, false, 1, 1}, {true, true, 1, 0}} {
		a := blueGroup(t, 2, func(in *groupInput) {
			in.CapacityRebalance, in.NewInstancesProtectedFromScaleIn = &c.rebalances, &c.protected
			in.LaunchTemplate, in.MixedInstancesPolicy = nil, &astypes.MixedInstancesPolicy{
				LaunchTemplate:        &astypes.LaunchTemplate{LaunchTemplateSpecification: in.LaunchTemplate},
				InstancesDistribution: &astypes.InstancesDistribution{OnDemandPercentageAboveBaseCapacity: new(int32(0))},
			}
		})
		a.ResetStats()
		id := a.Hosts("blue")[0].InstanceID
		require.NoError(t, a.RecommendRebalance(id))
		a.pass(30 * time.Second)
		assert.Equal(t, []int{c.launched, 0}, []int{a.Stats().Launches, a.Stats().Terminations})
		a.settle()
		assert.Equal(t, c.terminated, a.Stats().Terminations)

		assert.Equal(t, c.terminated == 0, a.InterruptSpot(id) == nil)
		a.settle()
		assert.Equal(t, []int{1, 1, 2}, []int{a.Stats().Launches, a.Stats().Terminations, len(a.Hosts("blue"))})
	}
}

func TestAGroupLeavesAFailedZoneAndRebalancesWhenItRecovers(t *testing.T) {
	a := blueGroup(t, 4, unprotected)
	a.service("web", 4)
	zone := a.Hosts("blue")[0].Zone
	inZone := func() (n int) {
		for _, h := range a.Hosts("blue") {
			if h.Zone == zone {
				n++
			}
		}
		return n
	}
	a.ResetStats()
	a.FailZone(zone, 30*time.Minute)
	a.pass(29 * time.Minute)
	assert.Equal(t, []int{0, 4, 2, 2}, []int{inZone(), len(a.Hosts("blue")), a.Stats().Launches, a.Stats().TasksKilled})
	a.pass(15 * time.Minute)
	assert.Equal(t, []int{2, 4, 2}, []int{inZone(), len(a.Hosts("blue")), a.Stats().Rebalances})
}

func TestAGroupOfOneZoneWaitsOutItsFailure(t *testing.T) {
	a := blueGroup(t, 2, func(in *groupInput) { in.VPCZoneIdentifier = new("subnet-a") })
	a.FailZone(a.Hosts("blue")[0].Zone, 10*time.Minute)
	a.pass(9 * time.Minute)
	assert.Empty(t, a.Hosts("blue"))
	a.pass(15 * time.Minute)
	assert.Len(t, a.Hosts("blue"), 2)
}
