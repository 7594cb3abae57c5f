# Another team's stack, which adds GPU hosts to the cluster of platform.yml.
Parameters:
  Types: {Type: String, AllowedValues: [native, ours]}

Conditions:
  Native: !Equals [!Ref Types, native]
  Ours: !Equals [!Ref Types, ours]

Resources:
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: ami-0cccccccccccccccc
        InstanceType: g5.xlarge
        UserData:
          Fn::Base64: |
            #!/bin/bash
            echo ECS_CLUSTER=main >> /etc/ecs/ecs.config

  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Condition: Ours
    Properties:
      AutoScalingGroupName: gpu
      Cluster: main
      MinSize: 0
      MaxSize: 4
      VPCZoneIdentifier: [subnet-0aaaaaaaaaaaaaaaa]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      CapacityProvider: {}

  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Condition: Native
    Properties:
      AutoScalingGroupName: gpu
      MinSize: 0
      MaxSize: 4
      VPCZoneIdentifier: [subnet-0aaaaaaaaaaaaaaaa]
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
      Cluster: main
      CapacityProviders: [!Ref Provider]
      DefaultCapacityProviderStrategy: []
