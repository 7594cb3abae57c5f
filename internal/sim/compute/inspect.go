package compute

import (
	"cmp"
	"maps"
	"slices"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// Host is an instance of a group, as EC2, Auto Scaling and ECS know it now.
type Host struct {
	InstanceID, Group, Image, Type, Zone, Subnet string
	// Source is "template name:version", or the name of a launch configuration.
	Source string
	// Lifecycle is its state in the group, such as InService or Warmed:Stopped.
	Lifecycle string
	Protected bool
	Tags      map[string]string
	// Cluster, ARN and Status are those of its container instance, or empty if it never registered.
	Cluster, ARN, Status string
	// Tasks counts its tasks that have not stopped, daemons apart.
	Tasks int
	// Running is true while the EC2 instance is.
	Running bool
	// DrainedBy is set while the host is DRAINING.
	DrainedBy Actor
	// Rebalancing is true of the extra instance that Auto Scaling has launched to even out the zones, until another goes.
	Rebalancing bool
}

// Hosts returns the instances now in a group or its warm pool, oldest first. The name "" means every group.
func (w *World) Hosts(group string) []Host {
	var hosts []Host
	for _, in := range w.instances.all {
		if in.cur.lifecycle != astypes.LifecycleStateTerminated && (group == "" || in.group.name == group) {
			hosts = append(hosts, in.inspect())
		}
	}
	return hosts
}

// Host returns one of them by the ARN or id of its container instance, and whether there is one.
func (w *World) Host(cluster, ref string) (Host, bool) {
	if cl := w.clusters.byName[cmp.Or(shortName(cluster), defaultCluster)]; cl != nil {
		if h := cl.hosts.byName[shortName(ref)]; h != nil && h.instance.cur.lifecycle != astypes.LifecycleStateTerminated {
			return h.instance.inspect(), true
		}
	}
	return Host{}, false
}

func (in *instance) inspect() Host {
	out := Host{
		Rebalancing: in.group != nil && in.group.rebalancing == in,
		InstanceID:  in.id, Group: in.group.name, Image: in.image, Type: in.machine.name, Zone: in.zone, Subnet: in.subnet, Source: in.source,
		Lifecycle: string(in.describeMember(in.w.present()).LifecycleState), Protected: in.cur.protected, Tags: maps.Clone(in.cur.tags),
		Running: in.cur.power == powerRunning,
	}
	if h := in.host; h != nil {
		out.Cluster, out.ARN, out.Status, out.Tasks = h.cluster.name, h.arn, h.cur.status, h.busy
		out.DrainedBy = h.drainedBy.exported()
	}
	return out
}

// Task is a task that has not stopped.
type Task struct {
	ARN string
	// Definition is "family:revision". Service and Provider are empty for a task that has none.
	Definition, Service, Provider string
	// InstanceID and Group say where it runs, if on an instance.
	InstanceID, Group         string
	LastStatus, DesiredStatus string
}

// Tasks returns a cluster's tasks that have not stopped, oldest first. The service "" means all tasks.
func (w *World) Tasks(cluster, service string) []Task {
	cl := w.clusters.byName[shortName(cluster)]
	if cl == nil {
		return nil
	}
	tasks := mapped(filtered(cl.tasks.all, (*task).unstopped), (*task).inspect)
	return slices.DeleteFunc(tasks, func(t Task) bool { return service != "" && t.Service != shortName(service) })
}

// Task returns one of them by its ARN or id, and whether there is one.
func (w *World) Task(cluster, ref string) (Task, bool) {
	if cl := w.clusters.byName[shortName(cluster)]; cl != nil {
		if t := cl.tasks.byName[shortName(ref)]; t != nil && t.unstopped() {
			return t.inspect(), true
		}
	}
	return Task{}, false
}

func (t *task) inspect() Task {
	out := Task{ARN: t.arn, Definition: shortName(t.definition.arn), LastStatus: t.cur.last, DesiredStatus: t.cur.desired()}
	if t.deployment != nil {
		out.Service = t.deployment.service.name
	}
	if t.provider != nil {
		out.Provider = t.provider.name
	}
	if h := t.cur.host; h != nil {
		out.InstanceID, out.Group = h.instance.id, h.instance.group.name
	}
	return out
}

// Sizes are a group's bounds and desired capacity.
type Sizes struct{ Min, Max, Desired int }

// Sizes returns a group's sizes, and whether it exists.
func (w *World) Sizes(group string) (Sizes, bool) {
	g := w.groupNamed(group)
	if g == nil {
		return Sizes{}, false
	}
	return g.cur.sizes(), true
}

// Groups returns the names of the groups that exist, oldest first.
func (w *World) Groups() []string {
	return mapped(filtered(w.groups.all, func(g *group) bool { return !g.cur.gone }), func(g *group) string { return g.name })
}

// Providers returns the sorted names of a cluster's capacity providers.
func (w *World) Providers(cluster string) []string {
	cl := w.clusters.byName[shortName(cluster)]
	if cl == nil {
		return nil
	}
	return slices.Sorted(slices.Values(providerNames(cl.cur.providers)))
}

// Share is a provider's entry in a strategy.
type Share struct{ Weight, Base int }

func (s strategy) shares() map[string]Share {
	shares := map[string]Share{}
	for _, item := range s {
		shares[str(item.CapacityProvider)] = Share{int(item.Weight), int(item.Base)}
	}
	return shares
}

// DefaultStrategy returns a cluster's default strategy by provider.
func (w *World) DefaultStrategy(cluster string) map[string]Share {
	cl := w.clusters.byName[shortName(cluster)]
	if cl == nil {
		return nil
	}
	return cl.cur.strategy.shares()
}

// Service is the present state of an ECS service.
type Service struct {
	LaunchType       string
	Strategy         map[string]Share
	Desired, Running int
	// Steady is true when it has one deployment or task set, which is complete and at its desired count.
	Steady bool
}

// Service returns a service's state, and whether it ever existed. It is cheap enough for the condition of a wait.
func (w *World) Service(cluster, service string) (Service, bool) {
	s, err := w.findService(&cluster, &service)
	if err != nil {
		return Service{}, false
	}
	out := Service{LaunchType: string(s.cur.launchType), Strategy: s.cur.strategy.shares(), Desired: s.cur.desired, Running: s.healthy}
	if len(s.cur.deployments) == 1 {
		d := s.cur.deployments[0]
		out.Steady = (d.cur.rollout == ecstypes.DeploymentRolloutStateCompleted || d.cur.steady && s.codeDeployment == nil) &&
			s.healthy == s.cur.desired && d.unstopped == s.healthy
	}
	return out, true
}
