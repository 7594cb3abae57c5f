package compute_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
)

func (a *account) scaleService(name string, count int32) {
	a.t.Helper()
	require.NoError(a.t, a.update(name, ecs.UpdateServiceInput{DesiredCount: &count}))
}

func (a *account) desired(group string) int {
	sizes, _ := a.Sizes(group)
	return sizes.Desired
}

func TestManagedScalingFollowsTheLoad(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, true)
	a.service("web", 1, using("pool"))
	assert.Equal(t, []int{1, 0}, a.load("pool"), "from zero it launches two")
	assert.Equal(t, []bool{true, false}, []bool{a.Hosts("pool")[0].Protected, a.Hosts("pool")[1].Protected})

	a.scaleService("web", 20)
	a.pass(30 * time.Second)
	assert.Equal(t, "PROVISIONING", a.Tasks(cluster, "web")[19].LastStatus)
	a.pass(time.Hour)
	assert.Equal(t, []int{4, 4, 4, 4, 4}, a.load("pool"))

	a.scaleService("web", 1)
	a.pass(15 * time.Minute)
	assert.Len(t, a.Hosts("pool"), 5)
	a.settle()
	assert.Equal(t, []int{1}, a.load("pool"))
	assert.Zero(t, a.Stats().TasksKilled+a.Stats().TaskMoves)
}

func TestTargetCapacityKeepsSpareHosts(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, true)
	a.service("web", 8, using("pool"))
	a.ok(a.ecs.UpdateCapacityProvider(t.Context(), &ecs.UpdateCapacityProviderInput{
		Name: new("pool"), AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProviderUpdate{
			ManagedScaling: &ecstypes.ManagedScaling{Status: "ENABLED", TargetCapacity: new(int32(50))},
		},
	}))
	a.pass(24 * time.Hour)
	assert.Equal(t, []int{4, 4, 0, 0}, a.load("pool"))
	assert.Equal(t, 4, a.Stats().Launches, "it comes to rest")
}

func TestPolicyUndoesAManualSurgeUnlessSuspended(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, true)
	a.service("web", 8, using("pool"))
	a.suspend("pool", "AlarmNotification")
	a.resize("pool", 4)
	a.pass(time.Hour)
	assert.Equal(t, 4, a.desired("pool"))
	a.resume("pool")
	a.pass(2 * time.Minute)
	assert.Equal(t, 2, a.desired("pool"), "the alarm was in breach all along")
}

func TestUntaggedInstancesNeverScaleIn(t *testing.T) {
	eitherWay(t, compute.QuirkEarlyHostsNamed, func(t *testing.T, a *account, quirky bool) {
		a.group("pool", 2)
		a.settle()
		require.NoError(t, a.provider("pool", true))
		require.NoError(t, a.put(nil, "pool"))
		a.pass(time.Hour)
		assert.Zero(t, a.desired("pool"))
		require.Len(t, a.Hosts("pool"), 2)
		assert.Equal(t, quirky, a.describeHost(a.Hosts("pool")[0]).CapacityProviderName != nil)

		a.ok(a.ec2.CreateTags(t.Context(), &ec2.CreateTagsInput{
			Resources: []string{a.Hosts("pool")[0].InstanceID}, Tags: []ec2types.Tag{{Key: new("AmazonECSManaged")}},
		}))
		a.settle()
		assert.Len(t, a.Hosts("pool"), 1)
	})
}

func TestECSLeavesAGroupWithoutItsTagAlone(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, true)
	a.ok(a.as.DeleteTags(t.Context(), &autoscaling.DeleteTagsInput{Tags: []astypes.Tag{
		{Key: new("AmazonECSManaged"), ResourceId: new("pool"), ResourceType: new("auto-scaling-group")},
	}}))
	a.service("web", 1, using("pool"))
	assert.Empty(t, a.Hosts("pool"))
}

func TestProtectionThatIsNeverLifted(t *testing.T) {
	a := newAccount(t)
	a.StickProtection("pool")
	a.pool("pool", 1, true)
	a.pass(time.Hour)
	assert.Zero(t, a.desired("pool"))
	assert.Len(t, a.Hosts("pool"), 1)
}

func TestLaunchTypeTasksAreNotCountedButStayProtected(t *testing.T) {
	eitherWay(t, compute.QuirkLaunchTypeTasksCounted, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 1, true)
		a.service("web", 1)
		a.pass(time.Hour)
		assert.Equal(t, pick(quirky, 0, 1), a.desired("pool"))
		assert.Equal(t, []int{1}, a.load("pool"))
	})
}

func TestManagedDrainingOutlastsItsHeartbeat(t *testing.T) {
	a := newAccount(t)
	a.SetFamily("web", compute.Family{StopTime: 3 * time.Hour})
	a.pool("pool", 2, false)
	a.service("web", 2)
	require.NoError(t, a.terminate(a.Hosts("pool")[0].InstanceID, true))
	a.pass(3 * time.Hour)
	assert.Equal(t, []string{"Terminating:Wait", "DRAINING"}, []string{a.Hosts("pool")[0].Lifecycle, a.Hosts("pool")[0].Status})
	a.settle()
	assert.Equal(t, []int{2}, a.load("pool"))
	assert.Zero(t, a.Stats().TasksKilled)
}

func TestManagedDrainingEndsWithTheAssociation(t *testing.T) {
	eitherWay(t, compute.QuirkHookLastsWithProvider, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 2, false)
		a.service("web", 2)
		require.NoError(t, a.put(nil))
		a.settle()
		require.NoError(t, a.terminate(a.Hosts("pool")[0].InstanceID, true))
		a.settle()
		assert.Equal(t, pick(quirky, 1, 0), a.Stats().TasksKilled)
	})
}

func TestForcedDeleteSkipsManagedDraining(t *testing.T) {
	eitherWay(t, compute.QuirkForceDeleteRunsHooks, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 1, false)
		a.service("web", 2)
		require.NoError(t, a.deleteGroup("pool", true))
		a.settle()
		assert.Len(t, a.Groups(), pick(quirky, 0, 1))
		a.pass(time.Hour)
		assert.Empty(t, a.Groups())
		assert.Equal(t, 2, a.Stats().TasksKilled)
	})
}

func TestProviderKeepsPointingAtADeletedGroup(t *testing.T) {
	eitherWay(t, compute.QuirkProviderFollowsName, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 0, false)
		require.NoError(t, a.deleteGroup("pool", false))
		a.settle()
		a.group("pool", 0)
		assert.Equal(t, quirky, *a.describeGroup("pool").AutoScalingGroupARN == *a.describeProvider("pool").AutoScalingGroupProvider.AutoScalingGroupArn)
	})
}
