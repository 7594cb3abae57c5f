import { ICluster } from 'aws-cdk-lib/aws-ecs';
import { Lazy, Resource } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { CfnClusterCapacityProvider } from './generated';
import { DefaultStrategyOptions, EvacuationOptions } from './options';
import { required } from './private/checks';
import { evacuation } from './private/lifecycle';
import { join, Member, share } from './private/members';

/** Properties for a `ClusterCapacityProvider`. */
export interface ClusterCapacityProviderProps {
  /** The cluster. It may be imported, or in another stack. */
  readonly cluster: ICluster;

  /** `FARGATE`, `FARGATE_SPOT`, or the name of a provider that a group backs. */
  readonly capacityProviderName: string;

  /**
   * The provider's entry in the cluster's default strategy.
   * @default - no entry
   */
  readonly defaultStrategy?: DefaultStrategyOptions;

  /**
   * How services leave the provider when it leaves the cluster.
   * @default - see EvacuationOptions
   */
  readonly evacuation?: EvacuationOptions;
}

/** One provider's place in one cluster. Any number of stacks can add their own. */
export class ClusterCapacityProvider extends Resource {
  /** The name of Fargate's On-Demand provider. */
  public static readonly FARGATE = 'FARGATE';

  /** The name of Fargate's Spot provider. */
  public static readonly FARGATE_SPOT = 'FARGATE_SPOT';

  /** The provider's name, for a service's `capacityProviderStrategies`. */
  public readonly capacityProviderName: string;

  constructor(scope: Construct, id: string, props: ClusterCapacityProviderProps) {
    super(scope, id);
    required(this, props, 'cluster', 'capacityProviderName');
    const resource: CfnClusterCapacityProvider = new CfnClusterCapacityProvider(this, 'Resource', {
      cluster: props.cluster.clusterName,
      capacityProvider: props.capacityProviderName,
      defaultStrategy: Lazy.any({ produce: () => share(member) }),
      evacuation: evacuation(this, props.evacuation),
    });
    this.capacityProviderName = resource.attrCapacityProviderName;
    const member: Member = { resource, cluster: props.cluster, provider: props.capacityProviderName, defaultStrategy: props.defaultStrategy };
    join(member);
  }
}
