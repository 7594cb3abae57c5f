import { Stack } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { SHAPES } from './generated/shapes';
import { HostLifecycleOptions } from './options';
import { adopt } from './private/adopt';
import { fail, required } from './private/checks';
import { evacuation, lifecycle } from './private/lifecycle';
import { render } from './private/low-level';
import { serviceToken, typeName } from './private/namespace';
import { adoptedStacks } from './private/native-associations';
import { findNative } from './private/native-capacity';
import { retain } from './private/retain';
import { Json } from './private/template';

/** The two deployments of an adoption. */
export enum AdoptionStep {
  /** The first: CloudFormation is told to keep the native resources, and the groups get the tag that opens them to the types. */
  RETAIN = 'RETAIN',
  /** The second, and every later one: these types stand in the template in place of the native ones. */
  ADOPT = 'ADOPT',
}

/** A deployed `AutoScalingGroup` of aws-cdk-lib. */
export interface AdoptedGroup extends HostLifecycleOptions {
  /** The logical id of its `AWS::AutoScaling::AutoScalingGroup`. */
  readonly logicalId: string;

  /** The name that it has in AWS, which is that resource's physical id. */
  readonly autoScalingGroupName: string;
}

/** Properties for an `Adoption`. */
export interface AdoptionProps {
  /** Deploy `RETAIN` first, and then `ADOPT`. */
  readonly step: AdoptionStep;

  /** The groups to take over, among them every one of the stack whose provider is in a cluster. `ecscap migrate` prints the list. */
  readonly groups: AdoptedGroup[];
}

/**
 * Moves a stack's groups, their providers and its clusters' associations to these types, with no host or task touched.
 *
 * The stack's own constructs stay as they are, and go on describing the hosts. So their role, instance profile, security
 * group and launch template keep their logical ids and their content. This construct must stay in the app too.
 */
export class Adoption extends Construct {
  constructor(scope: Construct, id: string, props: AdoptionProps) {
    super(scope, id);
    required(this, props, 'step', 'groups');
    if (!Object.values(AdoptionStep).includes(props.step)) fail(this, 'step must be AdoptionStep.RETAIN or AdoptionStep.ADOPT');
    const stack = Stack.of(this);
    if (stack.node.findAll().some((other) => other !== this && other instanceof Adoption && Stack.of(other) === stack)) {
      fail(this, 'the stack has an Adoption already: list all of its groups in that one');
    }
    for (const group of props.groups) required(this, group, 'logicalId', 'autoScalingGroupName');
    const settings = props.groups.map((group) => ({
      ...lifecycle(this, group), autoScalingGroupName: group.autoScalingGroupName, capacityProvider: { evacuation: evacuation(this, group.evacuation) },
    }));
    const types = { group: typeName(this, 'AutoScalingGroup'), member: typeName(this, 'ClusterCapacityProvider') };
    if (props.step === AdoptionStep.ADOPT) adoptedStacks.add(stack);

    // The names of exports and of nested stacks' parameters come from logical ids, and an export that is in use cannot be
    // renamed. So the finished template is rewritten, for which aws-cdk-lib has no public hook.
    const internals = stack as unknown as { _toCloudFormation(): Json };
    const original = internals._toCloudFormation.bind(stack);
    internals._toCloudFormation = () => {
      const template = original();
      const given = new Map(props.groups.map(({ logicalId }, i) => [logicalId, render(this, stack.resolve(settings[i]), SHAPES.AutoScalingGroup)]));
      const native = findNative(this, template.Resources ?? {}, given);
      return props.step === AdoptionStep.RETAIN ? retain(template, native) : adopt(template, native, { ...types, serviceToken: stack.resolve(serviceToken(this)) });
    };
  }
}
