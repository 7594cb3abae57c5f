package compute

import (
	"fmt"
	"maps"
	"strings"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/vtime"
)

// States of an EC2 instance.
const (
	powerPending      = "pending"
	powerRunning      = "running"
	powerStopped      = "stopped"
	powerShuttingDown = "shutting-down"
	powerTerminated   = "terminated"
)

const (
	groupNameTag  = "aws:autoscaling:groupName"
	causeScaleOut = "an instance was started in response to a difference between desired and actual capacity"
)

// instance is an EC2 instance. Each belongs to a group.
type instance struct {
	tracked[instanceState]
	recipe
	place
	w     *World
	id    string
	group *group
	// host is nil until the agent has registered; seeking is true while it finds no cluster.
	host    *host
	seeking bool
	// dud is true when its agent never starts.
	dud bool
	// atRisk is true once it has had a rebalance recommendation.
	atRisk bool

	enteredAt     time.Time
	servingSince  time.Time
	activity      *activity
	unprotectedBy actor
	// onlyUnprotected is true when ending blames us for lifting the protection, and somebody else shrank the group.
	onlyUnprotected bool
	ending          termination
	// waits has a timer for each lifecycle hook that holds the instance, since waitingSince.
	waits        map[string]*vtime.Timer
	waitingSince time.Time
}

type instanceState struct {
	power string
	// lifecycle has no "Warmed:" prefix: warm says that.
	lifecycle                  astypes.LifecycleState
	warm, protected, unhealthy bool
	tags                       map[string]string
}

// termination is why an instance ends, worded to follow "because", and who is answerable.
type termination struct {
	cause string
	by    actor
}

func (in *instance) pending() bool { return strings.HasPrefix(string(in.cur.lifecycle), "Pending") }
func (in *instance) leaving() bool { return strings.HasPrefix(string(in.cur.lifecycle), "Terminat") }

// counts reports whether the instance counts towards the desired capacity.
func (in *instance) counts() bool {
	return !in.cur.warm && (in.cur.lifecycle == astypes.LifecycleStateInService || in.pending())
}

// changing reports whether a scaling activity is at work on the instance.
func (in *instance) changing() bool { return in.activity.cur.endedAt.IsZero() }

func (g *group) newInstance(r recipe, p place, warm bool) *instance {
	w := g.w
	in := &instance{recipe: r, place: p, w: w, group: g, id: fmt.Sprintf("i-0%016x", w.serial("instance"))}
	// The group's tags win over the template's (Auto Scaling User Guide, "Tag Auto Scaling groups and instances").
	tags := map[string]string{groupNameTag: g.name}
	maps.Copy(tags, r.tags)
	for _, t := range g.cur.spec.Tags {
		if *t.PropagateAtLaunch {
			tags[*t.Key] = *t.Value
		}
	}
	in.tracked = track(w, instanceState{warm: warm, tags: tags})
	w.instances.add(in.id, in)
	g.members, g.everyone = append(g.members, in), append(g.everyone, in)
	w.stats.Launches++
	in.boot("Launching a new EC2 instance: " + in.id)
	return in
}

// boot starts the instance. Its agent joins the cluster whether or not a launch hook still holds it.
func (in *instance) boot(description string) {
	w := in.w
	if !in.cur.warm && w.levers.duds > 0 {
		in.dud = true
		w.levers.duds--
	}
	state := in.edit(w)
	state.power, state.lifecycle = powerPending, astypes.LifecycleStatePending
	in.enteredAt, in.activity = w.now(), in.group.startActivity(description, causeScaleOut)
	w.after(w.lat.InstanceLaunch, func() {
		if in.cur.lifecycle != astypes.LifecycleStatePending {
			return
		}
		if in.cur.power == powerPending {
			in.edit(w).power = powerRunning
		}
		if in.cur.warm {
			in.settleInWarmPool()
			return
		}
		w.after(w.lat.AgentRegister, in.join)
		in.runLaunchHooks()
	})
}

// enterService is when scale-in protection begins (Auto Scaling User Guide, "Use instance scale-in protection").
func (in *instance) enterService() {
	in.servingSince = in.w.now()
	state := in.edit(in.w)
	state.lifecycle, state.protected = astypes.LifecycleStateInService, state.protected || in.group.cur.protectsNew()
	if in.host != nil && in.host.busy > 0 {
		in.protectForTask()
	}
	in.activity.finish(astypes.ScalingActivityStatusCodeSuccessful, "")
	in.group.wake()
}

func (in *instance) setProtection(protected bool, by actor) {
	if in.cur.protected && !protected {
		in.unprotectedBy = by
	}
	in.edit(in.w).protected = protected
	in.group.wake()
}

// terminate takes the instance out of its group, by way of the terminating hooks. A retained instance is assumed not to
// go through them again.
func (in *instance) terminate(why termination) {
	retained := in.cur.lifecycle == astypes.LifecycleStateTerminatingRetained
	if in.leaving() && !retained {
		return
	}
	in.cancelWaits()
	in.activity.finish(astypes.ScalingActivityStatusCodeCancelled, "Instance was terminated before it entered service.")
	in.ending = why
	in.activity = in.group.startActivity("Terminating EC2 instance: "+in.id, "instance "+in.id+" was taken out of service because "+why.cause)
	in.edit(in.w).lifecycle = astypes.LifecycleStateTerminating
	in.group.wake()
	if in.cur.warm || retained || in.group.deleting() && !in.w.gw.Quirk(QuirkForceDeleteRunsHooks) {
		in.shutDown()
		return
	}
	in.runHooks(transitionTerminating)
}

// shutDown is the end of a termination that no hook holds any longer.
func (in *instance) shutDown() {
	w := in.w
	in.powerOff(in.ending)
	w.after(w.lat.InstanceTerminate, func() {
		in.edit(w).lifecycle = astypes.LifecycleStateTerminated
		in.activity.finish(astypes.ScalingActivityStatusCodeSuccessful, "")
		in.group.wake()
	})
}

// powerOff terminates the EC2 instance, and with it whatever tasks it still has.
func (in *instance) powerOff(why termination) {
	w := in.w
	if in.cur.power == powerShuttingDown || in.cur.power == powerTerminated {
		return
	}
	in.edit(w).power, in.seeking = powerShuttingDown, false
	w.stats.Terminations++
	if in.host != nil {
		in.host.powerOff(why.cause, why.by)
	}
	w.after(w.lat.InstanceTerminate, func() {
		in.edit(w).power = powerTerminated
		in.group.wake()
	})
}
