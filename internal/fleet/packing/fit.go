package packing

import (
	"fmt"
	"math"
	"slices"
)

// fits returns nil when every task finds a host, in whatever order and on whichever hosts ECS places them.
//
// That some packing exists is not enough: ECS places greedily, and a task left without room makes managed scaling
// launch a host. So each task is checked as if it came last, after the others had landed in the worst way for it.
// The answer is exact for tasks of one shape, and errs towards no for a mixture.
func fits(tasks []Task, hosts []Host) error {
	for i, task := range tasks {
		competitors := slices.Delete(slices.Clone(tasks), i, i+1)
		if task.Pinned != "" {
			return fmt.Errorf("%s %s", task.Group, task.Pinned)
		}
		if slices.ContainsFunc(competitors, task.excludes) {
			return fmt.Errorf("%s competes with another task of this host for a port or a distinct instance", task.Group)
		}
		var freeOnHosts []Amounts
		for _, host := range hosts {
			if host.accepts(task) {
				freeOnHosts = append(freeOnHosts, host.Free)
			}
		}
		if len(freeOnHosts) == 0 {
			return fmt.Errorf("%s fits on no other host", task.Group)
		}
		if !tooFewToBlock(task, competitors, freeOnHosts) && !tooSmallToBlock(task, competitors, freeOnHosts) {
			return fmt.Errorf("%s may find no room once the host's other tasks have moved", task.Group)
		}
	}
	return nil
}

func (t Task) excludes(other Task) bool {
	return t.Distinct && t.Group == other.Group || overlap(t.Ports, other.Ports)
}

func overlap(a, b []Port) bool {
	return slices.ContainsFunc(a, func(port Port) bool { return slices.Contains(b, port) })
}

// accepts reports whether the task could be placed on the host now.
func (h Host) accepts(task Task) bool {
	for resource, need := range task.Needs {
		if need > 0 && need > h.Free[resource] {
			return false
		}
	}
	return (task.Provider == "" || task.Provider == h.Provider) &&
		!overlap(task.Ports, h.TakenPorts) &&
		!slices.ContainsFunc(h.Tasks, task.excludes) &&
		hasAll(h.Attributes, task.Attributes) &&
		hasAll(h.MemberOf, task.MemberOf)
}

func hasAll(set map[string]bool, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !set[name] })
}

// tooFewToBlock counts how many competitors it takes to close each host to the task, were they the largest ones
// every time, and reports whether there are not enough to close them all.
func tooFewToBlock(task Task, competitors []Task, freeOnHosts []Amounts) bool {
	var largestFirst [resourceCount][]int
	for resource := range largestFirst {
		for _, competitor := range competitors {
			largestFirst[resource] = append(largestFirst[resource], competitor.Needs[resource])
		}
		slices.SortFunc(largestFirst[resource], func(a, b int) int { return b - a })
	}
	needed := 0
	for _, free := range freeOnHosts {
		fewest := len(competitors) + 1
		for resource, need := range task.Needs {
			if need > 0 {
				fewest = min(fewest, countToExceed(largestFirst[resource], free[resource]-need))
			}
		}
		needed += fewest
	}
	return needed > len(competitors)
}

// countToExceed returns how many leading sizes add up to more than slack: one more than there are, if all do not.
func countToExceed(sizes []int, slack int) int {
	for i, size := range sizes {
		if slack -= size; slack < 0 {
			return i + 1
		}
	}
	return len(sizes) + 1
}

// tooSmallToBlock reports whether the competitors together are smaller than the slack that they would have to use up.
// Sizes are in multiples of the task, each competitor at its largest resource and each host at its tightest.
func tooSmallToBlock(task Task, competitors []Task, freeOnHosts []Amounts) bool {
	slack := 0.0
	for _, free := range freeOnHosts {
		tightest, _ := multiples(free, task.Needs)
		slack += tightest - 1
	}
	for _, competitor := range competitors {
		_, largest := multiples(competitor.Needs, task.Needs)
		slack -= largest
	}
	return slack > 0
}

func multiples(amounts, unit Amounts) (least, most float64) {
	least = math.Inf(1)
	for resource, need := range unit {
		if need > 0 {
			ratio := float64(amounts[resource]) / float64(need)
			least, most = min(least, ratio), max(most, ratio)
		}
	}
	return least, most
}
