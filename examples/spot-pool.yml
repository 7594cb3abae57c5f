# A service keeps two tasks on On-Demand hosts, and puts three in four of the rest on Spot.
# Each group adds its own provider to the cluster, so there is no shared list to maintain.
#
#   ecscap try examples/spot-pool.yml
AWSTemplateFormatVersion: "2010-09-09"
Description: An ECS cluster with On-Demand and Spot capacity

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

  OnDemand:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      Cluster: !Ref Cluster
      MinSize: 1
      MaxSize: 4
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber
      CapacityProvider:
        DefaultStrategy: {Base: 2, Weight: 1}

  Spot:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      Cluster: !Ref Cluster
      MinSize: 0
      MaxSize: 20
      VPCZoneIdentifier: !Ref Subnets
      CapacityRebalance: true
      MixedInstancesPolicy:
        InstancesDistribution:
          OnDemandPercentageAboveBaseCapacity: 0
          SpotAllocationStrategy: price-capacity-optimized
        LaunchTemplate:
          LaunchTemplateSpecification:
            LaunchTemplateId: !Ref LaunchTemplate
            Version: !GetAtt LaunchTemplate.LatestVersionNumber
          # Types of one size, so that managed scaling can tell how many hosts it needs.
          Overrides:
            - InstanceType: m6i.large
            - InstanceType: m6a.large
            - InstanceType: m5.large
            - InstanceType: m5a.large
      CapacityProvider:
        DefaultStrategy: {Weight: 3}

  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WebTask
      DesiredCount: 10
      CapacityProviderStrategy:
        - CapacityProvider: !GetAtt OnDemand.CapacityProviderName
          Base: 2
          Weight: 1
        - CapacityProvider: !GetAtt Spot.CapacityProviderName
          Weight: 3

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
            echo ECS_ENABLE_SPOT_INSTANCE_DRAINING=true >> /etc/ecs/ecs.config
