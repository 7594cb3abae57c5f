package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestSizesGoBackWhenThePreviousPropertiesAreTheLiveOnes(t *testing.T) {
	playIn(t, Scenario{}, Options{Account: sim.Options{Seed: 1, SkipWire: true}, Quirks: []string{stack.QuirkPreviousIsLive}}, changeSetPutsSizesBack)
}

func TestANewServiceTimeoutLeavesTheSizes(t *testing.T) {
	playIn(t, Scenario{}, Options{Account: sim.Options{Seed: 1, SkipWire: true}, Runner: stack.Options{Custom: true}}, func(t T, w *World) {
		w.Create("shop", emptyGroup())
		w.boundByHand("hosts", 0, 5)
		w.Begin()
		w.Update("shop", emptyGroup().Set("Hosts", "ServiceTimeout: 3000"))
		assert.Equal(t, 5, w.sizes("hosts").Max)
		w.boundByHand("hosts", 0, 10)
	})
}

func TestNativePropertiesThatCouldCostHosts(t *testing.T) {
	const segments = "MixedInstancesPolicy: {InstancesDistribution: {DistributionSegments: [{TargetCapacityTypes: [capacity-block, on-demand]}]}}"
	stories{
		"new distribution segments are refused for exposed hosts": func(t T, w *World) {
			base := bareHosts(1).mixed("{InstanceType: m5.large}")
			w.Create("shop", base)
			w.Begin()
			w.Fails(w.TryUpdate("shop", base.Set("Hosts", segments)), stack.UpdateRollbackComplete, "DistributionSegments", "undrained")
			assert.Empty(t, w.describeGroup("hosts").MixedInstancesPolicy.InstancesDistribution.DistributionSegments)
		},
		"distribution segments come and go": func(t T, w *World) {
			base := emptyGroup().mixed("{InstanceType: m5.large}")
			w.Create("shop", base.Set("Hosts", segments))
			assert.Len(t, w.describeGroup("hosts").MixedInstancesPolicy.InstancesDistribution.DistributionSegments, 1)
			assert.Empty(t, w.Drift("shop"))
			w.Begin()
			w.Update("shop", base)
			assert.Empty(t, w.describeGroup("hosts").MixedInstancesPolicy.InstancesDistribution.DistributionSegments)
		},
		"balancing the zones again needs a rolling update": func(_ T, w *World) {
			base := bareHosts(1).Set("Hosts", "RollingUpdate: {Enabled: false}")
			w.Create("shop", base.Set("Hosts", "AvailabilityZoneDistribution: {CapacityDistributionStrategy: reservations-then-balanced}"))
			w.Begin()
			w.Fails(w.TryUpdate("shop", base), stack.UpdateRollbackComplete, "zones", "undrained")
			w.Update("shop", bareHosts(1))
		},
		"a roll leaves the instances that are retained": func(t T, w *World) {
			base := bareHosts(2).retaining()
			w.Create("shop", base)
			w.Begin()
			w.Update("shop", base.withImage("ami-2"))
			w.Pass(5 * time.Minute)
			assert.Equal(t, map[string]int{"InService ami-2 busy": 2, "Terminating:Retained ami-1 empty": 2}, tally(w.Compute.Hosts("hosts"), func(h compute.Host) string {
				return fmt.Sprint(h.Lifecycle, " ", h.Image, map[bool]string{true: " busy", false: " empty"}[h.Tasks > 0])
			}))
		},
		"a retained instance with tasks is drained before a delete ends it": func(t T, w *World) {
			base := bareHosts(1).Without("Web").retaining()
			w.Create("shop", base)
			w.Create("app", ec2Service("Web", 2))
			w.Create("spare", group("Spare", 1))
			byHand[autoscaling.TerminateInstanceInAutoScalingGroupOutput](w, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
				InstanceId: &w.hostIDs("hosts")[0], ShouldDecrementDesiredCapacity: new(false),
			})
			w.Pass(5 * time.Minute)
			w.Begin()
			w.Update("shop", base.Without("Hosts"))
			assert.Equal(t, map[string]int{"spare": 2}, w.tasksByGroup("web"))
			w.Delete("app")
		},
	}.play(t, Scenario{})
}

func TestAGroupThatDoesNotCountHostsIsNotAdopted(t *testing.T) {
	empty := nativeGroup("Hosts", 0).Set("Hosts", "MaxSize: 0")
	for cause, native := range map[string]Template{
		"instance weights": empty.mixed(`{InstanceType: m5.xlarge, WeightedCapacity: "2"}`),
		"capacity in vcpu": empty.mixed("{InstanceRequirements: {VCpuCount: {Min: 2}, MemoryMiB: {Min: 4096}}}").Set("Hosts", "DesiredCapacityType: vcpu"),
	} {
		t.Run(cause, func(t *testing.T) {
			play(t, Allowance{}, func(t T, w *World) {
				w.Create("platform", native.With(cluster()))
				w.offer("platform", native.With(cluster()), "Hosts")
				w.Begin()
				w.Fails(w.TryCreate("team", group("Hosts", 0).Set("Hosts", "AdoptExisting: true")), stack.RollbackComplete, cause, "counts hosts")
				assert.Empty(t, w.Writes())
			})
		})
	}
}

func TestAnImportedGroupWithWeightsIsNotUpdated(t *testing.T) {
	stories{"update": func(t T, w *World) {
		native := nativeGroup("Hosts", 0).Set("Hosts", "MaxSize: 0").mixed(`{InstanceType: m5.xlarge, WeightedCapacity: "2"}`)
		ours := join(cluster(), group("Hosts", 0)).Set("Hosts", "MaxSize: 0").mixed("{InstanceType: m5.xlarge}").
			Attribute("Hosts", "DeletionPolicy: Delete")
		w.Create("shop", join(cluster(), native.retained("Hosts")))
		w.Update("shop", ours.Without("Hosts"))
		w.Import("shop", ours, map[string]string{"Hosts": "hosts"})

		w.Begin()
		w.Fails(w.TryUpdate("shop", ours.Set("Hosts", "MaxSize: 4")), stack.UpdateRollbackComplete, "instance weights", "counts hosts")
		assert.Empty(t, w.Writes(), "nor does the rollback write")
		assert.Equal(t, new("2"), w.describeGroup("hosts").MixedInstancesPolicy.LaunchTemplate.Overrides[0].WeightedCapacity)
	}}.play(t, Scenario{Traits: RegistryOnly})
}
