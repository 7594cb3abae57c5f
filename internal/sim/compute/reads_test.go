package compute_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func (a *account) readStale() {
	a.gw.Intercept(func(c *cloud.Call) cloud.Fault {
		if c.Write {
			return cloud.Fault{}
		}
		return cloud.Fault{Kind: cloud.StaleRead}
	})
}

func TestStaleListCanOutlastTheBusyPeriod(t *testing.T) {
	a := newAccount(t)
	a.settle()
	a.readStale()
	require.NoError(t, a.put(nil, "FARGATE"))
	a.pass(a.Latencies().ClusterBusy)
	stale := a.describeCluster().CapacityProviders
	assert.Empty(t, stale)
	require.NoError(t, a.put(nil, append(stale, "FARGATE_SPOT")...))
	a.pass(a.Latencies().StaleCluster)
	assert.Equal(t, []string{"FARGATE_SPOT"}, a.describeCluster().CapacityProviders, "the first update is lost")
}

func TestStaleReadsAreBounded(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 1, false)
	a.service("web", 0)
	host := a.Hosts("pool")[0]
	a.readStale()
	a.ok(a.ecs.RunTask(t.Context(), &ecs.RunTaskInput{Cluster: new(cluster), TaskDefinition: new("web")}))
	a.drain(host)
	a.resize("pool", 2)
	require.NoError(t, a.update("web", forced("pool")))
	read := func() []any {
		return []any{len(a.listTasks(host, "")), *a.describeHost(host).Status, *a.describeGroup("pool").DesiredCapacity, len(a.describeService("web").Deployments)}
	}
	assert.Equal(t, []any{0, "ACTIVE", int32(1), 1}, read())
	a.pass(a.Latencies().StaleTasks)
	assert.Equal(t, []any{1, "DRAINING", int32(1), 1}, read())
	a.pass(a.Latencies().StaleSettings)
	assert.Equal(t, []any{1, "DRAINING", int32(2), 2}, read())
}

func TestPagesAreShortAndUnorderedButComplete(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 5)
	a.settle()
	a.actAs(cloud.Principal{Name: "handler", Product: true})
	orders, short := map[string]bool{}, 0
	for range 40 {
		var arns []string
		for pages := ecs.NewListContainerInstancesPaginator(a.ecs, &ecs.ListContainerInstancesInput{Cluster: new(cluster)}); pages.HasMorePages(); {
			page := must(pages.NextPage(t.Context()))
			if arns = append(arns, page.ContainerInstanceArns...); page.NextToken != nil {
				short++
			}
		}
		orders[strings.Join(arns, " ")] = true
		slices.Sort(arns)
		require.Len(t, arns, 5)
		require.Len(t, slices.Compact(arns), 5)
	}
	assert.Positive(t, short)
	assert.Greater(t, len(orders), 1)
}

func TestBatchLimits(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0)
	ctx, many := t.Context(), func(n int) []string { return slices.Repeat([]string{"x"}, n) }
	a.refused(errorOf(a.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: new(cluster), Services: many(11)})), invalid, "at most 10")
	a.refused(errorOf(a.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: new(cluster), Tasks: many(101)})), invalid, "at most 100")
	a.refused(errorOf(a.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: new(cluster), Tasks: many(0)})), invalid, "cannot be empty")
	a.refused(errorOf(a.ecs.UpdateContainerInstancesState(ctx, &ecs.UpdateContainerInstancesStateInput{
		Cluster: new(cluster), ContainerInstances: many(11), Status: "DRAINING",
	})), invalid, "at most 10")
	a.refused(a.unprotect("pool", many(51)...), validation, "at most 50")
	a.refused(errorOf(a.ecs.ListTasks(ctx, &ecs.ListTasksInput{Cluster: new(cluster), StartedBy: new("x"), Family: new("x")})), invalid, "only filter")
}

func TestSnapshotIgnoresHistoryButNotState(t *testing.T) {
	build := func(detour bool) *account {
		a := newAccount(t)
		if detour {
			a.group("other", 1)
			a.pass(time.Hour)
			require.NoError(t, a.deleteGroup("other", true))
		} else {
			a.template("other", "")
		}
		a.pool("pool", 2, false)
		a.service("web", 3, using("pool"))
		return a
	}
	a, b := build(false), build(true)
	require.NotEqual(t, a.Hosts("pool")[0].InstanceID, b.Hosts("pool")[0].InstanceID)
	require.Equal(t, a.Snapshot(), b.Snapshot())

	b.drain(b.Hosts("pool")[0])
	b.suspend("pool", "Launch")
	b.scaleService("web", 2)
	for _, key := range []string{"cluster/main", "group/pool", "service/main/web"} {
		assert.NotEqual(t, a.Snapshot()[key], b.Snapshot()[key])
	}
}

func TestIdleTimeCostsNothing(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, true)
	a.service("agent", 0, daemon)
	a.service("web", 6, using("pool"))
	a.define("huge", func(in *definitionInput) { in.ContainerDefinitions[0].Cpu = 9000 })
	a.service("huge", 1)
	a.pass(time.Hour)
	events := 0
	a.gw.Loop.Wait(func() bool { events++; return false }, 365*24*time.Hour)
	assert.LessOrEqual(t, events, 3)
}

func TestFastLatenciesBringAServiceUpInSeconds(t *testing.T) {
	a := newAccount(t)
	a.gw = cloud.New(a.gw.Loop, 1)
	a.World = compute.New(a.gw, compute.FastLatencies())
	a.actAs(cloud.Admin())
	a.ok(a.ecs.CreateCluster(t.Context(), &ecs.CreateClusterInput{ClusterName: new(cluster)}))
	a.group("pool", 1)
	a.define("web")
	a.ok(a.ecs.CreateService(t.Context(), &serviceInput{Cluster: new(cluster), ServiceName: new("web"), TaskDefinition: new("web"), DesiredCount: new(int32(2))}))
	assert.True(t, a.gw.Loop.Wait(func() bool { return a.steady("web") }, 2*time.Second))
}

func TestEmptyListsAreSent(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, false)
	a.service("web", 0)
	g, s := a.describeGroup("pool"), a.describeService("web")
	for i, list := range []any{g.Instances, g.SuspendedProcesses, g.EnabledMetrics, g.TargetGroupARNs, g.LoadBalancerNames, s.LoadBalancers, s.PlacementStrategy} {
		assert.NotNil(t, list, "list %d", i)
	}
	assert.Nil(t, s.CapacityProviderStrategy, "a launch-type service has none")
}

func TestWhatIsUnknownIsMissing(t *testing.T) {
	a := newAccount(t)
	ctx, name, refs := t.Context(), new(cluster), []string{"nobody"}
	for _, failures := range [][]ecstypes.Failure{
		must(a.ecs.DescribeClusters(ctx, &ecs.DescribeClustersInput{Clusters: refs})).Failures,
		must(a.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: name, Services: refs})).Failures,
		must(a.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: name, Tasks: refs})).Failures,
		must(a.ecs.DescribeContainerInstances(ctx, &ecs.DescribeContainerInstancesInput{Cluster: name, ContainerInstances: refs})).Failures,
	} {
		require.Len(t, failures, 1)
		assert.Equal(t, "MISSING", *failures[0].Reason)
	}
	a.refused(a.update("nobody", ecs.UpdateServiceInput{}), "ServiceNotFoundException", "not found")
	a.refused(errorOf(a.ecs.ListTasks(ctx, &ecs.ListTasksInput{Cluster: &refs[0]})), "ClusterNotFoundException", "not found")
	assert.Len(t, must(a.ecs.ListClusters(ctx, &ecs.ListClustersInput{})).ClusterArns, 1)
}
