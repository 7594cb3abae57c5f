package compute

import (
	"fmt"
	"slices"
	"strconv"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// resources is what a task reserves, what a host has, or what is reserved on it.
type resources struct {
	cpu, memory, gpus, interfaces int
	// ports are taken, not offered: for a host, those of the agent and the system.
	ports []port
}

type port struct {
	number int
	udp    bool
}

func (r resources) plus(o resources) resources {
	return resources{r.cpu + o.cpu, r.memory + o.memory, r.gpus + o.gpus, r.interfaces + o.interfaces, with(r.ports, o.ports...)}
}

func (r resources) minus(o resources) resources {
	ports := r.ports
	if len(o.ports) > 0 {
		ports = filtered(ports, func(p port) bool { return !slices.Contains(o.ports, p) })
	}
	return resources{r.cpu - o.cpu, r.memory - o.memory, r.gpus - o.gpus, r.interfaces - o.interfaces, ports}
}

// obstacle is why a task does not fit on a host. Higher values come closer to fitting.
type obstacle int

const (
	noHosts obstacle = iota
	agentDisconnected
	constraintUnmet
	notDistinct
	lacksGPU
	lacksInterface
	portTaken
	lacksCPU
	lacksMemory
	fits
)

// obstacleTo returns what keeps a task off a host of this size on which used is reserved.
func (r resources) obstacleTo(needs, used resources) obstacle {
	switch {
	case used.gpus+needs.gpus > r.gpus:
		return lacksGPU
	case used.interfaces+needs.interfaces > r.interfaces:
		return lacksInterface
	case slices.ContainsFunc(needs.ports, func(p port) bool { return slices.Contains(used.ports, p) || slices.Contains(r.ports, p) }):
		return portTaken
	case used.cpu+needs.cpu > r.cpu:
		return lacksCPU
	case used.memory+needs.memory > r.memory:
		return lacksMemory
	}
	return fits
}

// words returns the obstacle as a reason in RunTask's failures and as a phrase in a service event (ECS
// Developer Guide, "Amazon ECS API failure reasons" and "Amazon ECS service event messages").
func (o obstacle) words() (reason, phrase string) {
	words := [fits + 1][2]string{
		noHosts:           {"EMPTY CAPACITY PROVIDER", ""},
		agentDisconnected: {"AGENT", "doesn't have the agent connected"},
		constraintUnmet:   {"MemberOf placement constraint unsatisfied.", `encountered error "MemberOf placement constraint unsatisfied."`},
		notDistinct:       {"DistinctInstance placement constraint unsatisfied.", `encountered error "DistinctInstance placement constraint unsatisfied."`},
		lacksGPU:          {"RESOURCE:GPU", "has insufficient GPU resource available"},
		lacksInterface:    {"RESOURCE:ENI", `encountered error "RESOURCE:ENI"`},
		portTaken:         {"RESOURCE:PORTS", "is already using a port required by your task"},
		lacksCPU:          {"RESOURCE:CPU", "has insufficient CPU units available"},
		lacksMemory:       {"RESOURCE:MEMORY", "has insufficient memory available"},
	}[o]
	return words[0], words[1]
}

// remaining describes what is left once used is reserved. The two sets of ports list
// those that are taken (ECS API Reference, ContainerInstance). Network interfaces are not shown.
func (r resources) remaining(used resources) []ecstypes.Resource {
	tcp, udp := make([]string, 0, len(r.ports)+len(used.ports)), []string{}
	for _, p := range with(r.ports, used.ports...) {
		if p.udp {
			udp = append(udp, strconv.Itoa(p.number))
		} else {
			tcp = append(tcp, strconv.Itoa(p.number))
		}
	}
	words := &struct{ integer, set, cpu, memory, tcp, udp string }{"INTEGER", "STRINGSET", "CPU", "MEMORY", "PORTS", "PORTS_UDP"}
	integer, set := &words.integer, &words.set
	out := []ecstypes.Resource{
		{Name: &words.cpu, Type: integer, IntegerValue: int32(r.cpu - used.cpu)},
		{Name: &words.memory, Type: integer, IntegerValue: int32(r.memory - used.memory)},
		{Name: &words.tcp, Type: set, StringSetValue: tcp},
		{Name: &words.udp, Type: set, StringSetValue: udp},
	}
	if r.gpus > 0 {
		free := []string{}
		for i := used.gpus; i < r.gpus; i++ {
			free = append(free, fmt.Sprintf("GPU-%08x", i))
		}
		out = append(out, ecstypes.Resource{Name: new("GPU"), Type: set, StringSetValue: free})
	}
	return out
}
