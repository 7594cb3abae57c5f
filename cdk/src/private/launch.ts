import { PoolState, SpotAllocationStrategy } from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { CfnParameter } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';
import { CfnAutoScalingGroupProps } from '../generated';
import { HostPoolProps } from '../host-pool-props';
import { fail, known, whole } from './checks';
import { referent } from './clusters';

/** The path of the SSM parameter that an image comes from, if it is one of AWS's own. */
export function publicParameter(image: ec2.MachineImageConfig): string | undefined {
  const parameter = referent(image.imageId);
  const path: unknown = parameter instanceof CfnParameter ? parameter.default : undefined;
  return typeof path === 'string' && path.startsWith('/aws/service/') ? path : undefined;
}

function instanceTypes(props: HostPoolProps): ec2.InstanceType[] {
  return [props.instanceType, ...props.additionalInstanceTypes ?? []];
}

/** Refuses a type that cannot run one of AWS's images, whose path tells its architecture. */
export function checkArchitecture(scope: IConstruct, props: HostPoolProps, image: ec2.MachineImageConfig): void {
  const path = publicParameter(image);
  if (path === undefined || !/\/(ecs|bottlerocket|ami-windows-latest)\//.test(path)) return;
  for (const type of instanceTypes(props).filter((t) => known(t.toString()))) {
    if ((type.architecture === ec2.InstanceArchitecture.ARM_64) !== path.includes('arm64')) {
      fail(scope, `${type} is ${type.architecture}, and cannot run the image ${path}: choose an image and types of one architecture`);
    }
  }
}

export function selectSubnets(scope: IConstruct, vpc: ec2.IVpc, props: HostPoolProps): ec2.SelectedSubnets {
  const subnets = vpc.selectSubnets(props.vpcSubnets);
  if (subnets.isPendingLookup) return subnets;
  if (subnets.subnetIds.length === 0) fail(scope, 'there is no subnet to launch in: give vpcSubnets that the VPC has');
  if (subnets.hasPublic && props.associatePublicIpAddress === undefined) {
    fail(scope, 'hosts in public subnets cannot reach ECS without a public address: choose private vpcSubnets, or set ' +
      'associatePublicIpAddress to true, or to false if the VPC has endpoints for ECS');
  }
  if (props.associatePublicIpAddress && subnets.subnets.some((subnet) => [...vpc.privateSubnets, ...vpc.isolatedSubnets].includes(subnet))) {
    fail(scope, 'associatePublicIpAddress needs public subnets: set vpcSubnets to { subnetType: SubnetType.PUBLIC }');
  }
  return subnets;
}

export function checkWarmPool(scope: IConstruct, { warmPool, spot }: HostPoolProps): void {
  if (warmPool && spot) fail(scope, 'Auto Scaling has no warm pool for Spot hosts: leave out spot or warmPool');
  if (warmPool?.poolState === PoolState.HIBERNATED) fail(scope, 'these hosts are not set up to hibernate: set warmPool.poolState to STOPPED or RUNNING');
  whole(scope, 'warmPool.minSize', warmPool?.minSize, 0);
  whole(scope, 'warmPool.maxGroupPreparedCapacity', warmPool?.maxGroupPreparedCapacity, -1);
}

/** The group's properties that say what to launch. */
export function launchProperties(scope: IConstruct, props: HostPoolProps, template: ec2.LaunchTemplate): Partial<CfnAutoScalingGroupProps> {
  const launchTemplate = { launchTemplateId: template.launchTemplateId, version: template.latestVersionNumber };
  const types = [...new Set(instanceTypes(props).map(String))];
  const { spot } = props;
  if (!spot && types.length === 1) return { launchTemplate };
  return {
    capacityRebalance: spot && true,
    mixedInstancesPolicy: {
      launchTemplate: { launchTemplateSpecification: launchTemplate, overrides: types.map((instanceType) => ({ instanceType })) },
      instancesDistribution: spot && {
        onDemandBaseCapacity: whole(scope, 'spot.onDemandBaseCapacity', spot.onDemandBaseCapacity, 0),
        onDemandPercentageAboveBaseCapacity: whole(scope, 'spot.onDemandPercentageAboveBaseCapacity', spot.onDemandPercentageAboveBaseCapacity ?? 0, 0, 100),
        spotAllocationStrategy: spot.allocationStrategy ?? SpotAllocationStrategy.PRICE_CAPACITY_OPTIMIZED,
      },
    },
  };
}
