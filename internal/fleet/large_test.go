package fleet_test

import (
	"context"
	"slices"
	"testing"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/sim/compute"
)

// spoilFirstListing has spoil change the first cluster-wide page that shows the task once the hosts' other tasks have stopped.
func (s *site) spoilFirstListing(task compute.Task, spoil func(arns []string, at int) []string) (spoiled *bool) {
	spoiled = new(bool)
	s.distort = func(input, output any) {
		if out, ok := output.(*ecs.DescribeContainerInstancesOutput); ok && len(s.Compute.Tasks("shop", "web")) <= 10*len(s.Compute.Hosts("new")) {
			freeEarly(input, out)
		}
		in, ok := input.(*ecs.ListTasksInput)
		if !ok || in.ContainerInstance != nil || *spoiled {
			return
		}
		if out := output.(*ecs.ListTasksOutput); len(out.TaskArns) > 1 && slices.Contains(out.TaskArns, task.ARN) {
			out.TaskArns, *spoiled = spoil(out.TaskArns, slices.Index(out.TaskArns, task.ARN)), true
		}
	}
	return spoiled
}

func TestATaskThatWasStoppingBeforeTheDrainHoldsItsHostThroughAListingThatSkipsIt(t *testing.T) {
	s := newSite(t, 50)
	slow := s.Compute.Tasks("shop", "slow")[0]
	do[ecs.UpdateServiceOutput](s, &ecs.UpdateServiceInput{Cluster: new("shop"), Service: new("slow"), DesiredCount: new(int32(0))})
	s.Loop.Wait(nil, time.Minute)
	spoiled := s.spoilFirstListing(slow, func(arns []string, at int) []string { return slices.Delete(arns, at, at+1) })
	s.settings = &fleet.Settings{StableSeconds: new(int32(0))}
	s.drain()
	assert.True(t, *spoiled)
}

func TestATaskThatIsListedTwiceDoesNotStandInForOneThatIsSkipped(t *testing.T) {
	s := newSite(t, 50)
	slow, web := s.Compute.Tasks("shop", "slow")[0], s.Compute.Tasks("shop", "web")
	neighbour := web[slices.IndexFunc(web, func(task compute.Task) bool { return task.InstanceID == slow.InstanceID })]
	spoiled := s.spoilFirstListing(slow, func(arns []string, at int) []string { return slices.Replace(arns, at, at+1, neighbour.ARN) })
	s.settings = &fleet.Settings{StableSeconds: new(int32(0))}
	s.drain()
	assert.True(t, *spoiled)
}

func TestTheStandaloneTasksOfManyHostsAreFoundByFamilyAndStoppedInShortInvocations(t *testing.T) {
	for name, stall := range map[string]time.Duration{"at once": 0, "after a long wait for a turn": 4 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, 100)
			s.stall = stall
			s.stopsJobsByFamily()
		})
	}
}

func (s *site) runJobs(n int) {
	do[ecs.RegisterTaskDefinitionOutput](s, &ecs.RegisterTaskDefinitionInput{
		Family: new("job"), Cpu: new("64"), Memory: new("64"), ContainerDefinitions: []types.ContainerDefinition{{Name: new("job"), Image: new("job")}},
	})
	for range n / 10 {
		do[ecs.RunTaskOutput](s, &ecs.RunTaskInput{Cluster: new("shop"), TaskDefinition: new("job"), Count: new(int32(10)), LaunchType: types.LaunchTypeEc2})
	}
	s.Loop.Wait(nil, time.Minute)
}

func (s *site) stopsJobsByFamily() {
	t := s.t
	s.runJobs(800)
	jobsOn := func(name string) int {
		return len(slices.DeleteFunc(s.Compute.Tasks("shop", ""), func(task compute.Task) bool { return task.Service != "" || task.Group != name }))
	}
	staying := jobsOn("new")
	require.Greater(t, jobsOn("old"), 300, "more than an invocation can stop")
	require.Positive(t, staying)

	s.settings = &fleet.Settings{StandaloneTasks: "STOP"}
	s.drain()
	assert.Equal(t, staying, jobsOn("new"))
	assert.Less(t, s.longest, 15*time.Second)
	assert.Less(t, s.hostReads, 2*100, "reading each host once would take that many")
}

func TestASearchByFamilySparesAHostThatHasBeenTakenOutOfTheDrain(t *testing.T) {
	s := newSite(t, 20)
	s.runJobs(200)
	var state fleet.State
	var ids, arns []string
	for _, host := range s.Compute.Hosts("old") {
		ids, arns = append(ids, host.InstanceID), append(arns, host.ARN)
	}
	set := func(status types.ContainerInstanceStatus, arns []string) {
		for batch := range slices.Chunk(arns, 10) {
			do[ecs.UpdateContainerInstancesStateOutput](s, &ecs.UpdateContainerInstancesStateInput{Cluster: new("shop"), ContainerInstances: batch, Status: status})
		}
	}
	jobsOn := func(ids ...string) int {
		return len(slices.DeleteFunc(s.Compute.Tasks("shop", ""), func(task compute.Task) bool {
			return task.Service != "" || !slices.Contains(ids, task.InstanceID)
		}))
	}
	set(types.ContainerInstanceStatusDraining, arns)
	state.Add(s.Loop.Now(), ids)
	state.SearchFamily("shop", "job", arns)
	set(types.ContainerInstanceStatusActive, arns[:1])
	s.Loop.Wait(nil, time.Minute)
	spared := jobsOn(ids[0])
	require.Positive(t, spared)

	s.repeat(&state, func(d *fleet.Drain, ctx context.Context, g *group.Live) (step.Result, error) {
		d.Settings = &fleet.Settings{StandaloneTasks: "STOP"}
		g.Instances = slices.DeleteFunc(g.Instances, func(i astypes.Instance) bool { return *i.InstanceId == ids[0] }) // As if detached.
		return d.Advance(ctx, g)
	}, func() bool { return state.Stopping == nil })
	s.Loop.Wait(nil, time.Minute)
	assert.Equal(t, spared, jobsOn(ids[0]))
	assert.Zero(t, jobsOn(ids[1:]...))
}

// losePages makes ECS take no page token for the cluster's tasks, so that the hosts are read one by one.
func losePages(input, output any) {
	in, ok := input.(*ecs.ListTasksInput)
	if out, listed := output.(*ecs.ListTasksOutput); ok && listed && in.ContainerInstance == nil {
		*out = ecs.ListTasksOutput{NextToken: new("lapsed")}
	}
}

func TestManyHostsAreReadOneByOneWithoutFindingThemAllEachTime(t *testing.T) {
	s, described := newSite(t, 320), 0
	s.distort = func(input, output any) {
		losePages(input, output)
		freeEarly(input, output)
		if in, ok := input.(*ecs.DescribeContainerInstancesInput); ok && len(in.ContainerInstances) == 100 {
			described += 100
		}
	}
	s.drain() // The task that is slow to stop must hold its host.
	assert.LessOrEqual(t, described/300, 7, "full passes")
}

func TestTheDefaultTimeoutDoesNotRunOutWhileALargeDrainReads(t *testing.T) {
	s := newSite(t, 200)
	do[ecs.UpdateServiceOutput](s, &ecs.UpdateServiceInput{Cluster: new("shop"), Service: new("slow"), DesiredCount: new(int32(0))})
	s.Loop.Wait(nil, 15*time.Minute)
	s.distort, s.stall = losePages, step.DefaultTimeout-time.Minute
	s.drain()
	assert.Greater(t, s.hostReads, 4*150)
}

func TestAWorkloadIsCountedWithoutListingWhereTheOtherHostsHaveLittle(t *testing.T) {
	s := newSite(t, 100)
	var ids []string
	for _, host := range s.Compute.Hosts("old")[3:] {
		ids = append(ids, host.InstanceID)
	}
	want := map[string]int{}
	for _, task := range s.Compute.Tasks("shop", "") {
		if slices.Contains(ids, task.InstanceID) {
			want[task.Service]++
		}
	}
	var state fleet.State
	var view *fleet.View
	for waiting := true; waiting; {
		run := step.NewRun(s.clients(), step.State{})
		pause, failure := run.Advance(t.Context(), step.Plan{{Name: "reading", Do: func(ctx context.Context) (result step.Result, err error) {
			g, err := group.Find(ctx, run.API, "old")
			require.NoError(t, err)
			view, result, err = gateOf(run, &state).Observe(ctx, g, fleet.DrainHosts{Hosts: ids})
			return result, err
		}}})
		require.Nil(t, failure)
		waiting = pause != nil
	}
	got := map[string]int{}
	for name, load := range view.Workload.Services {
		got[name] = load.Tasks
	}
	assert.Equal(t, want, got)
	assert.Zero(t, s.pages)
}
