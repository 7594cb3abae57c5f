const assert = require('node:assert/strict');
const { test } = require('node:test');
const { blocks, cdk, hosts, lib, ofType, pool, rehearse, resources, service, synth, task } = require('./helpers');
const { migrate } = require('./deployed');

const { aws_autoscaling: autoscaling, aws_ecs: ecs, aws_elasticloadbalancingv2: elb } = cdk;

function nativePool({ stack, vpc, cluster }, type, group = {}, provider = {}, id = 'Fleet') {
  const autoScalingGroup = new autoscaling.AutoScalingGroup(stack, id, { vpc, ...hosts(type), ...group });
  const native = new ecs.AsgCapacityProvider(stack, `${id}Provider`, { autoScalingGroup, ...provider });
  cluster.addAsgCapacityProvider(native);
  return native;
}

const APPS = {
  'a balanced service that scales': [(parts, type) => {
    const web = service(parts.stack, parts.cluster, nativePool(parts, type).capacityProviderName);
    new elb.ApplicationLoadBalancer(parts.stack, 'Front', { vpc: parts.vpc }).addListener('Web', { port: 80 }).addTargets('Web', { port: 80, targets: [web] });
    web.autoScaleTaskCount({ minCapacity: 4, maxCapacity: 8 }).scaleOnCpuUtilization('Cpu', { targetUtilizationPercent: 50 });
  }],
  'a launch configuration, a drain hook, Fargate and a default strategy': [(parts, type) => {
    const { stack, cluster } = parts;
    const group = { desiredCapacity: 2, updatePolicy: autoscaling.UpdatePolicy.replacingUpdate() };
    const native = nativePool(parts, type, group, { enableManagedTerminationProtection: false, enableManagedScaling: false });
    cluster.enableFargateCapacityProviders();
    cluster.addDefaultCapacityProviderStrategy([{ capacityProvider: native.capacityProviderName, weight: 2, base: 1 }]);
    service(stack, cluster).node.addDependency(native.autoScalingGroup);
    new ecs.FargateService(stack, 'Jobs', {
      cluster, taskDefinition: task(stack, 'Jobs', ecs.FargateTaskDefinition), capacityProviderStrategies: [{ capacityProvider: 'FARGATE_SPOT', weight: 1 }],
    }).node.addDependency(cluster);
  }, {}],
  'services in other stacks, and a custom resource on the group': [(parts, type) => {
    const { capacityProviderName, autoScalingGroup } = nativePool(parts, type);
    service(new cdk.Stack(parts.app, 'Apps'), parts.cluster, capacityProviderName);
    service(new cdk.NestedStack(parts.stack, 'Inner'), parts.cluster, capacityProviderName);
    new cdk.CustomResource(parts.stack, 'ForceDelete', {
      serviceToken: cdk.Fn.importValue('function'), properties: { Group: cdk.Fn.sub(`\${${parts.stack.getLogicalId(autoScalingGroup.node.defaultChild)}}`) },
    });
  }],
  'addCapacity and custom resources': [({ stack, cluster }, type) => {
    cluster.addCapacity('Fleet', hosts(type));
    service(stack, cluster);
  }, { 'cdk-ecs-capacity:namespace': 'Custom' }],
};

/** Runs printed TypeScript as a stack's constructor would. */
function runPrinted(code, stack) {
  new Function('require', code.replace(/^import (.*) from (.*);/, 'const $1 = require($2);')).call(stack, (name) => ({ 'cdk-ecs-capacity': lib })[name]);
}

for (const [name, [build, context]] of Object.entries(APPS)) {
  test(`the code that ecscap migrate prints adopts ${name}`, async () => {
    const version = (code, type = 'm6i.large') => synth((parts) => {
      build(parts, type);
      if (code) runPrinted(code, parts.stack);
    }, context);
    const before = version();
    const [retain, adopt] = blocks(await migrate(before), 'ts');
    const adopted = version(adopt);

    for (const [id, resource] of Object.entries(resources(before))) {
      if (/IAM::(Role|InstanceProfile)|SecurityGroup|Launch(Template|Configuration)/.test(resource.Type)) {
        assert.deepEqual(resources(adopted)[id].Properties, resource.Properties);
      }
    }
    assert.doesNotMatch(JSON.stringify(resources(adopted)), /AWS::AutoScaling::AutoScalingGroup|AWS::ECS::(Cluster)?CapacityProvider/);

    const all = rehearse([before, version(retain), adopted, version(adopt, 'm7i.large')]);
    const { tasks } = all.findLast((operation) => operation.action === 'create');
    const [first, second, roll] = all.filter((operation) => operation.action === 'update' && operation.stack === 'Web');
    for (const step of [first, second]) {
      assert.deepEqual([step.hosts.launched, step.hosts.terminated, step.tasks], [0, 0, { now: tasks.now, moved: 0, killed: 0 }]);
      for (const { desired, lowest } of step.services) assert.equal(lowest, desired);
    }
    assert.ok(roll.hosts.terminated >= 2 && roll.tasks.moved >= 4, JSON.stringify(roll));
  });
}

test('a name that needs quoting is printed as it is, with the namespace', async () => {
  const autoScalingGroupName = 'web"s\\\'${hosts}`';
  const build = (parts) => nativePool(parts, 'm6i.large', { autoScalingGroupName });
  const printed = await migrate(synth(build), '--org', 'Acme');
  const context = { ...require('aws-cdk-lib/recommended-feature-flags.json'), ...JSON.parse(`{${/"cdk-ecs-capacity:namespace".*/.exec(printed)}}`) };
  const adopted = synth((parts) => build(parts) && runPrinted(blocks(printed, 'ts')[1], parts.stack), context);
  assert.equal(ofType(adopted, 'Acme::ECS::AutoScalingGroup')[0].Properties.AutoScalingGroupName, autoScalingGroupName);
});

function adoption(step, group = {}, props = {}, more = () => {}) {
  return synth((parts) => {
    const { autoScalingGroup } = nativePool(parts, 'm6i.large', group);
    const logicalId = parts.stack.getLogicalId(autoScalingGroup.node.defaultChild);
    new lib.Adoption(parts.stack, 'Adoption', { step, groups: [{ logicalId, autoScalingGroupName: 'web', ...props }] });
    more(parts);
  });
}

test('the first step cannot roll or resize the group', () => {
  const [group] = ofType(adoption('RETAIN', { desiredCapacity: 2, updatePolicy: autoscaling.UpdatePolicy.rollingUpdate() }), 'AWS::AutoScaling::AutoScalingGroup');
  assert.deepEqual([Object.keys(group.UpdatePolicy), group.Properties.DesiredCapacity], [['AutoScalingScheduledAction'], undefined]);
  assert.deepEqual(group.Properties.Tags.at(-1), { Key: 'ecs-capacity:manage', Value: 'true', PropagateAtLaunch: false });
});

test('an adopted group is deleted before its rules and routes', () => {
  const assembly = adoption('ADOPT', {}, {}, ({ stack, vpc }) => stack.node.findChild('Fleet').connections.allowFrom(
    new cdk.aws_ec2.SecurityGroup(stack, 'Front', { vpc, allowAllOutbound: false }), cdk.aws_ec2.Port.tcp(80)));
  const types = ofType(assembly, 'Org::ECS::AutoScalingGroup')[0].DependsOn.map((id) => resources(assembly)[id].Type);
  assert.ok(types.includes('AWS::EC2::Route') && types.includes('AWS::EC2::SubnetRouteTableAssociation'), types.join());
  assert.deepEqual(types.filter((type) => type.includes('SecurityGroup')).sort(), ['AWS::EC2::SecurityGroupEgress', 'AWS::EC2::SecurityGroupIngress']);
});

test('an adopted group takes options, and a pool may join it only then', () => {
  const beside = ({ stack, cluster }) => {
    pool(stack, cluster);
    cluster.addDefaultCapacityProviderStrategy([{ capacityProvider: cluster.capacityProviderNames[0], weight: 3 }]);
  };
  const groups = ofType(adoption('ADOPT', {}, { drain: { timeout: cdk.Duration.hours(3) } }, beside), 'Org::ECS::AutoScalingGroup');
  assert.deepEqual(groups.map((group) => group.Properties.Drain), [undefined, { TimeoutMinutes: 180 }]);
  assert.deepEqual(groups.map((group) => group.Properties.CapacityProvider.DefaultStrategy), [undefined, { Weight: 3 }]);
  assert.throws(() => adoption('RETAIN', {}, {}, beside), /would drop this one/);
});

test('services move from an adopted group to a pool, and the group goes', () => {
  const version = (step, { moved, gone } = {}) => synth((parts) => {
    const native = gone ? undefined : nativePool(parts, 'm6i.large', { autoScalingGroupName: 'web' });
    service(parts.stack, parts.cluster, (moved ? pool(parts.stack, parts.cluster) : native).capacityProviderName);
    const logicalId = native && parts.stack.getLogicalId(native.autoScalingGroup.node.defaultChild);
    if (step) new lib.Adoption(parts.stack, 'Adoption', { step, groups: [{ logicalId, autoScalingGroupName: 'web' }] });
  });
  const last = rehearse([version(), version('RETAIN'), version('ADOPT'), version('ADOPT', { moved: true }), version(undefined, { moved: true, gone: true })]).at(-2);
  assert.deepEqual([last.hosts.terminated, last.hosts.now, last.tasks.now], [2, 2, 4]);
});

test('the first step refuses what the second could not do', () => {
  assert.throws(() => adoption('RETAIN', {}, { logicalId: 'Fleet' }), /no group with the logical id Fleet. It has: FleetASG/);
  assert.throws(() => adoption('RETAIN', { autoScalingGroupName: 'other' }), /construct gives as "other"/);
  assert.throws(() => adoption('RETAIN', {}, {}, (parts) => nativePool(parts, 'm6i.large', {}, {}, 'Second')), /add \{ logicalId: 'SecondASG/);
  const init = { init: cdk.aws_ec2.CloudFormationInit.fromElements(cdk.aws_ec2.InitCommand.shellCommand('true')), signals: autoscaling.Signals.waitForAll() };
  assert.throws(() => adoption('RETAIN', init), /move the init into the user data/);
  assert.throws(() => adoption('RETAIN', {}, {}, ({ stack }) => stack.node.findChild('Fleet').node.defaultChild.addPropertyOverride('InstanceId', 'i-1')), /has InstanceId/);
});
