# One pool for each zone from one template, and their list in a stack of its own.
Transform: AWS::Serverless-2016-10-31
Resources:
  Cluster:
    Type: AWS::ECS::Cluster
  A:
    Type: AWS::Serverless::Application
    Properties:
      Location: pool.yml
      Parameters: {ClusterName: !Ref Cluster, Subnet: subnet-0aaaaaaaaaaaaaaa1}
  B:
    Type: AWS::Serverless::Application
    Properties:
      Location: pool.yml
      Parameters: {ClusterName: !Ref Cluster, Subnet: subnet-0aaaaaaaaaaaaaaa2}
  List:
    Type: AWS::Serverless::Application
    Properties:
      Location: list.yml
      Parameters: {ClusterName: !Ref Cluster, First: !GetAtt A.Outputs.Provider, Second: !GetAtt B.Outputs.Provider}
  Service:
    Type: AWS::Serverless::Application
    DependsOn: List
    Properties:
      Location: service.yml
      Parameters: {ClusterName: !Ref Cluster, Provider: !GetAtt A.Outputs.Provider}
