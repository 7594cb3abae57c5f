// eslint-disable-next-line @typescript-eslint/no-explicit-any -- A template has no fixed shape.
export type Json = any;

/** The Resources section of a resolved template. */
export type Resources = Record<string, Json>;

const PLACEHOLDER = /\$\{([A-Za-z0-9]+)(\.[^}]*)?\}/g;

export function isIntrinsic(value: object): boolean {
  const keys = Object.keys(value);
  return keys.length === 1 && (keys[0] === 'Ref' || keys[0].startsWith('Fn::'));
}

/** Returns a copy in which each Ref and GetAtt, inside Fn::Sub too, is what the function makes of it, if anything. */
export function mapReferences(value: Json, replace: (id: string, attribute?: string) => Json): Json {
  if (Array.isArray(value)) return value.map((item) => mapReferences(item, replace));
  if (typeof value !== 'object' || value === null) return value;
  if (typeof value.Ref === 'string') return replace(value.Ref) ?? value;
  if (value['Fn::GetAtt']) {
    const [id, attribute] = typeof value['Fn::GetAtt'] === 'string' ? value['Fn::GetAtt'].split(/\.(.*)/) : value['Fn::GetAtt'];
    return replace(id, attribute) ?? value;
  }
  if (value['Fn::Sub']) return mapSub(value['Fn::Sub'], replace);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, mapReferences(member, replace)]));
}

function mapSub(sub: Json, replace: (id: string, attribute?: string) => Json): Json {
  const [text, given = {}] = [sub].flat();
  const variables = Object.fromEntries(Object.entries(given).map(([name, value]) => [name, mapReferences(value, replace)]));
  const rewritten = typeof text !== 'string' ? text : text.replace(PLACEHOLDER, (placeholder, id: string, attribute?: string) => {
    const replacement = Object.keys(given).includes(id) ? undefined : replace(id, attribute?.slice(1));
    if (replacement === undefined) return placeholder;
    const name = `${id}${attribute?.replace(/\W/g, '') ?? ''}Value`;
    variables[name] = replacement;
    return `\${${name}}`;
  });
  return { 'Fn::Sub': Object.keys(variables).length > 0 ? [rewritten, variables] : rewritten };
}

/** The logical ids that a value refers to. */
export function references(value: Json): string[] {
  const ids = new Set<string>();
  mapReferences(value, (id) => void ids.add(id));
  return [...ids];
}

export function dependsOn(resource: Json): string[] {
  return [resource?.DependsOn ?? []].flat();
}

/** The chain of logical ids by which one resource waits for another, if it does. */
export function chain(find: (id: string) => Json, from: string, to: string, seen = new Set<string>()): string[] | undefined {
  const resource = find(from);
  for (const next of [...dependsOn(resource), ...references(resource)]) {
    if (next === to) return [from, to];
    if (seen.has(next)) continue;
    const rest = chain(find, next, to, seen.add(next));
    if (rest) return [from, ...rest];
  }
  return undefined;
}
