# What the tests of this package start from: the cluster shop, two launch templates, the groups blue and green with no
# hosts, the provider blue, and the service web of launch type EC2 with no tasks.
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: shop}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: hosts
      LaunchTemplateData:
        ImageId: ami-1
        InstanceType: m5.large
        UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}
  NextLaunch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: next-hosts
      LaunchTemplateData:
        ImageId: ami-2
        InstanceType: m5.large
        UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}
  Blue:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: blue
      MinSize: 0
      MaxSize: 4
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}
  Green:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: green
      MinSize: 0
      MaxSize: 4
      NewInstancesProtectedFromScaleIn: true
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties: {Name: blue, AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Blue}}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties: {Family: web, Cpu: 512, Memory: 512, ContainerDefinitions: [{Name: web, Image: web}]}
  Service:
    Type: AWS::ECS::Service
    Properties: {ServiceName: web, Cluster: !Ref Cluster, TaskDefinition: !Ref Task, DesiredCount: 0, LaunchType: EC2}
