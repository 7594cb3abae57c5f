Parameters:
  Cluster: {Type: String}
  Image: {Type: String}
  Name: {Type: String, Default: blue}
Resources:
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: m6i.large
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: !Ref Name
      Cluster: !Ref Cluster
      MinSize: 2
      MaxSize: 4
      VPCZoneIdentifier: [subnet-0aaaaaaaaaaaaaaaa]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      CapacityProvider: {DefaultStrategy: {Weight: 1}}
Outputs:
  Provider: {Value: !GetAtt Hosts.CapacityProviderName}
