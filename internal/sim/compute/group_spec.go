package compute

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	defaultServiceRole = "AWSServiceRoleForAutoScaling"
	// subnetListLength is from the Auto Scaling API Reference, CreateAutoScalingGroup.
	subnetListLength = 5000
)

// updatedSpec returns spec with a request laid over it. What the request does not name is kept, and a
// few settings are cleared by a special value (Auto Scaling API Reference, UpdateAutoScalingGroup).
func (w *World) updatedSpec(c *cloud.Call, spec astypes.AutoScalingGroup, in *autoscaling.UpdateAutoScalingGroupInput) (astypes.AutoScalingGroup, error) {
	spec.DesiredCapacityType = cmp.Or(in.DesiredCapacityType, spec.DesiredCapacityType)
	spec.AvailabilityZoneDistribution = cmp.Or(in.AvailabilityZoneDistribution, spec.AvailabilityZoneDistribution)
	spec.AvailabilityZoneImpairmentPolicy = cmp.Or(in.AvailabilityZoneImpairmentPolicy, spec.AvailabilityZoneImpairmentPolicy)
	spec.InstanceLifecyclePolicy = cmp.Or(in.InstanceLifecyclePolicy, spec.InstanceLifecyclePolicy)
	spec.CapacityRebalance = cmp.Or(in.CapacityRebalance, spec.CapacityRebalance)
	spec.CapacityReservationSpecification = cmp.Or(in.CapacityReservationSpecification, spec.CapacityReservationSpecification)
	spec.DefaultCooldown = cmp.Or(in.DefaultCooldown, spec.DefaultCooldown)
	spec.DeletionProtection = cmp.Or(in.DeletionProtection, spec.DeletionProtection)
	spec.HealthCheckType = cmp.Or(in.HealthCheckType, spec.HealthCheckType)
	spec.HealthCheckGracePeriod = cmp.Or(in.HealthCheckGracePeriod, spec.HealthCheckGracePeriod)
	spec.NewInstancesProtectedFromScaleIn = cmp.Or(in.NewInstancesProtectedFromScaleIn, spec.NewInstancesProtectedFromScaleIn)
	spec.ServiceLinkedRoleARN = cmp.Or(in.ServiceLinkedRoleARN, spec.ServiceLinkedRoleARN)
	spec.DefaultInstanceWarmup = clearedBy(-1, cmp.Or(in.DefaultInstanceWarmup, spec.DefaultInstanceWarmup))
	spec.MaxInstanceLifetime = clearedBy(0, cmp.Or(in.MaxInstanceLifetime, spec.MaxInstanceLifetime))
	spec.PlacementGroup = clearedBy("", cmp.Or(in.PlacementGroup, spec.PlacementGroup))
	spec.InstanceMaintenancePolicy = cmp.Or(in.InstanceMaintenancePolicy, spec.InstanceMaintenancePolicy)
	if p := spec.InstanceMaintenancePolicy; p != nil && valueOr(p.MinHealthyPercentage, 0) == -1 && valueOr(p.MaxHealthyPercentage, 0) == -1 {
		spec.InstanceMaintenancePolicy = nil
	}
	if len(in.TerminationPolicies) > 0 {
		spec.TerminationPolicies = in.TerminationPolicies
	}
	customRole := in.ServiceLinkedRoleARN != nil && !strings.HasSuffix(*in.ServiceLinkedRoleARN, "/"+defaultServiceRole)
	err := cmp.Or(
		resize(&spec, in.MinSize, in.MaxSize, in.DesiredCapacity), w.setPlaces(&spec, in), w.setLaunchSource(c, &spec, in),
		checkSpec(&spec), requireIf(c, customRole, "iam:PassRole"),
	)
	return spec, err
}

// resize moves the desired capacity inside new bounds, unless the request gives one, which must lie inside them.
func resize(spec *astypes.AutoScalingGroup, newMin, newMax, newDesired *int32) error {
	least, most := *cmp.Or(newMin, spec.MinSize), *cmp.Or(newMax, spec.MaxSize)
	desired := valueOr(newDesired, min(max(*spec.DesiredCapacity, least), most))
	switch {
	case least < 0: // autoscaling/create_asg_negative_min_size_rejected
		return validationError("Min bound, %d, must be non-negative", least)
	case most < least:
		return validationError("Max bound, %d, must be greater than or equal to min bound, %d", most, least)
	case !within(desired, least, most):
		return validationError("Desired capacity:%d must be between the specified min size:%d and max size:%d", desired, least, most)
	}
	spec.MinSize, spec.MaxSize, spec.DesiredCapacity = &least, &most, &desired
	return nil
}

// setPlaces takes the zones from the subnets, if there are any. Zones named beside
// subnets are not checked against them: which zone a simulated subnet lies in is arbitrary.
func (w *World) setPlaces(spec *astypes.AutoScalingGroup, in *autoscaling.UpdateAutoScalingGroupInput) (err error) {
	spec.VPCZoneIdentifier = cmp.Or(in.VPCZoneIdentifier, spec.VPCZoneIdentifier)
	switch {
	case len(str(in.VPCZoneIdentifier)) > subnetListLength:
		return cloud.TooLong("ValidationError", *in.VPCZoneIdentifier, "vPCZoneIdentifier", subnetListLength)
	case len(in.AvailabilityZones) > 0 && len(in.AvailabilityZoneIds) > 0:
		return validationError("You cannot specify both AvailabilityZones and AvailabilityZoneIds.")
	case len(in.AvailabilityZoneIds) > 0:
		spec.AvailabilityZones, err = w.zonesWithIDs(in.AvailabilityZoneIds)
	case len(in.AvailabilityZones) > 0:
		spec.AvailabilityZones, err = in.AvailabilityZones, w.checkZones(in.AvailabilityZones)
	case str(in.VPCZoneIdentifier) != "":
		zones := mapped(w.placesOf(spec), func(p place) string { return p.zone })
		slices.Sort(zones)
		spec.AvailabilityZones = slices.Compact(zones)
	case len(spec.AvailabilityZones) == 0:
		return validationError("At least one Availability Zone or VPC Subnet is required.")
	}
	return err
}

func checkSpec(spec *astypes.AutoScalingGroup) error {
	policies := []string{
		"Default", "AllocationStrategy", "ClosestToNextInstanceHour", "NewestInstance",
		"OldestInstance", "OldestLaunchConfiguration", "OldestLaunchTemplate",
	}
	for _, policy := range spec.TerminationPolicies {
		if !slices.Contains(policies, policy) && !strings.HasPrefix(policy, "arn:") {
			return validationError("The termination policy '%s' is not valid.", policy)
		}
	}
	for kind := range strings.SplitSeq(*spec.HealthCheckType, ",") {
		if !slices.Contains([]string{"EC2", "EBS", "ELB", "VPC_LATTICE"}, strings.TrimSpace(kind)) {
			return validationError("The health check type '%s' is not valid.", kind)
		}
	}
	switch protection := spec.DeletionProtection; {
	case protection != "" && !slices.Contains(protection.Values(), protection):
		return validationError("The deletion protection '%s' is not valid.", protection)
	case !within(valueOr(spec.MaxInstanceLifetime, 86400), 86400, 31536000):
		return validationError("maxInstanceLifetime must be equal to 0 or between 86400 and 31536000 seconds (inclusive)")
	case *spec.MaxSize == 0: // What the sizes count makes no difference to a group that can launch nothing.
	case valueOr(spec.DesiredCapacityType, "units") != "units":
		return cloud.NotModelled("capacity in %s", *spec.DesiredCapacityType)
	case weighted(spec.MixedInstancesPolicy):
		return cloud.NotModelled("instance weights")
	}
	return nil
}

func weighted(policy *astypes.MixedInstancesPolicy) bool {
	return policy != nil && slices.ContainsFunc(policy.LaunchTemplate.Overrides, func(o astypes.LaunchTemplateOverrides) bool {
		return valueOr(o.WeightedCapacity, "1") != "1"
	})
}

// setLaunchSource makes the one source that the request names replace the other two.
func (w *World) setLaunchSource(c *cloud.Call, spec *astypes.AutoScalingGroup, in *autoscaling.UpdateAutoScalingGroupInput) (err error) {
	named := filtered([]bool{in.LaunchTemplate != nil, in.LaunchConfigurationName != nil, in.MixedInstancesPolicy != nil}, func(b bool) bool { return b })
	hasOne := spec.LaunchTemplate != nil || spec.LaunchConfigurationName != nil || spec.MixedInstancesPolicy != nil
	if len(named) == 0 && hasOne {
		return nil
	}
	if len(named) != 1 {
		return validationError("Valid requests must contain either LaunchTemplate, LaunchConfigurationName, InstanceId or MixedInstancesPolicy parameter.")
	}
	oldPolicy := spec.MixedInstancesPolicy
	spec.LaunchTemplate, spec.LaunchConfigurationName, spec.MixedInstancesPolicy = nil, in.LaunchConfigurationName, nil
	switch {
	case in.LaunchTemplate != nil:
		if spec.LaunchTemplate, err = w.checkedTemplate(c, in.LaunchTemplate); err == nil {
			err = w.checkLaunchable(spec.LaunchTemplate)
		}
	case in.MixedInstancesPolicy != nil:
		spec.MixedInstancesPolicy, err = w.checkedPolicy(c, valueOr(oldPolicy, astypes.MixedInstancesPolicy{}), in.MixedInstancesPolicy)
	default:
		_, err = w.findConfiguration(in.LaunchConfigurationName)
	}
	return err
}

// checkedTemplate returns a reference as reads show it: with id, name and version. The caller needs the
// right to launch from the template (Auto Scaling User Guide, "Control Amazon EC2 launch template usage in Auto Scaling groups").
func (w *World) checkedTemplate(c *cloud.Call, ref *astypes.LaunchTemplateSpecification) (*astypes.LaunchTemplateSpecification, error) {
	if ref == nil || (ref.LaunchTemplateId == nil) == (ref.LaunchTemplateName == nil) {
		return nil, validationError("Valid requests must contain either launchTemplateId or LaunchTemplateName, but not both.")
	}
	t, version, err := w.resolveTemplate(ref)
	if err != nil {
		return nil, validationError("You must use a valid fully-formed launch template. %s", messageOf(err))
	}
	data := version.data
	if err := cmp.Or(
		c.Require("ec2:RunInstances"), requireIf(c, data.IamInstanceProfile != nil, "iam:PassRole"),
		requireIf(c, len(data.TagSpecifications) > 0, "ec2:CreateTags"),
	); err != nil {
		return nil, err
	}
	return &astypes.LaunchTemplateSpecification{
		LaunchTemplateId: &t.id, LaunchTemplateName: &t.name, Version: new(cmp.Or(str(ref.Version), versionDefault)),
	}, nil
}

// checkedPolicy keeps the parts of a mixed instances policy that an update leaves out (Auto Scaling API Reference, UpdateAutoScalingGroup).
func (w *World) checkedPolicy(c *cloud.Call, old astypes.MixedInstancesPolicy, in *astypes.MixedInstancesPolicy) (*astypes.MixedInstancesPolicy, error) {
	before, asked := valueOr(old.LaunchTemplate, astypes.LaunchTemplate{}), valueOr(in.LaunchTemplate, astypes.LaunchTemplate{})
	source := before
	var err error
	if asked.LaunchTemplateSpecification != nil || before.LaunchTemplateSpecification == nil {
		if source.LaunchTemplateSpecification, err = w.checkedTemplate(c, asked.LaunchTemplateSpecification); err != nil {
			return nil, err
		}
	}
	if asked.Overrides != nil {
		source.Overrides = slices.Clone(asked.Overrides)
		for i := range source.Overrides {
			if err := w.checkOverride(c, &source.Overrides[i]); err != nil {
				return nil, err
			}
		}
	}
	byAttributes := len(source.Overrides) > 0 && source.Overrides[0].InstanceRequirements != nil
	return &astypes.MixedInstancesPolicy{
		LaunchTemplate: &source, InstancesDistribution: mergeDistribution(old.InstancesDistribution, in.InstancesDistribution, byAttributes),
	}, nil
}

func (w *World) checkOverride(c *cloud.Call, o *astypes.LaunchTemplateOverrides) (err error) {
	switch {
	case (o.InstanceType == nil) == (o.InstanceRequirements == nil):
		return validationError("An override must contain either InstanceType or InstanceRequirements, but not both.")
	case o.LaunchTemplateSpecification != nil:
		o.LaunchTemplateSpecification, err = w.checkedTemplate(c, o.LaunchTemplateSpecification)
	}
	return err
}

// mergeDistribution fills in the defaults of the Auto Scaling API Reference, InstancesDistribution.
func mergeDistribution(before, change *astypes.InstancesDistribution, byAttributes bool) *astypes.InstancesDistribution {
	const lowestPrice = "lowest-price"
	old, d := valueOr(before, astypes.InstancesDistribution{}), valueOr(change, astypes.InstancesDistribution{})
	onDemand := "prioritized"
	if byAttributes {
		onDemand = lowestPrice
	}
	d.OnDemandAllocationStrategy = cmp.Or(d.OnDemandAllocationStrategy, old.OnDemandAllocationStrategy, &onDemand)
	d.OnDemandBaseCapacity = cmp.Or(d.OnDemandBaseCapacity, old.OnDemandBaseCapacity, new(int32(0)))
	d.OnDemandPercentageAboveBaseCapacity = cmp.Or(d.OnDemandPercentageAboveBaseCapacity, old.OnDemandPercentageAboveBaseCapacity, new(int32(100)))
	d.SpotAllocationStrategy = cmp.Or(d.SpotAllocationStrategy, old.SpotAllocationStrategy, new(lowestPrice))
	d.SpotMaxPrice = clearedBy("", cmp.Or(d.SpotMaxPrice, old.SpotMaxPrice))
	if d.DistributionSegments == nil { // That an empty list clears them is assumed.
		d.DistributionSegments = old.DistributionSegments
	}
	if *d.SpotAllocationStrategy == lowestPrice {
		d.SpotInstancePools = cmp.Or(d.SpotInstancePools, old.SpotInstancePools, new(int32(2)))
	}
	return &d
}
