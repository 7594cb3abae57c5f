package scenario

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
)

// nativePropertyScenarios are about the native properties that bear on hosts, on each other or on sizes.
func nativePropertyScenarios() []Scenario {
	return []Scenario{
		{Name: "traffic-sources-move-between-properties", Body: trafficSourcesMove},
		{Name: "zone-ids-place-the-hosts", Body: zoneIDsPlaceHosts},
		{Name: "image-of-an-override-rolls-the-hosts", Body: overrideImageRolls},
		{Name: "retained-instances-do-not-hold-up-a-delete", Body: retainedInstances},
		{Name: "drift-aware-change-set-puts-sizes-back", Traits: RegistryOnly, Body: changeSetPutsSizesBack},
	}
}

func trafficSourcesMove(t T, w *World) {
	const web, lattice = targetsARN + "web/1", "arn:aws:vpc-lattice:us-east-1:123456789012:targetgroup/tg-1"
	attached := func() string {
		return listed(w.describeGroup("hosts").TrafficSources, func(s astypes.TrafficSourceIdentifier) string { return *s.Type })
	}
	w.Create("shop", emptyGroup().Set("Hosts", "TargetGroupARNs: [%q], LoadBalancerNames: [classic, old]", web))
	assert.Equal(t, "elb elb elbv2", attached())

	w.Begin()
	w.Update("shop", emptyGroup().Set("Hosts", `SkipZonalShiftValidation: true,
  TrafficSources: [{Identifier: %q, Type: elbv2}, {Identifier: classic, Type: ELB}, {Identifier: %q, Type: vpc-lattice}]`, web, lattice))
	assert.Equal(t, "elb elbv2 vpc-lattice", attached())
	assert.Zero(t, w.Writes()["autoscaling:DetachLoadBalancerTargetGroups"])
	assert.Empty(t, w.Drift("shop"))

	byHand[autoscaling.DetachLoadBalancersOutput](w, &autoscaling.DetachLoadBalancersInput{AutoScalingGroupName: new("hosts"), LoadBalancerNames: []string{"classic"}})
	assert.Equal(t, []string{"Hosts.TrafficSources"}, w.Drift("shop"))
	w.Update("shop", emptyGroup())
	assert.Empty(t, attached())
}

// bareHosts is a service on hosts that nothing protects from Auto Scaling.
func bareHosts(size int) Template {
	return join(cluster(), group("Hosts", size), ec2Service("Web", size).oneToAHost("Web")).
		Set("Hosts", "NewInstancesProtectedFromScaleIn: false").Attribute("Web", "DependsOn: Hosts")
}

func zoneIDsPlaceHosts(t T, w *World) {
	in := func(ids string) Template {
		return bareHosts(2).Set("Hosts", "VPCZoneIdentifier: null, AvailabilityZoneIds: [%s]", ids)
	}
	zones := func() string {
		return listed(w.describeGroup("hosts").Instances, func(i astypes.Instance) string { return aws.ToString(i.AvailabilityZoneId) })
	}
	w.Create("shop", in("use1-az1"))

	w.Begin()
	w.Update("shop", in("use1-az3, use1-az2"))
	w.Pass(20 * time.Minute)
	assert.Equal(t, "use1-az2 use1-az3", zones())
}

func overrideImageRolls(t T, w *World) {
	base := join(cluster(), capacity("Hosts", 1), serviceOn("Web", 2, nameOf("Hosts")))
	w.Create("shop", base.mixed("{InstanceType: m5.large, ImageId: ami-2}"))

	w.Begin()
	w.Update("shop", base.mixed("{InstanceType: m5.large, ImageId: ami-3}"))
	assert.Equal(t, map[string]int{"ami-3": 1}, w.images("hosts"))
	assert.Empty(t, w.Drift("shop"))
	w.Update("shop", base.mixed("{InstanceType: m5.large}"))
	assert.Equal(t, map[string]int{"ami-1": 1}, w.images("hosts"))
}

// retaining has a hook that nobody answers, so Auto Scaling retains each instance that is terminated.
func (t Template) retaining() Template {
	return t.Set("Hosts", `InstanceLifecyclePolicy: {RetentionTriggers: {TerminateHookAbandon: retain}},
  LifecycleHookSpecificationList: [{LifecycleHookName: bye, LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING", HeartbeatTimeout: 30}]`)
}

func retainedInstances(_ T, w *World) {
	w.Create("shop", bareHosts(2).retaining())

	w.Begin()
	w.Delete("shop")
	w.assertGroupGone("hosts")
}

func changeSetPutsSizesBack(t T, w *World) {
	revert := func(template Template) { w.Completes(w.Wait(w.Runner.StartRevertDrift("shop", w.input(template)))) }
	declared := join(cluster(), group("Hosts", 1)).Set("Hosts", "MaxSize: 2")
	w.Create("shop", declared)
	w.boundByHand("hosts", 3, 5)
	w.untilHosts("hosts", 3, 10*time.Minute)

	w.Begin()
	revert(declared)
	assert.Equal(t, compute.Sizes{Min: 1, Max: 2, Desired: 2}, w.sizes("hosts"), "with nothing else to change")

	w.boundByHand("hosts", 0, 5)
	w.Settle()
	w.Update("shop", declared.withTeamTag("one"))
	assert.Equal(t, compute.Sizes{Min: 0, Max: 5, Desired: 2}, w.sizes("hosts"), "any other update leaves them")

	byHand[autoscaling.PutScheduledUpdateGroupActionOutput](w, &autoscaling.PutScheduledUpdateGroupActionInput{
		AutoScalingGroupName: new("hosts"), ScheduledActionName: new("night"), Recurrence: new("0 3 * * *"), MinSize: new(int32(0)),
	})
	w.Settle()
	revert(declared)
	assert.Equal(t, compute.Sizes{Min: 0, Max: 2, Desired: 2}, w.sizes("hosts"), "with another change, and a schedule's minimum")
}
