package compute_test

import (
	"encoding/base64"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func TestHostsJoinTheClusterInTheirUserData(t *testing.T) {
	for userData, want := range map[string]string{
		"echo ECS_CLUSTER=main >> /etc/ecs/ecs.config":                                            cluster,
		"echo 'ECS_CLUSTER=arn:aws:ecs:us-east-1:123456789012:cluster/main' >/etc/ecs/ecs.config": cluster,
		"[settings.ecs]\r\ncluster = \"main\"\r\n":                                                cluster,
		"<powershell>Initialize-ECSAgent -Cluster 'main'</powershell>":                            cluster,
		"echo ECS_CLUSTER=elsewhere >> /etc/ecs/ecs.config":                                       "",
		"#!/bin/bash": "default",
	} {
		a := newAccount(t)
		a.template("pool", userData)
		a.group("pool", 1)
		a.settle()
		a.ok(a.ecs.CreateCluster(t.Context(), &ecs.CreateClusterInput{}))
		a.settle()
		assert.Equal(t, want, a.Hosts("pool")[0].Cluster, userData)
	}
}

func TestFilteringHosts(t *testing.T) {
	a := newAccount(t)
	a.SetImage("ami-mute", compute.Image{NeverJoins: true})
	a.template("pool", agentConfig(`ECS_INSTANCE_ATTRIBUTES={"stage": "prod"}`))
	a.group("pool", 2)
	a.group("mute", 1)
	a.settle()
	one, two := a.Hosts("pool")[0], a.Hosts("pool")[1]
	a.ok(a.ecs.PutAttributes(t.Context(), &ecs.PutAttributesInput{Cluster: new(cluster), Attributes: []ecstypes.Attribute{{Name: new("ready"), TargetId: &two.ARN}}}))
	list := func(filter string) (*ecs.ListContainerInstancesOutput, error) {
		return a.ecs.ListContainerInstances(t.Context(), &ecs.ListContainerInstancesInput{Cluster: new(cluster), Filter: &filter})
	}
	for filter, want := range map[string][]string{
		"":                                   {one.ARN, two.ARN},
		"ec2InstanceId == " + one.InstanceID: {one.ARN},
		"ec2InstanceId in ['i-1','" + two.InstanceID + "']":     {two.ARN},
		"attribute:stage == prod and attribute:ready !exists":   {one.ARN},
		"attribute:stage != prod or attribute:ready exists":     {two.ARN},
		"attribute:ecs.instance-type not_in [m5.large, c5.big]": {},
	} {
		assert.ElementsMatch(t, want, must(list(filter)).ContainerInstanceArns, filter)
	}
	a.refused(errorOf(list("ec2InstanceId in []")), invalid, "is invalid")
	a.refused(errorOf(list("agentVersion > 1")), cloud.CodeNotModelled, "agentVersion")
}

func TestInstancesShowTheVersionTheyCameFrom(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 1)
	a.settle()
	a.ok(a.ec2.CreateLaunchTemplateVersion(t.Context(), &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateName: new("pool"), LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: new("ami-next")},
	}))
	a.resize("pool", 2)
	a.settle()
	g := a.describeGroup("pool")
	assert.Equal(t, []string{"$Latest", "1", "2"}, []string{*g.LaunchTemplate.Version, *g.Instances[0].LaunchTemplate.Version, *g.Instances[1].LaunchTemplate.Version})

	version := must(a.ec2.DescribeLaunchTemplateVersions(t.Context(), &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: g.LaunchTemplate.LaunchTemplateId, Versions: []string{"$Default"},
	})).LaunchTemplateVersions[0]
	assert.Equal(t, "ami-pool", *version.LaunchTemplateData.ImageId)
	reservations := must(a.ec2.DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{
		Filters: []ec2types.Filter{{Name: new("instance-id"), Values: []string{*g.Instances[0].InstanceId, *g.Instances[1].InstanceId, "i-1"}}},
	})).Reservations
	require.Len(t, reservations, 2)
	newer := reservations[slices.IndexFunc(reservations, func(r ec2types.Reservation) bool { return *r.Instances[0].InstanceId == *g.Instances[1].InstanceId })]
	assert.Equal(t, []string{"ami-next", "subnet-b"}, []string{*newer.Instances[0].ImageId, *newer.Instances[0].SubnetId})
	a.refused(errorOf(a.ec2.DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{InstanceIds: []string{"i-1"}})), "InvalidInstanceID.NotFound", "i-1")

	a.ok(a.ec2.DeleteLaunchTemplate(t.Context(), &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: new("pool")}))
	a.resize("pool", 3)
	a.settle()
	assert.Contains(t, *a.activities("pool")[0].StatusMessage, "does not exist")
}

func TestMixedInstances(t *testing.T) {
	a := newAccount(t)
	mixed := func(overrides ...astypes.LaunchTemplateOverrides) func(*groupInput) {
		return func(in *groupInput) {
			in.MixedInstancesPolicy, in.LaunchTemplate = &astypes.MixedInstancesPolicy{
				LaunchTemplate:        &astypes.LaunchTemplate{LaunchTemplateSpecification: in.LaunchTemplate, Overrides: overrides},
				InstancesDistribution: &astypes.InstancesDistribution{OnDemandPercentageAboveBaseCapacity: new(int32(0))},
			}, nil
		}
	}
	a.group("spot", 2, mixed(astypes.LaunchTemplateOverrides{InstanceType: new("c5.large")}, astypes.LaunchTemplateOverrides{InstanceType: new("r6g.xlarge")}))
	a.group("gpu", 1, mixed(astypes.LaunchTemplateOverrides{InstanceRequirements: &astypes.InstanceRequirements{
		VCpuCount: &astypes.VCpuCountRequest{Min: new(int32(8))}, MemoryMiB: &astypes.MemoryMiBRequest{Min: new(int32(0))},
		AcceleratorTypes: []astypes.AcceleratorType{"gpu"},
	}}))
	a.settle()
	hosts := a.Hosts("")
	assert.Equal(t, []string{"c5.large", "r6g.xlarge", "g4dn.2xlarge"}, []string{hosts[0].Type, hosts[1].Type, hosts[2].Type})
	assert.Len(t, a.describeHost(hosts[2]).RegisteredResources[4].StringSetValue, 1)
	assert.Equal(t, "lowest-price", *a.describeGroup("spot").MixedInstancesPolicy.InstancesDistribution.SpotAllocationStrategy)

	info := must(a.ec2.DescribeInstanceTypes(t.Context(), &ec2.DescribeInstanceTypesInput{InstanceTypes: []ec2types.InstanceType{"r6g.xlarge"}})).InstanceTypes[0]
	assert.Equal(t, []any{int32(4), int64(32768), int32(4)}, []any{*info.VCpuInfo.DefaultVCpus, *info.MemoryInfo.SizeInMiB, *info.NetworkInfo.MaximumNetworkInterfaces})
}

func TestLaunchConfiguration(t *testing.T) {
	a := newAccount(t)
	name := new("config")
	a.ok(a.as.CreateLaunchConfiguration(t.Context(), &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: name, ImageId: new("ami-old"), InstanceType: new("t3.micro"),
		UserData: new(base64.StdEncoding.EncodeToString([]byte(agentConfig("")))),
	}))
	a.group("pool", 1, func(in *groupInput) { in.LaunchTemplate, in.LaunchConfigurationName = nil, name })
	a.settle()
	assert.Equal(t, name, a.describeGroup("pool").Instances[0].LaunchConfigurationName)
	assert.Equal(t, cluster, a.Hosts("pool")[0].Cluster)
	a.refused(errorOf(a.as.DeleteLaunchConfiguration(t.Context(), &autoscaling.DeleteLaunchConfigurationInput{LaunchConfigurationName: name})),
		"ResourceInUse", "attached to AutoScalingGroup pool")
}
