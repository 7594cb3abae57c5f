package inventory_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/fleet/packing"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

func groupNames(inv *inventory.Inventory) []string {
	return each(inv.Groups, func(g inventory.Group) string { return g.Name })
}

// checkShop holds for a fresh snapshot and for the fixture.
func checkShop(t *testing.T, inv *inventory.Inventory) {
	shop := inv.Cluster("shop")
	require.NotNil(t, shop)
	assert.Equal(t, []inventory.StrategyItem{{Provider: "blue", Weight: 1}}, shop.DefaultStrategy)
	assert.Equal(t, "ENABLED", inv.Provider("blue").Group.ManagedTerminationProtection)

	require.Len(t, shop.ContainerInstances, 3)
	host := packing.NewHost(shop.ContainerInstances[0].ECS())
	assert.Equal(t, 512, host.Total[packing.Memory]-host.Free[packing.Memory])
	assert.Contains(t, host.TakenPorts, packing.Port{Number: 8080})
	assert.Equal(t, "linux", shop.ContainerInstances[0].Attributes["ecs.os-type"])
	assert.ElementsMatch(t, []string{"web true", "web false", " false"}, each(shop.Tasks, func(task inventory.Task) string {
		return fmt.Sprint(task.Service(), " ", !task.ProtectedUntil.IsZero())
	}))
	assert.EqualValues(t, 90, *inv.DefinitionOf(shop.Tasks[0]).Containers[0].StopTimeout)
	web := shop.Service("web")
	assert.EqualValues(t, 50, *web.DeploymentConfiguration.MinimumHealthyPercent)
	assert.Equal(t, []inventory.Constraint{{Type: "distinctInstance"}}, web.PlacementConstraints)

	blue, batch := inv.Group("blue"), inv.Group("batch")
	assert.Equal(t, "subnet-1,subnet-2", blue.Subnets)
	assert.Equal(t, []bool{true, true}, each(blue.Instances, func(i inventory.Instance) bool { return i.Protected && i.ECSManaged }))
	assert.Equal(t, []string{"ecs-managed-draining-termination-hook", "tell"}, each(blue.Hooks, func(h inventory.Hook) string { return h.Name }))
	assert.Len(t, batch.WarmInstances, 1)
	assert.Equal(t, "0 23 * * *", batch.Schedules[0].Recurrence)
	assert.Equal(t, "shop", inv.LaunchConfiguration(batch.LaunchConfiguration).UserData.Cluster)
	launch := inv.LaunchTemplate(blue.LaunchTemplate.ID).Version("$Latest")
	assert.Equal(t, "shop", launch.UserData.Cluster, "by way of cfn-init")
	assert.Equal(t, 2*time.Minute, launch.UserData.StopTimeout)

	target := inv.ScalableTargets[0]
	assert.Equal(t, 60.0, target.Policies[0].TargetTracking.TargetValue)
	assert.Equal(t, "night", target.Schedules[0].Name)
	assert.Equal(t, target.Policies[0].Alarms, each(inv.Alarms, func(a inventory.Alarm) inventory.AlarmRef { return inventory.AlarmRef{Name: a.Name} }))

	s := inv.Stack("shop")
	assert.Equal(t, "blue", s.Resource("Hosts").PhysicalID)
	assert.Equal(t, s.ID, inv.Stack(s.Resource("Batch").PhysicalID).ParentID)
	assert.Contains(t, inv.Exports, inventory.Export{Name: "shop-cluster", Value: "shop", StackID: s.ID, ImportedBy: []string{"neighbour"}})
	at := slices.IndexFunc(inv.Ledger.Records, func(r inventory.Record) bool { return r.Name == "blue" })
	require.NotEqual(t, -1, at)
	record := *inv.Ledger.Records[at].Resource
	record.Started = time.Time{}
	assert.Equal(t, inventory.ResourceRecord{Type: "AutoScalingGroup", StackID: s.ID, LogicalID: "Hosts", Stage: "live", Action: "CREATE", Ended: true}, record)
	assert.True(t, inv.Same(blue.Hooks[1].Metadata, "planted-hook"))
	assert.False(t, inv.Same(blue.Hooks[1].Metadata, "planted-hook2"))
}

func TestAnAccountIsReadWithTheManualsPolicyAndNoWrite(t *testing.T) {
	a := newAccount(t)
	used := map[string]bool{"cloudformation:ListStacks": true} // AWS checks it for DescribeStacks.
	a.Gateway.Observe(func(c *cloud.Call, _ any, _ error) {
		used[c.Action()] = true
		assert.False(t, c.Write, c.Action())
	})
	a.Gateway.SkipWire = false

	inv := a.read(inventory.Options{})

	checkShop(t, inv)
	assert.Equal(t, []string{"batch", "blue", "other"}, groupNames(inv))
	assert.Nil(t, inv.Stack("unrelated"))
	assert.Contains(t, inv.Stack("shop").Original, "planted-comment")
	assert.Equal(t, inventory.Permissions(), slices.Sorted(maps.Keys(used)), "the policy has nothing to spare")
	assert.Empty(t, a.Gateway.Refusals())
}

func TestTheOrderOfListingsDoesNotShow(t *testing.T) {
	a := newAccount(t)
	first := a.read(inventory.Options{})
	second := a.read(inventory.Options{Salt: first.Salt})
	second.TakenAt = first.TakenAt

	assert.Equal(t, saved(t, first), saved(t, second))
	assert.NotEqual(t, first.Salt, a.read(inventory.Options{}).Salt)
}

func TestNamedClustersLeaveTheOthersOut(t *testing.T) {
	a := newAccount(t)

	shop := a.read(inventory.Options{Clusters: []string{a.Gateway.ARN("ecs", "cluster/shop")}})
	checkShop(t, shop)
	assert.Equal(t, []string{"batch", "blue"}, groupNames(shop))
	assert.Nil(t, shop.Cluster("other"))
	assert.Nil(t, shop.Stack("neighbour"))

	other := a.read(inventory.Options{Clusters: []string{"other"}})
	assert.Equal(t, []string{"neighbour"}, each(other.Stacks, func(s inventory.Stack) string { return s.Name }))
	assert.Empty(t, other.Providers)
	assert.Empty(t, other.ScalableTargets)
	assert.Empty(t, other.Ledger.Records)

	_, err := inventory.Read(t.Context(), a.env(nil), inventory.Options{Clusters: []string{"shpo"}})
	assert.EqualError(t, err, `account 123456789012 has no cluster "shpo" in us-east-1`)
}

func TestADeniedCallIsUnknownAndLeaksNothing(t *testing.T) {
	a := newAccount(t)
	for _, denied := range inventory.Permissions() {
		if denied == "sts:GetCallerIdentity" || denied == "cloudformation:ListStacks" {
			continue
		}
		rest := slices.DeleteFunc(inventory.Permissions(), func(action string) bool { return action == denied })
		inv, err := inventory.Read(t.Context(), a.env(rest), inventory.Options{})
		require.NoError(t, err, denied)
		assert.Contains(t, each(inv.Unknown, func(u inventory.Unknown) string { return u.Action }), denied)
		for _, u := range inv.Unknown {
			assert.False(t, inv.Knows(u.Part, u.Of))
		}
		assertNothingPlanted(t, saved(t, inv))
	}
}

func TestWhatIsNotThereIsNotUnknown(t *testing.T) {
	a := &account{Account: sim.New(sim.Options{NoLedger: true}), t: t}
	defer a.Close()
	stack.New(a.Gateway, stack.Options{})

	inv := a.read(inventory.Options{})

	assert.Nil(t, inv.Ledger)
	assert.Empty(t, inv.Clusters)
}

func TestARecordThatCannotBeReadIsUnknown(t *testing.T) {
	a := newAccount(t)
	item := &ledger.Item[string]{Key: ledger.Key{Partition: "cluster", Name: "later"}, Value: "planted-record"}
	require.NoError(t, ledger.Put(t.Context(), awsapi.New(a.env(nil)), item))

	inv, err := inventory.Read(t.Context(), a.env(nil), inventory.Options{})

	require.NoError(t, err)
	assert.Equal(t, []inventory.Unknown{{Part: inventory.PartLedger, Of: "cluster later", Reason: "AnotherFormat"}}, inv.Unknown)
	checkShop(t, inv)
	assertNothingPlanted(t, saved(t, inv))
}

func TestThrottlingIsWaitedOutAndABrokenConnectionFails(t *testing.T) {
	a := newAccount(t)
	kind, until := cloud.Throttle, a.Loop.Now().Add(20*time.Second)
	a.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if c.Operation == "DescribeTasks" && a.Loop.Now().Before(until) {
			return cloud.Fault{Kind: kind}
		}
		return cloud.Fault{}
	})
	checkShop(t, a.read(inventory.Options{}))

	kind, until = cloud.LoseReply, until.Add(time.Hour)
	_, err := inventory.Read(t.Context(), a.env(nil), inventory.Options{})
	assert.ErrorContains(t, err, "DescribeTasks")
}

func TestManyClustersAreReadWithinHalfOfTheQuota(t *testing.T) {
	const clusters = 160
	a := &account{Account: sim.New(sim.Options{SkipWire: true}), t: t}
	defer a.Close()
	stack.New(a.Gateway, stack.Options{})
	for i := range clusters {
		do[ecs.CreateClusterOutput](a, &ecs.CreateClusterInput{ClusterName: new(fmt.Sprint("c", i))})
	}
	a.Loop.Wait(nil, 5*time.Minute)
	start, inAMinute := a.Loop.Now(), 0
	a.Gateway.Observe(func(c *cloud.Call, _ any, _ error) {
		if c.Service == "ecs" && c.At.Sub(start) < time.Minute {
			inAMinute++
		}
	})
	var told []string

	inv := a.read(inventory.Options{Progress: func(what string) { told = append(told, what) }})

	assert.Len(t, inv.Clusters, clusters)
	assert.LessOrEqual(t, inAMinute, 20*60/2)
	assert.Contains(t, strings.Join(told, "\n"), "the hosts of c159")
}
