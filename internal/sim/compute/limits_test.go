package compute_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/limit"
)

const huge = int32(2_000_000_000)

func unbounded(in *groupInput) { in.MaxSize = new(huge) }

func (a *account) lastActivity(group string) string {
	return *must(a.as.DescribeScalingActivities(a.t.Context(), &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &group})).Activities[0].StatusMessage
}

// addGroup and addService take no time, so that nothing is launched.
func (a *account) addGroup(name string, size int32) error {
	return errorOf(cloud.Do[autoscaling.CreateAutoScalingGroupOutput](a.gw, cloud.Admin(), &groupInput{
		AutoScalingGroupName: &name, MinSize: &size, MaxSize: &size, VPCZoneIdentifier: new("subnet-a"),
		LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("pool")},
	}))
}

func (a *account) addService(name string, count int32) error {
	return errorOf(cloud.Do[ecs.CreateServiceOutput](a.gw, cloud.Admin(),
		&serviceInput{Cluster: new(cluster), ServiceName: &name, TaskDefinition: new("web"), DesiredCount: &count}))
}

func TestEveryWayToAHugeGroupIsRefusedButAHugeMaximumIsNot(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 1, unbounded)
	ctx, name, soon := t.Context(), new("pool"), new(a.gw.Loop.Now().Add(time.Minute))

	for _, err := range []error{
		a.addGroup("other", huge),
		errorOf(a.as.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: name, MinSize: new(huge)})),
		errorOf(a.as.SetDesiredCapacity(ctx, &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: name, DesiredCapacity: new(huge)})),
		errorOf(a.as.PutScheduledUpdateGroupAction(ctx, &autoscaling.PutScheduledUpdateGroupActionInput{
			AutoScalingGroupName: name, ScheduledActionName: name, StartTime: soon, DesiredCapacity: new(huge),
		})),
	} {
		a.refused(err, "LimitExceeded", "limit of 20000 hosts in a group")
	}
	for _, pool := range []autoscaling.PutWarmPoolInput{{}, {MaxGroupPreparedCapacity: new(huge)}, {MinSize: new(huge), MaxGroupPreparedCapacity: new(int32(1))}} {
		pool.AutoScalingGroupName = name
		a.refused(errorOf(a.as.PutWarmPool(ctx, &pool)), "LimitExceeded", "limit of 20000 hosts that a warm pool prepares")
	}
	a.settle()

	assert.Equal(t, 1, a.Launched())
}

func TestAWarmPoolCannotBeGrownThroughItsGroupsMaximum(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0)
	ctx, name := t.Context(), new("pool")
	a.ok(a.as.PutWarmPool(ctx, &autoscaling.PutWarmPoolInput{AutoScalingGroupName: name}))

	a.refused(errorOf(a.as.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: name, MaxSize: new(huge)})),
		"LimitExceeded", "warm pool")
	a.ok(a.as.PutScheduledUpdateGroupAction(ctx, &autoscaling.PutScheduledUpdateGroupActionInput{
		AutoScalingGroupName: name, ScheduledActionName: name, StartTime: new(a.gw.Loop.Now().Add(5 * time.Minute)), MaxSize: new(huge),
	}))
	a.settle()

	assert.Contains(t, a.lastActivity("pool"), "limit of 20000 hosts that a warm pool prepares")
	assert.Equal(t, 10, a.Launched())
}

func TestManagedScalingStopsAtTheLimit(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0, unbounded)
	a.ok(a.ecs.CreateCapacityProvider(t.Context(), &ecs.CreateCapacityProviderInput{
		Name: new("pool"), AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProvider{
			AutoScalingGroupArn: new("pool"),
			ManagedScaling:      &ecstypes.ManagedScaling{Status: "ENABLED", TargetCapacity: new(int32(1)), MinimumScalingStepSize: new(int32(10000))},
		},
	}))
	require.NoError(t, a.put(nil, "pool"))

	a.service("web", 1, using("pool"))

	assert.Contains(t, a.lastActivity("pool"), "1000000 is beyond the simulator's limit of 20000 hosts in a group")
	assert.Zero(t, a.Launched())
}

func TestTheAccountsHostsAreLimitedInAll(t *testing.T) {
	a := newAccount(t)
	a.template("pool", "")
	require.NoError(t, a.addGroup("a", 20_000))
	require.NoError(t, a.addGroup("b", 20_000))

	a.refused(a.addGroup("c", 10_001), "LimitExceeded", "limit of 50000 hosts in the account")
	assert.NoError(t, a.addGroup("c", 10_000))
}

func TestTasksAreLimitedInAServiceAndInTheAccount(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 1)
	a.define("web")
	a.settle()
	a.refused(a.addService("web", huge), "InvalidParameterException", "limit of 5000 tasks in a service")
	for i := range limit.AccountTasks.Most / limit.ServiceTasks.Most {
		require.NoError(t, a.addService(fmt.Sprint("web", i), int32(limit.ServiceTasks.Most)))
	}
	run := func() error {
		return errorOf(cloud.Do[ecs.RunTaskOutput](a.gw, cloud.Admin(), &ecs.RunTaskInput{Cluster: new(cluster), TaskDefinition: new("web")}))
	}
	resize := func(count int32) error {
		return errorOf(cloud.Do[ecs.UpdateServiceOutput](a.gw, cloud.Admin(), &ecs.UpdateServiceInput{Cluster: new(cluster), Service: new("web0"), DesiredCount: &count}))
	}
	const code, full = "LimitExceededException", "limit of 250000 tasks in the account"

	a.refused(a.addService("more", 1), code, full)
	a.refused(run(), code, full)
	require.NoError(t, resize(4999))
	require.NoError(t, run())
	a.refused(resize(5000), code, full)
	a.ok(cloud.Do[ecs.CreateServiceOutput](a.gw, cloud.Admin(),
		&serviceInput{Cluster: new(cluster), ServiceName: new("agent"), TaskDefinition: new("web"), SchedulingStrategy: "DAEMON"}))
	a.pass(a.Latencies().Scheduler)
	assert.Contains(t, *a.describeService("agent").Events[0].Message, full)
	a.ok(a.ecs.DeleteService(t.Context(), &ecs.DeleteServiceInput{Cluster: new(cluster), Service: new("web1"), Force: new(true)}))
	assert.NoError(t, a.addService("more", 4000))
}

func TestAClustersServicesAreLimited(t *testing.T) {
	a := newAccount(t)
	a.define("web")
	for i := range limit.ClusterServices.Most {
		require.NoError(t, a.addService(fmt.Sprint("web", i), 0))
	}

	a.refused(a.addService("more", 0), "LimitExceededException", "limit of 5000 services in a cluster")
}

// BenchmarkGrowth starts ten tasks a host, and drains every host onto a new one. Between the two sizes, time and memory
// should grow about fourfold.
func BenchmarkGrowth(b *testing.B) {
	for _, size := range []struct{ hosts, services int32 }{{1250, 10}, {5000, 10}, {1250, 1250}, {5000, 5000}} {
		b.Run(fmt.Sprintf("hosts=%d/services=%d", size.hosts, size.services), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				a := newAccount(b)
				a.gw.SkipWire, a.gw.Latency = true, func(string, string) time.Duration { return 0 }
				a.actAs(cloud.Admin())
				a.group("old", size.hosts)
				a.define("web", func(in *definitionInput) { in.ContainerDefinitions[0].Cpu = 200 })
				a.settle()
				for i := range size.services {
					require.NoError(b, a.addService(fmt.Sprint("web", i), 10*size.hosts/size.services))
				}
				a.settle()
				a.group("new", size.hosts)
				a.settle()
				a.drain(a.Hosts("old")...)
				a.settle()
				require.EqualValues(b, 10*size.hosts, a.Stats().TaskMoves)
			}
		})
	}
}
