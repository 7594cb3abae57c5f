package scenario

import "strings"

// The parts from which scenarios make their templates. A part's physical name is its logical id in lower case, unless
// it takes a name. A host has room for four tasks.

// shop is the name of the cluster.
const shop = "shop"

func lower(id string) string { return strings.ToLower(id) }

func cluster() Template {
	return resources(`Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: %s}}`, shop)
}

// launchTemplate is the resource Launch, which every group of its stack uses.
func launchTemplate() Template {
	return resources(`
Launch:
  Type: AWS::EC2::LaunchTemplate
  Properties:
    LaunchTemplateName: !Ref AWS::StackName
    LaunchTemplateData:
      ImageId: ami-1
      InstanceType: m5.large
      IamInstanceProfile: {Name: ecs-host}
      TagSpecifications: [{ResourceType: volume, Tags: [{Key: backup, Value: never}]}]
      UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}`)
}

func (t Template) withImage(image string) Template {
	return t.Set("Launch", "LaunchTemplateData: {ImageId: %s}", image)
}

// nativeGroup is an unprotected group of AWS's type, with size hosts and room for ten.
func nativeGroup(id string, size int) Template {
	return launchTemplate().With(resources(`
%s:
  Type: AWS::AutoScaling::AutoScalingGroup
  Properties:
    AutoScalingGroupName: %s
    MinSize: %d
    MaxSize: 10
    VPCZoneIdentifier: [subnet-1, subnet-2]
    LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}`, id, lower(id), size))
}

// protectedNativeGroup is nativeGroup as AWS advises for managed termination protection.
func protectedNativeGroup(id string, size int) Template {
	return nativeGroup(id, size).Set(id,
		`NewInstancesProtectedFromScaleIn: true, Tags: [{Key: AmazonECSManaged, Value: "", PropagateAtLaunch: true}]`)
}

// group is a group of our type, with no provider.
func group(id string, size int) Template {
	return nativeGroup(id, size).Attribute(id, "Type: Org::ECS::AutoScalingGroup").Set(id, "Cluster: !Ref Cluster")
}

// capacity is a group of our type with a provider of its own, under managed scaling and protection.
func capacity(id string, size int) Template {
	return group(id, size).Set(id, "CapacityProvider: {ManagedScaling: {TargetCapacity: 100}}")
}

// nativeProvider is a provider of AWS's type with neither managed scaling nor protection.
func nativeProvider(id, name, groupID string) Template {
	return resources(`
%s:
  Type: AWS::ECS::CapacityProvider
  Properties:
    Name: %s
    AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref %s}`, id, name, groupID)
}

// managed turns on a provider's managed scaling and protection.
func (t Template) managed(providerID string) Template {
	return t.Set(providerID, `AutoScalingGroupProvider: {
  ManagedScaling: {Status: ENABLED, TargetCapacity: 100}, ManagedTerminationProtection: ENABLED}`)
}

// provider is a provider of our type, with managed scaling and protection.
func provider(id, name, groupID string) Template {
	return nativeProvider(id, name, groupID).Attribute(id, "Type: Org::ECS::CapacityProvider").managed(id)
}

// association puts a provider, given as YAML, in the cluster.
func association(id, provider string) Template {
	return resources(`
%s:
  Type: Org::ECS::ClusterCapacityProvider
  Properties:
    Cluster: !Ref Cluster
    CapacityProvider: %s`, id, provider)
}

// nativeAssociation is the resource Associations, which makes one provider the cluster's whole list and its default.
func nativeAssociation(providerID string) Template {
	return resources(`
Associations:
  Type: AWS::ECS::ClusterCapacityProviderAssociations
  Properties:
    Cluster: !Ref Cluster
    CapacityProviders: [!Ref %[1]s]
    DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref %[1]s, Weight: 1}]`, providerID)
}

// nativePool is a native group and its native provider: for the id Blue, BlueGroup and BlueProvider, both named blue.
func nativePool(id string, size int) Template {
	return nativeGroup(id+"Group", size).Set(id+"Group", "AutoScalingGroupName: %s", lower(id)).
		With(nativeProvider(id+"Provider", lower(id), id+"Group"))
}

// pool is nativePool with our association, whose logical id is id.
func pool(id string, size int) Template {
	return nativePool(id, size).With(association(id, "!Ref "+id+"Provider"))
}

// taskDefinition is the resource <id>Task, whose family and container are named after id.
func taskDefinition(id string) Template {
	return resources(`
%sTask:
  Type: AWS::ECS::TaskDefinition
  Properties:
    Family: %[2]s
    Cpu: 512
    Memory: 512
    ContainerDefinitions: [{Name: %[2]s, Image: "%[2]s:1"}]`, id, lower(id))
}

// withRevision gives a service a new revision of its task definition.
func (t Template) withRevision(id string, revision int) Template {
	return t.Set(id+"Task", `ContainerDefinitions: [{Name: %[1]s, Image: "%[1]s:%[2]d"}]`, lower(id), revision)
}

// service is a service that takes the cluster's default strategy, with its task definition.
func service(id string, tasks int) Template {
	return taskDefinition(id).With(resources(`
%[1]s:
  Type: AWS::ECS::Service
  Properties:
    ServiceName: %[2]s
    Cluster: !Ref Cluster
    TaskDefinition: !Ref %[1]sTask
    DesiredCount: %[3]d`, id, lower(id), tasks))
}

// serviceOn is a service on one provider, given as YAML.
func serviceOn(id string, tasks int, provider string) Template {
	return service(id, tasks).Set(id, "CapacityProviderStrategy: [{CapacityProvider: %s, Weight: 1}]", provider)
}

// nameOf is the name of the provider of an association or of a group, which orders its user after that resource.
func nameOf(id string) string { return "!GetAtt " + id + ".CapacityProviderName" }

// ec2Service is a service of launch type EC2.
func ec2Service(id string, tasks int) Template { return service(id, tasks).Set(id, "LaunchType: EC2") }

// daemon is a daemon service that takes no room from other tasks.
func daemon(id string) Template {
	return ec2Service(id, 0).Set(id, "DesiredCount: null, SchedulingStrategy: DAEMON").Set(id+"Task", "Cpu: null, Memory: 64")
}

// strategy is the resource Strategy, which puts the service web on one provider.
func strategy(provider string) Template {
	return resources(`
Strategy:
  Type: Org::ECS::ServiceCapacityProviderStrategy
  Properties:
    Cluster: !Ref Cluster
    Service: web
    CapacityProviderStrategy: [{CapacityProvider: %s, Weight: 1}]`, provider)
}

// later is the resource Later, which is made after the others named, for Runner.FailNext to fail.
func later(after ...string) Template {
	return resources("Later: {Type: AWS::SNS::Topic, DependsOn: [%s]}", strings.Join(after, ", "))
}

// oneToAHost spreads a service's tasks over the hosts.
func (t Template) oneToAHost(id string) Template {
	return t.Set(id, "PlacementStrategies: [{Type: spread, Field: instanceId}], AvailabilityZoneRebalancing: DISABLED")
}

func (t Template) withTeamTag(value string) Template {
	return t.Set("Hosts", "Tags: [{Key: team, Value: %s, PropagateAtLaunch: true}]", value)
}

func emptyGroup() Template { return join(cluster(), group("Hosts", 0)) }

func (t Template) optedOut(id string) Template {
	return t.Set(id, `Tags: [{Key: "ecs-capacity:move", Value: never}]`)
}
