# A native stack that is in order, until a parameter says otherwise.
Parameters:
  Image: {Type: String, Default: ami-0aaaaaaaaaaaaaaaa}
  Protected: {Type: String, Default: "false", AllowedValues: ["true", "false"]}
  Draining: {Type: String, Default: ENABLED}
  MaximumPercent: {Type: Number, Default: 200}
  Ending: {Type: String, Default: none}
  Token: {Type: String, Default: correct-horse, NoEcho: true, MinLength: 8, AllowedPattern: "[a-z-]+"}

Conditions:
  Protects: !Equals [!Ref Protected, "true"]
  Forced: !Equals [!Ref Ending, forced]

Resources:
  Cluster: {Type: AWS::ECS::Cluster}

  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: c6i.xlarge
        UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}

  Workers:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 2
      MaxSize: 5
      VPCZoneIdentifier: [subnet-0aaaaaaaaaaaaaaaa]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      NewInstancesProtectedFromScaleIn: !Ref Protected
      Tags: [{Key: AmazonECSManaged, Value: "", PropagateAtLaunch: true}]

  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Workers
        ManagedScaling: {Status: ENABLED}
        ManagedTerminationProtection: !If [Protects, ENABLED, DISABLED]
        ManagedDraining: !Ref Draining

  List:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref Provider]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]

  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: api, Image: api, Cpu: 1024, Memory: 2048}]

  Api:
    Type: AWS::ECS::Service
    DependsOn: List
    Properties:
      ServiceName: api
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: 4
      DeploymentConfiguration: {MinimumHealthyPercent: 100, MaximumPercent: !Ref MaximumPercent}

  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Sub service/${Cluster}/${Api.Name}
      MinCapacity: 4
      MaxCapacity: 8

  Policy:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      PolicyName: cpu
      PolicyType: TargetTrackingScaling
      ScalingTargetId: !Ref Target
      TargetTrackingScalingPolicyConfiguration:
        TargetValue: 60
        PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}

  # Only its function's code names the group, and only its role says what it does.
  LastStep:
    Type: Custom::Step
    Condition: Forced
    Properties: {ServiceToken: !GetAtt Function.Arn, Token: !Ref Token}

  Function:
    Type: AWS::Lambda::Function
    Condition: Forced
    Properties:
      Role: !GetAtt Role.Arn
      Code: {ZipFile: !Sub "handler = lambda event, _: remove('${Workers}')"}

  Role:
    Type: AWS::IAM::Role
    Condition: Forced
    Properties:
      Policies: [{PolicyName: last, PolicyDocument: {Statement: [{Effect: Allow, Action: ["autoscaling:DeleteAutoScalingGroup"], Resource: "*"}]}}]
