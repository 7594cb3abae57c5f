# A group that is replaced under a new name, and a service in a nested stack that names its provider.
Parameters:
  Name: {Type: String, Default: blue}
  Image: {Type: String, Default: ami-1}
Resources:
  Cluster: {Type: AWS::ECS::Cluster}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: m5.large
        UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: !Ref Name
      Cluster: !Ref Cluster
      MinSize: 2
      MaxSize: 4
      VPCZoneIdentifier: [subnet-1, subnet-2]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      CapacityProvider: {}
  App:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: service.yml
      Parameters: {Cluster: !Ref Cluster, Provider: !GetAtt Hosts.CapacityProviderName}
