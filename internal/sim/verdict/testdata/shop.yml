# Two hosts that ECS does not manage, with room for four tasks each, and a service of four.
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: shop}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: shop
      LaunchTemplateData:
        ImageId: ami-1
        InstanceType: m5.large
        UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: hosts
      Cluster: !Ref Cluster
      MinSize: 2
      MaxSize: 6
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}
      NewInstancesProtectedFromScaleIn: true
      Drain: {OnTimeout: FAIL, StandaloneTasks: WAIT}
      CapacityProvider: {ManagedScaling: {Status: DISABLED}, ManagedTerminationProtection: DISABLED, ManagedDraining: DISABLED}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties: {Family: web, ContainerDefinitions: [{Name: web, Image: web, Cpu: 512, Memory: 512}]}
  Web:
    Type: AWS::ECS::Service
    DependsOn: Hosts
    Properties:
      ServiceName: web
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: 4
      LaunchType: EC2
      PlacementStrategies: [{Type: spread, Field: instanceId}]
      DeploymentConfiguration: {MinimumHealthyPercent: 50}
