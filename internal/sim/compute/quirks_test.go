package compute_test

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func (a *account) removeProvider() {
	require.NoError(a.t, a.put(nil))
	a.settle()
	a.deleteProvider("pool")
	a.settle()
}

// providerProbes and serviceProbes tell, for the quirks that no other test turns on, whether
// AWS behaves as the quirk says. Each starts with the provider "pool" and its one host.
var providerProbes = map[string]func(*account) bool{
	compute.QuirkInactiveVanishes: func(a *account) bool {
		a.removeProvider()
		return len(must(a.ecs.DescribeCapacityProviders(a.t.Context(), &ecs.DescribeCapacityProvidersInput{CapacityProviders: []string{"pool"}})).Failures) > 0
	},
	compute.QuirkDetachingBlocksDelete: func(a *account) bool {
		require.NoError(a.t, a.put(nil))
		return a.deleteProvider("pool").UpdateStatus == "DELETE_FAILED"
	},
	compute.QuirkUnprotectedGroupAccepted: func(a *account) bool {
		a.group("bare", 0, unprotected)
		return a.provider("bare", true) == nil
	},
	compute.QuirkHookHoldsUnregistered: func(a *account) bool {
		a.SpoilNextHosts(1)
		for range 2 {
			require.NoError(a.t, a.terminate(a.Hosts("pool")[0].InstanceID, false))
			a.settle()
		}
		return len(a.Hosts("pool")) > 1
	},
	compute.QuirkManagedTagStaysPut: func(a *account) bool {
		_, tagged := a.Hosts("pool")[0].Tags["AmazonECSManaged"]
		return !tagged
	},
	compute.QuirkManagedTagRemoved: func(a *account) bool {
		a.removeProvider()
		return len(a.describeGroup("pool").Tags) == 0
	},
	compute.QuirkManagedInstancesMustBeListed: func(a *account) bool {
		a.managedInstances("managed")
		return a.put(on("managed")) != nil
	},
	compute.QuirkAttachmentsAlwaysShown: func(a *account) bool { return a.describeCluster().AttachmentsStatus != nil },
	compute.QuirkStableOrder: func(a *account) bool {
		require.NoError(a.t, a.put(nil, "FARGATE", "FARGATE_SPOT", "pool"))
		a.actAs(cloud.Principal{Name: "handler", Product: true})
		sorted := true
		for range 10 {
			sorted = sorted && slices.IsSorted(a.describeCluster().CapacityProviders)
		}
		return sorted
	},
	compute.QuirkDeleteStatusText: func(a *account) bool {
		require.NoError(a.t, a.deleteGroup("pool", true))
		return *a.describeGroup("pool").Status == "Deleting"
	},
}

var serviceProbes = map[string]func(*account) bool{
	compute.QuirkEqualStrategyNeedsForce: func(a *account) bool {
		a.service("web", 0, using("pool"))
		return a.update("web", ecs.UpdateServiceInput{CapacityProviderStrategy: on("pool")}) != nil
	},
	compute.QuirkOldServices: func(a *account) bool {
		a.service("web", 0, using("pool"))
		return a.update("web", forced()) == nil && a.describeService("web").LaunchType == "EC2"
	},
	compute.QuirkRebalancingAllowsPlacement: func(a *account) bool {
		a.service("web", 0)
		return a.update("web", ecs.UpdateServiceInput{PlacementStrategy: []ecstypes.PlacementStrategy{{Type: "random"}}}) == nil
	},
	compute.QuirkRedrainFails: func(a *account) bool {
		a.drain(a.Hosts("pool")...)
		return len(must(a.ecs.UpdateContainerInstancesState(a.t.Context(), &ecs.UpdateContainerInstancesStateInput{
			Cluster: new(cluster), ContainerInstances: []string{a.Hosts("pool")[0].ARN}, Status: "DRAINING",
		})).Failures) > 0
	},
}

func TestQuirksTurnBehaviourTheOtherWay(t *testing.T) {
	for _, probes := range []map[string]func(*account) bool{providerProbes, serviceProbes} {
		for quirk, probe := range probes {
			eitherWay(t, quirk, func(t *testing.T, a *account, quirky bool) {
				a.pool("pool", 1, false)
				assert.Equal(t, quirky, probe(a), quirk)
			})
		}
	}
}
