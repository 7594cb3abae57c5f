package compute

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleConfigurations() {
	const as, name = serviceAutoScaling, "LaunchConfigurationName"
	cloud.Handle(w.gw, as, "CreateLaunchConfiguration", w.createConfiguration, name, "ImageId", "InstanceType", "UserData",
		"IamInstanceProfile", "KeyName", "SecurityGroups", "SpotPrice", "AssociatePublicIpAddress", "BlockDeviceMappings",
		"EbsOptimized", "InstanceMonitoring", "MetadataOptions")
	cloud.Handle(w.gw, as, "DeleteLaunchConfiguration", w.deleteConfiguration, name)
	cloud.Handle(w.gw, as, "DescribeLaunchConfigurations", w.describeConfigurations, name+"s", "MaxRecords", "NextToken")
}

// findConfiguration returns what a launch configuration launches.
func (w *World) findConfiguration(name *string) (recipe, error) {
	if r, ok := w.configurations[str(name)]; ok {
		return r, nil
	}
	return recipe{}, validationError("Launch configuration name not found - Launch configuration %s not found", str(name))
}

func (w *World) createConfiguration(c *cloud.Call, in *autoscaling.CreateLaunchConfigurationInput) (*autoscaling.CreateLaunchConfigurationOutput, error) {
	name := str(in.LaunchConfigurationName)
	if _, err := w.findConfiguration(&name); err == nil {
		return nil, cloud.Errorf("AlreadyExists", "Launch Configuration by this name already exists - A launch configuration already exists with the name %s", name)
	}
	agent, ok := parseUserData(in.UserData)
	if !ok {
		return nil, validationError("Invalid BASE64 encoding of user data")
	}
	if err := requireIf(c, in.IamInstanceProfile != nil, "iam:PassRole"); err != nil {
		return nil, err
	}
	w.configurations[name] = recipe{
		configuration: name, source: name, image: str(in.ImageId), machine: w.machineOf(str(in.InstanceType)),
		spot: in.SpotPrice != nil, agent: agent, spotPrice: in.SpotPrice, profile: in.IamInstanceProfile,
	}
	return &autoscaling.CreateLaunchConfigurationOutput{}, nil
}

// deleteConfiguration refuses one that a group uses (Auto Scaling API Reference, DeleteLaunchConfiguration).
func (w *World) deleteConfiguration(_ *cloud.Call, in *autoscaling.DeleteLaunchConfigurationInput) (*autoscaling.DeleteLaunchConfigurationOutput, error) {
	if _, err := w.findConfiguration(in.LaunchConfigurationName); err != nil {
		return nil, err
	}
	for _, g := range w.groups.all {
		if !g.cur.gone && str(g.cur.spec.LaunchConfigurationName) == *in.LaunchConfigurationName {
			return nil, cloud.Errorf("ResourceInUse", "Cannot delete launch configuration %s because it is attached to AutoScalingGroup %s",
				*in.LaunchConfigurationName, g.name)
		}
	}
	delete(w.configurations, *in.LaunchConfigurationName)
	return &autoscaling.DeleteLaunchConfigurationOutput{}, nil
}

// describeConfigurations leaves out an unknown name, as DescribeAutoScalingGroups does (assumed).
func (w *World) describeConfigurations(c *cloud.Call, in *autoscaling.DescribeLaunchConfigurationsInput) (*autoscaling.DescribeLaunchConfigurationsOutput, error) {
	names, next, err := page(w, c, paging{in.NextToken, in.MaxRecords, 50, 100}, slices.Sorted(maps.Keys(w.configurations)), func(name string) bool {
		return selects(in.LaunchConfigurationNames, name)
	})
	return &autoscaling.DescribeLaunchConfigurationsOutput{NextToken: next, LaunchConfigurations: mapped(names, func(name string) astypes.LaunchConfiguration {
		r := w.configurations[name]
		return astypes.LaunchConfiguration{
			LaunchConfigurationName: &name, ImageId: &r.image, InstanceType: &r.machine.name, SpotPrice: r.spotPrice,
			IamInstanceProfile: r.profile, UserData: new(base64.StdEncoding.EncodeToString(r.agent.userData)),
		}
	})}, err
}
