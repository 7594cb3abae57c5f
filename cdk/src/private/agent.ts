import { createHash } from 'node:crypto';
import { OperatingSystemType, UserData } from 'aws-cdk-lib/aws-ec2';
import { ICluster } from 'aws-cdk-lib/aws-ecs';
import { IRole, Policy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Aws, Fn } from 'aws-cdk-lib/core';
import { IConstruct } from 'constructs';
import { fail, known } from './checks';
import { clusterKey } from './clusters';

/** What the ECS agent of a pool's hosts has to do. */
export interface Agent {
  readonly cluster: ICluster;
  readonly osType: OperatingSystemType;
  readonly bottlerocket: boolean;
  readonly spot: boolean;
  readonly warmPool: boolean;
  readonly setsAttribute: boolean;
}

/** Adds the lines by which a host joins the cluster. */
export function configureAgent(scope: IConstruct, userData: UserData, agent: Agent): void {
  const name = agent.cluster.clusterName;
  // ECS allows no other characters, and none of these means anything between quotes in a shell, TOML or PowerShell.
  if (known(name) && !/^[\w-]{1,255}$/.test(name)) {
    fail(scope, `${JSON.stringify(name)} is not a cluster's name: give only letters, digits, hyphens and underscores, and not its ARN`);
  }
  scope.node.addValidation({ validate: () => otherClusters(scope, userData, agent.cluster) });
  const settings = [...agent.spot ? ['ECS_ENABLE_SPOT_INSTANCE_DRAINING'] : [], ...agent.warmPool ? ['ECS_WARM_POOLS_CHECK'] : []];
  if (agent.osType === OperatingSystemType.WINDOWS) {
    userData.addCommands(
      'Import-Module ECSTools',
      ...['ECS_ENABLE_AWSLOGS_EXECUTIONROLE_OVERRIDE', ...settings].map((key) => `[Environment]::SetEnvironmentVariable('${key}', 'true', 'Machine')`),
      `Initialize-ECSAgent -Cluster '${name}' -EnableTaskIAMRole -EnableTaskENI -LoggingDrivers '["json-file","awslogs"]'`);
  } else if (agent.bottlerocket) {
    // [settings.ecs] comes last, so that the lines of addUserData continue it, as they do in aws-cdk-lib.
    userData.addCommands(
      ...agent.warmPool ? ['[settings.autoscaling]', 'should-wait = true'] : [],
      '[settings.ecs]', `cluster = "${name}"`, ...agent.spot ? ['enable-spot-instance-draining = true'] : []);
    scope.node.addValidation({ validate: () => repeatedTables(userData) });
  } else {
    userData.addCommands(...[`ECS_CLUSTER=${name}`, ...settings.map((key) => `${key}=true`)].map((line) => `echo '${line}' >> /etc/ecs/ecs.config`));
  }
}

/** TOML allows a table once, and a host whose user data does not parse never joins. */
function repeatedTables(userData: UserData): string[] {
  const tables: string[] = userData.render().match(/(?<=^[ \t]*)\[settings\.(ecs|autoscaling)\]/gm) ?? [];
  return [...new Set(tables.filter((table, i) => tables.indexOf(table) !== i))].map((table) =>
    `the user data has ${table} twice: leave yours out. The first lines of addUserData continue the pool's [settings.ecs]`);
}

/** Finds lines, the user's or those of another pool with the same UserData, by which hosts would miss their cluster. */
function otherClusters(scope: IConstruct, userData: UserData, cluster: ICluster): string[] {
  const text = userData.render().replace(/^[ \t]*#.*/gm, '');
  const names = [...text.matchAll(/(?:\bECS_CLUSTER=|Initialize-ECSAgent\b.*? -Cluster +)["']?((?:[\w:/-]|\$\{Token\[[^\]]*\]\})+)/g)];
  if (names.some(([, name]) => clusterKey(scope, name) !== clusterKey(scope, cluster.clusterName))) {
    return ['the user data also names another cluster: leave out your own line for the cluster, and give each pool or group a UserData of its own, also through its image'];
  }
  const rest = text.slice(names.at(-1)?.index ?? text.length).replace(/.*/, '');
  return /(?:(?<!>)>|\btee )\s*["']?\/etc\/ecs\/ecs\.config(?![\w.])/.test(rest)
    ? ['the user data overwrites /etc/ecs/ecs.config, where the pool has named the cluster: append to it, with >> or tee -a'] : [];
}

/**
 * Lets the agent work in this cluster only. Images and logs are a matter for each task's execution role. Another cluster or
 * other actions make a new policy, so that old hosts keep theirs until the stack's cleanup has drained them.
 */
export function grantAgent(scope: IConstruct, role: IRole, agent: Agent): Policy {
  const { cluster } = agent;
  const onHosts = [
    'ecs:Poll', 'ecs:StartTelemetrySession',
    ...agent.spot ? ['ecs:UpdateContainerInstancesState'] : [], ...agent.setsAttribute ? ['ecs:PutAttributes'] : [],
  ];
  const id = `Agent${createHash('sha256').update(JSON.stringify([scope.node.path, clusterKey(cluster, cluster.clusterName), onHosts])).digest('hex').slice(0, 8)}`;
  const policy = new Policy(scope, id, {
    // A role has one inline policy of a name, and stacks may share the role.
    policyName: `${id}-${Fn.select(2, Fn.split('/', Aws.STACK_ID))}`,
    statements: [
      { actions: ['ecs:RegisterContainerInstance', 'ecs:DeregisterContainerInstance', 'ecs:Submit*'], resources: [cluster.clusterArn] },
      { actions: onHosts, resources: ['*'], conditions: { ArnEquals: { 'ecs:cluster': cluster.clusterArn } } },
      { actions: ['ecs:DiscoverPollEndpoint'], resources: ['*'] },
    ].map((statement) => new PolicyStatement(statement)),
  });
  role.attachInlinePolicy(policy);
  return policy;
}
