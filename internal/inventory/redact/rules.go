package redact

import (
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn"
	"cfn-ecs-capacity/internal/cfn/template"
)

// everything stands for all the properties of a type, but for its free text.
const everything = "*"

// kept lists the properties whose values stay, with all that is below them. Lists are not part of a path.
var kept = map[string]string{
	"AWS::ECS::Cluster":                             "ClusterName CapacityProviders DefaultCapacityProviderStrategy ClusterSettings",
	"AWS::ECS::ClusterCapacityProviderAssociations": everything,
	"AWS::ECS::CapacityProvider":                    "Name ClusterName AutoScalingGroupProvider",
	"AWS::ECS::Service": `ServiceName Cluster TaskDefinition DesiredCount LaunchType CapacityProviderStrategy SchedulingStrategy
		DeploymentController DeploymentConfiguration PlacementConstraints PlacementStrategies AvailabilityZoneRebalancing
		NetworkConfiguration LoadBalancers ServiceRegistries HealthCheckGracePeriodSeconds PlatformVersion PropagateTags Role`,
	"AWS::ECS::TaskSet": `Cluster Service TaskDefinition LaunchType CapacityProviderStrategy Scale NetworkConfiguration LoadBalancers
		PlatformVersion`,
	"AWS::ECS::PrimaryTaskSet": everything,
	"AWS::ECS::TaskDefinition": `Family Cpu Memory NetworkMode RequiresCompatibilities PlacementConstraints RuntimePlatform IpcMode PidMode
		ContainerDefinitions.Name ContainerDefinitions.Cpu ContainerDefinitions.Memory ContainerDefinitions.MemoryReservation
		ContainerDefinitions.Essential ContainerDefinitions.PortMappings ContainerDefinitions.ResourceRequirements
		ContainerDefinitions.StopTimeout ContainerDefinitions.StartTimeout`,
	"AWS::AutoScaling::AutoScalingGroup": `AutoScalingGroupName MinSize MaxSize DesiredCapacity DesiredCapacityType LaunchTemplate
		LaunchConfigurationName MixedInstancesPolicy InstanceId AvailabilityZones AvailabilityZoneIds VPCZoneIdentifier PlacementGroup
		AvailabilityZoneDistribution AvailabilityZoneImpairmentPolicy SkipZonalShiftValidation CapacityRebalance
		CapacityReservationSpecification Cooldown DefaultInstanceWarmup DeletionProtection HealthCheckType HealthCheckGracePeriod
		InstanceLifecyclePolicy InstanceMaintenancePolicy LifecycleHookSpecificationList LoadBalancerNames TargetGroupARNs TrafficSources
		MaxInstanceLifetime MetricsCollection NewInstancesProtectedFromScaleIn NotificationConfiguration NotificationConfigurations
		ServiceLinkedRoleARN TerminationPolicies`,
	"AWS::AutoScaling::LaunchConfiguration": "LaunchConfigurationName ImageId InstanceType SpotPrice IamInstanceProfile",
	"AWS::AutoScaling::LifecycleHook":       everything,
	"AWS::AutoScaling::ScheduledAction":     everything,
	"AWS::AutoScaling::ScalingPolicy":       everything,
	"AWS::AutoScaling::WarmPool":            everything,
	"AWS::EC2::LaunchTemplate": `LaunchTemplateName TagSpecifications LaunchTemplateData.ImageId LaunchTemplateData.InstanceType
		LaunchTemplateData.InstanceRequirements LaunchTemplateData.InstanceMarketOptions LaunchTemplateData.IamInstanceProfile
		LaunchTemplateData.TagSpecifications`,
	"AWS::ApplicationAutoScaling::ScalableTarget": everything,
	"AWS::ApplicationAutoScaling::ScalingPolicy":  everything,
	"AWS::CloudWatch::Alarm":                      everything,
	"AWS::CodeDeploy::Application":                "ApplicationName ComputePlatform",
	"AWS::CodeDeploy::DeploymentGroup": `ApplicationName DeploymentGroupName DeploymentConfigName DeploymentStyle ECSServices
		BlueGreenDeploymentConfiguration AutoRollbackConfiguration LoadBalancerInfo ServiceRoleArn`,
	"AWS::EC2::Subnet": "AvailabilityZone AvailabilityZoneId",
}

// freeText names what is redacted wherever it stands, down to its numbers.
var freeText = strings.Fields(`NotificationMetadata AlarmDescription Label HookDetails UserData Environment EnvironmentFiles Secrets
	Command EntryPoint Options SecretOptions DockerLabels DriverOpts Labels SystemControls ProxyConfigurationProperties`)

var (
	// small is what a digest could not hide, and what a property may need as a number or a boolean.
	small = regexp.MustCompile(`^(?i:true|false|-?\d{1,5}(\.\d{1,3})?)$`)
	// identifier is an ARN, one of EC2's ids, a Region or a zone.
	identifier = regexp.MustCompile(`^(arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:(\d{12}|aws)?:[\w:/.*$@+=-]+` +
		`|(ami|cr|eni|fs|i|lt|sg|subnet|vpc)-([0-9a-f]{8}|[0-9a-f]{17})|(af|ap|ca|cn|eu|il|me|mx|sa|us)(-gov)?-[a-z]{4,9}-\d[a-z]?)$`)
	// hostAction tells, in a role's policy, what the role's function does to groups and hosts.
	hostAction = regexp.MustCompile(`^(autoscaling|ecs|ec2):[A-Za-z*]{1,50}$`)
)

// rule gives the use of the value at a path of names.
type rule func(path []string) use

func always(u use) rule { return func([]string) use { return u } }

// propertiesOf returns the rule for a type's properties.
func propertiesOf(typeName string) rule {
	paths, bears := strings.Fields(kept[typeName]), template.BearsOnCapacity(typeName)
	// Somebody else's custom resource may have the name of one of this project's types, and any properties.
	s, ours := template.SchemaOf(typeName)
	declared := func(path []string) bool {
		return ours && len(path) > 0 && (s.At(path[:1]) != nil || path[0] == "ServiceToken" || path[0] == "ServiceTimeout")
	}
	return func(path []string) use {
		joined := strings.Join(path, ".") + "."
		switch {
		case slices.ContainsFunc(path, func(name string) bool { return slices.Contains(freeText, name) }):
			return use{}
		case slices.Contains(path, "Tags"):
			return use{keep: bears && slices.Contains([]string{"Key", "PropagateAtLaunch"}, path[len(path)-1])}
		case declared(path), slices.ContainsFunc(paths, func(p string) bool { return p == everything || strings.HasPrefix(joined, p+".") }):
			return use{keep: true}
		case strings.HasPrefix(typeName, "AWS::IAM::") && strings.HasSuffix(joined, ".Action."):
			return use{allow: hostAction}
		case bears && !ours:
			return use{allow: small}
		}
		return use{}
	}
}

func metadata(path []string) use {
	return use{keep: len(path) == 1 && (path[0] == cfn.RetainedKey || path[0] == "aws:cdk:path")}
}

// meaningful reports whether AWS or this project gives a tag's value a meaning.
func meaningful(key string) bool {
	return key == tags.ECSManaged || strings.HasPrefix(key, "aws:") || strings.HasPrefix(key, "ecs-capacity:")
}

// Tag returns what is kept of a tag's value.
func (s Salt) Tag(key, value string) string {
	if meaningful(key) {
		return value
	}
	return s.Text(value)
}
