package autoscalinggroup

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
	"cfn-ecs-capacity/internal/tags"
)

// mostTags is the quota of tags on a group or a provider.
const mostTags = 50

func (h *handler) checkNew(ctx context.Context) (step.Result, error) {
	if result, err := h.checkSurroundings(ctx); err != nil || result.Waiting() {
		return result, err
	}
	return step.Done, h.checkProviderName(ctx)
}

func (h *handler) checkSurroundings(ctx context.Context) (step.Result, error) {
	if err := h.checkTagCount(); err != nil {
		return step.Done, err
	}
	list, err := cluster.Find(ctx, h.API, h.Model.Cluster)
	if err == nil && list == nil {
		return h.membership().AwaitCluster()
	}
	return step.Done, err
}

func (h *handler) checkTagCount() error {
	if count := max(len(h.wantedTags(nil)), len(tags.Wanted(h.StackTags, h.own().Tags))) + 1; count > mostTags {
		return fault.Invalid("with the stack's tags and the ones that this type adds, %s would have %d tags, and AWS allows %d: "+
			"remove some", h.name, count, mostTags)
	}
	return nil
}

func (h *handler) checkAdoption(ctx context.Context, g *group.Live) (step.Result, error) {
	if err := h.checkAdoptedSize(g); err != nil {
		return step.Done, err
	}
	if h.rezones(g) && len(g.WithProtection(false)) > 0 {
		return step.Done, fault.Invalid("the group %s has other subnets or zones than the template, and Auto Scaling would move its "+
			"unprotected hosts undrained: adopt it with those that it has, and change them in an update", g.Name)
	}
	if result, err := h.checkSurroundings(ctx); err != nil || result.Waiting() {
		return result, err
	}
	return step.Done, h.adoptProvider(ctx, g)
}

func (h *handler) checkAdoptedSize(g *group.Live) error {
	if size := max(g.Desired, group.Count(g.Serving())); h.Model.MaxSize < size && h.Model.MaxSize < g.Max {
		return fault.Invalid("the group %s has %d hosts, more than MaxSize, and adopting removes none: adopt it with a MaxSize of "+
			"at least %[2]d, and lower that in a later update", g.Name, size)
	}
	return nil
}

func (h *handler) checkUpdate(ctx context.Context, g *group.Live) (step.Result, error) {
	// The record, unlike the previous properties, is still right in the rollback of an update that this refused.
	stored, err := resource.Decode(typeName, normalize, h.Record().Model)
	if err != nil {
		return step.Done, err
	}
	if (stored.CapacityProvider == nil) != (h.Model.CapacityProvider == nil) {
		return step.Done, fault.New(fault.NotUpdatable, "the CapacityProvider block cannot be added to or removed from a group "+
			"that exists: give the group a new AutoScalingGroupName in the same update, so that it is replaced")
	}
	if err := h.checkTagCount(); err != nil {
		return step.Done, err
	}
	if err := h.findImportedProvider(ctx, g); err != nil {
		return step.Done, err
	}
	if result, err := h.checkLaunchChange(ctx, g); err != nil || result.Waiting() {
		return result, err
	}
	if err := h.planSizes(ctx, g); err != nil {
		return step.Done, err
	}
	h.noteRetyping()
	return step.Done, nil
}

func (h *handler) checkLaunchChange(ctx context.Context, g *group.Live) (step.Result, error) {
	if !h.launchChanged() || h.Reverting() {
		return step.Done, nil
	}
	for _, t := range h.Model.templates() {
		_, err := h.resolve(ctx, t.LaunchTemplateSpecification)
		if awsapi.Means(err, fault.InvalidRequest) && h.Elapsed() <= awsapi.Settle {
			return step.Wait("%s", awsapi.Explain(err).Message), nil // A version made a moment ago may be missing from a read.
		}
		if err != nil {
			return step.Done, err
		}
	}
	if !*h.Model.rolling().Enabled || len(g.Serving()) == 0 {
		return step.Done, nil
	}
	if g.Suspended(group.Launch) && !slices.Contains(h.Memo.Hold.Suspended, group.Launch) {
		return step.Done, fault.Invalid("the Launch process of the group %s is suspended, so its hosts cannot be replaced: resume "+
			"it, or set RollingUpdate.Enabled to false", g.Name)
	}
	return step.Done, h.checkAlarms(ctx)
}

// checkAlarms fails when one of the roll's alarms is firing or does not exist. A roll that goes back to the previous
// template does not stop for them: they are likely the reason for going back.
func (h *handler) checkAlarms(ctx context.Context) error {
	var missing []string
	for _, alarm := range h.Model.rolling().Alarms {
		missing = append(missing, awsapi.Name(alarm))
	}
	if len(missing) == 0 || h.Reverting() {
		return nil
	}
	in := &cloudwatch.DescribeAlarmsInput{
		AlarmNames: slices.Clone(missing), AlarmTypes: []types.AlarmType{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm},
	}
	for pages := cloudwatch.NewDescribeAlarmsPaginator(h.API.CloudWatch(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		alarms := page.MetricAlarms
		for _, c := range page.CompositeAlarms {
			alarms = append(alarms, types.MetricAlarm{AlarmName: c.AlarmName, StateValue: c.StateValue, StateReason: c.StateReason})
		}
		for _, alarm := range alarms {
			name := aws.ToString(alarm.AlarmName)
			if missing = without(missing, []string{name}); alarm.StateValue == types.StateValueAlarm {
				return fault.New(fault.NotStabilized, "the alarm %s is firing (%s), so no further host is replaced: update again "+
					"when it is OK, or take it out of RollingUpdate.Alarms", name, aws.ToString(alarm.StateReason))
			}
		}
	}
	if len(missing) > 0 {
		return fault.Invalid("RollingUpdate.Alarms names %s, which CloudWatch does not have: create it or take it out", strings.Join(missing, ", "))
	}
	return nil
}
