package scenario

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
)

// These are about hosts that have tasks in another cluster than their group names.

func otherCluster() Template {
	return resources("Other: {Type: AWS::ECS::Cluster, Properties: {ClusterName: other}}")
}

func deleteDrainsWarmHostElsewhere(t T, w *World) {
	w.Compute.SetImage("ami-1", compute.Image{JoinsWhileWarm: true})
	w.Create("platform", join(cluster(), otherCluster()))
	w.Create("team", group("Hosts", 0).Set("Hosts", "Cluster: other"))
	byHand[autoscaling.PutWarmPoolOutput](w, &autoscaling.PutWarmPoolInput{
		AutoScalingGroupName: new("hosts"), MinSize: new(int32(1)), MaxGroupPreparedCapacity: new(int32(1)), PoolState: "Running",
	})
	w.Pass(5 * time.Minute)
	w.Create("app", ec2Service("Web", 1))
	require.Equal(t, map[string]int{"hosts": 1}, w.tasksByGroup("web"))
	w.addSpareHosts(1)

	w.Begin()
	w.Delete("team")
	assert.Equal(t, map[string]int{"spare": 1}, w.tasksByGroup("web"))
}

// The host is expected in the cluster where it has left an empty registration, and has its task in another.
func deleteFollowsMovedAgent(cutOff time.Duration) func(T, *World) {
	return func(t T, w *World) {
		w.Create("platform", join(cluster(), otherCluster()))
		w.Create("team", group("Hosts", 1))
		id := w.hostIDs("hosts")[0]
		require.NoError(t, w.Compute.MoveAgent(id, "other"))
		w.Compute.SetFamily("job", compute.Family{RunTime: 10 * time.Minute})
		w.Create("app", resources("Job: {Type: AWS::ECS::TaskDefinition, Properties: {Family: job, Memory: 64, ContainerDefinitions: [{Name: job, Image: job}]}}"))
		byHand[ecs.RunTaskOutput](w, &ecs.RunTaskInput{Cluster: new("other"), TaskDefinition: new("job"), LaunchType: "EC2"})
		w.Pass(time.Minute)
		require.NoError(t, w.Compute.SetAgentConnected(id, cutOff == 0))
		w.Loop.After(cutOff, func() { assert.NoError(t, w.Compute.SetAgentConnected(id, true)) })

		w.Begin()
		assert.Greater(t, w.Delete("team").Took, 5*time.Minute)
	}
}
