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

	// candidates includes the hosts that are in no heap, and occupied has those with siblings.
	candidates map[*host]*candidate
	occupied   []*candidate
	// shared is nil outside a pass. seen is how many of its filled hosts have been ranked again.
	shared *sharedPlacers
	seen   int
}

type spreadKey struct {
	rule  int
	value string
}

type candidate struct {
	*host
	position, siblings int
	// These are as of the last ranking, since a heap can be mended for only one change at a time.
	freeCPU, freeMemory, placed int
	// index is -1 once the host is known to admit no more.
	heap  *hostHeap
	index int
}

type hostHeap struct {
	placer *placer
	// counts points, for each rule that spreads by attribute, at the count that these hosts share.
	counts []*int
	hosts  []*candidate
}

func (h *hostHeap) Len() int { return len(h.hosts) }

func (h *hostHeap) Swap(i, j int) {
	h.hosts[i], h.hosts[j] = h.hosts[j], h.hosts[i]
	h.hosts[i].index, h.hosts[j].index = i, j
}

func (h *hostHeap) Less(i, j int) bool { return h.placer.compare(h.hosts[i], h.hosts[j]) < 0 }

func (h *hostHeap) Push(x any) {
	c, _ := x.(*candidate)
	c.index, h.hosts = len(h.hosts), append(h.hosts, c)
}

func (h *hostHeap) Pop() any {
	last := h.hosts[len(h.hosts)-1]
	last.index, h.hosts = -1, h.hosts[:len(h.hosts)-1]
	return last
}

// newPlacer considers the ACTIVE hosts of a group, or with nil of the whole cluster. With no strategy, tasks
// spread over zones (ECS Developer Guide, "How Amazon ECS places tasks on container instances").
func (cl *cluster) newPlacer(o order, within *group) *placer {
	p := &placer{order: o, rules: o.rules.strategies, spread: map[spreadKey]*int{}, shared: cl.shared}
	p.candidates = make(map[*host]*candidate, len(cl.registered))
	if cl.shared != nil {
		p.seen = len(cl.shared.filled)
	}
	if len(p.rules) == 0 {
		p.rules = []ecstypes.PlacementStrategy{{Type: ecstypes.PlacementStrategyTypeSpread, Field: new(zoneField)}}
	}
	heaps := map[string]*hostHeap{}
	for i, h := range cl.registered {
		if h.cur.status != statusActive || within != nil && h.instance.group != within {
			continue
		}
		c := &candidate{host: h, position: i, heap: p.heapFor(h, heaps), index: -1}
		c.measure()
		p.candidates[h] = c
		if o.rules.distinct || p.admits(c) { // Without the siblings, a miss under distinctInstance would get the wrong reason.
			c.heap.Push(c)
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
func (p *placer) admits(c *candidate) bool {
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
	return h.instance.runs(o.definition.spec.RuntimePlatform) && satisfies(h, o.definition.constraints) && satisfies(h, o.rules.memberOf)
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
func (p *placer) compare(a, b *candidate) int {
	for i := range p.rules {
		if c := cmp.Compare(p.rank(i, a), p.rank(i, b)); c != 0 {
			return c
		}
	}
	return cmp.Or(cmp.Compare(a.siblings, b.siblings), cmp.Compare(a.position, b.position))
}

func (p *placer) rank(rule int, c *candidate) int {
	switch field := str(p.rules[rule].Field); {
	case c.heap.counts[rule] != nil:
		return *c.heap.counts[rule]
	case field == "CPU":
		return c.freeCPU
	case field == "MEMORY":
		return c.freeMemory
	case field == "":
		return int(scramble(uint64(c.position<<20+c.placed+1)) >> 40)
	}
	return c.siblings
}

// place starts the task that newTask returns on the best host, or reports that there is none.
func (p *placer) place(newTask func() *task) *task {
	p.catchUp()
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
	best := slices.MinFunc(p.heaps, func(a, b *hostHeap) int { return p.compare(a.hosts[0], b.hosts[0]) }).hosts[0]
	t := newTask()
	t.start(best.host)
	p.addSiblings(best, 1)
	if p.shared != nil {
		p.shared.filled = append(p.shared.filled, best.host)
	}
	return t
}
