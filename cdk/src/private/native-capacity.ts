import { IConstruct } from 'constructs';
import { SHAPES } from '../generated/shapes';
import { fail } from './checks';
import { isIntrinsic, Json, references, Resources } from './template';

const GROUP = 'AWS::AutoScaling::AutoScalingGroup';
const PROVIDER = 'AWS::ECS::CapacityProvider';
const ASSOCIATION = 'AWS::ECS::ClusterCapacityProviderAssociations';
const CLUSTER = 'AWS::ECS::Cluster';

/** A native group to take over. Resources are given by their logical ids. */
export interface NativeGroup {
  readonly id: string;
  /** The properties that the Adoption adds, its name among them. */
  readonly given: Json;
  readonly cluster: Json;
  readonly provider?: string;
  readonly association?: string;
}

/** What an adoption takes over in one template. */
export interface Native {
  readonly groups: NativeGroup[];
  readonly associations: string[];
  /** Custom resources that refer to one of the groups, as those do that force its deletion. */
  readonly custom: string[];
}

/** Finds it, and refuses what could not be taken over. Both steps ask, so that the first is not deployed in vain. */
export function findNative(scope: IConstruct, resources: Resources, given: Map<string, Json>): Native {
  const ofType = (type: string) => Object.keys(resources).filter((id) => resources[id].Type === type);
  const associations = ofType(ASSOCIATION);
  for (const id of ofType(CLUSTER).filter((cluster) => resources[cluster].Properties?.CapacityProviders)) {
    fail(scope, `the cluster ${id} lists CapacityProviders itself, and cannot stop without dropping them: retain it, remove it, and import it without them`);
  }
  for (const id of associations) {
    const { CapacityProviders: providers = [], DefaultCapacityProviderStrategy: strategy = [] } = resources[id].Properties;
    if (!Array.isArray(providers) || !Array.isArray(strategy) || strategy.some(isIntrinsic) || providers.some((p) => p['Fn::If'])) {
      fail(scope, `a function gives the providers or the default strategy of ${id}: write them out`);
    }
  }
  for (const id of [...given.keys()].filter((key) => !ofType(GROUP).includes(key))) {
    fail(scope, `the stack has no group with the logical id ${id}. It has: ${ofType(GROUP).join(', ') || 'none'}`);
  }
  const groups = ofType(GROUP).flatMap((id): NativeGroup[] => {
    const provider = ofType(PROVIDER).find((p) => references(resources[p].Properties?.AutoScalingGroupProvider?.AutoScalingGroupArn).includes(id));
    const holders = associations.filter((a) => provider && references(resources[a].Properties.CapacityProviders).includes(provider));
    if (!given.has(id)) {
      return holders.length === 0 ? [] : fail(scope, `a cluster's providers move together, so add { logicalId: '${id}', autoScalingGroupName } to groups. ` +
        `ecscap migrate prints its name, and so does aws cloudformation describe-stack-resource --logical-resource-id ${id}`);
    }
    if (provider && holders.length !== 1) fail(scope, `the provider of ${id} must be in one cluster, by an association in this stack: take it out of groups`);
    checkGroup(scope, id, resources[id], given.get(id).AutoScalingGroupName);
    const [association] = holders;
    return [{ id, given: given.get(id), provider, association, cluster: provider ? resources[association].Properties.Cluster : joinedCluster(scope, id, resources) }];
  });
  const custom = Object.keys(resources).filter((id) => /^Custom::|^AWS::CloudFormation::CustomResource$/.test(resources[id].Type) &&
    groups.some((group) => mentions(resources[id].Properties, group)));
  return { groups, associations, custom };
}

function mentions(properties: Json, group: NativeGroup): boolean {
  return references(properties).includes(group.id) || JSON.stringify(properties ?? {}).includes(group.given.AutoScalingGroupName);
}

/** The cluster of a group from addCapacity, which has no provider: the one that its user data refers to. */
function joinedCluster(scope: IConstruct, id: string, resources: Resources): Json {
  const userData = references(resources[id].Properties).map((other) => resources[other]?.Properties)
    .map((launch) => launch?.UserData ?? launch?.LaunchTemplateData?.UserData);
  const clusters = references(userData).filter((other) => resources[other]?.Type === CLUSTER);
  return clusters.length === 1 ? { Ref: clusters[0] }
    : fail(scope, `${id} has no provider, and its user data does not refer to one cluster of this stack: take it out of groups`);
}

function checkGroup(scope: IConstruct, id: string, group: Json, name: Json): void {
  const declared = group.Properties.AutoScalingGroupName;
  if (name === '' || typeof declared === 'string' && declared !== name) {
    fail(scope, `the autoScalingGroupName of ${id} must be the name that the group has in AWS${declared ? `, which its construct gives as ${JSON.stringify(declared)}` : ''}`);
  }
  if (group.Metadata?.['AWS::CloudFormation::Init']) {
    fail(scope, `new hosts of ${id} read their init from that logical id, which the adoption removes: first move the init into the user data`);
  }
  const names = new Set(Object.values(SHAPES.AutoScalingGroup.names));
  const visit = (value: Json): void => {
    if (typeof value !== 'object' || value === null || isIntrinsic(value)) return;
    for (const [key, member] of Object.entries(value)) {
      if (!Array.isArray(value) && !names.has(key)) fail(scope, `${id} has ${key}, which these types do not take: first deploy the group without it`);
      if (key === 'Version' && (member === '$Latest' || member === '$Default')) {
        fail(scope, `${id} names the launch template version ${member}, of which CloudFormation sees no change: give it a number`);
      }
      visit(member);
    }
  };
  visit(group.Properties);
}
