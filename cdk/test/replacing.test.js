// What old hosts keep while they are replaced. The simulator's rules and policies are inert, so those are read from the templates.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { test } = require('node:test');
const { cdk, ofType, pool, rehearse, resources, service, synth } = require('./helpers');

const { aws_ec2: ec2, aws_ecs: ecs, aws_ecs_patterns: patterns, aws_iam: iam } = cdk;
const waitsFor = (assembly, type) => ofType(assembly, 'Org::ECS::AutoScalingGroup')[0].DependsOn.filter((id) => resources(assembly)[id].Type === type);
const balanced = (scope, cluster) => new patterns.ApplicationLoadBalancedEc2Service(scope, 'Shop', {
  cluster, memoryLimitMiB: 512, desiredCount: 2, minHealthyPercent: 100, taskImageOptions: { image: ecs.ContainerImage.fromRegistry('nginx') },
});

test('a renamed pool changes no rule of a load balancer in another stack', () => {
  const [before, after] = ['Old', 'New'].map((id) => synth(({ app, stack, cluster }) => {
    pool(stack, cluster, {}, id);
    balanced(new cdk.Stack(app, 'Apps'), cluster);
  }));
  assert.equal(ofType(before, 'AWS::EC2::SecurityGroupIngress', 'Apps').length, 1);
  assert.deepEqual(resources(after, 'Apps'), resources(before, 'Apps'));
  assert.equal(rehearse([before, after]).find((operation) => operation.action === 'update').tasks.moved, 2);
});

test('a pool is deleted before its rules and endpoints, unless they wait for it', () => {
  const assembly = synth(({ stack, vpc, cluster }) => {
    const hosts = pool(stack, cluster);
    const group = (id) => new ec2.SecurityGroup(stack, id, { vpc });
    balanced(stack, cluster).node.addDependency(cluster);
    group('Database').connections.allowFrom(hosts, ec2.Port.tcp(5432));
    group('Unrelated').connections.allowFrom(group('Office'), ec2.Port.tcp(22));
    const late = group('Late');
    late.connections.allowFrom(hosts, ec2.Port.tcp(6379));
    late.node.addDependency(service(stack, cluster));
    vpc.addInterfaceEndpoint('Agent', { service: ec2.InterfaceVpcEndpointAwsService.ECS_AGENT });
  });
  const ports = (type) => waitsFor(assembly, type).map((id) => resources(assembly)[id].Properties.FromPort).sort();
  assert.deepEqual([ports('AWS::EC2::SecurityGroupIngress'), ports('AWS::EC2::SecurityGroupEgress')], [[32768, 5432], [32768]]);
  assert.equal(waitsFor(assembly, 'AWS::EC2::VPCEndpoint').length, 1);
  rehearse([assembly]);
});

test('hosts keep their agent\'s policy while their cluster is replaced', () => {
  const policies = ['one', 'one', 'two'].map((clusterName) =>
    waitsFor(synth(({ stack, vpc }) => pool(stack, new ecs.Cluster(stack, 'Named', { vpc, clusterName }))), 'AWS::IAM::Policy'));
  assert.deepEqual(policies.map((ids) => ids.length), [1, 1, 1]);
  assert.deepEqual(policies[0], policies[1]);
  assert.notDeepEqual(policies[0], policies[2]);
});

test('an immutable role gets no policy', () => {
  const assembly = synth(({ stack, cluster }) =>
    pool(stack, cluster, { role: iam.Role.fromRoleArn(stack, 'Role', 'arn:aws:iam::111122223333:role/hosts', { mutable: false }) }));
  assert.deepEqual([ofType(assembly, 'AWS::IAM::Policy'), waitsFor(assembly, 'AWS::IAM::Policy')], [[], []]);
});

test('a pool that another stack\'s service names cannot be renamed, even with weak references', () => {
  const versions = ['Old', 'New'].map((id) => synth(({ app, stack, cluster }) => {
    service(new cdk.Stack(app, 'Apps'), cluster, pool(stack, cluster, {}, id).capacityProviderName);
  }, { '@aws-cdk/core:defaultCrossStackReferences': 'weak' }).directory);
  const { operations } = JSON.parse(spawnSync(process.env.ECSCAP, ['try', '--json', ...versions], { encoding: 'utf8' }).stdout);
  const update = operations.find((operation) => operation.action === 'update');
  assert.deepEqual([update.status, update.harm, update.tasks], ['UPDATE_ROLLBACK_COMPLETE', [], { now: 4, moved: 0, killed: 0 }]);
});

test('another stack\'s service moves to a new pool in two deployments', () => {
  const version = (...ids) => synth(({ app, stack, cluster }) => {
    const names = ids.map((id) => pool(stack, cluster, {}, id).capacityProviderName);
    if (names.length > 1) stack.exportValue(names[0]);
    service(new cdk.Stack(app, 'Apps'), cluster, names.at(-1));
  });
  const last = rehearse([version('Old'), version('Old', 'New'), version('New')]).findLast((operation) => operation.action === 'update' && operation.stack === 'Web');
  assert.deepEqual([last.hosts.terminated, last.hosts.now, last.tasks.now], [2, 2, 4]);
});
