package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"cfn-ecs-capacity/internal/fleet/packing"
	"cfn-ecs-capacity/internal/inventory"
)

// mostKinds bounds the kinds of host that are told apart, and so the work for each host.
const mostKinds = 64

var equality = regexp.MustCompile(`^attribute:([\w./-]+)\s*==\s*([\w.-]+)$`)

// room is a cluster's hosts, with like ones counted together.
type room struct {
	sets  []packing.HostSet
	setOf map[*host]int
}

func (c *check) roomIn(cl *cluster, demands map[string]packing.Demand) room {
	if len(demands) == 0 {
		return room{}
	}
	constraints := map[string]bool{}
	for _, d := range demands {
		for _, expression := range d.MemberOf {
			constraints[expression] = true
		}
	}
	interfaces := map[string]int{}
	for _, t := range c.InstanceTypes {
		interfaces[t.Name] = int(t.NetworkInterfaces)
	}
	type kind struct {
		offers packing.Host
		hosts  []*host
	}
	var kinds []*kind
	byKey := map[string]*kind{}
	for _, h := range where(cl.hosts, (*host).takesTasks) {
		offers := offersOf(h, demands, constraints)
		offers.Free[packing.Interfaces] = c.freeInterfaces(h, interfaces)
		key := fmt.Sprint(offers)
		if byKey[key] == nil {
			byKey[key] = &kind{offers: offers}
			kinds = append(kinds, byKey[key])
		}
		byKey[key].hosts = append(byKey[key].hosts, h)
	}
	slices.SortStableFunc(kinds, func(a, b *kind) int { return cmp.Compare(b.offers.Free[packing.Memory], a.offers.Free[packing.Memory]) })
	r, rest := room{setOf: map[*host]int{}}, map[string]int{}
	for i, k := range kinds {
		at := len(r.sets)
		if earlier, has := rest[k.offers.Provider]; has {
			at = earlier
			widen(&r.sets[at].Host, k.offers)
		} else if r.sets = append(r.sets, packing.HostSet{Host: k.offers}); i >= mostKinds {
			rest[k.offers.Provider] = at
		}
		r.sets[at].Count += len(k.hosts)
		for _, h := range k.hosts {
			r.setOf[h] = at
		}
	}
	return r
}

// widen makes a set offer whatever another does too.
func widen(set *packing.Host, other packing.Host) {
	set.Free, set.TakenPorts, set.Tasks = set.Free.Max(other.Free), nil, nil
	maps.Copy(set.MemberOf, other.MemberOf)
}

func offersOf(h *host, demands map[string]packing.Demand, constraints map[string]bool) packing.Host {
	seen := packing.NewHost(h.ECS())
	offers := packing.Host{Provider: h.provider(), Free: seen.Free, MemberOf: map[string]bool{}}
	for name, value := range h.Attributes {
		if expression := attributeIs(name, value); constraints[expression] {
			offers.MemberOf[expression] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.load())) {
		// A deployment is about to free room.
		if s := h.cluster.serviceNamed[name]; s != nil && s.deploying() {
			offers.Free = seen.Total
			return offers
		}
		if d := demands[name]; d.Distinct {
			offers.Tasks = append(offers.Tasks, packing.Task{Group: d.Group})
		}
	}
	// The ports that ECS picks for bridged containers would make every host a kind of its own.
	const firstDynamicPort = 32768
	offers.TakenPorts = where(seen.TakenPorts, func(p packing.Port) bool { return p.Number < firstDynamicPort })
	return offers
}

// load counts the host's tasks by service.
func (h *host) load() map[string]int {
	load := map[string]int{}
	for _, task := range h.work {
		load[task.Service()]++
	}
	return load
}

// freeInterfaces allows for the one that the host keeps. ECS does not report the number.
func (c *check) freeInterfaces(h *host, byType map[string]int) int {
	free := byType[h.Attributes["ecs.instance-type"]] - 1
	if _, trunked := h.Attributes["ecs.awsvpc-trunk-id"]; trunked {
		return packing.Unlimited
	}
	used := 0
	for _, task := range h.tasks {
		if s := h.cluster.serviceNamed[task.Service()]; s != nil && s.deploying() {
			return packing.Unlimited
		}
		if d := c.definitions[task.Definition]; d != nil && d.NetworkMode == "awsvpc" {
			used++
		}
	}
	if used > 0 && !c.knows(inventory.PartInstanceTypes, "") || free < 0 {
		return packing.Unlimited
	}
	return free - used
}

// shortagesWithout returns the demands of a host's tasks that the other hosts cannot meet.
func (r room) shortagesWithout(h *host, demands map[string]packing.Demand) []packing.Shortage {
	at, counted := r.setOf[h]
	if !counted {
		return nil
	}
	var moving []packing.Demand
	load := h.load()
	for _, name := range slices.Sorted(maps.Keys(load)) {
		if d, has := demands[name]; has {
			// A constraint that the present host does not meet is evidently not what it seems.
			d.Count, d.MemberOf = load[name], where(d.MemberOf, func(expression string) bool { return r.sets[at].MemberOf[expression] })
			moving = append(moving, d)
		}
	}
	others := slices.Clone(r.sets)
	others[at].Count--
	return packing.Shortages(moving, others)
}
