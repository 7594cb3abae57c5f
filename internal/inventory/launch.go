package inventory

import "time"

// TemplateRef names a launch template's version: a number, $Latest or $Default.
type TemplateRef struct {
	ID      string `json:"launchTemplateId,omitempty"`
	Name    string `json:"launchTemplateName,omitempty"`
	Version string `json:"version,omitempty"`
}

// MixedInstances is a group's mixed instances policy.
type MixedInstances struct {
	LaunchTemplate struct {
		Template  *TemplateRef `json:"launchTemplateSpecification,omitempty"`
		Overrides []Override   `json:"overrides,omitempty"`
	} `json:"launchTemplate"`
	Distribution *Distribution `json:"instancesDistribution,omitempty"`
}

// Override is one choice of a mixed instances policy.
type Override struct {
	InstanceType     string                `json:"instanceType,omitempty"`
	Requirements     *InstanceRequirements `json:"instanceRequirements,omitempty"`
	ImageID          string                `json:"imageId,omitempty"`
	WeightedCapacity string                `json:"weightedCapacity,omitempty"`
	Template         *TemplateRef          `json:"launchTemplateSpecification,omitempty"`
}

// Distribution divides a group between On-Demand and Spot.
type Distribution struct {
	OnDemandAllocationStrategy string `json:"onDemandAllocationStrategy,omitempty"`
	OnDemandBaseCapacity       *int32 `json:"onDemandBaseCapacity,omitempty"`
	OnDemandPercentage         *int32 `json:"onDemandPercentageAboveBaseCapacity,omitempty"`
	SpotAllocationStrategy     string `json:"spotAllocationStrategy,omitempty"`
	SpotInstancePools          *int32 `json:"spotInstancePools,omitempty"`
	SpotMaxPrice               string `json:"spotMaxPrice,omitempty"`
}

// InstanceRequirements chooses instance types by their attributes.
type InstanceRequirements struct {
	VCPUCount                 *Range[int32]   `json:"vCpuCount,omitempty"`
	MemoryMiB                 *Range[int32]   `json:"memoryMiB,omitempty"`
	MemoryGiBPerVCPU          *Range[float64] `json:"memoryGiBPerVCpu,omitempty"`
	AcceleratorCount          *Range[int32]   `json:"acceleratorCount,omitempty"`
	AcceleratorTotalMemoryMiB *Range[int32]   `json:"acceleratorTotalMemoryMiB,omitempty"`
	BaselineEBSBandwidthMbps  *Range[int32]   `json:"baselineEbsBandwidthMbps,omitempty"`
	NetworkBandwidthGbps      *Range[float64] `json:"networkBandwidthGbps,omitempty"`
	NetworkInterfaceCount     *Range[int32]   `json:"networkInterfaceCount,omitempty"`
	TotalLocalStorageGB       *Range[float64] `json:"totalLocalStorageGB,omitempty"`
	AcceleratorManufacturers  []string        `json:"acceleratorManufacturers,omitempty"`
	AcceleratorNames          []string        `json:"acceleratorNames,omitempty"`
	AcceleratorTypes          []string        `json:"acceleratorTypes,omitempty"`
	AllowedInstanceTypes      []string        `json:"allowedInstanceTypes,omitempty"`
	ExcludedInstanceTypes     []string        `json:"excludedInstanceTypes,omitempty"`
	CPUManufacturers          []string        `json:"cpuManufacturers,omitempty"`
	InstanceGenerations       []string        `json:"instanceGenerations,omitempty"`
	LocalStorageTypes         []string        `json:"localStorageTypes,omitempty"`
	BareMetal                 string          `json:"bareMetal,omitempty"`
	BurstablePerformance      string          `json:"burstablePerformance,omitempty"`
	LocalStorage              string          `json:"localStorage,omitempty"`
	RequireHibernateSupport   *bool           `json:"requireHibernateSupport,omitempty"`
	OnDemandMaxPrice          *int32          `json:"onDemandMaxPricePercentageOverLowestPrice,omitempty"`
	SpotMaxPrice              *int32          `json:"spotMaxPricePercentageOverLowestPrice,omitempty"`
	SpotMaxPriceOfOnDemand    *int32          `json:"maxSpotPriceAsPercentageOfOptimalOnDemandPrice,omitempty"`
}

// Range is open at an end that is nil.
type Range[T any] struct {
	Min *T `json:"min,omitempty"`
	Max *T `json:"max,omitempty"`
}

// LaunchTemplate is a launch template that a group, an instance or one of the stacks uses. As does not convert its versions.
type LaunchTemplate struct {
	ID             string `json:"launchTemplateId"`
	Name           string `json:"launchTemplateName"`
	DefaultVersion int64  `json:"defaultVersionNumber"`
	LatestVersion  int64  `json:"latestVersionNumber"`
	// Versions are the default, the latest, and those that a group names or an instance came from, unless deleted since.
	Versions []LaunchTemplateVersion `json:"versions,omitempty"`
}

// LaunchTemplateVersion is one version.
type LaunchTemplateVersion struct {
	Number int64 `json:"versionNumber"`
	Launch
}

// LaunchConfiguration is a launch configuration that a group, an instance or one of the stacks uses. As does not convert it.
type LaunchConfiguration struct {
	Name string `json:"launchConfigurationName"`
	Launch
}

// Launch is what an instance is launched with.
type Launch struct {
	// ImageID may be resolve:ssm: and a parameter's name.
	ImageID      string                `json:"imageId,omitempty"`
	InstanceType string                `json:"instanceType,omitempty"`
	Requirements *InstanceRequirements `json:"instanceRequirements,omitempty"`
	Spot         bool                  `json:"spot,omitempty"`
	// InstanceProfile is a name or an ARN.
	InstanceProfile string `json:"instanceProfile,omitempty"`
	// InstanceTags are those that a launch template gives to instances.
	InstanceTags Tags     `json:"instanceTags,omitempty"`
	UserData     UserData `json:"userData,omitzero"`
}

// UserData is what is kept of user data: a digest, and what it tells the ECS agent, as userdata.Agent has it. What
// cfn-init does with a stack's metadata is worked in. It is zero where there is no user data.
type UserData struct {
	// Digest is that of the text, not of its base64.
	Digest string `json:"digest,omitempty"`
	// Format is linux, bottlerocket or windows.
	Format string `json:"format,omitempty"`
	// With neither Cluster nor Unknown, hosts join the cluster called default. Unknown follows the words "the user data".
	Cluster      string            `json:"cluster,omitempty"`
	Unknown      string            `json:"unknown,omitempty"`
	Attributes   map[string]string `json:"attributes,omitempty"`
	StopTimeout  time.Duration     `json:"stopTimeoutNanoseconds,omitempty"`
	SpotDraining bool              `json:"spotDraining,omitempty"`
	MayInstall   bool              `json:"mayInstall,omitempty"`
	NoShebang    bool              `json:"noShebang,omitempty"`
}

// Image is an image that is launched or running, unless it has been deregistered.
type Image struct {
	ID string `json:"imageId"`
	// Name is kept for a public image only. ami.Named tells its kind.
	Name         string `json:"name,omitempty"`
	Architecture string `json:"architecture,omitempty"`
	Platform     string `json:"platform,omitempty"`
}

// InstanceType is an instance type that is launched or running. As does not convert it.
type InstanceType struct {
	Name              string   `json:"instanceType"`
	Architectures     []string `json:"architectures,omitempty"`
	VCPUs             int32    `json:"vCpus"`
	MemoryMiB         int64    `json:"memoryMiB"`
	GPUs              int32    `json:"gpus,omitempty"`
	NetworkInterfaces int32    `json:"networkInterfaces,omitempty"`
}
