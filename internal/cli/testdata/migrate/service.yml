Parameters:
  ClusterName: {Type: String}
  Provider: {Type: String}
Resources:
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: web, Image: web, Cpu: 512, Memory: 512}]
  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref ClusterName
      TaskDefinition: !Ref Task
      DesiredCount: 2
      CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ScalableDimension: ecs:service:DesiredCount
      ResourceId: !Join ["", [service/, !Ref ClusterName, /, !GetAtt Web.Name]]
      MinCapacity: 1
      MaxCapacity: 4
      ScheduledActions: [{ScheduledActionName: sale, Schedule: "at(2099-01-01T00:00:00)", ScalableTargetAction: {MaxCapacity: 8}}]
  Up:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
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
      Namespace: AWS/ECS
      MetricName: CPUUtilization
      Statistic: Average
      Period: 60
      EvaluationPeriods: 1
      Threshold: 80
      ComparisonOperator: GreaterThanThreshold
      AlarmActions: [!Ref Up]
