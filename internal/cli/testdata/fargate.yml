Resources:
  Fargate:
    Type: Org::ECS::ClusterCapacityProvider
    Properties:
      Cluster: !ImportValue shared-cluster
      CapacityProvider: FARGATE
