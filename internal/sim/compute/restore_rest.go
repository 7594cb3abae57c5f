package compute

import (
	"maps"
	"slices"
)

// rest is how a snapshot found a group. The simulator only estimates what AWS would do with it, so where AWS was doing
// nothing, nothing is done until something changes.
type rest struct {
	// fixed marks a group whose sizes do not count instances.
	fixed bool
	// zones are the uneven counts that Auto Scaling had left alone.
	zones map[string]int
	// running and needed are what managed scaling had left alone.
	running, needed int
	// answered names the launch hooks, which something outside the simulator completes.
	answered []string
}

func (l *loader) keepAtRest(g *group) {
	spec, counted := &g.cur.spec, filtered(g.members, g.keeps)
	if g.fixed = valueOr(spec.DesiredCapacityType, "units") != "units" || weighted(spec.MixedInstancesPolicy); g.fixed {
		l.notef("The group %s keeps the instances that it has: weights, and sizes in vCPUs or memory, are not simulated.", g.name)
		return
	}
	if g.unbalanced(counted) {
		g.zones = g.zoneCounts(counted)
		l.notef("The zones of %s are uneven. Auto Scaling is assumed to leave them so until its instances or zones change.", g.name)
	}
	p := g.liveProvider()
	cl := p.scalingCluster()
	if cl == nil {
		return
	}
	if len(counted) > g.cur.desired() && p.cur.protects() && slices.ContainsFunc(counted, (*instance).idleButProtected) {
		l.StickProtection(g.name)
		l.notef("The group %s is over its desired capacity, with idle hosts that are protected. ECS is assumed never to lift its protection.", g.name)
	}
	running, needed, _ := p.measure(cl)
	if want := min(max(needed, g.cur.minSize()), g.cur.maxSize()); want != g.cur.desired() && running == g.cur.desired() && p.hostsForWaiting(cl) == 0 {
		g.running, g.needed = running, needed
		l.notef("The simulator's managed scaling would take %s from %d hosts to %d. It holds off until the group's hosts or their use change.", g.name, running, want)
	}
}

func (in *instance) idleButProtected() bool {
	return in.cur.protected && in.managed() && in.host != nil && in.host.busy == 0
}

func (g *group) zonesAtRest(counted []*instance) bool {
	if g.zones != nil && !maps.Equal(g.zones, g.zoneCounts(counted)) {
		g.zones = nil
	}
	return g.zones != nil
}

func (g *group) scalingAtRest(running, needed int) bool {
	if g.running != running || g.needed != needed {
		g.running, g.needed = 0, 0
	}
	return g.running+g.needed > 0
}
