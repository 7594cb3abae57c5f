package autoscalinggroup

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/fleet"
)

func (h *handler) Read(ctx context.Context) (any, error) {
	g, err := group.Find(ctx, h.API, h.name)
	if err != nil || g == nil || g.Deleting() {
		return nil, err
	}
	live, declared := settingsOf(g), h.Model
	live.AutoScalingGroupName, live.AutoScalingGroupARN, live.Cluster = g.Name, g.ARN, declared.Cluster
	live.Drain, live.Readiness, live.RollingUpdate, live.ScaleIn = declared.Drain, declared.Readiness, declared.RollingUpdate, declared.ScaleIn
	// Auto Scaling's own lifetime is off unless someone else has set it.
	if live.Renewal = declared.Renewal; aws.ToInt32(g.MaxInstanceLifetime) == 0 && declared.MaxInstanceLifetime != nil {
		live.MaxInstanceLifetime = declared.MaxInstanceLifetime
	}
	// Scaling moves the desired capacity, which is no drift.
	live.DesiredCapacity = declared.DesiredCapacity
	live.SkipZonalShiftValidation, live.MetricsCollection = declared.SkipZonalShiftValidation, h.metricsOf(g)
	// AWS shows the zones both ways, and a model has them one way.
	if len(declared.AvailabilityZoneIDs) == 0 {
		live.AvailabilityZoneIDs = nil
	} else {
		live.AvailabilityZones = nil
	}
	live.Tags = tags.Reported(g.TagSet(), h.StackTags, declared.Tags)
	for _, read := range []func(context.Context, *group.Live, *Model) error{h.readBounds, h.readTraffic, h.readHooks, h.readNotifications, h.readProcesses, h.readProvider} {
		if err := read(ctx, g, live); err != nil {
			return nil, err
		}
	}
	if live.Cluster == "" {
		live.Cluster, err = fleet.FindCluster(ctx, h.API, group.IDs(g.Members()))
	}
	return live, err
}

// hasProperties reports whether the model is more than an identifier.
func (m *Model) hasProperties() bool { return m.Cluster != "" }

// readBounds reports a bound that an operation holds, or that the group's own schedule has set, as declared.
func (h *handler) readBounds(ctx context.Context, g *group.Live, live *Model) error {
	declared := h.Model
	live.MinSize, live.MaxSize = h.Memo.Hold.Bounds(g)
	if !declared.hasProperties() || live.MinSize == declared.MinSize && live.MaxSize == declared.MaxSize {
		return nil
	}
	minimum, maximum := live.MinSize, live.MaxSize
	actions, err := g.Schedules(ctx, h.API)
	for _, action := range actions {
		if action.MinSize != nil && *action.MinSize == minimum {
			live.MinSize = declared.MinSize
		}
		if action.MaxSize != nil && *action.MaxSize == maximum {
			live.MaxSize = declared.MaxSize
		}
	}
	return err
}

// readHooks leaves out the hooks of ECS and of AWS::AutoScaling::LifecycleHook resources beside the group.
func (h *handler) readHooks(ctx context.Context, _ *group.Live, live *Model) error {
	if h.Model.hasProperties() && len(h.Model.LifecycleHookSpecificationList) == 0 {
		return nil
	}
	hooks, err := h.hooks(ctx)
	declared := hooksByName(h.Model.LifecycleHookSpecificationList)
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		if _, ours := declared[name]; ours || !h.Model.hasProperties() && name != fleet.ManagedHook {
			live.LifecycleHookSpecificationList = append(live.LifecycleHookSpecificationList, hooks[name])
		}
	}
	return err
}

func (h *handler) readNotifications(ctx context.Context, _ *group.Live, live *Model) error {
	if h.Model.hasProperties() && len(h.Model.NotificationConfigurations) == 0 {
		return nil
	}
	topics, err := group.Notifications(ctx, h.API, h.name)
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		live.NotificationConfigurations = append(live.NotificationConfigurations, Notification{topic, topics[topic]})
	}
	return err
}

// metricsOf returns the declared collection if that is what the group collects, however it is split into items.
func (h *handler) metricsOf(g *group.Live) []Metrics {
	enabled := enabledMetrics(g)
	if len(enabled) == 0 {
		return nil
	}
	if all, named := h.Model.metrics(); all || slices.Equal(named, enabled) {
		return h.Model.MetricsCollection
	}
	return []Metrics{{Granularity: granularity, Metrics: enabled}}
}
