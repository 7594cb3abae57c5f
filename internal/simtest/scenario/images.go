package scenario

import (
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/cfn/standin"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

var (
	linuxImage        = standin.Image("/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id")
	armImage          = standin.Image("/aws/service/ecs/optimized-ami/amazon-linux-2023/arm64/recommended/image_id")
	bottlerocketImage = standin.Image("/aws/service/bottlerocket/aws-ecs-2/x86_64/latest/image_id")
	windowsImage      = standin.Image("/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-ECS_Optimized/image_id")
	plainImage        = standin.Image("/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64")
)

// imageScenarios are about kinds of image, and architectures.
func imageScenarios() []Scenario {
	const notX86 = `PlacementConstraints: [{Type: memberOf, Expression: "attribute:ecs.cpu-architecture != arm64"}]`
	return []Scenario{
		{Name: "amazon-linux-host-that-does-not-join-gets-its-advice", Body: adviceFits(linuxImage, "Amazon Linux", "ECS_CLUSTER=shop to /etc/ecs/ecs.config")},
		{Name: "bottlerocket-host-that-does-not-join-gets-its-advice", Body: adviceFits(bottlerocketImage, `cluster = "shop" under [settings.ecs]`)},
		{Name: "windows-host-that-does-not-join-gets-its-advice", Body: adviceFits(windowsImage, "Initialize-ECSAgent -Cluster shop")},
		{Name: "host-without-an-agent-gets-its-advice", Body: adviceFits(plainImage, "not ECS-optimized")},
		{Name: "host-whose-image-cannot-be-read-gets-general-advice", Body: adviceWithoutTheImage},
		{Name: "roll-to-a-type-that-the-image-does-not-suit-fails", Body: rollToUnsuitedType},
		{Name: "roll-away-from-a-pinned-architecture-is-refused", Body: rollFromPlatform(onX86, Template.onArm, "== x86_64")},
		{Name: "roll-of-mixed-types-away-from-an-architecture-is-refused", Body: rollFromPlatform(notX86, Template.onMixedArm, "!= arm64")},
		{Name: "roll-away-from-a-pinned-system-is-refused", Body: rollFromPlatform("RuntimePlatform: {OperatingSystemFamily: LINUX}", Template.onWindows, "== linux")},
		{Name: "replacement-changes-a-pinned-architecture", Body: replacementChangesArchitecture},
	}
}

const onX86 = "RuntimePlatform: {CpuArchitecture: X86_64}"

func (t Template) withUserData(text string) Template {
	return t.Set("Launch", `LaunchTemplateData: {UserData: {"Fn::Base64": %q}}`, text)
}

func (t Template) onArm() Template { return t.withImage(armImage).withType("m6g.large") }

func (t Template) onMixedArm() Template {
	return t.onArm().Set("Hosts", `LaunchTemplate: null, MixedInstancesPolicy: {LaunchTemplate: {
  LaunchTemplateSpecification: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber},
  Overrides: [{InstanceType: m6g.large}, {InstanceType: m7g.large}]}}`)
}

func (t Template) onWindows() Template {
	return t.withImage(windowsImage).withUserData("<powershell>Initialize-ECSAgent -Cluster shop</powershell>")
}

func adviceFits(image string, words ...string) func(T, *World) {
	return func(t T, w *World) {
		const secret = "hunter2"
		w.Create("platform", cluster())

		w.Begin()
		result := w.TryCreate("team", group("Hosts", 1).withImage(image).withUserData("#!/bin/sh\nPASSWORD="+secret))
		w.Fails(result, stack.RollbackComplete, words...)
		assert.NotContains(t, result.Reason, secret)
	}
}

func adviceWithoutTheImage(t T, w *World) {
	defer w.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if c.Operation != "DescribeImages" {
			return cloud.Fault{}
		}
		return cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("UnauthorizedOperation", "the role is that of an earlier version")}
	})()
	adviceFits(bottlerocketImage, "must set ECS_CLUSTER=shop", "ECS-ready image")(t, w)
}

func rollToUnsuitedType(t T, w *World) {
	base := join(cluster(), capacity("Hosts", 1), eager("Web", 2)).withImage(linuxImage)
	w.Create("shop", base)
	old := w.hostIDs("hosts")

	w.Begin()
	w.refused(w.TryUpdate("shop", base.withType("m6g.large")), "does not match the architecture 'x86_64'")
	assert.Equal(t, old, w.hostIDs("hosts"))
}

func rollFromPlatform(pin string, change func(Template) Template, constraint string) func(T, *World) {
	return func(t T, w *World) {
		base := join(cluster(), capacity("Hosts", 1), eager("Web", 2)).withImage(linuxImage).Set("WebTask", "%s", pin)
		w.Create("shop", base)
		old := w.hostIDs("hosts")

		w.Begin()
		w.refused(w.TryUpdate("shop", change(base)), "web", constraint, "new AutoScalingGroupName")
		assert.Equal(t, old, w.hostIDs("hosts"))
	}
}

func replacementChangesArchitecture(t T, w *World) {
	base := join(cluster(), capacity("Hosts", 1), serviceOn("Web", 2, nameOf("Hosts"))).withImage(linuxImage)
	w.Create("shop", base.Set("WebTask", onX86))

	w.Begin()
	w.Update("shop", base.onArm().Set("Hosts", "AutoScalingGroupName: arm").Set("WebTask", "RuntimePlatform: {CpuArchitecture: ARM64}"))
	assert.Equal(t, map[string]int{"arm": 2}, w.tasksByGroup("web"))
}
