package compute

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/limit"
)

func (l *loader) loadProviders() error {
	return loadEach("capacity provider", l.inv.Providers, func(p inventory.Provider) string { return p.Name }, l.loadProvider)
}

func (l *loader) loadProvider(held inventory.Provider) error {
	if l.providers.byName[held.Name] != nil {
		return errors.New("its name is reserved")
	}
	p := l.newProvider(held.Name, ecstypes.CapacityProviderTypeManagedInstances)
	p.born, p.cur.tags, p.cur.updateStatus = time.Time{}, ecsTags(held.Tags), ecstypes.CapacityProviderUpdateStatus(held.UpdateStatus)
	if held.Status != statusActive || strings.HasSuffix(held.UpdateStatus, "_IN_PROGRESS") {
		p.cur.updateStatus = ""
		l.notef("The capacity provider %s was %s. It is ACTIVE here, with the settings that it showed.", p.name, strings.TrimSpace(held.Status+" "+held.UpdateStatus))
	}
	if held.Group == nil {
		return nil
	}
	p.kind, p.cur.providerSettings = ecstypes.CapacityProviderTypeEc2Autoscaling, defaultSettings().merged(l.World, inventory.As[ecstypes.AutoScalingGroupProviderUpdate](held.Group))
	if !within(*p.cur.scaling.TargetCapacity, 1, 100) {
		return errors.New("its target capacity must be from 1 to 100")
	}
	if p.group = l.groupByNameOrARN(held.Group.ARN); p.group == nil {
		_, name, _ := strings.Cut(held.Group.ARN, ":autoScalingGroupName/")
		p.group = l.detachedGroup(name, held.Group.ARN)
		l.notef("The group of the capacity provider %s is not in the snapshot, and is taken to have been deleted.", p.name)
	}
	if other := p.group.provider; other != nil {
		return errors.New("its group backs " + other.name + " too")
	}
	p.group.provider = p
	return nil
}

func (l *loader) loadClusters() error {
	return loadEach("cluster", l.inv.Clusters, func(c inventory.Cluster) string { return c.Name }, l.loadCluster)
}

func (l *loader) loadCluster(held inventory.Cluster) error {
	cl := &cluster{w: l.World, name: held.Name, arn: l.gw.ARN(serviceECS, "cluster/"+held.Name), runs: map[string]*ecs.RunTaskOutput{}}
	cl.cur = clusterState{
		status: statusActive, strategy: inventory.As[strategy](held.DefaultStrategy), attachmentsStatus: held.AttachmentsStatus,
		tags: ecsTags(held.Tags), settings: inventory.As[[]ecstypes.ClusterSetting](held.Settings),
	}
	l.clusters.add(cl.name, cl)
	for _, name := range held.Providers {
		if err := l.attach(cl, name); err != nil {
			return err
		}
	}
	if held.AttachmentsStatus == updateInProgress {
		l.resume = append(l.resume, func() { cl.startUpdate(l.lat.ClusterBusy) })
	}
	hosts := slices.Clone(held.ContainerInstances)
	slices.SortStableFunc(hosts, func(a, b inventory.ContainerInstance) int { return a.RegisteredAt.Compare(b.RegisteredAt) })
	for _, h := range hosts {
		l.loadHost(cl, h)
	}
	if err := cmp.Or(limit.ClusterServices.Check(len(held.Services)), l.checkNamed(cl.cur.strategy)); err != nil {
		return err
	}
	if err := loadEach("service", held.Services, func(s inventory.Service) string { return s.Name }, func(s inventory.Service) error { return l.loadService(cl, s) }); err != nil {
		return err
	}
	if err := loadEach("task", held.Tasks, func(t inventory.Task) string { return t.ID }, func(t inventory.Task) error { return l.loadTask(cl, t) }); err != nil {
		return err
	}
	for _, h := range hosts {
		cl.hosts.byName[h.ID].reserveAsReported(h)
	}
	cl.wake()
	return nil
}

func (l *loader) attach(cl *cluster, name string) error {
	p := l.providers.byName[name]
	if p == nil {
		return lacking("capacity provider", name)
	}
	if cl.cur.providers = append(cl.cur.providers, p); p.managedInstances() {
		p.cluster = cl
	}
	for _, kind := range []string{attachmentScaling, attachmentDraining} {
		if p.cur.wants(kind) {
			cl.cur.attachments = append(cl.cur.attachments, attachment{p, l.uuid("attachment"), kind, attachmentCreated})
		}
	}
	return nil
}

func (l *loader) checkNamed(s strategy) error {
	for _, item := range s {
		if l.providers.byName[str(item.CapacityProvider)] == nil {
			return lacking("capacity provider", str(item.CapacityProvider))
		}
	}
	return nil
}

func (l *loader) loadHost(cl *cluster, held inventory.ContainerInstance) {
	attributes := map[string]string{}
	maps.Copy(attributes, held.Attributes)
	in := l.instances.byName[held.InstanceID]
	if in == nil {
		r := recipe{image: attributes["ecs.ami-id"], machine: l.machineOf(attributes["ecs.instance-type"])}
		state := instanceState{power: powerRunning, lifecycle: astypes.LifecycleStateInService, tags: map[string]string{}}
		in = l.addInstance(l.ungrouped, held.InstanceID, r, place{attributes["ecs.availability-zone"], attributes["ecs.subnet-id"]}, held.RegisteredAt, state)
	}
	h := &host{
		cluster: cl, instance: in, id: held.ID, arn: l.gw.ARN(serviceECS, "container-instance/"+cl.name+"/"+held.ID),
		size: l.sizeOf(held, in.machine), provider: l.providers.byName[held.Provider], idleSince: l.now(),
		tracked: since(l.World, held.RegisteredAt, hostState{status: held.Status, connected: held.AgentConnected, attributes: attributes, version: 1}),
	}
	if held.Status == statusDraining {
		h.drainedBy = actor{name: cloud.Admin().Name}
	}
	cl.hosts.add(h.id, h)
	cl.registered = append(cl.registered, h)
	if in.host != nil && !held.AgentConnected { // An earlier registration of the same instance.
		return
	}
	a := &in.agent
	in.host, a.booted, a.cluster, a.system = h, true, cl.name, attributes["ecs.os-type"]
	in.machine.architecture = cmp.Or(attributes["ecs.cpu-architecture"], in.machine.architecture)
	if a.parsed != nil {
		a.spotDraining, a.stopTimeout = a.parsed.SpotDraining, a.parsed.StopTimeout
	}
}

// reserveAsReported adds what ECS counts beyond the tasks' definitions, such as overrides and dynamic ports.
func (h *host) reserveAsReported(held inventory.ContainerInstance) {
	used := &h.cur.used
	used.cpu = max(used.cpu, h.size.cpu-int(held.Remaining.CPU))
	used.memory = max(used.memory, h.size.memory-int(held.Remaining.Memory))
	used.gpus = max(used.gpus, h.size.gpus-held.Remaining.GPUs)
	h.size.interfaces = max(h.size.interfaces, used.interfaces)
	for _, p := range portsOf(held.Remaining) {
		if !slices.Contains(h.size.ports, p) && !slices.Contains(used.ports, p) {
			used.ports = with(used.ports, p)
		}
	}
}
