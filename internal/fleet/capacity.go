package fleet

import (
	"context"
	"maps"
	"slices"

	"cfn-ecs-capacity/internal/awsapi/containerinstance"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// mostCounted bounds the hosts whose network interfaces are counted. Any further one is taken to have them all free.
const mostCounted = 40

// capacityEstimate works out where the tasks of some hosts could go. It errs towards room: what is not known is there.
type capacityEstimate struct {
	*Gate
	change DrainHosts
	group  *group.Live
	// cluster has all of the cluster's hosts, and staying those that will take tasks.
	cluster map[string]*Host
	staying []*Host
	// provider is the group's own, if the demand names it.
	provider string
	// addsSpareHosts says that it may launch more hosts than tasks are waiting for.
	addsSpareHosts bool
	demand         []packing.Demand
	// members holds, for each constraint that ECS could evaluate, the hosts that satisfy it.
	members map[string]map[string]bool
}

// observeCapacity adds the demand and the capacity to a view that has the workload.
func (gt *Gate) observeCapacity(ctx context.Context, view *View, change DrainHosts) error {
	o := &capacityEstimate{Gate: gt, change: change, group: view.Group, members: map[string]map[string]bool{}}
	err := o.readProviders(ctx, view.Workload.Demand)
	if err != nil || len(o.demand) == 0 {
		return err
	}
	if o.cluster, err = gt.allHosts(ctx, view.Workload.Cluster); err != nil {
		return err
	}
	if err := o.findNewHosts(ctx, view.Workload.Cluster); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(o.cluster)) {
		_, draining := view.Workload.Hosts[id]
		if i := o.group.Instance(id); !draining && gt.State.Hosts[id] == nil && !o.cluster[id].unschedulable() && (i == nil || !group.Leaving(*i)) {
			o.staying = append(o.staying, o.cluster[id])
		}
	}
	if err := o.readConstraints(ctx, view.Workload.Cluster); err != nil {
		return err
	}
	sets, err := o.stayingCapacity(ctx, view.Workload.Deploying)
	if err != nil {
		return err
	}
	launched, err := o.launchedCapacity(ctx)
	view.Demand, view.Capacity = o.demand, slices.Concat(sets, []packing.HostSet{launched})
	return err
}

// findNewHosts looks again where the cluster's list has none of the hosts that show what new ones are like. They may have
// joined a moment ago, and without one any task would seem to fit.
func (o *capacityEstimate) findNewHosts(ctx context.Context, clusterName string) error {
	const attempts = 3
	like := o.change.Launch.Like
	for i := 0; i < attempts && len(like) > 0 && !slices.ContainsFunc(like, func(id string) bool { return o.cluster[id] != nil }); i++ {
		found, err := Lookup(ctx, o.API, clusterName, like[:min(len(like), manyHosts)])
		if err != nil {
			return err
		}
		o.cluster = maps.Clone(o.cluster)
		maps.Copy(o.cluster, found)
	}
	return nil
}

// readProviders leaves out the demand that names another provider which can add hosts by itself.
func (o *capacityEstimate) readProviders(ctx context.Context, demand []packing.Demand) error {
	var names, growing []string
	for _, d := range demand {
		names = append(names, d.Providers...)
	}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(names))), 100) {
		found, err := provider.Describe(ctx, o.API, batch)
		if err != nil {
			return err
		}
		for _, live := range found {
			if live.GroupARN == o.group.ARN {
				o.provider, o.addsSpareHosts = live.Name, live.Settings.AddsSpareHosts()
			} else if live.ManagedInstances || live.Settings.Scales() {
				growing = append(growing, live.Name)
			}
		}
	}
	for _, d := range demand {
		if slices.ContainsFunc(d.Providers, func(name string) bool { return slices.Contains(growing, name) }) {
			continue
		}
		// A host that registered before its provider existed may not name it.
		if slices.ContainsFunc(d.Providers, func(name string) bool { return name != o.provider }) {
			d.Providers = append(slices.Clone(d.Providers), "")
		}
		o.demand = append(o.demand, d)
	}
	return nil
}

func siblings(d packing.Demand) string { return "task:group == " + d.Group }

// readConstraints also drops any constraint or attribute that none of the tasks' present hosts meets: it is evidently not
// enforced.
func (o *capacityEstimate) readConstraints(ctx context.Context, clusterName string) error {
	for i := range o.demand {
		d := &o.demand[i]
		expressions := slices.Clone(d.MemberOf)
		if d.Distinct {
			expressions = append(expressions, siblings(*d))
		}
		for _, expression := range expressions {
			if _, read := o.members[expression]; read {
				continue
			}
			var err error
			if o.members[expression], err = containerinstance.Matching(ctx, o.API, clusterName, expression); err != nil {
				return err
			}
		}
		unmet := func(meets func(*Host, string) bool) func(string) bool {
			return func(rule string) bool {
				return !slices.ContainsFunc(o.change.Hosts, func(id string) bool { return o.cluster[id] != nil && meets(o.cluster[id], rule) })
			}
		}
		d.MemberOf = slices.DeleteFunc(slices.Clone(d.MemberOf), unmet(o.meets))
		d.Attributes = slices.DeleteFunc(slices.Clone(d.Attributes), unmet((*Host).has))
	}
	return nil
}

func (o *capacityEstimate) meets(host *Host, expression string) bool {
	return o.members[expression][host.ARN]
}

// ours reports whether the host is one of those that Launch.Size counts.
func (o *capacityEstimate) ours(host *Host) bool {
	return o.group.Instance(host.ID) != nil || slices.Contains(o.change.Launch.Like, host.ID)
}

func (o *capacityEstimate) needsInterfaces() bool {
	return slices.ContainsFunc(o.demand, func(d packing.Demand) bool { return d.Needs[packing.Interfaces] > 0 })
}

func (o *capacityEstimate) stayingCapacity(ctx context.Context, deploying bool) ([]packing.HostSet, error) {
	interfaces, err := o.freeInterfaces(ctx, deploying)
	sets := make([]packing.HostSet, len(o.staying))
	for i, host := range o.staying {
		set := packing.NewHost(host.ContainerInstance)
		if o.ours(host) && o.provider != "" {
			set.Provider = o.provider
		}
		for expression := range o.members {
			set.MemberOf[expression] = o.meets(host, expression)
		}
		for _, d := range o.demand {
			if d.Distinct && !deploying && set.MemberOf[siblings(d)] {
				set.Tasks = append(set.Tasks, d.Task)
			}
		}
		if deploying {
			set.Free, set.TakenPorts = set.Total, nil
		}
		set.Free[packing.Interfaces] = interfaces[i]
		sets[i] = packing.HostSet{Host: set, Count: 1}
	}
	return sets, err
}

// freeInterfaces returns how many more tasks with a network interface each staying host can take. ECS does not report it.
func (o *capacityEstimate) freeInterfaces(ctx context.Context, deploying bool) ([]int, error) {
	free := slices.Repeat([]int{packing.Unlimited}, len(o.staying))
	if !o.needsInterfaces() {
		return free, nil
	}
	var names []string
	var counted []*Host
	for _, host := range o.staying {
		if names = append(names, host.instanceType()); !deploying && !host.trunked() && host.Load() > 0 && len(counted) < mostCounted {
			counted = append(counted, host)
		}
	}
	sizes, err := describeTypes(ctx, o.API, names)
	if err != nil {
		return free, err
	}
	tasks, err := Unstopped(ctx, o.API, counted)
	for i, host := range o.staying {
		if size, known := sizes[host.instanceType()]; known && !host.trunked() {
			free[i] = size.offers[packing.Interfaces] - interfacesOf(slices.DeleteFunc(tasks[host.ARN], stopping))
		}
	}
	return free, err
}
