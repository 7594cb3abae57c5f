package compute

import (
	"cmp"
	"fmt"
	"strings"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/cfn/ami"
	"cfn-ecs-capacity/internal/cfn/standin"
	"cfn-ecs-capacity/internal/cfn/userdata"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// The values of the attribute ecs.os-type.
const (
	systemLinux   = "linux"
	systemWindows = "windows"
)

// imageOf knows the stand-ins for public images, and nothing of any other id.
func imageOf(id string) ami.Image { return ami.Named(standin.ImageName(id)) }

func isWindows(family string) bool { return strings.HasPrefix(family, "WINDOWS") }

// formatOf returns the user data that an image understands, or Empty if that is not known.
func formatOf(image ami.Image) userdata.Format {
	switch {
	case image.Kind == ami.Unknown:
		return userdata.Empty
	case image.Kind == ami.Bottlerocket:
		return userdata.Bottlerocket
	case isWindows(image.Family):
		return userdata.Windows
	}
	return userdata.Linux
}

// checkArchitecture has the words of a failed activity (hashicorp/terraform-provider-aws#27456).
//
//nolint:staticcheck // These are AWS's sentences.
func (r recipe) checkArchitecture(w *World) error {
	if built := w.imageOf(r.image).Architecture; built != "" && r.machine.vcpus > 0 && built != r.machine.architecture {
		return fmt.Errorf("The architecture '%s' of the specified instance type does not match the architecture '%s' of the specified AMI. "+
			"Specify an instance type and an AMI that have matching architectures, and try again.", r.machine.architecture, built)
	}
	return nil
}

// checkLaunchable is the trial launch by which Auto Scaling refuses a group (eksctl-io/eksctl#8235). An update is assumed
// to make it too. For a mixed instances policy or a launch configuration, only the launches are assumed to fail.
func (w *World) checkLaunchable(spec *astypes.LaunchTemplateSpecification) error {
	r, err := w.templateRecipe(spec)
	if err == nil {
		err = r.checkArchitecture(w)
	}
	if err != nil {
		return validationError("You must use a valid fully-formed launch template. %s", messageOf(err))
	}
	return nil
}

// runs reports whether the instance has the platform's architecture and kind of system. That ECS places by them on EC2
// is assumed: the tasks could not start elsewhere.
func (in *instance) runs(platform *ecstypes.RuntimePlatform) bool {
	if platform == nil {
		return true
	}
	architecture, family := string(platform.CpuArchitecture), string(platform.OperatingSystemFamily)
	return (architecture == "" || strings.EqualFold(architecture, in.machine.architecture)) &&
		(family == "" || in.agent.system == "" || isWindows(family) == (in.agent.system == systemWindows))
}

// describeImages takes any id for an image of the account's own.
func (w *World) describeImages(_ *cloud.Call, in *ec2.DescribeImagesInput) (*ec2.DescribeImagesOutput, error) {
	if len(in.ImageIds) == 0 {
		return nil, cloud.NotModelled("listing images")
	}
	return &ec2.DescribeImagesOutput{Images: mapped(in.ImageIds, func(id string) ec2types.Image {
		name, image := cmp.Or(w.facts.images[id].Name, standin.ImageName(id)), w.imageOf(id)
		out := ec2types.Image{
			ImageId: &id, Name: optional(name), Public: new(name != ""), State: ec2types.ImageStateAvailable,
			Architecture: ec2types.ArchitectureValues(image.Architecture),
		}
		if isWindows(image.Family) || w.facts.images[id].Platform != "" {
			out.Platform = systemWindows
		}
		return out
	})}, nil
}
