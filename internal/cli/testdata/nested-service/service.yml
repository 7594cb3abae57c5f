Parameters:
  Cluster: {Type: String}
  Provider: {Type: String}
Resources:
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: web, Image: "web:1", Cpu: 512, Memory: 512}]
  Web:
    Type: AWS::ECS::Service
    Properties:
      ServiceName: web
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: 4
      CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
