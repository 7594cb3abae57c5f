import { Fn } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';
import { fail } from './checks';

const CONTEXT_KEY = 'cdk-ecs-capacity:namespace';

/** CloudFormation keeps these for itself. */
const RESERVED = /^(Alexa|AMZN|Amazon|AWS|Custom|Dev)$/i;

function namespace(scope: IConstruct): string {
  const value: unknown = scope.node.tryGetContext(CONTEXT_KEY) ?? 'Org';
  if (typeof value === 'string' && value.toLowerCase() === 'custom') return 'Custom';
  if (typeof value !== 'string' || !/^[A-Za-z0-9]{2,64}$/.test(value) || RESERVED.test(value)) {
    fail(scope, `the context value ${CONTEXT_KEY} is ${JSON.stringify(value)}: set it to the ORG of make submit or the --org of ecscap install, such as "Acme", or to "Custom"`);
  }
  return value;
}

/** The full name of one of the five types. */
export function typeName(scope: IConstruct, type: string): string {
  return namespace(scope) === 'Custom' ? `Custom::${type}` : `${namespace(scope)}::ECS::${type}`;
}

/** The ServiceToken of a custom resource, or nothing for a registry type. */
export function serviceToken(scope: IConstruct): string | undefined {
  return namespace(scope) === 'Custom' ? Fn.importValue('ecs-capacity-service-token') : undefined;
}
