package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/containerinstance"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// Pace is how fast a roll may go. Hosts are replaced in batches, with a pause between two. While a canary is under way, a
// batch is drained in several waves.
type Pace struct {
	// Size is how many hosts the roll leaves, Surge how many it may add to that or to what it found, and Ceiling how many in all.
	Size, Surge, Ceiling int32
	// MaxBatch is MaxBatchSize, or zero.
	MaxBatch int32
}

// NewPace returns the pace of a roll that finds the group with serving hosts, of which some are outdated.
func NewPace(size, serving, outdated, surgePercent, maxBatch int32) Pace {
	surge := (max(size, outdated)*surgePercent + 99) / 100
	return Pace{Size: size, Surge: surge, Ceiling: max(size, serving) + surge, MaxBatch: maxBatch}
}

// Ready returns how many up-to-date hosts must be ready before any more of the outdated go.
func (p Pace) Ready(outdated int32) int32 {
	return max(0, min(p.Size, p.Ceiling-outdated))
}

// Batch returns how many of the outdated hosts may go at once: as many as leave the group at its size, and at least one.
func (p Pace) Batch(outdated int32) int32 {
	batch := max(outdated+p.Ready(outdated)-p.Size, 1)
	if p.MaxBatch > 0 && (p.Surge == 0 || p.MaxBatch < batch) {
		batch = p.MaxBatch
	}
	return min(batch, outdated)
}

// Batches returns how many batches it takes to replace the outdated hosts.
func (p Pace) Batches(outdated int32) (batches int32) {
	for ; outdated > 0; batches++ {
		outdated -= p.Batch(outdated)
	}
	return batches
}

// Canary bounds the waves of a roll whose new hosts are unproven. A wave has up to Most hosts, and the tasks of no more
// than Least of them may have to go to a new host. The zero value bounds nothing.
type Canary struct{ Least, Most int32 }

// Wave returns the next hosts to drain, at most n. A canary's are busy ones, if there are any.
func (l Loads) Wave(all, candidates []astypes.Instance, n int32, canary Canary) []string {
	busy := slices.DeleteFunc(slices.Clone(candidates), func(i astypes.Instance) bool { return l.of(i) <= len(l.daemons) })
	if len(busy) == 0 {
		// A daemon need not run on every host, so any task may be work.
		busy = slices.DeleteFunc(slices.Clone(candidates), func(i astypes.Instance) bool { return l.of(i) <= 0 })
	}
	if canary.Most == 0 || len(busy) == 0 {
		return l.Emptiest(all, candidates, int(n))
	}
	wave := l.Emptiest(all, busy, int(min(n, canary.Most)))
	for least := int(max(canary.Least, 1)); len(wave) > least && !l.absorbs(group.IDs(busy), wave, wave[least:]); {
		wave = wave[:len(wave)-1]
	}
	return wave
}

// absorbs reports whether the busy hosts outside a wave have the CPU and memory for the tasks of some of its hosts. Under
// binpack those are the hosts that fill first.
func (l Loads) absorbs(busy, wave, some []string) bool {
	var left packing.Amounts
	for _, id := range busy {
		host := packing.NewHost(l.hosts[id].ContainerInstance)
		for _, resource := range []int{packing.CPU, packing.Memory} {
			if slices.Contains(some, id) {
				left[resource] -= host.Total[resource] - host.Free[resource]
			} else if !slices.Contains(wave, id) {
				left[resource] += host.Free[resource]
			}
		}
	}
	return left[packing.CPU] >= 0 && left[packing.Memory] >= 0
}

// Choose returns the next wave. It keeps to the hosts whose workload is being read, although their loads change meanwhile.
// Where the tasks of its last choice had nowhere to go, it avoids their services' hosts if it can.
func (gt *Gate) Choose(ctx context.Context, all, candidates []astypes.Instance, n int32, canary Canary) ([]string, error) {
	if w := gt.State.Workload; w != nil && (!w.Complete || len(w.Hosts) >= hugeWave) && group.Count(slices.Collect(maps.Keys(w.Hosts))) <= n {
		chosen := slices.DeleteFunc(group.IDs(candidates), func(id string) bool { _, has := w.Hosts[id]; return !has })
		if w.covers(chosen, gt.Now()) && (canary.Most == 0 || group.Count(chosen) <= canary.Most) {
			return chosen, nil
		}
	}
	if canary.Most == 0 && n >= group.Count(candidates) && n > manyHosts {
		return group.IDs(candidates), nil
	}
	loads, err := gt.ReadLoads(ctx, candidates)
	if err != nil {
		return nil, err
	}
	for _, name := range gt.State.Risky.Services {
		running, err := containerinstance.Matching(ctx, gt.API, gt.Cluster, "task:group == service:"+name)
		if err != nil {
			return nil, err
		}
		others := slices.DeleteFunc(slices.Clone(candidates), func(i astypes.Instance) bool {
			host := loads.hosts[aws.ToString(i.InstanceId)]
			return host != nil && running[host.ARN]
		})
		if canary.Most == 0 && group.Count(others) >= n {
			candidates = others
		}
	}
	return loads.Wave(all, candidates, n, canary), nil
}

// WithIdle adds to a canary's wave the candidates that have no work, if that makes no more than n. ECS might put the
// wave's tasks there, which would prove nothing, and move them twice.
func (gt *Gate) WithIdle(ctx context.Context, wave []string, candidates []astypes.Instance, n int32) ([]string, error) {
	loads, err := gt.ReadLoads(ctx, candidates)
	if err != nil {
		return nil, err
	}
	idleUpTo := func(tasks int) []string {
		return slices.DeleteFunc(group.IDs(candidates), func(id string) bool {
			host := loads.hosts[id]
			return host == nil || host.status() != "ACTIVE" || host.Load() > tasks || slices.Contains(wave, id)
		})
	}
	if len(idleUpTo(len(loads.daemons))) == 0 {
		return wave, nil
	}
	daemons, err := gt.daemonsEverywhere(ctx, gt.Cluster)
	if wider := slices.Concat(wave, idleUpTo(daemons)); err == nil && group.Count(wider) <= n {
		return wider, nil
	}
	return wave, err
}

// Proven reports whether a service's task that was made since the given time has been stable on one of the instances.
func (gt *Gate) Proven(ctx context.Context, instances []astypes.Instance, since time.Time) (bool, error) {
	loads, err := gt.ReadLoads(ctx, instances)
	if err != nil {
		return false, err
	}
	hosts := slices.DeleteFunc(slices.Collect(maps.Values(loads.hosts)), func(h *Host) bool { return h.Load() == 0 })
	slices.SortFunc(hosts, heaviestFirst)
	for _, host := range hosts[:min(len(hosts), hostsPerRead)] {
		tasks, err := Unstopped(ctx, gt.API, []*Host{host})
		if err != nil {
			return false, err
		}
		for _, task := range workAmong(tasks[host.ARN], loads.daemons) {
			if ServiceOf(task) != "" && aws.ToString(task.LastStatus) == "RUNNING" && !stopping(task) &&
				!aws.ToTime(task.CreatedAt).Before(since) && gt.Now().Sub(aws.ToTime(task.StartedAt)) >= gt.Settings.Stable() {
				return true, nil
			}
		}
	}
	return false, nil
}
