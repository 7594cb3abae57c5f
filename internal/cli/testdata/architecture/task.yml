Parameters:
  Architecture: {Type: String}
Resources:
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RuntimePlatform: {CpuArchitecture: !Ref Architecture, OperatingSystemFamily: LINUX}
      ContainerDefinitions: [{Name: web, Image: "web:1", Memory: 512}]
Outputs:
  Arn: {Value: !Ref Task}
