package inventory

import (
	"maps"
	"slices"
	"strconv"
	"time"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// Cluster is an ECS cluster that is not INACTIVE, with what runs in it.
type Cluster struct {
	Name              string         `json:"clusterName"`
	ARN               string         `json:"clusterArn"`
	Status            string         `json:"status"`
	AttachmentsStatus string         `json:"attachmentsStatus,omitempty"`
	Providers         []string       `json:"capacityProviders,omitempty"`
	DefaultStrategy   []StrategyItem `json:"defaultCapacityProviderStrategy,omitempty"`
	Settings          []NameValue    `json:"settings,omitempty"`
	Tags              Tags           `json:"tags,omitempty"`

	ContainerInstances []ContainerInstance `json:"containerInstances,omitempty"`
	Services           []Service           `json:"services,omitempty"`
	// Tasks are those that ECS means to keep running, standalone ones and those on Fargate too.
	Tasks []Task `json:"tasks,omitempty"`
}

// NameValue is a setting, an attribute or a metric's dimension.
type NameValue struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// StrategyItem is one provider's share in a strategy.
type StrategyItem struct {
	Provider string `json:"capacityProvider"`
	Base     int32  `json:"base,omitempty"`
	Weight   int32  `json:"weight,omitempty"`
}

// Provider is a capacity provider that is not INACTIVE.
type Provider struct {
	Name         string `json:"name"`
	ARN          string `json:"capacityProviderArn"`
	Type         string `json:"type,omitempty"`
	Status       string `json:"status"`
	UpdateStatus string `json:"updateStatus,omitempty"`
	// Cluster is set for a provider of Managed Instances, and Group for one of an Auto Scaling group.
	Cluster string         `json:"cluster,omitempty"`
	Group   *GroupProvider `json:"autoScalingGroupProvider,omitempty"`
	Tags    Tags           `json:"tags,omitempty"`
}

// GroupProvider is how a provider manages its group. The switches are ENABLED or DISABLED.
type GroupProvider struct {
	// ARN may be that of a group that has been deleted.
	ARN                          string         `json:"autoScalingGroupArn"`
	ManagedScaling               ManagedScaling `json:"managedScaling,omitzero"`
	ManagedTerminationProtection string         `json:"managedTerminationProtection,omitempty"`
	ManagedDraining              string         `json:"managedDraining,omitempty"`
}

// ManagedScaling is a provider's scaling of its group.
type ManagedScaling struct {
	Status                 string `json:"status,omitempty"`
	TargetCapacity         int32  `json:"targetCapacity,omitempty"`
	MinimumScalingStepSize int32  `json:"minimumScalingStepSize,omitempty"`
	MaximumScalingStepSize int32  `json:"maximumScalingStepSize,omitempty"`
	InstanceWarmupPeriod   *int32 `json:"instanceWarmupPeriod,omitempty"`
}

// ContainerInstance is a registered host. Its method ECS converts it, not As.
type ContainerInstance struct {
	// ID is the last part of its ARN.
	ID             string    `json:"id"`
	InstanceID     string    `json:"ec2InstanceId,omitempty"`
	Provider       string    `json:"capacityProviderName,omitempty"`
	Status         string    `json:"status"`
	AgentConnected bool      `json:"agentConnected"`
	RegisteredAt   time.Time `json:"registeredAt,omitzero"`
	Registered     Resources `json:"registered"`
	// Remaining has the ports that are taken, as ECS reports them.
	Remaining  Resources         `json:"remaining"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

// Resources are a host's CPU units, MiB of memory, GPUs and ports.
type Resources struct {
	CPU      int32    `json:"cpu"`
	Memory   int32    `json:"memory"`
	GPUs     int      `json:"gpus,omitempty"`
	Ports    []string `json:"ports,omitempty"`
	UDPPorts []string `json:"udpPorts,omitempty"`
}

// ECS returns the host as ECS describes it, with the id for an ARN and numbers for the ids of its GPUs.
func (c ContainerInstance) ECS() ecstypes.ContainerInstance {
	out := ecstypes.ContainerInstance{
		ContainerInstanceArn: &c.ID, Ec2InstanceId: &c.InstanceID, CapacityProviderName: &c.Provider, Status: &c.Status,
		AgentConnected: c.AgentConnected, RegisteredAt: &c.RegisteredAt,
		RegisteredResources: c.Registered.ecs(), RemainingResources: c.Remaining.ecs(),
	}
	for _, name := range slices.Sorted(maps.Keys(c.Attributes)) {
		out.Attributes = append(out.Attributes, ecstypes.Attribute{Name: &name, Value: new(c.Attributes[name])})
	}
	return out
}

func (r Resources) ecs() []ecstypes.Resource {
	var gpus []string
	for i := range r.GPUs {
		gpus = append(gpus, strconv.Itoa(i))
	}
	return []ecstypes.Resource{
		{Name: new("CPU"), IntegerValue: r.CPU}, {Name: new("MEMORY"), IntegerValue: r.Memory}, {Name: new("GPU"), StringSetValue: gpus},
		{Name: new("PORTS"), StringSetValue: r.Ports}, {Name: new("PORTS_UDP"), StringSetValue: r.UDPPorts},
	}
}

// Task is a task. As converts only its group, provider, launch type, status and starter.
type Task struct {
	// ID is the last part of its ARN.
	ID string `json:"id"`
	// Definition is FAMILY:REVISION. Inventory.DefinitionOf finds it.
	Definition string `json:"definition"`
	// Group is service:NAME for the task of a service.
	Group string `json:"group,omitempty"`
	// StartedBy is the id of a service's deployment or task set. For a standalone task it is a digest.
	StartedBy string `json:"startedBy,omitempty"`
	// Host is the id of its container instance. It is empty on Fargate, and while the task waits for capacity.
	Host       string `json:"host,omitempty"`
	Provider   string `json:"capacityProviderName,omitempty"`
	LaunchType string `json:"launchType,omitempty"`
	LastStatus string `json:"lastStatus"`
	// StartedAt is kept for standalone tasks only.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// ProtectedUntil is when its scale-in protection ends, if it has any.
	ProtectedUntil time.Time `json:"protectedUntil,omitzero"`
}
