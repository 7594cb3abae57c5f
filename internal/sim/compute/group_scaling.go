package compute

import (
	"cmp"
	"maps"
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// launchFailures spaces out a group's attempts to launch.
type launchFailures struct {
	count          int
	since, retryAt time.Time
}

// wake asks the group to compare what it has with what it should.
func (g *group) wake() { g.pass.set(g.w, g.w.lat.GroupReaction, g.scale) }

// scale is one such pass. What each suspended process stops is from the Auto
// Scaling User Guide, "How suspended processes affect other processes".
func (g *group) scale() {
	g.members = slices.DeleteFunc(g.members, func(in *instance) bool { return in.cur.lifecycle == astypes.LifecycleStateTerminated })
	if g.deleting() {
		if len(g.members) == 0 && !g.cur.gone {
			g.w.after(g.w.lat.GroupDelete, func() { g.edit(g.w).gone = true })
		}
		return
	}
	if g.fixed {
		return
	}
	g.replaceUnhealthy()
	g.advanceRefresh()
	g.rebalanceCapacity()
	counted := filtered(g.members, g.keeps)
	switch surplus := len(counted) - g.cur.desired(); {
	case surplus < 0:
		g.rebalancing, g.blockedAt = nil, 0
		g.scaleOut(-surplus, counted)
	case surplus > 0:
		g.scaleIn(surplus, counted)
	default:
		g.rebalancing, g.blockedAt = nil, 0
		g.rebalance(counted)
	}
	g.sizeWarmPool()
	if p := g.liveProvider(); p != nil {
		p.manage()
	}
}

// replaceUnhealthy takes out instances that EC2 has terminated, protected or not.
func (g *group) replaceUnhealthy() {
	for _, in := range g.members {
		if in.cur.power == powerRunning || in.cur.power == powerPending || !in.counts() || g.cur.suspends(processHealthCheck) {
			continue
		}
		in.edit(g.w).unhealthy = true
		if !g.cur.suspends(processReplace) && !g.cur.suspends(processTerminate) {
			in.terminate(termination{"it failed an EC2 health check", actor{name: processReplace}})
		}
	}
}

// zoneCounts has an entry for each zone that the group can launch in, and for no other.
func (g *group) zoneCounts(instances []*instance) map[string]int {
	counts := map[string]int{}
	for _, p := range g.places() {
		counts[p.zone] = 0
	}
	for _, in := range instances {
		if n, enabled := counts[in.zone]; enabled {
			counts[in.zone] = n + 1
		}
	}
	return counts
}

// scaleOut takes from the warm pool first, and launches the rest into the emptiest zones.
func (g *group) scaleOut(count int, counted []*instance) {
	if g.cur.suspends(processLaunch) {
		return
	}
	for _, in := range g.members {
		if count > 0 && in.warmed() {
			in.leaveWarmPool()
			counted, count = append(counted, in), count-1
		}
	}
	g.launch(count, counted, false)
}

// launch returns the last instance that it launched, if any.
func (g *group) launch(count int, peers []*instance, warm bool) (last *instance) {
	if wait := g.failures.retryAt.Sub(g.w.now()); wait > 0 && count > 0 {
		g.pass.set(g.w, wait, g.scale)
		return nil
	}
	places, inZone, inSubnet := g.places(), g.zoneCounts(peers), map[string]int{}
	if len(places) == 0 && count > 0 {
		g.failLaunch("The Availability Zones of the group are unavailable.")
		return nil
	}
	for _, in := range peers {
		inSubnet[in.subnet]++
	}
	for i := range count {
		r, err := g.recipe(len(peers) + i)
		if err == nil {
			err = r.check(g.w)
		}
		if err != nil {
			g.failLaunch(messageOf(err))
			return last
		}
		p := slices.MinFunc(places, func(a, b place) int {
			return cmp.Or(cmp.Compare(inZone[a.zone], inZone[b.zone]), cmp.Compare(inSubnet[a.subnet], inSubnet[b.subnet]))
		})
		inZone[p.zone]++
		inSubnet[p.subnet]++
		last, g.failures = g.newInstance(r, p, warm), launchFailures{}
	}
	return last
}

// failLaunch reports a failure as an activity and nowhere else. After a day of failures launches are suspended
// (Auto Scaling User Guide, "Suspend and resume Amazon EC2 Auto Scaling processes"). The spacing of attempts is assumed.
func (g *group) failLaunch(reason string) {
	w, f := g.w, &g.failures
	message := reason + " Launching EC2 instance failed."
	g.startActivity("Launching a new EC2 instance.  Status Reason: "+message, causeScaleOut).finish(astypes.ScalingActivityStatusCodeFailed, message)
	if f.count == 0 {
		f.since = w.now()
	}
	if w.now().Sub(f.since) >= 24*time.Hour {
		g.suspend(processLaunch, "Administratively suspended: the group has failed to launch instances for 24 hours")
		return
	}
	delay := min(w.lat.InstanceLaunch<<min(f.count, 16), time.Hour)
	f.count, f.retryAt = f.count+1, w.now().Add(delay)
	g.pass.set(w, delay, g.scale)
}

// scaleIn terminates what protection lets it. When only protected instances remain it says
// so in an activity, and terminates nothing (Auto Scaling User Guide, "Use instance scale-in protection").
func (g *group) scaleIn(surplus int, counted []*instance) {
	why := termination{"its group scaled in", g.shrunkBy}
	if g.rebalancing != nil && surplus == 1 {
		if g.rebalancing.changing() {
			return
		}
		why = termination{"its group rebalanced its zones", actor{name: processRebalance}}
	}
	if g.cur.suspends(processTerminate) {
		return
	}
	victims := g.victims(surplus, counted)
	for _, in := range victims {
		blame := why
		if in.unprotectedBy.product {
			blame.by, in.onlyUnprotected = in.unprotectedBy, !why.by.product
		}
		in.terminate(blame)
	}
	g.rebalancing = nil
	if len(victims) < surplus && g.blockedAt != g.cur.desired()+1 && !slices.ContainsFunc(counted, (*instance).changing) {
		const blocked = "Could not scale to desired capacity because all remaining instances are protected from scale-in."
		g.blockedAt = g.cur.desired() + 1
		g.startActivity(blocked, "the group had more instances than its desired capacity").finish(astypes.ScalingActivityStatusCodeCancelled, blocked)
	}
}

// victims picks unprotected instances: from zones that the group has dropped, then from the fullest zone, and within a
// zone by termination policy (Auto Scaling User Guide, "Configure termination policies"). Their tasks play no part.
func (g *group) victims(count int, counted []*instance) []*instance {
	free := filtered(counted, func(in *instance) bool {
		return in.cur.lifecycle == astypes.LifecycleStateInService && !in.cur.protected
	})
	g.sortForTermination(free)
	inZone, queues := g.zoneCounts(counted), map[string][]*instance{}
	for _, in := range free {
		queues[in.zone] = append(queues[in.zone], in)
		if _, enabled := inZone[in.zone]; !enabled {
			inZone[in.zone] = 2 * len(counted)
		}
	}
	var victims []*instance
	for len(victims) < count && len(queues) > 0 {
		zone := slices.MaxFunc(slices.Sorted(maps.Keys(queues)), func(a, b string) int { return cmp.Compare(inZone[a], inZone[b]) })
		victims = append(victims, queues[zone][0])
		inZone[zone]--
		if queues[zone] = queues[zone][1:]; len(queues[zone]) == 0 {
			delete(queues, zone)
		}
	}
	return victims
}

// sortForTermination takes instances oldest first. Only the first policy counts; any
// but the two by age prefers instances of an outdated template or configuration.
func (g *group) sortForTermination(instances []*instance) {
	switch g.cur.spec.TerminationPolicies[0] {
	case "OldestInstance":
	case "NewestInstance":
		slices.Reverse(instances)
	default:
		current, _ := g.recipe(0)
		rank := func(in *instance) int {
			if in.source == current.source {
				return 1
			}
			return 0
		}
		slices.SortStableFunc(instances, func(a, b *instance) int { return rank(a) - rank(b) })
	}
}

// rebalance launches one extra instance when the zones are uneven and there is an unprotected one to give up,
// which the next scale-in then does (Auto Scaling User Guide, "Auto Scaling benefits for application architecture").
func (g *group) rebalance(counted []*instance) {
	if !g.zonesAtRest(counted) && g.unbalanced(counted) {
		before := g.w.stats.Launches
		g.rebalancing = g.launch(1, counted, false)
		g.w.stats.Rebalances += g.w.stats.Launches - before
	}
}

func (g *group) unbalanced(counted []*instance) bool {
	if g.cur.suspends(processRebalance) || g.cur.suspends(processLaunch) || slices.ContainsFunc(g.members, (*instance).changing) {
		return false
	}
	victims := g.victims(1, counted)
	if len(victims) == 0 {
		return false
	}
	inZone := g.zoneCounts(counted)
	inVictimsZone, enabled := inZone[victims[0].zone]
	return !enabled || inVictimsZone > slices.Min(slices.Collect(maps.Values(inZone)))+1
}
