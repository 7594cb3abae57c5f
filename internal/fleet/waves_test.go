package fleet

import (
	"maps"
	"slices"
	"testing"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
)

func TestThePaceOfARoll(t *testing.T) {
	type want struct{ ceiling, ready, firstBatch, batches int32 }
	for name, c := range map[string]struct {
		size, outdated, surgePercent, maxBatch int32
		want                                   want
	}{
		"all at once":               {10, 10, 100, 0, want{20, 10, 10, 1}},
		"a quarter rounds up":       {10, 10, 25, 0, want{13, 3, 3, 4}},
		"any surge is a host":       {3, 3, 1, 0, want{4, 1, 1, 3}},
		"MaxBatchSize caps a batch": {10, 10, 100, 4, want{20, 10, 4, 3}},
		"no surge":                  {4, 4, 0, 0, want{4, 0, 1, 4}},
		"no surge, MaxBatchSize":    {4, 4, 0, 2, want{4, 0, 2, 2}},
		"the group also shrinks":    {2, 6, 50, 0, want{9, 2, 6, 1}},
		"the group also grows":      {8, 4, 25, 0, want{10, 6, 2, 2}},
	} {
		p := NewPace(c.size, c.outdated, c.outdated, c.surgePercent, c.maxBatch)
		assert.Equal(t, c.want, want{p.Ceiling, p.Ready(c.outdated), p.Batch(c.outdated), p.Batches(c.outdated)}, name)
	}
}

// loadsOf takes hosts by id, whose first letter is the zone, with their tasks. Each has room for four, and a negative
// number stands for one that has not joined.
func loadsOf(tasks map[string]int32, daemons int) (Loads, []astypes.Instance) {
	loads := Loads{hosts: map[string]*Host{}, daemons: make([]string, daemons)}
	slots := func(n int32) []types.Resource {
		return []types.Resource{{Name: new("CPU"), IntegerValue: n}, {Name: new("MEMORY"), IntegerValue: n}}
	}
	var instances []astypes.Instance
	for _, id := range slices.Sorted(maps.Keys(tasks)) {
		instances = append(instances, astypes.Instance{InstanceId: &id, AvailabilityZone: new(id[:1])})
		if n := tasks[id]; n >= 0 {
			loads.hosts[id] = &Host{ContainerInstance: types.ContainerInstance{
				RunningTasksCount: n, RegisteredResources: slots(4), RemainingResources: slots(4 - n),
			}}
		}
	}
	return loads, instances
}

func TestWhichHostsGoNext(t *testing.T) {
	type tasks = map[string]int32
	for name, c := range map[string]struct {
		tasks   tasks
		daemons int
		n       int32
		canary  Canary
		want    []string
	}{
		"the emptiest":                        {tasks{"a1": 3, "a2": 1, "a3": 2}, 0, 2, Canary{}, []string{"a2", "a3"}},
		"the fullest zone comes before that":  {tasks{"a1": 4, "a2": 3, "b1": 0}, 0, 2, Canary{}, []string{"a2", "b1"}},
		"one that has not joined, before all": {tasks{"a1": 0, "a2": 0, "b1": -1}, 0, 1, Canary{}, []string{"b1"}},
		"no more than there are":              {tasks{"a1": 1}, 0, 5, Canary{}, []string{"a1"}},
		"a canary has work besides daemons":   {tasks{"a1": 1, "a2": 3, "a3": 2}, 1, 3, Canary{1, 1}, []string{"a3"}},
		"or else any task":                    {tasks{"a1": 0, "a2": 1}, 1, 2, Canary{1, 1}, []string{"a2"}},
		"with no task there is no canary":     {tasks{"a1": 0, "a2": 0}, 0, 2, Canary{1, 1}, []string{"a1", "a2"}},
		"it grows as far as old hosts absorb": {tasks{"a1": 1, "a2": 1, "a3": 2, "a4": 3}, 0, 4, Canary{1, 3}, []string{"a1", "a2"}},
		"and not where they are full":         {tasks{"a1": 4, "a2": 4, "a3": 4}, 0, 3, Canary{1, 2}, []string{"a1"}},
	} {
		loads, instances := loadsOf(c.tasks, c.daemons)
		assert.Equal(t, c.want, loads.Wave(instances, instances, c.n, c.canary), name)
	}
}

func TestLaunchesThatEvenOutZones(t *testing.T) {
	for name, c := range map[string]struct {
		counts     []int32
		size, want int32
	}{
		"even already":       {[]int32{2, 2, 2}, 6, 0},
		"a new zone":         {[]int32{0, 3, 3}, 6, 2},
		"one short is even":  {[]int32{0, 2, 2}, 4, 1},
		"draining is enough": {[]int32{1, 1, 4}, 3, 0},
		"all in one of two":  {[]int32{0, 6}, 6, 3},
	} {
		assert.Equal(t, c.want, launchesToEven(c.counts, c.size), name)
	}
}
