package compute

import (
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

const (
	managedTag  = "AmazonECSManaged"
	managedHook = "ecs-managed-draining-termination-hook"
)

// scaler is the state of a provider's target-tracking policy.
type scaler struct {
	// shortSince and spareSince say since when each of its two alarms has been in breach.
	shortSince, spareSince time.Time
	evaluation, lift       alarm
}

func (g *group) liveProvider() *provider {
	if p := g.provider; p != nil && !p.inactive() {
		return p
	}
	return nil
}

// writable reports whether ECS may change the provider's group, which its role
// allows only while the group has the tag (AWS managed policy AmazonECSServiceRolePolicy).
func (p *provider) writable() bool {
	return p != nil && p.group != nil && !p.group.deleting() && p.group.cur.hasTag(managedTag)
}

// scalingCluster returns the cluster whose tasks the provider's policy follows, or nil.
func (p *provider) scalingCluster() *cluster {
	if !p.writable() || !p.cur.scales() {
		return nil
	}
	return p.attached(attachmentScaling)
}

// syncGroup adds or removes the managed draining hook. That it comes and goes with the provider's place in a cluster
// is assumed from the attachments (ECS Developer Guide, "Safely stop Amazon ECS workloads running on EC2 instances").
func (p *provider) syncGroup() {
	if !p.writable() || p.group.provider != p {
		return
	}
	wanted := p.attached(attachmentDraining) != nil || p.w.gw.Quirk(QuirkHookLastsWithProvider) && p.cur.drains()
	switch has := p.group.cur.hook(managedHook) != nil; {
	case wanted && !p.inactive() && !has:
		p.group.putHook(astypes.LifecycleHook{
			LifecycleHookName: new(managedHook), LifecycleTransition: new(transitionTerminating),
			HeartbeatTimeout: new(int32(3600)), DefaultResult: new(resultContinue),
		})
	case (!wanted || p.inactive()) && has:
		p.group.removeHook(managedHook)
	}
	p.manage()
}

// checkManagedDrain drains an instance that waits on the managed hook, and lets it go when its tasks have stopped.
func (in *instance) checkManagedDrain() {
	if in.waits[managedHook] == nil || !in.group.liveProvider().writable() {
		return
	}
	h := in.host
	if h != nil && h.registered() {
		h.drain(in.ending.by)
	}
	if h == nil && !in.w.gw.Quirk(QuirkHookHoldsUnregistered) || h != nil && h.unstopped == 0 {
		in.w.after(in.w.lat.Scheduler, func() { in.completeHook(managedHook, resultContinue) })
	}
}

// drainedByECS reports whether ECS keeps the managed hook's heartbeat going. It
// does not for a host whose agent is out of reach, which waits out one heartbeat.
func (in *instance) drainedByECS() bool {
	return in.host != nil && in.host.cur.connected && in.group.liveProvider().writable()
}

// protectForTask is the first half of managed termination protection (ECS Developer Guide, "Control the instances Amazon ECS terminates").
func (in *instance) protectForTask() {
	if p := in.group.liveProvider(); !in.cur.protected && in.managed() && p.scalingCluster() != nil && p.cur.protects() {
		in.edit(in.w).protected = true
	}
}

// managed reports whether ECS looks after the instance's protection. Instances that
// were launched before their group had the tag never scale in (reported against hashicorp/terraform-provider-aws).
func (in *instance) managed() bool {
	_, tagged := in.cur.tags[managedTag]
	return tagged && in.cur.lifecycle == astypes.LifecycleStateInService
}

// liftProtection is the second half: it frees hosts that have only daemon tasks.
func (p *provider) liftProtection() {
	w := p.w
	if !p.cur.protects() || w.levers.stuckProtection[p.group.name] {
		return
	}
	for _, in := range p.group.members {
		h := in.host
		if h == nil || h.busy > 0 || !in.cur.protected || !in.managed() {
			continue
		}
		if wait := h.idleSince.Add(w.lat.ProtectionLift).Sub(w.now()); wait > 0 {
			p.scaler.lift.set(w, wait, p.manage)
		} else {
			in.setProtection(false, actor{name: "ECS managed termination protection"})
		}
	}
}

// manage looks at the provider's group after a change, and arranges for the policy to act if it has to.
func (p *provider) manage() {
	cl := p.scalingCluster()
	if cl == nil {
		p.scaler.shortSince, p.scaler.spareSince = time.Time{}, time.Time{}
		return
	}
	p.liftProtection()
	if target, from := p.decide(cl); target != p.group.cur.desired() {
		p.scaler.evaluation.set(p.w, max(from.Sub(p.w.now()), p.w.lat.ScaleOut), p.evaluate)
	}
}

func (p *provider) evaluate() {
	cl := p.scalingCluster()
	if cl == nil {
		return
	}
	if target, from := p.decide(cl); target != p.group.cur.desired() && !from.After(p.w.now()) {
		if err := p.group.requestDesired(target, actor{name: "ECS managed scaling"}); err != nil {
			p.group.startActivity("Changing the desired capacity", "a target tracking alarm was in breach").
				finish(astypes.ScalingActivityStatusCodeFailed, messageOf(err))
			return
		}
	}
	p.manage()
}

// decide returns the desired capacity that the policy wants, and from when. It never moves a bound, and scales in only
// after a long breach (ECS Developer Guide, "Automatically manage Amazon ECS capacity with cluster auto scaling"). An alarm stays
// in breach while the policy is suspended (Auto Scaling User Guide, "How suspended processes affect other processes").
func (p *provider) decide(cl *cluster) (target int, from time.Time) {
	g, s := p.group, &p.scaler
	running, needed, warmAt := p.measure(cl)
	if g.scalingAtRest(running, needed) {
		needed = running
	}
	mark := func(since *time.Time, breached bool) {
		if !breached {
			*since = time.Time{}
		} else if since.IsZero() {
			*since = p.w.now()
		}
	}
	mark(&s.shortSince, needed > running)
	mark(&s.spareSince, needed < running)
	desired := g.cur.desired()
	switch {
	case g.cur.suspends(processAlarm):
	case needed > running && !g.cur.suspends(processLaunch):
		return max(desired, min(needed, g.cur.maxSize())), later(s.shortSince.Add(p.w.lat.ScaleOut), warmAt)
	case needed < running && !g.cur.suspends(processTerminate):
		return min(desired, max(needed, g.cur.minSize())), s.spareSince.Add(p.w.lat.ScaleIn)
	}
	return desired, from
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// measure returns the group's instances, how many it should have at the target capacity, and when the newest is warm.
func (p *provider) measure(cl *cluster) (running, needed int, warmAt time.Time) {
	scaling := p.cur.scaling
	warmup := max(time.Duration(*scaling.InstanceWarmupPeriod)*time.Second, p.w.lat.InstanceLaunch+p.w.lat.AgentRegister+p.w.lat.ScaleOut)
	for _, in := range p.group.members {
		if in.counts() {
			running++
			warmAt = later(warmAt, in.enteredAt.Add(warmup))
			if in.host != nil && in.host.counted > 0 {
				needed++
			}
		}
	}
	if more := p.hostsForWaiting(cl); more > 0 {
		needed = running + min(max(more, int(*scaling.MinimumScalingStepSize)), int(*scaling.MaximumScalingStepSize))
	}
	if *scaling.TargetCapacity < 100 {
		// Spare capacity means at least one host.
		needed = max(1, ceilDiv(needed*100, int(*scaling.TargetCapacity)))
	}
	if running == 0 && needed > 0 {
		needed = max(needed, 2)
	}
	return running, needed, warmAt
}

// hostsForWaiting estimates the hosts that the provider's PROVISIONING tasks need: the most that any one kind of task does.
// Tasks too large for the group's instances are ignored (ECS Developer Guide, "Amazon ECS managed scaling behavior").
func (p *provider) hostsForWaiting(cl *cluster) int {
	type kind struct {
		definition *definition
		distinct   bool
	}
	waiting := map[kind]int{}
	for _, t := range cl.waiting {
		if t.provider == p && t.cur.last == statusProvisioning {
			waiting[kind{t.definition, t.rules.distinct}]++
		}
	}
	if len(waiting) == 0 {
		return 0
	}
	recipe, err := p.group.recipe(0)
	if err != nil {
		return 1
	}
	size, hosts := recipe.machine.offers(), 0
	for k, tasks := range waiting {
		each, used := 0, resources{}
		for each < tasks && size.obstacleTo(k.definition.needs, used) == fits && (each == 0 || !k.distinct) {
			each, used = each+1, used.plus(k.definition.needs)
		}
		if each > 0 {
			hosts = max(hosts, ceilDiv(tasks, each))
		}
	}
	return hosts
}

// spotDraining reports whether a Spot notice drains the host (ECS Developer
// Guide, "Configuring Amazon ECS Linux container instances to receive Spot Instance notices").
func (in *instance) spotDraining() bool {
	p := in.group.liveProvider()
	return in.agent.spotDraining || p != nil && p.cur.drains() && slices.Contains(p.clusters(), in.host.cluster)
}
