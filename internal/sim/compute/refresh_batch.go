package compute

import (
	"cmp"
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

func (r *refresh) startBatch() {
	free, obstacle := r.candidates()
	switch {
	case len(free) == 0 && obstacle == "":
		r.bake()
	case len(free) == 0:
		r.stuck("Waiting for remaining instances to be available: "+obstacle+".", obstacle)
	case free[0].cur.warm || !free[0].counts():
		r.terminate(free)
	default:
		if len(r.checkpoints) > 0 {
			due := ceilDiv(r.total*int(r.checkpoints[0]), 100) - (r.total - len(r.old))
			free = free[:min(len(free), max(due, 1))]
		}
		below, above := r.leeway()
		first := min(below, len(free))
		r.held, r.stuckSince = map[*instance]bool{}, time.Time{}
		for _, in := range free[first:min(first+above, len(free))] {
			r.held[in] = true
		}
		r.terminate(free[:first])
		r.group.wake()
	}
}

// candidates returns what may be replaced now: the instances in service, else those in standby or in the warm pool.
func (r *refresh) candidates() (free []*instance, obstacle string) {
	if len(r.old) > 0 && r.group.cur.suspends(processTerminate) {
		return nil, "the process Terminate is suspended"
	}
	var idle []*instance
	for _, in := range r.old {
		protected, standby := in.cur.protected && in.counts(), !in.cur.warm && !in.counts()
		switch p := r.preferences; {
		case protected && p.ScaleInProtectedInstances == astypes.ScaleInProtectedInstancesWait:
			obstacle = cmp.Or(obstacle, in.id+" is protected from scale in")
		case standby && p.StandbyInstances == astypes.StandbyInstancesWait:
			obstacle = cmp.Or(obstacle, in.id+" is in Standby")
		case protected && p.ScaleInProtectedInstances == astypes.ScaleInProtectedInstancesIgnore:
		case standby && p.StandbyInstances == astypes.StandbyInstancesIgnore:
		case in.counts():
			free = append(free, in)
		default:
			idle = append(idle, in)
		}
	}
	if len(free) == 0 {
		return idle, obstacle
	}
	r.group.sortForTermination(free)
	return free, obstacle
}

// leeway returns how far the group may go below and above its desired capacity. Where the percentages leave no room,
// it launches first only if it was given a maximum (Auto Scaling API Reference, RefreshPreferences). The minimum
// is rounded up; that the maximum is rounded down is assumed.
func (r *refresh) leeway() (below, above int) {
	desired, p := r.group.cur.desired(), r.preferences
	below = desired - ceilDiv(desired*int(*p.MinHealthyPercentage), 100)
	above = desired*int(valueOr(p.MaxHealthyPercentage, 100))/100 - desired
	switch {
	case below+above > 0:
		return below, above
	case p.MaxHealthyPercentage != nil:
		return 0, 1
	}
	return 1, 0
}

func (r *refresh) terminate(batch []*instance) {
	for _, in := range batch {
		in.terminate(termination{"an instance refresh replaced it", actor{name: processRefresh}})
		r.leaving, r.stuckSince = append(r.leaving, in), time.Time{}
	}
	r.old = slices.DeleteFunc(r.old, (*instance).leaving)
}
