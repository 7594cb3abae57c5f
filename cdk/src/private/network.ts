import { isDeepStrictEqual } from 'node:util';
import { chain, Json, references } from './template';

const RULES = ['AWS::EC2::SecurityGroupIngress', 'AWS::EC2::SecurityGroupEgress'];

/** The types that open a way for hosts, and that no host refers to. */
export const NETWORK_TYPES = [...RULES, 'AWS::EC2::Route', 'AWS::EC2::SubnetRouteTableAssociation', 'AWS::EC2::VPCEndpoint'];

/**
 * The candidates that a group must wait for: the rules that name its hosts' security groups, routes and VPC endpoints. Otherwise
 * CloudFormation deletes them as the group begins to drain, which cuts off its tasks and agents. Those that wait for the group are left out.
 */
export function networkOf(find: (id: string) => Json, groupId: string, candidates: string[]): string[] {
  const groups = references(find(groupId).Properties).flatMap((id) => securityGroups(find(id)?.Properties ?? {}));
  return candidates.filter((id) => {
    const { Type: type, Condition: condition, Properties: rule = {} } = find(id) ?? {};
    const named = [rule.GroupId, rule.SourceSecurityGroupId, rule.DestinationSecurityGroupId];
    return NETWORK_TYPES.includes(type) && condition === undefined &&
      (!RULES.includes(type) || groups.some((group) => named.some((name) => isDeepStrictEqual(name, group)))) &&
      !chain(find, id, groupId);
  });
}

/** The security groups of a launch template or a launch configuration. */
function securityGroups({ LaunchTemplateData: data = {}, SecurityGroups: groups }: Json): Json[] {
  return [groups, data.SecurityGroupIds, ...[data.NetworkInterfaces ?? []].flat().map((nic: Json) => nic.Groups)].flatMap((ids) => ids ?? []);
}
