// Generated from schemas/ by make cdk-classes. DO NOT EDIT.
import * as cdk from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { initialize, render } from '../private/low-level';
import { typeName } from '../private/namespace';
import { SHAPES } from './shapes';

/**
 * Properties for a `CfnClusterCapacityProvider`.
 */
export interface CfnClusterCapacityProviderProps {
  /**
   * The cluster's name or ARN.
   */
  readonly cluster: string;

  /**
   * The provider's name or ARN: one backed by a group, FARGATE or FARGATE_SPOT.
   */
  readonly capacityProvider: string;

  /**
   * This provider's entry in the cluster's default strategy. Leave it out for no entry.
   */
  readonly defaultStrategy?: CfnClusterCapacityProvider.DefaultStrategyProperty | cdk.IResolvable;

  /**
   * What Delete does about services that still name the provider.
   */
  readonly evacuation?: CfnClusterCapacityProvider.EvacuationProperty | cdk.IResolvable;

  /**
   * Lets Create take over a provider that is already in the cluster instead of failing with AlreadyExists.
   */
  readonly adoptExisting?: boolean | cdk.IResolvable;

  /**
   * RELEASE makes Delete forget the resource and leave the provider in the cluster. The default is DELETE, but RELEASE for what was adopted, while AdoptExisting is true.
   */
  readonly onDelete?: string;
}

/** One capacity provider's place in one ECS cluster. Any number of stacks can add their own, at the same time. */
export class CfnClusterCapacityProvider extends cdk.CfnResource {
  /** The provider's name. A service that takes it with Fn::GetAtt is created after the association and deleted before it. */
  public readonly attrCapacityProviderName: string = cdk.Token.asString(this.getAtt('CapacityProviderName', cdk.ResolutionTypeHint.STRING));

  /** The cluster's name or ARN. */
  public cluster: string;

  /** The provider's name or ARN: one backed by a group, FARGATE or FARGATE_SPOT. */
  public capacityProvider: string;

  /** This provider's entry in the cluster's default strategy. Leave it out for no entry. */
  public defaultStrategy?: CfnClusterCapacityProvider.DefaultStrategyProperty | cdk.IResolvable;

  /** What Delete does about services that still name the provider. */
  public evacuation?: CfnClusterCapacityProvider.EvacuationProperty | cdk.IResolvable;

  /** Lets Create take over a provider that is already in the cluster instead of failing with AlreadyExists. */
  public adoptExisting?: boolean | cdk.IResolvable;

  /** RELEASE makes Delete forget the resource and leave the provider in the cluster. The default is DELETE, but RELEASE for what was adopted, while AdoptExisting is true. */
  public onDelete?: string;

  constructor(scope: Construct, id: string, props: CfnClusterCapacityProviderProps) {
    super(scope, id, { type: typeName(scope, 'ClusterCapacityProvider') });
    initialize(this, props, SHAPES.ClusterCapacityProvider);
    this.cluster = props.cluster;
    this.capacityProvider = props.capacityProvider;
    this.defaultStrategy = props.defaultStrategy;
    this.evacuation = props.evacuation;
    this.adoptExisting = props.adoptExisting;
    this.onDelete = props.onDelete;
  }

  protected get cfnProperties(): { [key: string]: any } {
    return {
      cluster: this.cluster,
      capacityProvider: this.capacityProvider,
      defaultStrategy: this.defaultStrategy,
      evacuation: this.evacuation,
      adoptExisting: this.adoptExisting,
      onDelete: this.onDelete,
    };
  }

  protected renderProperties(props: { [key: string]: any }): { [key: string]: any } {
    return render(this, props, SHAPES.ClusterCapacityProvider);
  }
}

export namespace CfnClusterCapacityProvider {
  export interface DefaultStrategyProperty {
    /**
     * The provider's share of the tasks that remain once the base is met.
     */
    readonly weight?: number;

    /**
     * How many tasks run on the provider before weights apply. Only one provider in a strategy may have a base.
     */
    readonly base?: number;
  }

  export interface EvacuationProperty {
    /**
     * FAIL waits for services that are leaving, then fails naming the others. MOVE_TO_REPLACEMENT moves them to the provider that replaces this one, and acts as FAIL when there is none. MOVE_TO_CLUSTER_DEFAULT moves them to what is left of the cluster's default strategy. A service tagged ecs-capacity:move = never is never moved.
     */
    readonly services?: string;

    /**
     * How long to wait for the services to leave.
     */
    readonly timeoutMinutes?: number;
  }
}
