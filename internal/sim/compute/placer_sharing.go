package compute

import (
	"container/heap"
	"encoding/json"
	"fmt"
)

// sharedPlacers lets the services of one pass of the scheduler rank the cluster's hosts once for each kind of task, not
// once each. That is sound because during a pass hosts neither come, go nor gain room.
type sharedPlacers struct {
	byKind map[taskKind]*placer
	// filled has the host of each task that the pass has placed.
	filled []*host
}

// taskKind holds all that decides which hosts admit a task, and in which order, but for its siblings.
type taskKind struct {
	within *group
	terms  string
}

func (o order) kind(within *group) taskKind {
	spec := &o.definition.spec
	terms, _ := json.Marshal([]any{o.rules.strategies, o.rules.constraints, spec.PlacementConstraints, spec.RuntimePlatform}) // Strings always encode.
	return taskKind{within, fmt.Sprint(o.definition.needs, string(terms))}
}

// placerFor returns a placer that is the caller's until the next call for the same group. Under distinctInstance a
// host's admission depends on the siblings, so such a placer is not shared.
func (cl *cluster) placerFor(o order, within *group, siblings []*task) *placer {
	var p *placer
	if cl.shared == nil || o.rules.distinct {
		p = cl.newPlacer(o, within)
	} else if kind := o.kind(within); cl.shared.byKind[kind] == nil {
		p = cl.newPlacer(o, within)
		cl.shared.byKind[kind] = p
	} else {
		p = cl.shared.byKind[kind]
	}
	p.setSiblings(siblings)
	return p
}

// setSiblings replaces the tasks that the placer spreads from.
func (p *placer) setSiblings(siblings []*task) {
	// With many changes it is quicker to build the heaps anew than to mend them after each.
	add, many := p.addSiblings, 4*(len(p.occupied)+len(siblings)) > len(p.candidates)
	if many {
		add = p.countSiblings
	}
	for _, c := range p.occupied {
		add(c, -c.siblings)
	}
	p.occupied = nil
	for _, t := range siblings {
		if c := p.candidates[t.cur.host]; c != nil {
			add(c, 1)
		}
	}
	if many {
		for _, h := range p.heaps {
			heap.Init(h)
		}
	}
}

func (p *placer) addSiblings(c *candidate, n int) {
	p.countSiblings(c, n)
	c.rerank()
}

func (p *placer) countSiblings(c *candidate, n int) {
	if c.siblings == 0 {
		p.occupied = append(p.occupied, c)
	}
	c.siblings += n
	c.heap.count(n)
}

// catchUp ranks again the hosts that other placers have filled.
func (p *placer) catchUp() {
	if p.shared == nil {
		return
	}
	for _, h := range p.shared.filled[p.seen:] {
		if c := p.candidates[h]; c != nil {
			c.rerank()
		}
	}
	p.seen = len(p.shared.filled)
}

func (c *candidate) rerank() {
	c.measure()
	if c.index >= 0 {
		heap.Fix(c.heap, c.index)
	}
}

func (c *candidate) measure() {
	c.freeCPU, c.freeMemory, c.placed = c.size.cpu-c.cur.used.cpu, c.size.memory-c.cur.used.memory, len(c.tasks)
}
