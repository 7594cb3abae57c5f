package monitor

import (
	"context"
	"slices"
)

// Pass is what one invocation, or one of the steward's visits, has seen of one resource. The functions of this file add to
// the pass of their context, and do nothing without one.
type Pass struct {
	departures []departure
	// gone counts the departures that no State has yet.
	gone int
	// outdated is how many hosts a roll has yet to replace, if inWaves.
	outdated int
	inWaves  bool
	// hosts are those that are draining, and tasks what they still run.
	hosts, tasks     int
	blocked, lenient bool
	busy             bool
}

type departure struct {
	group     string
	instances []string
	forced    bool
}

type passKey struct{}

// Watch returns a context whose work reports to the pass.
func (p *Pass) Watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, passKey{}, p)
}

func passOf(ctx context.Context) *Pass {
	if p, ok := ctx.Value(passKey{}).(*Pass); ok {
		return p
	}
	return &Pass{}
}

// Drained reports hosts that a drain has let go. forced says that they were not seen empty.
func Drained(ctx context.Context, group string, forced bool, instances ...string) {
	p := passOf(ctx)
	at := slices.IndexFunc(p.departures, func(d departure) bool { return d.group == group && d.forced == forced })
	if at < 0 {
		at, p.departures = len(p.departures), append(p.departures, departure{group: group, forced: forced})
	}
	p.departures[at].instances, p.gone = append(p.departures[at].instances, instances...), p.gone+len(instances)
}

// Draining reports the hosts that a drain waits for, and the tasks that are still meant to run on them.
func Draining(ctx context.Context, hosts, tasks int) {
	p := passOf(ctx)
	p.hosts, p.tasks = hosts, tasks
}

// Outdated reports how many hosts a roll has yet to replace. Its drains are then waves of one whole.
func Outdated(ctx context.Context, hosts int) {
	p := passOf(ctx)
	p.outdated, p.inWaves = hosts, true
}

// Blocked reports that a drain waits for something that time alone does not bring.
func Blocked(ctx context.Context) { passOf(ctx).blocked = true }

// Lenient reports that a drain's deadline will move when it is reached.
func Lenient(ctx context.Context) { passOf(ctx).lenient = true }

// Paused reports whether a step has stopped with work left over, rather than to wait for something.
func Paused(ctx context.Context, busy bool) { passOf(ctx).busy = busy }

// Departures returns the events of the hosts that have gone. They hold whether or not the ledger could be written.
func (p *Pass) Departures(of Subject) (events []Event) {
	for _, d := range p.departures {
		events = append(events, of.hostsDrained(d)...)
	}
	return events
}
