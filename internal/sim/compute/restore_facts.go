package compute

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/ami"
	"cfn-ecs-capacity/internal/inventory"
)

// facts are what a snapshot tells of things that the simulator otherwise makes up. They hold for new hosts too.
type facts struct {
	machines map[string]machine
	images   map[string]inventory.Image
	// zones are by subnet.
	zones map[string]string
	// capabilities are the attributes by which the account's agents say what they can do.
	capabilities map[string]string
}

const (
	// trunkAttribute marks a host with ENI trunking (ECS Developer Guide, "Increasing Amazon ECS Linux container instance
	// network interfaces").
	trunkAttribute = "ecs.awsvpc-trunk-id"
	mostGPUs       = 1024
)

func (w *World) machineOf(name string) machine {
	if m, known := w.facts.machines[name]; known {
		return m
	}
	return machineNamed(name)
}

func (w *World) imageOf(id string) ami.Image {
	held, known := w.facts.images[id]
	if !known {
		return imageOf(id)
	}
	image := ami.Named(held.Name)
	image.Architecture = cmp.Or(held.Architecture, image.Architecture)
	return image
}

func (l *loader) learn() error {
	l.facts = facts{map[string]machine{}, map[string]inventory.Image{}, map[string]string{}, map[string]string{}}
	for _, image := range l.inv.Images {
		l.facts.images[image.ID] = image
	}
	for _, g := range l.inv.Groups {
		for _, in := range slices.Concat(g.Instances, g.WarmInstances) {
			if in.SubnetID != "" && in.AvailabilityZone != "" {
				l.facts.zones[in.SubnetID] = in.AvailabilityZone
			}
		}
	}
	for _, g := range l.inv.Groups {
		l.placeSubnets(g)
	}
	err := loadEach("instance type", l.inv.InstanceTypes, func(t inventory.InstanceType) string { return t.Name }, l.learnType)
	for _, c := range l.inv.Clusters {
		err = cmp.Or(err, loadEach("container instance", c.ContainerInstances, func(h inventory.ContainerInstance) string { return h.ID }, l.learnHost))
	}
	return err
}

// placeSubnets gives the subnets that have no instance the group's zones that have no subnet.
func (l *loader) placeSubnets(g inventory.Group) {
	subnets := mapped(strings.Split(g.Subnets, ","), strings.TrimSpace)
	free := filtered(g.AvailabilityZones, func(zone string) bool {
		return !slices.ContainsFunc(subnets, func(subnet string) bool { return l.facts.zones[subnet] == zone })
	})
	free = append(free, g.AvailabilityZones...)
	for i, subnet := range filtered(subnets, func(subnet string) bool { return l.facts.zones[subnet] == "" }) {
		if len(free) > 0 {
			l.facts.zones[subnet] = free[i%len(free)]
		}
	}
}

func (l *loader) learnType(t inventory.InstanceType) error {
	if t.VCPUs < 1 || t.MemoryMiB < 1 || !within(t.GPUs, 0, mostGPUs) {
		return errors.New("no machine has its vCPUs, memory or GPUs")
	}
	m := machine{name: t.Name, architecture: ami.X86, vcpus: int(t.VCPUs), memory: int(t.MemoryMiB), gpus: int(t.GPUs)}
	m.interfaces = cmp.Or(int(t.NetworkInterfaces), interfacesOf(m.vcpus))
	if slices.Contains(t.Architectures, ami.Arm) {
		m.architecture = ami.Arm
	}
	l.facts.machines[t.Name] = m
	return nil
}

// learnHost has new hosts of a type register what the smallest of the real ones did.
func (l *loader) learnHost(h inventory.ContainerInstance) error {
	if h.Registered.CPU < 0 || h.Registered.Memory < 0 || !within(h.Registered.GPUs, 0, mostGPUs) {
		return errors.New("no host has its CPU, memory or GPUs")
	}
	for name, value := range h.Attributes {
		if strings.HasPrefix(name, "ecs.capability.") || strings.HasPrefix(name, "com.amazonaws.ecs.capability.") {
			l.facts.capabilities[name] = value
		}
	}
	m := l.machineOf(h.Attributes["ecs.instance-type"])
	if m.vcpus == 0 {
		m.vcpus, m.memory, m.gpus = max(1, int(h.Registered.CPU)/1024), int(h.Registered.Memory), h.Registered.GPUs
		m.interfaces, m.architecture = interfacesOf(m.vcpus), cmp.Or(h.Attributes["ecs.cpu-architecture"], m.architecture)
	}
	if size := l.sizeOf(h, m); m.name != "" && (m.registers == nil || size.memory < m.registers.memory) {
		m.registers = &size
		l.facts.machines[m.name] = m
	}
	return nil
}

func (l *loader) sizeOf(h inventory.ContainerInstance, m machine) resources {
	size := resources{cpu: int(h.Registered.CPU), memory: int(h.Registered.Memory), gpus: h.Registered.GPUs, interfaces: m.interfaces - 1, ports: portsOf(h.Registered)}
	if _, trunked := h.Attributes[trunkAttribute]; trunked {
		size.interfaces = min(5*m.vcpus, 60)
		l.note("Hosts with ENI trunking are assumed to take five awsvpc tasks for each vCPU, and 60 at most.")
	}
	return size
}

func portsOf(r inventory.Resources) []port {
	var ports []port
	for i, texts := range [][]string{r.Ports, r.UDPPorts} {
		for _, text := range texts {
			if number, err := strconv.Atoi(text); err == nil {
				ports = append(ports, port{number, i == 1})
			}
		}
	}
	return ports
}
