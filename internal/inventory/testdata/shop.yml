# Every text that starts with "planted" must stay out of a snapshot. planted-comment
Description: planted-description
Metadata: {Owner: planted-template-metadata}
Parameters:
  Password: {Type: String, NoEcho: true, Default: planted-noecho-default, AllowedPattern: "planted.*", Description: planted-help}
  Pin: {Type: Number, NoEcho: true, Default: 73915}
  Token: {Type: String, Default: planted-parameter-default}
  Keys: {Type: CommaDelimitedList, Default: "planted-first,planted-second"}
  Login: {Type: String, Default: "planted-user:planted-pass"}
  Stage: {Type: String, Default: live}
  Size: {Type: String, Default: m5.large}
Mappings:
  ByStage:
    live: {Image: ami-0aaaaaaaaaaaaaaaa, Key: planted-mapping, Unused: planted-unused}
    test: {Image: ami-0bbbbbbbbbbbbbbbb, Key: planted-other-mapping}
Conditions:
  Live: !Equals [!Ref Stage, live]
  Named: !Equals [!Sub "shop-${Stage}", shop-live]
  Weak: !Equals [!Ref Password, planted-weak]
Resources:
  Cluster:
    Type: AWS::ECS::Cluster
    Properties: {ClusterName: shop, Tags: [{Key: key, Value: planted-cluster-tag}]}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      AWS::CloudFormation::Init:
        config:
          files:
            /etc/ecs/ecs.config: {content: !Sub "ECS_CLUSTER=${Cluster}\nECS_ENGINE_AUTH_DATA=planted-init\nECS_CONTAINER_STOP_TIMEOUT=2m\n"}
    Properties:
      VersionDescription: planted-version
      LaunchTemplateData:
        ImageId: !FindInMap [ByStage, !Ref Stage, Image]
        InstanceType: !If [Named, !Ref Size, t3.small]
        TagSpecifications: [{ResourceType: instance, Tags: [{Key: key, Value: planted-instance-tag}]}]
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            export ONE=planted-user-data TWO=${Password} THREE=${!planted_escaped}
            /opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Launch --region ${AWS::Region}
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: blue
      Cluster: !Ref Cluster
      MinSize: 2
      MaxSize: 4
      VPCZoneIdentifier: [subnet-1, subnet-2]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      CapacityProvider: {DefaultStrategy: {Weight: 1}}
      Tags: [{Key: key, Value: !Ref Password, PropagateAtLaunch: true}]
      LifecycleHookSpecificationList:
        - {LifecycleHookName: tell, LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING", NotificationMetadata: planted-hook}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: web
      ContainerDefinitions:
        - Name: web
          Image: planted-image
          Memory: 512
          StopTimeout: 90
          PortMappings: [{ContainerPort: 80, HostPort: 8080}]
          Command: [run, planted-command]
          HealthCheck: {Command: [CMD, planted-check], Interval: 30}
          Secrets: [{Name: key, ValueFrom: planted-secret}]
          DockerLabels: {key: planted-label}
          LogConfiguration: {LogDriver: splunk, Options: {splunk-token: planted-log-option}}
          Environment:
            - {Name: A, Value: planted-environment}
            - {Name: B, Value: !Ref Token}
            - {Name: C, Value: !FindInMap [ByStage, !Ref Stage, Key]}
            - {Name: D, Value: !Select [1, !Ref Keys]}
            - {Name: E, Value: !Select [1, !Split [":", !Ref Login]]}
            - {Name: F, Value: !Join ["", [planted-before, "{{resolve:secretsmanager:", !Ref Cluster, ":SecretString:key}}", planted-after]]}
            - {Name: G, Value: 86427}
            - {Name: H, Value: !If [Weak, planted-yes, !Sub ["${A}/planted-sub", {A: planted-variable}]]}
  Web:
    Type: AWS::ECS::Service
    Properties:
      ServiceName: web
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: 2
      CapacityProviderStrategy: [{CapacityProvider: !GetAtt Hosts.CapacityProviderName, Weight: 1}]
      DeploymentConfiguration: {MinimumHealthyPercent: 50, MaximumPercent: 150}
      PlacementConstraints: [{Type: distinctInstance}]
  Scaling:
    Type: Org::ECS::ServiceAutoScaling
    Properties:
      Cluster: !Ref Cluster
      Service: !GetAtt Web.Name
      MinCapacity: 2
      MaxCapacity: 3
      Tags: [{Key: key, Value: planted-target-tag}]
      ScheduledActions: [{ScheduledActionName: night, Schedule: "cron(0 23 * * ? *)", ScalableTargetAction: {MinCapacity: 2}}]
      Policies:
        - PolicyName: cpu
          PolicyType: TargetTrackingScaling
          TargetTrackingScalingPolicyConfiguration:
            TargetValue: 60
            PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverageCPUUtilization}
  Function:
    Type: AWS::Lambda::Function
    Condition: Live
    Properties:
      FunctionName: planted-name
      Code: {ZipFile: "key = 'planted-code'"}
      Environment: {Variables: {KEY: planted-lambda}}
  Role:
    Type: AWS::IAM::Role
    Properties:
      Policies: [{PolicyDocument: {Statement: [{Action: ["autoscaling:DeleteAutoScalingGroup"], Condition: {StringEquals: {"sts:ExternalId": planted-external}}}]}}]
  Database: {Type: AWS::RDS::DBInstance, Properties: {MasterUserPassword: planted-database}}
  Seed: {Type: Custom::Seed, Properties: {ServiceToken: !Ref Function, Cluster: planted-custom}}
  Batch:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: batch.yml
      Parameters: {Cluster: !Ref Cluster, Plain: !Ref Password, Number: !Ref Pin, Secret: planted-passed, Size: c5.large}
Outputs:
  Cluster: {Value: !Ref Cluster, Export: {Name: shop-cluster}, Description: planted-output-help}
  Url: {Value: "https://planted-output", Export: {Name: shop-url}}
  Pin: {Value: !GetAtt Batch.Outputs.Number, Export: {Name: shop-pin}}
