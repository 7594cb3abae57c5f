export * from './adoption';
export * from './cluster-capacity-provider';
export * from './generated';
export * from './host-pool';
export * from './host-pool-props';
export * from './options';
export * from './service-capacity-provider-strategy';
export * from './service-scaling';
