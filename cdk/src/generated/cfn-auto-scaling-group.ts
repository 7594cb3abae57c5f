// Generated from schemas/ by make cdk-classes. DO NOT EDIT.
import * as cdk from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { initialize, render } from '../private/low-level';
import { typeName } from '../private/namespace';
import { SHAPES } from './shapes';

/**
 * Properties for a `CfnAutoScalingGroup`.
 */
export interface CfnAutoScalingGroupProps {
  /**
   * The group's name, generated when absent.
   */
  readonly autoScalingGroupName?: string;

  /**
   * The name or ARN of the cluster that the hosts join. Their user data must name the same cluster.
   */
  readonly cluster: string;

  /**
   * The fewest hosts.
   */
  readonly minSize: number;

  /**
   * The most hosts. Lowering it drains the surplus first.
   */
  readonly maxSize: number;

  /**
   * How many hosts to run; MinSize when absent at creation. An update writes it only when it has changed. Under managed scaling it only ever raises the size.
   */
  readonly desiredCapacity?: number;

  /**
   * What the sizes count. Only units, which are hosts, is accepted.
   */
  readonly desiredCapacityType?: string;

  /**
   * The subnets to launch in. Hosts in other subnets are replaced.
   */
  readonly vpcZoneIdentifier?: string[];

  /**
   * The zones to launch in, for a group with no subnets.
   */
  readonly availabilityZones?: string[];

  /**
   * The same by zone id, in place of AvailabilityZones.
   */
  readonly availabilityZoneIds?: string[];

  /**
   * How hosts are spread over the zones.
   */
  readonly availabilityZoneDistribution?: CfnAutoScalingGroup.AvailabilityZoneDistributionProperty | cdk.IResolvable;

  /**
   * Whether the group takes part in zonal shifts.
   */
  readonly availabilityZoneImpairmentPolicy?: CfnAutoScalingGroup.AvailabilityZoneImpairmentPolicyProperty | cdk.IResolvable;

  /**
   * Allows zonal shift beside a load balancer that does not balance across zones.
   */
  readonly skipZonalShiftValidation?: boolean | cdk.IResolvable;

  /**
   * What to launch. Give one of LaunchTemplate, LaunchConfigurationName and MixedInstancesPolicy.
   */
  readonly launchTemplate?: CfnAutoScalingGroup.LaunchTemplateSpecificationProperty | cdk.IResolvable;

  /**
   * The launch configuration, for a group with no launch template.
   */
  readonly launchConfigurationName?: string;

  /**
   * Several instance types, and the mix of On-Demand and Spot.
   */
  readonly mixedInstancesPolicy?: CfnAutoScalingGroup.MixedInstancesPolicyProperty | cdk.IResolvable;

  /**
   * Gives the group a capacity provider of its own, named after it, and puts that in the cluster. The block cannot be added or removed later.
   */
  readonly capacityProvider?: CfnAutoScalingGroup.CapacityProviderProperty | cdk.IResolvable;

  /**
   * How every host leaves.
   */
  readonly drain?: CfnAutoScalingGroup.DrainProperty | cdk.IResolvable;

  /**
   * When a new host counts as ready. Stands in for cfn-signal.
   */
  readonly readiness?: CfnAutoScalingGroup.ReadinessProperty | cdk.IResolvable;

  /**
   * How an update replaces hosts that no longer match the launch template version, instance types or subnets. Stands in for UpdatePolicy.
   */
  readonly rollingUpdate?: CfnAutoScalingGroup.RollingUpdateProperty | cdk.IResolvable;

  /**
   * Work that the steward does between stack operations.
   */
  readonly scaleIn?: CfnAutoScalingGroup.ScaleInProperty | cdk.IResolvable;

  /**
   * When and how fast the steward replaces hosts that have reached MaxInstanceLifetime, or whose image has moved.
   */
  readonly renewal?: CfnAutoScalingGroup.RenewalProperty | cdk.IResolvable;

  /**
   * Whether new hosts start protected from scale-in. The default is true, or false when the group's own provider disables termination protection.
   */
  readonly newInstancesProtectedFromScaleIn?: boolean | cdk.IResolvable;

  /**
   * Whether Spot instances at high risk of interruption are replaced. The steward drains them, protected or not.
   */
  readonly capacityRebalance?: boolean | cdk.IResolvable;

  /**
   * Whether hosts use Capacity Reservations, and which.
   */
  readonly capacityReservationSpecification?: CfnAutoScalingGroup.CapacityReservationSpecificationProperty | cdk.IResolvable;

  /**
   * Seconds between activities of simple scaling policies.
   */
  readonly cooldown?: number;

  /**
   * Seconds before a new host counts towards the group's metrics. -1 clears the setting.
   */
  readonly defaultInstanceWarmup?: number;

  /**
   * Which deletions Auto Scaling refuses.
   */
  readonly deletionProtection?: string;

  /**
   * The health checks that Auto Scaling acts on. Separate several with commas.
   */
  readonly healthCheckType?: string;

  /**
   * Seconds after a launch during which health checks are ignored.
   */
  readonly healthCheckGracePeriod?: number;

  /**
   * When Auto Scaling keeps an instance that it was to terminate. Deleting the group drains and terminates those too.
   */
  readonly instanceLifecyclePolicy?: CfnAutoScalingGroup.InstanceLifecyclePolicyProperty | cdk.IResolvable;

  /**
   * How much capacity Auto Scaling keeps when it replaces hosts by itself.
   */
  readonly instanceMaintenancePolicy?: CfnAutoScalingGroup.InstanceMaintenancePolicyProperty | cdk.IResolvable;

  /**
   * Lifecycle hooks. Hooks that others add, such as the one for managed draining, are left alone.
   */
  readonly lifecycleHookSpecificationList?: CfnAutoScalingGroup.LifecycleHookSpecificationProperty[] | cdk.IResolvable;

  /**
   * Seconds after which the steward drains and replaces a host, protected or not: at least 86400, or 0 for no limit.
   */
  readonly maxInstanceLifetime?: number;

  /**
   * Group metrics to send to CloudWatch.
   */
  readonly metricsCollection?: CfnAutoScalingGroup.MetricsCollectionProperty[] | cdk.IResolvable;

  /**
   * SNS topics that are told of launches and terminations.
   */
  readonly notificationConfigurations?: CfnAutoScalingGroup.NotificationConfigurationProperty[] | cdk.IResolvable;

  /**
   * The placement group to launch in.
   */
  readonly placementGroup?: string;

  /**
   * The service-linked role that Auto Scaling acts with.
   */
  readonly serviceLinkedRoleArn?: string;

  /**
   * Load balancer target groups that the hosts join.
   */
  readonly targetGroupArns?: string[];

  /**
   * Classic Load Balancers that the hosts join.
   */
  readonly loadBalancerNames?: string[];

  /**
   * Target groups, of load balancers or VPC Lattice, and Classic Load Balancers that the hosts join.
   */
  readonly trafficSources?: CfnAutoScalingGroup.TrafficSourceProperty[] | cdk.IResolvable;

  /**
   * Scaling processes to keep suspended. Launch, Terminate and AddToLoadBalancer are refused, since operations need them.
   */
  readonly suspendedProcesses?: string[];

  /**
   * How Auto Scaling chooses among unprotected hosts when it scales in, first policy first.
   */
  readonly terminationPolicies?: string[];

  /**
   * Tags of the group. Stack tags and AmazonECSManaged are added.
   */
  readonly tags?: CfnAutoScalingGroup.TagProperty[] | cdk.IResolvable;

  /**
   * Makes Create take over the existing group of this name, and fail if there is none, unless the name is that of a replacement.
   */
  readonly adoptExisting?: boolean | cdk.IResolvable;

  /**
   * RELEASE makes Delete forget the resource and leave the group and its hosts running. The default is DELETE, but RELEASE for what was adopted, while AdoptExisting is true.
   */
  readonly onDelete?: string;
}

/** An Auto Scaling group that knows it runs ECS tasks: it waits for hosts to be ready, and drains every host before it is replaced, scaled away or deleted. */
export class CfnAutoScalingGroup extends cdk.CfnResource implements cdk.ITaggableV2 {
  /** The group's ARN. */
  public readonly attrAutoScalingGroupArn: string = cdk.Token.asString(this.getAtt('AutoScalingGroupARN', cdk.ResolutionTypeHint.STRING));

  /** The name of the group's own provider, when it has one. */
  public readonly attrCapacityProviderName: string = cdk.Token.asString(this.getAtt('CapacityProviderName', cdk.ResolutionTypeHint.STRING));

  /** The group's name, generated when absent. */
  public autoScalingGroupName?: string;

  /** The name or ARN of the cluster that the hosts join. Their user data must name the same cluster. */
  public cluster: string;

  /** The fewest hosts. */
  public minSize: number;

  /** The most hosts. Lowering it drains the surplus first. */
  public maxSize: number;

  /** How many hosts to run; MinSize when absent at creation. An update writes it only when it has changed. Under managed scaling it only ever raises the size. */
  public desiredCapacity?: number;

  /** What the sizes count. Only units, which are hosts, is accepted. */
  public desiredCapacityType?: string;

  /** The subnets to launch in. Hosts in other subnets are replaced. */
  public vpcZoneIdentifier?: string[];

  /** The zones to launch in, for a group with no subnets. */
  public availabilityZones?: string[];

  /** The same by zone id, in place of AvailabilityZones. */
  public availabilityZoneIds?: string[];

  /** How hosts are spread over the zones. */
  public availabilityZoneDistribution?: CfnAutoScalingGroup.AvailabilityZoneDistributionProperty | cdk.IResolvable;

  /** Whether the group takes part in zonal shifts. */
  public availabilityZoneImpairmentPolicy?: CfnAutoScalingGroup.AvailabilityZoneImpairmentPolicyProperty | cdk.IResolvable;

  /** Allows zonal shift beside a load balancer that does not balance across zones. */
  public skipZonalShiftValidation?: boolean | cdk.IResolvable;

  /** What to launch. Give one of LaunchTemplate, LaunchConfigurationName and MixedInstancesPolicy. */
  public launchTemplate?: CfnAutoScalingGroup.LaunchTemplateSpecificationProperty | cdk.IResolvable;

  /** The launch configuration, for a group with no launch template. */
  public launchConfigurationName?: string;

  /** Several instance types, and the mix of On-Demand and Spot. */
  public mixedInstancesPolicy?: CfnAutoScalingGroup.MixedInstancesPolicyProperty | cdk.IResolvable;

  /** Gives the group a capacity provider of its own, named after it, and puts that in the cluster. The block cannot be added or removed later. */
  public capacityProvider?: CfnAutoScalingGroup.CapacityProviderProperty | cdk.IResolvable;

  /** How every host leaves. */
  public drain?: CfnAutoScalingGroup.DrainProperty | cdk.IResolvable;

  /** When a new host counts as ready. Stands in for cfn-signal. */
  public readiness?: CfnAutoScalingGroup.ReadinessProperty | cdk.IResolvable;

  /** How an update replaces hosts that no longer match the launch template version, instance types or subnets. Stands in for UpdatePolicy. */
  public rollingUpdate?: CfnAutoScalingGroup.RollingUpdateProperty | cdk.IResolvable;

  /** Work that the steward does between stack operations. */
  public scaleIn?: CfnAutoScalingGroup.ScaleInProperty | cdk.IResolvable;

  /** When and how fast the steward replaces hosts that have reached MaxInstanceLifetime, or whose image has moved. */
  public renewal?: CfnAutoScalingGroup.RenewalProperty | cdk.IResolvable;

  /** Whether new hosts start protected from scale-in. The default is true, or false when the group's own provider disables termination protection. */
  public newInstancesProtectedFromScaleIn?: boolean | cdk.IResolvable;

  /** Whether Spot instances at high risk of interruption are replaced. The steward drains them, protected or not. */
  public capacityRebalance?: boolean | cdk.IResolvable;

  /** Whether hosts use Capacity Reservations, and which. */
  public capacityReservationSpecification?: CfnAutoScalingGroup.CapacityReservationSpecificationProperty | cdk.IResolvable;

  /** Seconds between activities of simple scaling policies. */
  public cooldown?: number;

  /** Seconds before a new host counts towards the group's metrics. -1 clears the setting. */
  public defaultInstanceWarmup?: number;

  /** Which deletions Auto Scaling refuses. */
  public deletionProtection?: string;

  /** The health checks that Auto Scaling acts on. Separate several with commas. */
  public healthCheckType?: string;

  /** Seconds after a launch during which health checks are ignored. */
  public healthCheckGracePeriod?: number;

  /** When Auto Scaling keeps an instance that it was to terminate. Deleting the group drains and terminates those too. */
  public instanceLifecyclePolicy?: CfnAutoScalingGroup.InstanceLifecyclePolicyProperty | cdk.IResolvable;

  /** How much capacity Auto Scaling keeps when it replaces hosts by itself. */
  public instanceMaintenancePolicy?: CfnAutoScalingGroup.InstanceMaintenancePolicyProperty | cdk.IResolvable;

  /** Lifecycle hooks. Hooks that others add, such as the one for managed draining, are left alone. */
  public lifecycleHookSpecificationList?: CfnAutoScalingGroup.LifecycleHookSpecificationProperty[] | cdk.IResolvable;

  /** Seconds after which the steward drains and replaces a host, protected or not: at least 86400, or 0 for no limit. */
  public maxInstanceLifetime?: number;

  /** Group metrics to send to CloudWatch. */
  public metricsCollection?: CfnAutoScalingGroup.MetricsCollectionProperty[] | cdk.IResolvable;

  /** SNS topics that are told of launches and terminations. */
  public notificationConfigurations?: CfnAutoScalingGroup.NotificationConfigurationProperty[] | cdk.IResolvable;

  /** The placement group to launch in. */
  public placementGroup?: string;

  /** The service-linked role that Auto Scaling acts with. */
  public serviceLinkedRoleArn?: string;

  /** Load balancer target groups that the hosts join. */
  public targetGroupArns?: string[];

  /** Classic Load Balancers that the hosts join. */
  public loadBalancerNames?: string[];

  /** Target groups, of load balancers or VPC Lattice, and Classic Load Balancers that the hosts join. */
  public trafficSources?: CfnAutoScalingGroup.TrafficSourceProperty[] | cdk.IResolvable;

  /** Scaling processes to keep suspended. Launch, Terminate and AddToLoadBalancer are refused, since operations need them. */
  public suspendedProcesses?: string[];

  /** How Auto Scaling chooses among unprotected hosts when it scales in, first policy first. */
  public terminationPolicies?: string[];

  /** Makes Create take over the existing group of this name, and fail if there is none, unless the name is that of a replacement. */
  public adoptExisting?: boolean | cdk.IResolvable;

  /** RELEASE makes Delete forget the resource and leave the group and its hosts running. The default is DELETE, but RELEASE for what was adopted, while AdoptExisting is true. */
  public onDelete?: string;

  /** Holds the tags of the properties and of `Tags.of`. */
  public readonly cdkTagManager: cdk.TagManager;

  constructor(scope: Construct, id: string, props: CfnAutoScalingGroupProps) {
    super(scope, id, { type: typeName(scope, 'AutoScalingGroup') });
    initialize(this, props, SHAPES.AutoScalingGroup);
    this.autoScalingGroupName = props.autoScalingGroupName;
    this.cluster = props.cluster;
    this.minSize = props.minSize;
    this.maxSize = props.maxSize;
    this.desiredCapacity = props.desiredCapacity;
    this.desiredCapacityType = props.desiredCapacityType;
    this.vpcZoneIdentifier = props.vpcZoneIdentifier;
    this.availabilityZones = props.availabilityZones;
    this.availabilityZoneIds = props.availabilityZoneIds;
    this.availabilityZoneDistribution = props.availabilityZoneDistribution;
    this.availabilityZoneImpairmentPolicy = props.availabilityZoneImpairmentPolicy;
    this.skipZonalShiftValidation = props.skipZonalShiftValidation;
    this.launchTemplate = props.launchTemplate;
    this.launchConfigurationName = props.launchConfigurationName;
    this.mixedInstancesPolicy = props.mixedInstancesPolicy;
    this.capacityProvider = props.capacityProvider;
    this.drain = props.drain;
    this.readiness = props.readiness;
    this.rollingUpdate = props.rollingUpdate;
    this.scaleIn = props.scaleIn;
    this.renewal = props.renewal;
    this.newInstancesProtectedFromScaleIn = props.newInstancesProtectedFromScaleIn;
    this.capacityRebalance = props.capacityRebalance;
    this.capacityReservationSpecification = props.capacityReservationSpecification;
    this.cooldown = props.cooldown;
    this.defaultInstanceWarmup = props.defaultInstanceWarmup;
    this.deletionProtection = props.deletionProtection;
    this.healthCheckType = props.healthCheckType;
    this.healthCheckGracePeriod = props.healthCheckGracePeriod;
    this.instanceLifecyclePolicy = props.instanceLifecyclePolicy;
    this.instanceMaintenancePolicy = props.instanceMaintenancePolicy;
    this.lifecycleHookSpecificationList = props.lifecycleHookSpecificationList;
    this.maxInstanceLifetime = props.maxInstanceLifetime;
    this.metricsCollection = props.metricsCollection;
    this.notificationConfigurations = props.notificationConfigurations;
    this.placementGroup = props.placementGroup;
    this.serviceLinkedRoleArn = props.serviceLinkedRoleArn;
    this.targetGroupArns = props.targetGroupArns;
    this.loadBalancerNames = props.loadBalancerNames;
    this.trafficSources = props.trafficSources;
    this.suspendedProcesses = props.suspendedProcesses;
    this.terminationPolicies = props.terminationPolicies;
    this.adoptExisting = props.adoptExisting;
    this.onDelete = props.onDelete;
    this.cdkTagManager = new cdk.TagManager(cdk.TagType.AUTOSCALING_GROUP, this.cfnResourceType, props.tags);
  }

  protected get cfnProperties(): { [key: string]: any } {
    return {
      autoScalingGroupName: this.autoScalingGroupName,
      cluster: this.cluster,
      minSize: this.minSize,
      maxSize: this.maxSize,
      desiredCapacity: this.desiredCapacity,
      desiredCapacityType: this.desiredCapacityType,
      vpcZoneIdentifier: this.vpcZoneIdentifier,
      availabilityZones: this.availabilityZones,
      availabilityZoneIds: this.availabilityZoneIds,
      availabilityZoneDistribution: this.availabilityZoneDistribution,
      availabilityZoneImpairmentPolicy: this.availabilityZoneImpairmentPolicy,
      skipZonalShiftValidation: this.skipZonalShiftValidation,
      launchTemplate: this.launchTemplate,
      launchConfigurationName: this.launchConfigurationName,
      mixedInstancesPolicy: this.mixedInstancesPolicy,
      capacityProvider: this.capacityProvider,
      drain: this.drain,
      readiness: this.readiness,
      rollingUpdate: this.rollingUpdate,
      scaleIn: this.scaleIn,
      renewal: this.renewal,
      newInstancesProtectedFromScaleIn: this.newInstancesProtectedFromScaleIn,
      capacityRebalance: this.capacityRebalance,
      capacityReservationSpecification: this.capacityReservationSpecification,
      cooldown: this.cooldown,
      defaultInstanceWarmup: this.defaultInstanceWarmup,
      deletionProtection: this.deletionProtection,
      healthCheckType: this.healthCheckType,
      healthCheckGracePeriod: this.healthCheckGracePeriod,
      instanceLifecyclePolicy: this.instanceLifecyclePolicy,
      instanceMaintenancePolicy: this.instanceMaintenancePolicy,
      lifecycleHookSpecificationList: this.lifecycleHookSpecificationList,
      maxInstanceLifetime: this.maxInstanceLifetime,
      metricsCollection: this.metricsCollection,
      notificationConfigurations: this.notificationConfigurations,
      placementGroup: this.placementGroup,
      serviceLinkedRoleArn: this.serviceLinkedRoleArn,
      targetGroupArns: this.targetGroupArns,
      loadBalancerNames: this.loadBalancerNames,
      trafficSources: this.trafficSources,
      suspendedProcesses: this.suspendedProcesses,
      terminationPolicies: this.terminationPolicies,
      adoptExisting: this.adoptExisting,
      onDelete: this.onDelete,
      tags: this.cdkTagManager.renderTags(),
    };
  }

  protected renderProperties(props: { [key: string]: any }): { [key: string]: any } {
    return render(this, props, SHAPES.AutoScalingGroup);
  }
}

export namespace CfnAutoScalingGroup {
  export interface AvailabilityZoneDistributionProperty {
    /**
     * Whether a launch may go to another zone than the emptiest: when that one fails, never, or to use a Capacity Reservation.
     */
    readonly capacityDistributionStrategy?: string;
  }

  export interface AvailabilityZoneImpairmentPolicyProperty {
    /**
     * Whether a zonal shift keeps launches out of its zone.
     */
    readonly zonalShiftEnabled: boolean | cdk.IResolvable;

    /**
     * What happens to unhealthy hosts in that zone meanwhile.
     */
    readonly impairedZoneHealthCheckBehavior: string;
  }

  export interface LaunchTemplateSpecificationProperty {
    /**
     * The template's id. Give this or LaunchTemplateName.
     */
    readonly launchTemplateId?: string;

    /**
     * The template's name. Give this or LaunchTemplateId.
     */
    readonly launchTemplateName?: string;

    /**
     * A version number. Take it from the template's LatestVersionNumber attribute, so that a new version updates the group. $Latest and $Default are refused, except in a rollback to a template that had them.
     */
    readonly version: string;
  }

  export interface MixedInstancesPolicyProperty {
    /**
     * The launch template and its variations.
     */
    readonly launchTemplate: CfnAutoScalingGroup.MixedLaunchTemplateProperty | cdk.IResolvable;

    /**
     * The mix of On-Demand and Spot.
     */
    readonly instancesDistribution?: CfnAutoScalingGroup.InstancesDistributionProperty | cdk.IResolvable;
  }

  export interface CapacityProviderProperty {
    /**
     * How ECS sizes the group. Enabled by default.
     */
    readonly managedScaling?: CfnAutoScalingGroup.ManagedScalingProperty | cdk.IResolvable;

    /**
     * Whether ECS protects hosts that run tasks from scale-in. Needs managed scaling.
     */
    readonly managedTerminationProtection?: string;

    /**
     * Whether ECS drains a host that Auto Scaling terminates by itself, as on a Spot interruption.
     */
    readonly managedDraining?: string;

    /**
     * The provider's entry in the cluster's default strategy. Leave it out for no entry.
     */
    readonly defaultStrategy?: CfnAutoScalingGroup.DefaultStrategyProperty | cdk.IResolvable;

    /**
     * What Delete does about services that still name the provider.
     */
    readonly evacuation?: CfnAutoScalingGroup.EvacuationProperty | cdk.IResolvable;

    /**
     * Tags of the provider. Stack tags are added.
     */
    readonly tags?: CfnAutoScalingGroup.ProviderTagProperty[] | cdk.IResolvable;
  }

  export interface DrainProperty {
    /**
     * How long to wait for the hosts to empty. When absent, 45 minutes and the time that the tasks may take to stop.
     */
    readonly timeoutMinutes?: number;

    /**
     * How long the services that a host displaced must be back at their counts before the emptied host goes. Until then it is the way back.
     */
    readonly stableSeconds?: number;

    /**
     * FAIL makes the remaining hosts ACTIVE again and names what held them. TERMINATE goes on, which kills their tasks, and lets a delete or a lower size leave services without room.
     */
    readonly onTimeout?: string;

    /**
     * What happens to tasks that belong to no service: WAIT lets them finish, STOP stops them.
     */
    readonly standaloneTasks?: string;
  }

  export interface ReadinessProperty {
    /**
     * How long to wait for new hosts. A host is ready when its agent is connected, its daemon tasks run and it has the attribute.
     */
    readonly timeoutMinutes?: number;

    /**
     * A container instance attribute that the host sets once it is ready: name, or name=value.
     */
    readonly attribute?: string;
  }

  export interface RollingUpdateProperty {
    /**
     * When false, the update replaces no host.
     */
    readonly enabled?: boolean | cdk.IResolvable;

    /**
     * How many busy hosts the first wave drains. Waves double until a displaced task has been stable on a new host. 0 turns the canary off.
     */
    readonly canaryHosts?: number;

    /**
     * How many extra hosts may run during the roll, as a percentage of the group. At 100 each task moves once. 0 drains a host before its replacement is launched.
     */
    readonly maxSurgePercent?: number;

    /**
     * The most hosts drained at once. When absent, as many as there are extra hosts, or one with no surge.
     */
    readonly maxBatchSize?: number;

    /**
     * Seconds to wait between batches. A canary is part of its batch, and a rollback does not pause.
     */
    readonly pauseSeconds?: number;

    /**
     * Names or ARNs of CloudWatch alarms. One that fires fails the roll.
     */
    readonly alarms?: string[];
  }

  export interface ScaleInProperty {
    /**
     * Drains and terminates protected hosts above the desired capacity, which Auto Scaling would otherwise keep.
     */
    readonly force?: boolean | cdk.IResolvable;

    /**
     * What Force does when a host has not emptied within Drain.TimeoutMinutes. FAIL makes it ACTIVE again and backs off. TERMINATE goes on, which kills its tasks.
     */
    readonly onTimeout?: string;

    /**
     * Drains and terminates a host whose CPU and memory are both reserved below this percentage, one host at a time and only when its tasks fit on the others. 0 is off.
     */
    readonly consolidateBelowPercent?: number;
  }

  export interface RenewalProperty {
    /**
     * Replaces the hosts when the launch template's ImageId is resolve:ssm:NAME and that parameter gets another image.
     */
    readonly onImageChange?: boolean | cdk.IResolvable;

    /**
     * The most hosts drained at once. When absent, a tenth of the group, and at least one.
     */
    readonly maxHostsAtOnce?: number;

    /**
     * When a batch may begin. When absent, at any time.
     */
    readonly window?: CfnAutoScalingGroup.RenewalWindowProperty | cdk.IResolvable;
  }

  export interface CapacityReservationSpecificationProperty {
    /**
     * Whether hosts must, may or do not use reservations. default follows the launch template.
     */
    readonly capacityReservationPreference: string;

    /**
     * The reservations to use.
     */
    readonly capacityReservationTarget?: CfnAutoScalingGroup.CapacityReservationTargetProperty | cdk.IResolvable;
  }

  export interface InstanceLifecyclePolicyProperty {
    /**
     * The events after which an instance is kept.
     */
    readonly retentionTriggers?: CfnAutoScalingGroup.RetentionTriggersProperty | cdk.IResolvable;
  }

  export interface InstanceMaintenancePolicyProperty {
    /**
     * The percentage of the desired capacity that stays in service. -1 clears the setting.
     */
    readonly minHealthyPercentage: number;

    /**
     * The percentage of the desired capacity that may run at once, from 100. -1 clears the setting.
     */
    readonly maxHealthyPercentage: number;
  }

  export interface LifecycleHookSpecificationProperty {
    /**
     * The hook's name.
     */
    readonly lifecycleHookName: string;

    /**
     * When the hook holds an instance.
     */
    readonly lifecycleTransition: string;

    /**
     * What happens when the hook times out.
     */
    readonly defaultResult?: string;

    /**
     * Seconds until the hook times out.
     */
    readonly heartbeatTimeout?: number;

    /**
     * Text to include in the notification.
     */
    readonly notificationMetadata?: string;

    /**
     * The SNS topic, SQS queue or Lambda function to notify.
     */
    readonly notificationTargetArn?: string;

    /**
     * The role that sends the notification.
     */
    readonly roleArn?: string;
  }

  export interface MetricsCollectionProperty {
    /**
     * How often the metrics are sent.
     */
    readonly granularity: string;

    /**
     * Metric names, such as GroupInServiceInstances. All of them when absent.
     */
    readonly metrics?: string[];
  }

  export interface NotificationConfigurationProperty {
    /**
     * The topic.
     */
    readonly topicArn: string;

    /**
     * The events to send.
     */
    readonly notificationTypes?: string[];
  }

  export interface TrafficSourceProperty {
    /**
     * A target group's ARN, or a Classic Load Balancer's name.
     */
    readonly identifier: string;

    /**
     * Its kind: elb for a Classic Load Balancer, elbv2 for the target group of any other.
     */
    readonly type: string;
  }

  export interface TagProperty {
    /**
     * The tag's key.
     */
    readonly key: string;

    /**
     * The tag's value.
     */
    readonly value: string;

    /**
     * Whether new hosts get the tag.
     */
    readonly propagateAtLaunch?: boolean | cdk.IResolvable;
  }

  export interface MixedLaunchTemplateProperty {
    /**
     * The launch template.
     */
    readonly launchTemplateSpecification: CfnAutoScalingGroup.LaunchTemplateSpecificationProperty | cdk.IResolvable;

    /**
     * The instance types to choose from, in order of priority. ECS does not support instance weights.
     */
    readonly overrides?: CfnAutoScalingGroup.LaunchTemplateOverridesProperty[] | cdk.IResolvable;
  }

  export interface InstancesDistributionProperty {
    /**
     * How On-Demand instance types are chosen.
     */
    readonly onDemandAllocationStrategy?: string;

    /**
     * How many hosts are On-Demand before the percentage applies.
     */
    readonly onDemandBaseCapacity?: number;

    /**
     * The percentage of further hosts that are On-Demand. The rest are Spot.
     */
    readonly onDemandPercentageAboveBaseCapacity?: number;

    /**
     * How Spot pools are chosen.
     */
    readonly spotAllocationStrategy?: string;

    /**
     * How many of the cheapest pools lowest-price spreads over.
     */
    readonly spotInstancePools?: number;

    /**
     * The highest hourly price for a Spot host. Empty means the On-Demand price.
     */
    readonly spotMaxPrice?: string;

    /**
     * Kinds of reserved capacity to launch into.
     */
    readonly distributionSegments?: CfnAutoScalingGroup.DistributionSegmentProperty[] | cdk.IResolvable;
  }

  export interface ManagedScalingProperty {
    /**
     * Whether ECS sets the group's desired capacity.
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

  export interface ProviderTagProperty {
    /**
     * The tag's key.
     */
    readonly key: string;

    /**
     * The tag's value.
     */
    readonly value?: string;
  }

  export interface RenewalWindowProperty {
    /**
     * When the window opens, as a cron expression of five fields, such as 0 2 * * SAT.
     */
    readonly recurrence: string;

    /**
     * How long it stays open.
     */
    readonly durationMinutes: number;

    /**
     * The IANA time zone of Recurrence.
     */
    readonly timeZone?: string;
  }

  export interface CapacityReservationTargetProperty {
    /**
     * Ids of reservations.
     */
    readonly capacityReservationIds?: string[];

    /**
     * ARNs of resource groups of reservations.
     */
    readonly capacityReservationResourceGroupArns?: string[];
  }

  export interface RetentionTriggersProperty {
    /**
     * What follows when a terminating hook is abandoned.
     */
    readonly terminateHookAbandon?: string;
  }

  export interface LaunchTemplateOverridesProperty {
    /**
     * An instance type. Give this or InstanceRequirements.
     */
    readonly instanceType?: string;

    /**
     * Chooses instance types by their attributes.
     */
    readonly instanceRequirements?: CfnAutoScalingGroup.InstanceRequirementsProperty | cdk.IResolvable;

    /**
     * An image in place of the launch template's. Changing it replaces the hosts of these instance types.
     */
    readonly imageId?: string;

    /**
     * Another launch template for these instance types.
     */
    readonly launchTemplateSpecification?: CfnAutoScalingGroup.LaunchTemplateSpecificationProperty | cdk.IResolvable;
  }

  export interface DistributionSegmentProperty {
    /**
     * The kinds of capacity, the preferred one first.
     */
    readonly targetCapacityTypes?: string[];
  }

  export interface InstanceRequirementsProperty {
    /**
     * Number of vCPUs.
     */
    readonly vCpuCount: CfnAutoScalingGroup.IntegerRangeProperty | cdk.IResolvable;

    /**
     * Memory in MiB.
     */
    readonly memoryMiB: CfnAutoScalingGroup.IntegerRangeProperty | cdk.IResolvable;

    /**
     * Memory for each vCPU, in GiB.
     */
    readonly memoryGiBPerVCpu?: CfnAutoScalingGroup.NumberRangeProperty | cdk.IResolvable;

    /**
     * Only these instance types. * matches any text.
     */
    readonly allowedInstanceTypes?: string[];

    /**
     * Never these instance types. * matches any text.
     */
    readonly excludedInstanceTypes?: string[];

    /**
     * Instance generations.
     */
    readonly instanceGenerations?: string[];

    /**
     * Makers of the CPU.
     */
    readonly cpuManufacturers?: string[];

    /**
     * An instance family whose performance is the least accepted.
     */
    readonly baselinePerformanceFactors?: CfnAutoScalingGroup.BaselinePerformanceFactorsProperty | cdk.IResolvable;

    /**
     * Bare metal types.
     */
    readonly bareMetal?: string;

    /**
     * Burstable types.
     */
    readonly burstablePerformance?: string;

    /**
     * Only types that can hibernate.
     */
    readonly requireHibernateSupport?: boolean | cdk.IResolvable;

    /**
     * Number of accelerators. A maximum of 0 excludes them.
     */
    readonly acceleratorCount?: CfnAutoScalingGroup.IntegerRangeProperty | cdk.IResolvable;

    /**
     * Kinds of accelerator.
     */
    readonly acceleratorTypes?: string[];

    /**
     * Makers of the accelerator.
     */
    readonly acceleratorManufacturers?: string[];

    /**
     * Models of accelerator.
     */
    readonly acceleratorNames?: string[];

    /**
     * Total accelerator memory in MiB.
     */
    readonly acceleratorTotalMemoryMiB?: CfnAutoScalingGroup.IntegerRangeProperty | cdk.IResolvable;

    /**
     * Types with instance store volumes.
     */
    readonly localStorage?: string;

    /**
     * Kinds of instance store.
     */
    readonly localStorageTypes?: string[];

    /**
     * Total instance store in GB.
     */
    readonly totalLocalStorageGb?: CfnAutoScalingGroup.NumberRangeProperty | cdk.IResolvable;

    /**
     * Baseline EBS bandwidth in Mbps.
     */
    readonly baselineEbsBandwidthMbps?: CfnAutoScalingGroup.IntegerRangeProperty | cdk.IResolvable;

    /**
     * Network bandwidth in Gbps.
     */
    readonly networkBandwidthGbps?: CfnAutoScalingGroup.NumberRangeProperty | cdk.IResolvable;

    /**
     * Number of network interfaces.
     */
    readonly networkInterfaceCount?: CfnAutoScalingGroup.IntegerRangeProperty | cdk.IResolvable;

    /**
     * Excludes types whose On-Demand price is more than this percentage above the cheapest match.
     */
    readonly onDemandMaxPricePercentageOverLowestPrice?: number;

    /**
     * Excludes types whose Spot price is more than this percentage above the cheapest match.
     */
    readonly spotMaxPricePercentageOverLowestPrice?: number;

    /**
     * Excludes types whose Spot price is above this percentage of the cheapest match's On-Demand price.
     */
    readonly maxSpotPriceAsPercentageOfOptimalOnDemandPrice?: number;
  }

  export interface IntegerRangeProperty {
    /**
     * The least accepted.
     */
    readonly min?: number;

    /**
     * The most accepted.
     */
    readonly max?: number;
  }

  export interface NumberRangeProperty {
    /**
     * The least accepted.
     */
    readonly min?: number;

    /**
     * The most accepted.
     */
    readonly max?: number;
  }

  export interface BaselinePerformanceFactorsProperty {
    /**
     * The baseline for the CPU.
     */
    readonly cpu?: CfnAutoScalingGroup.CpuPerformanceFactorProperty | cdk.IResolvable;
  }

  export interface CpuPerformanceFactorProperty {
    /**
     * The family to compare with.
     */
    readonly references?: CfnAutoScalingGroup.PerformanceFactorReferenceProperty[] | cdk.IResolvable;
  }

  export interface PerformanceFactorReferenceProperty {
    /**
     * An instance family, such as c6i.
     */
    readonly instanceFamily?: string;
  }
}
