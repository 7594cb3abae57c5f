# One provider's place in the cluster.
Parameters:
  Name: {Type: String}
Resources:
  Association:
    Type: Org::ECS::ClusterCapacityProvider
    Properties: {Cluster: bench, CapacityProvider: !Ref Name}
