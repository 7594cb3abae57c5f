# The capacity that the benchmark creates, rolls, replaces and deletes.
Parameters:
  Name: {Type: String}
  Hosts: {Type: Number}
  Image: {Type: String, Default: ami-1}
  ManagedDraining: {Type: String, Default: ENABLED}
Resources:
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: !Ref AWS::StackName
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: m5.large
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
      CapacityProvider:
        ManagedDraining: !Ref ManagedDraining
