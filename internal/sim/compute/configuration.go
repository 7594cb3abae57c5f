package compute

import (
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleConfigurations() {
	const as, name = serviceAutoScaling, "LaunchConfigurationName"
	cloud.Handle(w.gw, as, "CreateLaunchConfiguration", w.createConfiguration, name, "ImageId", "InstanceType", "UserData",
		"IamInstanceProfile", "KeyName", "SecurityGroups", "SpotPrice", "AssociatePublicIpAddress", "BlockDeviceMappings",
		"EbsOptimized", "InstanceMonitoring", "MetadataOptions")
	cloud.Handle(w.gw, as, "DeleteLaunchConfiguration", w.deleteConfiguration, name)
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
		configuration: name, source: name, image: str(in.ImageId), machine: machineNamed(str(in.InstanceType)),
		spot: in.SpotPrice != nil, agent: agent,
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
