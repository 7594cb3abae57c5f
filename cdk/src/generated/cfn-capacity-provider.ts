// Generated from schemas/ by make cdk-classes. DO NOT EDIT.
import * as cdk from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { initialize, render } from '../private/low-level';
import { typeName } from '../private/namespace';
import { SHAPES } from './shapes';

/**
 * Properties for a `CfnCapacityProvider`.
 */
export interface CfnCapacityProviderProps {
  /**
   * The provider's name, generated when absent. It must not start with aws, ecs or fargate.
   */
  readonly name?: string;

  /**
   * The group, and how ECS manages it.
   */
  readonly autoScalingGroupProvider: CfnCapacityProvider.AutoScalingGroupProviderProperty | cdk.IResolvable;

  /**
   * Tags of the provider. Stack tags are added.
   */
  readonly tags?: CfnCapacityProvider.TagProperty[] | cdk.IResolvable;

  /**
   * What Delete does about services that still name the provider.
   */
  readonly evacuation?: CfnCapacityProvider.EvacuationProperty | cdk.IResolvable;

  /**
   * How the busy hosts of a native group are emptied when the group goes too.
   */
  readonly drain?: CfnCapacityProvider.DrainProperty | cdk.IResolvable;

  /**
   * Makes Create take over the existing provider of this name, and fail if there is none, unless the name is that of a replacement.
   */
  readonly adoptExisting?: boolean | cdk.IResolvable;

  /**
   * RELEASE makes Delete forget the resource and leave the provider and its hosts as they are. The default is DELETE, but RELEASE for what was adopted, while AdoptExisting is true.
   */
  readonly onDelete?: string;
}

/** An ECS capacity provider over an Auto Scaling group. It repairs the group's existing instances, can be renamed, and deletes cleanly while it is still in a cluster. */
export class CfnCapacityProvider extends cdk.CfnResource implements cdk.ITaggableV2 {
  /** The provider's ARN. */
  public readonly attrArn: string = cdk.Token.asString(this.getAtt('Arn', cdk.ResolutionTypeHint.STRING));

  /** The provider's name, generated when absent. It must not start with aws, ecs or fargate. */
  public name?: string;

  /** The group, and how ECS manages it. */
  public autoScalingGroupProvider: CfnCapacityProvider.AutoScalingGroupProviderProperty | cdk.IResolvable;

  /** What Delete does about services that still name the provider. */
  public evacuation?: CfnCapacityProvider.EvacuationProperty | cdk.IResolvable;

  /** How the busy hosts of a native group are emptied when the group goes too. */
  public drain?: CfnCapacityProvider.DrainProperty | cdk.IResolvable;

  /** Makes Create take over the existing provider of this name, and fail if there is none, unless the name is that of a replacement. */
  public adoptExisting?: boolean | cdk.IResolvable;

  /** RELEASE makes Delete forget the resource and leave the provider and its hosts as they are. The default is DELETE, but RELEASE for what was adopted, while AdoptExisting is true. */
  public onDelete?: string;

  /** Holds the tags of the properties and of `Tags.of`. */
  public readonly cdkTagManager: cdk.TagManager;

  constructor(scope: Construct, id: string, props: CfnCapacityProviderProps) {
    super(scope, id, { type: typeName(scope, 'CapacityProvider') });
    initialize(this, props, SHAPES.CapacityProvider);
    this.name = props.name;
    this.autoScalingGroupProvider = props.autoScalingGroupProvider;
    this.evacuation = props.evacuation;
    this.drain = props.drain;
    this.adoptExisting = props.adoptExisting;
    this.onDelete = props.onDelete;
    this.cdkTagManager = new cdk.TagManager(cdk.TagType.STANDARD, this.cfnResourceType, props.tags);
  }

  protected get cfnProperties(): { [key: string]: any } {
    return {
      name: this.name,
      autoScalingGroupProvider: this.autoScalingGroupProvider,
      evacuation: this.evacuation,
      drain: this.drain,
      adoptExisting: this.adoptExisting,
      onDelete: this.onDelete,
      tags: this.cdkTagManager.renderTags(),
    };
  }

  protected renderProperties(props: { [key: string]: any }): { [key: string]: any } {
    return render(this, props, SHAPES.CapacityProvider);
  }
}

export namespace CfnCapacityProvider {
  export interface AutoScalingGroupProviderProperty {
    /**
     * The group's ARN or name. Give this or AutoScalingGroupName.
     */
    readonly autoScalingGroupArn?: string;

    /**
     * The group's name. Give this or AutoScalingGroupArn.
     */
    readonly autoScalingGroupName?: string;

    /**
     * How ECS sizes the group.
     */
    readonly managedScaling?: CfnCapacityProvider.ManagedScalingProperty | cdk.IResolvable;

    /**
     * Whether ECS protects hosts that run tasks from scale-in. Needs managed scaling, and a group that protects new instances. When absent it is ENABLED for a provider that was created over such a group of the type AutoScalingGroup, and otherwise DISABLED.
     */
    readonly managedTerminationProtection?: string;

    /**
     * Whether ECS drains a host that Auto Scaling terminates by itself, as on a Spot interruption.
     */
    readonly managedDraining?: string;
  }

  export interface TagProperty {
    /**
     * The tag's key.
     */
    readonly key: string;

    /**
     * The tag's value.
     */
    readonly value?: string;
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

  export interface DrainProperty {
    /**
     * When false, Delete drains nothing and leaves busy hosts protected.
     */
    readonly enabled?: boolean | cdk.IResolvable;

    /**
     * How long to wait for the hosts to empty. When absent, 45 minutes and the time that the tasks may take to stop.
     */
    readonly timeoutMinutes?: number;

    /**
     * How long the services that a host displaced must be back at their counts before the emptied host goes. Until then it is the way back.
     */
    readonly stableSeconds?: number;

    /**
     * FAIL makes the remaining hosts ACTIVE again and names what held them. TERMINATE lifts their protection all the same, so their tasks die with the group.
     */
    readonly onTimeout?: string;

    /**
     * What happens to tasks that belong to no service: WAIT lets them finish, STOP stops them.
     */
    readonly standaloneTasks?: string;
  }

  export interface ManagedScalingProperty {
    /**
     * Whether ECS sets the group's desired capacity. Defaults to ENABLED when ManagedScaling is given.
     *
     * @default ENABLED when ManagedScaling is given.
     */
    readonly status?: string;

    /**
     * The percentage of hosts that ECS keeps in use. Below 100 it keeps spare hosts.
     */
    readonly targetCapacity?: number;

    /**
     * The fewest hosts that ECS adds at once.
     */
    readonly minimumScalingStepSize?: number;

    /**
     * The most hosts that ECS adds at once.
     */
    readonly maximumScalingStepSize?: number;

    /**
     * Seconds before a new host counts towards the scaling metric.
     */
    readonly instanceWarmupPeriod?: number;
  }
}
