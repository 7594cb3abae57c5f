# The shop, as its team wrote it.
Parameters:
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id
  Spot: {Type: String, Default: "yes"}

Conditions:
  WithSpot: !Equals [!Ref Spot, "yes"]

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Select [0, [ami-1, !Ref Image]]
        UserData:
          Fn::Base64: !Sub |
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config
            cfn-signal --stack ${AWS::StackName} --resource Hosts

  # The fleet.
  Hosts:
    Type: 'AWS::AutoScaling::AutoScalingGroup'
    DeletionPolicy: Retain
    Metadata:
      "ecs-capacity:retained": true
      "ecs-capacity:set-aside":
        UpdatePolicy:
          AutoScalingRollingUpdate:
            MaxBatchSize: 2 # No more: the cache is cold.
            PauseTime: PT1M
        DesiredCapacity: 2
    CreationPolicy:
      ResourceSignal: {Timeout: PT20M30S}
    Properties:
      MinSize: '2'
      MaxSize: 010
      VPCZoneIdentifier: &subnets [subnet-1, subnet-2]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      Tags:
      - Key: team
        Value: shop
      - Key: "ecs-capacity:manage"
        Value: "true"
        PropagateAtLaunch: false

  # Scales the fleet.
  Provider:
    Type: AWS::ECS::CapacityProvider
    DeletionPolicy: Retain
    Metadata:
      "ecs-capacity:retained": true
    Properties:
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Hosts
        ManagedScaling:
          # Some room for a burst.
          TargetCapacity: 90

  Providers:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    DeletionPolicy: Retain
    Metadata:
      "ecs-capacity:retained": true
    DependsOn: [Cleanup]
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders:
        - !Ref Provider
        - !If [WithSpot, !Ref AWS::NoValue, FARGATE]
      DefaultCapacityProviderStrategy:
        - {CapacityProvider: !Ref Provider, Weight: 1}

  Cleanup:
    Type: Custom::GroupDestroyer
    DeletionPolicy: Retain
    Metadata:
      "ecs-capacity:retained": true
    Properties: {ServiceToken: arn:aws:lambda:us-east-1:111122223333:function:f, Group: !Ref Hosts}

  Drain:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: {Ref: Hosts}
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING

  Web:
    Type: AWS::ECS::Service
    DependsOn:
      - Launch
      - Providers
    Properties:
      Cluster: !Ref Providers
      NetworkConfiguration: {AwsvpcConfiguration: {Subnets: *subnets}}
      CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]

  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    DeletionPolicy: Retain
    Metadata:
      "ecs-capacity:retained": true
      "ecs-capacity:set-aside":
        DeletionPolicy: Retain
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Web.Name}
      MinCapacity: 1
      MaxCapacity: 4

  # One more task at a time.
  Up:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    DeletionPolicy: Retain
    Metadata:
      "ecs-capacity:retained": true
      "ecs-capacity:set-aside":
        DeletionPolicy: Retain
    Properties:
      PolicyName: up
      PolicyType: StepScaling
      ScalingTargetId: !Ref Target
      StepScalingPolicyConfiguration:
        AdjustmentType: ChangeInCapacity
        StepAdjustments: [{MetricIntervalLowerBound: 0, ScalingAdjustment: 1}]

  Busy:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmActions: [!Ref Up]

Outputs:
  Arn:
    Value: !GetAtt [Hosts, AutoScalingGroupARN]
  Both:
    Value: !Sub "${Hosts} ${Provider} ${!Hosts}"
    Export: {Name: both}
  Shadowed:
    Value: !Sub ["${Hosts}", {Hosts: !Ref Provider}]
