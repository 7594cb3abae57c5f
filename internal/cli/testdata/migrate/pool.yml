Parameters:
  ClusterName: {Type: String}
  Subnet: {Type: String}
  InstanceType: {Type: String, Default: m6i.large}
Resources:
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: ami-0123456789abcdef0
        InstanceType: !Ref InstanceType
        UserData:
          Fn::Base64: !Sub echo ECS_CLUSTER=${ClusterName} >> /etc/ecs/ecs.config
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingReplacingUpdate: {WillReplace: true}}
    Properties:
      MinSize: 0
      MaxSize: 6
      DesiredCapacity: 0
      NewInstancesProtectedFromScaleIn: true
      VPCZoneIdentifier: [!Ref Subnet]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Hosts
        ManagedScaling: {Status: ENABLED}
        ManagedTerminationProtection: ENABLED
  MayDelete:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: !Sub delete-${Hosts}
      PolicyDocument: {Statement: [{Effect: Allow, Action: "autoscaling:DeleteAutoScalingGroup", Resource: "*"}]}
  Tidy:
    Type: Custom::Tidy
    DependsOn: MayDelete
    Properties: {ServiceToken: "arn:aws:lambda:us-east-1:111122223333:function:tidy", Group: !Ref Hosts}
Outputs:
  Provider: {Value: !Ref Provider}
