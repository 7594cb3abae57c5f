package scenario

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestRenameIsRefusedWhileAnotherStackOwnsAnAssociation(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		platform := join(cluster(), group("Hosts", 0))
		w.Create("platform", platform.With(provider("Provider", "blue", "Hosts")))
		w.Create("team", association("Blue", "blue"))

		w.Begin()
		w.Fails(w.TryUpdate("platform", platform.With(provider("Provider", "green", "Hosts"))), stack.UpdateRollbackComplete, "blue", "team")
		assert.Empty(t, w.Writes())
		assert.Equal(t, []string{"blue"}, w.providers())
	})
}

func TestRollbackReturnsToTheCopyOfTheDefaultThatTheServiceHad(t *testing.T) {
	play(t, movedService(), func(t T, w *World) {
		pools := join(cluster(), pool("Blue", 2), pool("Green", 0))
		w.Create("platform", pools.Set("Blue", "DefaultStrategy: {Weight: 1}"))
		w.Create("app", serviceOn("Web", 2, "blue"))
		follower := strategy("blue").Set("Strategy", "CapacityProviderStrategy: null, UseClusterDefault: true, TimeoutMinutes: 10")
		w.Create("move", follower)
		w.Update("platform", pools.Set("Green", "DefaultStrategy: {Weight: 1}"))

		w.Begin()
		w.Fails(w.TryUpdate("move", follower.Set("Strategy", "TimeoutMinutes: 11")), stack.UpdateRollbackComplete, "web")
		assert.Equal(t, only("blue"), w.service("web").Strategy)
	})
}

func TestAdoptionKeepsAHookThatHasMoreThanTheTemplateSays(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		platform := join(cluster(), nativeGroup("Hosts", 0))
		w.Create("platform", platform)
		w.offer("platform", platform, "Hosts")
		byHand[autoscaling.PutLifecycleHookOutput](w, &autoscaling.PutLifecycleHookInput{
			AutoScalingGroupName: new("hosts"), LifecycleHookName: new("flush"), NotificationMetadata: new("theirs"),
			LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING"),
		})

		w.Begin()
		w.Create("team", resources(`
Hosts:
  Type: Org::ECS::AutoScalingGroup
  Properties:
    AutoScalingGroupName: hosts
    AdoptExisting: true
    Cluster: shop
    MinSize: 0
    MaxSize: 10
    VPCZoneIdentifier: [subnet-a]
    LaunchTemplate: {LaunchTemplateId: %s, Version: "1"}
    LifecycleHookSpecificationList:
      - {LifecycleHookName: flush, LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING"}`,
			*w.describeGroup("hosts").LaunchTemplate.LaunchTemplateId))
		assert.Zero(t, w.Writes()["autoscaling:DeleteLifecycleHook"])
	})
}

func TestARenameAndItsRollbackKeepTheTagThatNewHostsNeed(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		require.NoError(t, w.Gateway.SetQuirk(compute.QuirkManagedTagRemoved, true))
		require.NoError(t, w.Gateway.SetQuirk(compute.QuirkManagedTagStaysPut, true))
		base := join(cluster(), group("Hosts", 0), provider("Provider", "blue", "Hosts"))
		w.Create("shop", base)
		propagates := func() bool {
			out := byHand[autoscaling.DescribeAutoScalingGroupsOutput](w, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{"hosts"}})
			return slices.ContainsFunc(out.AutoScalingGroups[0].Tags, func(tag astypes.TagDescription) bool {
				return *tag.Key == managedTag && *tag.PropagateAtLaunch
			})
		}

		w.Begin()
		w.Gateway.Intercept(func(c *cloud.Call) (fault cloud.Fault) {
			if c.Operation == "DescribeAutoScalingGroups" {
				fault.Kind = cloud.StaleRead
			}
			return fault
		})
		w.Update("shop", base.Set("Provider", "Name: green"))
		assert.True(t, propagates(), "after the rename")
		w.failLater("shop", base.Set("Provider", "Name: red"), "Provider")
		assert.True(t, propagates(), "after the rollback")
	})
}
