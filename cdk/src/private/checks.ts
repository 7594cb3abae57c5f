import { Duration, Token } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';

/** Stops synthesis, naming the construct. aws-cdk-lib keeps its own error classes to itself. */
export function fail(scope: IConstruct, message: string): never {
  throw new Error(`[${scope.node.path}] ${message}`);
}

/** Whether a value is given, and does not have to wait for the deployment. */
export function known<T>(value: T | undefined): value is T {
  return value !== undefined && !Token.isUnresolved(value);
}

/** Refuses missing properties, of which only TypeScript's compiler would have told. */
export function required<T extends object>(scope: IConstruct, props: T | undefined, ...names: (keyof T & string)[]): void {
  const missing = names.filter((name) => props?.[name] === undefined);
  if (missing.length > 0) fail(scope, `give ${missing.join(' and ')}`);
}

/** Returns the value, unless it is known not to be a whole number in the range. */
export function whole<T extends number | undefined>(scope: IConstruct, name: string, value: T, min: number, max = Infinity): T {
  if (known<number>(value) && !(Number.isInteger(value) && value >= min && value <= max)) {
    fail(scope, `${name} must be a whole number ${max === Infinity ? `of ${min} or more` : `from ${min} to ${max}`}, got ${value}`);
  }
  return value;
}

/** A timeout in minutes. No operation may last more than 36 hours. */
export function minutes(scope: IConstruct, name: string, timeout: Duration | undefined): number | undefined {
  return whole(scope, `${name}, in minutes,`, timeout?.toMinutes({ integral: false }), 1, 36 * 60);
}

export function seconds(scope: IConstruct, name: string, time: Duration | undefined, max?: number): number | undefined {
  return whole(scope, `${name}, in seconds,`, time?.toSeconds({ integral: false }), 0, max);
}

export function checkBounds(scope: IConstruct, min: number, max: number): void {
  whole(scope, 'minCapacity', min, 0);
  whole(scope, 'maxCapacity', max, 0);
  if (known(min) && known(max) && min > max) fail(scope, `minCapacity (${min}) is above maxCapacity (${max}): raise maxCapacity`);
}
