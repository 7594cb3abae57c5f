# The group, the provider, its place in the cluster and a service's strategy as four resources.
# A new group name replaces the first three, and the service moves to the new hosts:
#
#   ecscap try examples/separate-types.yml --then Generation=2
AWSTemplateFormatVersion: "2010-09-09"
Description: ECS capacity from the separate types, with a service strategy

Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets from which the hosts can reach ECS and pull images
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id
  InstanceType:
    Type: String
    Default: m6i.large
  Generation:
    Type: Number
    Default: 1
    Description: Change it to replace the whole group

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: !Sub ${AWS::StackName}-hosts-${Generation}
      Cluster: !Ref Cluster
      MinSize: 2
      MaxSize: 10
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber

  Provider:
    Type: Org::ECS::CapacityProvider
    Properties:
      AutoScalingGroupProvider:
        AutoScalingGroupName: !Ref Hosts
        ManagedScaling: {TargetCapacity: 100}
        ManagedTerminationProtection: ENABLED

  Association:
    Type: Org::ECS::ClusterCapacityProvider
    Properties:
      Cluster: !Ref Cluster
      CapacityProvider: !Ref Provider

  # The service could as well belong to another stack or to a deployment pipeline.
  WebStrategy:
    Type: Org::ECS::ServiceCapacityProviderStrategy
    Properties:
      Cluster: !Ref Cluster
      Service: !GetAtt Web.Name
      CapacityProviderStrategy:
        - CapacityProvider: !GetAtt Association.CapacityProviderName
          Weight: 1
      PlacementStrategies:
        - {Type: spread, Field: "attribute:ecs.availability-zone"}
        - {Type: binpack, Field: memory}

  Web:
    Type: AWS::ECS::Service
    DependsOn: Hosts
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WebTask
      DesiredCount: 4
      LaunchType: EC2

  WebTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - Name: web
          Image: nginx:stable
          Cpu: 512
          Memory: 1024
          PortMappings: [{ContainerPort: 80}]

  HostRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: ec2.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonEC2ContainerServiceforEC2Role

  HostProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref HostRole]

  HostSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: ECS hosts, with no inbound traffic
      VpcId: !Ref VpcId

  LaunchTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: !Ref InstanceType
        IamInstanceProfile: {Arn: !GetAtt HostProfile.Arn}
        SecurityGroupIds: [!Ref HostSecurityGroup]
        MetadataOptions: {HttpTokens: required}
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config
