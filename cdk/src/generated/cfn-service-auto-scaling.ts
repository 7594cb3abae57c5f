// Generated from schemas/ by make cdk-classes. DO NOT EDIT.
import * as cdk from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { initialize, render } from '../private/low-level';
import { typeName } from '../private/namespace';
import { SHAPES } from './shapes';

/**
 * Properties for a `CfnServiceAutoScaling`.
 */
export interface CfnServiceAutoScalingProps {
  /**
   * The name or ARN of the service's cluster.
   */
  readonly cluster: string;

  /**
   * The service's name or ARN.
   */
  readonly service: string;

  /**
   * The fewest tasks. An update does not undo a schedule.
   */
  readonly minCapacity: number;

  /**
   * The most tasks. An update does not undo a schedule.
   */
  readonly maxCapacity: number;

  /**
   * Scaling policies. Policies that others put on the service are left alone.
   */
  readonly policies?: CfnServiceAutoScaling.PolicyProperty[] | cdk.IResolvable;

  /**
   * Changes of the bounds at set times.
   */
  readonly scheduledActions?: CfnServiceAutoScaling.ScheduledActionProperty[] | cdk.IResolvable;

  /**
   * Kinds of scaling to pause.
   */
  readonly suspendedState?: CfnServiceAutoScaling.SuspendedStateProperty | cdk.IResolvable;

  /**
   * Tags of the scalable target. Stack tags are not added.
   */
  readonly tags?: CfnServiceAutoScaling.TagProperty[] | cdk.IResolvable;

  /**
   * Has the steward put all of this back when the service is deleted and created again under the same name.
   */
  readonly restoreAfterRecreate?: boolean | cdk.IResolvable;

  /**
   * Lets Create take over a scalable target that is already registered instead of failing with AlreadyExists.
   */
  readonly adoptExisting?: boolean | cdk.IResolvable;

  /**
   * RELEASE makes Delete forget the resource and leave the target, policies and alarms in place. The default is DELETE, but RELEASE for what was adopted, while AdoptExisting is true.
   */
  readonly onDelete?: string;
}

/** An ECS service's scalable target with its policies, alarms and scheduled actions, as one resource, so that none of them is lost with the target. */
export class CfnServiceAutoScaling extends cdk.CfnResource implements cdk.ITaggableV2 {
  /** The policies' ARNs, in the order of Policies. */
  public readonly attrPolicyArns: string[] = cdk.Token.asList(this.getAtt('PolicyArns', cdk.ResolutionTypeHint.STRING_LIST));

  /** The name or ARN of the service's cluster. */
  public cluster: string;

  /** The service's name or ARN. */
  public service: string;

  /** The fewest tasks. An update does not undo a schedule. */
  public minCapacity: number;

  /** The most tasks. An update does not undo a schedule. */
  public maxCapacity: number;

  /** Scaling policies. Policies that others put on the service are left alone. */
  public policies?: CfnServiceAutoScaling.PolicyProperty[] | cdk.IResolvable;

  /** Changes of the bounds at set times. */
  public scheduledActions?: CfnServiceAutoScaling.ScheduledActionProperty[] | cdk.IResolvable;

  /** Kinds of scaling to pause. */
  public suspendedState?: CfnServiceAutoScaling.SuspendedStateProperty | cdk.IResolvable;

  /** Has the steward put all of this back when the service is deleted and created again under the same name. */
  public restoreAfterRecreate?: boolean | cdk.IResolvable;

  /** Lets Create take over a scalable target that is already registered instead of failing with AlreadyExists. */
  public adoptExisting?: boolean | cdk.IResolvable;

  /** RELEASE makes Delete forget the resource and leave the target, policies and alarms in place. The default is DELETE, but RELEASE for what was adopted, while AdoptExisting is true. */
  public onDelete?: string;

  /** Holds the tags of the properties and of `Tags.of`. */
  public readonly cdkTagManager: cdk.TagManager;

  constructor(scope: Construct, id: string, props: CfnServiceAutoScalingProps) {
    super(scope, id, { type: typeName(scope, 'ServiceAutoScaling') });
    initialize(this, props, SHAPES.ServiceAutoScaling);
    this.cluster = props.cluster;
    this.service = props.service;
    this.minCapacity = props.minCapacity;
    this.maxCapacity = props.maxCapacity;
    this.policies = props.policies;
    this.scheduledActions = props.scheduledActions;
    this.suspendedState = props.suspendedState;
    this.restoreAfterRecreate = props.restoreAfterRecreate;
    this.adoptExisting = props.adoptExisting;
    this.onDelete = props.onDelete;
    this.cdkTagManager = new cdk.TagManager(cdk.TagType.STANDARD, this.cfnResourceType, props.tags);
  }

  protected get cfnProperties(): { [key: string]: any } {
    return {
      cluster: this.cluster,
      service: this.service,
      minCapacity: this.minCapacity,
      maxCapacity: this.maxCapacity,
      policies: this.policies,
      scheduledActions: this.scheduledActions,
      suspendedState: this.suspendedState,
      restoreAfterRecreate: this.restoreAfterRecreate,
      adoptExisting: this.adoptExisting,
      onDelete: this.onDelete,
      tags: this.cdkTagManager.renderTags(),
    };
  }

  protected renderProperties(props: { [key: string]: any }): { [key: string]: any } {
    return render(this, props, SHAPES.ServiceAutoScaling);
  }
}

export namespace CfnServiceAutoScaling {
  export interface PolicyProperty {
    /**
     * A name that is unique within the service.
     */
    readonly policyName: string;

    /**
     * The kind of policy. Give the configuration of the same name.
     */
    readonly policyType: string;

    /**
     * Keeps a metric at a value.
     */
    readonly targetTrackingScalingPolicyConfiguration?: CfnServiceAutoScaling.TargetTrackingScalingPolicyConfigurationProperty | cdk.IResolvable;

    /**
     * Scales in steps when an alarm fires.
     */
    readonly stepScalingPolicyConfiguration?: CfnServiceAutoScaling.StepScalingPolicyConfigurationProperty | cdk.IResolvable;

    /**
     * The alarm that runs a step policy. It is named after the cluster, service and policy, and created and deleted with the policy.
     */
    readonly alarm?: CfnServiceAutoScaling.AlarmProperty | cdk.IResolvable;

    /**
     * Scales ahead of forecast load.
     */
    readonly predictiveScalingPolicyConfiguration?: CfnServiceAutoScaling.PredictiveScalingPolicyConfigurationProperty | cdk.IResolvable;
  }

  export interface ScheduledActionProperty {
    /**
     * A name that is unique within the service.
     */
    readonly scheduledActionName: string;

    /**
     * When the action runs: at(yyyy-mm-ddThh:mm:ss), rate(value unit) or cron(six fields).
     */
    readonly schedule: string;

    /**
     * The IANA time zone of an at or cron schedule.
     */
    readonly timezone?: string;

    /**
     * When a recurring schedule begins, in RFC 3339 form.
     */
    readonly startTime?: string;

    /**
     * When a recurring schedule ends, in RFC 3339 form.
     */
    readonly endTime?: string;

    /**
     * The new bounds. They are not drift.
     */
    readonly scalableTargetAction: CfnServiceAutoScaling.ScalableTargetActionProperty | cdk.IResolvable;
  }

  export interface SuspendedStateProperty {
    /**
     * Stops policies from removing tasks.
     */
    readonly dynamicScalingInSuspended?: boolean | cdk.IResolvable;

    /**
     * Stops policies from adding tasks.
     */
    readonly dynamicScalingOutSuspended?: boolean | cdk.IResolvable;

    /**
     * Stops scheduled actions.
     */
    readonly scheduledScalingSuspended?: boolean | cdk.IResolvable;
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

  export interface TargetTrackingScalingPolicyConfigurationProperty {
    /**
     * The value to keep the metric at.
     */
    readonly targetValue: number;

    /**
     * A standard metric. Give this or CustomizedMetricSpecification.
     */
    readonly predefinedMetricSpecification?: CfnServiceAutoScaling.PredefinedMetricSpecificationProperty | cdk.IResolvable;

    /**
     * Any CloudWatch metric.
     */
    readonly customizedMetricSpecification?: CfnServiceAutoScaling.CustomizedMetricSpecificationProperty | cdk.IResolvable;

    /**
     * Seconds between one scale-in and the next.
     */
    readonly scaleInCooldown?: number;

    /**
     * Seconds for a scale-out to take effect before the next.
     */
    readonly scaleOutCooldown?: number;

    /**
     * Makes the policy only add tasks.
     */
    readonly disableScaleIn?: boolean | cdk.IResolvable;
  }

  export interface StepScalingPolicyConfigurationProperty {
    /**
     * What ScalingAdjustment means.
     */
    readonly adjustmentType: string;

    /**
     * The steps. Their intervals may not overlap or leave a gap.
     */
    readonly stepAdjustments: CfnServiceAutoScaling.StepAdjustmentProperty[] | cdk.IResolvable;

    /**
     * Seconds for a step to take effect before the next.
     */
    readonly cooldown?: number;

    /**
     * How data points are combined.
     */
    readonly metricAggregationType?: string;

    /**
     * The fewest tasks that PercentChangeInCapacity adds or removes.
     */
    readonly minAdjustmentMagnitude?: number;
  }

  export interface AlarmProperty {
    /**
     * The metric's name. Give this or Metrics.
     */
    readonly metricName?: string;

    /**
     * The metric's namespace.
     */
    readonly namespace?: string;

    /**
     * The metric's dimensions.
     */
    readonly dimensions?: CfnServiceAutoScaling.DimensionProperty[] | cdk.IResolvable;

    /**
     * The statistic. Give this or ExtendedStatistic.
     */
    readonly statistic?: string;

    /**
     * A percentile or other extended statistic, such as p99.
     */
    readonly extendedStatistic?: string;

    /**
     * Seconds in each data point: 10, 20, 30 or a multiple of 60.
     */
    readonly period?: number;

    /**
     * The metric's unit.
     */
    readonly unit?: string;

    /**
     * Metric math, in place of a single metric.
     */
    readonly metrics?: CfnServiceAutoScaling.AlarmMetricDataQueryProperty[] | cdk.IResolvable;

    /**
     * How the metric is compared with the threshold.
     */
    readonly comparisonOperator: string;

    /**
     * The value to compare with.
     */
    readonly threshold: number;

    /**
     * How many of the latest data points are looked at.
     */
    readonly evaluationPeriods: number;

    /**
     * How many of those must breach. All of them when absent.
     */
    readonly datapointsToAlarm?: number;

    /**
     * How a missing data point counts.
     */
    readonly treatMissingData?: string;

    /**
     * Whether a percentile with few samples is evaluated.
     */
    readonly evaluateLowSampleCountPercentile?: string;

    /**
     * Text shown with the alarm.
     */
    readonly alarmDescription?: string;

    /**
     * What the alarm does when it fires, besides running its policy.
     */
    readonly alarmActions?: string[];

    /**
     * What it does when it returns to OK.
     */
    readonly okActions?: string[];

    /**
     * What it does when it has too little data.
     */
    readonly insufficientDataActions?: string[];

    /**
     * Tags of the alarm. Stack tags are not added.
     */
    readonly tags?: CfnServiceAutoScaling.TagProperty[] | cdk.IResolvable;
  }

  export interface PredictiveScalingPolicyConfigurationProperty {
    /**
     * The metrics and target. Exactly one.
     */
    readonly metricSpecifications: CfnServiceAutoScaling.PredictiveScalingMetricSpecificationProperty[] | cdk.IResolvable;

    /**
     * Whether the forecast is acted on.
     */
    readonly mode?: string;

    /**
     * Seconds by which tasks start ahead of the forecast.
     */
    readonly schedulingBufferTime?: number;

    /**
     * Whether a forecast may raise MaxCapacity.
     */
    readonly maxCapacityBreachBehavior?: string;

    /**
     * With IncreaseMaxCapacity, the percentage above the forecast to which the maximum rises.
     */
    readonly maxCapacityBuffer?: number;
  }

  export interface ScalableTargetActionProperty {
    /**
     * The new minimum. Unchanged when absent.
     */
    readonly minCapacity?: number;

    /**
     * The new maximum. Unchanged when absent.
     */
    readonly maxCapacity?: number;
  }

  export interface PredefinedMetricSpecificationProperty {
    /**
     * The metric.
     */
    readonly predefinedMetricType: string;

    /**
     * For load balancer metrics, the load balancer's full name and the target group's, joined by a slash.
     */
    readonly resourceLabel?: string;
  }

  export interface CustomizedMetricSpecificationProperty {
    /**
     * The metric's name.
     */
    readonly metricName?: string;

    /**
     * The metric's namespace.
     */
    readonly namespace?: string;

    /**
     * The metric's dimensions.
     */
    readonly dimensions?: CfnServiceAutoScaling.DimensionProperty[] | cdk.IResolvable;

    /**
     * The statistic.
     */
    readonly statistic?: string;

    /**
     * The metric's unit.
     */
    readonly unit?: string;

    /**
     * Metric math, in place of the other properties.
     */
    readonly metrics?: CfnServiceAutoScaling.MetricDataQueryProperty[] | cdk.IResolvable;
  }

  export interface StepAdjustmentProperty {
    /**
     * Where the step starts, relative to the alarm's threshold. No limit when absent.
     */
    readonly metricIntervalLowerBound?: number;

    /**
     * Where the step ends, relative to the alarm's threshold. No limit when absent.
     */
    readonly metricIntervalUpperBound?: number;

    /**
     * The change. A negative one removes tasks.
     */
    readonly scalingAdjustment: number;
  }

  export interface DimensionProperty {
    /**
     * The dimension's name.
     */
    readonly name: string;

    /**
     * The dimension's value.
     */
    readonly value: string;
  }

  export interface AlarmMetricDataQueryProperty {
    /**
     * A name for this result, which expressions can use.
     */
    readonly id: string;

    /**
     * A metric math expression. Give this or MetricStat.
     */
    readonly expression?: string;

    /**
     * A metric. Give this or Expression.
     */
    readonly metricStat?: CfnServiceAutoScaling.AlarmMetricStatProperty | cdk.IResolvable;

    /**
     * A name for people to read.
     */
    readonly label?: string;

    /**
     * Whether this is the final result. Exactly one query is.
     */
    readonly returnData?: boolean | cdk.IResolvable;

    /**
     * Seconds in each data point of an expression.
     */
    readonly period?: number;

    /**
     * The account that holds the metric, when it is another.
     */
    readonly accountId?: string;
  }

  export interface PredictiveScalingMetricSpecificationProperty {
    /**
     * The value to keep the scaling metric at.
     */
    readonly targetValue: number;

    /**
     * A standard pair of load and scaling metrics.
     */
    readonly predefinedMetricPairSpecification?: CfnServiceAutoScaling.PredefinedMetricPairProperty | cdk.IResolvable;

    /**
     * A standard load metric.
     */
    readonly predefinedLoadMetricSpecification?: CfnServiceAutoScaling.PredefinedLoadMetricProperty | cdk.IResolvable;

    /**
     * A standard scaling metric.
     */
    readonly predefinedScalingMetricSpecification?: CfnServiceAutoScaling.PredefinedScalingMetricProperty | cdk.IResolvable;

    /**
     * A load metric of your own.
     */
    readonly customizedLoadMetricSpecification?: CfnServiceAutoScaling.CustomizedMetricProperty | cdk.IResolvable;

    /**
     * A scaling metric of your own.
     */
    readonly customizedScalingMetricSpecification?: CfnServiceAutoScaling.CustomizedMetricProperty | cdk.IResolvable;

    /**
     * A capacity metric of your own.
     */
    readonly customizedCapacityMetricSpecification?: CfnServiceAutoScaling.CustomizedMetricProperty | cdk.IResolvable;
  }

  export interface MetricDataQueryProperty {
    /**
     * A name for this result, which expressions can use.
     */
    readonly id: string;

    /**
     * A metric math expression. Give this or MetricStat.
     */
    readonly expression?: string;

    /**
     * A metric. Give this or Expression.
     */
    readonly metricStat?: CfnServiceAutoScaling.MetricStatProperty | cdk.IResolvable;

    /**
     * A name for people to read.
     */
    readonly label?: string;

    /**
     * Whether this is the final result. Exactly one query is.
     */
    readonly returnData?: boolean | cdk.IResolvable;
  }

  export interface AlarmMetricStatProperty {
    /**
     * The metric.
     */
    readonly metric: CfnServiceAutoScaling.MetricProperty | cdk.IResolvable;

    /**
     * Seconds in each data point.
     */
    readonly period: number;

    /**
     * The statistic, such as Average or p99.
     */
    readonly stat: string;

    /**
     * The metric's unit.
     */
    readonly unit?: string;
  }

  export interface PredefinedMetricPairProperty {
    /**
     * The metric.
     */
    readonly predefinedMetricType: string;

    /**
     * For load balancer metrics, the load balancer's full name and the target group's, joined by a slash.
     */
    readonly resourceLabel?: string;
  }

  export interface PredefinedLoadMetricProperty {
    /**
     * The metric.
     */
    readonly predefinedMetricType: string;

    /**
     * For load balancer metrics, the load balancer's full name and the target group's, joined by a slash.
     */
    readonly resourceLabel?: string;
  }

  export interface PredefinedScalingMetricProperty {
    /**
     * The metric.
     */
    readonly predefinedMetricType: string;

    /**
     * For load balancer metrics, the load balancer's full name and the target group's, joined by a slash.
     */
    readonly resourceLabel?: string;
  }

  export interface CustomizedMetricProperty {
    /**
     * The queries that give the metric.
     */
    readonly metricDataQueries: CfnServiceAutoScaling.MetricDataQueryProperty[] | cdk.IResolvable;
  }

  export interface MetricStatProperty {
    /**
     * The metric.
     */
    readonly metric: CfnServiceAutoScaling.MetricProperty | cdk.IResolvable;

    /**
     * The statistic, such as Average or p99.
     */
    readonly stat: string;

    /**
     * The metric's unit.
     */
    readonly unit?: string;
  }

  export interface MetricProperty {
    /**
     * The metric's name.
     */
    readonly metricName?: string;

    /**
     * The metric's namespace.
     */
    readonly namespace?: string;

    /**
     * The metric's dimensions.
     */
    readonly dimensions?: CfnServiceAutoScaling.DimensionProperty[] | cdk.IResolvable;
  }
}
