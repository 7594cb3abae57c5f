// What the tests share. They load the compiled library, and need ECSCAP to name that program.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { after } = require('node:test');

// The CDK's own check of templates takes seconds to start, and knows nothing of these types.
process.env.CDK_VALIDATION = 'false';
const cdk = require('aws-cdk-lib');
const lib = require('..');

const { aws_ec2: ec2, aws_ecs: ecs } = cdk;
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'cdk-ecs-capacity-'));
after(() => fs.rmSync(scratch, { recursive: true }));

function folder() {
  return fs.mkdtempSync(path.join(scratch, 'out-'));
}

/** Synthesises an app whose stack Web has a VPC and a cluster, and whatever build adds. */
function synth(build, context = require('aws-cdk-lib/recommended-feature-flags.json')) {
  const app = new cdk.App({ outdir: folder(), context: { ...context, '@aws-cdk/core:annotationsInValidationReport': false } });
  const stack = new cdk.Stack(app, 'Web');
  const vpc = new ec2.Vpc(stack, 'Vpc', { maxAzs: 2, natGateways: 1 });
  build({ app, stack, vpc, cluster: new ecs.Cluster(stack, 'Cluster', { vpc }) });
  return app.synth();
}

function hosts(type = 'm6i.large') {
  return { instanceType: new ec2.InstanceType(type), machineImage: ecs.EcsOptimizedImage.amazonLinux2023(), minCapacity: 2, maxCapacity: 10 };
}

function pool(scope, cluster, props = {}, id = 'Pool') {
  return new lib.HostPool(scope, id, { cluster, ...hosts(), ...props });
}

function task(scope, id, Definition = ecs.Ec2TaskDefinition) {
  const definition = new Definition(scope, `${id}Task`);
  definition.addContainer('web', { image: ecs.ContainerImage.fromRegistry('nginx'), cpu: 256, memoryLimitMiB: 512, portMappings: [{ containerPort: 80 }] });
  return definition;
}

/** A service of four tasks on the named provider, or with the launch type EC2. */
function service(scope, cluster, provider, id = 'Service', props = {}) {
  return new ecs.Ec2Service(scope, id, {
    cluster, taskDefinition: task(scope, id), desiredCount: 4, minHealthyPercent: 100,
    capacityProviderStrategies: provider && [{ capacityProvider: provider, weight: 1 }], ...props,
  });
}

function resources(assembly, stack = 'Web') {
  return assembly.getStackByName(stack).template.Resources;
}

function ofType(assembly, type, stack) {
  return Object.values(resources(assembly, stack)).filter((resource) => resource.Type === type);
}

/** Runs a program that must succeed, and returns its output. */
function run(program, args, options = {}) {
  const result = spawnSync(program, args, { encoding: 'utf8', ...options });
  assert.equal(result.status, 0, `${program} ${args.join(' ')}: ${result.error ?? ''}\n${result.stdout}${result.stderr}`);
  return result.stdout;
}

/** Plays assemblies with ecscap try, and returns its operations once all have succeeded without harm. */
function rehearse(assemblies, ...flags) {
  const { operations } = JSON.parse(run(process.env.ECSCAP, ['try', '--json', ...assemblies.map((a) => a.directory ?? a), ...flags]));
  for (const operation of operations) {
    assert.equal(operation.status, `${operation.action.toUpperCase()}_COMPLETE`);
    assert.deepEqual([operation.harm, operation.tasks.killed], [[], 0]);
  }
  assert.deepEqual([operations.at(-1).hosts.now, operations.at(-1).tasks.now], [0, 0]);
  return operations;
}

/** The code blocks of one language in Markdown. */
function blocks(markdown, language) {
  return [...markdown.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, 'gm'))].map((match) => match[1]);
}

module.exports = { blocks, cdk, folder, hosts, lib, ofType, pool, rehearse, resources, run, service, synth, task };
