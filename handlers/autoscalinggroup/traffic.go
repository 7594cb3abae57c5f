package autoscalinggroup

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
)

// A target group or a Classic Load Balancer can be attached under its own property or under TrafficSources. It is one
// attachment either way, so moving it from one to the other changes nothing.

// sourcesPerCall is Auto Scaling's limit for each of the calls that attach and detach.
const sourcesPerCall = 10

func sourceIDs(sources []types.TrafficSourceIdentifier) []string {
	ids := make([]string, len(sources))
	for i, source := range sources {
		ids[i] = aws.ToString(source.Identifier)
	}
	return ids
}

func sourcesAmong(sources []types.TrafficSourceIdentifier, ids []string) []types.TrafficSourceIdentifier {
	return slices.DeleteFunc(slices.Clone(sources), func(s types.TrafficSourceIdentifier) bool { return !slices.Contains(ids, aws.ToString(s.Identifier)) })
}

func (m *Model) traffic() []string {
	return slices.Concat(m.TargetGroupARNs, m.LoadBalancerNames, sourceIDs(m.TrafficSources))
}

func attachedTo(g *group.Live) []string {
	return slices.Concat(g.TargetGroupARNs, g.LoadBalancerNames, sourceIDs(g.TrafficSources))
}

// trafficProperty is one of the three properties, with the calls that go with it.
type trafficProperty struct {
	of             func(*Model) []string
	attach, detach func(ids []string) error
}

func (h *handler) trafficProperties(ctx context.Context) []trafficProperty {
	api, name := h.API.AutoScaling(), &h.name
	return []trafficProperty{{
		func(m *Model) []string { return m.TargetGroupARNs },
		func(ids []string) error {
			return errorOf(api.AttachLoadBalancerTargetGroups(ctx, &autoscaling.AttachLoadBalancerTargetGroupsInput{AutoScalingGroupName: name, TargetGroupARNs: ids}))
		},
		func(ids []string) error {
			return errorOf(api.DetachLoadBalancerTargetGroups(ctx, &autoscaling.DetachLoadBalancerTargetGroupsInput{AutoScalingGroupName: name, TargetGroupARNs: ids}))
		},
	}, {
		func(m *Model) []string { return m.LoadBalancerNames },
		func(ids []string) error {
			return errorOf(api.AttachLoadBalancers(ctx, &autoscaling.AttachLoadBalancersInput{AutoScalingGroupName: name, LoadBalancerNames: ids}))
		},
		func(ids []string) error {
			return errorOf(api.DetachLoadBalancers(ctx, &autoscaling.DetachLoadBalancersInput{AutoScalingGroupName: name, LoadBalancerNames: ids}))
		},
	}, {
		func(m *Model) []string { return sourceIDs(m.TrafficSources) },
		func(ids []string) error {
			return errorOf(api.AttachTrafficSources(ctx, &autoscaling.AttachTrafficSourcesInput{
				AutoScalingGroupName: name, TrafficSources: sourcesAmong(h.Model.TrafficSources, ids), SkipZonalShiftValidation: h.Model.SkipZonalShiftValidation,
			}))
		},
		func(ids []string) error {
			return errorOf(api.DetachTrafficSources(ctx, &autoscaling.DetachTrafficSourcesInput{
				AutoScalingGroupName: name, TrafficSources: sourcesAmong(h.Previous.TrafficSources, ids),
			}))
		},
	}}
}

func errorOf[Out any](_ Out, err error) error { return err }

// syncTraffic attaches all that is new before it detaches anything.
func (h *handler) syncTraffic(ctx context.Context, g *group.Live) error {
	live, properties := attachedTo(g), h.trafficProperties(ctx)
	for _, property := range properties {
		for batch := range slices.Chunk(without(property.of(h.Model), live), sourcesPerCall) {
			if err := property.attach(batch); err != nil {
				return err
			}
			live = append(live, batch...)
		}
	}
	slices.Sort(live)
	live = slices.Compact(live)
	for _, property := range properties {
		for batch := range slices.Chunk(dropped(live, property.of(h.Previous), h.Model.traffic()), sourcesPerCall) {
			if err := property.detach(batch); err != nil {
				return group.Raced(err)
			}
			live = without(live, batch)
		}
	}
	return nil
}

// readTraffic reports each attachment under the property that declares it, and any other under the most specific one.
func (h *handler) readTraffic(_ context.Context, g *group.Live, live *Model) error {
	declared, attached := h.Model, attachedTo(g)
	others := without(attached, declared.traffic())
	among := func(ids, all []string) []string { return without(ids, without(ids, all)) }
	live.TargetGroupARNs = append(among(declared.TargetGroupARNs, attached), among(g.TargetGroupARNs, others)...)
	live.LoadBalancerNames = append(among(declared.LoadBalancerNames, attached), among(g.LoadBalancerNames, others)...)
	others = without(others, slices.Concat(g.TargetGroupARNs, g.LoadBalancerNames))
	live.TrafficSources = append(sourcesAmong(declared.TrafficSources, attached), sourcesAmong(g.TrafficSources, others)...)
	return nil
}
