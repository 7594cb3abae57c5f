// Writes src/generated/ from schemas/. With --check it writes nothing, and fails if a file is stale.
const fs = require('node:fs');
const path = require('node:path');
const { TypeGenerator } = require('json2jsii');

const schemas = path.join(__dirname, '../../schemas');
const generated = path.join(__dirname, '../src/generated');
const banner = '// Generated from schemas/ by make cdk-classes. DO NOT EDIT.\n';

/** A property's name as aws-cdk-lib would spell it: TargetGroupARNs gives targetGroupArns. */
function camel(name) {
  return name.replace(/ARN/g, 'Arn').replace(/GB$/, 'Gb')
    .replace(/^[A-Z]+(?=[A-Z][a-z])|^[A-Z]/, (start) => start.toLowerCase());
}

/** Renames the members of an object's schema, and notes in names what the template calls each. */
function renamed(schema, names) {
  if (!schema.properties) return schema;
  const properties = {};
  for (const [name, property] of Object.entries(schema.properties)) {
    if ((names[camel(name)] ??= name) !== name) throw new Error(`${name} and ${names[camel(name)]} are one name in TypeScript`);
    properties[camel(name)] = property;
  }
  return { ...schema, properties, required: schema.required?.map(camel) };
}

/** json2jsii's interfaces, widened so that a token may stand for a boolean, an object or a list of objects. */
function interfaces(className, props, definitions) {
  const generator = new TypeGenerator({ definitions, toJson: false, renderTypeName: (name) => `${name}Property` });
  generator.emitType(`${className}Props`, props);
  const text = generator.render()
    .replace(/^(?: *\*\n)? *\* @schema .*\n/gm, '')
    .replace(/^ *\/\*\*\n *\*\/\n/gm, '')
    .replace(/: (\w+Property(?:\[\])?);/g, `: ${className}.$1 | cdk.IResolvable;`)
    .replace(/: boolean;/g, ': boolean | cdk.IResolvable;');
  const end = text.indexOf('\n}\n') + 3;
  return { top: text.slice(0, end), nested: text.slice(end).trim().replace(/^(?=.)/gm, '  ') };
}

function attribute([name, { type, description }]) {
  const [declared, value] = type === 'array'
    ? ['string[]', `cdk.Token.asList(this.getAtt('${name}', cdk.ResolutionTypeHint.STRING_LIST))`]
    : ['string', `cdk.Token.asString(this.getAtt('${name}', cdk.ResolutionTypeHint.STRING))`];
  return `  /** ${description} */\n  public readonly attr${name.replace(/ARN/g, 'Arn')}: ${declared} = ${value};\n`;
}

function source(schema) {
  const type = schema.typeName.split('::').pop();
  const names = {};
  const [attributes, inputs] = [true, false].map((wanted) => Object.entries(schema.properties)
    .filter(([name]) => (schema.readOnlyProperties ?? []).includes(`/properties/${name}`) === wanted));
  const props = renamed({
    description: `Properties for a \`Cfn${type}\`.`, properties: Object.fromEntries(inputs), required: schema.required,
  }, names);
  const definitions = Object.fromEntries(Object.entries(schema.definitions).map(([name, d]) => [name, renamed(d, names)]));
  const { top, nested } = interfaces(`Cfn${type}`, props, definitions);
  const members = Object.keys(props.properties);
  const tagType = type === 'AutoScalingGroup' ? 'AUTOSCALING_GROUP' : 'STANDARD';
  const tagged = members.includes('tags');
  const plain = members.filter((name) => name !== 'tags');
  const fields = plain.map((name) =>
    `  /** ${props.properties[name].description} */\n  public ${top.match(new RegExp(`readonly (${name}\\??: .*)`))[1]}\n`);
  const text = `${banner}import * as cdk from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { initialize, render } from '../private/low-level';
import { typeName } from '../private/namespace';
import { SHAPES } from './shapes';

${top}
/** ${schema.description} */
export class Cfn${type} extends cdk.CfnResource${tagged ? ' implements cdk.ITaggableV2' : ''} {
${[...attributes.map(attribute), ...fields].join('\n')}${tagged ? `
  /** Holds the tags of the properties and of \`Tags.of\`. */
  public readonly cdkTagManager: cdk.TagManager;
` : ''}
  constructor(scope: Construct, id: string, props: Cfn${type}Props) {
    super(scope, id, { type: typeName(scope, '${type}') });
    initialize(this, props, SHAPES.${type});
${plain.map((name) => `    this.${name} = props.${name};`).join('\n')}${tagged ? `
    this.cdkTagManager = new cdk.TagManager(cdk.TagType.${tagType}, this.cfnResourceType, props.tags);` : ''}
  }

  protected get cfnProperties(): { [key: string]: any } {
    return {
${plain.map((name) => `      ${name}: this.${name},`).join('\n')}${tagged ? `
      tags: this.cdkTagManager.renderTags(),` : ''}
    };
  }

  protected renderProperties(props: { [key: string]: any }): { [key: string]: any } {
    return render(this, props, SHAPES.${type});
  }
}

export namespace Cfn${type} {
${nested}
}
`;
  return { type, names, members, required: props.required, text };
}

function files() {
  const types = fs.readdirSync(schemas).filter((name) => name.endsWith('.json')).sort()
    .map((name) => source(JSON.parse(fs.readFileSync(path.join(schemas, name), 'utf8'))));
  const file = (type) => `cfn${type.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const shapes = Object.fromEntries(types.map(({ type, members, required, names }) => [type, { members, required, names }]));
  return {
    ...Object.fromEntries(types.map(({ type, text }) => [`${file(type)}.ts`, text])),
    'index.ts': banner + types.map(({ type }) => `export * from './${file(type)}';\n`).join(''),
    'shapes.ts': `${banner}export const SHAPES = ${JSON.stringify(shapes, null, 2)};\n`,
  };
}

const wanted = files();
if (process.argv.includes('--check')) {
  const stale = [...new Set([...Object.keys(wanted), ...fs.readdirSync(generated)])].filter((name) =>
    !fs.existsSync(path.join(generated, name)) || fs.readFileSync(path.join(generated, name), 'utf8') !== wanted[name]);
  if (stale.length > 0) {
    console.error(`cdk/src/generated does not match schemas/ (${stale.join(', ')}): run make cdk-classes`);
    process.exitCode = 1;
  }
} else {
  fs.rmSync(generated, { recursive: true, force: true });
  fs.mkdirSync(generated);
  for (const [name, text] of Object.entries(wanted)) fs.writeFileSync(path.join(generated, name), text);
}
