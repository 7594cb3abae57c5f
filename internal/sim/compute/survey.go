package compute

import (
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// ServiceID tells a service from an earlier one of the same name.
type ServiceID struct {
	Cluster, Name string
	Created       time.Time
}

// ServiceCount is how many healthy tasks a service has, against what it wants.
type ServiceCount struct {
	ServiceID
	Daemon bool
	// Minimum is its minimum healthy count, and Lowest the least that Running has been since ResetStats.
	Desired, Running, Minimum, Lowest int
	// LastExit is when one of its tasks last exited by itself.
	LastExit time.Time
	// Groups are those behind the providers of its strategy.
	Groups []string
}

// Services returns the ACTIVE services of all clusters, oldest first in each.
func (w *World) Services() []ServiceCount {
	var counts []ServiceCount
	for _, cl := range w.clusters.all {
		for _, s := range cl.services.all {
			if s.cur.status == statusActive {
				counts = append(counts, s.count())
			}
		}
	}
	return counts
}

func (s *service) count() ServiceCount {
	out := ServiceCount{
		ServiceID: ServiceID{s.cluster.name, s.name, s.born}, Daemon: s.daemon, LastExit: s.lastExit,
		Desired: s.cur.desired, Running: s.healthy, Minimum: s.minimumHealthy(s.cur.desired), Lowest: s.lowest,
	}
	for _, item := range s.cur.strategy {
		if p := s.cluster.w.findProvider(str(item.CapacityProvider)); p != nil && p.group != nil {
			out.Groups = append(out.Groups, p.group.name)
		}
	}
	return out
}

// Stopping reports whether any task has been told to stop and has not yet.
func (w *World) Stopping() bool {
	return slices.ContainsFunc(w.clusters.all, func(cl *cluster) bool {
		return slices.ContainsFunc(cl.tasks.all, func(t *task) bool { return t.unstopped() && !t.wanted() })
	})
}

// Group is the settings of a group that decide which hosts it keeps.
type Group struct {
	Sizes
	Suspended             []string
	ProtectsNew, Deleting bool
	Tags                  map[string]string
	// Provider is zero for a group that backs none.
	Provider Provider
}

// Group returns a group's settings, and whether it exists.
func (w *World) Group(name string) (Group, bool) {
	g := w.groupNamed(name)
	if g == nil {
		return Group{}, false
	}
	out := Group{
		Sizes: g.cur.sizes(), ProtectsNew: g.cur.protectsNew(), Deleting: g.deleting(),
		Suspended: mapped(g.cur.spec.SuspendedProcesses, func(p astypes.SuspendedProcess) string { return *p.ProcessName }),
	}
	out.Tags = map[string]string{}
	for _, tag := range g.cur.spec.Tags {
		out.Tags[*tag.Key] = *tag.Value
	}
	if p := g.liveProvider(); p != nil {
		out.Provider, _ = w.Provider(p.name)
	}
	return out, true
}

// Provider is a capacity provider, with what ECS manages for it.
type Provider struct {
	// Group is empty for a provider that no group backs.
	Name, Group              string
	Scales, Protects, Drains bool
}

// Provider returns a capacity provider by name or ARN, and whether it exists and is not INACTIVE.
func (w *World) Provider(name string) (Provider, bool) {
	p := w.findProvider(name)
	if p == nil || p.inactive() {
		return Provider{}, false
	}
	out := Provider{Name: p.name, Scales: p.cur.scales(), Protects: p.cur.protects(), Drains: p.cur.drains()}
	if p.group != nil {
		out.Group = p.group.name
	}
	return out, true
}
