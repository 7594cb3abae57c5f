Parameters:
  Subnets: {Type: "List<AWS::EC2::Subnet::Id>"}
Resources:
  Cluster: {Type: AWS::ECS::Cluster}
  Launch:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      ImageId: ami-12345678
      InstanceType: m5.large
      UserData: {Fn::Base64: !Sub "#!/bin/bash\necho ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config\n"}
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {MinSize: 2, MaxSize: 2, VPCZoneIdentifier: !Ref Subnets, LaunchConfigurationName: !Ref Launch}
  Targets: {Type: AWS::ElasticLoadBalancingV2::TargetGroup}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: app, Image: shop, Memory: 512, PortMappings: [{ContainerPort: 80, HostPort: 8080}]}]
  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: 2
      DeploymentController: {Type: CODE_DEPLOY}
      LoadBalancers: [{TargetGroupArn: !Ref Targets, ContainerName: app, ContainerPort: 80}]
  Application:
    Type: AWS::CodeDeploy::Application
    Properties: {ComputePlatform: ECS}
  Deployments:
    Type: AWS::CodeDeploy::DeploymentGroup
    Properties:
      ApplicationName: !Ref Application
      ServiceRoleArn: arn:aws:iam::210987654321:role/deploy
      ECSServices: [{ClusterName: !Ref Cluster, ServiceName: !GetAtt Web.Name}]
