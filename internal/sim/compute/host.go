package compute

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/limit"
)

// host is a container instance.
type host struct {
	tracked[hostState]
	cluster  *cluster
	instance *instance
	id, arn  string
	size     resources
	// provider is the group's provider at the time of registration.
	provider *provider

	// tasks holds every task ever placed here.
	tasks []*task
	// The counts of tasks that have not stopped: all, all but daemons, those of
	// replica services, and those that managed scaling counts.
	unstopped, busy, replicas, counted int
	idleSince                          time.Time
	// drainedBy set the host to DRAINING, and lostBy took its tasks away.
	drainedBy, lostBy actor
	// deferred is what the agent will do when it connects again.
	deferred []func()
}

type hostState struct {
	status     string
	connected  bool
	attributes map[string]string
	used       resources
	// running and pending leave out tasks that were told to stop, so both can be
	// zero while tasks still shut down (ECS API Reference, ContainerInstance).
	running, pending int
	version          int64
}

func (h *host) registered() bool { return h.cur.status != statusInactive }

func (h *host) change() *hostState {
	state := h.edit(h.cluster.w)
	state.version++
	return state
}

// join registers the instance with the cluster that its agent is set to, if that exists.
func (in *instance) join() {
	w := in.w
	if in.host != nil || in.cur.power != powerRunning || in.dud || w.levers.images[in.image].NeverJoins || in.agent.absent {
		return
	}
	if !in.agent.booted {
		in.startAgent()
		return
	}
	cl := in.wantedCluster()
	if in.seeking = cl == nil || cl.cur.status != statusActive; in.seeking {
		return
	}
	if cl.full() { // That the agent does not try again is assumed.
		in.note("cannot all join %s: ECS allows %d %s.", cl.name, limit.ClusterHosts.Most, limit.ClusterHosts.Of)
		return
	}
	id := w.hexID("container instance")
	h := &host{
		cluster: cl, instance: in, id: id, arn: w.gw.ARN(serviceECS, "container-instance/"+cl.name+"/"+id),
		size: in.machine.offers(), provider: in.group.liveProvider(), idleSince: w.now(),
		tracked: track(w, hostState{status: statusActive, connected: true, attributes: in.attributes(), version: 1}),
	}
	in.host = h
	cl.hosts.add(id, h)
	cl.registered = append(cl.registered, h)
	in.checkManagedDrain()
	cl.wake()
}

func (cl *cluster) full() bool {
	most := limit.ClusterHosts.Most
	return len(cl.registered) >= most && len(filtered(cl.registered, (*host).registered)) >= most
}

// retryAgents lets hosts that found no cluster try again, as the agent does.
func (w *World) retryAgents() {
	for _, in := range w.instances.all {
		if in.seeking {
			w.after(w.lat.AgentRegister, in.join)
		}
	}
}

// attributes are the built-in ones of the ECS Developer Guide, "Define which
// container instances Amazon ECS uses for tasks", and the agent's own.
func (in *instance) attributes() map[string]string {
	attributes := map[string]string{
		"ecs.ami-id": in.image, "ecs.availability-zone": in.zone, "ecs.instance-type": in.machine.name,
		"ecs.os-type": cmp.Or(in.agent.system, systemLinux), "ecs.cpu-architecture": in.machine.architecture, "ecs.capability.task-eni": "",
	}
	if in.agent.system != systemWindows {
		attributes["ecs.os-family"] = "LINUX"
	} else if family := in.w.imageOf(in.image).Family; family != "" {
		attributes["ecs.os-family"] = family
	}
	if in.subnet != "" {
		attributes["ecs.subnet-id"] = in.subnet
	}
	maps.Copy(attributes, in.w.facts.capabilities)
	maps.Copy(attributes, in.agent.attributes)
	return attributes
}

func (h *host) drain(by actor) {
	if h.cur.status != statusDraining {
		h.setStatus(statusDraining)
		h.drainedBy = by
	}
}

func (h *host) setStatus(status string) {
	if h.cur.status != status {
		h.change().status, h.drainedBy = status, actor{}
		h.cluster.wake()
	}
}

// loseTasks ends every task on the host at once.
func (h *host) loseTasks(cause string, by actor) {
	h.lostBy = by
	for _, t := range h.tasks {
		if t.unstopped() {
			h.cluster.w.noteKill(t, cause, by)
			t.end(stopHostLost, "Host EC2 (instance "+h.instance.id+") terminated.")
		}
	}
	h.deferred = nil
}

// powerOff deregisters the host, unless its agent was disconnected
// (ECS API Reference, DeregisterContainerInstance).
func (h *host) powerOff(cause string, by actor) {
	h.loseTasks(cause, by)
	if h.cur.connected {
		h.setStatus(statusInactive)
	}
	h.change().connected = false
}

// throughAgent runs fn now, or when the host's agent is connected again.
func (h *host) throughAgent(fn func()) {
	if h == nil || h.cur.connected {
		fn()
		return
	}
	h.deferred = append(h.deferred, fn)
}

func (h *host) setConnected(connected bool) {
	h.change().connected = connected
	deferred := slices.Clone(h.deferred)
	h.deferred = nil
	for _, fn := range deferred {
		h.throughAgent(fn)
	}
	h.cluster.wake()
}
