import { IAlarm } from 'aws-cdk-lib/aws-cloudwatch';
import { Duration } from 'aws-cdk-lib/core';

/** A provider's entry in its cluster's default strategy. */
export interface DefaultStrategyOptions {
  /**
   * The provider's share of the tasks that remain once the base is met. With 0 and no base, there is no entry.
   * @default 1
   */
  readonly weight?: number;

  /**
   * How many tasks run on the provider before weights apply. Only one provider may have a base.
   * @default 0
   */
  readonly base?: number;
}

/** What a delete does about services that still name the provider. */
export enum EvacuationMode {
  /** Waits for services that are leaving, then fails naming the others. */
  FAIL = 'FAIL',
  /** Moves them to the provider that replaces this one, and acts as FAIL when there is none. */
  MOVE_TO_REPLACEMENT = 'MOVE_TO_REPLACEMENT',
  /** Moves them to what is left of the cluster's default strategy. */
  MOVE_TO_CLUSTER_DEFAULT = 'MOVE_TO_CLUSTER_DEFAULT',
}

/** How services leave a provider that is deleted. */
export interface EvacuationOptions {
  /**
   * What happens to services that still name the provider.
   * @default EvacuationMode.MOVE_TO_REPLACEMENT
   */
  readonly services?: EvacuationMode;

  /**
   * How long to wait for them to leave.
   * @default - 45 minutes, and their deployments' own waits
   */
  readonly timeout?: Duration;
}

/** What happens to a host that has not emptied in time. */
export enum DrainTimeoutAction {
  /** The host takes tasks again, and the operation fails naming what held it. */
  FAIL = 'FAIL',
  /** The host goes all the same, which kills its tasks. */
  TERMINATE = 'TERMINATE',
}

/** How every host leaves. */
export interface DrainOptions {
  /**
   * How long to wait for the hosts to empty.
   * @default - 45 minutes, and the time that the tasks may take to stop
   */
  readonly timeout?: Duration;

  /**
   * How long displaced services must be back at their counts before the emptied host goes.
   * @default Duration.seconds(60)
   */
  readonly stableTime?: Duration;

  /**
   * What happens at the timeout.
   * @default DrainTimeoutAction.FAIL
   */
  readonly onTimeout?: DrainTimeoutAction;

  /**
   * Whether tasks that belong to no service are stopped.
   * @default false - they are waited for
   */
  readonly stopStandaloneTasks?: boolean;
}

/** When a new host counts as ready. */
export interface ReadinessOptions {
  /**
   * How long to wait for new hosts.
   * @default Duration.minutes(15)
   */
  readonly timeout?: Duration;

  /**
   * A container instance attribute that the host sets once it is ready: name, or name=value.
   * @default - a host is ready when its agent is connected and its daemon tasks run
   */
  readonly attribute?: string;
}

/** How an update replaces outdated hosts. */
export interface RollingUpdateOptions {
  /**
   * Whether an update replaces hosts at all.
   * @default true
   */
  readonly enabled?: boolean;

  /**
   * How many busy hosts the first wave drains. 0 turns the canary off.
   * @default 1
   */
  readonly canaryHosts?: number;

  /**
   * How many extra hosts may run meanwhile, as a percentage of the group.
   * @default 100
   */
  readonly maxSurgePercent?: number;

  /**
   * The most hosts drained at once.
   * @default - as many as there are extra hosts, or one with no surge
   */
  readonly maxBatchSize?: number;

  /**
   * The wait between batches.
   * @default - none
   */
  readonly pauseTime?: Duration;

  /**
   * Alarms that fail the roll when they fire.
   * @default - none
   */
  readonly alarms?: IAlarm[];
}

/** Work that the steward does between deployments. */
export interface ScaleInOptions {
  /**
   * Drains and terminates protected hosts above the desired capacity.
   * @default false
   */
  readonly force?: boolean;

  /**
   * What `force` does with a host that has not emptied within the drain's timeout.
   * @default DrainTimeoutAction.FAIL
   */
  readonly onTimeout?: DrainTimeoutAction;

  /**
   * Drains and terminates a host whose CPU and memory are both reserved below this percentage, if its tasks fit elsewhere.
   * @default - never
   */
  readonly consolidateBelowPercent?: number;
}

/** When a batch of a renewal may begin. */
export interface RenewalWindow {
  /** When it opens, as a cron expression of five fields, such as `0 2 * * SAT`. */
  readonly recurrence: string;

  /** How long it stays open: from 30 minutes to 7 days. */
  readonly duration: Duration;

  /**
   * The IANA time zone of `recurrence`.
   * @default UTC
   */
  readonly timeZone?: string;
}

/** How the steward replaces hosts between deployments. */
export interface RenewalOptions {
  /**
   * Replaces the hosts when their image's SSM parameter moves. It needs `MachineImage.resolveSsmParameterAtLaunch`.
   * @default false
   */
  readonly onImageChange?: boolean;

  /**
   * The most hosts drained at once.
   * @default - a tenth of the group, and at least one
   */
  readonly maxHostsAtOnce?: number;

  /**
   * When a batch may begin.
   * @default - at any time
   */
  readonly window?: RenewalWindow;
}

/** How the hosts of a group come and go. */
export interface HostLifecycleOptions {
  /**
   * How every host leaves.
   * @default - see DrainOptions
   */
  readonly drain?: DrainOptions;

  /**
   * When a new host counts as ready.
   * @default - see ReadinessOptions
   */
  readonly readiness?: ReadinessOptions;

  /**
   * How an update replaces outdated hosts.
   * @default - new hosts first, then a canary, then the rest
   */
  readonly rollingUpdate?: RollingUpdateOptions;

  /**
   * Work that the steward does between deployments.
   * @default - none
   */
  readonly scaleIn?: ScaleInOptions;

  /**
   * The age at which the steward drains and replaces a host: from 1 to 365 days.
   * @default - no limit
   */
  readonly maxInstanceLifetime?: Duration;

  /**
   * When and how fast the steward replaces hosts that are too old, or whose image has moved.
   * @default - see RenewalOptions
   */
  readonly renewal?: RenewalOptions;

  /**
   * How services leave the group's provider when it is deleted.
   * @default - see EvacuationOptions
   */
  readonly evacuation?: EvacuationOptions;
}
