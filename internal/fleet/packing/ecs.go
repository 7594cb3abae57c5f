package packing

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/tags"
)

// NewHost reads what ECS reports of a container instance. The caller adds its tasks, its free network interfaces
// and the constraints it satisfies.
func NewHost(instance types.ContainerInstance) Host {
	host := Host{
		ID:         aws.ToString(instance.Ec2InstanceId),
		Provider:   aws.ToString(instance.CapacityProviderName),
		Attributes: map[string]bool{},
		MemberOf:   map[string]bool{},
	}
	host.Total, _ = resources(instance.RegisteredResources)
	host.Free, host.TakenPorts = resources(instance.RemainingResources)
	for _, attribute := range instance.Attributes {
		host.Attributes[aws.ToString(attribute.Name)] = true
	}
	return host
}

// resources reads a resource list. In RemainingResources the ports are the taken ones and the GPUs the free ones
// (ECS API Reference, ContainerInstance).
func resources(list []types.Resource) (amounts Amounts, ports []Port) {
	for _, resource := range list {
		switch name := aws.ToString(resource.Name); name {
		case "CPU":
			amounts[CPU] = int(resource.IntegerValue)
		case "MEMORY":
			amounts[Memory] = int(resource.IntegerValue)
		case "GPU":
			amounts[GPU] = len(resource.StringSetValue)
		case "PORTS", "PORTS_UDP":
			for _, text := range resource.StringSetValue {
				if number, err := strconv.Atoi(text); err == nil {
					ports = append(ports, Port{number, name == "PORTS_UDP"})
				}
			}
		}
	}
	return amounts, ports
}

// NewTask works out what the replacement of a service's task needs.
func NewTask(running types.Task, service types.Service, definition types.TaskDefinition) Task {
	task := Task{
		Group:    aws.ToString(running.Group),
		Provider: aws.ToString(running.CapacityProviderName),
		Binpack:  len(service.PlacementStrategy) > 0 && service.PlacementStrategy[0].Type == types.PlacementStrategyTypeBinpack,
		Pinned:   pinned(service),
	}
	for _, container := range definition.ContainerDefinitions {
		task.addContainer(container, definition.NetworkMode)
	}
	task.addDefinition(definition)
	for _, constraint := range service.PlacementConstraints {
		task.addConstraint(string(constraint.Type), aws.ToString(constraint.Expression))
	}
	return task
}

func (t *Task) addContainer(container types.ContainerDefinition, mode types.NetworkMode) {
	t.Needs[CPU] += int(container.Cpu)
	// ECS reserves the soft limit where there is one (ECS API Reference, ContainerDefinition).
	if reserved := aws.ToInt32(container.MemoryReservation); reserved > 0 {
		t.Needs[Memory] += int(reserved)
	} else {
		t.Needs[Memory] += int(aws.ToInt32(container.Memory))
	}
	for _, requirement := range container.ResourceRequirements {
		if requirement.Type != types.ResourceTypeGpu || requirement.SharingStrategy != nil {
			t.Pinned = "needs a device whose free amount is not known"
			continue
		}
		t.Needs[GPU] += t.number(aws.ToString(requirement.Value))
	}
	for _, mapping := range container.PortMappings {
		t.addPort(mapping, mode)
	}
}

func (t *Task) addPort(mapping types.PortMapping, mode types.NetworkMode) {
	number := aws.ToInt32(mapping.HostPort)
	switch {
	case mode == types.NetworkModeAwsvpc || mode == types.NetworkModeNone:
		return
	case mapping.ContainerPortRange != nil:
		t.Pinned = "needs a range of host ports"
	case mode == types.NetworkModeHost:
		number = aws.ToInt32(mapping.ContainerPort)
	}
	if number != 0 {
		t.Ports = append(t.Ports, Port{int(number), mapping.Protocol == types.TransportProtocolUdp})
	}
}

func (t *Task) addDefinition(definition types.TaskDefinition) {
	t.Needs[CPU] = max(t.Needs[CPU], t.number(aws.ToString(definition.Cpu)))
	t.Needs[Memory] = max(t.Needs[Memory], t.number(aws.ToString(definition.Memory)))
	if definition.NetworkMode == types.NetworkModeAwsvpc {
		t.Needs[Interfaces] = 1
	}
	for _, attribute := range definition.RequiresAttributes {
		t.Attributes = append(t.Attributes, aws.ToString(attribute.Name))
	}
	for _, constraint := range definition.PlacementConstraints {
		t.addConstraint(string(constraint.Type), aws.ToString(constraint.Expression))
	}
	if definition.RuntimePlatform != nil {
		t.addPlatform(*definition.RuntimePlatform)
	}
}

func (t *Task) addPlatform(platform types.RuntimePlatform) {
	if platform.CpuArchitecture != "" {
		t.MemberOf = append(t.MemberOf, "attribute:ecs.cpu-architecture == "+strings.ToLower(string(platform.CpuArchitecture)))
	}
	if system, _, _ := strings.Cut(string(platform.OperatingSystemFamily), "_"); system != "" {
		t.MemberOf = append(t.MemberOf, "attribute:ecs.os-type == "+strings.ToLower(system))
	}
}

func (t *Task) addConstraint(kind, expression string) {
	switch {
	case kind == "distinctInstance":
		t.Distinct = true
	case kind != "memberOf":
		t.Pinned = "has a placement constraint of the unknown type " + kind
	case strings.Contains(expression, "task:group") || strings.Contains(expression, "runningTasksCount"):
		// Which hosts satisfy it changes with every task that moves.
		t.Pinned = "has a placement constraint that depends on other tasks"
	default:
		t.MemberOf = append(t.MemberOf, expression)
	}
}

// number reads an amount, and pins the task if it is not a plain count.
func (t *Task) number(text string) int {
	number, err := strconv.Atoi(text)
	if err != nil && text != "" {
		t.Pinned = fmt.Sprintf("asks for the amount %q, which is not a count", text)
	}
	return number
}

// pinned says why a drain would not simply replace the service's tasks like for like.
func pinned(service types.Service) string {
	switch {
	case slices.ContainsFunc(service.Tags, func(tag types.Tag) bool {
		return aws.ToString(tag.Key) == tags.Move && aws.ToString(tag.Value) == "never"
	}):
		return "is tagged " + tags.Move + " = never"
	case aws.ToString(service.Status) != "ACTIVE", len(service.Deployments) > 1, len(service.TaskSets) > 1,
		service.RunningCount != service.DesiredCount, service.PendingCount > 0:
		return "is not in a steady state"
	case Headroom(service) == 0:
		return "may neither start an extra task nor stop one, by its deployment configuration"
	}
	return ""
}

// Headroom returns how many of a service's tasks ECS may replace at once. It rounds up for the minimum and down for the
// maximum (ECS API Reference, DeploymentConfiguration).
func Headroom(service types.Service) int {
	config, desired := service.DeploymentConfiguration, int(service.DesiredCount)
	if config == nil || config.MinimumHealthyPercent == nil || config.MaximumPercent == nil {
		return max(desired, 1)
	}
	fewest := (desired*int(*config.MinimumHealthyPercent) + 99) / 100
	most := desired * int(*config.MaximumPercent) / 100
	return max(desired-fewest, 0) + max(most-desired, 0)
}
