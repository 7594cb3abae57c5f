package compute

import (
	"cmp"
	"time"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// stopHostLost is the stop code of a task whose host went away.
const stopHostLost = ecstypes.TaskStopCodeTerminationNotice

// order is what is asked of a task before it exists.
type order struct {
	definition *definition
	// deployment is nil for a standalone task.
	deployment       *deployment
	group, startedBy string
	// provider is nil for a task of a launch type.
	provider   *provider
	launchType ecstypes.LaunchType
	rules      *placement
	tags       []ecstypes.Tag
}

type task struct {
	tracked[taskState]
	order
	cluster        *cluster
	id, arn        string
	protectedUntil time.Time
	// counted is true when managed scaling sees the task.
	counted bool
	// moves is how often its predecessors were drained. succeeded is true once that was handed on.
	moves     int
	succeeded bool
}

type taskState struct {
	last string
	// stopping is true when the desired status is STOPPED.
	stopping                         bool
	host                             *host
	stopCode                         ecstypes.TaskStopCode
	reason                           string
	startedAt, stoppingAt, stoppedAt time.Time
}

func (s *taskState) healthy() bool { return !s.stopping && s.last == statusRunning }

func (t *task) wanted() bool    { return !t.cur.stopping }
func (t *task) unstopped() bool { return t.cur.last != statusStopped }
func (t *task) daemon() bool    { return t.deployment != nil && t.deployment.service.daemon }
func (t *task) protected() bool { return t.protectedUntil.After(t.cluster.w.now()) }

func (t *task) draining() bool { return t.cur.host != nil && t.cur.host.cur.status == statusDraining }

// behaviour returns the levers set for the task's revision, or else for its family.
func (t *task) behaviour() Family {
	families := t.cluster.w.levers.families
	if f, ok := families[shortName(t.definition.arn)]; ok {
		return f
	}
	return families[t.definition.family]
}

// newTask adds a task in PROVISIONING. The caller starts it or lets it wait.
func (cl *cluster) newTask(o order) *task {
	w := cl.w
	id := w.hexID("task")
	t := &task{
		order: o, cluster: cl, id: id, arn: w.gw.ARN(serviceECS, "task/"+cl.name+"/"+id),
		tracked: track(w, taskState{last: statusProvisioning}),
	}
	// Providers do not count launch-type tasks (ECS Developer Guide, "Amazon ECS capacity providers").
	t.counted = !t.daemon() && (o.provider != nil || w.gw.Quirk(QuirkLaunchTypeTasksCounted))
	cl.tasks.add(id, t)
	if d := o.deployment; d != nil {
		d.tasks = append(d.tasks, t)
		d.service.tasks = append(d.service.tasks, t)
	}
	t.tally(1)
	return t
}

// update changes the task's state, and every count that depends on it.
func (t *task) update(change func(*taskState)) {
	was := t.cur.healthy()
	t.tally(-1)
	change(t.edit(t.cluster.w))
	t.tally(1)
	if t.deployment != nil && was != t.cur.healthy() {
		t.deployment.service.noteHealth(was)
		if was {
			t.noteLoss()
		}
	}
	t.cluster.wake()
}

// tally adds the task to, or with -1 takes it from, the counts of its host and its deployment.
func (t *task) tally(sign int) {
	if !t.unstopped() {
		return
	}
	signIf := func(condition bool) int {
		if condition {
			return sign
		}
		return 0
	}
	running, pending := signIf(t.cur.healthy()), signIf(t.wanted() && !t.cur.healthy())
	t.cluster.w.reservedTasks += signIf(t.deployment == nil || t.daemon())
	if d := t.deployment; d != nil {
		state := d.edit(t.cluster.w)
		state.running += running
		state.pending += pending
		d.unstopped += sign
		d.service.healthy += running
	}
	if h := t.cur.host; h != nil {
		state := h.change()
		state.running += running
		state.pending += pending
		h.unstopped += sign
		h.busy += signIf(!t.daemon())
		h.replicas += signIf(!t.daemon() && t.deployment != nil)
		h.counted += signIf(t.counted)
	}
}

// wait leaves the task in PROVISIONING until its provider has room (ECS Developer
// Guide, "Amazon ECS capacity providers for EC2 workloads"). The limit is assumed.
func (t *task) wait(why blockage) {
	cl := t.cluster
	cl.waiting = append(cl.waiting, t)
	cl.wake()
	cl.w.after(cl.w.lat.Provisioning, func() {
		if t.cur.last != statusProvisioning {
			return
		}
		reason, _ := why.obstacle.words()
		t.fail("TaskFailedToStart: " + reason)
		if t.deployment != nil {
			t.deployment.service.reportBlockage(why)
		}
	})
}

// start places the task on a host, or with nil on capacity that AWS runs.
func (t *task) start(h *host) {
	w := t.cluster.w
	if h != nil {
		h.tasks = append(h.tasks, t)
		h.change().used = h.cur.used.plus(t.definition.needs)
		if !t.daemon() {
			h.instance.protectForTask()
		}
	}
	t.update(func(s *taskState) { s.last, s.host = statusPending, h })
	w.after(cmp.Or(t.behaviour().StartTime, w.lat.TaskStart), func() { h.throughAgent(t.finishStart) })
}

func (t *task) finishStart() {
	w, behaviour := t.cluster.w, t.behaviour()
	if !t.wanted() {
		return
	}
	if h := t.cur.host; behaviour.Fails || t.daemon() && w.levers.images[h.instance.image].DaemonFails {
		t.fail("CannotStartContainerError: the container exited while starting")
		return
	}
	t.update(func(s *taskState) { s.last, s.startedAt = statusRunning, w.now() })
	if t.deployment != nil {
		t.deployment.noteStart()
	}
	t.exitAfter(behaviour.RunTime)
	if h := t.cur.host; h != nil {
		t.exitAfter(w.levers.images[h.instance.image].TasksCrashAfter)
	}
}

// exitAfter has the task's container exit by itself, unless d is zero. A service replaces it at once: only tasks that
// never reach RUNNING are throttled (ECS Developer Guide, "Amazon ECS service throttle logic").
func (t *task) exitAfter(d time.Duration) {
	if d > 0 {
		t.cluster.w.after(d, func() {
			t.cur.host.throughAgent(func() { t.end(ecstypes.TaskStopCodeEssentialContainerExited, "Essential container in task exited") })
		})
	}
}

func (t *task) fail(reason string) {
	t.end(ecstypes.TaskStopCodeTaskFailedToStart, reason)
	if t.deployment != nil {
		t.deployment.noteFailure(t.cur.host)
	}
}

// stop sets the desired status to STOPPED. The task holds its host's resources until it
// has stopped, and meanwhile its lastStatus may still read RUNNING (ECS Developer Guide, "Amazon ECS task lifecycle").
func (t *task) stop(code ecstypes.TaskStopCode, reason string) {
	w := t.cluster.w
	if !t.wanted() {
		return
	}
	if t.cur.last == statusProvisioning {
		t.end(code, reason)
		return
	}
	delay := cmp.Or(t.behaviour().StopTime, t.stopTimeout())
	if t.cur.last == statusPending {
		delay = min(delay, w.lat.Scheduler)
	}
	t.update(func(s *taskState) {
		s.stopping, s.stopCode, s.reason, s.stoppingAt = true, code, reason, w.now()
		if s.last == statusRunning && t.deployment != nil && len(t.deployment.loadBalancers) > 0 {
			s.last = "DEACTIVATING"
		}
	})
	w.after(delay, func() { t.cur.host.throughAgent(func() { t.end(code, reason) }) })
}

// stopTimeout is the longest that any of the task's containers is given to exit: its own stopTimeout, else the agent's
// ECS_CONTAINER_STOP_TIMEOUT, else the default (ECS API Reference, ContainerDefinition). Each is assumed to use all of it.
func (t *task) stopTimeout() (longest time.Duration) {
	usual := t.cluster.w.lat.TaskStop
	if h := t.cur.host; h != nil {
		usual = cmp.Or(h.instance.agent.stopTimeout, usual)
	}
	for _, container := range t.definition.spec.ContainerDefinitions {
		longest = max(longest, cmp.Or(time.Duration(valueOr(container.StopTimeout, 0))*time.Second, usual))
	}
	return longest
}

// end makes the task STOPPED now.
func (t *task) end(code ecstypes.TaskStopCode, reason string) {
	if !t.unstopped() {
		return
	}
	now := t.cluster.w.now()
	t.update(func(s *taskState) {
		if !s.stopping {
			s.stopping, s.stopCode, s.reason, s.stoppingAt = true, code, reason, now
		}
		s.last, s.stoppedAt = statusStopped, now
	})
	if h := t.cur.host; h != nil {
		h.change().used = h.cur.used.minus(t.definition.needs)
		if !t.daemon() {
			h.idleSince = now
		}
		h.instance.checkManagedDrain()
	}
}
