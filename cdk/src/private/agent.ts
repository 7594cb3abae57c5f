import { OperatingSystemType, UserData } from 'aws-cdk-lib/aws-ec2';
import { ICluster } from 'aws-cdk-lib/aws-ecs';
import { IRole, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { IConstruct } from 'constructs';
import { fail, known } from './checks';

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

/** Lets the agent work in this cluster only. Images and logs are a matter for each task's execution role. */
export function grantAgent(role: IRole, agent: Agent): void {
  const { clusterArn } = agent.cluster;
  const onHosts = [
    'ecs:Poll', 'ecs:StartTelemetrySession',
    ...agent.spot ? ['ecs:UpdateContainerInstancesState'] : [], ...agent.setsAttribute ? ['ecs:PutAttributes'] : [],
  ];
  for (const statement of [
    { actions: ['ecs:RegisterContainerInstance', 'ecs:DeregisterContainerInstance', 'ecs:Submit*'], resources: [clusterArn] },
    { actions: onHosts, resources: ['*'], conditions: { ArnEquals: { 'ecs:cluster': clusterArn } } },
    { actions: ['ecs:DiscoverPollEndpoint'], resources: ['*'] },
  ]) {
    role.addToPrincipalPolicy(new PolicyStatement(statement));
  }
}
