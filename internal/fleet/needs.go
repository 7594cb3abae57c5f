package fleet

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/containerinstance"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/awsapi/taskdef"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// needs returns what the replacements of a host's tasks need, and reads whatever else it takes to place them.
func (s *groupSnapshot) needs(ctx context.Context, host packing.Host) ([]packing.Task, error) {
	running := workAmong(s.tasks[host.ID], s.daemons)
	pinned, err := s.immovable(ctx, running)
	if err != nil || pinned != nil {
		return pinned, err
	}
	services, err := s.services(ctx, running)
	if err != nil {
		return nil, err
	}
	tasks := make([]packing.Task, len(running))
	for i, task := range running {
		definition, err := s.definition(ctx, aws.ToString(task.TaskDefinitionArn))
		if err != nil {
			return nil, err
		}
		tasks[i] = packing.NewTask(task, services[ServiceOf(task)], *definition)
		// An attribute that its present host lacks is evidently not enforced.
		tasks[i].Attributes = slices.DeleteFunc(tasks[i].Attributes, func(name string) bool { return !host.Attributes[name] })
		if err := s.prepareHosts(ctx, tasks[i]); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// immovable returns a task that no drain would move, as a list of one, or nil.
func (s *groupSnapshot) immovable(ctx context.Context, tasks []types.Task) ([]packing.Task, error) {
	pin := func(arn *string, cause string) []packing.Task {
		return []packing.Task{{Group: "task " + awsapi.Name(aws.ToString(arn)), Pinned: cause}}
	}
	var arns []string
	for _, task := range tasks {
		if aws.ToString(task.LastStatus) != "RUNNING" || aws.ToString(task.DesiredStatus) != "RUNNING" {
			return pin(task.TaskArn, "is starting or stopping"), nil
		}
		if ServiceOf(task) == "" {
			return pin(task.TaskArn, "belongs to no service"), nil
		}
		arns = append(arns, aws.ToString(task.TaskArn))
	}
	for batch := range slices.Chunk(arns, ecstask.PerCall) {
		switch protected, unknown, err := ecstask.Protected(ctx, s.api, s.cluster, batch); {
		case err != nil:
			return nil, err
		case len(unknown) > 0:
			return pin(unknown[0].Arn, "may have task protection"), nil
		case len(protected) > 0:
			return pin(protected[0].TaskArn, "has task protection"), nil
		}
	}
	return nil, nil
}

// services returns the tasks' services by name. One that is gone is missing, and so not in a steady state.
func (s *groupSnapshot) services(ctx context.Context, tasks []types.Task) (map[string]types.Service, error) {
	var names []string
	for _, task := range tasks {
		names = append(names, ServiceOf(task))
	}
	found, err := service.Describe(ctx, s.api, s.cluster, slices.Compact(slices.Sorted(slices.Values(names))))
	byName := map[string]types.Service{}
	for _, one := range found {
		byName[one.Name] = one.Service
	}
	return byName, err
}

func (s *groupSnapshot) definition(ctx context.Context, arn string) (*types.TaskDefinition, error) {
	if s.definitions[arn] == nil {
		definition, err := taskdef.Require(ctx, s.api, arn)
		if err != nil {
			return nil, err
		}
		s.definitions[arn] = definition
	}
	return s.definitions[arn], nil
}

// prepareHosts adds to the snapshot what the task asks of a host and ECS does not report with it.
func (s *groupSnapshot) prepareHosts(ctx context.Context, task packing.Task) error {
	for _, expression := range task.MemberOf {
		if err := s.evaluate(ctx, expression); err != nil {
			return err
		}
	}
	if task.Needs[packing.Interfaces] == 0 || s.counted {
		return nil
	}
	s.counted = true
	return s.countInterfaces(ctx)
}

func (s *groupSnapshot) evaluate(ctx context.Context, expression string) error {
	if s.evaluated[expression] {
		return nil
	}
	s.evaluated[expression] = true
	members, err := containerinstance.Matching(ctx, s.api, s.cluster, expression)
	for _, host := range s.group.Hosts {
		host.MemberOf[expression] = members[s.hosts[host.ID].ARN]
	}
	return err
}

// countInterfaces works out each sampled host's free network interfaces. No API gives the higher limit of a host with a
// trunk interface, so it is taken to be the most that a host of the same kind is seen to use.
func (s *groupSnapshot) countInterfaces(ctx context.Context) error {
	type kind struct {
		instanceType string
		trunked      bool
	}
	kinds, used, limits := map[string]kind{}, map[string]int{}, map[kind]int{}
	var names []string
	for id, tasks := range s.tasks {
		k := kind{s.hosts[id].instanceType(), s.hosts[id].trunked()}
		kinds[id], used[id], names = k, interfacesOf(tasks), append(names, k.instanceType)
		limits[k] = max(limits[k], used[id])
	}
	sizes, err := describeTypes(ctx, s.api, names)
	for i := range s.group.Hosts {
		host := &s.group.Hosts[i]
		if k, sampled := kinds[host.ID]; sampled {
			host.Free[packing.Interfaces] = max(limits[k], sizes[k.instanceType].offers[packing.Interfaces]) - used[host.ID]
		}
	}
	return err
}
