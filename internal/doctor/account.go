package doctor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/inventory"
)

// account is an inventory with its parts linked, so that no rule searches a list for each host or service.
type account struct {
	*inventory.Inventory
	// clusters and groups are those to examine. narrowed says that there may be others.
	clusters []*cluster
	groups   []*group
	narrowed bool
	// strayGroups says that some groups have no known tie to ECS.
	strayGroups bool

	clusterNamed map[string]*cluster
	providers    map[string]*inventory.Provider
	// groupBehind is by the provider's name, hostOn by the instance's id, and definitions by FAMILY:REVISION.
	groupBehind map[string]*group
	hostOn      map[string]*host
	definitions map[string]*inventory.TaskDefinition
	unread      map[inventory.Part]map[string]inventory.Unknown
	stackIndex
	ledgerIndex
}

type cluster struct {
	*inventory.Cluster
	hosts        []*host
	services     []*service
	serviceNamed map[string]*service
	groups       []*group
	// changing says that its list of providers may be.
	changing bool
}

type host struct {
	*inventory.ContainerInstance
	cluster *cluster
	// member is nil for a host that is in no group.
	member *member
	// tasks has all of its tasks, and work those that are no daemon's.
	tasks, work []*inventory.Task
}

type service struct {
	*inventory.Service
	cluster *cluster
	// runs is that of the primary task set, where there is one.
	runs inventory.Revision
}

func index(inv *inventory.Inventory) *account {
	a := &account{
		Inventory: inv, narrowed: len(inv.Only) > 0, clusterNamed: map[string]*cluster{}, providers: map[string]*inventory.Provider{},
		groupBehind: map[string]*group{}, hostOn: map[string]*host{}, definitions: map[string]*inventory.TaskDefinition{},
		unread: map[inventory.Part]map[string]inventory.Unknown{},
	}
	for _, u := range inv.Unknown {
		if a.unread[u.Part] == nil {
			a.unread[u.Part] = map[string]inventory.Unknown{}
		}
		a.unread[u.Part][u.Of] = u
	}
	for i, d := range inv.TaskDefinitions {
		a.definitions[shortName(d.ARN)] = &inv.TaskDefinitions[i]
	}
	for i, p := range inv.Providers {
		a.providers[p.Name] = &inv.Providers[i]
	}
	a.indexStacks()
	a.indexLedger()
	for i := range inv.Clusters {
		a.addCluster(&inv.Clusters[i])
	}
	a.indexGroups()
	return a
}

func (a *account) addCluster(from *inventory.Cluster) {
	cl := &cluster{Cluster: from, serviceNamed: map[string]*service{}}
	a.clusters, a.clusterNamed[cl.Name] = append(a.clusters, cl), cl
	cl.changing = strings.HasSuffix(cl.AttachmentsStatus, "IN_PROGRESS") || a.holder(associationsType, cl.Name).changing()
	for i := range from.Services {
		s := &service{Service: &from.Services[i], cluster: cl, runs: from.Services[i].Revision}
		for _, set := range s.TaskSets {
			if set.Status == "PRIMARY" {
				s.runs = set.Revision
			}
		}
		cl.services, cl.serviceNamed[s.Name] = append(cl.services, s), s
	}
	byID := map[string]*host{}
	for i := range from.ContainerInstances {
		h := &host{ContainerInstance: &from.ContainerInstances[i], cluster: cl}
		cl.hosts, byID[h.ID] = append(cl.hosts, h), h
		// An instance that has registered again leaves its earlier registration behind.
		if a.hostOn[h.InstanceID] == nil || h.AgentConnected {
			a.hostOn[h.InstanceID] = h
		}
	}
	for i, task := range from.Tasks {
		if h := byID[task.Host]; h != nil {
			h.tasks = append(h.tasks, &from.Tasks[i])
			if s := cl.serviceNamed[task.Service()]; s == nil || !s.daemon() {
				h.work = append(h.work, &from.Tasks[i])
			}
		}
	}
}

// narrow keeps the named clusters, and their groups.
func (a *account) narrow(refs []string) {
	if len(refs) == 0 {
		return
	}
	named := map[*cluster]bool{}
	for _, ref := range refs {
		if cl := a.clusterNamed[shortName(ref)]; cl != nil {
			named[cl] = true
		}
	}
	a.narrowed = true
	a.clusters = where(a.clusters, func(cl *cluster) bool { return named[cl] })
	a.groups = where(a.groups, func(g *group) bool { return named[g.cluster] })
}

// olderThan is false for a time that is not known.
func (a *account) olderThan(t time.Time, age time.Duration) bool {
	return !t.IsZero() && a.TakenAt.Sub(t) > age
}

// shortName is for the ARNs of ECS, whose names have no slash.
func shortName(nameOrARN string) string { return nameOrARN[strings.LastIndexByte(nameOrARN, '/')+1:] }

func isFargate(provider string) bool { return provider == "FARGATE" || provider == "FARGATE_SPOT" }

func (h *host) takesTasks() bool {
	return h.Status == "ACTIVE" && h.AgentConnected && (h.member == nil || !h.member.leaving())
}

// provider goes by the group too: a host that registered before its provider existed may not name it.
func (h *host) provider() string {
	if h.member != nil && h.member.group.provider != nil {
		return cmp.Or(h.Provider, h.member.group.provider.Name)
	}
	return h.Provider
}

func (s *service) daemon() bool { return s.SchedulingStrategy == "DAEMON" }

func (s *service) needsHosts() bool {
	onFargate := s.runs.LaunchType == "FARGATE" ||
		slices.ContainsFunc(s.runs.Strategy, func(item inventory.StrategyItem) bool { return isFargate(item.Provider) })
	return s.Status == "ACTIVE" && !s.daemon() && s.DesiredCount > 0 && !onFargate
}

func (s *service) deploying() bool { return len(s.Deployments)+len(s.TaskSets) > 1 }

// providers returns those that get a share of its tasks.
func (s *service) providers() (names []string) {
	for _, item := range s.runs.Strategy {
		if item.Weight > 0 || item.Base > 0 || weightless(s.runs.Strategy) {
			names = append(names, item.Provider)
		}
	}
	return names
}

func (s *service) subject() string { return "service " + s.cluster.Name + "/" + s.Name }

func (cl *cluster) subject() string { return "cluster " + cl.Name }
