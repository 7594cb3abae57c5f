Parameters:
  Cluster: {Type: String}
  Plain: {Type: String}
  Number: {Type: String}
  Secret: {Type: String, NoEcho: true}
  Size: {Type: String}
Resources:
  Launch:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      ImageId: ami-0cccccccccccccccc
      InstanceType: !Ref Size
      UserData:
        Fn::Base64: !Join ["", ["#!/bin/bash\nA=", !Ref Plain, "\nB=planted-join\necho ECS_CLUSTER=", !Ref Cluster, " >> /etc/ecs/ecs.config\n"]]
  Spare:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      # planted-in-base64
      LaunchTemplateData: {ImageId: ami-0cccccccccccccccc, UserData: IyEvYmluL2Jhc2gKQT1wbGFudGVkLWluLWJhc2U2NAo=}
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {AutoScalingGroupName: batch, MinSize: 1, MaxSize: 2, VPCZoneIdentifier: [subnet-1], LaunchConfigurationName: !Ref Launch}
  Pool: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: !Ref Hosts}}
  Night: {Type: AWS::AutoScaling::ScheduledAction, Properties: {AutoScalingGroupName: !Ref Hosts, Recurrence: "0 23 * * *", MinSize: 1}}
Outputs:
  Number: {Value: !Ref Number}
  Secret: {Value: !Ref Secret}
