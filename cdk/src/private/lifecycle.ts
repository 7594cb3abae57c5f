import { IConstruct } from 'constructs';
import { CfnAutoScalingGroup, CfnAutoScalingGroupProps } from '../generated';
import { EvacuationOptions, HostLifecycleOptions } from '../options';
import { minutes, seconds, whole } from './checks';

export function evacuation(scope: IConstruct, options?: EvacuationOptions): CfnAutoScalingGroup.EvacuationProperty | undefined {
  return options && { services: options.services, timeoutMinutes: minutes(scope, 'evacuation.timeout', options.timeout) };
}

/** The group's properties for the options. What is not given stays out of the template, so the type's defaults hold. */
export function lifecycle(scope: IConstruct, options: HostLifecycleOptions): Partial<CfnAutoScalingGroupProps> {
  const { drain, readiness, rollingUpdate: roll, scaleIn, maxInstanceLifetime: lifetime, renewal } = options;
  return {
    drain: drain && {
      timeoutMinutes: minutes(scope, 'drain.timeout', drain.timeout),
      stableSeconds: seconds(scope, 'drain.stableTime', drain.stableTime, 3600),
      onTimeout: drain.onTimeout,
      standaloneTasks: drain.stopStandaloneTasks ? 'STOP' : undefined,
    },
    readiness: readiness && { timeoutMinutes: minutes(scope, 'readiness.timeout', readiness.timeout), attribute: readiness.attribute },
    rollingUpdate: roll && {
      enabled: roll.enabled,
      canaryHosts: whole(scope, 'rollingUpdate.canaryHosts', roll.canaryHosts, 0, 100000),
      maxSurgePercent: whole(scope, 'rollingUpdate.maxSurgePercent', roll.maxSurgePercent, 0, 100),
      maxBatchSize: whole(scope, 'rollingUpdate.maxBatchSize', roll.maxBatchSize, 1),
      pauseSeconds: seconds(scope, 'rollingUpdate.pauseTime', roll.pauseTime, 3600),
      alarms: roll.alarms?.map((alarm) => alarm.alarmName),
    },
    scaleIn: scaleIn && {
      force: scaleIn.force,
      onTimeout: scaleIn.onTimeout,
      consolidateBelowPercent: whole(scope, 'scaleIn.consolidateBelowPercent', scaleIn.consolidateBelowPercent, 0, 100),
    },
    maxInstanceLifetime: whole(scope, 'maxInstanceLifetime, in seconds,', lifetime?.toSeconds({ integral: false }), 86400, 365 * 86400),
    renewal: renewal && {
      onImageChange: renewal.onImageChange,
      maxHostsAtOnce: whole(scope, 'renewal.maxHostsAtOnce', renewal.maxHostsAtOnce, 1, 1000),
      window: renewal.window && {
        recurrence: renewal.window.recurrence,
        durationMinutes: whole(scope, 'renewal.window.duration, in minutes,', renewal.window.duration.toMinutes({ integral: false }), 30, 7 * 24 * 60),
        timeZone: renewal.window.timeZone,
      },
    },
  };
}
