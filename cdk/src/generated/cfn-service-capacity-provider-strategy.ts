// Generated from schemas/ by make cdk-classes. DO NOT EDIT.
import * as cdk from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { initialize, render } from '../private/low-level';
import { typeName } from '../private/namespace';
import { SHAPES } from './shapes';

/**
 * Properties for a `CfnServiceCapacityProviderStrategy`.
 */
export interface CfnServiceCapacityProviderStrategyProps {
  /**
   * The name or ARN of the service's cluster.
   */
  readonly cluster: string;

  /**
   * The service's name or ARN.
   */
  readonly service: string;

  /**
   * The providers that run the service's tasks. Each must be in the cluster, and one needs a Weight above zero. Give this or UseClusterDefault.
   */
  readonly capacityProviderStrategy?: CfnServiceCapacityProviderStrategy.CapacityProviderStrategyItemProperty[] | cdk.IResolvable;

  /**
   * Gives the service the cluster's default strategy. Give this or CapacityProviderStrategy.
   */
  readonly useClusterDefault?: boolean | cdk.IResolvable;

  /**
   * How ECS chooses among hosts, first rule first. Leave it out to keep the service's rules; an empty list clears them. A change starts no deployment.
   */
  readonly placementStrategies?: CfnServiceCapacityProviderStrategy.PlacementStrategyProperty[] | cdk.IResolvable;

  /**
   * The deployment group of a CODE_DEPLOY service. Needed only when CodeDeploy has never deployed the service.
   */
  readonly codeDeploy?: CfnServiceCapacityProviderStrategy.CodeDeployProperty | cdk.IResolvable;

  /**
   * How long to wait for the rollout. The default also covers the service's bake times and pauses, or the CodeDeploy deployment group's own waits.
   */
  readonly timeoutMinutes?: number;

  /**
   * Create takes any service that no other resource of this type holds, so this only makes RELEASE the default of OnDelete.
   */
  readonly adoptExisting?: boolean | cdk.IResolvable;

  /**
   * RELEASE makes Delete forget the resource and leave the service on this strategy. The default is RELEASE while AdoptExisting is true, otherwise DELETE.
   */
  readonly onDelete?: string;
}

/** The capacity provider strategy and placement strategies of an ECS service that already exists, whoever owns it. The service is never replaced. */
export class CfnServiceCapacityProviderStrategy extends cdk.CfnResource {
  /** The name or ARN of the service's cluster. */
  public cluster: string;

  /** The service's name or ARN. */
  public service: string;

  /** The providers that run the service's tasks. Each must be in the cluster, and one needs a Weight above zero. Give this or UseClusterDefault. */
  public capacityProviderStrategy?: CfnServiceCapacityProviderStrategy.CapacityProviderStrategyItemProperty[] | cdk.IResolvable;

  /** Gives the service the cluster's default strategy. Give this or CapacityProviderStrategy. */
  public useClusterDefault?: boolean | cdk.IResolvable;

  /** How ECS chooses among hosts, first rule first. Leave it out to keep the service's rules; an empty list clears them. A change starts no deployment. */
  public placementStrategies?: CfnServiceCapacityProviderStrategy.PlacementStrategyProperty[] | cdk.IResolvable;

  /** The deployment group of a CODE_DEPLOY service. Needed only when CodeDeploy has never deployed the service. */
  public codeDeploy?: CfnServiceCapacityProviderStrategy.CodeDeployProperty | cdk.IResolvable;

  /** How long to wait for the rollout. The default also covers the service's bake times and pauses, or the CodeDeploy deployment group's own waits. */
  public timeoutMinutes?: number;

  /** Create takes any service that no other resource of this type holds, so this only makes RELEASE the default of OnDelete. */
  public adoptExisting?: boolean | cdk.IResolvable;

  /** RELEASE makes Delete forget the resource and leave the service on this strategy. The default is RELEASE while AdoptExisting is true, otherwise DELETE. */
  public onDelete?: string;

  constructor(scope: Construct, id: string, props: CfnServiceCapacityProviderStrategyProps) {
    super(scope, id, { type: typeName(scope, 'ServiceCapacityProviderStrategy') });
    initialize(this, props, SHAPES.ServiceCapacityProviderStrategy);
    this.cluster = props.cluster;
    this.service = props.service;
    this.capacityProviderStrategy = props.capacityProviderStrategy;
    this.useClusterDefault = props.useClusterDefault;
    this.placementStrategies = props.placementStrategies;
    this.codeDeploy = props.codeDeploy;
    this.timeoutMinutes = props.timeoutMinutes;
    this.adoptExisting = props.adoptExisting;
    this.onDelete = props.onDelete;
  }

  protected get cfnProperties(): { [key: string]: any } {
    return {
      cluster: this.cluster,
      service: this.service,
      capacityProviderStrategy: this.capacityProviderStrategy,
      useClusterDefault: this.useClusterDefault,
      placementStrategies: this.placementStrategies,
      codeDeploy: this.codeDeploy,
      timeoutMinutes: this.timeoutMinutes,
      adoptExisting: this.adoptExisting,
      onDelete: this.onDelete,
    };
  }

  protected renderProperties(props: { [key: string]: any }): { [key: string]: any } {
    return render(this, props, SHAPES.ServiceCapacityProviderStrategy);
  }
}

export namespace CfnServiceCapacityProviderStrategy {
  export interface CapacityProviderStrategyItemProperty {
    /**
     * The provider's name or ARN.
     */
    readonly capacityProvider: string;

    /**
     * The provider's share of the tasks that remain once the base is met.
     */
    readonly weight?: number;

    /**
     * How many tasks run on the provider before weights apply. Only one provider in a strategy may have a base.
     */
    readonly base?: number;
  }

  export interface PlacementStrategyProperty {
    /**
     * The kind of rule.
     */
    readonly type: string;

    /**
     * For binpack, cpu or memory. For spread, instanceId, host or attribute:NAME. random takes none.
     */
    readonly field?: string;
  }

  export interface CodeDeployProperty {
    /**
     * The CodeDeploy application.
     */
    readonly applicationName: string;

    /**
     * The deployment group that deploys the service.
     */
    readonly deploymentGroupName: string;
  }
}
