const assert = require('node:assert/strict');
const { test } = require('node:test');
const { cdk, hosts, lib, ofType, pool, rehearse, resources, service, synth, task } = require('./helpers');

const { aws_ec2: ec2, aws_ecs: ecs, aws_ecs_patterns: patterns } = cdk;
const GROUP = 'Org::ECS::AutoScalingGroup';
const launchData = (assembly, stack) => ofType(assembly, 'AWS::EC2::LaunchTemplate', stack)[0].Properties.LaunchTemplateData;
const balanced = (scope, cluster, Pattern = patterns.ApplicationLoadBalancedEc2Service) => new Pattern(scope, Pattern.name, {
  cluster, memoryLimitMiB: 512, desiredCount: 2, minHealthyPercent: 100, taskImageOptions: { image: ecs.ContainerImage.fromRegistry('nginx') },
});

/** Whether some ingress rule opens one of the groups that the hosts are launched with. */
function reachable(assembly, poolStack, ruleStack) {
  const groups = JSON.stringify(launchData(assembly, poolStack).NetworkInterfaces[0].Groups);
  return ofType(assembly, 'AWS::EC2::SecurityGroupIngress', ruleStack)
    .some(({ Properties: rule }) => rule.FromPort === 32768 && groups.includes(/\w*SecurityGroup[0-9A-F]{8}/.exec(JSON.stringify(rule.GroupId))[0].replace(/.*GetAtt/, '')));
}

for (const namespace of ['Org', 'Acme', 'Custom']) {
  test(`an app in the namespace ${namespace} creates, rolls and deletes`, () => {
    const version = (type) => synth(({ stack, cluster }) => {
      balanced(stack, cluster); // Before the pool, which must not matter.
      const { capacityProviderName } = pool(stack, cluster, hosts(type));
      balanced(stack, cluster, patterns.NetworkLoadBalancedEc2Service);
      service(stack, cluster, capacityProviderName);
    }, { 'cdk-ecs-capacity:namespace': namespace });
    const first = version('m6i.large');
    const [group] = ofType(first, namespace === 'Custom' ? 'Custom::AutoScalingGroup' : `${namespace}::ECS::AutoScalingGroup`);
    assert.deepEqual(group.Properties.ServiceToken, namespace === 'Custom' ? { 'Fn::ImportValue': 'ecs-capacity-service-token' } : undefined);
    assert.ok(reachable(first));

    const [create, roll] = rehearse([first, version('m7i.large')]);
    assert.equal(create.tasks.now, 8);
    assert.equal(roll.tasks.now, 8);
    assert.ok(roll.hosts.terminated >= create.hosts.now && roll.tasks.moved >= 8, JSON.stringify(roll));
  });
}

test('the defaults are closed', () => {
  const assembly = synth(({ stack, cluster }) => pool(stack, cluster));
  const data = launchData(assembly);
  assert.deepEqual(data.MetadataOptions, { HttpPutResponseHopLimit: 1, HttpTokens: 'required' });
  assert.equal(data.NetworkInterfaces[0].AssociatePublicIpAddress, false);
  assert.match(data.ImageId.Ref, /^SsmParameterValue/);
  assert.equal(ofType(assembly, 'AWS::EC2::SecurityGroup')[0].Properties.SecurityGroupIngress, undefined);
  const statements = ofType(assembly, 'AWS::IAM::Policy')[0].Properties.PolicyDocument.Statement;
  assert.deepEqual(statements.filter((s) => s.Resource === '*' && !s.Condition).map((s) => s.Action), ['ecs:DiscoverPollEndpoint']);
  const [group] = ofType(assembly, GROUP);
  assert.deepEqual(group.Properties.CapacityProvider.DefaultStrategy, { Weight: 1 });
  assert.ok(group.DependsOn.some((id) => id.includes('DefaultRoute')));
});

test('cluster, pool and services may each have a stack', () => {
  const version = (type) => synth(({ app, cluster }) => {
    balanced(new cdk.Stack(app, 'Apps'), cluster);
    pool(new cdk.Stack(app, 'Hosts'), cluster, hosts(type));
  });
  const first = version('m6i.large');
  assert.ok(reachable(first, 'Hosts', 'Apps'));
  const operations = rehearse([first, version('m7i.large')]);
  assert.deepEqual(operations.filter((o) => o.action === 'delete').map((o) => o.stack), ['Apps', 'Hosts', 'Web']);
});

test('a later stack adds a pool to a cluster that has services', () => {
  const assembly = synth(({ app, stack, cluster }) => {
    pool(stack, cluster);
    pool(new cdk.Stack(app, 'More'), cluster);
    balanced(stack, cluster);
  });
  assert.ok(reachable(assembly, 'More', 'Web'));
  assert.equal(ofType(assembly, GROUP, 'More')[0].Properties.CapacityProvider.DefaultStrategy, undefined);
  rehearse([assembly]);
});

test('nested stacks order themselves', () => {
  rehearse([synth(({ stack, cluster }) => {
    service(new cdk.NestedStack(stack, 'Apps'), cluster);
    pool(new cdk.NestedStack(stack, 'Hosts'), cluster);
  })]);
});

for (const [how, imported] of Object.entries({
  attributes: (scope, vpc) => ecs.Cluster.fromClusterAttributes(scope, 'Shared', { clusterName: 'shared', vpc, hasEc2Capacity: false }),
  ARN: (scope) => ecs.Cluster.fromClusterArn(scope, 'Shared', scope.formatArn({ service: 'ecs', resource: 'cluster', resourceName: 'shared' })),
})) {
  test(`a cluster imported by its ${how} takes a pool, and keeps its default strategy`, () => {
    const assembly = synth(({ app, stack, vpc }) => {
      new ecs.CfnCluster(stack, 'Shared', { clusterName: 'shared' });
      const team = new cdk.Stack(app, 'Team');
      const cluster = imported(team, vpc);
      pool(team, cluster, { vpc });
      balanced(team, cluster);
    });
    assert.ok(reachable(assembly, 'Team', 'Team'));
    assert.equal(ofType(assembly, GROUP, 'Team')[0].Properties.CapacityProvider.DefaultStrategy, undefined);
    assert.equal(rehearse([assembly])[1].tasks.now, 2);
  });
}

for (const [name, props, expected] of [
  ['Spot', { spot: {}, additionalInstanceTypes: [new ec2.InstanceType('m6a.large')] }, /ECS_ENABLE_SPOT_INSTANCE_DRAINING=true/],
  ['a warm pool', { warmPool: { minSize: 1 } }, /ECS_WARM_POOLS_CHECK=true/],
  ['Bottlerocket', { machineImage: new ecs.BottleRocketImage(), warmPool: {} }, /should-wait = true\\n\[settings.ecs\]/],
  ['Bottlerocket by its parameter', { machineImage: ec2.MachineImage.fromSsmParameter('/aws/service/bottlerocket/aws-ecs-2/x86_64/latest/image_id') }, /\["\\n\[settings.ecs\]/],
  ['Windows', { machineImage: ecs.EcsOptimizedImage.windows(ecs.WindowsOptimizedVersion.SERVER_2022) }, /<powershell>.*Initialize-ECSAgent/],
]) {
  test(`hosts with ${name} join their cluster`, () => {
    const assembly = synth(({ stack, cluster }) => service(stack, cluster, pool(stack, cluster, props).capacityProviderName));
    assert.match(JSON.stringify(launchData(assembly).UserData), expected);
    assert.equal(rehearse([assembly])[0].tasks.now, 4);
  });
}

test('options, tags and user data reach the template as they are', () => {
  const line = 'echo "${HOME} $(id) `id` ${AWS::Region}" \'$&\'';
  const assembly = synth(({ stack, cluster }) => {
    const alarm = new cdk.aws_cloudwatch.Alarm(stack, 'Busy', { metric: cluster.metricCpuUtilization(), threshold: 99, evaluationPeriods: 1 });
    pool(stack, cluster, {
      spot: { onDemandBaseCapacity: 1 },
      drain: { timeout: cdk.Duration.hours(2), stableTime: cdk.Duration.seconds(0), stopStandaloneTasks: true },
      rollingUpdate: { maxSurgePercent: 0, pauseTime: cdk.Duration.minutes(1), alarms: [alarm] },
      scaleIn: { consolidateBelowPercent: 30 },
      maxInstanceLifetime: cdk.Duration.days(7),
      renewal: { maxHostsAtOnce: 2, window: { recurrence: '0 2 * * SAT', duration: cdk.Duration.hours(3) } },
    }).addUserData(line);
    cdk.Tags.of(stack).add('team', 'web');
  });
  const { Properties: group } = ofType(assembly, GROUP)[0];
  assert.deepEqual(group.Drain, { TimeoutMinutes: 120, StableSeconds: 0, StandaloneTasks: 'STOP' });
  assert.deepEqual(group.RollingUpdate, { MaxSurgePercent: 0, PauseSeconds: 60, Alarms: [{ Ref: Object.keys(resources(assembly)).find((id) => id.startsWith('Busy')) }] });
  assert.deepEqual(group.ScaleIn, { ConsolidateBelowPercent: 30 });
  assert.equal(group.MaxInstanceLifetime, 604800);
  assert.deepEqual(group.Renewal, { MaxHostsAtOnce: 2, Window: { Recurrence: '0 2 * * SAT', DurationMinutes: 180 } });
  assert.deepEqual(group.MixedInstancesPolicy.InstancesDistribution,
    { OnDemandBaseCapacity: 1, OnDemandPercentageAboveBaseCapacity: 0, SpotAllocationStrategy: 'price-capacity-optimized' });
  assert.deepEqual(group.Tags, [{ Key: 'team', Value: 'web', PropagateAtLaunch: true }]);
  assert.ok(launchData(assembly).UserData['Fn::Base64']['Fn::Join'][1].at(-1).endsWith(`\n${line}`));
  rehearse([assembly]);
});

test('Fargate, a strategy and scaling are constructs of their own', () => {
  const assembly = synth(({ stack, cluster }) => {
    new lib.ClusterCapacityProvider(stack, 'Spot', { cluster, capacityProviderName: lib.ClusterCapacityProvider.FARGATE_SPOT });
    new ecs.FargateService(stack, 'Jobs', {
      cluster, taskDefinition: task(stack, 'Jobs', ecs.FargateTaskDefinition), capacityProviderStrategies: [{ capacityProvider: 'FARGATE_SPOT', weight: 1 }],
    });
    const { capacityProviderName } = pool(stack, cluster);
    const web = balanced(stack, cluster);
    new lib.ServiceCapacityProviderStrategy(stack, 'Strategy', { service: web.service, capacityProviderStrategies: [{ capacityProvider: capacityProviderName, weight: 1 }] });
    const scaling = new lib.ServiceScaling(stack, 'Scaling', { service: web.service, minCapacity: 3, maxCapacity: 9 });
    scaling.scaleOnCpuUtilization('Cpu', { targetUtilizationPercent: 60 });
    scaling.scaleOnMemoryUtilization('Memory', { targetUtilizationPercent: 70 });
    scaling.scaleOnRequestCount('Requests', { requestsPerTarget: 100, targetGroup: web.targetGroup });
    scaling.scaleToTrackCustomMetric('Reserved', { metric: cluster.metricCpuReservation(), targetValue: 80 });
    scaling.scaleOnSchedule('Night', { schedule: cdk.aws_applicationautoscaling.Schedule.cron({ hour: '22', minute: '0' }), minCapacity: 1 });
  });
  assert.ok(ofType(assembly, 'AWS::ECS::Service')[0].DependsOn.some((id) => id.startsWith('Spot')));
  const { Properties: scaling } = ofType(assembly, 'Org::ECS::ServiceAutoScaling')[0];
  assert.deepEqual(scaling.Policies.map((p) => p.TargetTrackingScalingPolicyConfiguration.TargetValue), [60, 70, 100, 80]);
  assert.deepEqual(scaling.ScheduledActions, [{ ScheduledActionName: 'Night', Schedule: 'cron(0 22 * * ? *)', ScalableTargetAction: { MinCapacity: 1 } }]);
  rehearse([assembly]);
});

test('the low-level classes take tokens, and spell names as the schemas do', () => {
  const assembly = synth(({ stack, cluster }) => {
    const group = new lib.CfnAutoScalingGroup(stack, 'Group', {
      cluster: cluster.clusterName, minSize: 0, maxSize: 1, targetGroupArns: cdk.Fn.split(',', cdk.Fn.importValue('groups')),
      drain: cdk.Lazy.any({ produce: () => ({ timeoutMinutes: 5 }) }),
    });
    group.maxSize = 3;
    new lib.CfnCapacityProvider(stack, 'Provider', { autoScalingGroupProvider: { autoScalingGroupArn: group.attrAutoScalingGroupArn } });
  });
  assert.deepEqual(resources(assembly).Group.Properties, {
    Cluster: { Ref: 'ClusterEB0386A7' }, MinSize: 0, MaxSize: 3, Drain: { TimeoutMinutes: 5 }, TargetGroupARNs: { 'Fn::Split': [',', { 'Fn::ImportValue': 'groups' }] },
  });
  assert.deepEqual(resources(assembly).Provider.Properties.AutoScalingGroupProvider, { AutoScalingGroupArn: { 'Fn::GetAtt': ['Group', 'AutoScalingGroupARN'] } });
});
