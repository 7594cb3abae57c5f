# Keeps CloudFormation's own group. When the provider is deleted it drains the hosts and lifts their
# scale-in protection, so the group's deletion does not hang.
#
#   ecscap try examples/native-group.yml
AWSTemplateFormatVersion: "2010-09-09"
Description: A native Auto Scaling group behind a capacity provider that cleans up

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

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: "2"
      MaxSize: "10"
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber
      NewInstancesProtectedFromScaleIn: true
      # Lets the handlers' role change a group that it did not create.
      Tags:
        - {Key: "ecs-capacity:manage", Value: "true", PropagateAtLaunch: false}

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
      DefaultStrategy: {Weight: 1}

  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WebTask
      DesiredCount: 4
      CapacityProviderStrategy:
        - CapacityProvider: !GetAtt Association.CapacityProviderName
          Weight: 1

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
