package compute

import (
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// configuration is a launch configuration.
type configuration struct {
	spec    astypes.LaunchConfiguration
	agent   agentSettings
	deleted bool
}

func (w *World) handleConfigurations() {
	const as, name = serviceAutoScaling, "LaunchConfigurationName"
	cloud.Handle(w.gw, as, "CreateLaunchConfiguration", w.createConfiguration, name, "ImageId", "InstanceType", "UserData",
		"IamInstanceProfile", "KeyName", "SecurityGroups", "SpotPrice", "AssociatePublicIpAddress", "BlockDeviceMappings",
		"EbsOptimized", "InstanceMonitoring", "MetadataOptions")
	cloud.Handle(w.gw, as, "DeleteLaunchConfiguration", w.deleteConfiguration, name)
	cloud.Handle(w.gw, as, "DescribeLaunchConfigurations", w.describeConfigurations, "LaunchConfigurationNames", "MaxRecords", "NextToken")
}

func (w *World) findConfiguration(name *string) (*configuration, error) {
	if c := w.configurations.byName[str(name)]; c != nil && !c.deleted {
		return c, nil
	}
	return nil, validationError("Launch configuration name not found - Launch configuration %s not found", str(name))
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
	w.configurations.add(name, &configuration{agent: agent, spec: astypes.LaunchConfiguration{
		LaunchConfigurationName: &name, CreatedTime: new(w.now()), ImageId: in.ImageId, InstanceType: in.InstanceType, UserData: in.UserData,
		IamInstanceProfile: in.IamInstanceProfile, KeyName: in.KeyName, SecurityGroups: in.SecurityGroups, SpotPrice: in.SpotPrice,
		AssociatePublicIpAddress: in.AssociatePublicIpAddress, BlockDeviceMappings: in.BlockDeviceMappings, EbsOptimized: in.EbsOptimized,
		InstanceMonitoring: in.InstanceMonitoring, MetadataOptions: in.MetadataOptions,
		LaunchConfigurationARN: new(w.gw.ARN(serviceAutoScaling, "launchConfiguration:"+w.uuid("configuration")+":launchConfigurationName/"+name)),
	}})
	return &autoscaling.CreateLaunchConfigurationOutput{}, nil
}

// deleteConfiguration refuses one that a group uses (Auto Scaling API Reference, DeleteLaunchConfiguration).
func (w *World) deleteConfiguration(_ *cloud.Call, in *autoscaling.DeleteLaunchConfigurationInput) (*autoscaling.DeleteLaunchConfigurationOutput, error) {
	config, err := w.findConfiguration(in.LaunchConfigurationName)
	if err != nil {
		return nil, err
	}
	for _, g := range w.groups.all {
		if !g.cur.gone && str(g.cur.spec.LaunchConfigurationName) == *in.LaunchConfigurationName {
			return nil, cloud.Errorf("ResourceInUse", "Cannot delete launch configuration %s because it is attached to AutoScalingGroup %s",
				*in.LaunchConfigurationName, g.name)
		}
	}
	config.deleted = true
	return &autoscaling.DeleteLaunchConfigurationOutput{}, nil
}

func (w *World) describeConfigurations(c *cloud.Call, in *autoscaling.DescribeLaunchConfigurationsInput) (*autoscaling.DescribeLaunchConfigurationsOutput, error) {
	found, next, err := page(w, c, paging{in.NextToken, in.MaxRecords, 50, 100}, w.configurations.all, func(config *configuration) bool {
		return !config.deleted && selects(in.LaunchConfigurationNames, *config.spec.LaunchConfigurationName)
	})
	specs := mapped(found, func(config *configuration) astypes.LaunchConfiguration { return config.spec })
	return &autoscaling.DescribeLaunchConfigurationsOutput{LaunchConfigurations: specs, NextToken: next}, err
}
