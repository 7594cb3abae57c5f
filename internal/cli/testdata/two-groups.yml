# A service of the EC2 launch type on a native group, which Fleet=second removes in favour of another.
Parameters:
  Fleet: {Type: String, Default: first}
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: main}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: ami-1
        InstanceType: m6i.large
        UserData: {"Fn::Base64": !Sub "#!/bin/sh\necho ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: !Ref Fleet
      MinSize: 1
      MaxSize: 1
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: api, Image: api, Memory: 512}]
  Api:
    Type: AWS::ECS::Service
    DependsOn: Hosts
    Properties: {ServiceName: api, Cluster: !Ref Cluster, TaskDefinition: !Ref Task, DesiredCount: 3, LaunchType: EC2}
