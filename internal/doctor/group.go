package doctor

import (
	"cmp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/inventory"
)

const enabled = "ENABLED"

// group is an Auto Scaling group that has a provider, or whose hosts join a cluster.
type group struct {
	*inventory.Group
	members []*member
	// Any of these may be nil. attached says that the cluster lists the provider.
	cluster  *cluster
	provider *inventory.Provider
	holder   *held
	record   *record
	attached bool
	// ours says that it is a resource of this project's type.
	ours bool
	// changing says that a stack, one of this project's operations or the steward is at work on it.
	changing bool
}

type member struct {
	*inventory.Instance
	group *group
	// host is nil unless it has registered.
	host *host
}

func (a *account) indexGroups() {
	providerOf, listedBy := map[string]*inventory.Provider{}, map[string]*cluster{}
	for i, p := range a.Providers {
		if p.Group != nil {
			providerOf[p.Group.ARN] = &a.Providers[i]
		}
	}
	for _, cl := range a.clusters {
		for _, name := range cl.Providers {
			listedBy[name] = cl
		}
	}
	for i := range a.Groups {
		g := &group{Group: &a.Groups[i], provider: providerOf[a.Groups[i].ARN]}
		if g.provider != nil {
			a.groupBehind[g.provider.Name], g.cluster = g, listedBy[g.provider.Name]
			g.attached = g.cluster != nil
		}
		a.findHosts(g)
		a.findOwner(g)
		// Its provider may be in a cluster that has not been read.
		if g.cluster == nil && (g.provider == nil || a.narrowed || len(a.unread[inventory.PartClusters]) > 0) {
			a.strayGroups = true
			continue
		}
		if a.groups = append(a.groups, g); g.cluster != nil {
			g.cluster.groups = append(g.cluster.groups, g)
		}
	}
}

func (a *account) findHosts(g *group) {
	for i := range g.Instances {
		m := &member{Instance: &g.Instances[i], group: g, host: a.hostOn[g.Instances[i].ID]}
		if g.members = append(g.members, m); m.host != nil {
			m.host.member, g.cluster = m, cmp.Or(g.cluster, m.host.cluster)
		}
	}
	for _, s := range g.sources() {
		if launch := a.launchOf(s); launch != nil {
			g.cluster = cmp.Or(g.cluster, a.clusterNamed[launch.UserData.Cluster])
		}
	}
}

func (a *account) findOwner(g *group) {
	g.holder, g.record = cmp.Or(a.holder(nativeGroupType, g.Name), a.holder(ourGroup, g.Name)), a.live(ourGroup, g.Name)
	_, marked := g.Tags.Get(tags.Mark)
	g.ours = g.record != nil || a.holder(ourGroup, g.Name) != nil || marked && g.holder == nil
	g.changing = g.Status != "" || g.holder.changing() || a.working(ourGroup, g.Name) || a.working(watchedGroup, g.Name)
	if g.provider != nil {
		g.changing = g.changing || a.providerChanging(g.provider.Name, g.cluster)
	}
}

func (a *account) providerChanging(name string, cl *cluster) bool {
	return a.holder(nativeProviderType, name).changing() || a.holder(ourProvider, name).changing() || a.working(ourProvider, name) ||
		cl != nil && (cl.changing || a.working(ourAssociation, cl.Name+"|"+name))
}

func (g *group) subject() string { return "group " + g.Name }

// managed returns the provider's settings where they are in force, which is in a cluster.
func (g *group) managed() inventory.GroupProvider {
	if !g.attached {
		return inventory.GroupProvider{}
	}
	return *g.provider.Group
}

func (g *group) scales() bool   { return g.managed().ManagedScaling.Status == enabled }
func (g *group) protects() bool { return g.managed().ManagedTerminationProtection == enabled }
func (g *group) drains() bool   { return g.managed().ManagedDraining == enabled }

func (g *group) suspended(process string) bool {
	return slices.Contains(g.SuspendedProcesses, inventory.Process{Name: process})
}

// serving returns the members in service for which the condition holds.
func (g *group) serving(holds func(*member) bool) []*member {
	return where(g.members, func(m *member) bool { return m.LifecycleState == "InService" && holds(m) })
}

func (g *group) hasPolicy() bool {
	return slices.ContainsFunc(g.Policies, func(p inventory.GroupPolicy) bool { return p.Enabled == nil || *p.Enabled })
}

// shrinker names what lowers the group's desired capacity by itself, or returns "".
func (c *check) shrinker(g *group) string {
	lowers := func(s inventory.GroupSchedule) bool {
		return s.DesiredCapacity != nil && *s.DesiredCapacity < g.MaxSize || s.MaxSize != nil && *s.MaxSize < g.MaxSize
	}
	switch {
	case g.MinSize < g.MaxSize && g.scales():
		return "managed scaling"
	case g.MinSize < g.MaxSize && c.knows(inventory.PartGroupPolicies, g.Name) && g.hasPolicy():
		return "a scaling policy"
	case c.knows(inventory.PartSchedules, g.Name) && slices.ContainsFunc(g.Schedules, lowers):
		return "a scheduled action"
	}
	return ""
}

func (m *member) leaving() bool {
	return strings.HasPrefix(m.LifecycleState, "Terminat") || strings.HasPrefix(m.LifecycleState, "Detach")
}

func (m *member) protected() bool { return m.Protected }

// busy is false for a host that is draining already.
func (m *member) busy() bool {
	return m.host != nil && m.host.Status == "ACTIVE" && len(m.host.work) > 0
}

func (m *member) idle() bool { return m.host != nil && len(m.host.work) == 0 }

func always(*member) bool { return true }
