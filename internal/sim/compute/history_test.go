package compute_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// meddle does something arbitrary to a host or its tasks. AWS may refuse it: that is part of the history.
func (a *account) meddle(r *rand.Rand, h compute.Host) {
	ctx, name, flip := a.t.Context(), new(cluster), r.IntN(2) == 0
	switch r.IntN(8) {
	case 0, 1:
		_, _ = a.ecs.UpdateContainerInstancesState(ctx, &ecs.UpdateContainerInstancesStateInput{
			Cluster: name, ContainerInstances: []string{h.ARN}, Status: pick[ecstypes.ContainerInstanceStatus](flip, "ACTIVE", "DRAINING"),
		})
	case 2:
		_ = a.terminate(h.InstanceID, flip)
	case 3:
		_ = a.SetAgentConnected(h.InstanceID, flip)
	case 4:
		_ = a.InterruptSpot(h.InstanceID)
	case 5:
		_, _ = a.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{h.InstanceID}})
	case 6:
		_, _ = a.as.EnterStandby(ctx, &autoscaling.EnterStandbyInput{
			AutoScalingGroupName: &h.Group, InstanceIds: []string{h.InstanceID}, ShouldDecrementDesiredCapacity: &flip,
		})
	default:
		if tasks := a.Tasks(cluster, ""); len(tasks) > 0 {
			_, _ = a.ecs.StopTask(ctx, &ecs.StopTaskInput{Cluster: name, Task: &tasks[r.IntN(len(tasks))].ARN})
		}
	}
}

func (a *account) act(r *rand.Rand) {
	pool := pick(r.IntN(2) == 0, "managed", "fixed")
	switch hosts, choice := a.Hosts(""), r.IntN(9); {
	case choice == 0:
		a.resize(pool, r.Int32N(5))
	case choice == 1:
		a.scaleService("web", r.Int32N(12))
	case choice == 2:
		_ = a.update("web", forced(pool))
	case choice == 3:
		_, _ = a.ecs.RunTask(a.t.Context(), &ecs.RunTaskInput{Cluster: new(cluster), TaskDefinition: new("batch"), CapacityProviderStrategy: on(pool)})
	case choice == 4:
		_ = a.update("agent", ecs.UpdateServiceInput{ForceNewDeployment: true})
	case len(hosts) > 0:
		a.meddle(r, hosts[r.IntN(len(hosts))])
	}
}

// checkBooks compares the counts that are kept as tasks change with the tasks themselves. Every task takes 512 CPU units.
func (a *account) checkBooks() {
	onHost, running := map[string]int32{}, map[string]int32{}
	for _, task := range a.Tasks(cluster, "") {
		onHost[task.InstanceID]++
		if task.LastStatus == "RUNNING" && task.DesiredStatus == "RUNNING" {
			running[task.InstanceID]++
			running[task.Service]++
		}
	}
	for _, h := range a.Hosts("") {
		if h.ARN != "" {
			got := a.describeHost(h)
			require.Equal(a.t, running[h.InstanceID], got.RunningTasksCount)
			require.Equal(a.t, 2048-512*onHost[h.InstanceID], got.RemainingResources[0].IntegerValue)
			require.LessOrEqual(a.t, onHost[h.InstanceID], int32(4))
		}
	}
	require.Equal(a.t, running["web"], a.describeService("web").RunningCount)
	require.Equal(a.t, running["agent"], a.describeService("agent").RunningCount)
}

// history plays one random history, tears everything down, and returns the state before that.
func history(t *testing.T, seed uint64) map[string]string {
	t.Helper()
	r, a := rand.New(rand.NewPCG(seed, 0)), newAccount(t)
	// With no latency, nothing moves between the reads that checkBooks compares.
	a.gw.SkipWire, a.gw.Latency = true, func(string, string) time.Duration { return 0 }
	a.actAs(cloud.Admin())
	a.SetFamily("batch", compute.Family{RunTime: 20 * time.Minute})
	a.define("batch")
	a.pool("managed", 2, true)
	a.pool("fixed", 2, false)
	a.service("agent", 0, daemon)
	a.service("web", 4, using("managed"), withBreaker)
	for range 40 {
		a.act(r)
		a.pass(time.Second << r.IntN(11))
		a.checkBooks()
	}
	state := a.Snapshot()
	for _, name := range []string{"agent", "web"} {
		a.ok(a.ecs.DeleteService(t.Context(), &ecs.DeleteServiceInput{Cluster: new(cluster), Service: &name, Force: new(true)}))
	}
	require.NoError(t, a.deleteGroup("managed", true))
	require.NoError(t, a.deleteGroup("fixed", true))
	a.pass(time.Hour)
	require.Empty(t, a.Groups(), "seed %d", seed)
	require.Empty(t, a.Tasks(cluster, ""), "seed %d", seed)
	require.NoError(t, a.put(nil), "seed %d", seed)
	require.Equal(t, a.Stats().Launches, a.Stats().Terminations, "seed %d", seed)
	return state
}

func TestRandomHistoriesKeepTheBooksAndRepeat(t *testing.T) {
	for seed := range uint64(20) {
		require.Equal(t, history(t, seed), history(t, seed), "seed %d", seed) //nolint:testifylint // Two runs, not one value.
	}
}
