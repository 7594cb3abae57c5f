package compute

import (
	"cmp"
	"slices"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// wake asks for a pass of the scheduler.
func (cl *cluster) wake() {
	if cl.pass.timer == nil {
		cl.pass.set(cl.w, cl.w.lat.Scheduler, cl.schedule)
	}
}

// schedule is one pass over the cluster. Daemons go first, so that they find room on a
// new host (ECS Developer Guide, "Amazon ECS services"). A pass that changes a task wakes another.
func (cl *cluster) schedule() {
	cl.registered = slices.DeleteFunc(cl.registered, func(h *host) bool { return !h.registered() })
	if draining := filtered(cl.registered, func(h *host) bool { return h.cur.status == statusDraining }); !slices.Equal(draining, cl.draining) {
		cl.draining, cl.drainChanges = draining, cl.drainChanges+1
	}
	for _, s := range cl.services.all {
		if s.daemon {
			s.schedule()
		}
	}
	cl.shared = &sharedPlacers{byKind: map[taskKind]*placer{}}
	cl.placeWaiting()
	for _, s := range cl.services.all {
		if !s.daemon {
			s.schedule()
		}
	}
	cl.shared = nil
	for _, p := range cl.cur.providers {
		p.manage()
	}
}

func (s *service) schedule() {
	for _, d := range s.cur.deployments {
		if len(d.tasks) != d.unstopped {
			d.tasks = slices.DeleteFunc(d.tasks, func(t *task) bool { return !t.unstopped() })
		}
	}
	switch {
	case s.cur.status == statusInactive:
	case s.cur.status == statusDraining:
		s.windDown()
	case s.daemon:
		s.scheduleDaemons()
		s.settleRollout()
	case s.controller == ecstypes.DeploymentControllerTypeEcs:
		s.cur.deployments[0].converge(s.cur.desired, s.retirable())
		s.settleRollout()
	default:
		s.scheduleTaskSets()
	}
}

// minimumHealthy rounds up, and maximumTasks down (ECS API Reference, DeploymentConfiguration).
func (s *service) minimumHealthy(desired int) int {
	return ceilDiv(desired*int(*s.cur.configuration.MinimumHealthyPercent), 100)
}

func (s *service) maximumTasks(desired int) int {
	return desired * int(*s.cur.configuration.MaximumPercent) / 100
}

// converge brings a deployment to its desired count, replacing tasks on draining hosts and those of superseded
// deployments within the service's two percentages (ECS API Reference, UpdateContainerInstancesState).
// Without room for a replacement, a service at 100 percent minimum stops nothing.
func (d *deployment) converge(desired int, superseded []*deployment) {
	s := d.service
	d.setDesired(desired)
	if d.settled && d.settledAt == s.cluster.drainChanges && len(superseded) == 0 && d.cur.running+d.cur.pending == desired {
		s.blocked = ""
		return
	}
	staying, leaving := d.partition()
	for _, old := range superseded {
		leaving = append(leaving, filtered(old.tasks, (*task).wanted)...)
	}
	staying = d.stopSurplus(staying, desired)
	spare := -s.minimumHealthy(desired)
	for _, each := range with(superseded, d) {
		spare += each.cur.running
	}
	total := len(staying) + d.stopLeaving(leaving, spare)
	d.settled, d.settledAt = len(leaving) == 0 && len(staying) == desired, s.cluster.drainChanges
	if len(staying) >= desired {
		d.vacancies, s.blocked = nil, ""
		return
	}
	d.launch(min(desired-len(staying), s.maximumTasks(desired)-total), staying)
}

// partition divides the wanted tasks by whether their host drains, and notes a vacancy for each that newly does.
func (d *deployment) partition() (staying, leaving []*task) {
	staying = make([]*task, 0, len(d.tasks))
	for _, t := range d.tasks {
		switch {
		case !t.wanted():
		case !t.draining():
			t.succeeded = false
			staying = append(staying, t)
		default:
			leaving = append(leaving, t)
			if !t.succeeded {
				t.succeeded, d.vacancies = true, append(d.vacancies, t.moves+1)
			}
		}
	}
	return staying, leaving
}

// stopSurplus scales in: first tasks that are not running yet, then the newest. Protected tasks stay.
func (d *deployment) stopSurplus(tasks []*task, desired int) []*task {
	surplus := len(tasks) - desired
	if surplus <= 0 {
		return tasks
	}
	for _, running := range []bool{false, true} {
		for _, t := range slices.Backward(tasks) {
			if surplus > 0 && t.wanted() && t.cur.healthy() == running && !t.protected() {
				d.stopTask(t)
				surplus--
			}
		}
	}
	return filtered(tasks, (*task).wanted)
}

// stopLeaving stops the tasks that are not running yet, and up to spare running ones. It returns how
// many remain. That protection holds up a drain as it does a deployment is assumed.
func (d *deployment) stopLeaving(tasks []*task, spare int) (remaining int) {
	w := d.service.cluster.w
	for _, t := range tasks {
		held := t.protected() && (!t.draining() || !w.gw.Quirk(QuirkDrainIgnoresProtection))
		if held || t.cur.healthy() && spare <= 0 {
			remaining++
			continue
		}
		if t.cur.healthy() {
			spare--
		}
		if t.deployment == d {
			w.stats.TaskMoves++
			w.stats.MostMoves = max(w.stats.MostMoves, t.moves+1)
		}
		d.stopTask(t)
	}
	return remaining
}

func (d *deployment) stopTask(t *task) {
	t.stop(ecstypes.TaskStopCodeServiceSchedulerInitiated, "Scaling activity initiated by (deployment "+d.id+")")
}

func (d *deployment) launch(count int, siblings []*task) {
	s := d.service
	// A failed deployment launches nothing, so a service with no rollback stalls (ECS API Reference, Deployment).
	if count <= 0 || d.cur.rollout == ecstypes.DeploymentRolloutStateFailed || d.backoff.holds(s.cluster) {
		return
	}
	l := s.cluster.newLauncher(d.order(), d.capacity, siblings)
	var blocked *blockage
	started := 0
	for range count {
		t, why := l.launch()
		if t == nil {
			blocked = cmp.Or(blocked, &why)
			continue
		}
		started++
		if len(d.vacancies) > 0 {
			t.moves, d.vacancies = d.vacancies[0], d.vacancies[1:]
		}
	}
	if started > 0 {
		s.blocked = ""
		s.event("has started %d tasks.", started)
	}
	if blocked != nil {
		s.reportBlockage(*blocked)
		d.noteBlockage(count - started)
	}
}

// scheduleDaemons keeps one task on each ACTIVE host that suits the service. On a draining host it is stopped
// after the replica tasks (ECS Developer Guide, "Safely stop Amazon ECS workloads running on EC2 instances").
func (s *service) scheduleDaemons() {
	primary := s.cur.deployments[0]
	occupied := s.retireDaemons()
	o, desired := primary.order(), 0
	o.launchType = ecstypes.LaunchTypeEc2
	for _, h := range s.cluster.registered {
		if h.cur.status != statusActive || !o.suits(h) {
			continue
		}
		desired++
		if occupied[h] || primary.cur.rollout == ecstypes.DeploymentRolloutStateFailed || primary.hostBackoff[h].holds(s.cluster) {
			continue
		}
		if err := s.cluster.w.checkRoomForTasks(1); err != nil {
			s.reportLimit(err)
		} else if why := o.obstacleOn(h); why == fits {
			s.cluster.newTask(o).start(h)
		} else {
			s.reportBlockage(blockage{why, h})
		}
	}
	primary.setDesired(desired)
	if s.cur.desired != desired {
		s.edit(s.cluster.w).desired = desired
	}
}

// retireDaemons stops the daemon tasks that must go, and returns the hosts that still have one.
func (s *service) retireDaemons() map[*host]bool {
	primary := s.cur.deployments[0]
	spare := s.healthy - s.minimumHealthy(s.cur.desired)
	occupied := make(map[*host]bool, len(primary.tasks))
	for _, d := range s.cur.deployments {
		for _, t := range d.tasks {
			occupied[t.cur.host] = true
			outdated := d != primary && primary.cur.rollout != ecstypes.DeploymentRolloutStateFailed
			switch {
			case !t.wanted():
			case t.draining():
				if t.cur.host.replicas == 0 {
					primary.stopTask(t)
				}
			case outdated && spare > 0:
				spare--
				primary.stopTask(t)
			}
		}
	}
	return occupied
}

// windDown stops a deleted service's tasks, and then makes it INACTIVE (ECS API Reference, DeleteService).
func (s *service) windDown() {
	w, unstopped := s.cluster.w, 0
	for _, d := range s.cur.deployments {
		d.setDesired(0)
		for _, t := range d.tasks {
			d.stopTask(t)
		}
		unstopped += d.unstopped
	}
	if unstopped > 0 || w.now().Before(s.deletedAt.Add(w.lat.ServiceDelete)) {
		return
	}
	state := s.edit(w)
	state.status, state.deployments = statusInactive, nil
	for _, fn := range w.serviceDeleted {
		fn(s.cluster.name, s.name)
	}
}
