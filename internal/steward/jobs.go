package steward

import (
	"context"
	"encoding/json"
	"time"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/handlers/clustercapacityprovider"
	"cfn-ecs-capacity/handlers/serviceautoscaling"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet"
)

// jobFor returns what there may be to do for a resource, or nil.
func jobFor(r Resource, now time.Time) func(*visit, context.Context) error {
	record := r.Record.Value
	switch {
	case record.Operation.Abandoned(now):
		return (*visit).undo
	case record.Owns() && mayBeDropped(record.Operation):
		return (*visit).finishDelete
	case !record.Operation.Ended || record.Stage != resource.Live || record.Operation.Action == resource.Delete:
		return nil
	case r.Type == resource.NativeGroup:
		return (*visit).manageNativeGroup
	case r.Type == clustercapacityprovider.Type.Name:
		return (*visit).watchAssociation
	case r.renews():
		return (*visit).renewGroup
	case r.Type == autoscalinggroup.Type.Name && r.needsManaging(now):
		return func(v *visit, ctx context.Context) error {
			if err := v.manageGroup(ctx); err != nil {
				return err
			}
			return v.watchOwnProvider(ctx)
		}
	case r.Type == autoscalinggroup.Type.Name && record.Model["CapacityProvider"] != nil:
		return (*visit).watchOwnProvider
	case r.Type == serviceautoscaling.Type.Name && record.Model["RestoreAfterRecreate"] == true:
		return (*visit).restore
	}
	return nil
}

// needsManaging reports whether manageGroup may have something to do for a group.
func (r Resource) needsManaging(now time.Time) bool {
	return r.Record.Value.Model["ScaleIn"] != nil || r.shrinkIsDue(now) || r.mayResumeRebalancing(now)
}

// begun reports whether the steward has begun work on the resource that must not be left half done.
func (r Resource) begun() bool {
	operation := r.Record.Value.Operation
	if !operation.Ended {
		return operation.BySteward()
	}
	if pending := r.pendingShrink(); pending != nil && len(pending.Leaving) > 0 || r.inBatch() {
		return true
	}
	var memo struct {
		Drain fleet.State `json:"drain"`
	}
	// Notes can expire or be voided, and the hosts are in the record.
	return r.Notes.Value.Work != nil || operation.Action != resource.Delete && !operation.Unrestored &&
		json.Unmarshal(r.Record.Value.Memo, &memo) == nil && memo.Drain.Draining()
}
