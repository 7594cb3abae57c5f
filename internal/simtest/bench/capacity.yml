# The capacity that the benchmark creates, rolls, replaces and deletes.
Parameters:
  Name: {Type: String}
  Hosts: {Type: Number}
  Image: {Type: String, Default: ami-1}
  InstanceType: {Type: String, Default: m5.large}
  Provider: {Type: String, Default: "true"}
  Waits: {Type: String, Default: "true"}
  # The batches of a roll without a surge. 0 is a roll at full surge.
  Batch: {Type: Number, Default: 0}
Conditions:
  Provider: !Equals [!Ref Provider, "true"]
  Waits: !Equals [!Ref Waits, "true"]
  Surge: !Equals [!Ref Batch, "0"]
Resources:
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: !Ref AWS::StackName
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: !Ref InstanceType
        UserData: {"Fn::Base64": "echo ECS_CLUSTER=bench >> /etc/ecs/ecs.config"}
  Group:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: !Ref Name
      Cluster: bench
      MinSize: !Ref Hosts
      MaxSize: !Ref Hosts
      VPCZoneIdentifier: [subnet-a, subnet-b, subnet-c]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      CapacityProvider: !If [Provider, {ManagedDraining: ENABLED}, !Ref AWS::NoValue]
      Drain:
        StandaloneTasks: STOP
        StableSeconds: !If [Waits, !Ref AWS::NoValue, 0]
      RollingUpdate:
        CanaryHosts: !If [Waits, !Ref AWS::NoValue, 0]
        MaxSurgePercent: !If [Surge, !Ref AWS::NoValue, 0]
        MaxBatchSize: !If [Surge, !Ref AWS::NoValue, !Ref Batch]
