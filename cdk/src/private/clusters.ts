import { CfnCluster } from 'aws-cdk-lib/aws-ecs';
import { Reference, Stack, Stage, Tokenization } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';
import { known } from './checks';

/** The construct that a value is a Ref or GetAtt of. */
export function referent(value: string): IConstruct | undefined {
  const fragments = Tokenization.reverseString(value);
  return fragments.length === 1 && fragments.firstToken && Reference.isReference(fragments.firstToken) ? fragments.firstToken.target : undefined;
}

/** Text that is equal for two names or ARNs of one cluster, however the app came by them. */
export function clusterKey(scope: IConstruct, nameOrArn: string): string {
  const target = referent(nameOrArn);
  if (target) {
    return target instanceof CfnCluster && known(target.clusterName) ? clusterKey(target, target.clusterName) : target.node.path;
  }
  const stack = Stack.of(scope);
  const name: unknown = stack.resolve(nameOrArn.split(':cluster/').pop());
  return `${stack.environment} ${JSON.stringify(name)}`;
}

/** The constructs that are deployed together with this one: its stage's, or the app's. */
export function deployedWith(scope: IConstruct): IConstruct[] {
  const stage = Stage.of(scope);
  return (stage ?? scope.node.root).node.findAll().filter((other) => Stage.of(other) === stage);
}
