package packing

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func web() Task { return Task{Group: "service:web", Provider: "pool", Needs: Amounts{100, 100}} }

// host has room for ten web tasks, and runs some.
func host(id string, tasks int) Host {
	return Host{
		ID: id, Zone: "a", Provider: "pool", Tasks: slices.Repeat([]Task{web()}, tasks), Idle: tasks == 0, TasksKnown: true,
		Total: Amounts{1000, 1000}, Free: Amounts{1000 - 100*tasks, 1000 - 100*tasks},
	}
}

func TestEachRequirementDecidesWhetherATaskFits(t *testing.T) {
	for name, c := range map[string]struct {
		need  func(*Task)
		offer func(*Host)
	}{
		"CPU":        {func(t *Task) { t.Needs[CPU] = 901 }, func(h *Host) { h.Free[CPU]++ }},
		"memory":     {func(t *Task) { t.Needs[Memory] = 901 }, func(h *Host) { h.Free[Memory]++ }},
		"GPU":        {func(t *Task) { t.Needs[GPU] = 1 }, func(h *Host) { h.Free[GPU] = 1 }},
		"interface":  {func(t *Task) { t.Needs[Interfaces] = 1 }, func(h *Host) { h.Free[Interfaces] = 1 }},
		"port":       {func(t *Task) { t.Ports = []Port{{Number: 22}} }, func(h *Host) { h.TakenPorts[0].UDP = true }},
		"provider":   {func(t *Task) { t.Provider = "other" }, func(h *Host) { h.Provider = "other" }},
		"distinct":   {func(t *Task) { t.Distinct = true }, func(h *Host) { h.Tasks[0].Group = "service:other" }},
		"constraint": {func(t *Task) { t.MemberOf = []string{"x"} }, func(h *Host) { h.MemberOf = map[string]bool{"x": true} }},
		"attribute":  {func(t *Task) { t.Attributes = []string{"x"} }, func(h *Host) { h.Attributes = map[string]bool{"x": true} }},
	} {
		task, other := web(), host("other", 1)
		other.TakenPorts = []Port{{Number: 22}}
		c.need(&task)
		require.EqualError(t, fits([]Task{task}, []Host{other}), "service:web fits on no other host", name)
		c.offer(&other)
		require.NoError(t, fits([]Task{task}, []Host{other}), name)
	}
}

func TestAPackingThatECSMightMissIsNotEnough(t *testing.T) {
	large := web()
	large.Needs = Amounts{300, 300}
	// The small task may land in the only room that holds the large one.
	require.ErrorContains(t, fits([]Task{web(), large}, []Host{host("a", 7), host("b", 9)}), "may find no room")
	require.NoError(t, fits([]Task{web(), large}, []Host{host("a", 6), host("b", 9)}))
}

func TestPinnedTaskKeepsItsHost(t *testing.T) {
	task := web()
	task.Pinned = "is protected"
	require.EqualError(t, fits([]Task{task}, []Host{host("a", 1)}), "service:web is protected")
}

func amounts(most int) *rapid.Generator[Amounts] {
	return rapid.Custom(func(t *rapid.T) (a Amounts) {
		a[CPU], a[Memory] = rapid.IntRange(0, most).Draw(t, "cpu"), rapid.IntRange(0, most).Draw(t, "memory")
		a[Interfaces] = rapid.IntRange(0, most/4).Draw(t, "interfaces")
		return a
	})
}

// strands tries every order and every choice of host, and reports whether any leaves a task without one.
func strands(tasks []Task, hosts []Host) bool {
	for i, task := range tasks {
		placed := false
		for j := range hosts {
			if !hosts[j].accepts(task) {
				continue
			}
			placed = true
			after := slices.Clone(hosts)
			for resource, need := range task.Needs {
				after[j].Free[resource] -= need
			}
			if strands(slices.Delete(slices.Clone(tasks), i, i+1), after) {
				return true
			}
		}
		if !placed {
			return true
		}
	}
	return false
}

func TestFitsAgreesWithExhaustiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var mixed []Task
		var hosts []Host
		for _, needs := range rapid.SliceOfN(amounts(5), 1, 4).Draw(t, "tasks") {
			mixed = append(mixed, Task{Needs: needs})
		}
		for _, free := range rapid.SliceOfN(amounts(14), 1, 3).Draw(t, "hosts") {
			hosts = append(hosts, Host{Free: free})
		}
		if fits(mixed, hosts) == nil {
			require.False(t, strands(mixed, hosts))
		}
		alike := slices.Repeat(mixed[:1], len(mixed))
		require.Equal(t, strands(alike, hosts), fits(alike, hosts) != nil)
	})
}

func group(target int, tasks ...int) Group {
	g := Group{TargetCapacity: target, BalancesZones: true}
	for i, n := range tasks {
		g.Hosts = append(g.Hosts, host(fmt.Sprint("i-", i), n))
	}
	return g
}

func TestCandidatesAreBelowTheThresholdEmptiestFirst(t *testing.T) {
	g := group(100, 4, 5, 1, 2)
	g.Hosts[3].Free[Memory] = 100
	candidates := g.Candidates(50)
	assert.Equal(t, []Host{g.Hosts[2], g.Hosts[0]}, candidates)
}

func TestCanRemoveOnlyWhatNothingWouldBringBack(t *testing.T) {
	first := func(g Group) error { return g.CanRemove(g.Hosts[0]) }
	require.NoError(t, first(group(100, 2, 2, 2)))
	require.NoError(t, first(group(0, 0, 2)))
	require.ErrorContains(t, first(group(100, 0, 2)), "idle hosts")
	require.ErrorContains(t, first(group(100, 2, 10, 0)), "fits on no other host")

	unknown := group(100, 2, 2)
	unknown.Hosts[1].TasksKnown = false
	require.ErrorContains(t, first(unknown), "fits on no other host")
	require.ErrorContains(t, unknown.CanRemove(unknown.Hosts[1]), "not known")

	spare := group(80, 2, 2, 2, 2, 0)
	require.ErrorContains(t, first(spare), "to stay at 80%")
	spare.Hosts[0].Tasks[0].Binpack, spare.Hosts[0].Tasks[1].Binpack = true, true
	require.NoError(t, first(spare))

	uneven := group(100, 2, 2, 2)
	uneven.Hosts[0].Zone = "b"
	require.ErrorContains(t, first(uneven), "even out b")
	uneven.BalancesZones = false
	require.NoError(t, first(uneven))
	uneven.MinSize = 3
	require.ErrorContains(t, first(uneven), "minimum size")
}
