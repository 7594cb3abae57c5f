import { CfnResource } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';
import { fail, required } from './checks';
import { serviceToken } from './namespace';
import { refuseNativeAssociations } from './native-associations';
import { isIntrinsic, Json } from './template';

/** What the generator has read from a type's schema. */
export interface Shape {
  readonly members: string[];
  readonly required: string[];
  /** The template's name for each property, at any depth. */
  readonly names: Record<string, string>;
}

/** The part of a constructor that the generated classes share. */
export function initialize(resource: CfnResource, props: Json, shape: Shape): void {
  required<Record<string, unknown>>(resource, props, ...shape.required);
  for (const name of Object.keys(props).filter((key) => !shape.members.includes(key))) {
    fail(resource, `${name} is not a property of this type, which has ${shape.members.join(', ')}`);
  }
  const token = serviceToken(resource);
  if (token !== undefined) resource.addPropertyOverride('ServiceToken', token);
  // The two types that put a provider in a cluster have a property of this name.
  if (shape.members.includes('capacityProvider')) refuseNativeAssociations(resource);
}

/** Gives resolved properties the names that they have in a template. */
export function render(scope: IConstruct, value: Json, shape: Shape): Json {
  if (Array.isArray(value)) return value.map((item) => render(scope, item, shape));
  if (typeof value !== 'object' || value === null || isIntrinsic(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => {
    if (!Object.keys(shape.names).includes(name)) fail(scope, `${name} is not a property of this type: check its spelling`);
    return [shape.names[name], render(scope, member, shape)];
  }));
}
