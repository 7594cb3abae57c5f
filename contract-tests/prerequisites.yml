AWSTemplateFormatVersion: "2010-09-09"
Description: What the contract tests of cfn-ecs-capacity act on. It runs no instance and no task by itself.

Parameters:
  ImageId:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: 10.0.0.0/24}
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.0.0.0/24
      AvailabilityZone: !Select [0, !GetAZs ""]
      MapPublicIpOnLaunch: true
  Gateway:
    Type: AWS::EC2::InternetGateway
  Attachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}
  Routes:
    Type: AWS::EC2::RouteTable
    Properties: {VpcId: !Ref Vpc}
  RouteOut:
    Type: AWS::EC2::Route
    DependsOn: Attachment
    Properties: {RouteTableId: !Ref Routes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}
  SubnetRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: {RouteTableId: !Ref Routes, SubnetId: !Ref Subnet}

  HostRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonEC2ContainerServiceforEC2Role
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}
  HostProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {Roles: [!Ref HostRole]}

  Cluster:
    Type: AWS::ECS::Cluster
  Hosts:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref ImageId
        InstanceType: t3.small
        IamInstanceProfile: {Arn: !GetAtt HostProfile.Arn}
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config

  # A group with no provider, for CapacityProvider.
  BareGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: "0"
      MaxSize: "1"
      NewInstancesProtectedFromScaleIn: true
      VPCZoneIdentifier: [!Ref Subnet]
      LaunchTemplate: {LaunchTemplateId: !Ref Hosts, Version: !GetAtt Hosts.LatestVersionNumber}

  # A provider in no cluster, for ClusterCapacityProvider.
  SpareGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: "0"
      MaxSize: "1"
      VPCZoneIdentifier: [!Ref Subnet]
      LaunchTemplate: {LaunchTemplateId: !Ref Hosts, Version: !GetAtt Hosts.LatestVersionNumber}
  SpareProvider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: contract-spare
      AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref SpareGroup}

  # A provider in the cluster and a service on a launch type, for the two service types.
  AttachedGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: "0"
      MaxSize: "1"
      VPCZoneIdentifier: [!Ref Subnet]
      LaunchTemplate: {LaunchTemplateId: !Ref Hosts, Version: !GetAtt Hosts.LatestVersionNumber}
  AttachedProvider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: contract-attached
      AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref AttachedGroup}
  Associations:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref AttachedProvider]
      DefaultCapacityProviderStrategy:
        - {CapacityProvider: !Ref AttachedProvider, Weight: 1}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - {Name: idle, Image: busybox, Memory: 64}
  Service:
    Type: AWS::ECS::Service
    DependsOn: Associations
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: EC2
      DesiredCount: 0

Outputs:
  Cluster: {Value: !Ref Cluster, Export: {Name: ecs-contract-cluster}}
  Service: {Value: !GetAtt Service.Name, Export: {Name: ecs-contract-service}}
  Subnet: {Value: !Ref Subnet, Export: {Name: ecs-contract-subnet}}
  LaunchTemplate: {Value: !Ref Hosts, Export: {Name: ecs-contract-launch-template}}
  BareGroup: {Value: !Ref BareGroup, Export: {Name: ecs-contract-bare-group}}
  SpareProvider: {Value: !Ref SpareProvider, Export: {Name: ecs-contract-spare-provider}}
  AttachedProvider: {Value: !Ref AttachedProvider, Export: {Name: ecs-contract-attached-provider}}
