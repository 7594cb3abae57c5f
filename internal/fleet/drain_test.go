package fleet_test

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/sim/cloud"
)

func TestManyHostsShareOneListing(t *testing.T) {
	s := newSite(t, 60)
	s.drain()
	assert.GreaterOrEqual(t, s.pages, 1+6, "a survey, and each of 600 tasks")
	assert.Less(t, s.pages, 2*6)
	assert.Less(t, s.hostReads, 4*60, "two reads of each host would take four listings")
}

func TestHostsWithoutASurveyAreListedTwice(t *testing.T) {
	s := newSite(t, 30)
	s.drain()
	assert.GreaterOrEqual(t, s.pages, 2*3)
}

func TestFewHostsAreReadSingly(t *testing.T) {
	s := newSite(t, 4)
	s.drain()
	assert.Zero(t, s.pages)
}

func TestFreedResourcesDoNotProveAHostEmpty(t *testing.T) {
	s := newSite(t, 60)
	s.distort = freeEarly
	s.drain()
	assert.Less(t, s.hostReads, 4*60, "tasks that stop in the usual time must not end the cluster-wide listings")
}

func TestATaskThatEveryListingSkipsStillHoldsItsHost(t *testing.T) {
	s := newSite(t, 20)
	slow := s.Compute.Tasks("shop", "slow")[0].ARN
	skipped := 0
	s.distort = func(input, output any) {
		freeEarly(input, output)
		if in, ok := input.(*ecs.ListTasksInput); ok && in.ContainerInstance == nil {
			out := output.(*ecs.ListTasksOutput)
			if at := slices.Index(out.TaskArns, slow); at >= 0 {
				out.TaskArns, skipped = slices.Delete(out.TaskArns, at, at+1), skipped+1
			}
		}
	}
	s.drain()
	assert.GreaterOrEqual(t, skipped, 2)
}

func TestOneReadThatMissesATaskDoesNotFreeItsHost(t *testing.T) {
	s := newSite(t, 4)
	slow, missed := s.Compute.Tasks("shop", "slow")[0].ARN, 0
	s.distort = func(input, output any) {
		freeEarly(input, output)
		// For three seconds in every half minute, which is less than two reads are apart, no list has the task.
		if out, ok := output.(*ecs.ListTasksOutput); ok && s.Loop.Now().Second()%30 < 3 {
			if at := slices.Index(out.TaskArns, slow); at >= 0 {
				out.TaskArns, missed = slices.Delete(out.TaskArns, at, at+1), missed+1
			}
		}
	}
	s.drain()
	assert.Positive(t, missed)
}

func TestATaskThatIsListedButNotDescribedHoldsItsHost(t *testing.T) {
	s := newSite(t, 20)
	slow, until := s.Compute.Tasks("shop", "slow")[0].ARN, s.Loop.Now().Add(5*time.Minute)
	s.distort = func(input, output any) {
		freeEarly(input, output)
		if out, ok := output.(*ecs.DescribeTasksOutput); ok && s.Loop.Now().Before(until) {
			if at := slices.IndexFunc(out.Tasks, func(task types.Task) bool { return aws.ToString(task.TaskArn) == slow }); at >= 0 {
				out.Tasks, out.Failures = slices.Delete(out.Tasks, at, at+1), append(out.Failures, types.Failure{Arn: &slow, Reason: new("MISSING")})
			}
		}
	}
	s.drain()
	assert.Positive(t, s.pages)
}

func TestAListingThatCannotEndIsGivenUp(t *testing.T) {
	for name, token := range map[string]string{"endless": "0", "refused token": "expired"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, 20)
			s.distort = func(input, output any) {
				if in, ok := input.(*ecs.ListTasksInput); ok && in.ContainerInstance == nil {
					output.(*ecs.ListTasksOutput).NextToken = &token
				}
			}
			s.drain()
			assert.Positive(t, s.pages)
			assert.LessOrEqual(t, s.pages, 20)
		})
	}
}

func TestHostsThatAlwaysReportTasksStillGo(t *testing.T) {
	s := newSite(t, 10)
	s.distort = func(_, output any) {
		if out, ok := output.(*ecs.DescribeContainerInstancesOutput); ok {
			for i := range out.ContainerInstances {
				out.ContainerInstances[i].RemainingResources = nil
			}
		}
	}
	s.drain()
	assert.Zero(t, s.pages)
}

func TestReadsStayUnderHalfOfTheQuota(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 500 hosts to reach the limit")
	}
	s := newSite(t, 500)
	s.distort = freeEarly
	var reads []time.Time
	busiest := 0
	s.Gateway.Observe(func(c *cloud.Call, _ any, _ error) {
		if c.Service == "ecs" && !c.Write {
			reads = append(slices.DeleteFunc(reads, func(at time.Time) bool { return c.At.Sub(at) >= time.Minute }), c.At)
			busiest = max(busiest, len(reads))
		}
	})
	s.drain()
	assert.LessOrEqual(t, busiest, 20*60/2)
	assert.Greater(t, busiest, 400, "the drain must want more than it may have")
}

func TestAHostThatOneReadOfItsGroupLacksIsStillDrainedBeforeItIsUnprotected(t *testing.T) {
	s := newSite(t, 2)
	s.unprotectOnly = true
	s.misread = func(g *group.Live) {
		g.Instances, s.misread = g.Instances[1:], func(*group.Live) {}
	}
	s.drain()
	for _, host := range s.Compute.Hosts("old") {
		assert.Equal(t, "DRAINING", host.Status)
		assert.Zero(t, host.Tasks)
	}
}

func TestATaskThatShowsLateAfterDrainingBeganHoldsItsHost(t *testing.T) {
	s := newSite(t, 1)
	until := s.Loop.Now().Add(awsapi.Settle)
	s.distort = func(input, output any) {
		if !s.Loop.Now().Before(until) {
			return
		}
		freeEarly(input, output)
		switch out := output.(type) {
		case *ecs.ListTasksOutput:
			out.TaskArns, out.NextToken = nil, nil
		case *ecs.DescribeContainerInstancesOutput:
			for i := range out.ContainerInstances {
				out.ContainerInstances[i].RunningTasksCount = 0
			}
		}
	}
	s.drain()
}
