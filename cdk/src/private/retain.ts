import { Native } from './native-capacity';
import { Json } from './template';

const MANAGE_TAG = { Key: 'ecs-capacity:manage', Value: 'true', PropagateAtLaunch: false };

/** Keeps CloudFormation from deleting a resource, and says so where an adoption can still read it after the removal. */
export function retained(resource: Json): Json {
  return { ...resource, DeletionPolicy: 'Retain', Metadata: { ...resource.Metadata, 'ecs-capacity:retained': true } };
}

/** The template of the first step. */
export function retain(template: Json, native: Native): Json {
  const resources = { ...template.Resources };
  for (const { id } of native.groups) resources[id] = tagged(resources[id]);
  for (const id of [...native.groups.flatMap((group) => [group.id, group.provider ?? []].flat()), ...native.associations, ...native.custom]) {
    resources[id] = retained(resources[id]);
  }
  return { ...template, Resources: resources };
}

/** The tag is an update of the group, which must neither roll its outdated hosts nor reset its size. */
function tagged(group: Json): Json {
  const properties = { ...group.Properties, Tags: [...(group.Properties.Tags ?? []).filter((tag: Json) => tag.Key !== MANAGE_TAG.Key), MANAGE_TAG] };
  delete properties.DesiredCapacity;
  return { ...group, Properties: properties, UpdatePolicy: { AutoScalingScheduledAction: { IgnoreUnmodifiedGroupSizeProperties: true } } };
}
