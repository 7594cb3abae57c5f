package history

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// misbehave makes a call in this project's name.
func misbehave[Out, In any](w *world, in *In) {
	must(cloud.Do[Out](w.Gateway, cloud.Principal{Name: "careless", Product: true}, in))
}

func busiest(w *world) compute.Host {
	return slices.MaxFunc(w.Compute.Hosts("ant-1"), func(a, b compute.Host) int { return a.Tasks - b.Tasks })
}

func resizeCarelessly(w *world, name string, minimum, maximum int32) {
	misbehave[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: &name, MinSize: &minimum, MaxSize: &maximum,
	})
}

type misdeed struct {
	rule Rule
	do   func(*world)
}

func misdeeds() map[string]misdeed {
	return map[string]misdeed{
		"terminating a busy host": {NoHarm, func(w *world) {
			misbehave[autoscaling.TerminateInstanceInAutoScalingGroupOutput](w, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
				AutoScalingGroupName: new("ant-1"), InstanceIds: []string{busiest(w).InstanceID}, ShouldDecrementDesiredCapacity: new(false),
			})
		}},
		"terminating a busy host that a hook holds": {DrainedFirst, func(w *world) {
			misbehave[autoscaling.PutLifecycleHookOutput](w, &autoscaling.PutLifecycleHookInput{
				AutoScalingGroupName: new("ant-1"), LifecycleHookName: new("wait"), LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING"),
			})
			misdeeds()["terminating a busy host"].do(w)
		}},
		"writing a size below the hosts": {NoHarm, func(w *world) {
			misbehave[autoscaling.SetInstanceProtectionOutput](w, &autoscaling.SetInstanceProtectionInput{
				AutoScalingGroupName: new("ant-1"), InstanceIds: []string{busiest(w).InstanceID}, ProtectedFromScaleIn: new(false),
			})
			resizeCarelessly(w, "ant-1", 0, 0)
		}},
		"resizing a foreign group": {NothingForeign, func(w *world) { resizeCarelessly(w, foreign, 1, 2) }},
		"dropping default entries": {NoAssociationLost, func(w *world) {
			misbehave[ecs.PutClusterCapacityProvidersOutput](w, &ecs.PutClusterCapacityProvidersInput{
				Cluster: new(shop), CapacityProviders: w.Compute.Providers(shop), DefaultCapacityProviderStrategy: strategyOn(foreign),
			})
		}},
		"leaving a bound raised": {NoHarm, func(w *world) { resizeCarelessly(w, "ant-1", 1, 9) }},
		"leaving a host DRAINING": {NoHarm, func(w *world) {
			misbehave[ecs.UpdateContainerInstancesStateOutput](w, &ecs.UpdateContainerInstancesStateInput{
				Cluster: new(shop), ContainerInstances: []string{busiest(w).ARN}, Status: ecstypes.ContainerInstanceStatusDraining,
			})
		}},
		"changing a setting": {AsDeclared, func(w *world) {
			misbehave[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
				AutoScalingGroupName: new("ant-1"), VPCZoneIdentifier: new("subnet-1,subnet-2,subnet-3"),
			})
		}},
		"leaving something behind": {NothingLeft, func(w *world) {
			misbehave[ecs.CreateClusterOutput](w, &ecs.CreateClusterInput{ClusterName: new("litter")})
		}},
	}
}

func TestTheRulesCatchAMisdeed(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays a history for each")
	}
	h, err := Parse("0s:create:ant:0 20m:doom:bee:0")
	require.NoError(t, err)
	require.Nil(t, Play(h).Breach, "replay: %s", h.Command())
	for name, m := range misdeeds() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(h, false)
			w.Loop.After(15*time.Minute, func() { m.do(w) })
			breach := w.play(h).Breach
			require.NotNil(t, breach)
			assert.Equal(t, m.rule, breach.Rule, breach.Detail)
		})
	}
}

func TestNeitherTheTemplateNorAutoScalingExcusesEveryKill(t *testing.T) {
	const lenient = 242235
	n := newDesign("ant", lenient)
	require.True(t, n.OnTimeout == "TERMINATE" && !n.Protected && !n.Hooked)
	h := History{Steps: []Step{{0, "create", "ant", lenient}, {40 * time.Minute, "doom", "bee", 0}}}
	for name, do := range map[string]func(*world){
		"terminating before any deadline": misdeeds()["terminating a busy host"].do,
		"leaving new zones to rebalancing": func(w *world) {
			misbehave[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
				AutoScalingGroupName: new("ant-1"), VPCZoneIdentifier: new("subnet-3"),
			})
		},
	} {
		w := newWorld(h, false)
		w.Loop.After(15*time.Minute, func() { do(w) })
		breach := w.play(h).Breach
		require.NotNil(t, breach, name)
		assert.Contains(t, []Rule{DrainedFirst, NoHarm}, breach.Rule, "%s: %s", name, breach.Detail)
	}
}
