# A cluster and a service, each nested. A test supplies shop.yml.
Resources:
  Capacity:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: https://templates.s3.amazonaws.com/shop.yml
      Parameters: {Subnets: "subnet-0aaaaaaaaaaaaaaa1,subnet-0aaaaaaaaaaaaaaa2"}
  Service:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: service.yml
      Parameters: {ClusterName: !GetAtt Capacity.Outputs.Cluster, Provider: !GetAtt Capacity.Outputs.Provider}
