// Package packing decides, from a snapshot alone, whether tasks fit on hosts: which under-used host of a group can be
// given up, and which tasks could find no host at all.
package packing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// The resources that a task uses up, as indexes into Amounts.
const (
	CPU = iota
	Memory
	GPU
	Interfaces
	resourceCount
)

// Amounts holds CPU units, MiB of memory, GPUs and network interfaces.
type Amounts [resourceCount]int

// Max returns the larger of each amount.
func (a Amounts) Max(b Amounts) Amounts {
	for resource := range a {
		a[resource] = max(a[resource], b[resource])
	}
	return a
}

// Port is a host port with its protocol.
type Port struct {
	Number int  `json:"number"`
	UDP    bool `json:"udp,omitempty"`
}

// Task is a task other than a daemon's, with what its replacement needs from a host.
type Task struct {
	// Group is the task group, such as service:checkout.
	Group string `json:"group,omitempty"`
	// Provider is empty for a task with a launch type, which any host may run.
	Provider string  `json:"provider,omitempty"`
	Needs    Amounts `json:"needs"`
	Ports    []Port  `json:"ports,omitempty"`
	// Attributes names the host attributes that the task definition requires.
	Attributes []string `json:"attributes,omitempty"`
	// MemberOf holds the expressions of its memberOf constraints.
	MemberOf []string `json:"memberOf,omitempty"`
	// Distinct is set by a distinctInstance constraint.
	Distinct bool `json:"distinct,omitempty"`
	// Binpack says that ECS puts it on the fullest host with room, and so never on an idle one while another has room.
	Binpack bool `json:"binpack,omitempty"`
	// Pinned says why the task cannot be moved, or why that is not known.
	Pinned string `json:"pinned,omitempty"`
}

// Host is an active container instance.
type Host struct {
	ID, Zone, Provider string
	Total, Free        Amounts
	TakenPorts         []Port
	Attributes         map[string]bool
	// MemberOf holds the constraint expressions that ECS says the host satisfies.
	MemberOf map[string]bool
	// Idle says that it runs nothing but daemons. TasksKnown says that Tasks and free network interfaces are known, which
	// in a large group they are for some hosts only.
	Idle, TasksKnown bool
	Tasks            []Task
}

// Used returns the reserved percentage of CPU or of memory, whichever is higher, rounded down.
func (h Host) Used() int {
	used := 0
	for _, resource := range []int{CPU, Memory} {
		if h.Total[resource] <= 0 {
			return 100
		}
		used = max(used, 100*(h.Total[resource]-h.Free[resource])/h.Total[resource])
	}
	return used
}

// Group is an Auto Scaling group at rest.
type Group struct {
	Hosts   []Host
	MinSize int
	// TargetCapacity is the target of managed scaling, and zero without it.
	TargetCapacity int
	// BalancesZones says that Auto Scaling evens out the zones by launching hosts.
	BalancesZones bool
}

// Candidates returns the hosts used below the percentage, emptiest first.
func (g Group) Candidates(belowPercent int) []Host {
	hosts := slices.DeleteFunc(slices.Clone(g.Hosts), func(h Host) bool { return h.Used() >= belowPercent })
	slices.SortFunc(hosts, func(a, b Host) int {
		return cmp.Or(cmp.Compare(a.Used(), b.Used()), cmp.Compare(len(a.Tasks), len(b.Tasks)), cmp.Compare(a.ID, b.ID))
	})
	return hosts
}

// CanRemove returns nil when the host's tasks are sure to find room on the group's other hosts and nothing would
// launch a host in its place. Otherwise, and wherever it cannot tell, it says why not.
func (g Group) CanRemove(host Host) error {
	if !host.TasksKnown {
		return errors.New("its tasks are not known")
	}
	if len(g.Hosts) <= g.MinSize {
		return errors.New("the group is at its minimum size")
	}
	if err := g.zonesStayEven(host); err != nil {
		return err
	}
	if err := g.scalingStaysAtRest(host); err != nil {
		return err
	}
	// Idle hosts do not count as room: moving onto one saves nothing, and a scale-in may take it meanwhile.
	others := slices.DeleteFunc(slices.Clone(g.Hosts), func(h Host) bool { return h.ID == host.ID || h.Idle || !h.TasksKnown })
	return fits(host.Tasks, others)
}

// zonesStayEven prevents a loop with Auto Scaling, which launches into a zone that falls two hosts behind another.
func (g Group) zonesStayEven(host Host) error {
	if !g.BalancesZones {
		return nil
	}
	counts := map[string]int{}
	for _, h := range g.Hosts {
		counts[h.Zone]++
	}
	for _, count := range counts {
		if count > counts[host.Zone] {
			return fmt.Errorf("zone rebalancing would launch a host to even out %s", host.Zone)
		}
	}
	return nil
}

// scalingStaysAtRest prevents a loop with managed scaling, which adds hosts while busy hosts over all hosts exceeds
// its target (ECS Developer Guide, "Automatically manage Amazon ECS capacity with cluster auto scaling").
func (g Group) scalingStaysAtRest(host Host) error {
	if g.TargetCapacity == 0 {
		return nil
	}
	if host.Idle {
		return errors.New("managed scaling decides about idle hosts")
	}
	idle := count(g.Hosts, func(h Host) bool { return h.Idle })
	mayFillIdle := min(idle, count(host.Tasks, func(t Task) bool { return !t.Binpack }))
	remaining := len(g.Hosts) - 1
	if busy := remaining - idle + mayFillIdle; 100*busy > g.TargetCapacity*remaining {
		return fmt.Errorf("managed scaling would add a host again to stay at %d%%", g.TargetCapacity)
	}
	return nil
}

func count[T any](items []T, match func(T) bool) int {
	n := 0
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}
