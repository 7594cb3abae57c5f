package bench

import (
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// path computes critical paths from the simulator's latencies and rate limits. It assumes a controller that never
// polls, is never misled by a stale read, has the account's whole quota, and makes independent calls at once. The
// controller keeps only the order that AWS imposes or that spares tasks.
type path struct {
	compute.Latencies
	size Size
}

// calls is the time of enough parallel calls to cover the items, starting with a full bucket.
func calls(service, operation string, items, perCall int) time.Duration {
	bucket, count := cloud.BucketOf(service, operation), (items+perCall-1)/perCall
	throttled := max(0, float64(count)-bucket.Burst) / bucket.Refill
	return cloud.Latency(service, operation) + time.Duration(throttled*float64(time.Second))
}

func one(service, operation string) time.Duration { return calls(service, operation, 1, 1) }

// launch runs from asking for hosts to their being in the cluster.
func (p path) launch() time.Duration {
	return one("autoscaling", "UpdateAutoScalingGroup") + p.GroupReaction + p.InstanceLaunch + p.AgentRegister
}

// move runs from the call that displaces tasks to their having stopped. A task stops once its replacement runs.
func (p path) move() time.Duration { return p.Scheduler + p.TaskStart + p.Scheduler + p.TaskStop }

func (p path) drain() time.Duration {
	return calls("ecs", "UpdateContainerInstancesState", p.size.Hosts, 10)
}

// remove sees each task stopped once, having listed it earlier, and terminates the hosts.
func (p path) remove() time.Duration {
	return calls("ecs", "DescribeTasks", p.size.tasks(), 100) + calls("autoscaling", "TerminateInstanceInAutoScalingGroup", p.size.Hosts, 100)
}

func (p path) removeGroup() time.Duration {
	return p.InstanceTerminate + one("autoscaling", "DeleteAutoScalingGroup") + p.GroupReaction + p.GroupDelete
}

func (p path) removeProvider() time.Duration {
	return one("ecs", "PutClusterCapacityProviders") + p.ClusterBusy + one("ecs", "DeleteCapacityProvider") + p.ProviderDelete
}

// create launches the hosts while the cluster is still busy with the put.
func (p path) create() time.Duration {
	return one("autoscaling", "CreateAutoScalingGroup") + one("ecs", "CreateCapacityProvider") +
		one("ecs", "PutClusterCapacityProviders") + max(p.ClusterBusy, p.launch())
}

// roll does not wait for the old instances to finish terminating.
func (p path) roll() time.Duration { return p.launch() + p.drain() + p.move() + p.remove() }

// replace keeps the old hosts until the deployments have completed, since until then they may roll back.
func (p path) replace() time.Duration {
	deploy := calls("ecs", "UpdateService", p.size.Services, 1) + max(p.Deployment, p.move())
	return p.create() + deploy + max(p.remove()+p.removeGroup(), p.removeProvider())
}

func (p path) delete() time.Duration {
	return max(p.drain()+p.move()+p.remove()+p.removeGroup(), p.removeProvider())
}
