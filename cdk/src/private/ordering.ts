import { CfnService, Cluster } from 'aws-cdk-lib/aws-ecs';
import { Annotations, CfnResource, Stack } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';
import { CfnServiceCapacityProviderStrategy } from '../generated';
import { known } from './checks';
import { clusterKey, deployedWith } from './clusters';
import type { Member } from './members';
import { needs, Placement } from './needs';
import { NETWORK_TYPES, networkOf } from './network';
import { chain, Json } from './template';

type Service = CfnService | CfnServiceCapacityProviderStrategy;

function servicesOf({ cluster, resource }: Member): Service[] {
  const key = clusterKey(cluster, cluster.clusterName);
  return deployedWith(resource).filter((other): other is Service =>
    (other instanceof CfnService || other instanceof CfnServiceCapacityProviderStrategy) &&
    other.cluster !== undefined && clusterKey(other, other.cluster) === key);
}

function placement(service: Service): Placement {
  const strategy = service.capacityProviderStrategy;
  const items: Json = Array.isArray(strategy) ? strategy : service.stack.resolve(strategy);
  return {
    launchType: service instanceof CfnService ? service.launchType : undefined,
    providers: Array.isArray(items) && items.length > 0 ? items.map((item) => item.capacityProvider) : undefined,
  };
}

function needing(member: Member, inDefaultStrategy: boolean): Service[] {
  return servicesOf(member).filter((service) => needs(placement(service), { provider: member.provider, inDefaultStrategy }));
}

/** The stacks around a construct, outermost first. */
function stacksOf(construct: IConstruct): Stack[] {
  const stack = Stack.of(construct);
  return stack.nestedStackParent ? [...stacksOf(stack.nestedStackParent), stack] : [stack];
}

function follows(stack: Stack, other: Stack): boolean {
  return stack.dependencies.some((dependency) => dependency === other || follows(dependency, other));
}

/** Whether the service's stack has to be there before the member's, so that the service cannot wait for it. */
function comesFirst(service: Service, member: Member): boolean {
  const [own, theirs] = [stacksOf(service), stacksOf(member.resource)];
  if (own[0] !== theirs[0]) return follows(theirs[0], own[0]);
  const apart = own.find((stack) => !theirs.includes(stack));
  return apart !== undefined && Cluster.isCluster(member.cluster) && stacksOf(member.cluster).includes(apart);
}

/** Makes the services under the member's root stack wait for it. It runs as an aspect, before nested stacks are hashed. */
export function orderWithinStack(member: Member, inDefaultStrategy: boolean): void {
  for (const service of needing(member, inDefaultStrategy)) {
    if (stacksOf(service)[0] === stacksOf(member.resource)[0] && !comesFirst(service, member)) service.addResourceDependency(member.resource);
  }
}

/** Makes other stacks with services wait for the member's. It runs as a validation, when references have ordered the stacks. */
export function orderStacks(member: Member, inDefaultStrategy: boolean): void {
  const [root] = stacksOf(member.resource);
  for (const service of needing(member, inDefaultStrategy)) {
    const [other] = stacksOf(service);
    if (other !== root && !comesFirst(service, member)) other.addStackDependency(root, `${service.node.path} runs on ${member.resource.node.path}`);
  }
}

/** Makes a pool's group wait for its hosts' network. It runs as a validation, when every rule and dependency is there. */
export function orderNetwork(group: CfnResource): void {
  const { resources, find } = templateOf(group.stack);
  const candidates = [...resources].filter(([, resource]) => NETWORK_TYPES.includes(resource.cfnResourceType)).map(([id]) => id);
  const needed = networkOf(find, idOf(group), candidates);
  for (const [id, resource] of resources) if (needed.includes(id)) group.addResourceDependency(resource);
}

function idOf(resource: CfnResource): string {
  return resource.stack.resolve(resource.logicalId);
}

/** A stack's resources by logical id, and a function that gives one as the template will. */
function templateOf(stack: Stack): { resources: Map<string, CfnResource>; find: (id: string) => Json } {
  const resources = new Map(stack.node.findAll().filter(CfnResource.isCfnResource).filter((r) => r.stack === stack).map((r) => [idOf(r), r]));
  return { resources, find: (id) => stack.resolve(resources.get(id)?._toCloudFormation())?.Resources?.[id] };
}

/** Finds the services of one cluster that could never start. */
export function checkServices(all: Member[], inDefaultStrategy: (member: Member) => boolean): string[] {
  const { cluster } = all[0];
  // The cluster's own getter, which join has hidden, tells of capacity from aws-cdk-lib.
  const otherHosts = !Cluster.isCluster(cluster) || Reflect.get(Cluster.prototype, 'hasEc2Capacity', cluster);
  return servicesOf(all[0]).flatMap((service) => {
    const where = placement(service);
    const needed = all.filter((member) => needs(where, { provider: member.provider, inDefaultStrategy: inDefaultStrategy(member) }));
    const cycles = needed.flatMap((member) => cycle(service, member));
    const idle = service instanceof CfnService && (service.schedulingStrategy === 'DAEMON' || service.desiredCount === 0);
    if (cycles.length > 0 || needed.length === 0 || idle || otherHosts && !where.providers) return cycles;
    const earlier = needed.filter((member) => !comesFirst(service, member));
    if (earlier.length === 0) {
      return [`${service.node.path} runs on ${needed[0].resource.node.path}, whose stack is deployed after its own: move the service to that stack, or to a later one`];
    }
    return where.launchType === 'EC2' && !where.providers ? checkLaunchType(service, earlier) : [];
  });
}

function checkLaunchType(service: Service, members: Member[]): string[] {
  const fix = 'Give it capacityProviderStrategies: [{ capacityProvider: pool.capacityProviderName, weight: 1 }]';
  if (members.every(({ pool }) => pool?.min === 0)) {
    return [`${service.node.path} has the launch type EC2, for which ECS launches no hosts, and its pool starts with none. ${fix}, or raise minCapacity`];
  }
  if (members.some(({ pool }) => pool && known(pool.min) && known(pool.max) && pool.max > pool.min)) {
    Annotations.of(service).addWarningV2('cdk-ecs-capacity:launchType', `ECS adds no hosts for a service with the launch type EC2. ${fix}`);
  }
  return [];
}

/** CloudFormation's own message for a circular dependency names every resource that it holds up, and not the cause. */
function cycle(service: Service, member: Member): string[] {
  const { stack } = service;
  if (stack !== member.resource.stack) return [];
  const { resources, find } = templateOf(stack);
  const found = chain(find, idOf(member.resource), idOf(service));
  return !found ? [] : [`${service.node.path} must wait for its capacity, which refers to it (${found.map((id) => resources.get(id)?.node.path).join(' -> ')}): ` +
    'give the service a serviceName, and use that text in place of the reference'];
}
