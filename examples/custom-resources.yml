# The same types as Custom:: resources, for an account that does not use the private registry.
# The properties are the same. An operation must end within an hour.
#
#   ecscap try examples/custom-resources.yml --then InstanceType=m7i.large
AWSTemplateFormatVersion: "2010-09-09"
Description: An ECS cluster on EC2 from custom resources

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
    Type: Custom::AutoScalingGroup
    Properties:
      ServiceToken: !ImportValue ecs-capacity-service-token
      Cluster: !Ref Cluster
      MinSize: 2
      MaxSize: 10
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber
      CapacityProvider:
        DefaultStrategy: {Weight: 1}

  WebScaling:
    Type: Custom::ServiceAutoScaling
    Properties:
      ServiceToken: !ImportValue ecs-capacity-service-token
      Cluster: !Ref Cluster
      Service: !GetAtt Web.Name
      MinCapacity: 4
      MaxCapacity: 20
      Policies:
        - PolicyName: cpu
          PolicyType: TargetTrackingScaling
          TargetTrackingScalingPolicyConfiguration:
            TargetValue: 60
            PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}

  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WebTask
      # No DesiredCount: an update of the service would put it back, whatever scaling had decided.
      CapacityProviderStrategy:
        - CapacityProvider: !GetAtt Hosts.CapacityProviderName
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
