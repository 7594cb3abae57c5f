package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// traffic is the handlers' calls since it was asked for.
type traffic struct {
	calls, errors map[string]int
	reads         map[cloud.Bucket][]time.Time
}

func (w *World) watchTraffic() *traffic {
	seen := &traffic{map[string]int{}, map[string]int{}, map[cloud.Bucket][]time.Time{}}
	w.Gateway.Observe(func(c *cloud.Call, _ any, err error) {
		if !c.Principal.Product || w.phase != Operations {
			return
		}
		if seen.calls[c.Operation]++; err != nil {
			seen.errors[c.Operation]++
		}
		if bucket := cloud.BucketOf(c.Service, c.Operation); c.Service == "ecs" {
			seen.reads[bucket] = append(seen.reads[bucket], c.At)
		}
	})
	return seen
}

func (seen *traffic) errorReplies() (n int) {
	for _, count := range seen.errors {
		n += count
	}
	return n
}

func (seen *traffic) quotaShare() (share float64) {
	for bucket, times := range seen.reads {
		first := 0
		for last, at := range times {
			for at.Sub(times[first]) >= time.Minute {
				first++
			}
			share = max(share, float64(last-first+1)/(60*bucket.Refill))
		}
	}
	return share
}

// addIdleServices makes services of no stack, which want no task.
func (w *World) addIdleServices(n int, provider string) {
	made := byHand[ecs.RegisterTaskDefinitionOutput](w, &ecs.RegisterTaskDefinitionInput{
		Family: new("idle"), Memory: new("64"), ContainerDefinitions: []ecstypes.ContainerDefinition{{Name: new("idle"), Image: new("idle:1")}},
	})
	w.Cleanup(func() {
		byHand[ecs.DeregisterTaskDefinitionOutput](w, &ecs.DeregisterTaskDefinitionInput{TaskDefinition: made.TaskDefinition.TaskDefinitionArn})
	})
	for i := range n {
		in := &ecs.CreateServiceInput{
			Cluster: new(shop), ServiceName: new(fmt.Sprint("idle", provider, i)), TaskDefinition: new("idle"), DesiredCount: new(int32(0)), LaunchType: ecstypes.LaunchTypeEc2,
		}
		if provider != "" {
			in.LaunchType, in.CapacityProviderStrategy = "", items(only(provider))
		}
		byHand[ecs.CreateServiceOutput](w, in)
		w.Cleanup(func() {
			byHand[ecs.DeleteServiceOutput](w, &ecs.DeleteServiceInput{Cluster: in.Cluster, Service: in.ServiceName})
		})
	}
	w.Pass(3 * time.Minute)
}

func (w *World) createPools(n int, of func(name string) Template) (names []string) {
	w.Create("platform", cluster())
	var ops []*stack.Operation
	for i := range n {
		names = append(names, fmt.Sprintf("pool%02d", i))
		ops = append(ops, w.StartCreate(names[i], of(names[i])))
	}
	w.completeAll(ops)
	return names
}

func (w *World) deleteAll(names []string) {
	var ops []*stack.Operation
	for _, name := range names {
		ops = append(ops, w.Runner.StartDelete(name))
	}
	w.completeAll(ops)
}

func TestTwentyPoolsShareHalfOfTheQuota(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		names := w.createPools(20, func(name string) Template { return capacity(name, 1) })
		w.Begin()
		seen := w.watchTraffic()
		var ops []*stack.Operation
		for _, name := range names {
			ops = append(ops, w.StartUpdate(name, capacity(name, 1).withImage("ami-2")))
		}
		w.completeAll(ops)
		w.deleteAll(names)
		assert.LessOrEqual(t, seen.quotaShare(), 0.5)
		assert.Less(t, seen.errorReplies(), 200, seen.errors)
	})
}

func TestManyServicesMoveOnceEach(t *testing.T) {
	const services = 200
	for name, fault := range map[string]cloud.Fault{"clean": {}, "lost reply": {Kind: cloud.LoseReply}, "killed": {Kind: cloud.KillAfter}, "throttled": {Kind: cloud.Throttle}} {
		t.Run(name, func(t *testing.T) {
			play(t, Allowance{}, func(t T, w *World) {
				w.Create("platform", join(cluster(), capacity("Blue", 0)))
				w.addIdleServices(services, "blue")
				w.Begin()
				seen, calls := w.watchTraffic(), 0
				w.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
					if c.Operation == "UpdateService" {
						if calls++; calls%70 == 0 {
							return fault
						}
					}
					return cloud.Fault{}
				})
				w.Update("platform", join(cluster(), capacity("Blue", 0).Set("Blue", "AutoScalingGroupName: green")))
				assert.Equal(t, []string{"green"}, w.providers())
				assert.Equal(t, services, w.Compute.Stats().Deployments)
				assert.LessOrEqual(t, seen.quotaShare(), 0.55)
			})
		})
	}
}

func TestProvidersThatLeaveALargeClusterTogetherShareTheirScans(t *testing.T) {
	const services, callsPerScan = 200, 20
	play(t, Allowance{}, func(t T, w *World) {
		names := w.createPools(10, func(name string) Template { return pool(name, 0) })
		w.addIdleServices(services, "")
		w.addIdleServices(1, names[0])
		w.Begin()
		seen := w.watchTraffic()
		w.deleteAll(names[2:])
		assert.Less(t, seen.calls["DescribeServices"], 4*callsPerScan)

		unused := w.Runner.StartDelete(names[1])
		used := w.Runner.StartDelete(names[0])
		w.Completes(w.Wait(unused))
		w.Fails(w.Wait(used), stack.DeleteFailed, "idlepool000")
	})
}
