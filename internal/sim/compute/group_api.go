package compute

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// groupName is printable ASCII without a colon (Auto Scaling API Reference, CreateAutoScalingGroup).
var groupName = regexp.MustCompile(`^[!-9;-~]{1,255}$`)

func (w *World) handleGroups() {
	shared := []string{
		"AutoScalingGroupName", "MinSize", "MaxSize", "DesiredCapacity", "DesiredCapacityType", "VPCZoneIdentifier", "AvailabilityZones",
		"AvailabilityZoneDistribution", "LaunchTemplate", "LaunchConfigurationName", "MixedInstancesPolicy", "CapacityRebalance",
		"CapacityReservationSpecification", "DefaultCooldown", "DefaultInstanceWarmup", "DeletionProtection", "HealthCheckType",
		"HealthCheckGracePeriod", "InstanceMaintenancePolicy", "MaxInstanceLifetime", "NewInstancesProtectedFromScaleIn",
		"PlacementGroup", "ServiceLinkedRoleARN", "TerminationPolicies", "AvailabilityZoneIds", "AvailabilityZoneImpairmentPolicy",
		"SkipZonalShiftValidation", "InstanceLifecyclePolicy",
	}
	cloud.Handle(w.gw, serviceAutoScaling, "CreateAutoScalingGroup", w.createGroup,
		with(shared, "LifecycleHookSpecificationList", "Tags", "TargetGroupARNs", "LoadBalancerNames", "TrafficSources")...)
	cloud.Handle(w.gw, serviceAutoScaling, "UpdateAutoScalingGroup", w.updateGroup, shared...)
	cloud.Handle(w.gw, serviceAutoScaling, "DeleteAutoScalingGroup", w.deleteGroup, "AutoScalingGroupName", "ForceDelete")
	cloud.Handle(w.gw, serviceAutoScaling, "SetDesiredCapacity", w.setDesiredCapacity, "AutoScalingGroupName", "DesiredCapacity", "HonorCooldown")
}

func (w *World) createGroup(c *cloud.Call, in *autoscaling.CreateAutoScalingGroupInput) (*autoscaling.CreateAutoScalingGroupOutput, error) {
	name := str(in.AutoScalingGroupName)
	if old := w.groupNamed(name); old != nil {
		suffix := ""
		if old.deleting() {
			suffix = " and is pending delete"
		}
		return nil, cloud.Errorf("AlreadyExists", "AutoScalingGroup by this name already exists - A group with the name %s already exists%s", name, suffix)
	}
	if !groupName.MatchString(name) || in.MinSize == nil || in.MaxSize == nil {
		return nil, validationError("A group needs MinSize, MaxSize and a name of 1 to 255 printable ASCII characters without a colon.")
	}
	g := &group{w: w, name: name}
	g.tracked = track(w, groupState{spec: g.defaultSpec(in)})
	spec, err := w.updatedSpec(c, g.cur.spec, settingsOf(in))
	if err := cmp.Or(err, checkCreationRights(c, in, len(w.groups.all) == 0), g.checkTags(c, in.Tags)); err != nil {
		return nil, err
	}
	sources := slices.Concat(sourcesOf(targetSource, in.TargetGroupARNs), sourcesOf(classicSource, in.LoadBalancerNames), in.TrafficSources)
	spec.TrafficSources, err = withSources(nil, sources)
	if err := cmp.Or(err, w.checkSources(spec.TrafficSources), g.checkLimits(&spec)); err != nil {
		return nil, err
	}
	g.cur.spec = spec
	for _, h := range in.LifecycleHookSpecificationList {
		hook := astypes.LifecycleHook{
			LifecycleHookName: h.LifecycleHookName, LifecycleTransition: h.LifecycleTransition, DefaultResult: h.DefaultResult,
			HeartbeatTimeout: h.HeartbeatTimeout, NotificationMetadata: h.NotificationMetadata,
			NotificationTargetARN: h.NotificationTargetARN, RoleARN: h.RoleARN,
		}
		if err := g.putCheckedHook(c, hook); err != nil {
			return nil, err
		}
	}
	g.arn = w.gw.ARN(serviceAutoScaling, "autoScalingGroup:"+w.uuid("group")+":autoScalingGroupName/"+name)
	g.setTags(in.Tags)
	w.groups.add(name, g)
	// By default a provider is assumed to keep pointing at the group that is gone.
	for _, p := range w.providers.all {
		if p.group != nil && p.group.name == name && !p.inactive() && w.gw.Quirk(QuirkProviderFollowsName) {
			p.group, g.provider = g, p
			p.syncGroup()
		}
	}
	return &autoscaling.CreateAutoScalingGroupOutput{}, nil
}

// checkCreationRights follows the Auto Scaling User Guide, "Service-linked roles for
// Amazon EC2 Auto Scaling" and "Tag Auto Scaling groups and instances".
func checkCreationRights(c *cloud.Call, in *autoscaling.CreateAutoScalingGroupInput, first bool) error {
	return cmp.Or(
		requireIf(c, first && in.ServiceLinkedRoleARN == nil, "iam:CreateServiceLinkedRole"),
		requireIf(c, len(in.Tags) > 0, "autoscaling:CreateOrUpdateTags"),
	)
}

// defaultSpec has what reads show for the settings that a create leaves out (Auto Scaling API Reference, CreateAutoScalingGroup).
func (g *group) defaultSpec(in *autoscaling.CreateAutoScalingGroupInput) astypes.AutoScalingGroup {
	return astypes.AutoScalingGroup{
		AutoScalingGroupName: &g.name, AutoScalingGroupARN: &g.arn, CreatedTime: new(g.w.now()),
		MinSize: in.MinSize, MaxSize: in.MaxSize, DesiredCapacity: in.MinSize, VPCZoneIdentifier: new(""),
		DefaultCooldown: new(int32(300)), HealthCheckType: new("EC2"), HealthCheckGracePeriod: new(int32(0)),
		NewInstancesProtectedFromScaleIn: new(false), TerminationPolicies: []string{"Default"},
		ServiceLinkedRoleARN: new("arn:aws:iam::" + g.w.gw.AccountID + ":role/aws-service-role/autoscaling.amazonaws.com/" + defaultServiceRole),
		AvailabilityZoneDistribution: &astypes.AvailabilityZoneDistribution{
			CapacityDistributionStrategy: astypes.CapacityDistributionStrategyBalancedBestEffort,
		},
		CapacityReservationSpecification: &astypes.CapacityReservationSpecification{
			CapacityReservationPreference: astypes.CapacityReservationPreferenceDefault,
		},
	}
}

// settingsOf returns the part of a create that an update could also say.
func settingsOf(in *autoscaling.CreateAutoScalingGroupInput) *autoscaling.UpdateAutoScalingGroupInput {
	return &autoscaling.UpdateAutoScalingGroupInput{
		MinSize: in.MinSize, MaxSize: in.MaxSize, DesiredCapacity: in.DesiredCapacity, DesiredCapacityType: in.DesiredCapacityType,
		VPCZoneIdentifier: in.VPCZoneIdentifier, AvailabilityZones: in.AvailabilityZones, AvailabilityZoneDistribution: in.AvailabilityZoneDistribution,
		LaunchTemplate: in.LaunchTemplate, LaunchConfigurationName: in.LaunchConfigurationName, MixedInstancesPolicy: in.MixedInstancesPolicy,
		CapacityRebalance: in.CapacityRebalance, CapacityReservationSpecification: in.CapacityReservationSpecification,
		DefaultCooldown: in.DefaultCooldown, DefaultInstanceWarmup: in.DefaultInstanceWarmup, DeletionProtection: in.DeletionProtection,
		HealthCheckType: in.HealthCheckType, HealthCheckGracePeriod: in.HealthCheckGracePeriod,
		InstanceMaintenancePolicy: in.InstanceMaintenancePolicy, MaxInstanceLifetime: in.MaxInstanceLifetime,
		NewInstancesProtectedFromScaleIn: in.NewInstancesProtectedFromScaleIn, PlacementGroup: in.PlacementGroup,
		ServiceLinkedRoleARN: in.ServiceLinkedRoleARN, TerminationPolicies: in.TerminationPolicies,
		AvailabilityZoneIds: in.AvailabilityZoneIds, AvailabilityZoneImpairmentPolicy: in.AvailabilityZoneImpairmentPolicy,
		InstanceLifecyclePolicy: in.InstanceLifecyclePolicy,
	}
}

// groupToUpdate is changeableGroup for the calls whose refusal does not name the group (autoscaling/attach_load_balancer_during_group_deletion_blocked).
func (w *World) groupToUpdate(name *string) (*group, error) {
	if w.groupNamed(str(name)) == nil {
		return nil, validationError("AutoScalingGroup name not found - null")
	}
	return w.changeableGroup(name)
}

// updateGroup changes nothing about existing instances (Auto Scaling API Reference, UpdateAutoScalingGroup).
func (w *World) updateGroup(c *cloud.Call, in *autoscaling.UpdateAutoScalingGroupInput) (*autoscaling.UpdateAutoScalingGroupOutput, error) {
	g, err := w.groupToUpdate(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	spec, err := w.updatedSpec(c, g.cur.spec, in)
	if err := cmp.Or(g.checkSourceIsFree(in), err, g.checkLimits(&spec)); err != nil {
		return nil, err
	}
	g.setSpec(spec, caller(c))
	g.failures = launchFailures{}
	return &autoscaling.UpdateAutoScalingGroupOutput{}, nil
}

func (w *World) setDesiredCapacity(c *cloud.Call, in *autoscaling.SetDesiredCapacityInput) (*autoscaling.SetDesiredCapacityOutput, error) {
	g, err := w.changeableGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	switch desired := int(valueOr(in.DesiredCapacity, 0)); {
	case valueOr(in.HonorCooldown, false):
		return nil, cloud.NotModelled("cooldowns")
	case desired > g.cur.maxSize():
		return nil, validationError("New SetDesiredCapacity value %d is above max value %d for the AutoScalingGroup.", desired, g.cur.maxSize())
	case desired < g.cur.minSize():
		return nil, validationError("New SetDesiredCapacity value %d is below min value %d for the AutoScalingGroup.", desired, g.cur.minSize())
	default:
		return &autoscaling.SetDesiredCapacityOutput{}, g.requestDesired(desired, caller(c))
	}
}

// deleteGroup with force terminates every instance, protected or not, and runs no hooks (Auto Scaling API Reference,
// DeleteAutoScalingGroup). Nothing stops the deletion of a group that backs a provider (aws/containers-roadmap#76).
func (w *World) deleteGroup(c *cloud.Call, in *autoscaling.DeleteAutoScalingGroupInput) (*autoscaling.DeleteAutoScalingGroupOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	if g.deleting() {
		return &autoscaling.DeleteAutoScalingGroupOutput{}, nil
	}
	if err := g.checkDeletable(valueOr(in.ForceDelete, false)); err != nil {
		return nil, err
	}
	spec := g.change()
	spec.Status = new("Delete in progress")
	if w.gw.Quirk(QuirkDeleteStatusText) {
		spec.Status = new("Deleting")
	}
	spec.MinSize, spec.MaxSize, spec.DesiredCapacity = new(int32(0)), new(int32(0)), new(int32(0))
	for _, s := range g.schedules {
		s.timer.Stop()
	}
	g.schedules = nil
	for _, member := range g.members {
		member.terminate(termination{"its group was deleted", caller(c)})
		if !w.gw.Quirk(QuirkForceDeleteRunsHooks) {
			member.dropHooks()
		}
	}
	return &autoscaling.DeleteAutoScalingGroupOutput{}, nil
}

// checkDeletable counts Standby instances too (aws/aws-emulator-evaluation-suite,
// autoscaling/delete_asg_with_only_a_standby_instance_without_force_rejected). That a warm pool blocks is assumed.
// The refusals for protection and retention are from autoscaling/deep_autoscaling_2_asg_enforce_*.
func (g *group) checkDeletable(force bool) error {
	protection := cmp.Or(g.cur.spec.DeletionProtection, astypes.DeletionProtectionNone)
	inGroup := filtered(g.members, func(in *instance) bool { return !in.cur.warm })
	switch {
	case protection == astypes.DeletionProtectionPreventAllDeletion, protection == astypes.DeletionProtectionPreventForceDeletion && force:
		return validationError("You cannot delete this group because its deletion protection is set to %s. If you are sure that you "+
			"want to delete this group, remove deletion protection for the group and try again.", protection)
	case force && g.retainsAbandoned():
		return validationError("You can't force delete this Auto Scaling group because the TerminateHookAbandon retention trigger " +
			"is set to retain. Change the retention trigger to terminate and try again.")
	case force:
	case g.w.now().Before(g.quietAt) || slices.ContainsFunc(inGroup, (*instance).changing):
		return cloud.Errorf("ScalingActivityInProgress", "You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group.")
	case len(inGroup) > 0:
		return cloud.Errorf("ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances or pending Spot instance request(s) still in the group.")
	case g.cur.spec.WarmPoolConfiguration != nil && !g.w.gw.Quirk(QuirkWarmPoolDoesNotBlock):
		return cloud.Errorf("ResourceInUse", "You cannot delete an AutoScalingGroup while it has a warm pool.")
	}
	return nil
}
