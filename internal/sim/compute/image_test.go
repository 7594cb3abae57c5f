package compute_test

import (
	"encoding/base64"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/cfn/standin"
)

const (
	linuxPath        = "/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id"
	armPath          = "/aws/service/ecs/optimized-ami/amazon-linux-2023/arm64/recommended/image_id"
	bottlerocketPath = "/aws/service/bottlerocket/aws-ecs-2/x86_64/latest/image_id"
	windowsPath      = "/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-ECS_Optimized/image_id"
	plainPath        = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"

	joinByTOML       = "[settings.ecs]\ncluster = 'main'"
	joinByPowerShell = "<powershell>Initialize-ECSAgent -Cluster main</powershell>"
)

// agentConfig is user data that joins the cluster main, with further settings.
func agentConfig(lines string) string {
	return "#!/bin/sh\ncat > /etc/ecs/ecs.config <<'EOF'\nECS_CLUSTER=main\n" + lines + "\nEOF\n"
}

func (a *account) templateOf(name, image string, instanceType ec2types.InstanceType, userData string) {
	a.ok(a.ec2.CreateLaunchTemplate(a.t.Context(), &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &name, LaunchTemplateData: &ec2types.RequestLaunchTemplateData{
			ImageId: &image, InstanceType: instanceType, UserData: new(base64.StdEncoding.EncodeToString([]byte(userData))),
		},
	}))
}

func TestAHostJoinsOnlyIfItsImageUnderstandsItsUserData(t *testing.T) {
	for _, c := range []struct {
		path, userData, want string
	}{
		{linuxPath, agentConfig(""), cluster},
		{linuxPath, joinByTOML, ""},
		{linuxPath, "", ""},
		{linuxPath, "#!/bin/sh\ncurl https://example.com/join | sh", cluster},
		{bottlerocketPath, joinByTOML, cluster},
		{bottlerocketPath, agentConfig(""), ""},
		{windowsPath, joinByPowerShell, cluster},
		{windowsPath, agentConfig(""), ""},
		{plainPath, agentConfig(""), ""},
		{plainPath, agentConfig("") + "dnf install -y ecs-init", cluster},
		{"/golden/image", "", cluster},
		{"/golden/image", "#!/bin/sh\nyum update -y", ""},
	} {
		a := newAccount(t)
		a.templateOf("pool", standin.Image(c.path), "m5.large", c.userData)
		a.group("pool", 1)
		a.settle()
		assert.Equal(t, c.want, a.Hosts("pool")[0].Cluster, c)
	}
}

func overriding(overrides ...astypes.LaunchTemplateOverrides) func(*groupInput) {
	return func(in *groupInput) {
		in.MixedInstancesPolicy, in.LaunchTemplate = &astypes.MixedInstancesPolicy{
			LaunchTemplate: &astypes.LaunchTemplate{LaunchTemplateSpecification: in.LaunchTemplate, Overrides: overrides},
		}, nil
	}
}

func TestAnImageBootsOnlyOnItsArchitecture(t *testing.T) {
	const mismatch = "The architecture 'x86_64' of the specified instance type does not match the architecture 'arm64'"
	a := newAccount(t)
	for _, name := range []string{"wrong", "partly", "chosen"} {
		a.templateOf(name, "resolve:ssm:"+armPath, "m5.large", agentConfig(""))
	}
	x86, arm := astypes.LaunchTemplateOverrides{InstanceType: new("c5.large")}, astypes.LaunchTemplateOverrides{InstanceType: new("c7g.large")}
	a.group("wrong", 1, overriding(x86))
	a.group("partly", 1, overriding(x86, arm))
	a.group("chosen", 1, overriding(astypes.LaunchTemplateOverrides{InstanceRequirements: &astypes.InstanceRequirements{
		VCpuCount: &astypes.VCpuCountRequest{Min: new(int32(2))}, MemoryMiB: &astypes.MemoryMiBRequest{Min: new(int32(0))},
	}}))
	a.settle()

	assert.Empty(t, a.Hosts("wrong"))
	assert.Contains(t, *a.activities("wrong")[0].StatusMessage, mismatch)
	assert.Equal(t, []string{"c7g.large", "c6g.large"}, []string{a.Hosts("partly")[0].Type, a.Hosts("chosen")[0].Type})
	a.refused(errorOf(a.as.UpdateAutoScalingGroup(t.Context(), &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: new("partly"), LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("wrong")},
	})), "ValidationError", mismatch)
}

func TestTasksKeepToTheirPlatform(t *testing.T) {
	a := newAccount(t)
	a.templateOf("linux", standin.Image(linuxPath), "m5.large", agentConfig(""))
	a.templateOf("arm", standin.Image(armPath), "m6g.large", agentConfig(""))
	a.templateOf("windows", standin.Image(windowsPath), "m5.large", joinByPowerShell)
	platforms := map[string]ecstypes.RuntimePlatform{
		"linux":   {CpuArchitecture: "X86_64", OperatingSystemFamily: "LINUX"},
		"arm":     {CpuArchitecture: "ARM64"},
		"windows": {OperatingSystemFamily: "WINDOWS_SERVER_2022_CORE"},
	}
	for name, platform := range platforms {
		a.group(name, 1)
		a.define(name, func(in *definitionInput) { in.RuntimePlatform = &platform })
	}
	a.settle()
	for name := range platforms {
		for _, task := range must(a.ecs.RunTask(t.Context(), &ecs.RunTaskInput{
			Cluster: new(cluster), TaskDefinition: &name, LaunchType: ecstypes.LaunchTypeEc2, Count: new(int32(2)),
		})).Tasks {
			assert.Equal(t, a.Hosts(name)[0].ARN, *task.ContainerInstanceArn, name)
		}
		assert.Equal(t, 2, a.Hosts(name)[0].Tasks, name)
	}
	assert.Equal(t, []string{a.Hosts("windows")[0].ARN}, must(a.ecs.ListContainerInstances(t.Context(), &ecs.ListContainerInstancesInput{
		Cluster: new(cluster), Filter: new("attribute:ecs.os-family == WINDOWS_SERVER_2022_CORE"),
	})).ContainerInstanceArns)
}
