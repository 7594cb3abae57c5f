# Hosts that keep themselves patched. The steward replaces each after a week, and all of them when AWS publishes a new
# image: new host first, drained, and only at night on weekdays. An image that fails costs no old host.
#
#   ecscap try examples/fresh-hosts.yml --run-for 24h --move-image /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id=ami-2
AWSTemplateFormatVersion: "2010-09-09"
Description: An ECS cluster whose hosts are renewed

Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets from which the hosts can reach ECS and pull images

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      Cluster: !Ref Cluster
      MinSize: 2
      MaxSize: 10
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber
      CapacityProvider:
        DefaultStrategy: {Weight: 1}
      MaxInstanceLifetime: 604800
      Renewal:
        OnImageChange: true
        Window: {Recurrence: "0 2 * * MON-FRI", DurationMinutes: 180, TimeZone: Europe/Berlin}

  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WebTask
      DesiredCount: 4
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
        # Without braces, EC2 reads the parameter at each launch. With them, CloudFormation would read it at each deployment.
        ImageId: resolve:ssm:/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id
        InstanceType: m6i.large
        IamInstanceProfile: {Arn: !GetAtt HostProfile.Arn}
        SecurityGroupIds: [!Ref HostSecurityGroup]
        MetadataOptions: {HttpTokens: required}
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config
