import { Connections, ISecurityGroup, IVpc, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { Cluster, Ec2Service, ICluster, NetworkMode } from 'aws-cdk-lib/aws-ecs';
import { Stack } from 'aws-cdk-lib/core';
import { clusterKey, deployedWith } from './clusters';

/**
 * Returns the security group through which the cluster's services reach a pool's hosts, and tells the cluster and its
 * services of it. Where it can, all pools share one in the cluster's stack: then the services' rules, in whichever stack, hold for a
 * new pool from its first task and for a removed one until its last.
 */
export function exposeHosts(cluster: ICluster, vpc: IVpc, own: ISecurityGroup): ISecurityGroup {
  const group = Cluster.isCluster(cluster) && vpc === cluster.vpc ? sharedGroup(cluster) : own;
  const connections = supply(cluster, 'connections', () => new Connections());
  if (!connections.securityGroups.includes(group)) connections.addSecurityGroup(group);
  // Ec2Service copies the cluster's groups when it is made, so those that came first are told here.
  const key = clusterKey(cluster, cluster.clusterName);
  for (const service of deployedWith(cluster)) {
    if (service instanceof Ec2Service && service.taskDefinition.networkMode !== NetworkMode.AWS_VPC &&
      clusterKey(service.cluster, service.cluster.clusterName) === key) {
      addTo(service, group);
    }
  }
  return group;
}

/** Returns a property of the cluster, after adding it to one from fromClusterArn, whose getters throw. */
export function supply<K extends 'connections' | 'vpc'>(cluster: ICluster, name: K, make: () => ICluster[K]): ICluster[K] {
  try {
    return cluster[name];
  } catch {
    return Object.defineProperty(cluster, name, { value: make() })[name];
  }
}

/** It is beside the cluster: inside, its rules would make a cycle of a load balancer's addDependency(cluster). */
function sharedGroup(cluster: Cluster): ISecurityGroup {
  const scope = cluster.node.scope ?? cluster;
  const id = `${cluster.node.id}HostPoolsSecurityGroup`;
  return scope.node.tryFindChild(id) as SecurityGroup | undefined ?? new SecurityGroup(scope, id, { vpc: cluster.vpc, allowAllOutbound: false });
}

function addTo(service: Ec2Service, group: ISecurityGroup): void {
  if (service.connections.securityGroups.some((other) => other.securityGroupId === group.securityGroupId)) return;
  // An imported copy keeps the rules in the service's stack.
  service.connections.addSecurityGroup(Stack.of(service) === Stack.of(group) ? group : SecurityGroup.fromSecurityGroupId(
    service, `HostSecurityGroup${group.node.addr}`, group.securityGroupId, { allowAllOutbound: group.allowAllOutbound }));
}
