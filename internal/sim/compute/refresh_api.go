package compute

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleRefreshes() {
	const as = serviceAutoScaling
	cloud.Handle(w.gw, as, "StartInstanceRefresh", w.startRefresh, nameField, "Strategy", "Preferences", "DesiredConfiguration")
	cloud.Handle(w.gw, as, "CancelInstanceRefresh", w.cancelRefresh, nameField, "WaitForTransitioningInstances")
	cloud.Handle(w.gw, as, "DescribeInstanceRefreshes", w.describeRefreshes, nameField, "InstanceRefreshIds", "MaxRecords", "NextToken")
}

func (w *World) startRefresh(c *cloud.Call, in *autoscaling.StartInstanceRefreshInput) (*autoscaling.StartInstanceRefreshOutput, error) {
	g, err := w.changeableGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	asked := valueOr(in.Preferences, astypes.RefreshPreferences{})
	switch {
	case in.Strategy == astypes.RefreshStrategyReplaceRootVolume:
		return nil, cloud.NotModelled("the replacement of root volumes")
	case valueOr(asked.AutoRollback, false), asked.AlarmSpecification != nil && len(asked.AlarmSpecification.Alarms) > 0:
		return nil, cloud.NotModelled("the alarms and the rollback of an instance refresh")
	case g.activeRefresh() != nil:
		return nil, cloud.Errorf("InstanceRefreshInProgress", "An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.")
	}
	desired, err := g.checkedConfiguration(c, in.DesiredConfiguration)
	if err := cmp.Or(err, CheckRefresh(in.Strategy, asked)); err != nil {
		return nil, err
	}
	r := &refresh{group: g, id: w.uuid("refresh"), preferences: g.withDefaults(asked), desired: desired, checkpoints: asked.CheckpointPercentages}
	g.refreshes = append(g.refreshes, r)
	r.old = filtered(g.members, func(member *instance) bool {
		return !member.leaving() && (!*r.preferences.SkipMatching || !g.matches(member))
	})
	r.total = len(r.old)
	r.tracked = track(w, refreshState{status: astypes.InstanceRefreshStatusPending, left: r.total})
	g.wake()
	return &autoscaling.StartInstanceRefreshOutput{InstanceRefreshId: &r.id}, nil
}

// Processes returns the names of the scaling processes.
func Processes() []string { return strings.Fields(allProcesses) }

// CheckRefresh holds an instance refresh to the limits of the Auto Scaling API Reference, RefreshPreferences.
func CheckRefresh(strategy astypes.RefreshStrategy, p astypes.RefreshPreferences) error {
	const twoDays = 172800
	least, most, points := valueOr(p.MinHealthyPercentage, 100), valueOr(p.MaxHealthyPercentage, 100), p.CheckpointPercentages
	switch {
	case !within(least, 0, 100), !within(most, 100, 200):
		return validationError("MinHealthyPercentage must be from 0 to 100, and MaxHealthyPercentage from 100 to 200.")
	case p.MaxHealthyPercentage != nil && p.MinHealthyPercentage == nil, most-least > 100:
		return validationError("MaxHealthyPercentage needs a MinHealthyPercentage that is at most 100 below it.")
	case valueOr(p.InstanceWarmup, 0) < 0:
		return validationError("InstanceWarmup must not be negative.")
	case !within(valueOr(p.BakeTime, 0), 0, twoDays), !within(valueOr(p.CheckpointDelay, 0), 0, twoDays):
		return validationError("BakeTime and CheckpointDelay must be from 0 to %d seconds.", twoDays)
	case p.CheckpointDelay != nil && len(points) == 0:
		return validationError("CheckpointDelay needs CheckpointPercentages.")
	case !slices.IsSorted(points), len(slices.Compact(slices.Clone(points))) < len(points),
		slices.ContainsFunc(points, func(percent int32) bool { return !within(percent, 1, 100) }):
		return validationError("CheckpointPercentages must be different numbers from 1 to 100, in ascending order.")
	}
	return cmp.Or(
		checkWord("Strategy", strategy, strategy.Values()),
		checkWord("ScaleInProtectedInstances", p.ScaleInProtectedInstances, p.ScaleInProtectedInstances.Values()),
		checkWord("StandbyInstances", p.StandbyInstances, p.StandbyInstances.Values()),
	)
}

func checkWord[T ~string](name string, word T, words []T) error {
	if word != "" && !slices.Contains(words, word) {
		return validationError("%s must be one of %v, not '%s'.", name, words, word)
	}
	return nil
}

// withDefaults follows the Auto Scaling User Guide, "Understand the default values for an instance refresh".
func (g *group) withDefaults(p astypes.RefreshPreferences) astypes.RefreshPreferences {
	spec := &g.cur.spec
	policy := valueOr(spec.InstanceMaintenancePolicy, astypes.InstanceMaintenancePolicy{})
	p.MinHealthyPercentage = cmp.Or(p.MinHealthyPercentage, policy.MinHealthyPercentage, new(int32(90)))
	p.MaxHealthyPercentage = cmp.Or(p.MaxHealthyPercentage, policy.MaxHealthyPercentage)
	p.InstanceWarmup = cmp.Or(p.InstanceWarmup, spec.DefaultInstanceWarmup, spec.HealthCheckGracePeriod)
	p.SkipMatching, p.AutoRollback = cmp.Or(p.SkipMatching, new(false)), new(false)
	p.ScaleInProtectedInstances = cmp.Or(p.ScaleInProtectedInstances, astypes.ScaleInProtectedInstancesWait)
	p.StandbyInstances = cmp.Or(p.StandbyInstances, astypes.StandbyInstancesWait)
	if len(p.CheckpointPercentages) > 0 {
		p.CheckpointDelay = cmp.Or(p.CheckpointDelay, new(int32(3600)))
	}
	return p
}

// checkedConfiguration returns a desired configuration as reads show it.
func (g *group) checkedConfiguration(c *cloud.Call, asked *astypes.DesiredConfiguration) (*astypes.DesiredConfiguration, error) {
	if asked == nil || asked.LaunchTemplate == nil && asked.MixedInstancesPolicy == nil {
		return nil, nil
	}
	spec, err := g.w.updatedSpec(c, g.cur.spec,
		&autoscaling.UpdateAutoScalingGroupInput{LaunchTemplate: asked.LaunchTemplate, MixedInstancesPolicy: asked.MixedInstancesPolicy})
	return &astypes.DesiredConfiguration{LaunchTemplate: spec.LaunchTemplate, MixedInstancesPolicy: spec.MixedInstancesPolicy}, err
}

// checkSourceIsFree follows the Auto Scaling User Guide, "How an instance refresh works in an Auto Scaling group".
func (g *group) checkSourceIsFree(in *autoscaling.UpdateAutoScalingGroupInput) error {
	names := in.LaunchTemplate != nil || in.LaunchConfigurationName != nil || in.MixedInstancesPolicy != nil
	if r := g.activeRefresh(); names && r != nil && r.desired != nil {
		return validationError("An active instance refresh with a desired configuration exists. All configuration options derived " +
			"from the desired configuration are not available for update while the instance refresh is active.")
	}
	return nil
}

// matches reports whether the group could launch such an instance now. That its subnet counts is assumed.
func (g *group) matches(in *instance) bool {
	spec := g.launchSpec()
	if !slices.Contains(g.w.placesOf(spec), in.place) {
		return false
	}
	if spec.MixedInstancesPolicy == nil || len(spec.MixedInstancesPolicy.LaunchTemplate.Overrides) == 0 {
		r, err := g.recipe(0)
		return err == nil && r.source == in.source && r.machine.name == in.machine.name
	}
	source := spec.MixedInstancesPolicy.LaunchTemplate
	return slices.ContainsFunc(source.Overrides, func(o astypes.LaunchTemplateOverrides) bool {
		r, err := g.w.templateRecipe(cmp.Or(o.LaunchTemplateSpecification, source.LaunchTemplateSpecification))
		return err == nil && r.source == in.source && valueOr(o.ImageId, r.image) == in.image && valueOr(o.InstanceType, in.machine.name) == in.machine.name
	})
}

// cancelRefresh undoes nothing (Auto Scaling API Reference, CancelInstanceRefresh).
func (w *World) cancelRefresh(_ *cloud.Call, in *autoscaling.CancelInstanceRefreshInput) (*autoscaling.CancelInstanceRefreshOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	r := g.activeRefresh()
	switch {
	case r == nil:
		return nil, cloud.Errorf("ActiveInstanceRefreshNotFound", "No in progress or pending Instance Refresh found for Auto Scaling group %s", g.name)
	case valueOr(in.WaitForTransitioningInstances, true):
		r.edit(w).status = astypes.InstanceRefreshStatusCancelling
		g.wake()
	default:
		r.end(astypes.InstanceRefreshStatusCancelled, "Cancelled due to user request.")
	}
	return &autoscaling.CancelInstanceRefreshOutput{InstanceRefreshId: &r.id}, nil
}

// describeRefreshes lists the newest first.
func (w *World) describeRefreshes(c *cloud.Call, in *autoscaling.DescribeInstanceRefreshesInput) (*autoscaling.DescribeInstanceRefreshesOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	m, all := w.moment(c, w.lat.StaleSettings), slices.Clone(g.refreshes)
	slices.Reverse(all)
	found, next, err := page(w, c, paging{in.NextToken, in.MaxRecords, 50, 100}, all,
		func(r *refresh) bool { return r.known(m) && selects(in.InstanceRefreshIds, r.id) })
	described := mapped(found, func(r *refresh) astypes.InstanceRefresh {
		state := r.at(m)
		return astypes.InstanceRefresh{
			AutoScalingGroupName: &g.name, InstanceRefreshId: &r.id, Strategy: astypes.RefreshStrategyRolling,
			Preferences: &r.preferences, DesiredConfiguration: r.desired, StartTime: &r.born, EndTime: optional(state.endedAt),
			Status: state.status, StatusReason: optional(state.reason),
			PercentageComplete: new(int32(state.percent)), InstancesToUpdate: new(int32(state.left)),
		}
	})
	return &autoscaling.DescribeInstanceRefreshesOutput{InstanceRefreshes: described, NextToken: next}, err
}
