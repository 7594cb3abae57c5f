Parameters:
  Image: {Type: String, Default: ami-1}
  ProviderName: {Type: String, Default: blue}
  Protected: {Type: String, Default: "false"}
  Release: {Type: String, Default: "1"}
  MaxTasks: {Type: Number, Default: 4}
  TargetCapacity: {Type: Number, Default: 100}
  Team: {Type: String, Default: team}
Resources:
  Cluster:
    Type: AWS::ECS::Cluster
    Properties: {ClusterName: shop}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: m5.large
        BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 30, Encrypted: true}}]
        UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: hosts
      MinSize: 2
      MaxSize: 4
      Cooldown: 60
      NewInstancesProtectedFromScaleIn: !Ref Protected
      VPCZoneIdentifier: [subnet-1, subnet-2]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      Tags: [{Key: !Ref Team, Value: shop, PropagateAtLaunch: true}]
  Night:
    Type: AWS::AutoScaling::ScheduledAction
    Properties: {AutoScalingGroupName: !Ref Group, Recurrence: 0 0 1 7 *, MaxSize: 3}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: !Ref ProviderName
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Group
        ManagedScaling: {Status: ENABLED, TargetCapacity: !Ref TargetCapacity}
      Tags: [{Key: !Ref Team, Value: shop}]
  Associations:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref Provider]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - Name: web
          Image: !Sub web:${Release}
          Memory: 256
          LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: web}}
  Service:
    Type: AWS::ECS::Service
    DependsOn: Associations
    Properties:
      ServiceName: web
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: 2
      PlacementStrategies: [{Type: spread, Field: "attribute:ecs.availability-zone"}]
      CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Service.Name}
      MinCapacity: 1
      MaxCapacity: !Ref MaxTasks
      ScheduledActions:
        - {ScheduledActionName: !Ref Team, Schedule: "cron(0 0 1 7 ? *)", ScalableTargetAction: {MinCapacity: 2}}
  Policy:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      PolicyName: up
      PolicyType: StepScaling
      ScalingTargetId: !Ref Target
      StepScalingPolicyConfiguration:
        AdjustmentType: ChangeInCapacity
        StepAdjustments: [{MetricIntervalLowerBound: 0, ScalingAdjustment: 1}]
  Alarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      Namespace: AWS/ECS
      MetricName: CPUUtilization
      Statistic: Average
      Period: 60
      EvaluationPeriods: 1
      Threshold: 70.5
      ComparisonOperator: GreaterThanThreshold
      AlarmActions: [!Ref Policy]
