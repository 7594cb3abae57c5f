// Generated from schemas/ by make cdk-classes. DO NOT EDIT.
export * from './cfn-auto-scaling-group';
export * from './cfn-capacity-provider';
export * from './cfn-cluster-capacity-provider';
export * from './cfn-service-auto-scaling';
export * from './cfn-service-capacity-provider-strategy';
