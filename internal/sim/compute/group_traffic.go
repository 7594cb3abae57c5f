package compute

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// The kinds of traffic source. Each kind's own calls and those for all kinds are assumed to work on one list.
const (
	classicSource = "elb"
	targetSource  = "elbv2"
	latticeSource = "vpc-lattice"
)

func (w *World) handleTraffic() {
	const as = serviceAutoScaling
	cloud.Handle(w.gw, as, "AttachLoadBalancerTargetGroups",
		func(c *cloud.Call, in *autoscaling.AttachLoadBalancerTargetGroupsInput) (*autoscaling.AttachLoadBalancerTargetGroupsOutput, error) {
			return &autoscaling.AttachLoadBalancerTargetGroupsOutput{}, w.attachSources(c, in.AutoScalingGroupName, sourcesOf(targetSource, in.TargetGroupARNs))
		}, nameField, "TargetGroupARNs")
	cloud.Handle(w.gw, as, "DetachLoadBalancerTargetGroups",
		func(c *cloud.Call, in *autoscaling.DetachLoadBalancerTargetGroupsInput) (*autoscaling.DetachLoadBalancerTargetGroupsOutput, error) {
			return &autoscaling.DetachLoadBalancerTargetGroupsOutput{}, w.detachSources(c, in.AutoScalingGroupName, sourcesOf(targetSource, in.TargetGroupARNs))
		}, nameField, "TargetGroupARNs")
	cloud.Handle(w.gw, as, "AttachLoadBalancers",
		func(c *cloud.Call, in *autoscaling.AttachLoadBalancersInput) (*autoscaling.AttachLoadBalancersOutput, error) {
			return &autoscaling.AttachLoadBalancersOutput{}, w.attachSources(c, in.AutoScalingGroupName, sourcesOf(classicSource, in.LoadBalancerNames))
		}, nameField, "LoadBalancerNames")
	cloud.Handle(w.gw, as, "DetachLoadBalancers",
		func(c *cloud.Call, in *autoscaling.DetachLoadBalancersInput) (*autoscaling.DetachLoadBalancersOutput, error) {
			return &autoscaling.DetachLoadBalancersOutput{}, w.detachSources(c, in.AutoScalingGroupName, sourcesOf(classicSource, in.LoadBalancerNames))
		}, nameField, "LoadBalancerNames")
	cloud.Handle(w.gw, as, "AttachTrafficSources",
		func(c *cloud.Call, in *autoscaling.AttachTrafficSourcesInput) (*autoscaling.AttachTrafficSourcesOutput, error) {
			return &autoscaling.AttachTrafficSourcesOutput{}, w.attachSources(c, in.AutoScalingGroupName, in.TrafficSources)
		}, nameField, "TrafficSources", "SkipZonalShiftValidation")
	cloud.Handle(w.gw, as, "DetachTrafficSources",
		func(c *cloud.Call, in *autoscaling.DetachTrafficSourcesInput) (*autoscaling.DetachTrafficSourcesOutput, error) {
			return &autoscaling.DetachTrafficSourcesOutput{}, w.detachSources(c, in.AutoScalingGroupName, in.TrafficSources)
		}, nameField, "TrafficSources")
}

func sourceKey(s astypes.TrafficSourceIdentifier) string { return str(s.Identifier) }

func sourcesOf(kind string, ids []string) []astypes.TrafficSourceIdentifier {
	return mapped(ids, func(id string) astypes.TrafficSourceIdentifier {
		return astypes.TrafficSourceIdentifier{Identifier: &id, Type: &kind}
	})
}

func sourceIDs(kind string, sources []astypes.TrafficSourceIdentifier) []string {
	return mapped(filtered(sources, func(s astypes.TrafficSourceIdentifier) bool { return *s.Type == kind }), sourceKey)
}

// withSources tells an ARN's kind. A Classic Load Balancer's must be given (Auto Scaling API Reference, TrafficSourceIdentifier).
func withSources(sources, more []astypes.TrafficSourceIdentifier) ([]astypes.TrafficSourceIdentifier, error) {
	for _, source := range more {
		switch id := sourceKey(source); {
		case source.Type != nil:
		case strings.Contains(id, ":vpc-lattice:"):
			source.Type = new(latticeSource)
		case strings.HasPrefix(id, "arn:"):
			source.Type = new(targetSource)
		default:
			return nil, validationError("The traffic source %s needs a Type.", id)
		}
		sources = upsert(sources, source, sourceKey)
	}
	if len(sourceIDs(targetSource, sources)) > 50 || len(sourceIDs(classicSource, sources)) > 50 {
		return nil, cloud.Errorf("LimitExceeded", "A group can have at most 50 target groups and 50 Classic Load Balancers.")
	}
	return sources, nil
}

func (w *World) attachSources(c *cloud.Call, name *string, more []astypes.TrafficSourceIdentifier) error {
	g, err := w.groupToUpdate(name)
	if err := cmp.Or(err, checkBatch(c, "TrafficSources", len(more), sourcesPerCall)); err != nil {
		return err
	}
	sources, err := withSources(g.cur.spec.TrafficSources, more)
	added := filtered(sources, func(s astypes.TrafficSourceIdentifier) bool {
		return slices.Contains(mapped(more, sourceKey), sourceKey(s))
	})
	if err := cmp.Or(err, w.checkSources(added)); err != nil {
		return err
	}
	g.change().TrafficSources = sources
	return nil
}

// detachSources is assumed to refuse a source that is not attached.
func (w *World) detachSources(c *cloud.Call, name *string, going []astypes.TrafficSourceIdentifier) error {
	g, err := w.changeableGroup(name)
	if err := cmp.Or(err, checkBatch(c, "TrafficSources", len(going), sourcesPerCall)); err != nil {
		return err
	}
	attached, ids := g.cur.spec.TrafficSources, mapped(going, sourceKey)
	if unknown := filtered(ids, func(id string) bool { return !slices.Contains(mapped(attached, sourceKey), id) }); len(unknown) > 0 {
		return validationError("Trying to remove traffic sources that are not part of the group: %s", strings.Join(unknown, ", "))
	}
	g.change().TrafficSources = filtered(attached, func(s astypes.TrafficSourceIdentifier) bool { return !slices.Contains(ids, sourceKey(s)) })
	return nil
}
