Parameters:
  Subnets: {Type: "List<AWS::EC2::Subnet::Id>"}
  Password: {Type: String, NoEcho: true}
Resources:
  Topic: {Type: AWS::SNS::Topic}
  Capacity:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: native.yml
      Parameters: {Subnets: !Join [",", !Ref Subnets], Password: !Ref Password, Team: payments, Stage: !GetAtt Topic.TopicName}
  Notice:
    Type: AWS::SSM::Parameter
    Properties: {Type: String, Value: !GetAtt Capacity.Outputs.Motto}
Outputs:
  Cluster: {Value: !GetAtt Capacity.Outputs.Cluster, Export: {Name: cluster}}
