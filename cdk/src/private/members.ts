import { Cluster, ICluster } from 'aws-cdk-lib/aws-ecs';
import { Aspects, CfnResource, Stage } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';
import { CfnAutoScalingGroup } from '../generated';
import { DefaultStrategyOptions } from '../options';
import { known, whole } from './checks';
import { clusterKey } from './clusters';
import { isFargate } from './needs';
import { checkServices, orderNetwork, orderStacks, orderWithinStack } from './ordering';

/** A capacity provider that a construct of this library puts in a cluster. */
export interface Member {
  readonly resource: CfnResource;
  readonly cluster: ICluster;
  readonly provider: string;
  readonly defaultStrategy?: DefaultStrategyOptions;
  /** The bounds of a HostPool. */
  readonly pool?: { readonly min: number; readonly max: number };
}

const byStage = new WeakMap<IConstruct, Member[]>();

function stageMembers(scope: IConstruct): Member[] {
  const stage = Stage.of(scope) ?? scope.node.root;
  const members = byStage.get(stage) ?? [];
  byStage.set(stage, members);
  return members;
}

/** The members of the same cluster, this one included, in the order of their creation. */
function peers(member: Member): Member[] {
  const key = (m: Member) => clusterKey(m.cluster, m.cluster.clusterName);
  return stageMembers(member.resource).filter((other) => key(other) === key(member));
}

/** Tells the cluster of a provider, and arranges for its services to be ordered and checked at synthesis. */
export function join(member: Member): void {
  const { resource, cluster } = member;
  whole(resource, 'defaultStrategy.weight', member.defaultStrategy?.weight, 0, 1000);
  whole(resource, 'defaultStrategy.base', member.defaultStrategy?.base, 0, 100000);
  stageMembers(resource).push(member);
  // Ec2Service asks for this, and aws-cdk-lib has no public way to set it that does not add a native association.
  if (!isFargate(member.provider)) Object.defineProperty(cluster, 'hasEc2Capacity', { value: true, configurable: true });
  Aspects.of(resource).add({ visit: () => orderWithinStack(member, share(member) !== undefined) });
  resource.node.addValidation({
    validate: () => {
      orderStacks(member, share(member) !== undefined);
      if (member.pool) orderNetwork(resource);
      const all = peers(member);
      return all[0] !== member ? [] : [...checkMembers(all), ...checkServices(all, (m) => share(m) !== undefined)];
    },
  });
}

/** The member's entry in the default strategy. Where nobody chooses, the first pool of a cluster of this app has the only one. */
export function share(member: Member): CfnAutoScalingGroup.DefaultStrategyProperty | undefined {
  if (member.defaultStrategy) {
    const { weight = 1, base } = member.defaultStrategy;
    return weight === 0 && !base ? undefined : { weight, base };
  }
  const all = peers(member);
  // An Adoption keeps the entries of addDefaultCapacityProviderStrategy.
  const open = Cluster.isCluster(member.cluster) && member.cluster.defaultCapacityProviderStrategy.length === 0;
  return open && !all.some((other) => other.defaultStrategy && share(other)) && all.find((other) => other.pool && !other.defaultStrategy) === member ? { weight: 1 } : undefined;
}

/** What ECS would refuse of the providers as a list. */
function checkMembers(all: Member[]): string[] {
  const errors: string[] = [];
  const paths = (members: Member[]) => members.map((m) => m.resource.node.scope?.node.path).join(' and ');
  for (const provider of new Set(all.map((m) => m.provider))) {
    const same = all.filter((m) => m.provider === provider);
    if (same.length > 1) errors.push(`${paths(same)} put the same provider in the cluster: keep one`);
  }
  const entries = all.filter((m) => share(m));
  if (new Set(entries.map((m) => isFargate(m.provider))).size > 1 && entries.every((m) => m.pool || known(m.provider))) {
    errors.push(`${paths(entries)} mix Fargate and hosts in the cluster's default strategy: give defaultStrategy to one kind only`);
  }
  const bases = entries.filter((m) => known(m.defaultStrategy?.base) && m.defaultStrategy.base > 0);
  if (bases.length > 1) errors.push(`${paths(bases)} each have a base in the cluster's default strategy: keep one`);
  return errors;
}
