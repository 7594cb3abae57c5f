package fleet_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// stopFirst lets ECS stop web's tasks before their replacements run, and ends the service slow.
func (s *site) stopFirst() {
	do[ecs.UpdateServiceOutput](s, &ecs.UpdateServiceInput{Cluster: new("shop"), Service: new("slow"), DesiredCount: new(int32(0))})
	do[ecs.UpdateServiceOutput](s, &ecs.UpdateServiceInput{
		Cluster: new("shop"), Service: new("web"),
		DeploymentConfiguration: &types.DeploymentConfiguration{MinimumHealthyPercent: new(int32(0)), MaximumPercent: new(int32(200))},
	})
	s.Loop.Wait(nil, 15*time.Minute)
}

func (s *site) shrinkNew(size int32) {
	do[autoscaling.UpdateAutoScalingGroupOutput](s, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: new("new"), DesiredCapacity: &size})
	s.Loop.Wait(nil, 5*time.Minute)
}

// failsInTime checks that the drain fails with all of its hosts still there.
func (s *site) failsInTime(words string) {
	s.Compute.ResetStats()
	failure := s.tryDrain()
	require.NotNil(s.t, failure)
	assert.Contains(s.t, failure.Message, words)
	assert.Zero(s.t, s.Compute.Stats().Terminations)
}

func TestAStaleReadHidesNoTaskThatFailsAtTheEndOfStableSeconds(t *testing.T) {
	for _, start := range []time.Duration{30 * time.Second, 90 * time.Second} {
		t.Run(start.String(), func(t *testing.T) {
			s := newSite(t, 2)
			s.stopFirst()
			s.Compute.SetFamily("web", compute.Family{StartTime: start, RunTime: 59 * time.Second})
			running := s.Loop.Now().Add(start + 30*time.Second)
			s.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
				if c.Operation == "DescribeServices" && c.At.After(running) {
					return cloud.Fault{Kind: cloud.StaleRead}
				}
				return cloud.Fault{}
			})
			s.failsInTime("soon after their start")
		})
	}
}

func TestAServiceThatIsFoundWhileItsTasksStartMustGetThemAllBack(t *testing.T) {
	s := newSite(t, 4)
	s.stopFirst()
	s.shrinkNew(1)
	s.Compute.SetFamily("web", compute.Family{StartTime: 2 * time.Minute})
	s.failsInTime("of 40 tasks")
}

func TestAListingKeepsAHostThatWasGivenTasksJustBeforeItsDrain(t *testing.T) {
	s := newSite(t, 10)
	s.stopFirst()
	s.shrinkNew(1)
	s.distort = func(_, output any) {
		if out, ok := output.(*ecs.DescribeContainerInstancesOutput); ok {
			for i, host := range out.ContainerInstances {
				if *host.Status == "ACTIVE" {
					out.ContainerInstances[i].RunningTasksCount = 0
				}
			}
		}
	}
	s.failsInTime("without the drained hosts")
}
