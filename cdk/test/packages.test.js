// Installs each package outside the checkout, and runs the manual's code with it.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { before, test } = require('node:test');
const { packageVersion } = require('../scripts/version');
const { blocks, folder, rehearse, run } = require('./helpers');
const { deployed, migrate } = require('./deployed');

const root = path.join(__dirname, '../..');
const manual = fs.readFileSync(path.join(root, 'docs/cdk.md'), 'utf8');
const home = folder();

function packaged(suffix) {
  const packages = path.join(root, '_build/cdk/packages');
  return path.join(packages, fs.readdirSync(packages).find((name) => name.endsWith(suffix)));
}

/** Runs an app as the cdk command does, and returns its assembly's folder. */
function synthesise(program, file, code, env = {}) {
  const out = folder();
  fs.writeFileSync(path.join(home, file), code);
  run(program, [file], { cwd: home, env: { ...process.env, CDK_OUTDIR: out, ...env } });
  return out;
}

const node = (code) => synthesise(process.execPath, 'app.js', code);

before(() => {
  fs.writeFileSync(path.join(home, 'package.json'), '{}');
  // The peers are linked from the checkout, which saves unpacking them once more. npm checks their versions all the same.
  const peers = ['aws-cdk-lib', 'constructs'].map((name) => fs.realpathSync(path.join(root, 'cdk/node_modules', name)));
  run('npm', ['install', '--offline', '--ignore-scripts', '--no-audit', '--no-fund', packaged('.tgz'), ...peers], { cwd: home });
});

const [app, ...rest] = blocks(manual, 'js');
const adoption = rest.filter((code) => code.includes('Adoption'));

test('the manual\'s app, with all its additions, creates, rolls and deletes', () => {
  const whole = [app, ...rest.filter((code) => !adoption.includes(code))].join('\n');
  const [create, roll] = rehearse([node(whole), node(whole.replace('m6i.large', 'm7i.large'))]);
  assert.ok(create.tasks.now >= 2 && roll.hosts.terminated >= 2, JSON.stringify(roll));
});

test('the manual\'s adoption touches nothing', async () => {
  const [example] = adoption;
  const native = node(example.replace(/^new Adoption[^]*/m, ''));
  const snapshot = path.join(home, 'account.json');
  fs.writeFileSync(snapshot, await deployed(native, 'snapshot'));
  const printed = run(process.env.ECSCAP, ['migrate', 'Web', '--from', snapshot]);
  const first = example.replace(/autoScalingGroupName: '.*'/, /autoScalingGroupName: ".*"/.exec(printed)[0]);
  const steps = [node(first), node(first.replace('AdoptionStep.RETAIN', 'AdoptionStep.ADOPT'))];
  const { operations } = JSON.parse(run(process.env.ECSCAP, ['try', '--json', '--from', snapshot, ...steps]));
  assert.deepEqual(operations.map(({ hosts }) => hosts), Array(2).fill({ now: 2, launched: 0, terminated: 0, draining: 0 }));
});

test('the wheel runs the manual\'s Python, and what ecscap migrate prints', async () => {
  const [python, prefix] = [process.env.CDK_PYTHON, folder()];
  run(process.env.PIP, ['--python', python, 'install', '--quiet', '--disable-pip-version-check', '--no-index', '--prefix', prefix, packaged('.whl')]);
  const site = path.join(prefix, 'lib', fs.readdirSync(path.join(prefix, 'lib'))[0], 'site-packages');
  const printed = blocks(await migrate(node(adoption[0].replace(/^new Adoption[^]*/m, ''))), 'python')[1];
  // One start of jsii serves both: the printed code gets a second app, like the one of the manual's adoption.
  const second = folder();
  const code = `${blocks(manual, 'python').join('\n')}
from aws_cdk import aws_autoscaling
native = cdk.App(outdir=${JSON.stringify(second)})
self = cdk.Stack(native, "Web")
cluster = ecs.Cluster(self, "Cluster")
group = aws_autoscaling.AutoScalingGroup(self, "Asg", vpc=cluster.vpc, instance_type=ec2.InstanceType("m6i.large"),
    machine_image=ecs.EcsOptimizedImage.amazon_linux2023())
cluster.add_asg_capacity_provider(ecs.AsgCapacityProvider(self, "Provider", auto_scaling_group=group))
${printed}
native.synth()
`;
  const out = synthesise(python, 'app.py', code, { PYTHONPATH: site, JSII_RUNTIME_PACKAGE_CACHE_ROOT: folder() });
  assert.equal(rehearse([out])[0].tasks.now, 2);
  assert.match(fs.readFileSync(path.join(second, 'Web.template.json'), 'utf8'), /"AdoptExisting": true/);
});

test('every VERSION gives one that npm and PyPI take, in the order of the commits', () => {
  for (const [version, expected] of Object.entries({
    'v1.2.3': '1.2.3', '1.2.3-rc1': '1.2.3-rc.1', 'v1.2.3-4-g0abc123': '1.2.4-dev.4', 'v1.2.3-dirty': '1.2.4-dev.0',
    'v1.2.3-rc.1-4-g0abc123-dirty': '1.2.3-rc.2.dev.4', 'v1.2.3-test': '1.2.3-dev.0', '0123456': '0.0.0-dev.0', 'dev': '0.0.0-dev.0',
  })) assert.equal(packageVersion(version), expected);
});
