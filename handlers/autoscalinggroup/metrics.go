package autoscalinggroup

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
)

// metrics returns whether the model collects all metrics, and those that it names, sorted.
func (m *Model) metrics() (all bool, named []string) {
	for _, item := range m.MetricsCollection {
		all, named = all || len(item.Metrics) == 0, append(named, item.Metrics...)
	}
	slices.Sort(named)
	return all, slices.Compact(named)
}

func enabledMetrics(g *group.Live) []string {
	var names []string
	for _, metric := range g.EnabledMetrics {
		names = append(names, aws.ToString(metric.Metric))
	}
	slices.Sort(names)
	return names
}

func (h *handler) syncMetrics(ctx context.Context, g *group.Live) error {
	live := enabledMetrics(g)
	all, named := h.Model.metrics()
	wasAll, before := h.Previous.metrics()
	if wasAll {
		before = live
	}
	if off := dropped(live, before, named); !all && len(off) > 0 {
		in := &autoscaling.DisableMetricsCollectionInput{AutoScalingGroupName: &g.Name, Metrics: off}
		if _, err := h.API.AutoScaling().DisableMetricsCollection(ctx, in); err != nil {
			return err
		}
	}
	in := &autoscaling.EnableMetricsCollectionInput{AutoScalingGroupName: &g.Name, Granularity: aws.String(granularity)}
	if !all {
		in.Metrics = without(named, live)
	}
	if len(in.Metrics) == 0 && (!all || wasAll && len(live) > 0 && h.Action == resource.Update) {
		return nil
	}
	_, err := h.API.AutoScaling().EnableMetricsCollection(ctx, in)
	return err
}
