package steward

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/packing"
	"cfn-ecs-capacity/internal/service"
)

// needs returns what the replacements of a host's tasks need, and reads whatever else it takes to place them.
func (s *survey) needs(ctx context.Context, host packing.Host) ([]packing.Task, error) {
	running := withoutDaemons(s.tasks[host.ID], s.daemons)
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
		tasks[i] = packing.NewTask(task, services[hosts.ServiceOf(task)], *definition)
		// An attribute that its present host lacks is evidently not enforced.
		tasks[i].Attributes = slices.DeleteFunc(tasks[i].Attributes, func(name string) bool { return !host.Attributes[name] })
		if err := s.prepareHosts(ctx, tasks[i]); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// immovable returns a task that no drain would move, as a list of one, or nil.
func (s *survey) immovable(ctx context.Context, tasks []types.Task) ([]packing.Task, error) {
	pin := func(arn *string, cause string) []packing.Task {
		return []packing.Task{{Group: "task " + awsapi.Name(aws.ToString(arn)), Pinned: cause}}
	}
	var arns []string
	for _, task := range tasks {
		if aws.ToString(task.LastStatus) != "RUNNING" || aws.ToString(task.DesiredStatus) != "RUNNING" {
			return pin(task.TaskArn, "is starting or stopping"), nil
		}
		if hosts.ServiceOf(task) == "" {
			return pin(task.TaskArn, "belongs to no service"), nil
		}
		arns = append(arns, aws.ToString(task.TaskArn))
	}
	for batch := range slices.Chunk(arns, 100) {
		out, err := s.api.ECS().GetTaskProtection(ctx, &ecs.GetTaskProtectionInput{Cluster: &s.cluster, Tasks: batch})
		if err != nil {
			return nil, err
		}
		if len(out.Failures) > 0 {
			return pin(out.Failures[0].Arn, "may have task protection"), nil
		}
		if i := slices.IndexFunc(out.ProtectedTasks, func(p types.ProtectedTask) bool { return p.ProtectionEnabled }); i >= 0 {
			return pin(out.ProtectedTasks[i].TaskArn, "has task protection"), nil
		}
	}
	return nil, nil
}

// services returns the tasks' services by name. One that is gone is missing, and so not in a steady state.
func (s *survey) services(ctx context.Context, tasks []types.Task) (map[string]types.Service, error) {
	var names []string
	for _, task := range tasks {
		names = append(names, hosts.ServiceOf(task))
	}
	found, err := service.Describe(ctx, s.api, s.cluster, slices.Compact(slices.Sorted(slices.Values(names))))
	byName := map[string]types.Service{}
	for _, one := range found {
		byName[one.Name] = one.Service
	}
	return byName, err
}

func (s *survey) definition(ctx context.Context, arn string) (*types.TaskDefinition, error) {
	if s.definitions[arn] == nil {
		out, err := s.api.ECS().DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{TaskDefinition: &arn})
		if err != nil {
			return nil, err
		}
		s.definitions[arn] = out.TaskDefinition
	}
	return s.definitions[arn], nil
}

// prepareHosts adds to the snapshot what the task asks of a host and ECS does not report with it.
func (s *survey) prepareHosts(ctx context.Context, task packing.Task) error {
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

// evaluate has ECS itself say which hosts satisfy a constraint. One that it refuses as a filter is satisfied by none.
func (s *survey) evaluate(ctx context.Context, expression string) error {
	if s.evaluated[expression] {
		return nil
	}
	s.evaluated[expression] = true
	in := &ecs.ListContainerInstancesInput{Cluster: &s.cluster, Filter: &expression}
	for pages := ecs.NewListContainerInstancesPaginator(s.api.ECS(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return awsapi.Tolerate(err, fault.InvalidRequest)
		}
		for _, host := range s.group.Hosts {
			if slices.Contains(page.ContainerInstanceArns, s.hosts[host.ID].ARN) {
				host.MemberOf[expression] = true
			}
		}
	}
	return nil
}

// countInterfaces works out each sampled host's free network interfaces. No API gives the higher limit of a host with a
// trunk interface, so it is taken to be the most that a host of the same kind is seen to use.
func (s *survey) countInterfaces(ctx context.Context) error {
	type kind struct {
		instanceType ec2types.InstanceType
		trunked      bool
	}
	kinds, used, limits := map[string]kind{}, map[string]int{}, map[kind]int{}
	instanceTypes := map[ec2types.InstanceType]bool{}
	for id, tasks := range s.tasks {
		k := kind{ec2types.InstanceType(attribute(s.hosts[id], "ecs.instance-type")), attribute(s.hosts[id], "ecs.awsvpc-trunk-id") != ""}
		kinds[id], used[id], instanceTypes[k.instanceType] = k, interfacesOf(tasks), true
		limits[k] = max(limits[k], used[id])
	}
	in := &ec2.DescribeInstanceTypesInput{InstanceTypes: slices.Sorted(maps.Keys(instanceTypes))}
	secondary := map[ec2types.InstanceType]int{}
	for pages := ec2.NewDescribeInstanceTypesPaginator(s.api.EC2(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, info := range page.InstanceTypes {
			if info.NetworkInfo != nil {
				secondary[info.InstanceType] = int(aws.ToInt32(info.NetworkInfo.MaximumNetworkInterfaces)) - 1
			}
		}
	}
	for i := range s.group.Hosts {
		host := &s.group.Hosts[i]
		if k, sampled := kinds[host.ID]; sampled {
			host.Free[packing.Interfaces] = max(limits[k], secondary[k.instanceType]) - used[host.ID]
		}
	}
	return nil
}

func interfacesOf(tasks []types.Task) int {
	count := 0
	for _, task := range tasks {
		if slices.ContainsFunc(task.Attachments, func(a types.Attachment) bool { return aws.ToString(a.Type) == "ElasticNetworkInterface" }) {
			count++
		}
	}
	return count
}

func attribute(host *hosts.Host, name string) string {
	for _, a := range host.Attributes {
		if aws.ToString(a.Name) == name {
			return aws.ToString(a.Value)
		}
	}
	return ""
}
