package cloud

import (
	"cmp"
	"slices"
)

// Observer is told of each call that reached a service, direct ones included, with its output or error. It must
// change nothing.
type Observer func(c *Call, output any, err error)

// Observe adds an observer.
func (g *Gateway) Observe(o Observer) { g.observers = append(g.observers, o) }

// Count is how often one principal called one operation.
type Count struct {
	Principal, Service, Operation string
	Product, Write                bool
	// Calls includes those that failed or were throttled.
	Calls, Succeeded int
}

type countKey struct {
	principal string
	operationName
}

func (g *Gateway) record(c *Call, out any, err error) (any, error) {
	key := countKey{c.Principal.Name, operationName{c.Service, c.Operation}}
	count := g.counts[key]
	if count == nil {
		count = &Count{
			Principal: c.Principal.Name, Service: c.Service, Operation: c.Operation,
			Product: c.Principal.Product, Write: c.Write,
		}
		g.counts[key] = count
	}
	count.Calls++
	if err == nil {
		count.Succeeded++
	} else {
		out = nil
		g.noteUnmodelled(err)
	}
	for _, observe := range g.observers {
		observe(c, out, err)
	}
	return out, err
}

// Counts returns the calls so far, sorted by principal, service and operation.
func (g *Gateway) Counts() []Count {
	counts := make([]Count, 0, len(g.counts))
	for _, count := range g.counts {
		counts = append(counts, *count)
	}
	slices.SortFunc(counts, func(a, b Count) int {
		return cmp.Or(cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Service, b.Service), cmp.Compare(a.Operation, b.Operation))
	})
	return counts
}

// ProductWrites returns how many writes by this project's code have succeeded, by IAM action.
func (g *Gateway) ProductWrites() map[string]int {
	writes := map[string]int{}
	for _, count := range g.counts {
		if count.Product && count.Write && count.Succeeded > 0 {
			writes[count.Service+":"+count.Operation] += count.Succeeded
		}
	}
	return writes
}

// Refusals returns, once each, the messages of calls that lacked a permission or were not modelled. A handler may
// swallow such an error, so a test should look here too.
func (g *Gateway) Refusals() []string { return slices.Clone(g.refusals) }

func (g *Gateway) noteUnmodelled(err error) {
	if Code(err) == CodeNotModelled {
		g.noteRefusal(err)
	}
}

func (g *Gateway) noteRefusal(err error) {
	if message := err.Error(); !slices.Contains(g.refusals, message) {
		g.refusals = append(g.refusals, message)
	}
}
