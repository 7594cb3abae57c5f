package convert

import (
	"slices"

	"cfn-ecs-capacity/internal/cfn/convert/source"
)

const settingsBlock = "AutoScalingGroupProvider"

// groupOf returns the adopted group of this template that a provider names, or "".
func (a *adoption) groupOf(id string) string {
	for _, other := range a.all(group) {
		if !slices.ContainsFunc(a.uses, func(u *use) bool { return a.live.Providers[physical(id)(u)].Group != physical(other)(u) }) {
			return other
		}
	}
	return ""
}

// spellOut writes the live value of each switch that a provider leaves out, since our defaults are not AWS's.
func (a *adoption) spellOut(id string) {
	settings := a.properties(id).Get(settingsBlock)
	if !settings.IsMap() {
		a.refuse(settings, "is given by a function, and has to be edited: write it out")
		return
	}
	set := func(n source.Node, valueOf func(Provider) string) {
		if !n.Exists() {
			n.Set(a.pin(id+n.Name(), func(u *use) string { return valueOf(a.live.Providers[physical(id)(u)]) }))
		}
	}
	scaling := settings.Get("ManagedScaling")
	if !scaling.Exists() || scaling.IsMap() {
		set(scaling.Get("Status"), func(p Provider) string { return p.Scaling })
	}
	a.fillGaps(scaling, source.Map{source.P("Status", "DISABLED")})
	a.fillGaps(settings.Get("ManagedTerminationProtection"), "DISABLED")
	for _, branch := range branches(scaling.Now(), nil) {
		if status := branch.value.Get("Status"); !status.Exists() || slices.Contains(targetsIn(status), "AWS::NoValue") {
			a.refuse(branch.value, "may have no Status, whose default would change: write it, and deploy that first")
		}
	}
	set(settings.Get("ManagedTerminationProtection"), func(p Provider) string { return p.Protection })
	if slices.ContainsFunc(a.uses, func(u *use) bool { return a.live.Providers[physical(id)(u)].Draining == "DISABLED" }) {
		set(settings.Get("ManagedDraining"), func(p Provider) string { return p.Draining })
	}
}

// writeProvider converts a provider that does not go into its group.
func (a *adoption) writeProvider(id string) {
	if a.renamed[id] != "" {
		a.spellOut(id)
		a.retype(id, "CapacityProvider", a.naming(id, "Name"))
		a.note("%s is a resource of its own. To replace its group later, change its Name too.", a.renamed[id])
	}
}

// ownProvider returns the block that takes the place of a provider and of its entry in the cluster.
func (a *adoption) ownProvider(m *member) source.Pair {
	a.spellOut(m.provider)
	a.changed(m.provider, "becomes the CapacityProvider block of "+a.renamed[m.group]+".")
	properties := a.properties(m.provider)
	block := slices.Concat(except(properties.Get(settingsBlock), "AutoScalingGroupArn"), except(properties, "Name", settingsBlock), a.share(m))
	return source.Pair{Key: "CapacityProvider", Value: block, Comments: a.resource(m.provider).Comments()}
}
