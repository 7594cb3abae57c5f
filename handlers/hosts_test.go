package handlers_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func (a *account) editGroup(name string, in autoscaling.UpdateAutoScalingGroupInput) {
	in.AutoScalingGroupName = &name
	byHand[autoscaling.UpdateAutoScalingGroupOutput](a, &in)
}

// A protected host in a zone that its group has dropped stays. Once it is unprotected, Auto Scaling replaces it.
func TestProtectionIsLiftedFromTheHostsThatRebalancingLaunches(t *testing.T) {
	a := newAccount(t)
	a.editGroup("green", autoscaling.UpdateAutoScalingGroupInput{MinSize: new(int32(2))})
	a.pass(5 * time.Minute)
	a.editGroup("green", autoscaling.UpdateAutoScalingGroupInput{VPCZoneIdentifier: new("subnet-2")})
	a.create("app", provider()).succeeds()

	a.remove("app", provider()).succeeds()
	a.pass(30 * time.Minute)
	require.Len(t, a.Compute.Hosts("green"), 2)
	for _, host := range a.Compute.Hosts("green") {
		assert.False(t, host.Protected, host.InstanceID)
	}
}

func (a *account) suspended(name string) []astypes.SuspendedProcess {
	in := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}
	return byHand[autoscaling.DescribeAutoScalingGroupsOutput](a, in).AutoScalingGroups[0].SuspendedProcesses
}

// A further subnet suspends rebalancing, and the update then finds no host to replace.
func TestAWriteThatLandsLateDoesNotOutliveItsOperation(t *testing.T) {
	a := newAccount(t)
	running := group().with("MinSize: 1")
	a.create("app", running).succeeds()
	a.spoil("SuspendProcesses", 1, cloud.Fault{Kind: cloud.LandLate, Delay: awsapi.CallTimeout - time.Second})

	a.update("app", running, running.with("VPCZoneIdentifier: [subnet-1, subnet-2]")).succeeds()
	a.pass(time.Minute)
	assert.Empty(t, a.suspended("red"))
}

func (a *account) drainByHand(host compute.Host) {
	byHand[ecs.UpdateContainerInstancesStateOutput](a, &ecs.UpdateContainerInstancesStateInput{
		Cluster: &host.Cluster, ContainerInstances: []string{host.ARN}, Status: ecstypes.ContainerInstanceStatusDraining,
	})
	a.pass(time.Minute)
}

func TestAHostThatAPersonDrainedDoesNotHoldUpGrowth(t *testing.T) {
	a := newAccount(t)
	two := group().with("MinSize: 2")
	a.create("app", two).succeeds()
	a.drainByHand(a.Compute.Hosts("red")[0])

	a.update("app", two, two.with("MinSize: 3")).succeeds()
}

func TestAHostThatAPersonDrainedDoesNotHoldUpARollback(t *testing.T) {
	a := newAccount(t)
	two := group().with("MinSize: 2")
	a.create("app", two).succeeds()
	a.drainByHand(a.Compute.Hosts("red")[0])

	a.update("app", two, two.with(nextImage)).untilSays("instances in service")
	a.pass(time.Minute)
	a.update("app", two.with(nextImage), two).succeeds()
}
