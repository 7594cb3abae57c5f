# What the teams share and none of them owns. Everything whose name has "foreign" in it must stay as it is.
Resources:
  Shop: {Type: AWS::ECS::Cluster, Properties: {ClusterName: shop}}
  Lab: {Type: AWS::ECS::Cluster, Properties: {ClusterName: lab}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: foreign
      LaunchTemplateData:
        ImageId: ami-0
        InstanceType: m5.large
        UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Shop} >> /etc/ecs/ecs.config"}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: foreign
      MinSize: 1
      MaxSize: 1
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties: {Name: foreign, AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Group}}
  # Guests compete for this provider.
  SpareGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: spare
      MinSize: 0
      MaxSize: 1
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}
  Spare:
    Type: AWS::ECS::CapacityProvider
    Properties: {Name: spare, AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref SpareGroup}}
  Associations:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Shop
      CapacityProviders: [!Ref Provider]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
  Job:
    Type: AWS::ECS::TaskDefinition
    Properties: {Family: job, Cpu: 256, Memory: 256, ContainerDefinitions: [{Name: job, Image: job}]}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties: {Family: visitor, Cpu: 256, Memory: 256, ContainerDefinitions: [{Name: app, Image: app}]}
  Service:
    Type: AWS::ECS::Service
    DependsOn: Associations
    Properties:
      ServiceName: foreign
      Cluster: !Ref Shop
      TaskDefinition: !Ref Task
      DesiredCount: 1
      CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
  DaemonTask:
    Type: AWS::ECS::TaskDefinition
    Properties: {Family: agent, Memory: 64, ContainerDefinitions: [{Name: agent, Image: agent}]}
  Daemon:
    Type: AWS::ECS::Service
    Properties: {ServiceName: agent, Cluster: !Ref Lab, TaskDefinition: !Ref DaemonTask, LaunchType: EC2, SchedulingStrategy: DAEMON}
