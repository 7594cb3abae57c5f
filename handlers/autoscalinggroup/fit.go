package autoscalinggroup

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

const (
	rollAdvice = "Choose an instance type that the tasks fit, or allow more hosts. If this update also changes the tasks, replace the " +
		"group under a new AutoScalingGroupName instead: CloudFormation updates the services only after the group"
	shrinkAdvice = "Keep more hosts, or scale the service down in an update before this one; or set Drain.OnTimeout: TERMINATE to give the tasks up"
)

// checkFit refuses, before any write, an update that would leave tasks with nowhere to go or could not end in time.
func (h *handler) checkFit(ctx context.Context, g *group.Live) (step.Result, error) {
	if h.rollsBack() {
		return step.Done, nil
	}
	if *h.Model.rolling().Enabled {
		_, outdated, err := h.classify(ctx, g.Serving())
		if err != nil {
			return step.Done, err
		}
		if len(outdated) > 0 {
			return h.checkNewRoll(ctx, g, outdated)
		}
	}
	limit, err := h.limit(ctx, g)
	if err != nil || limit == nil || *limit >= group.Count(g.Serving()) || h.keepsWhatIsNeeded(g) {
		return step.Done, err
	}
	change, err := h.surplus(ctx, g, g.Serving(), *limit)
	if err != nil {
		return step.Done, err
	}
	change.Waived = h.Model.Drain.TerminatesOnTimeout()
	_, result, err := h.gate.Consider(ctx, g, change, h.awaitNeighbours)
	return result, err
}

func (h *handler) checkNewRoll(ctx context.Context, g *group.Live, outdated []types.Instance) (step.Result, error) {
	pace, err := h.newPace(ctx, g, group.Count(outdated))
	if err == nil {
		err = h.checkTime(ctx, pace, outdated, 0)
	}
	if err != nil {
		return step.Done, err
	}
	launch, err := h.launch(ctx, nil)
	if err != nil {
		return step.Done, err
	}
	view, result, err := h.checkRoll(ctx, g, outdated, launch)
	if err != nil || result.Waiting() {
		return result, err
	}
	return step.Done, h.checkStopTimeout(view.Workload.StopTimeout)
}

// checkRoll is done when the tasks of the outdated hosts may fit on the group as the roll will leave it.
func (h *handler) checkRoll(ctx context.Context, g *group.Live, outdated []types.Instance, launch fleet.Launch) (*fleet.View, step.Result, error) {
	plan := h.Memo.Sizing
	if launch.Size = plan.Hosts(); plan.Managed {
		_, launch.Max = h.bounds(g)
	}
	return h.gate.Consider(ctx, g, fleet.DrainHosts{
		Hosts: group.IDs(outdated), Launch: launch, Advice: rollAdvice,
		Waived: h.Model.Drain.TerminatesOnTimeout(), Upgrade: plan.Target >= plan.Before,
	}, h.awaitNeighbours)
}

// launch describes the hosts that the template launches. current holds some that match it.
func (h *handler) launch(ctx context.Context, current []types.Instance) (fleet.Launch, error) {
	launch := fleet.Launch{Types: h.Model.listedTypes(), Mixed: len(h.Model.overrides()) > 1 || h.Model.selectsByAttribute()}
	if templates := h.Model.templates(); len(templates) > 0 && len(h.Model.overrides()) == 0 {
		version, err := h.versionOf(ctx, templates[0].LaunchTemplateSpecification)
		if err != nil {
			return launch, err
		}
		if version != nil && version.LaunchTemplateData != nil && version.LaunchTemplateData.InstanceType != "" {
			launch.Types = []string{string(version.LaunchTemplateData.InstanceType)}
		}
	}
	launch.Like = group.IDs(current)
	launch.OneImage = len(h.Model.templates()) == 1 &&
		!slices.ContainsFunc(h.Model.overrides(), func(o types.LaunchTemplateOverrides) bool { return o.ImageId != nil })
	return launch, nil
}

// awaitNeighbours gives time to what the same stack operation does beside this resource: a service that is scaling down,
// or another group whose hosts are on their way.
func (h *handler) awaitNeighbours(ctx context.Context, _ []fleet.Risk) (time.Duration, error) {
	const hostsJoin = 5 * time.Minute
	resources, err := h.Neighbours(ctx)
	if slices.ContainsFunc(resources, func(r resource.Neighbour) bool {
		kind, busy := aws.ToString(r.ResourceType), strings.HasSuffix(string(r.ResourceStatus), "IN_PROGRESS")
		return !r.Owner.Is(h.Owner) &&
			(kind == "AWS::ECS::Service" && busy || strings.HasSuffix(kind, "::"+typeName) && (busy || h.changedWithUs(r)))
	}) {
		return hostsJoin, err
	}
	return 0, err
}

// changedWithUs reports whether the stack's resource was last changed by the present stack operation, as far as times tell.
func (h *handler) changedWithUs(r resource.Neighbour) bool {
	return aws.ToTime(r.LastUpdatedTimestamp).After(h.Record().Operation.Started.Add(-time.Minute))
}
