package bench

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// The baselines are models of other ways to do the work: short scripts against the simulator, not anyone's product.
// Their calls take no time and they see each change within a second, which favours them.

// sampledHosts is how many hosts of a roll are timed. Each takes as long as the one before.
const sampledHosts = 5

// lockedPuts models associations that take turns under a lock, with one put each.
func lockedPuts(associations int) (time.Duration, error) {
	w := newWorld(Size{}, sim.Options{SkipWire: true})
	names, start := w.addProviders(associations), w.Loop.Now()
	for i := range names {
		call[ecs.PutClusterCapacityProvidersOutput](w, &ecs.PutClusterCapacityProvidersInput{
			Cluster: new(clusterName), CapacityProviders: names[:i+1], DefaultCapacityProviderStrategy: []types.CapacityProviderStrategyItem{},
		})
		w.until("the cluster is free", w.clusterFree)
	}
	w.expectProviders(associations)
	return w.Loop.Now().Sub(start), w.close()
}

func (w *world) clusterFree() bool {
	out, err := cloud.Do[ecs.DescribeClustersOutput](w.Gateway, cloud.Admin(), &ecs.DescribeClustersInput{
		Clusters: []string{clusterName}, Include: []types.ClusterField{types.ClusterFieldAttachments},
	})
	w.fail(err)
	return err == nil && aws.ToString(out.Clusters[0].AttachmentsStatus) == "UPDATE_COMPLETE"
}

// rollOneByOne models a roll that terminates one host, lets managed draining empty it, and goes on when its replacement
// has joined. It times the first hosts, and scales that to the group.
func rollOneByOne(size Size) (time.Duration, error) {
	w := newWorld(size, sim.Options{SkipWire: true})
	w.prepareServing()
	hosts, start := w.Compute.Hosts(blue), w.Loop.Now()
	sample := hosts[:min(len(hosts), sampledHosts)]
	for _, old := range sample {
		call[autoscaling.TerminateInstanceInAutoScalingGroupOutput](w, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
			InstanceId: &old.InstanceID, ShouldDecrementDesiredCapacity: new(false),
		})
		w.until("the host is replaced", func() bool { return w.replaced(old.InstanceID) })
	}
	return w.Loop.Now().Sub(start) * time.Duration(size.Hosts) / time.Duration(max(len(sample), 1)), w.close()
}

func (w *world) replaced(id string) bool {
	active := 0
	for _, host := range w.Compute.Hosts(blue) {
		if host.InstanceID == id && host.Status != "INACTIVE" {
			return false
		}
		if host.Status == "ACTIVE" {
			active++
		}
	}
	return active >= w.size.Hosts
}

// deleteUndrained models a delete that lifts protection, scales to zero and deletes the group, with managed draining
// off. It returns its time and the tasks that it kills.
func deleteUndrained(size Size) (took time.Duration, killed int, err error) {
	w := newWorld(size, sim.Options{SkipWire: true})
	w.prepareDelete(map[string]string{"ManagedDraining": "DISABLED"})
	start := w.Loop.Now()
	for batch := range slices.Chunk(w.Compute.Hosts(blue), 50) {
		call[autoscaling.SetInstanceProtectionOutput](w, &autoscaling.SetInstanceProtectionInput{
			AutoScalingGroupName: new(blue), InstanceIds: instanceIDs(batch), ProtectedFromScaleIn: new(false),
		})
	}
	call[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: new(blue), MinSize: new(int32(0)), MaxSize: new(int32(0)),
	})
	w.until("the group can be deleted", func() bool {
		_, err := cloud.Do[autoscaling.DeleteAutoScalingGroupOutput](w.Gateway, cloud.Admin(),
			&autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: new(blue)})
		return err == nil
	})
	w.until("the group is gone", func() bool { return !slices.Contains(w.Compute.Groups(), blue) })
	return w.Loop.Now().Sub(start), w.Compute.Stats().TasksKilled, w.close()
}

func instanceIDs(hosts []compute.Host) []string {
	ids := make([]string, len(hosts))
	for i, host := range hosts {
		ids[i] = host.InstanceID
	}
	return ids
}
