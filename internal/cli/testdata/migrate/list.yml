Parameters:
  ClusterName: {Type: String}
  First: {Type: String}
  Second: {Type: String}
Resources:
  Providers:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref ClusterName
      CapacityProviders: [!Ref First, !Ref Second]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref First, Weight: 1}, {CapacityProvider: !Ref Second, Weight: 1}]
