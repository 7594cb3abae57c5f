package bench

import (
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

const (
	// stableTime is the default of Drain.StableSeconds.
	stableTime = time.Minute
	// fairShare is the part of each of ECS's rate limits that the handlers may use in any minute.
	fairShare = 0.5
)

// Bounds are the least times, in seconds, that any controller needs for a case.
type Bounds struct {
	// Floor is with the account's whole quota, and FairFloor with fairShare of ECS's.
	Floor     float64 `json:"floor_s"`
	FairFloor float64 `json:"half_quota_floor_s"`
	// HeldBy names the necessary calls that fairShare holds up longest, if any.
	HeldBy string `json:"half_quota_held_by,omitempty"`
}

func boundsOf(c Case, latencies compute.Latencies) Bounds {
	floor, fair := operations[c.Operation].floor, &path{Latencies: latencies, Case: c, fair: true}
	b := Bounds{Floor: floor(&path{Latencies: latencies, Case: c}).Seconds(), FairFloor: floor(fair).Seconds()}
	if b.FairFloor > b.Floor {
		b.HeldBy = fair.heldBy
	}
	return b
}

// path computes critical paths from the simulator's latencies and rate limits. It assumes a controller that never
// polls, is never misled by a stale read, and makes independent calls at once. The controller keeps only the order that
// AWS imposes, that spares tasks or that the template asks for. It reads no task: managed draining holds a host until
// its tasks have stopped.
type path struct {
	compute.Latencies
	Case
	// fair keeps to fairShare. heldBy are then the calls that this has delayed most, by held.
	fair   bool
	heldBy string
	held   time.Duration
}

// calls is the time of parallel calls, starting with a full bucket.
func (p *path) calls(service, operation string, count int) time.Duration {
	bucket := cloud.BucketOf(service, operation)
	refill := func(calls int) time.Duration {
		return time.Duration(max(0, float64(calls)-bucket.Burst) / bucket.Refill * float64(time.Second))
	}
	wait := refill(count)
	if p.fair && service == "ecs" {
		// Each minute but the last has its whole allowance. The last may use the bucket as fast as it refills.
		allowance := int(fairShare * bucket.Refill * time.Minute.Seconds())
		minutes := (count - 1) / allowance
		held := max(0, time.Duration(minutes)*time.Minute+refill(count-minutes*allowance)-wait)
		if wait += held; held > p.held {
			p.held, p.heldBy = held, fmt.Sprintf("%s in `%s`, %s a minute", number(count), bucket.Name, number(allowance))
		}
	}
	return cloud.Latency(service, operation) + wait
}

func (p *path) ecs(operation string, count int) time.Duration {
	return p.calls("ecs", operation, count)
}

func (p *path) scaling(operation string, count int) time.Duration {
	return p.calls("autoscaling", operation, count)
}

// when is d if it applies, and otherwise no time.
func when(applies bool, d time.Duration) time.Duration {
	if applies {
		return d
	}
	return 0
}

// start and stop run from a change that ECS must react to.
func (p *path) start() time.Duration { return p.Scheduler + p.TaskStart }
func (p *path) stop() time.Duration  { return p.Scheduler + p.TaskStop }

func (p *path) stable() time.Duration { return when(!p.NoWaits, stableTime) }

// boot runs from the write that asks for hosts to their being in the cluster.
func (p *path) boot() time.Duration {
	return p.scaling("UpdateAutoScalingGroup", p.Pools) + p.GroupReaction + p.InstanceLaunch + p.AgentRegister
}

// ready runs from then until the hosts are seen with their daemons.
func (p *path) ready(hosts int) time.Duration {
	return when(p.Daemons > 0, p.start()) + p.ecs("ListContainerInstances", ceilDiv(hosts, 100))
}

// attach makes the groups and their providers, and puts them all in the cluster at once.
func (p *path) attach() time.Duration {
	return p.scaling("CreateAutoScalingGroup", p.Pools) + p.ecs("CreateCapacityProvider", p.Pools) + p.ecs("PutClusterCapacityProviders", 1) + p.ClusterBusy
}

// canary ends when a task has been stable on a new host. The task that it replaces stops meanwhile.
func (p *path) canary() time.Duration {
	return when(!p.NoWaits && p.Services > 0, p.ecs("UpdateContainerInstancesState", 1)+p.start()+p.stable())
}

// stopStandalone shares its bucket with the calls that drain the same hosts.
func (p *path) stopStandalone(hosts int) time.Duration {
	return when(p.Standalone > 0, p.ecs("StopTask", ceilDiv(hosts, 10)+p.Standalone*hosts/p.Hosts)+p.TaskStop)
}

// vacate runs from the first call that drains the hosts until they are empty and their services have been stable. A task
// stops once its replacement runs, and a daemon after the host's other tasks. The services whose tasks moved first are
// read while the others are still moving.
func (p *path) vacate(hosts int) time.Duration {
	first, last := p.ecs("UpdateContainerInstancesState", 1), p.ecs("UpdateContainerInstancesState", ceilDiv(hosts, 10))
	empty := max(last+when(p.Services > 0, p.start()+p.stop())+when(p.Daemons > 0, p.stop()), p.stopStandalone(hosts))
	displaced := ceilDiv(p.Services*hosts, p.Hosts)
	read := max(last+p.ecs("DescribeServices", 1), first+p.ecs("DescribeServices", ceilDiv(displaced, 10)))
	return max(empty, when(p.Services > 0, p.start()+p.stable()+read))
}

// removeGroups deletes by force, which terminates the hosts.
func (p *path) removeGroups() time.Duration {
	return p.scaling("DeleteAutoScalingGroup", p.Pools) + p.InstanceTerminate + p.GroupReaction + p.GroupDelete
}

func (p *path) removeProviders() time.Duration {
	return p.ecs("PutClusterCapacityProviders", 1) + p.ClusterBusy + p.ecs("DeleteCapacityProvider", p.Pools) + p.ProviderDelete
}

// create launches the hosts with their groups.
func (p *path) create() time.Duration { return max(p.attach(), p.boot()+p.ready(p.Hosts)) }

// roll does not wait for the old instances to finish terminating. Where the cluster has room for only part of a surge, a
// batch boots while the last one drains. With no surge it boots afterwards, and the next batch waits for its room.
func (p *path) roll() time.Duration {
	surges := p.room() > 0
	took := p.canary() + when(surges, p.boot())
	for left := p.Hosts; left > 0; left -= p.batch() {
		hosts := min(left, p.batch())
		batch := p.ready(hosts) + p.vacate(hosts) + p.scaling("TerminateInstanceInAutoScalingGroup", max(p.Pools, ceilDiv(hosts, 100)))
		took += max(batch+when(!surges, p.boot()), when(left > hosts, p.boot()))
	}
	return took
}

// replace starts the deployments, or that of the canary, while the new hosts boot: their tasks wait in PROVISIONING. It
// keeps the old hosts until the deployments have completed, since until then they may roll back.
func (p *path) replace() time.Duration {
	updated := p.attach() + p.ecs("UpdateService", p.Services)
	if !p.NoWaits && p.Services > p.Pools {
		updated = max(p.attach(), p.boot()) + p.canary() + p.ecs("UpdateService", p.Services-p.Pools)
	}
	running := max(updated, p.boot()) + p.start()
	deployed := max(running+p.stop(), updated+p.Deployment)
	empty := max(deployed, running+max(p.stable(), p.stop()+when(p.Daemons > 0, p.stop())), p.boot()+p.stopStandalone(p.Hosts))
	return max(empty+p.removeGroups(), deployed+p.removeProviders())
}

func (p *path) delete() time.Duration {
	return max(p.vacate(p.Hosts)+p.removeGroups(), p.removeProviders())
}
