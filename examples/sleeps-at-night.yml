# A development environment with no hosts at night or at weekends. One schedule takes the service to zero, another
# the group, and the steward drains the protected hosts that Auto Scaling would keep. It needs StewardMode=ON.
#
#   ecscap try examples/sleeps-at-night.yml --run-for 24h
AWSTemplateFormatVersion: "2010-09-09"
Description: An ECS cluster that sleeps outside working hours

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
  TimeZone:
    Type: String
    Default: Europe/Berlin

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Hosts:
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
        DefaultStrategy: {Weight: 1}
      # Whatever someone has left running gets a quarter of an hour, and then goes with its host.
      Drain: {TimeoutMinutes: 15, StandaloneTasks: STOP}
      ScaleIn: {Force: true, OnTimeout: TERMINATE}

  HostsSleep:
    Type: AWS::AutoScaling::ScheduledAction
    Properties:
      AutoScalingGroupName: !Ref Hosts
      Recurrence: 5 20 * * *
      TimeZone: !Ref TimeZone
      MinSize: 0
      MaxSize: 0

  HostsWake:
    Type: AWS::AutoScaling::ScheduledAction
    Properties:
      AutoScalingGroupName: !Ref Hosts
      Recurrence: 55 6 * * MON-FRI
      TimeZone: !Ref TimeZone
      MinSize: 1
      MaxSize: 4

  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WebTask
      # No DesiredCount, so that a deployment leaves the number of tasks to WebScaling.
      CapacityProviderStrategy:
        - CapacityProvider: !GetAtt Hosts.CapacityProviderName
          Weight: 1

  WebScaling:
    Type: Org::ECS::ServiceAutoScaling
    Properties:
      Cluster: !Ref Cluster
      Service: !Ref Web
      MinCapacity: 2
      MaxCapacity: 6
      RestoreAfterRecreate: true
      Policies:
        - PolicyName: cpu
          PolicyType: TargetTrackingScaling
          TargetTrackingScalingPolicyConfiguration:
            TargetValue: 70
            PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}
      ScheduledActions:
        - ScheduledActionName: sleep
          Schedule: cron(0 20 * * ? *)
          Timezone: !Ref TimeZone
          ScalableTargetAction: {MinCapacity: 0, MaxCapacity: 0}
        - ScheduledActionName: wake
          Schedule: cron(0 7 ? * MON-FRI *)
          Timezone: !Ref TimeZone
          ScalableTargetAction: {MinCapacity: 2, MaxCapacity: 6}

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
