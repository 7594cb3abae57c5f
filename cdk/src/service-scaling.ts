import { BaseTargetTrackingProps, ScalingSchedule } from 'aws-cdk-lib/aws-applicationautoscaling';
import * as ecs from 'aws-cdk-lib/aws-ecs';
import { Lazy, Resource } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { CfnServiceAutoScaling } from './generated';
import { checkBounds, fail, known, required, seconds } from './private/checks';

/** Properties for a `ServiceScaling`. */
export interface ServiceScalingProps {
  /** The service. It may be imported. */
  readonly service: ecs.IBaseService;

  /**
   * The fewest tasks.
   * @default 1
   */
  readonly minCapacity?: number;

  /** The most tasks. */
  readonly maxCapacity: number;

  /**
   * Has the steward put the scaling back when the service is deleted and created again under the same name.
   * @default false
   */
  readonly restoreAfterRecreate?: boolean;
}

type Metric = Pick<CfnServiceAutoScaling.TargetTrackingScalingPolicyConfigurationProperty, 'predefinedMetricSpecification' | 'customizedMetricSpecification'>;

/** A service's scalable target with its policies and schedules, as one resource. It stands in for `autoScaleTaskCount`. */
export class ServiceScaling extends Resource {
  private readonly policies: CfnServiceAutoScaling.PolicyProperty[] = [];
  private readonly actions: CfnServiceAutoScaling.ScheduledActionProperty[] = [];
  private readonly resource: CfnServiceAutoScaling;

  constructor(scope: Construct, id: string, props: ServiceScalingProps) {
    super(scope, id);
    required(this, props, 'service', 'maxCapacity');
    const { service, minCapacity = 1, maxCapacity } = props;
    checkBounds(this, minCapacity, maxCapacity);
    this.resource = new CfnServiceAutoScaling(this, 'Resource', {
      cluster: service.cluster.clusterName,
      service: service.serviceName,
      minCapacity,
      maxCapacity,
      policies: Lazy.any({ produce: () => this.policies }, { omitEmptyArray: true }),
      scheduledActions: Lazy.any({ produce: () => this.actions }, { omitEmptyArray: true }),
      restoreAfterRecreate: props.restoreAfterRecreate,
    });
    this.node.addValidation({
      validate: () => service.node.children.some((child) => child instanceof ecs.ScalableTaskCount)
        ? [`${service.node.path} has one scalable target, which autoScaleTaskCount also declares: keep one of the two`] : [],
    });
  }

  /** Keeps the tasks' average CPU use at a target. */
  public scaleOnCpuUtilization(id: string, props: ecs.CpuUtilizationScalingProps): void {
    this.track(id, props, props.targetUtilizationPercent, { predefinedMetricSpecification: { predefinedMetricType: 'ECSServiceAverageCPUUtilization' } });
  }

  /** Keeps the tasks' average memory use at a target. */
  public scaleOnMemoryUtilization(id: string, props: ecs.MemoryUtilizationScalingProps): void {
    this.track(id, props, props.targetUtilizationPercent, { predefinedMetricSpecification: { predefinedMetricType: 'ECSServiceAverageMemoryUtilization' } });
  }

  /** Keeps the requests that a load balancer sends to each task at a target. */
  public scaleOnRequestCount(id: string, props: ecs.RequestCountScalingProps): void {
    const { targetGroup } = props;
    const resourceLabel = `${targetGroup.firstLoadBalancerFullName}/${targetGroup.targetGroupFullName}`;
    this.track(id, props, props.requestsPerTarget, { predefinedMetricSpecification: { predefinedMetricType: 'ALBRequestCountPerTarget', resourceLabel } });
    this.resource.node.addDependency(targetGroup.loadBalancerAttached);
  }

  /** Keeps a CloudWatch metric at a target. */
  public scaleToTrackCustomMetric(id: string, props: ecs.TrackCustomMetricProps): void {
    const stat = props.metric.toMetricConfig().metricStat ?? fail(this, `${id} tracks a math expression: declare that policy with addPolicy`);
    const { metricName, namespace, statistic, unitFilter: unit } = stat;
    const dimensions = stat.dimensions?.map(({ name, value }) => ({ name, value }));
    this.track(id, props, props.targetValue, { customizedMetricSpecification: { metricName, namespace, dimensions, statistic, unit } });
  }

  /** Changes the bounds at set times. */
  public scaleOnSchedule(id: string, props: ScalingSchedule): void {
    const { minCapacity, maxCapacity } = props;
    if (minCapacity === undefined && maxCapacity === undefined) fail(this, `give the schedule ${id} a minCapacity or a maxCapacity`);
    checkBounds(this, minCapacity ?? 0, maxCapacity ?? minCapacity ?? 0);
    if (this.actions.some((action) => action.scheduledActionName === id)) fail(this, `there are two schedules named ${id}: rename one`);
    this.actions.push({
      scheduledActionName: id,
      schedule: props.schedule.expressionString,
      timezone: props.timeZone?.timezoneName,
      startTime: props.startTime?.toISOString(),
      endTime: props.endTime?.toISOString(),
      scalableTargetAction: { minCapacity, maxCapacity },
    });
  }

  /** Adds a policy of any kind, such as step scaling with its alarm, or predictive scaling. */
  public addPolicy(policy: CfnServiceAutoScaling.PolicyProperty): void {
    if (this.policies.some((other) => other.policyName === policy.policyName)) fail(this, `there are two policies named ${policy.policyName}: rename one`);
    this.policies.push(policy);
  }

  private track(id: string, props: BaseTargetTrackingProps, targetValue: number, metric: Metric): void {
    if (targetValue === undefined || known(targetValue) && !(targetValue > 0)) fail(this, `give ${id} a target above zero`);
    this.addPolicy({
      policyName: props.policyName ?? id,
      policyType: 'TargetTrackingScaling',
      targetTrackingScalingPolicyConfiguration: {
        targetValue,
        ...metric,
        disableScaleIn: props.disableScaleIn,
        scaleInCooldown: seconds(this, 'scaleInCooldown', props.scaleInCooldown),
        scaleOutCooldown: seconds(this, 'scaleOutCooldown', props.scaleOutCooldown),
      },
    });
  }
}
