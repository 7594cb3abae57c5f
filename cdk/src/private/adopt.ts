import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Native, NativeGroup } from './native-capacity';
import { needs, Supply } from './needs';
import { networkOf } from './network';
import { retained } from './retain';
import { chain, dependsOn, Json, mapReferences, references, Resources } from './template';

/** How the template names the types. */
export interface Types {
  readonly group: string;
  readonly member: string;
  readonly serviceToken?: Json;
}

/** A new resource, with what it offers its cluster's services. */
interface Adopted extends Supply {
  readonly id: string;
  readonly resource: Json;
  /** The logical ids of the native resources that it stands in for. */
  readonly replaces: (string | undefined)[];
}

/** The template of the second step. CloudFormation cannot change a resource's type, so each gets a new logical id. */
export function adopt(template: Json, native: Native, types: Types): Json {
  const old: Resources = template.Resources ?? {};
  const adopted = [
    ...native.groups.map((group) => adoptGroup(old, group, types)),
    ...native.associations.flatMap((id) => adoptOtherProviders(old, id, native, types)),
  ];
  const gone = new Set([...native.associations, ...adopted.flatMap(({ replaces }) => replaces)]);
  const resources: Resources = Object.fromEntries([
    ...Object.entries(old).filter(([id]) => !gone.has(id)).map(([id, resource]) => [id, native.custom.includes(id) ? retained(resource) : resource]),
    ...adopted.map(({ id, resource }) => [id, resource]),
  ]);
  for (const [id, resource] of Object.entries(resources).filter(([, r]) => r.DependsOn)) {
    const successors = (other: string) => gone.has(other) ? adopted.filter(({ replaces }) => replaces.includes(other)).map((a) => a.id) : [other];
    resources[id] = withDependencies(resource, dependsOn(resource).flatMap(successors).filter((other) => other !== id));
  }
  const result = mapReferences({ ...template, Resources: resources }, (id, attribute) => {
    if (native.associations.includes(id)) return old[id].Properties.Cluster;
    const group = native.groups.find((g) => g.id === id || g.provider === id);
    if (!group) return undefined;
    const name = id === group.provider ? 'CapacityProviderName' : attribute;
    return name ? { 'Fn::GetAtt': [adoptedId(group), name] } : { Ref: adoptedId(group) };
  });
  orderServices(old, result.Resources, adopted);
  for (const id of native.groups.map(adoptedId)) {
    const network = networkOf((other) => result.Resources[other], id, Object.keys(result.Resources));
    result.Resources[id] = withDependencies(result.Resources[id], [...dependsOn(result.Resources[id]), ...network]);
  }
  return result;
}

function adoptedId(group: NativeGroup): string {
  return `${group.id}Adopted`;
}

function withDependencies(resource: Json, ids: string[]): Json {
  return { ...resource, DependsOn: ids.length > 0 ? [...new Set(ids)] : undefined };
}

function ownership(types: Types): Json {
  return { ServiceToken: types.serviceToken, AdoptExisting: true, OnDelete: 'DELETE' };
}

function defaultEntry(association: Json, provider: Json): Json {
  const entry = association.Properties.DefaultCapacityProviderStrategy?.find((item: Json) => isDeepStrictEqual(item.CapacityProvider, provider));
  return entry && { Weight: entry.Weight ?? 0, Base: entry.Base };
}

function adoptGroup(old: Resources, group: NativeGroup, types: Types): Adopted {
  const provider = group.provider && { Ref: group.provider };
  const block = group.provider && group.association && {
    ...providerSettings(old[group.provider].Properties), DefaultStrategy: defaultEntry(old[group.association], provider), ...group.given.CapacityProvider,
  };
  // Where these types have other defaults than the native ones, the template now says what it used to leave out.
  const properties = {
    NewInstancesProtectedFromScaleIn: false, ...old[group.id].Properties, ...group.given, Cluster: group.cluster, CapacityProvider: block, ...ownership(types),
  };
  const resource = withDependencies({ ...old[group.id], Type: types.group, Properties: properties, CreationPolicy: undefined, UpdatePolicy: undefined },
    [group.id, group.provider].flatMap((id) => dependsOn(id && old[id])));
  return { id: adoptedId(group), resource, replaces: [group.id, group.provider, group.association], provider, inDefaultStrategy: Boolean(block?.DefaultStrategy) };
}

function providerSettings({ AutoScalingGroupProvider: settings, Tags }: Json): Json {
  return {
    ManagedScaling: { Status: 'DISABLED', ...settings.ManagedScaling },
    ManagedTerminationProtection: settings.ManagedTerminationProtection ?? 'DISABLED',
    ManagedDraining: settings.ManagedDraining,
    Tags,
  };
}

/** One resource for each provider of an association that is not an adopted group's: Fargate's, and other stacks'. */
function adoptOtherProviders(old: Resources, id: string, native: Native, types: Types): Adopted[] {
  const association = old[id];
  const providers: Json[] = association.Properties.CapacityProviders ?? [];
  return providers.filter((provider) => !native.groups.some((group) => group.provider && group.provider === provider.Ref)).map((provider) => {
    const entry = defaultEntry(association, provider);
    const properties = { Cluster: association.Properties.Cluster, CapacityProvider: provider, DefaultStrategy: entry, ...ownership(types) };
    return {
      id: `${id}Adopted${createHash('sha256').update(JSON.stringify(provider)).digest('hex').slice(0, 8).toUpperCase()}`,
      resource: { ...association, Type: types.member, Properties: properties },
      replaces: [id],
      provider,
      inDefaultStrategy: entry !== undefined,
    };
  });
}

/** Makes services wait for the capacity that they use without referring to it, and nested stacks that are given the cluster. */
function orderServices(old: Resources, resources: Resources, adopted: Adopted[]): void {
  for (const supply of adopted) {
    const cluster = supply.resource.Properties.Cluster;
    const isCluster = (value: Json) => isDeepStrictEqual(value, cluster) || cluster.Ref !== undefined && references(value).includes(cluster.Ref);
    for (const [id, { Type: type, Properties: properties = {} }] of Object.entries(old)) {
      const waits = type === 'AWS::CloudFormation::Stack' ? Object.values(properties.Parameters ?? {}).some(isCluster)
        : type === 'AWS::ECS::Service' && isCluster(properties.Cluster) && needs({
          launchType: properties.LaunchType,
          providers: properties.CapacityProviderStrategy?.map?.((item: Json) => item.CapacityProvider),
        }, supply);
      if (waits && !chain((other) => resources[other], supply.id, id)) resources[id] = withDependencies(resources[id], [...dependsOn(resources[id]), supply.id]);
    }
  }
}
