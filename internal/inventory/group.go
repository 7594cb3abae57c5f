package inventory

import "time"

// Group is an Auto Scaling group.
type Group struct {
	Name      string    `json:"autoScalingGroupName"`
	ARN       string    `json:"autoScalingGroupArn"`
	CreatedAt time.Time `json:"createdTime,omitzero"`
	// Status is empty unless the group is being deleted.
	Status              string `json:"status,omitempty"`
	MinSize             int32  `json:"minSize"`
	MaxSize             int32  `json:"maxSize"`
	DesiredCapacity     int32  `json:"desiredCapacity"`
	DesiredCapacityType string `json:"desiredCapacityType,omitempty"`

	// A group has one of these three.
	LaunchTemplate       *TemplateRef    `json:"launchTemplate,omitempty"`
	LaunchConfiguration  string          `json:"launchConfigurationName,omitempty"`
	MixedInstancesPolicy *MixedInstances `json:"mixedInstancesPolicy,omitempty"`

	AvailabilityZones []string `json:"availabilityZones,omitempty"`
	// Subnets are joined by commas.
	Subnets          string `json:"vpcZoneIdentifier,omitempty"`
	PlacementGroup   string `json:"placementGroup,omitempty"`
	ZoneDistribution *struct {
		Strategy string `json:"capacityDistributionStrategy,omitempty"`
	} `json:"availabilityZoneDistribution,omitempty"`
	ZoneImpairmentPolicy *struct {
		HealthCheckBehavior string `json:"impairedZoneHealthCheckBehavior,omitempty"`
		ZonalShiftEnabled   *bool  `json:"zonalShiftEnabled,omitempty"`
	} `json:"availabilityZoneImpairmentPolicy,omitempty"`
	CapacityReservation *struct {
		Preference string `json:"capacityReservationPreference,omitempty"`
		Target     *struct {
			IDs       []string `json:"capacityReservationIds,omitempty"`
			GroupARNs []string `json:"capacityReservationResourceGroupArns,omitempty"`
		} `json:"capacityReservationTarget,omitempty"`
	} `json:"capacityReservationSpecification,omitempty"`

	NewInstancesProtected  bool     `json:"newInstancesProtectedFromScaleIn"`
	CapacityRebalance      *bool    `json:"capacityRebalance,omitempty"`
	MaxInstanceLifetime    int32    `json:"maxInstanceLifetime,omitempty"`
	DefaultCooldown        int32    `json:"defaultCooldown"`
	DefaultInstanceWarmup  *int32   `json:"defaultInstanceWarmup,omitempty"`
	HealthCheckType        string   `json:"healthCheckType,omitempty"`
	HealthCheckGracePeriod int32    `json:"healthCheckGracePeriod"`
	TerminationPolicies    []string `json:"terminationPolicies,omitempty"`
	DeletionProtection     string   `json:"deletionProtection,omitempty"`
	ServiceLinkedRoleARN   string   `json:"serviceLinkedRoleArn,omitempty"`
	MaintenancePolicy      *struct {
		MinHealthyPercentage *int32 `json:"minHealthyPercentage,omitempty"`
		MaxHealthyPercentage *int32 `json:"maxHealthyPercentage,omitempty"`
	} `json:"instanceMaintenancePolicy,omitempty"`
	LifecyclePolicy *struct {
		RetentionTriggers *struct {
			TerminateHookAbandon string `json:"terminateHookAbandon,omitempty"`
		} `json:"retentionTriggers,omitempty"`
	} `json:"instanceLifecyclePolicy,omitempty"`

	SuspendedProcesses []Process       `json:"suspendedProcesses,omitempty"`
	EnabledMetrics     []GroupMetric   `json:"enabledMetrics,omitempty"`
	LoadBalancerNames  []string        `json:"loadBalancerNames,omitempty"`
	TargetGroupARNs    []string        `json:"targetGroupArns,omitempty"`
	TrafficSources     []TrafficSource `json:"trafficSources,omitempty"`
	WarmPool           *WarmPool       `json:"warmPoolConfiguration,omitempty"`
	Tags               Tags            `json:"tags,omitempty"`
	Instances          []Instance      `json:"instances,omitempty"`

	// The rest comes from calls of its own.
	WarmInstances []Instance      `json:"warmInstances,omitempty"`
	Hooks         []Hook          `json:"lifecycleHooks,omitempty"`
	Schedules     []GroupSchedule `json:"scheduledActions,omitempty"`
	Notifications []Notification  `json:"notifications,omitempty"`
	Policies      []GroupPolicy   `json:"policies,omitempty"`
}

// Process is a process such as AZRebalance.
type Process struct {
	Name string `json:"processName"`
}

// GroupMetric is a metric that a group reports.
type GroupMetric struct {
	Metric      string `json:"metric"`
	Granularity string `json:"granularity,omitempty"`
}

// TrafficSource is a load balancer or a target group.
type TrafficSource struct {
	Identifier string `json:"identifier"`
	Type       string `json:"type,omitempty"`
}

// WarmPool is the settings of a warm pool.
type WarmPool struct {
	MinSize                  *int32 `json:"minSize,omitempty"`
	MaxGroupPreparedCapacity *int32 `json:"maxGroupPreparedCapacity,omitempty"`
	PoolState                string `json:"poolState,omitempty"`
	Status                   string `json:"status,omitempty"`
	ReusePolicy              *struct {
		ReuseOnScaleIn bool `json:"reuseOnScaleIn"`
	} `json:"instanceReusePolicy,omitempty"`
}

// Instance is an instance of a group or of its warm pool.
type Instance struct {
	ID               string `json:"instanceId"`
	Type             string `json:"instanceType,omitempty"`
	AvailabilityZone string `json:"availabilityZone,omitempty"`
	LifecycleState   string `json:"lifecycleState"`
	HealthStatus     string `json:"healthStatus,omitempty"`
	Protected        bool   `json:"protectedFromScaleIn"`
	WeightedCapacity string `json:"weightedCapacity,omitempty"`
	// LaunchTemplate has a numbered version. An instance whose launch configuration was deleted has neither.
	LaunchTemplate      *TemplateRef `json:"launchTemplate,omitempty"`
	LaunchConfiguration string       `json:"launchConfigurationName,omitempty"`

	// The rest is from EC2. State is empty if EC2 did not describe the instance, and then none of it is known.
	State      string    `json:"state,omitempty"`
	ImageID    string    `json:"imageId,omitempty"`
	SubnetID   string    `json:"subnetId,omitempty"`
	LaunchedAt time.Time `json:"launchTime,omitzero"`
	Spot       bool      `json:"spot,omitempty"`
	// ECSManaged says that it has the tag AmazonECSManaged. Its other tags are left out.
	ECSManaged bool `json:"ecsManaged,omitempty"`
}

// Hook is a lifecycle hook. Its metadata is a digest.
type Hook struct {
	Name             string `json:"lifecycleHookName"`
	Transition       string `json:"lifecycleTransition"`
	DefaultResult    string `json:"defaultResult,omitempty"`
	HeartbeatTimeout int32  `json:"heartbeatTimeout,omitempty"`
	GlobalTimeout    int32  `json:"globalTimeout,omitempty"`
	TargetARN        string `json:"notificationTargetArn,omitempty"`
	RoleARN          string `json:"roleArn,omitempty"`
	Metadata         string `json:"notificationMetadata,omitempty"`
}

// GroupSchedule is a group's scheduled action.
type GroupSchedule struct {
	Name            string    `json:"scheduledActionName"`
	Recurrence      string    `json:"recurrence,omitempty"`
	TimeZone        string    `json:"timeZone,omitempty"`
	StartTime       time.Time `json:"startTime,omitzero"`
	EndTime         time.Time `json:"endTime,omitzero"`
	MinSize         *int32    `json:"minSize,omitempty"`
	MaxSize         *int32    `json:"maxSize,omitempty"`
	DesiredCapacity *int32    `json:"desiredCapacity,omitempty"`
}

// Notification is one kind of event that a group sends to a topic.
type Notification struct {
	TopicARN string `json:"topicArn"`
	Type     string `json:"notificationType"`
}

// GroupPolicy is a scaling policy of a group. That of managed scaling is left out: the provider stands for it.
type GroupPolicy struct {
	Name    string     `json:"policyName"`
	ARN     string     `json:"policyArn,omitempty"`
	Type    string     `json:"policyType,omitempty"`
	Enabled *bool      `json:"enabled,omitempty"`
	Alarms  []AlarmRef `json:"alarms,omitempty"`
}
