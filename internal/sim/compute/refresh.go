package compute

import (
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

const (
	processRefresh = "InstanceRefresh"
	// refreshPatience is how long a refresh tries when it can replace nothing (Auto Scaling User Guide, "How an instance
	// refresh works in an Auto Scaling group").
	refreshPatience = time.Hour
)

// refresh is an instance refresh. That a batch waits for the last one's instances to have gone, hooks included, is assumed.
type refresh struct {
	tracked[refreshState]
	group *group
	id    string
	// preferences has every default filled in, but that of MaxHealthyPercentage, whose absence has a meaning.
	preferences astypes.RefreshPreferences
	desired     *astypes.DesiredConfiguration

	// old holds what it has yet to terminate, of total.
	old   []*instance
	total int
	// held are the instances of the batch that go once their replacements are ready, and leaving those that are going.
	held    map[*instance]bool
	leaving []*instance
	// checkpoints are those still ahead.
	checkpoints             []int32
	pausedUntil, stuckSince time.Time
	next                    alarm
}

type refreshState struct {
	status        astypes.InstanceRefreshStatus
	reason        string
	percent, left int
	endedAt       time.Time
}

func (g *group) activeRefresh() *refresh {
	if n := len(g.refreshes); n > 0 && g.refreshes[n-1].cur.endedAt.IsZero() {
		return g.refreshes[n-1]
	}
	return nil
}

// launchSpec is the group's settings with the desired configuration of its refresh laid over them.
func (g *group) launchSpec() *astypes.AutoScalingGroup {
	r := g.activeRefresh()
	if r == nil || r.desired == nil {
		return &g.cur.spec
	}
	spec := g.cur.spec
	spec.LaunchTemplate, spec.MixedInstancesPolicy, spec.LaunchConfigurationName = r.desired.LaunchTemplate, r.desired.MixedInstancesPolicy, nil
	return &spec
}

// advanceRefresh is the refresh's part of a scaling pass.
func (g *group) advanceRefresh() {
	r := g.activeRefresh()
	if r == nil {
		return
	}
	r.old = slices.DeleteFunc(r.old, (*instance).leaving)
	r.leaving = slices.DeleteFunc(r.leaving, func(in *instance) bool { return in.cur.lifecycle == astypes.LifecycleStateTerminated })
	switch {
	case r.cur.status == astypes.InstanceRefreshStatusCancelling:
		if !slices.ContainsFunc(g.members, (*instance).changing) {
			r.end(astypes.InstanceRefreshStatusCancelled, "Cancelled due to user request.")
		}
	case g.cur.suspends(processRefresh):
		r.edit(g.w).reason = "Paused due to the suspended process InstanceRefresh."
	case g.w.now().Before(r.pausedUntil):
		r.waitUntil(r.pausedUntil, r.cur.reason)
	case r.cur.status == astypes.InstanceRefreshStatusBaking:
		r.succeed()
	default:
		r.edit(g.w).status = astypes.InstanceRefreshStatusInProgress
		if r.replacementsReady() && r.batchGone() && !r.pauseAtCheckpoint() {
			r.startBatch()
		}
	}
}

func (r *refresh) replacementsReady() bool {
	g := r.group
	inService, warmAt := 0, time.Time{}
	for _, in := range g.members {
		if g.keeps(in) && !in.pending() {
			inService++
			if in.servingSince.After(r.born) {
				warmAt = later(warmAt, in.servingSince.Add(seconds(r.preferences.InstanceWarmup)))
			}
		}
	}
	switch {
	case inService < g.cur.desired():
		r.stuck("Waiting for instances to launch and pass their health checks before continuing.", "new instances did not come into service")
	case warmAt.After(g.w.now()):
		r.stuckSince = time.Time{}
		r.waitUntil(warmAt, "Waiting for instances to warm up before continuing.")
	default:
		return true
	}
	return false
}

func (r *refresh) batchGone() bool {
	r.terminate(filtered(r.old, func(in *instance) bool { return r.held[in] }))
	r.held = nil
	state := r.edit(r.group.w)
	state.left = len(r.old)
	if r.total > 0 {
		state.percent = (r.total - len(r.old)) * 100 / r.total
	}
	// A retained instance stays until somebody terminates it.
	going := slices.ContainsFunc(r.leaving, (*instance).changing)
	if going {
		state.reason = "Waiting for terminating instances before continuing."
	}
	return !going
}

// pauseAtCheckpoint ends the refresh at its last checkpoint, even one under 100 percent.
func (r *refresh) pauseAtCheckpoint() bool {
	ahead := filtered(r.checkpoints, func(percent int32) bool { return int(percent) > r.cur.percent })
	if len(ahead) == len(r.checkpoints) {
		return false
	}
	if r.checkpoints = ahead; len(ahead) == 0 {
		r.bake()
		return true
	}
	r.pausedUntil = r.group.w.now().Add(seconds(r.preferences.CheckpointDelay))
	r.waitUntil(r.pausedUntil, "Waiting at a checkpoint before continuing.")
	return true
}

func (r *refresh) waitUntil(t time.Time, reason string) {
	g := r.group
	r.edit(g.w).reason = reason
	r.next.set(g.w, t.Sub(g.w.now()), g.wake)
}

// stuck waits, and fails the refresh once nothing has moved for too long.
func (r *refresh) stuck(reason, cause string) {
	now := r.group.w.now()
	if r.stuckSince.IsZero() {
		r.stuckSince = now
	}
	if end := r.stuckSince.Add(refreshPatience); now.Before(end) {
		r.waitUntil(end, reason)
		return
	}
	r.end(astypes.InstanceRefreshStatusFailed, "The instance refresh could not continue for an hour: "+cause+".")
}

func (r *refresh) bake() {
	w, length := r.group.w, seconds(r.preferences.BakeTime)
	if length == 0 {
		r.succeed()
		return
	}
	r.edit(w).status, r.pausedUntil = astypes.InstanceRefreshStatusBaking, w.now().Add(length)
	r.waitUntil(r.pausedUntil, "Waiting for the bake time to end.")
}

func (r *refresh) succeed() {
	g := r.group
	*g.change() = *g.launchSpec()
	if p := r.preferences.CheckpointPercentages; len(p) == 0 || p[len(p)-1] == 100 {
		state := r.edit(g.w)
		state.percent, state.left = 100, 0
	}
	r.end(astypes.InstanceRefreshStatusSuccessful, "")
}

func (r *refresh) end(status astypes.InstanceRefreshStatus, reason string) {
	state := r.edit(r.group.w)
	state.status, state.reason, state.endedAt = status, reason, r.group.w.now()
	r.old, r.held, r.leaving = nil, nil, nil
	r.group.wake()
}

func seconds(n *int32) time.Duration { return time.Duration(valueOr(n, 0)) * time.Second }
