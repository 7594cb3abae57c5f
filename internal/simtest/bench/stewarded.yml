# A small group that asks for all the steward's work on groups.
Parameters:
  Cluster: {Type: String}
Resources:
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: !Ref AWS::StackName
      LaunchTemplateData:
        ImageId: ami-1
        InstanceType: m5.large
        UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}
  Group:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: !Ref AWS::StackName
      Cluster: !Ref Cluster
      MinSize: 1
      MaxSize: 2
      DesiredCapacity: 2
      VPCZoneIdentifier: [subnet-a, subnet-b]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      CapacityProvider: {ManagedDraining: ENABLED}
      ScaleIn: {Force: true, ConsolidateBelowPercent: 20}
