# A native group of four hosts under a service that fills two of them. Tests fill in its policies.
Parameters:
  Image: {Type: String, Default: ami-1}
  Draining: {Type: String, Default: DISABLED}
  Size: {Type: Number, Default: 4}
  Script: {Type: String, Default: "/opt/aws/bin/cfn-signal -e $? --stack s --resource Hosts"}
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: main}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::CloudFormation::Init:
        config:
          commands:
            10-wait: {command: "until curl -s http://localhost:51678/v1/metadata; do sleep 2; done"}
            20-signal: {command: [cfn-signal, --stack, s, --resource, Hosts]}
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: m6i.large
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config
            ${Script}
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    #POLICIES
    Properties:
      MinSize: 1
      MaxSize: 6
      DesiredCapacity: !Ref Size
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Hosts, ManagedDraining: !Ref Draining}
  Providers:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties: {Cluster: !Ref Cluster, CapacityProviders: [!Ref Provider], DefaultCapacityProviderStrategy: []}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: web, Image: web, Memory: 3000}]
  Web:
    Type: AWS::ECS::Service
    DependsOn: Providers
    Properties: {ServiceName: web, Cluster: !Ref Cluster, TaskDefinition: !Ref Task, DesiredCount: 4, LaunchType: EC2}
