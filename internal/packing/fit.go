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
		rivals := slices.Delete(slices.Clone(tasks), i, i+1)
		if task.Pinned != "" {
			return fmt.Errorf("%s %s", task.Group, task.Pinned)
		}
		if slices.ContainsFunc(rivals, task.excludes) {
			return fmt.Errorf("%s competes with another task of this host for a port or a distinct instance", task.Group)
		}
		var rooms []Amounts
		for _, host := range hosts {
			if host.accepts(task) {
				rooms = append(rooms, host.Free)
			}
		}
		if len(rooms) == 0 {
			return fmt.Errorf("%s fits on no other host", task.Group)
		}
		if !tooFewToCrowdOut(task, rivals, rooms) && !tooSmallToCrowdOut(task, rivals, rooms) {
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

// tooFewToCrowdOut counts how many rivals it takes to close each room to the task, were they the largest ones
// every time, and reports whether there are not enough to close them all.
func tooFewToCrowdOut(task Task, rivals []Task, rooms []Amounts) bool {
	var largestFirst [resourceCount][]int
	for resource := range largestFirst {
		for _, rival := range rivals {
			largestFirst[resource] = append(largestFirst[resource], rival.Needs[resource])
		}
		slices.SortFunc(largestFirst[resource], func(a, b int) int { return b - a })
	}
	needed := 0
	for _, room := range rooms {
		fewest := len(rivals) + 1
		for resource, need := range task.Needs {
			if need > 0 {
				fewest = min(fewest, countToExceed(largestFirst[resource], room[resource]-need))
			}
		}
		needed += fewest
	}
	return needed > len(rivals)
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

// tooSmallToCrowdOut reports whether the rivals together are smaller than the slack that they would have to use up.
// Sizes are in multiples of the task, each rival at its largest resource and each room at its tightest.
func tooSmallToCrowdOut(task Task, rivals []Task, rooms []Amounts) bool {
	slack := 0.0
	for _, room := range rooms {
		tightest, _ := multiples(room, task.Needs)
		slack += tightest - 1
	}
	for _, rival := range rivals {
		_, largest := multiples(rival.Needs, task.Needs)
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
