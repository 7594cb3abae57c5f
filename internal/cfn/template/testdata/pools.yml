Transform: AWS::LanguageExtensions
Parameters:
  Pools: {Type: CommaDelimitedList, Default: "web,batch"}
  Stage: {Type: String, Default: prod}
Mappings:
  Pool:
    web: {Max: 4, Types: [m6i.large, m7i.large]}
    batch: {Types: [c6i.large]}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
  Fn::ForEach::Large:
    - Name
    - !Ref Pools
    - ${Name}IsWeb: !Equals [!Ref Name, web]
      ${Name}IsKept: !And [!Condition IsProd, {Condition: !Sub "${Name}IsWeb"}]
Resources:
  Fn::ForEach::Pools:
    - Name
    - !Ref Pools
    - ${Name}Hosts:
        Type: Org::ECS::AutoScalingGroup
        DeletionPolicy: !If [IsProd, Retain, Delete]
        Properties:
          Cluster: main
          MinSize: {Fn::Length: !Ref Pools}
          MaxSize: !FindInMap [Pool, !Ref Name, Max, {DefaultValue: 9}]
      Fn::ForEach::Types:
        - Type
        - !FindInMap [Pool, !Ref Name, Types, {DefaultValue: []}]
        - ${Name}&{Type}:
            Type: AWS::SSM::Parameter
            Condition: !Sub ${Name}IsKept
            DependsOn: [!Sub "${Name}Hosts"]
            Properties:
              Name: !Sub /${Stage}/${Type}/&{Type}/${!Type}
              Value: {Ref: !Sub "${Name}Hosts"}
              Description: {Fn::ToJsonString: {type: !Ref Type, count: 2, spot: false, text: "<2>"}}
              Tags:
                Team: shop
                Fn::ForEach::Tags: [Key, [a, b], {"${Key}": !GetAtt [!Sub "${Name}Hosts", AutoScalingGroupARN]}]
Outputs:
  Fn::ForEach::Groups:
    - Name
    - !Ref Pools
    - ${Name}Group: {Value: {Ref: !Sub "${Name}Hosts"}}
