/** What a service says about where its tasks run. */
export interface Placement {
  readonly launchType?: unknown;
  /** The providers of its strategy, or undefined if it has none. */
  readonly providers?: unknown[];
}

/** A provider in the service's cluster. */
export interface Supply {
  readonly provider: unknown;
  readonly inDefaultStrategy: boolean;
}

export function isFargate(provider: unknown): boolean {
  return provider === 'FARGATE' || provider === 'FARGATE_SPOT';
}

/** Whether the service's tasks may run on the provider, so that it must be created after it and deleted before it. */
export function needs(service: Placement, supply: Supply): boolean {
  if (service.providers) return service.providers.some((name) => JSON.stringify(name) === JSON.stringify(supply.provider));
  if (service.launchType === undefined && supply.inDefaultStrategy) return true;
  // In a cluster with no default strategy, EC2 is the default launch type.
  return (service.launchType ?? 'EC2') === 'EC2' && !isFargate(supply.provider);
}
