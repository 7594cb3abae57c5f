Parameters:
  Image: {Type: String, Default: ami-0aaaaaaaaaaaaaaaa}
Resources:
  Cluster:
    Type: AWS::ECS::Cluster
  Capacity:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub https://templates-${AWS::AccountId}.s3.amazonaws.com/v1/capacity.yml
      Parameters: {Cluster: !Ref Cluster, Image: !Ref Image}
  App:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: app.yml
      Parameters: {Cluster: !Ref Cluster, Provider: !GetAtt Capacity.Outputs.Provider}
