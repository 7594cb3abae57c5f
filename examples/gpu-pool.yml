# A second stack adds GPU hosts to the cluster of cluster-capacity.yml, which it leaves as it is.
#
#   ecscap try examples/gpu-pool.yml --with examples/cluster-capacity.yml
AWSTemplateFormatVersion: "2010-09-09"
Description: GPU capacity for another stack's ECS cluster

Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets from which the hosts can reach ECS and pull images
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ecs/optimized-ami/amazon-linux-2023/gpu/recommended/image_id
  InstanceType:
    Type: String
    Default: g5.xlarge
  ClusterStack:
    Type: String
    Default: cluster-capacity
    Description: The stack that exports the cluster

Resources:
  GpuHosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      Cluster:
        Fn::ImportValue: !Sub ${ClusterStack}-Cluster
      MinSize: 0
      MaxSize: 4
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber
      # With no DefaultStrategy, only the services that name this provider use it.
      CapacityProvider: {}
      # Give training jobs time to finish before their host goes.
      Drain: {TimeoutMinutes: 240}

  Inference:
    Type: AWS::ECS::Service
    Properties:
      Cluster:
        Fn::ImportValue: !Sub ${ClusterStack}-Cluster
      TaskDefinition: !Ref InferenceTask
      DesiredCount: 1
      CapacityProviderStrategy:
        - CapacityProvider: !GetAtt GpuHosts.CapacityProviderName
          Weight: 1

  InferenceTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - Name: inference
          Image: amazonlinux:2023
          Command: [sleep, infinity]
          Cpu: 2048
          Memory: 8192
          ResourceRequirements: [{Type: GPU, Value: "1"}]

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
          Fn::Base64: !Sub
            - |
              #!/bin/bash
              echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config
              echo ECS_ENABLE_GPU_SUPPORT=true >> /etc/ecs/ecs.config
            - Cluster:
                Fn::ImportValue: !Sub ${ClusterStack}-Cluster
