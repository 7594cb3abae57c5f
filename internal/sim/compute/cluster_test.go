package compute_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

const invalid = "InvalidParameterException"

func (a *account) describeCluster(include ...ecstypes.ClusterField) ecstypes.Cluster {
	return must(a.ecs.DescribeClusters(a.t.Context(), &ecs.DescribeClustersInput{Clusters: []string{cluster}, Include: include})).Clusters[0]
}

func (a *account) deleteProvider(name string) ecstypes.CapacityProvider {
	return *must(a.ecs.DeleteCapacityProvider(a.t.Context(), &ecs.DeleteCapacityProviderInput{CapacityProvider: &name})).CapacityProvider
}

func TestPutMakesTheClusterBusy(t *testing.T) {
	eitherWay(t, compute.QuirkAttachmentsUpdating, func(t *testing.T, a *account, quirky bool) {
		assert.Nil(t, a.describeCluster("ATTACHMENTS").AttachmentsStatus)
		require.NoError(t, a.put(nil, "FARGATE"))
		assert.Nil(t, a.describeCluster().AttachmentsStatus)
		assert.Equal(t, pick(quirky, "UPDATE_IN_PROGRESS", "UPDATING"), *a.describeCluster("ATTACHMENTS").AttachmentsStatus)
		a.refused(a.put(nil), "UpdateInProgressException", "busy state")
		a.refused(errorOf(a.ecs.DeleteCluster(t.Context(), &ecs.DeleteClusterInput{Cluster: new(cluster)})), "UpdateInProgressException", "busy state")

		a.KeepBusy(cluster, time.Hour)
		a.pass(59 * time.Minute)
		a.refused(a.put(nil), "UpdateInProgressException", "busy state")
		a.pass(time.Minute)
		require.NoError(t, a.put(nil, "FARGATE_SPOT"))
		assert.Equal(t, []string{"FARGATE_SPOT"}, a.Providers(cluster), "a put replaces the whole list")
	})
}

func TestPutRefusals(t *testing.T) {
	a := newAccount(t)
	a.HoldProvider("slow", time.Hour)
	for _, name := range []string{"one", "two", "slow"} {
		a.group(name, 0)
		require.NoError(t, a.provider(name, false))
	}
	twoBases := on("one", "two")
	twoBases[0].Base, twoBases[1].Base = 1, 1

	a.refused(a.put(nil, "nobody"), invalid, "was not found")
	a.refused(a.put(nil, "one", "one"), invalid, "was not found")
	a.refused(a.put(nil, "slow"), invalid, "'slow' is not in an ACTIVE state")
	a.refused(a.put(on("two"), "one"), invalid, "not associated with the cluster")
	a.refused(a.put(on("one", "FARGATE"), "one", "FARGATE"), invalid, "mix of capacity provider types")
	a.refused(a.put(twoBases, "one", "two"), invalid, "base")
	assert.Empty(t, a.Providers(cluster))
	a.pass(time.Hour)
	assert.NoError(t, a.put(nil, "slow"))
}

func TestQuotaCountsProvidersThatAreLeaving(t *testing.T) {
	eitherWay(t, compute.QuirkQuotaAfterRemovals, func(t *testing.T, a *account, quirky bool) {
		var names []string
		for i := range 21 {
			names = append(names, fmt.Sprint("pool", i))
			a.group(names[i], 0)
			require.NoError(t, a.provider(names[i], false))
		}
		a.refused(a.put(nil, names...), invalid, "maximum number of capacity providers")
		require.NoError(t, a.put(nil, names[:20]...))
		a.settle()
		assert.Equal(t, pick(quirky, invalid, ""), cloud.Code(a.put(nil, names[1:]...)))
	})
}

func TestServiceHoldsItsProviderUntilInactive(t *testing.T) {
	a := newAccount(t)
	var deleted []string
	a.OnServiceDeleted(func(cluster, service string) { deleted = append(deleted, cluster+"/"+service) })
	a.pool("pool", 0, false)
	a.service("web", 0, using("pool"))
	a.refused(a.put(nil), "ResourceInUseException", "The specified capacity provider is in use and cannot be removed.")

	a.ok(a.ecs.DeleteService(t.Context(), &ecs.DeleteServiceInput{Cluster: new(cluster), Service: new("web")}))
	assert.Empty(t, must(a.ecs.ListServices(t.Context(), &ecs.ListServicesInput{Cluster: new(cluster)})).ServiceArns)
	a.refused(a.put(nil), "ResourceInUseException", "in use")
	a.settle()
	assert.NoError(t, a.put(nil))
	assert.Equal(t, []string{"main/web"}, deleted)
	a.refused(a.update("web", ecs.UpdateServiceInput{}), "ServiceNotActiveException", "not ACTIVE")
}

func TestWhatElseHoldsAProvider(t *testing.T) {
	eitherWay(t, compute.QuirkSupersededDoesNotBlock, func(t *testing.T, a *account, quirky bool) {
		a.pool("old", 0, false)
		a.pool("new", 0, false)
		a.service("web", 0, using("old"))
		require.NoError(t, a.update("web", ecs.UpdateServiceInput{CapacityProviderStrategy: on("new"), ForceNewDeployment: true}))
		assert.Equal(t, pick(quirky, "ResourceInUseException", ""), cloud.Code(a.put(nil, "new")))
	})
	eitherWay(t, compute.QuirkHostsBlockRemoval, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 1, false)
		a.service("web", 1)
		assert.Equal(t, pick(quirky, "", "ResourceInUseException"), cloud.Code(a.put(nil)))
	})
}

func TestProviderCreationRules(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0, unprotected)
	a.refused(a.provider("Fargate-pool", false), "ClientException", "name is invalid")
	a.refused(a.provider("nobody", false), "ClientException", "group does not exist")
	a.refused(a.provider("pool", true), "ClientException", "must have instance protection")
	require.NoError(t, a.provider("pool", false))
	a.refused(a.provider("pool", false), "ClientException", "already exists")
	a.refused(errorOf(a.ecs.CreateCapacityProvider(t.Context(), &ecs.CreateCapacityProviderInput{
		Name: new("second"), AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProvider{AutoScalingGroupArn: a.describeGroup("pool").AutoScalingGroupARN},
	})), "ClientException", "already being used by another capacity provider")

	got := a.describeProvider("pool").AutoScalingGroupProvider
	assert.Equal(t, a.describeGroup("pool").AutoScalingGroupARN, got.AutoScalingGroupArn)
	assert.EqualValues(t, 300, *got.ManagedScaling.InstanceWarmupPeriod)
	assert.EqualValues(t, "ENABLED", got.ManagedDraining)
	assert.Equal(t, "AmazonECSManaged", *a.describeGroup("pool").Tags[0].Key)

	unknown := must(a.ecs.DescribeCapacityProviders(t.Context(), &ecs.DescribeCapacityProvidersInput{CapacityProviders: []string{"nobody"}}))
	assert.Contains(t, *unknown.Failures[0].Reason, "does not exist")
}

func TestDeletingAnAttachedProviderFailsInSilence(t *testing.T) {
	eitherWay(t, compute.QuirkGroupFreedLate, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 1, false)
		failed := a.deleteProvider("pool")
		assert.EqualValues(t, "ACTIVE", failed.Status)
		assert.EqualValues(t, "DELETE_FAILED", failed.UpdateStatus)
		assert.Contains(t, *failed.UpdateStatusReason, "associated with cluster: main")

		require.NoError(t, a.put(nil))
		a.settle()
		assert.EqualValues(t, "ACTIVE", a.describeProvider("pool").Status, "a failed delete does not resume")
		assert.EqualValues(t, "DEPROVISIONING", a.deleteProvider("pool").Status)
		a.pass(time.Minute)
		assert.EqualValues(t, "INACTIVE", a.describeProvider("pool").Status)
		assert.True(t, a.Hosts("pool")[0].Protected)
		assert.Equal(t, pick(quirky, "", "ClientException"), cloud.Code(a.provider("pool", false)))
	})
}

func TestProviderUpdateIsAsynchronous(t *testing.T) {
	eitherWay(t, compute.QuirkScalingMembersKept, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 0, false)
		shown := func() int32 {
			return *a.describeProvider("pool").AutoScalingGroupProvider.ManagedScaling.TargetCapacity
		}
		update := func(scaling ecstypes.ManagedScaling) *ecstypes.ManagedScaling {
			before := shown()
			out := must(a.ecs.UpdateCapacityProvider(t.Context(), &ecs.UpdateCapacityProviderInput{
				Name: new("pool"), AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProviderUpdate{ManagedScaling: &scaling},
			}))
			assert.Equal(t, before, shown(), "reads are old")
			a.refused(a.put(nil, "pool"), "UpdateInProgressException", "busy")
			a.pass(time.Minute)
			return out.CapacityProvider.AutoScalingGroupProvider.ManagedScaling
		}
		assert.EqualValues(t, 80, *update(ecstypes.ManagedScaling{TargetCapacity: new(int32(80))}).TargetCapacity, "the reply is new")

		a.FailProviderUpdate("pool", "internal error")
		update(ecstypes.ManagedScaling{TargetCapacity: new(int32(50))})
		assert.EqualValues(t, "UPDATE_FAILED", a.describeProvider("pool").UpdateStatus)
		assert.EqualValues(t, 80, shown())
		update(ecstypes.ManagedScaling{Status: "ENABLED"})
		assert.EqualValues(t, pick(quirky, 100, 80), shown())
		assert.Len(t, a.describeCluster("ATTACHMENTS").Attachments, 2)
	})
}

func (a *account) managedInstances(name string) {
	a.ok(a.ecs.CreateCapacityProvider(a.t.Context(), &ecs.CreateCapacityProviderInput{
		Name: &name, Cluster: new(cluster), ManagedInstancesProvider: &ecstypes.CreateManagedInstancesProviderConfiguration{
			InfrastructureRoleArn: new("role"), InstanceLaunchTemplate: &ecstypes.InstanceLaunchTemplate{
				Ec2InstanceProfileArn: new("profile"), NetworkConfiguration: &ecstypes.ManagedInstancesNetworkConfiguration{},
			},
		},
	}))
}

func TestManagedInstancesProviderStaysInTheList(t *testing.T) {
	eitherWay(t, compute.QuirkManagedInstancesNotListable, func(t *testing.T, a *account, quirky bool) {
		a.managedInstances("managed")
		require.NoError(t, a.put(nil, "FARGATE"))
		a.settle()
		assert.Equal(t, []string{"FARGATE", "managed"}, a.Providers(cluster))
		assert.Equal(t, pick(quirky, "", invalid), cloud.Code(a.put(nil, "FARGATE", "managed")))
		a.deleteProvider("managed")
		a.settle()
		assert.Equal(t, []string{"FARGATE"}, a.Providers(cluster))
	})
}

func TestClusterDeletion(t *testing.T) {
	a := newAccount(t)
	remove := func() error {
		return errorOf(a.ecs.DeleteCluster(t.Context(), &ecs.DeleteClusterInput{Cluster: new(cluster)}))
	}
	a.pool("pool", 1, false)
	a.refused(remove(), "ClusterContainsContainerInstancesException", "Container Instances")
	require.NoError(t, a.terminate(a.Hosts("pool")[0].InstanceID, true))
	a.settle()
	require.NoError(t, remove())
	assert.Equal(t, "INACTIVE", *a.describeCluster().Status)
	a.refused(a.put(nil), "ClientException", "Cluster was not ACTIVE.")
	assert.EqualValues(t, "DEPROVISIONING", a.deleteProvider("pool").Status, "the cluster took its association with it")
}

func TestTagsOfAProvider(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, false)
	a.actAs(cloud.Principal{Name: "handler", Product: true})
	arn := a.describeProvider("pool").CapacityProviderArn
	tag := func(key, value string) error {
		return errorOf(a.ecs.TagResource(t.Context(), &ecs.TagResourceInput{ResourceArn: arn, Tags: []ecstypes.Tag{{Key: &key, Value: &value}}}))
	}
	require.NoError(t, tag("team", "a"))
	require.NoError(t, tag("team", "b"))
	require.NoError(t, tag("stage", "test"))
	a.refused(tag("aws:cloudformation:stack-id", "x"), invalid, "reserved")
	a.ok(a.ecs.UntagResource(t.Context(), &ecs.UntagResourceInput{ResourceArn: arn, TagKeys: []string{"stage"}}))

	in := &ecs.DescribeCapacityProvidersInput{CapacityProviders: []string{"pool"}, Include: []ecstypes.CapacityProviderField{"TAGS"}}
	assert.Equal(t, []ecstypes.Tag{{Key: new("team"), Value: new("b")}}, must(a.ecs.DescribeCapacityProviders(t.Context(), in)).CapacityProviders[0].Tags)
	assert.Empty(t, a.describeProvider("pool").Tags, "tags need include")
}
