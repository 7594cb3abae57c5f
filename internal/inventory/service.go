package inventory

import "time"

// Service is an ECS service that is not INACTIVE.
type Service struct {
	Name               string    `json:"serviceName"`
	ARN                string    `json:"serviceArn"`
	Status             string    `json:"status"`
	CreatedAt          time.Time `json:"createdAt,omitzero"`
	SchedulingStrategy string    `json:"schedulingStrategy,omitempty"`
	DesiredCount       int32     `json:"desiredCount"`
	RunningCount       int32     `json:"runningCount"`
	PendingCount       int32     `json:"pendingCount,omitempty"`
	Revision
	// Controller has no type where ECS reports none, which means ECS.
	Controller                  Controller              `json:"deploymentController,omitzero"`
	DeploymentConfiguration     DeploymentConfiguration `json:"deploymentConfiguration,omitzero"`
	PlacementConstraints        []Constraint            `json:"placementConstraints,omitempty"`
	PlacementStrategy           []PlacementStrategy     `json:"placementStrategy,omitempty"`
	AvailabilityZoneRebalancing string                  `json:"availabilityZoneRebalancing,omitempty"`
	HealthCheckGracePeriod      *int32                  `json:"healthCheckGracePeriodSeconds,omitempty"`
	// Deployments has the primary one first. A service of another controller than ECS has TaskSets instead.
	Deployments []Deployment `json:"deployments,omitempty"`
	TaskSets    []TaskSet    `json:"taskSets,omitempty"`
	Tags        Tags         `json:"tags,omitempty"`
}

// Revision is what a service, a deployment or a task set runs, and where.
type Revision struct {
	// TaskDefinition is an ARN.
	TaskDefinition  string         `json:"taskDefinition,omitempty"`
	LaunchType      string         `json:"launchType,omitempty"`
	Strategy        []StrategyItem `json:"capacityProviderStrategy,omitempty"`
	PlatformVersion string         `json:"platformVersion,omitempty"`
	Network         *Network       `json:"networkConfiguration,omitempty"`
	LoadBalancers   []LoadBalancer `json:"loadBalancers,omitempty"`
}

// Controller is ECS, CODE_DEPLOY or EXTERNAL.
type Controller struct {
	Type string `json:"type,omitempty"`
}

// DeploymentConfiguration is how a service replaces its tasks.
type DeploymentConfiguration struct {
	MinimumHealthyPercent *int32          `json:"minimumHealthyPercent,omitempty"`
	MaximumPercent        *int32          `json:"maximumPercent,omitempty"`
	CircuitBreaker        *CircuitBreaker `json:"deploymentCircuitBreaker,omitempty"`
	Strategy              string          `json:"strategy,omitempty"`
	BakeTimeInMinutes     *int32          `json:"bakeTimeInMinutes,omitempty"`
	Linear                *Linear         `json:"linearConfiguration,omitempty"`
	Canary                *Canary         `json:"canaryConfiguration,omitempty"`
}

// CircuitBreaker fails a deployment whose tasks do not start.
type CircuitBreaker struct {
	Enable   bool `json:"enable"`
	Rollback bool `json:"rollback"`
}

// Linear is the steps of a linear deployment.
type Linear struct {
	StepPercent           *float64 `json:"stepPercent,omitempty"`
	StepBakeTimeInMinutes *int32   `json:"stepBakeTimeInMinutes,omitempty"`
}

// Canary is the first step of a canary deployment.
type Canary struct {
	CanaryPercent           *float64 `json:"canaryPercent,omitempty"`
	CanaryBakeTimeInMinutes *int32   `json:"canaryBakeTimeInMinutes,omitempty"`
}

// Constraint is distinctInstance, or memberOf with an expression.
type Constraint struct {
	Type       string `json:"type"`
	Expression string `json:"expression,omitempty"`
}

// PlacementStrategy is random, or spread or binpack with a field.
type PlacementStrategy struct {
	Type  string `json:"type"`
	Field string `json:"field,omitempty"`
}

// Network is the network of tasks in awsvpc mode.
type Network struct {
	VPC struct {
		Subnets        []string `json:"subnets,omitempty"`
		SecurityGroups []string `json:"securityGroups,omitempty"`
		AssignPublicIP string   `json:"assignPublicIp,omitempty"`
	} `json:"awsvpcConfiguration"`
}

// LoadBalancer sends traffic to a container.
type LoadBalancer struct {
	TargetGroupARN   string `json:"targetGroupArn,omitempty"`
	LoadBalancerName string `json:"loadBalancerName,omitempty"`
	ContainerName    string `json:"containerName,omitempty"`
	ContainerPort    int32  `json:"containerPort,omitempty"`
}

// Deployment is one of a service's deployments.
type Deployment struct {
	ID           string    `json:"id"`
	Status       string    `json:"status"`
	RolloutState string    `json:"rolloutState,omitempty"`
	CreatedAt    time.Time `json:"createdAt,omitzero"`
	DesiredCount int32     `json:"desiredCount"`
	RunningCount int32     `json:"runningCount"`
	PendingCount int32     `json:"pendingCount,omitempty"`
	FailedTasks  int32     `json:"failedTasks,omitempty"`
	Revision
}

// TaskSet is one of a service's task sets.
type TaskSet struct {
	ID              string    `json:"id"`
	Status          string    `json:"status"`
	StabilityStatus string    `json:"stabilityStatus,omitempty"`
	CreatedAt       time.Time `json:"createdAt,omitzero"`
	// ExternalID and StartedBy are kept for CodeDeploy's task sets only.
	ExternalID string `json:"externalId,omitempty"`
	StartedBy  string `json:"startedBy,omitempty"`
	Scale      struct {
		Unit  string  `json:"unit,omitempty"`
		Value float64 `json:"value"`
	} `json:"scale,omitzero"`
	DesiredCount int32 `json:"computedDesiredCount"`
	RunningCount int32 `json:"runningCount"`
	PendingCount int32 `json:"pendingCount,omitempty"`
	Revision
}

// TaskDefinition is what placing and stopping a task depends on.
type TaskDefinition struct {
	ARN                     string       `json:"taskDefinitionArn"`
	Family                  string       `json:"family"`
	Revision                int32        `json:"revision"`
	Status                  string       `json:"status,omitempty"`
	CPU                     string       `json:"cpu,omitempty"`
	Memory                  string       `json:"memory,omitempty"`
	NetworkMode             string       `json:"networkMode,omitempty"`
	RequiresCompatibilities []string     `json:"requiresCompatibilities,omitempty"`
	RequiresAttributes      []NameValue  `json:"requiresAttributes,omitempty"`
	PlacementConstraints    []Constraint `json:"placementConstraints,omitempty"`
	RuntimePlatform         *Platform    `json:"runtimePlatform,omitempty"`
	Containers              []Container  `json:"containerDefinitions"`
}

// Platform is what a task must run on.
type Platform struct {
	CPUArchitecture       string `json:"cpuArchitecture,omitempty"`
	OperatingSystemFamily string `json:"operatingSystemFamily,omitempty"`
}

// Container has no image, environment, secrets, command or log options.
type Container struct {
	Name                 string        `json:"name"`
	Essential            *bool         `json:"essential,omitempty"`
	CPU                  int32         `json:"cpu,omitempty"`
	Memory               int32         `json:"memory,omitempty"`
	MemoryReservation    int32         `json:"memoryReservation,omitempty"`
	StopTimeout          *int32        `json:"stopTimeout,omitempty"`
	PortMappings         []PortMapping `json:"portMappings,omitempty"`
	ResourceRequirements []Requirement `json:"resourceRequirements,omitempty"`
}

// PortMapping is a container's port.
type PortMapping struct {
	ContainerPort      int32  `json:"containerPort,omitempty"`
	ContainerPortRange string `json:"containerPortRange,omitempty"`
	HostPort           int32  `json:"hostPort,omitempty"`
	Protocol           string `json:"protocol,omitempty"`
}

// Requirement is a number of GPUs or other devices.
type Requirement struct {
	Type  string `json:"type"`
	Value string `json:"value,omitempty"`
	// Shared says that it has a sharing strategy, which As does not convert.
	Shared bool `json:"shared,omitempty"`
}
