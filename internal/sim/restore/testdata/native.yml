Parameters:
  Subnets: {Type: "List<AWS::EC2::Subnet::Id>"}
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id
  Password: {Type: String, NoEcho: true, MinLength: 12, MaxLength: 15}
  Stage: {Type: String, Default: test}
  Team: {Type: String, AllowedPattern: "[a-z]+"}
Conditions:
  Live: !Equals [!Ref Stage, production]
Resources:
  Cluster:
    Type: AWS::ECS::Cluster
    Properties:
      Tags: [{Key: team, Value: !Ref Team}]
  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${Team}-hosts
      AssumeRolePolicyDocument: {}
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
            echo ${Team} ${Password} > /etc/login
            cfn-signal --stack ${AWS::StackName} --resource Hosts
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy:
      AutoScalingRollingUpdate: {MinInstancesInService: 2, WaitOnResourceSignals: true}
    Properties:
      MinSize: 2
      MaxSize: 4
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      Tags: [{Key: Name, Value: !Sub "${Team} host", PropagateAtLaunch: true}]
  Pool:
    Type: AWS::AutoScaling::WarmPool
    Condition: Live
    Properties: {AutoScalingGroupName: !Ref Hosts, MinSize: 1, MaxGroupPreparedCapacity: 3}
  Morning:
    Type: AWS::AutoScaling::ScheduledAction
    Properties: {AutoScalingGroupName: !Ref Hosts, Recurrence: 0 7 * * *, MinSize: 3}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Hosts}
  Providers:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref Provider, FARGATE]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      TaskRoleArn: !GetAtt Role.Arn
      ContainerDefinitions:
        - {Name: app, Image: "shop:1", Memory: 512, Environment: [{Name: PASSWORD, Value: !Ref Password}]}
  Web:
    Type: AWS::ECS::Service
    DependsOn: Providers
    Properties:
      ServiceName: web
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: 3
      PlacementConstraints: [{Type: memberOf, Expression: "attribute:ecs.os-type == linux"}]
  Logs:
    Type: AWS::ECS::Service
    Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Task, SchedulingStrategy: DAEMON}
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Web.Name}
      MinCapacity: 2
      MaxCapacity: 6
      ScheduledActions:
        - {ScheduledActionName: night, Schedule: "cron(0 22 * * ? *)", ScalableTargetAction: {MinCapacity: 1}}
  Busy:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      PolicyName: busy
      PolicyType: TargetTrackingScaling
      ScalingTargetId: !Ref Target
      TargetTrackingScalingPolicyConfiguration:
        TargetValue: 60
        PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}
Outputs:
  Cluster: {Value: !Ref Cluster}
  Role: {Value: !GetAtt Role.Arn, Export: {Name: !Sub "${AWS::StackName}-role"}}
  Motto: {Value: !Sub "${Team} first", Export: {Name: !Sub "${AWS::StackName}-motto"}}
