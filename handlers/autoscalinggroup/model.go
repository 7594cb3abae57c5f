// Package autoscalinggroup is the type Org::ECS::AutoScalingGroup: a group that knows it runs ECS tasks.
package autoscalinggroup

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet"
)

// Model is the type's properties. Where the SDK's types have the template's shape, they are used as they are.
type Model struct {
	AutoScalingGroupName string
	Cluster              string

	MinSize, MaxSize    int32
	DesiredCapacity     *int32
	DesiredCapacityType *string

	VPCZoneIdentifier       []string
	AvailabilityZones       []string
	AvailabilityZoneIDs     []string `json:"AvailabilityZoneIds"`
	LaunchTemplate          *types.LaunchTemplateSpecification
	LaunchConfigurationName *string
	MixedInstancesPolicy    *types.MixedInstancesPolicy

	AvailabilityZoneDistribution     *types.AvailabilityZoneDistribution
	AvailabilityZoneImpairmentPolicy *types.AvailabilityZoneImpairmentPolicy
	SkipZonalShiftValidation         *bool
	CapacityRebalance                *bool
	CapacityReservationSpecification *types.CapacityReservationSpecification
	Cooldown                         *int32
	DefaultInstanceWarmup            *int32
	DeletionProtection               types.DeletionProtection
	HealthCheckType                  *string
	HealthCheckGracePeriod           *int32
	InstanceLifecyclePolicy          *types.InstanceLifecyclePolicy
	InstanceMaintenancePolicy        *types.InstanceMaintenancePolicy
	MaxInstanceLifetime              *int32
	NewInstancesProtectedFromScaleIn *bool
	PlacementGroup                   *string
	ServiceLinkedRoleARN             *string
	SuspendedProcesses               []string
	TerminationPolicies              []string

	LifecycleHookSpecificationList []types.LifecycleHookSpecification
	MetricsCollection              []Metrics
	NotificationConfigurations     []Notification
	TargetGroupARNs                []string
	LoadBalancerNames              []string
	TrafficSources                 []types.TrafficSourceIdentifier
	Tags                           []tags.Tag

	CapacityProvider *OwnProvider
	Drain            *fleet.Settings
	Readiness        *fleet.Readiness
	RollingUpdate    *RollingUpdate
	ScaleIn          *ScaleIn
	Renewal          *Renewal

	AutoScalingGroupARN  string
	CapacityProviderName string
}

// Metrics is an item of MetricsCollection. With no names it stands for all metrics.
type Metrics struct {
	Granularity string
	Metrics     []string
}

// Notification is an item of NotificationConfigurations.
type Notification struct {
	TopicARN          string
	NotificationTypes []string
}

// OwnProvider is the CapacityProvider block.
type OwnProvider struct {
	provider.Settings
	DefaultStrategy *cluster.Share
	Evacuation      *evacuation.Settings
	Tags            []tags.Tag
}

// RollingUpdate is how outdated hosts are replaced.
type RollingUpdate struct {
	Enabled         *bool
	CanaryHosts     *int32
	MaxSurgePercent *int32
	MaxBatchSize    *int32
	PauseSeconds    *int32
	Alarms          []string
}

// ScaleIn is the work that the group asks of the steward.
type ScaleIn struct {
	Force                   *bool
	OnTimeout               string
	ConsolidateBelowPercent *int32
}

const (
	typeName = "AutoScalingGroup"
	// units is the DesiredCapacityType of a group that counts instances.
	units = "units"
)

// Type is the catalogue's entry.
var Type = resource.Definition[Model, Memo]{Name: typeName, Normalize: normalize, Check: check, CheckStrict: checkStrict, Handle: handle}

func normalize(m *Model) {
	m.Cluster = awsapi.Name(m.Cluster)
	m.VPCZoneIdentifier = splitCommas(m.VPCZoneIdentifier...)
	if m.HealthCheckType != nil {
		m.HealthCheckType = aws.String(healthChecks(*m.HealthCheckType))
	}
	if d := m.AvailabilityZoneDistribution; d != nil {
		d.CapacityDistributionStrategy = cmp.Or(d.CapacityDistributionStrategy, types.CapacityDistributionStrategyBalancedBestEffort)
	}
	if p := m.InstanceLifecyclePolicy; p != nil && (p.RetentionTriggers == nil || p.RetentionTriggers.TerminateHookAbandon == "") {
		m.InstanceLifecyclePolicy = retainsNothing()
	}
	protected := true
	if own := m.CapacityProvider; own != nil {
		own.FillIn(true)
		protected = own.Protects()
	}
	m.NewInstancesProtectedFromScaleIn = cmp.Or(m.NewInstancesProtectedFromScaleIn, &protected)
	for i := range m.Tags {
		// ECS does not count an instance that lacks its tag.
		m.Tags[i].PropagateAtLaunch = aws.Bool(m.Tags[i].Propagates() || m.Tags[i].Key == tags.ECSManaged)
	}
	for i := range m.LifecycleHookSpecificationList {
		hook := &m.LifecycleHookSpecificationList[i]
		hook.DefaultResult, hook.HeartbeatTimeout = cmp.Or(hook.DefaultResult, aws.String("ABANDON")), cmp.Or(hook.HeartbeatTimeout, aws.Int32(3600))
	}
	for i, notification := range m.NotificationConfigurations {
		if len(notification.NotificationTypes) == 0 {
			const prefix = "autoscaling:EC2_INSTANCE_"
			m.NotificationConfigurations[i].NotificationTypes = []string{
				prefix + "LAUNCH", prefix + "LAUNCH_ERROR", prefix + "TERMINATE", prefix + "TERMINATE_ERROR",
			}
		}
	}
}

func retainsNothing() *types.InstanceLifecyclePolicy {
	return &types.InstanceLifecyclePolicy{RetentionTriggers: &types.RetentionTriggers{TerminateHookAbandon: types.RetentionActionTerminate}}
}

func splitCommas(lists ...string) []string {
	return strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// healthChecks returns one spelling for a list of health check types. EC2's check is always on, named or not.
func healthChecks(list string) string {
	checks := slices.DeleteFunc(splitCommas(strings.ToUpper(list)), func(check string) bool { return check == "EC2" })
	slices.Sort(checks)
	return cmp.Or(strings.Join(slices.Compact(checks), ","), "EC2")
}

type template struct {
	*types.LaunchTemplateSpecification
	path []string
}

// templates returns every launch template that the model names, the main one first.
func (m *Model) templates() []template {
	all := []template{{m.LaunchTemplate, []string{"LaunchTemplate"}}}
	if mixed := m.MixedInstancesPolicy; mixed != nil && mixed.LaunchTemplate != nil {
		at := []string{"MixedInstancesPolicy", "LaunchTemplate"}
		all = append(all, template{mixed.LaunchTemplate.LaunchTemplateSpecification, append(at, "LaunchTemplateSpecification")})
		for i, override := range mixed.LaunchTemplate.Overrides {
			all = append(all, template{override.LaunchTemplateSpecification, append(at, "Overrides", strconv.Itoa(i), "LaunchTemplateSpecification")})
		}
	}
	return slices.DeleteFunc(all, func(t template) bool { return t.LaunchTemplateSpecification == nil })
}

func (m *Model) overrides() []types.LaunchTemplateOverrides {
	if m.MixedInstancesPolicy == nil || m.MixedInstancesPolicy.LaunchTemplate == nil {
		return nil
	}
	return m.MixedInstancesPolicy.LaunchTemplate.Overrides
}

// rolling returns RollingUpdate with its defaults.
func (m *Model) rolling() RollingUpdate {
	r := *cmp.Or(m.RollingUpdate, &RollingUpdate{})
	r.Enabled, r.MaxSurgePercent = cmp.Or(r.Enabled, aws.Bool(true)), cmp.Or(r.MaxSurgePercent, aws.Int32(100))
	r.CanaryHosts = cmp.Or(r.CanaryHosts, aws.Int32(1))
	return r
}
