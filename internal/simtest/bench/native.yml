# The same capacity in CloudFormation's own types. The benchmark appends the group's UpdatePolicy.
Parameters:
  Hosts: {Type: Number}
  # A native roll stays within MaxSize, so this leaves it room for a full surge.
  MaxSize: {Type: Number}
  Image: {Type: String, Default: ami-1}
  Protection: {Type: String}
Conditions:
  Protection: !Equals [!Ref Protection, "true"]
Resources:
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: m5.large
        UserData: {"Fn::Base64": "echo ECS_CLUSTER=bench >> /etc/ecs/ecs.config"}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: blue
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Group
        ManagedScaling: {Status: ENABLED}
        ManagedTerminationProtection: !If [Protection, ENABLED, DISABLED]
        ManagedDraining: ENABLED
  Providers:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties: {Cluster: bench, CapacityProviders: [!Ref Provider], DefaultCapacityProviderStrategy: []}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: blue
      MinSize: !Ref Hosts
      MaxSize: !Ref MaxSize
      NewInstancesProtectedFromScaleIn: !Ref Protection
      VPCZoneIdentifier: [subnet-a, subnet-b, subnet-c]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
