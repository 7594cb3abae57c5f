package steward

import (
	"context"
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/monitor"
)

const (
	// gaugeLimit and publishLimit bound the calls that begin and end a run.
	gaugeLimit   = 2 * time.Second
	publishLimit = 3 * time.Second
)

// measure publishes the gauges, which the installation's alarm for stuck drains watches. If that alarm cannot be raised it
// returns an error, which raises the steward's own.
func measure(ctx context.Context, env awsapi.Env, resources []Resource) error {
	var gauges monitor.Gauges
	now := env.Clock.Now()
	for _, r := range resources {
		activity := r.Activity(now)
		if activity == nil {
			continue
		}
		gauges.InProgress++
		gauges.HostsDraining += activity.Draining
		if owner := r.Record.Value.Owner; activity.Alarm != "" {
			gauges.Stuck++
			env.Log.WarnContext(ctx, "stuck", "cause", string(activity.Alarm), "type", r.Type, "id", r.ID, "stack", owner.StackID, "resource", owner.LogicalID)
		}
	}
	err := gauges.Publish(ctx, env, gaugeLimit)
	switch {
	case err == nil:
	case gauges.Stuck > 0:
		return fmt.Errorf("an operation is stuck, and the metric of its alarm cannot be published: %w", awsapi.Explain(err))
	default:
		env.Log.WarnContext(ctx, "metrics not published", "cause", awsapi.Explain(err).Message)
	}
	return nil
}
