import { CfnWarmPool } from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { BottleRocketImage, MachineImageType } from 'aws-cdk-lib/aws-ecs';
import * as iam from 'aws-cdk-lib/aws-iam';
import { Lazy, ReferenceStrength, Resource } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { CfnAutoScalingGroup } from './generated';
import { HostPoolProps } from './host-pool-props';
import { Agent, configureAgent, grantAgent } from './private/agent';
import { checkBounds, fail, known, required, seconds, whole } from './private/checks';
import { checkArchitecture, checkWarmPool, launchProperties, publicParameter, selectSubnets } from './private/launch';
import { evacuation, lifecycle } from './private/lifecycle';
import { join, Member, share } from './private/members';
import { exposeHosts, supply } from './private/security-groups';

/** Hosts for a cluster: an Auto Scaling group that drains every host before it goes, with its capacity provider. */
export class HostPool extends Resource implements ec2.IConnectable, iam.IGrantable {
  /** The provider's name, for a service's `capacityProviderStrategies`. */
  public readonly capacityProviderName: string;

  /** The group's name. */
  public readonly autoScalingGroupName: string;

  /** The group's ARN. */
  public readonly autoScalingGroupArn: string;

  /** The rules of the hosts' security groups. */
  public readonly connections: ec2.Connections;

  /** The hosts' role. */
  public readonly role: iam.IRole;

  /** The principal to grant the hosts' permissions to. */
  public readonly grantPrincipal: iam.IPrincipal;

  /** What the hosts run at their first start. */
  public readonly userData: ec2.UserData;

  /** The hosts' launch template. */
  public readonly launchTemplate: ec2.LaunchTemplate;

  constructor(scope: Construct, id: string, props: HostPoolProps) {
    super(scope, id);
    required(this, props, 'cluster', 'instanceType', 'machineImage');
    const { cluster, minCapacity: min = 1 } = props;
    const max = props.maxCapacity ?? (known(min) ? Math.max(min, 1) : min);
    checkBounds(this, min, max);
    checkWarmPool(this, props);
    const clusterVpc = supply(cluster, 'vpc', () => props.vpc ?? fail(this, 'a cluster from fromClusterArn has no VPC: give vpc'));
    const vpc = props.vpc ?? clusterVpc;
    const subnets = selectSubnets(this, vpc, props);
    const image = props.machineImage.getImage(this);
    checkArchitecture(this, props, image);

    const agent = agentOf(props, image);
    // Only a BottleRocketImage knows that its user data is no shell script.
    this.userData = props.userData ?? (agent.bottlerocket && image.userData.render().startsWith('#!') ? ec2.UserData.custom('') : image.userData);
    configureAgent(this, this.userData, agent);
    this.role = props.role ?? new iam.Role(this, 'InstanceRole', { assumedBy: new iam.ServicePrincipal('ec2.amazonaws.com') });
    this.grantPrincipal = this.role.grantPrincipal;
    const agentPolicy = grantAgent(this, this.role, agent);
    if (props.ssmSessionPermissions) this.role.addManagedPolicy(iam.ManagedPolicy.fromAwsManagedPolicyName('AmazonSSMManagedInstanceCore'));

    const securityGroup = props.securityGroup ?? new ec2.SecurityGroup(this, 'InstanceSecurityGroup', { vpc });
    this.connections = new ec2.Connections({ securityGroups: [securityGroup] });
    this.launchTemplate = new ec2.LaunchTemplate(this, 'LaunchTemplate', {
      machineImage: { getImage: () => image },
      instanceType: props.instanceType,
      role: this.role,
      securityGroup,
      userData: this.userData,
      blockDevices: props.blockDevices,
      associatePublicIpAddress: props.associatePublicIpAddress ?? false,
      httpTokens: ec2.LaunchTemplateHttpTokens.REQUIRED,
      httpPutResponseHopLimit: whole(this, 'httpPutResponseHopLimit', props.httpPutResponseHopLimit ?? 1, 1, 64),
    });
    const exposed = exposeHosts(cluster, vpc, securityGroup);
    if (exposed !== securityGroup) this.launchTemplate.addSecurityGroup(exposed);

    const group: CfnAutoScalingGroup = new CfnAutoScalingGroup(this, 'Resource', {
      autoScalingGroupName: props.autoScalingGroupName,
      cluster: cluster.clusterName,
      minSize: min,
      maxSize: max,
      vpcZoneIdentifier: subnets.subnetIds,
      ...launchProperties(this, props, this.launchTemplate),
      ...lifecycle(this, props),
      capacityProvider: {
        managedScaling: {
          targetCapacity: whole(this, 'targetCapacityPercent', props.targetCapacityPercent ?? 100, 1, 100),
          instanceWarmupPeriod: seconds(this, 'instanceWarmupPeriod', props.instanceWarmupPeriod, 10000),
        },
        defaultStrategy: Lazy.any({ produce: () => share(member) }),
        evacuation: evacuation(this, props.evacuation),
      },
    });
    // Hosts need their route to ECS, and their agent's policy, from the first launch to the end of the last drain.
    group.node.addDependency(subnets.internetConnectivityEstablished, agentPolicy);
    // With a weak reference, CloudFormation removes a provider that another stack's service names. That delete fails in the
    // cleanup, which then deletes the role of the hosts that stay. An export that is in use stops the update before that.
    group.applyCrossStackReferenceStrength(ReferenceStrength.STRONG);
    this.autoScalingGroupName = group.ref;
    this.autoScalingGroupArn = group.attrAutoScalingGroupArn;
    this.capacityProviderName = group.attrCapacityProviderName;
    const member: Member = { resource: group, cluster, provider: this.capacityProviderName, defaultStrategy: props.defaultStrategy, pool: { min, max } };
    join(member);
    if (props.warmPool) new CfnWarmPool(this, 'WarmPool', { ...props.warmPool, autoScalingGroupName: group.ref });
  }

  /** Appends lines to the user data, as they are: shell, PowerShell or Bottlerocket's TOML. */
  public addUserData(...commands: string[]): void {
    this.userData.addCommands(...commands);
  }

  /** Adds a statement to the hosts' role. */
  public addToRolePolicy(statement: iam.PolicyStatement): void {
    this.role.addToPrincipalPolicy(statement);
  }

  /** Gives the hosts a further security group. */
  public addSecurityGroup(securityGroup: ec2.ISecurityGroup): void {
    this.launchTemplate.addSecurityGroup(securityGroup);
    this.connections.addSecurityGroup(securityGroup);
  }
}

function agentOf(props: HostPoolProps, image: ec2.MachineImageConfig): Agent {
  const bottlerocket = BottleRocketImage.isBottleRocketImage(props.machineImage) || publicParameter(image)?.includes('/bottlerocket/') === true;
  return {
    cluster: props.cluster,
    osType: image.osType,
    bottlerocket: props.machineImageType === undefined ? bottlerocket : props.machineImageType === MachineImageType.BOTTLEROCKET,
    spot: props.spot !== undefined,
    warmPool: props.warmPool !== undefined,
    setsAttribute: props.readiness?.attribute !== undefined,
  };
}
