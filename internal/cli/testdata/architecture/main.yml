# The service's task definition is in a nested stack, which is updated before the group.
Parameters:
  Name: {Type: String, Default: blue}
  Type: {Type: String, Default: m6i.large}
  Architecture: {Type: String, Default: X86_64}
Resources:
  Cluster: {Type: AWS::ECS::Cluster}
  Task:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: task.yml
      Parameters: {Architecture: !Ref Architecture}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: ami-1
        InstanceType: !Ref Type
        UserData: {"Fn::Base64": !Sub "#!/bin/bash\necho ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    DependsOn: Task
    Properties:
      AutoScalingGroupName: !Ref Name
      Cluster: !Ref Cluster
      MinSize: 2
      MaxSize: 4
      VPCZoneIdentifier: [subnet-1, subnet-2]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      CapacityProvider: {DefaultStrategy: {Weight: 1}}
  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !GetAtt Task.Outputs.Arn
      DesiredCount: 2
      CapacityProviderStrategy: [{CapacityProvider: !GetAtt Hosts.CapacityProviderName, Weight: 1}]
