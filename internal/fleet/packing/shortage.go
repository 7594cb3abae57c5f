package packing

import (
	"fmt"
	"slices"
	"strings"
)

// Unlimited stands for an amount that is not known, and so may be enough for anything.
const Unlimited = 1 << 30

// Demand is a number of like tasks that must find a host.
type Demand struct {
	Task
	Count int `json:"count"`
	// Providers holds the capacity providers whose hosts may run them. With none, any host may.
	Providers []string `json:"providers,omitempty"`
	// Services names some of the services that they belong to.
	Services []string `json:"services"`
}

// HostSet is a number of like hosts that will be there to take tasks.
type HostSet struct {
	Host
	Count int
}

// Shortage is a demand that cannot be met.
type Shortage struct {
	Demand
	// Lacks says what is missing, in a sentence about the tasks.
	Lacks string
	// Unsuited says that no host meets the tasks' constraints, so that more room would not help.
	Unsuited bool
}

// Shortages returns the demands that no placement at all could meet. It is the opposite of CanRemove: wherever it cannot
// tell, the tasks fit. It is exact for tasks of one shape.
func Shortages(demands []Demand, sets []HostSet) []Shortage {
	open := make([][]bool, len(demands))
	for i, demand := range demands {
		open[i] = make([]bool, len(sets))
		for j, set := range sets {
			open[i][j] = set.Count > 0 && demand.mayUse(set) && set.accepts(demand.Task)
		}
	}
	var shortages []Shortage
	for i, demand := range demands {
		// Whatever can go only where this demand can go competes with it for all that it needs.
		var competitors []Demand
		for j, other := range demands {
			if within(open[j], open[i]) && (j == i || slices.Contains(open[j], true)) {
				competitors = append(competitors, other)
			}
		}
		lacks := demand.unplaceable(sets)
		if slices.Contains(open[i], true) {
			lacks = demand.doesNotAllFit(competitors, chosen(sets, open[i]))
		}
		if lacks != "" && demand.Count > 0 {
			shortages = append(shortages, Shortage{Demand: demand, Lacks: lacks, Unsuited: demand.suitsNone(sets)})
		}
	}
	return shortages
}

func (d Demand) suitsNone(sets []HostSet) bool {
	usable := slices.DeleteFunc(slices.Clone(sets), func(set HostSet) bool { return set.Count == 0 || !d.mayUse(set) })
	return len(usable) > 0 && !slices.ContainsFunc(usable, func(set HostSet) bool {
		return hasAll(set.MemberOf, d.MemberOf) && hasAll(set.Attributes, d.Attributes)
	})
}

func (d Demand) mayUse(set HostSet) bool {
	return len(d.Providers) == 0 || slices.Contains(d.Providers, set.Provider)
}

func within(inner, outer []bool) bool {
	for i, in := range inner {
		if in && !outer[i] {
			return false
		}
	}
	return true
}

func chosen(sets []HostSet, open []bool) (kept []HostSet) {
	for i, set := range sets {
		if open[i] {
			kept = append(kept, set)
		}
	}
	return kept
}

// unplaceable says why no room takes even one of the tasks: the first requirement that leaves none.
func (d Demand) unplaceable(sets []HostSet) string {
	type requirement struct {
		unmet string
		met   func(HostSet) bool
	}
	requirements := []requirement{
		{"no host would be left", func(r HostSet) bool { return r.Count > 0 }},
		{"no host of the capacity provider " + strings.Trim(strings.Join(d.Providers, " or "), " ") + " would be left", d.mayUse},
	}
	for _, expression := range d.MemberOf {
		requirements = append(requirements, requirement{"no host would meet the constraint " + expression, func(r HostSet) bool { return r.MemberOf[expression] }})
	}
	for _, name := range d.Attributes {
		requirements = append(requirements, requirement{"no host would have the attribute " + name, func(r HostSet) bool { return r.Attributes[name] }})
	}
	for resource, need := range d.Needs {
		requirements = append(requirements, requirement{
			fmt.Sprintf("each needs %s, and no host would have that free", amount(resource, need)),
			func(r HostSet) bool { return need <= 0 || r.Free[resource] >= need },
		})
	}
	for _, port := range d.Ports {
		requirements = append(requirements, requirement{
			fmt.Sprintf("each needs the host port %d, and no host would have it free", port.Number),
			func(r HostSet) bool { return !slices.Contains(r.TakenPorts, port) },
		})
	}
	sets = slices.Clone(sets)
	for _, r := range requirements {
		if sets = slices.DeleteFunc(sets, func(set HostSet) bool { return !r.met(set) }); len(sets) == 0 {
			return r.unmet
		}
	}
	return "each needs a host of its own, and every host would have one of them already"
}

// doesNotAllFit says why hosts that take one of the tasks cannot take them all, or returns "". competitors includes the demand.
func (d Demand) doesNotAllFit(competitors []Demand, sets []HostSet) string {
	hosts := sum(sets, func(r HostSet) int { return r.Count })
	if d.Distinct && d.Count > hosts {
		return fmt.Sprintf("%d tasks each need a host of their own, and there would be %d", d.Count, hosts)
	}
	for _, port := range d.Ports {
		if users := countOf(competitors, func(r Demand) bool { return slices.Contains(r.Ports, port) }); users > hosts {
			return fmt.Sprintf("%d tasks need the host port %d, and %d hosts would have it free", users, port.Number, hosts)
		}
	}
	asLarge := countOf(competitors, func(r Demand) bool { return r.Needs.covers(d.Needs) })
	if places := sum(sets, func(r HostSet) int { return r.Count * r.Free.holds(d.Needs) }); asLarge > places {
		return fmt.Sprintf("%d tasks each need %s, and the hosts would have room for %d", asLarge, d.scarcest(sets), places)
	}
	for resource, need := range d.Needs {
		needed := sum(competitors, func(r Demand) int { return r.Count * r.Needs[resource] })
		if free := sum(sets, func(r HostSet) int { return r.Count * max(r.Free[resource], 0) }); need > 0 && needed > free {
			return fmt.Sprintf("the tasks that must move need %s in all, and the hosts would have %d free", amount(resource, needed), free)
		}
	}
	return ""
}

// scarcest words the need that the hosts meet the fewest times.
func (d Demand) scarcest(sets []HostSet) string {
	words, fewest := "", 0
	for resource, need := range d.Needs {
		if need <= 0 {
			continue
		}
		if times := sum(sets, func(r HostSet) int { return r.Count * (r.Free[resource] / need) }); words == "" || times < fewest {
			words, fewest = amount(resource, need), times
		}
	}
	return words
}

func (a Amounts) covers(b Amounts) bool { return a.holds(b) > 0 }

// holds returns how many times a has all of b.
func (a Amounts) holds(b Amounts) int {
	times := Unlimited
	for resource, need := range b {
		if need > 0 {
			times = min(times, a[resource]/need)
		}
	}
	return times
}

func amount(resource, n int) string {
	return fmt.Sprintf([resourceCount]string{"%d CPU units", "%d MiB of memory", "%d GPU", "%d network interface"}[resource], n) +
		map[bool]string{true: "s"}[resource >= GPU && n != 1]
}

func countOf(demands []Demand, match func(Demand) bool) int {
	return sum(demands, func(d Demand) int {
		if match(d) {
			return d.Count
		}
		return 0
	})
}

func sum[T any](items []T, value func(T) int) (total int) {
	for _, item := range items {
		total += value(item)
	}
	return total
}
