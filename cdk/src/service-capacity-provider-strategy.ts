import { IEcsDeploymentGroup } from 'aws-cdk-lib/aws-codedeploy';
import { CapacityProviderStrategy, IBaseService, PlacementStrategy } from 'aws-cdk-lib/aws-ecs';
import { Duration, Resource } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { CfnServiceCapacityProviderStrategy } from './generated';
import { fail, known, minutes, required, whole } from './private/checks';

/** Properties for a `ServiceCapacityProviderStrategy`. */
export interface ServiceCapacityProviderStrategyProps {
  /** The service. It may be imported. */
  readonly service: IBaseService;

  /**
   * The providers that run the service's tasks. Give this or `useClusterDefault`.
   * @default - see useClusterDefault
   */
  readonly capacityProviderStrategies?: CapacityProviderStrategy[];

  /**
   * Gives the service the cluster's default strategy.
   * @default false
   */
  readonly useClusterDefault?: boolean;

  /**
   * How ECS chooses among hosts. An empty list clears the service's rules.
   * @default - the service keeps its rules
   */
  readonly placementStrategies?: PlacementStrategy[];

  /**
   * The deployment group of a service under CodeDeploy. Needed only if it has never deployed the service.
   * @default - that of the service's last deployment
   */
  readonly deploymentGroup?: IEcsDeploymentGroup;

  /**
   * How long to wait for the rollout.
   * @default - 45 minutes, and the deployment's own waits
   */
  readonly timeout?: Duration;
}

/** The capacity provider strategy of a service that exists, whoever owns it. The service is never replaced. */
export class ServiceCapacityProviderStrategy extends Resource {
  constructor(scope: Construct, id: string, props: ServiceCapacityProviderStrategyProps) {
    super(scope, id);
    required(this, props, 'service');
    const { service, capacityProviderStrategies: strategy, deploymentGroup } = props;
    if ((strategy !== undefined) === Boolean(props.useClusterDefault)) fail(this, 'give either capacityProviderStrategies or useClusterDefault');
    if (strategy) this.check(strategy);
    new CfnServiceCapacityProviderStrategy(this, 'Resource', {
      cluster: service.cluster.clusterName,
      service: service.serviceName,
      capacityProviderStrategy: strategy,
      useClusterDefault: props.useClusterDefault || undefined,
      placementStrategies: props.placementStrategies?.flatMap((rule) => rule.toJson()),
      codeDeploy: deploymentGroup && {
        applicationName: deploymentGroup.application.applicationName,
        deploymentGroupName: deploymentGroup.deploymentGroupName,
      },
      timeoutMinutes: minutes(this, 'timeout', props.timeout),
    });
  }

  private check(strategy: CapacityProviderStrategy[]): void {
    for (const { weight, base } of strategy) {
      whole(this, 'weight', weight, 0, 1000);
      whole(this, 'base', base, 0, 100000);
    }
    if (!strategy.some(({ weight }) => weight)) fail(this, 'give one of capacityProviderStrategies a weight above zero, even the only one');
    if (strategy.filter(({ base }) => known(base) && base > 0).length > 1) fail(this, 'give only one of capacityProviderStrategies a base');
  }
}
