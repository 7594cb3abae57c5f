package compute

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// definition is one revision of a task definition.
type definition struct {
	spec        ecstypes.TaskDefinition
	family, arn string
	tags        []ecstypes.Tag
	needs       resources
	constraints []expression
}

func (d *definition) runsOn(kind ecstypes.LaunchType) bool {
	return slices.Contains(d.spec.Compatibilities, ecstypes.Compatibility(kind))
}

func (d *definition) awsvpc() bool { return d.spec.NetworkMode == ecstypes.NetworkModeAwsvpc }

func (w *World) handleDefinitions() {
	cloud.Handle(w.gw, serviceECS, "RegisterTaskDefinition", w.registerDefinition,
		"Family", "ContainerDefinitions", "Cpu", "Memory", "NetworkMode", "PlacementConstraints", "RequiresCompatibilities",
		"ExecutionRoleArn", "TaskRoleArn", "Volumes", "RuntimePlatform", "EphemeralStorage", "IpcMode", "PidMode",
		"ProxyConfiguration", "EnableFaultInjection", "Tags")
	cloud.Handle(w.gw, serviceECS, "DeregisterTaskDefinition", w.deregisterDefinition, "TaskDefinition")
	cloud.Handle(w.gw, serviceECS, "DescribeTaskDefinition", w.describeDefinition, "TaskDefinition", "Include")
}

// findDefinition takes an ARN, family:revision, or a family for its latest ACTIVE revision.
func (w *World) findDefinition(ref *string) (*definition, error) {
	family, revision, numbered := strings.Cut(shortName(str(ref)), ":")
	for _, d := range slices.Backward(w.definitions[family]) {
		if numbered && strconv.Itoa(int(d.spec.Revision)) == revision || !numbered && d.spec.Status == ecstypes.TaskDefinitionStatusActive {
			return d, nil
		}
	}
	return nil, clientError("Unable to describe task definition.")
}

func (w *World) activeDefinition(ref *string) (*definition, error) {
	d, err := w.findDefinition(ref)
	if err != nil {
		return nil, clientError("TaskDefinition not found.")
	}
	if d.spec.Status != ecstypes.TaskDefinitionStatusActive {
		return nil, clientError("TaskDefinition is inactive")
	}
	return d, nil
}

func (w *World) registerDefinition(c *cloud.Call, in *ecs.RegisterTaskDefinitionInput) (*ecs.RegisterTaskDefinitionOutput, error) {
	family := str(in.Family)
	if !validECSName(family) {
		return nil, clientError("Family contains invalid characters.")
	}
	if len(in.ContainerDefinitions) == 0 {
		return nil, clientError("Container list cannot be empty.")
	}
	if len(in.ContainerDefinitions) > 10 { // ecs/containers_per_task_definition_limit_rejected
		return nil, clientError("Too many containers.")
	}
	revision := 1
	if earlier := w.definitions[family]; len(earlier) > 0 {
		revision += int(earlier[len(earlier)-1].spec.Revision)
	}
	d := &definition{family: family, tags: in.Tags, arn: w.gw.ARN(serviceECS, fmt.Sprintf("task-definition/%s:%d", family, revision))}
	d.spec = ecstypes.TaskDefinition{
		Family: in.Family, Revision: int32(revision), TaskDefinitionArn: &d.arn, RegisteredAt: new(w.now()),
		Status: ecstypes.TaskDefinitionStatusActive, ContainerDefinitions: in.ContainerDefinitions, NetworkMode: in.NetworkMode,
		PlacementConstraints: in.PlacementConstraints, RequiresCompatibilities: in.RequiresCompatibilities,
		ExecutionRoleArn: in.ExecutionRoleArn, TaskRoleArn: in.TaskRoleArn, Volumes: in.Volumes, RuntimePlatform: in.RuntimePlatform,
		EphemeralStorage: in.EphemeralStorage, IpcMode: in.IpcMode, PidMode: in.PidMode,
		ProxyConfiguration: in.ProxyConfiguration, EnableFaultInjection: in.EnableFaultInjection,
	}
	if err := cmp.Or(checkNewECSTags(c, in.Tags), d.measure(in), d.parseConstraints(), d.deriveCompatibilities()); err != nil {
		return nil, err
	}
	w.definitions[family] = append(w.definitions[family], d)
	return &ecs.RegisterTaskDefinitionOutput{TaskDefinition: d.describe(), Tags: d.tags}, nil
}

// measure works out what a task reserves: the task's own size where it has one, else its containers'
// sum, with a soft memory limit before a hard one (ECS Developer Guide, "Amazon ECS task definition parameters").
func (d *definition) measure(in *ecs.RegisterTaskDefinitionInput) error {
	cpu, cpuOK := parseSize(str(in.Cpu), "vcpu")
	memory, memoryOK := parseSize(str(in.Memory), "gb")
	if !cpuOK || !memoryOK {
		return clientError("Invalid 'cpu' or 'memory' setting for task.")
	}
	for _, container := range in.ContainerDefinitions {
		reserved := int(valueOr(cmp.Or(container.MemoryReservation, container.Memory), 0))
		if reserved == 0 && memory == 0 {
			return clientError("Invalid setting for container '%s'. At least one of 'memory' or 'memoryReservation' must be specified.", str(container.Name))
		}
		d.needs = d.needs.plus(resources{cpu: int(container.Cpu), memory: reserved, gpus: gpusOf(container), ports: d.hostPorts(container)})
	}
	if cpu > 0 {
		d.needs.cpu, d.spec.Cpu = cpu, new(strconv.Itoa(cpu))
	}
	if memory > 0 {
		d.needs.memory, d.spec.Memory = memory, new(strconv.Itoa(memory))
	}
	if d.awsvpc() {
		d.needs.interfaces = 1
	}
	return nil
}

// parseSize reads "512", or a number of units of 1024 such as "0.5 vCPU" or "2GB".
func parseSize(text, unit string) (int, bool) {
	if text == "" {
		return 0, true
	}
	number, scaled := strings.CutSuffix(strings.ToLower(text), unit)
	size, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if scaled {
		size *= 1024
	}
	return int(size), err == nil && within(size, 0, 1<<30)
}

func gpusOf(container ecstypes.ContainerDefinition) int {
	for _, r := range container.ResourceRequirements {
		if n, err := strconv.Atoi(str(r.Value)); err == nil && r.Type == ecstypes.ResourceTypeGpu {
			return n
		}
	}
	return 0
}

// hostPorts returns the fixed ports that a container takes on its host.
func (d *definition) hostPorts(container ecstypes.ContainerDefinition) []port {
	var ports []port
	for _, m := range container.PortMappings {
		number := valueOr(m.HostPort, 0)
		if d.spec.NetworkMode == ecstypes.NetworkModeHost {
			number = valueOr(m.ContainerPort, 0)
		}
		if number != 0 && !d.awsvpc() {
			ports = append(ports, port{int(number), m.Protocol == ecstypes.TransportProtocolUdp})
		}
	}
	return ports
}

func (d *definition) parseConstraints() error {
	for _, constraint := range d.spec.PlacementConstraints {
		e, err := parseExpression(str(constraint.Expression))
		if err != nil {
			return err
		}
		d.constraints = append(d.constraints, e)
	}
	return nil
}

// deriveCompatibilities follows the ECS Developer Guide, "Amazon ECS task definition differences for Fargate".
func (d *definition) deriveCompatibilities() error {
	kinds := []ecstypes.Compatibility{ecstypes.CompatibilityEc2}
	if !d.awsvpc() {
		kinds = append(kinds, ecstypes.CompatibilityExternal)
	}
	if d.awsvpc() || d.spec.NetworkMode == ecstypes.NetworkModeHost {
		kinds = append(kinds, ecstypes.CompatibilityManagedInstances)
	}
	if d.awsvpc() && d.spec.Cpu != nil && d.spec.Memory != nil && d.needs.gpus == 0 && len(d.constraints) == 0 {
		kinds = append(kinds, ecstypes.CompatibilityFargate)
	}
	d.spec.Compatibilities = kinds
	for _, required := range d.spec.RequiresCompatibilities {
		if !slices.Contains(kinds, required) {
			return clientError("The task definition's network mode, size or constraints are not compatible with %s.", required)
		}
	}
	return nil
}

func (w *World) deregisterDefinition(_ *cloud.Call, in *ecs.DeregisterTaskDefinitionInput) (*ecs.DeregisterTaskDefinitionOutput, error) {
	d, err := w.findDefinition(in.TaskDefinition)
	if err != nil {
		return nil, err
	}
	d.spec.Status, d.spec.DeregisteredAt = ecstypes.TaskDefinitionStatusInactive, new(w.now())
	return &ecs.DeregisterTaskDefinitionOutput{TaskDefinition: d.describe()}, nil
}

func (w *World) describeDefinition(_ *cloud.Call, in *ecs.DescribeTaskDefinitionInput) (*ecs.DescribeTaskDefinitionOutput, error) {
	d, err := w.findDefinition(in.TaskDefinition)
	if err != nil {
		return nil, err
	}
	out := &ecs.DescribeTaskDefinitionOutput{TaskDefinition: d.describe(), Tags: []ecstypes.Tag{}}
	if slices.Contains(in.Include, ecstypes.TaskDefinitionFieldTags) {
		out.Tags = listed(d.tags)
	}
	return out, nil
}

// describe has the lists that ECS sends even when a request left them out (ECS API Reference, RegisterTaskDefinition, examples).
func (d *definition) describe() *ecstypes.TaskDefinition {
	out := d.spec
	out.Volumes, out.PlacementConstraints = listed(out.Volumes), listed(out.PlacementConstraints)
	out.ContainerDefinitions = mapped(out.ContainerDefinitions, func(c ecstypes.ContainerDefinition) ecstypes.ContainerDefinition {
		c.Environment, c.PortMappings = listed(c.Environment), listed(c.PortMappings)
		c.MountPoints, c.VolumesFrom, c.Essential = listed(c.MountPoints), listed(c.VolumesFrom), cmp.Or(c.Essential, new(true))
		return c
	})
	return &out
}
