# A cluster with protected hosts and one service, of CloudFormation's own types or of this project's.
Parameters:
  Types: {Type: String, AllowedValues: [native, ours]}
  Image: {Type: String, Default: ami-0aaaaaaaaaaaaaaaa}
  GroupName: {Type: String, Default: blue}

Conditions:
  Native: !Equals [!Ref Types, native]
  Ours: !Equals [!Ref Types, ours]

Resources:
  Cluster:
    Type: AWS::ECS::Cluster
    Properties: {ClusterName: main}

  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: m6i.large
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config

  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Condition: Ours
    Properties:
      AutoScalingGroupName: !Ref GroupName
      Cluster: !Ref Cluster
      MinSize: 3
      MaxSize: 6
      VPCZoneIdentifier: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      CapacityProvider:
        DefaultStrategy: {Weight: 1}
      Drain: {TimeoutMinutes: 240}

  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Condition: Native
    Properties:
      AutoScalingGroupName: !Ref GroupName
      MinSize: 3
      MaxSize: 6
      VPCZoneIdentifier: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      NewInstancesProtectedFromScaleIn: true

  Provider:
    Type: AWS::ECS::CapacityProvider
    Condition: Native
    Properties:
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Group
        ManagedScaling: {Status: ENABLED}
        ManagedTerminationProtection: ENABLED

  Associations:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Condition: Native
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref Provider]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]

  WebTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: web
      ContainerDefinitions: [{Name: web, Image: web, Cpu: 512, Memory: 1024}]

  Web:
    Type: AWS::ECS::Service
    Properties:
      ServiceName: web
      # Either reference also puts the service after the provider's association.
      Cluster: !If [Native, !Ref Associations, !Ref Cluster]
      TaskDefinition: !Ref WebTask
      DesiredCount: 9
      CapacityProviderStrategy:
        - CapacityProvider: !If [Native, !Ref Provider, !GetAtt Hosts.CapacityProviderName]
          Weight: 1

  JobTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: job
      ContainerDefinitions: [{Name: job, Image: job, Cpu: 256, Memory: 512}]
