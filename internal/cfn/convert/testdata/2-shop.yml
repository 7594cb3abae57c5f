# The shop, as its team wrote it.
Parameters:
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id
  Spot: {Type: String, Default: "yes"}

Conditions:
  WithSpot: !Equals [!Ref Spot, "yes"]
  HasProvider: !Not [!Condition WithSpot]

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        UserData:
          Fn::Base64: !Sub |
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config
            cfn-signal --stack ${AWS::StackName} --resource Hosts

  # The fleet.
  AdoptedHosts:
    Type: 'Org::ECS::AutoScalingGroup'
    Properties:
      AutoScalingGroupName: a-Hosts
      Cluster: !Ref Cluster
      AdoptExisting: true
      OnDelete: DELETE
      MinSize: '2'
      MaxSize: 010
      DesiredCapacity: 2
      VPCZoneIdentifier: &subnets [subnet-1, subnet-2]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      Tags:
      - Key: team
        Value: shop
      NewInstancesProtectedFromScaleIn: false
      RollingUpdate:
        MaxBatchSize: 2 # No more: the cache is cold.
        PauseSeconds: 60
      Readiness:
        TimeoutMinutes: 21
      # Scales the fleet.
      CapacityProvider:
        ManagedScaling:
          # Some room for a burst.
          TargetCapacity: 90
          Status: ENABLED
        ManagedTerminationProtection: DISABLED
        DefaultStrategy:
          Weight: 1

  FargateInCluster:
    Type: Org::ECS::ClusterCapacityProvider
    Condition: HasProvider
    Properties:
      Cluster: !Ref Cluster
      CapacityProvider: FARGATE
      AdoptExisting: true
      OnDelete: DELETE

  Drain:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: {Ref: AdoptedHosts}
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING

  Web:
    Type: AWS::ECS::Service
    DependsOn:
      - Launch
      - AdoptedHosts
    Properties:
      Cluster: !Ref Cluster
      NetworkConfiguration: {AwsvpcConfiguration: {Subnets: *subnets}}
      CapacityProviderStrategy: [{CapacityProvider: !GetAtt AdoptedHosts.CapacityProviderName, Weight: 1}]

  AdoptedTarget:
    Type: Org::ECS::ServiceAutoScaling
    DeletionPolicy: RetainExceptOnCreate
    Properties:
      Cluster: !Ref Cluster
      Service: !GetAtt Web.Name
      AdoptExisting: true
      OnDelete: DELETE
      MinCapacity: 1
      MaxCapacity: 4
      Policies:
        # One more task at a time.
        - PolicyName: up
          PolicyType: StepScaling
          StepScalingPolicyConfiguration:
            AdjustmentType: ChangeInCapacity
            StepAdjustments: [{MetricIntervalLowerBound: 0, ScalingAdjustment: 1}]

  Busy:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmActions: [!Select [0, !GetAtt AdoptedTarget.PolicyArns]]

Outputs:
  Arn:
    Value: !GetAtt [AdoptedHosts, AutoScalingGroupARN]
  Both:
    Value: !Sub "${AdoptedHosts} ${AdoptedHosts.CapacityProviderName} ${!Hosts}"
    Export: {Name: both}
  Shadowed:
    Value: !Sub ["${Hosts}", {Hosts: !GetAtt AdoptedHosts.CapacityProviderName}]
