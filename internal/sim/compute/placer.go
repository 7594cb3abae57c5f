package compute

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// blockage is why a task found no host, and the host that came closest.
type blockage struct {
	obstacle obstacle
	closest  *host
}

// placer finds hosts for a run of like tasks in logarithmic time each. Hosts that
// agree on every spread attribute share a heap, so a placement changes the rank of
// one host within its heap, and only the heaps' tops need comparing.
type placer struct {
	order
	rules []ecstypes.PlacementStrategy
	heaps []*hostHeap
	// spread counts the sibling tasks at each value of each rule's attribute.
	spread  map[spreadKey]*int
	blocked blockage
}

type spreadKey struct {
	rule  int
	value string
}

type candidate struct {
	*host
	position, siblings int
}

type hostHeap struct {
	placer *placer
	// counts points, for each rule that spreads by attribute, at the count that these hosts share.
	counts []*int
	hosts  []candidate
}

func (h *hostHeap) Len() int      { return len(h.hosts) }
func (h *hostHeap) Swap(i, j int) { h.hosts[i], h.hosts[j] = h.hosts[j], h.hosts[i] }

func (h *hostHeap) Less(i, j int) bool { return h.placer.compare(h, h.hosts[i], h, h.hosts[j]) < 0 }

func (h *hostHeap) Push(x any) {
	c, _ := x.(candidate)
	h.hosts = append(h.hosts, c)
}

func (h *hostHeap) Pop() any {
	last := h.hosts[len(h.hosts)-1]
	h.hosts = h.hosts[:len(h.hosts)-1]
	return last
}

// newPlacer considers the ACTIVE hosts of a group, or with nil of the whole cluster. With no strategy, tasks
// spread over zones (ECS Developer Guide, "How Amazon ECS places tasks on container instances").
func (cl *cluster) newPlacer(o order, within *group, siblings []*task) *placer {
	p := &placer{order: o, rules: o.rules.strategies, spread: map[spreadKey]*int{}}
	if len(p.rules) == 0 {
		p.rules = []ecstypes.PlacementStrategy{{Type: ecstypes.PlacementStrategyTypeSpread, Field: new(zoneField)}}
	}
	onHost := map[*host]int{}
	for _, t := range siblings {
		onHost[t.cur.host]++
	}
	heaps := map[string]*hostHeap{}
	for i, h := range cl.registered {
		if h.cur.status != statusActive || within != nil && h.instance.group != within {
			continue
		}
		c := candidate{h, i, onHost[h]}
		shared := p.heapFor(h, heaps)
		shared.count(c.siblings)
		if p.admits(c) {
			shared.hosts = append(shared.hosts, c)
		}
	}
	for _, h := range p.heaps {
		heap.Init(h)
	}
	return p
}

func (p *placer) heapFor(h *host, heaps map[string]*hostHeap) *hostHeap {
	var name string
	keys := make([]spreadKey, 0, 5)
	for i, rule := range p.rules {
		if attribute, ok := strings.CutPrefix(str(rule.Field), "attribute:"); ok {
			keys = append(keys, spreadKey{i, h.cur.attributes[attribute]})
			name += h.cur.attributes[attribute] + "\n"
		}
	}
	if heaps[name] == nil {
		shared := &hostHeap{placer: p, counts: make([]*int, len(p.rules))}
		for _, key := range keys {
			p.spread[key] = cmp.Or(p.spread[key], new(int))
			shared.counts[key.rule] = p.spread[key]
		}
		heaps[name], p.heaps = shared, append(p.heaps, shared)
	}
	return heaps[name]
}

func (h *hostHeap) count(tasks int) {
	for _, count := range h.counts {
		if count != nil {
			*count += tasks
		}
	}
}

// admits reports whether one more task fits, and remembers the nearest miss.
func (p *placer) admits(c candidate) bool {
	o := p.obstacleOn(c.host)
	if o > notDistinct && p.order.rules.distinct && c.siblings > 0 {
		o = notDistinct
	}
	if o != fits && o > p.blocked.obstacle {
		p.blocked = blockage{o, c.host}
	}
	return o == fits
}

func (o order) suits(h *host) bool {
	return satisfies(h, o.definition.constraints) && satisfies(h, o.rules.memberOf)
}

func (o order) obstacleOn(h *host) obstacle {
	switch {
	case !h.cur.connected:
		return agentDisconnected
	case !o.suits(h):
		return constraintUnmet
	}
	return h.size.obstacleTo(o.definition.needs, h.cur.used)
}

// compare orders hosts by each rule in turn, then by their count of siblings, then by age.
func (p *placer) compare(heapA *hostHeap, a candidate, heapB *hostHeap, b candidate) int {
	for i := range p.rules {
		if c := cmp.Compare(p.rank(i, heapA, a), p.rank(i, heapB, b)); c != 0 {
			return c
		}
	}
	return cmp.Or(cmp.Compare(a.siblings, b.siblings), cmp.Compare(a.position, b.position))
}

func (p *placer) rank(rule int, h *hostHeap, c candidate) int {
	switch field := str(p.rules[rule].Field); {
	case h.counts[rule] != nil:
		return *h.counts[rule]
	case field == "CPU":
		return c.size.cpu - c.cur.used.cpu
	case field == "MEMORY":
		return c.size.memory - c.cur.used.memory
	case field == "":
		return int(scramble(uint64(c.position<<20+len(c.tasks)+1)) >> 40)
	}
	return c.siblings
}

// place starts the task that newTask returns on the best host, or reports that there is none.
func (p *placer) place(newTask func() *task) *task {
	p.heaps = slices.DeleteFunc(p.heaps, func(h *hostHeap) bool {
		// Another placer may have filled a host since this one ranked it.
		for h.Len() > 0 && !p.admits(h.hosts[0]) {
			heap.Pop(h)
		}
		return h.Len() == 0
	})
	if len(p.heaps) == 0 {
		return nil
	}
	best := slices.MinFunc(p.heaps, func(a, b *hostHeap) int { return p.compare(a, a.hosts[0], b, b.hosts[0]) })
	t := newTask()
	t.start(best.hosts[0].host)
	best.hosts[0].siblings++
	best.count(1)
	heap.Fix(best, 0)
	return t
}
