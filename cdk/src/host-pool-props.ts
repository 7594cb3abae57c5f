import { PoolState, SpotAllocationStrategy } from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { ICluster, MachineImageType } from 'aws-cdk-lib/aws-ecs';
import { IRole } from 'aws-cdk-lib/aws-iam';
import { Duration } from 'aws-cdk-lib/core';
import { DefaultStrategyOptions, HostLifecycleOptions } from './options';

/** The mix of Spot and On-Demand hosts. */
export interface SpotOptions {
  /**
   * How many hosts are On-Demand before the percentage applies.
   * @default 0
   */
  readonly onDemandBaseCapacity?: number;

  /**
   * The percentage of further hosts that are On-Demand.
   * @default 0
   */
  readonly onDemandPercentageAboveBaseCapacity?: number;

  /**
   * How Spot pools are chosen.
   * @default SpotAllocationStrategy.PRICE_CAPACITY_OPTIMIZED
   */
  readonly allocationStrategy?: SpotAllocationStrategy;
}

/** Instances that are kept ready beside the group. */
export interface WarmPoolOptions {
  /**
   * The fewest instances in the warm pool.
   * @default 0
   */
  readonly minSize?: number;

  /**
   * The most instances in the group and its warm pool together.
   * @default - the pool's maxCapacity
   */
  readonly maxGroupPreparedCapacity?: number;

  /**
   * The state in which they wait: STOPPED or RUNNING.
   * @default PoolState.STOPPED
   */
  readonly poolState?: PoolState;
}

/** Properties for a `HostPool`. */
export interface HostPoolProps extends HostLifecycleOptions {
  /** The cluster that the hosts join. It may be imported, or in another stack. */
  readonly cluster: ICluster;

  /** The hosts' type. A change rolls them. */
  readonly instanceType: ec2.InstanceType;

  /** An image with the ECS agent. A change rolls the hosts, and so does a new value of the image's SSM parameter. */
  readonly machineImage: ec2.IMachineImage;

  /**
   * The kind of a Linux image, which decides the form of its user data.
   * @default - BOTTLEROCKET for a BottleRocketImage or an SSM parameter of Bottlerocket's, and otherwise Amazon Linux
   */
  readonly machineImageType?: MachineImageType;

  /**
   * The fewest hosts.
   * @default 1
   */
  readonly minCapacity?: number;

  /**
   * The most hosts.
   * @default - minCapacity, and at least 1
   */
  readonly maxCapacity?: number;

  /**
   * The group's name. A change replaces the group and its provider, and moves the services.
   * @default - generated
   */
  readonly autoScalingGroupName?: string;

  /**
   * Further types to choose from. Managed scaling works best with types of one size.
   * @default - none
   */
  readonly additionalInstanceTypes?: ec2.InstanceType[];

  /**
   * Runs the hosts on Spot. `{}` makes all of them Spot.
   * @default - On-Demand
   */
  readonly spot?: SpotOptions;

  /**
   * Keeps instances ready, which join the cluster only when they enter the group.
   * @default - no warm pool
   */
  readonly warmPool?: WarmPoolOptions;

  /**
   * The provider's entry in the cluster's default strategy.
   * @default - a weight of 1 for the first pool of a cluster that is not imported, if no other construct asks for an entry
   */
  readonly defaultStrategy?: DefaultStrategyOptions;

  /**
   * The percentage of hosts that ECS keeps in use. Below 100 it keeps spare hosts.
   * @default 100
   */
  readonly targetCapacityPercent?: number;

  /**
   * The time before a new host counts towards ECS's scaling metric.
   * @default Duration.seconds(300)
   */
  readonly instanceWarmupPeriod?: Duration;

  /**
   * The hosts' network.
   * @default - the cluster's
   */
  readonly vpc?: ec2.IVpc;

  /**
   * The subnets to launch in.
   * @default - the private subnets
   */
  readonly vpcSubnets?: ec2.SubnetSelection;

  /**
   * Whether hosts get a public address. In public subnets it must be given.
   * @default false
   */
  readonly associatePublicIpAddress?: boolean;

  /**
   * The hosts' security group.
   * @default - a new one, which lets nothing in and everything out
   */
  readonly securityGroup?: ec2.ISecurityGroup;

  /**
   * The hosts' role. It is granted what the ECS agent needs.
   * @default - a new one
   */
  readonly role?: IRole;

  /**
   * Whether Session Manager may reach the hosts.
   * @default false
   */
  readonly ssmSessionPermissions?: boolean;

  /**
   * The network hops that a token of the instance metadata service survives. With 2, containers on a bridge can use the hosts' role.
   * @default 1
   */
  readonly httpPutResponseHopLimit?: number;

  /**
   * User data to which the pool appends the agent's settings.
   * @default - the image's
   */
  readonly userData?: ec2.UserData;

  /**
   * The hosts' volumes.
   * @default - the image's
   */
  readonly blockDevices?: ec2.BlockDevice[];
}
