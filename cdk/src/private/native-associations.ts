import { CfnCluster, CfnClusterCapacityProviderAssociations } from 'aws-cdk-lib/aws-ecs';
import { CfnResource, Stack } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';
import { clusterKey, deployedWith } from './clusters';

/** Stacks whose native associations an Adoption takes out of the template. */
export const adoptedStacks = new WeakSet<Stack>();

/** The cluster whose whole list of providers a construct writes, if it does. */
function overwrittenBy(construct: IConstruct): string | undefined {
  if (construct instanceof CfnClusterCapacityProviderAssociations) {
    return adoptedStacks.has(construct.stack) ? undefined : construct.cluster;
  }
  return construct instanceof CfnCluster && construct.capacityProviders !== undefined ? construct.ref : undefined;
}

/** Fails synthesis if a native resource would drop the provider that this one puts in its cluster. */
export function refuseNativeAssociations(resource: CfnResource & { cluster?: string; capacityProvider?: unknown }): void {
  // An aspect adds the L2 cluster's association, so only a validation is sure to see it.
  resource.node.addValidation({
    validate: () => {
      if (resource.cluster === undefined || resource.capacityProvider === undefined) return [];
      const key = clusterKey(resource, resource.cluster);
      return deployedWith(resource).filter((other) => {
        const cluster = overwrittenBy(other);
        return cluster !== undefined && clusterKey(other, cluster) === key;
      }).map((other) => `${other.node.path} writes the cluster's whole list of capacity providers, and would drop this one. ` +
        'Use ClusterCapacityProvider in place of enableFargateCapacityProviders and capacityProviders, HostPool in place of ' +
        'addAsgCapacityProvider, and their defaultStrategy in place of addDefaultCapacityProviderStrategy. ' +
        'If it is already deployed, take it over with an Adoption first');
    },
  });
}
