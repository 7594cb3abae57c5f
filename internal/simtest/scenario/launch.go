package scenario

import (
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
)

// launchScenarios are about what a group launches, and when.
func launchScenarios() []Scenario {
	return []Scenario{
		{Name: "group-goes-through-every-launch-source", Body: groupChangesLaunchSource},
		{Name: "mixed-instances-policy-changes-and-drifts", Body: mixedPolicyChangesAndDrifts},
		{Name: "higher-minimum-waits-for-ready-hosts", Body: higherMinimumWaitsForHosts},
	}
}

// mixed gives the group Hosts a MixedInstancesPolicy in place of its launch template, with overrides given as YAML.
func (t Template) mixed(overrides string) Template {
	return t.Set("Hosts", `LaunchTemplate: null, MixedInstancesPolicy: {LaunchTemplate: {Overrides: [%s],
  LaunchTemplateSpecification: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}}}`, overrides)
}

func groupChangesLaunchSource(t T, w *World) {
	base := join(cluster(), capacity("Hosts", 1), serviceOn("Web", 2, nameOf("Hosts")), resources(`
Configuration:
  Type: AWS::AutoScaling::LaunchConfiguration
  Properties:
    LaunchConfigurationName: classic
    ImageId: ami-0
    InstanceType: c5.large
    UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}`)).
		Set("Hosts", "VPCZoneIdentifier: null, AvailabilityZones: [us-east-1b, us-east-1a]")
	classic := base.Set("Hosts", "LaunchTemplate: null, LaunchConfigurationName: !Ref Configuration")
	w.Create("shop", classic)

	w.Begin()
	for _, step := range []struct {
		template     Template
		instanceType string
	}{
		{base, "m5.large"},
		{base.mixed("{InstanceType: r5.large}"), "r5.large"},
		{classic, "c5.large"},
	} {
		w.Update("shop", step.template)
		assert.Equal(t, map[string]int{step.instanceType: 1}, w.instanceTypes("hosts"))
		assert.Empty(t, w.Drift("shop"))
	}
}

func mixedPolicyChangesAndDrifts(t T, w *World) {
	byAttributes := emptyGroup().mixed(`{InstanceRequirements: {VCpuCount: {Min: 2, Max: "4"}, MemoryMiB: {Min: 4096},
  MemoryGiBPerVCpu: {Min: 1.5}, CpuManufacturers: [Intel, amd], BareMetal: Excluded, AcceleratorCount: {Max: 0}}}`)
	spot := byAttributes.Set("Hosts", `MixedInstancesPolicy: {InstancesDistribution: {OnDemandBaseCapacity: 1,
  OnDemandPercentageAboveBaseCapacity: 0, SpotAllocationStrategy: Price-Capacity-Optimized, SpotMaxPrice: "0.10"}}`)
	policy := func() *astypes.MixedInstancesPolicy { return w.describeGroup("hosts").MixedInstancesPolicy }
	w.Create("shop", byAttributes)
	defaults := policy().InstancesDistribution
	assert.Equal(t, &astypes.InstanceRequirements{
		VCpuCount: &astypes.VCpuCountRequest{Min: new(int32(2)), Max: new(int32(4))}, MemoryMiB: &astypes.MemoryMiBRequest{Min: new(int32(4096))},
		MemoryGiBPerVCpu: &astypes.MemoryGiBPerVCpuRequest{Min: new(1.5)}, CpuManufacturers: []astypes.CpuManufacturer{"intel", "amd"},
		BareMetal: "excluded", AcceleratorCount: &astypes.AcceleratorCountRequest{Max: new(int32(0))},
	}, policy().LaunchTemplate.Overrides[0].InstanceRequirements)

	w.Begin()
	w.Update("shop", spot)
	assert.Equal(t, "0", number(policy().InstancesDistribution.OnDemandPercentageAboveBaseCapacity))
	assert.Equal(t, new("0.10"), policy().InstancesDistribution.SpotMaxPrice)
	assert.Empty(t, w.Drift("shop"))

	byHand[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: new("hosts"),
		MixedInstancesPolicy: &astypes.MixedInstancesPolicy{InstancesDistribution: &astypes.InstancesDistribution{OnDemandBaseCapacity: new(int32(5))}}})
	assert.Equal(t, []string{"Hosts.MixedInstancesPolicy"}, w.Drift("shop"))

	// Auto Scaling keeps the parts of a policy that an update leaves out.
	w.Update("shop", byAttributes)
	assert.Equal(t, defaults, policy().InstancesDistribution)
}

func higherMinimumWaitsForHosts(t T, w *World) {
	w.Create("shop", join(cluster(), group("Hosts", 1)))

	w.Begin()
	w.Update("shop", join(cluster(), group("Hosts", 3)))
	assert.Equal(t, map[string]int{active: 3}, w.statuses("hosts"))
	assert.Equal(t, compute.Sizes{Min: 3, Max: 10, Desired: 3}, w.sizes("hosts"))
}
