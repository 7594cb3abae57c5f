const assert = require('node:assert/strict');
const { test } = require('node:test');
const { cdk, hosts, lib, pool, service, synth } = require('./helpers');

const { aws_autoscaling: autoscaling, aws_ec2: ec2, aws_ecs: ecs } = cdk;
const attach = (scope, id, cluster, capacityProviderName, defaultStrategy) =>
  new lib.ClusterCapacityProvider(scope, id, { cluster, capacityProviderName, defaultStrategy });
const withProps = (props) => ({ stack, cluster }) => pool(stack, cluster, props);
const OVERWRITES = /would drop this one.*Use ClusterCapacityProvider/;

for (const [name, message, build] of [
  ['enableFargateCapacityProviders', OVERWRITES, ({ stack, cluster }) => pool(stack, cluster) && cluster.enableFargateCapacityProviders()],
  ['addAsgCapacityProvider, from another stack', OVERWRITES, ({ app, stack, vpc, cluster }) => {
    cluster.addAsgCapacityProvider(new ecs.AsgCapacityProvider(stack, 'Native', { autoScalingGroup: new autoscaling.AutoScalingGroup(stack, 'Asg', { vpc, ...hosts() }) }));
    attach(new cdk.Stack(app, 'Other'), 'Spot', cluster, 'FARGATE_SPOT');
  }],
  ['a native list on a cluster that is imported by name', OVERWRITES, ({ app, stack }) => {
    new ecs.CfnCluster(stack, 'Named', { clusterName: 'named', capacityProviders: ['FARGATE'] });
    new lib.CfnClusterCapacityProvider(new cdk.Stack(app, 'Other'), 'Spot', { cluster: 'named', capacityProvider: 'FARGATE_SPOT' });
  }],
  ['bounds that cross', /minCapacity \(3\) is above maxCapacity \(2\)/, withProps({ minCapacity: 3, maxCapacity: 2 })],
  ['no image', /give machineImage/, withProps({ machineImage: undefined })],
  ['an image of another architecture', /m7g.large is arm64.*one architecture/, withProps({ additionalInstanceTypes: [new ec2.InstanceType('m7g.large')] })],
  ['public subnets with no address', /associatePublicIpAddress to true/, withProps({ vpcSubnets: { subnetType: ec2.SubnetType.PUBLIC } })],
  ['a public address in private subnets', /needs public subnets/, withProps({ associatePublicIpAddress: true })],
  ['a warm pool of Spot hosts', /leave out spot or warmPool/, withProps({ spot: {}, warmPool: {} })],
  ['a timeout of half a minute', /drain.timeout, in minutes, must be a whole number from 1 to 2160/, withProps({ drain: { timeout: cdk.Duration.seconds(30) } })],
  ['a name that is not a cluster\'s', /is not a cluster's name/, ({ stack, vpc }) =>
    pool(stack, ecs.Cluster.fromClusterAttributes(stack, 'Odd', { clusterName: 'it\'s mine', vpc }))],
  ['a TOML table given twice', /\[settings.ecs\] twice/, ({ stack, cluster }) =>
    pool(stack, cluster, { machineImage: new ecs.BottleRocketImage() }).addUserData('[settings.ecs]')],
  ...['forLinux', 'forWindows'].map((kind) => [`one UserData.${kind} for two clusters`, /names another cluster/, ({ stack, vpc, cluster }) => {
    const machineImage = kind === 'forLinux' ? ec2.MachineImage.genericLinux({ 'us-east-1': 'ami-1' }, { userData: ec2.UserData.forLinux() })
      : ec2.MachineImage.genericWindows({ 'us-east-1': 'ami-1' }, { userData: ec2.UserData.forWindows() });
    pool(stack, cluster, { machineImage });
    pool(stack, new ecs.Cluster(stack, 'Other', { vpc }), { machineImage }, 'Second');
  }]),
  ['a line for another cluster', /names another cluster/, ({ stack, cluster }) => pool(stack, cluster).addUserData('echo ECS_CLUSTER=old >> /etc/ecs/ecs.config')],
  ['user data that overwrites the agent\'s file', /append to it/, ({ stack, cluster }) => pool(stack, cluster).addUserData('cat <<EOF >/etc/ecs/ecs.config', 'A=1', 'EOF')],
  ['a launch type on an empty pool', /Give it capacityProviderStrategies/, ({ stack, cluster }) => pool(stack, cluster, { minCapacity: 0 }) && service(stack, cluster)],
  ['a service ahead of its only pool', /move the service/, ({ app, stack, cluster }) => pool(new cdk.Stack(app, 'Hosts'), cluster) && service(stack, cluster)],
  ['a pool that refers to its service', /LaunchTemplate.*serviceName/, ({ stack, cluster }) => pool(stack, cluster).addUserData(`echo ${service(stack, cluster).serviceName}`)],
  ['one provider twice', /keep one/, ({ stack, cluster }) => attach(stack, 'A', cluster, 'FARGATE') && attach(stack, 'B', cluster, 'FARGATE')],
  ['a mixed default strategy', /mix Fargate and hosts/, ({ stack, cluster }) => pool(stack, cluster, { defaultStrategy: {} }) && attach(stack, 'A', cluster, 'FARGATE', {})],
  ['two bases', /each have a base/, ({ stack, cluster }) => attach(stack, 'A', cluster, 'FARGATE', { base: 1 }) && attach(stack, 'B', cluster, 'FARGATE_SPOT', { base: 1 })],
  ['a strategy with no weight', /weight above zero/, ({ stack, cluster }) =>
    new lib.ServiceCapacityProviderStrategy(stack, 'Strategy', { service: service(stack, cluster), capacityProviderStrategies: [{ capacityProvider: 'a' }] })],
  ['two scalable targets', /autoScaleTaskCount/, ({ stack, cluster }) => {
    const web = service(stack, cluster, pool(stack, cluster).capacityProviderName);
    new lib.ServiceScaling(stack, 'Scaling', { service: web, maxCapacity: 5 });
    web.autoScaleTaskCount({ maxCapacity: 5 });
  }],
  ['a misspelt property', /wieght is not a property/, ({ stack }) =>
    new lib.CfnClusterCapacityProvider(stack, 'Spot', { cluster: 'a', capacityProvider: 'FARGATE', defaultStrategy: { wieght: 1 } })],
]) {
  test(`synthesis refuses ${name}`, () => assert.throws(() => synth(build), message));
}

test('synthesis refuses a namespace that CloudFormation would', () => {
  assert.throws(() => synth(withProps({}), { 'cdk-ecs-capacity:namespace': 'AWS' }), /set it to the ORG/);
});

test('user data may name its own cluster, and append to the agent\'s file', () => {
  assert.doesNotThrow(() => synth(({ stack, vpc }) => {
    const cluster = new ecs.Cluster(stack, 'Named', { vpc, clusterName: 'shop' });
    pool(stack, cluster).addUserData('# ECS_CLUSTER=old', 'ECS_CLUSTER=$(hostname)', `echo ECS_CLUSTER=${cluster.clusterName} >> /etc/ecs/ecs.config`,
      'echo "ECS_CLUSTER=shop" > /etc/ecs/ecs.config', 'echo A=1 | tee -a /etc/ecs/ecs.config', 'echo B=1 >>/etc/ecs/ecs.config');
  }));
});

test('a native association on another cluster is no conflict', () => {
  const { template } = synth(({ stack, vpc, cluster }) => {
    new ecs.Cluster(stack, 'Other', { vpc, enableFargateCapacityProviders: true });
    pool(stack, cluster);
  }).getStackByName('Web');
  assert.match(JSON.stringify(template), /ClusterCapacityProviderAssociations/);
});
