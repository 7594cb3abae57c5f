package steward

import (
	"context"
	"time"

	"cfn-ecs-capacity/handlers/serviceautoscaling"
)

// lateCleanup is how long after a service's creation the cleanup behind a deleted namesake is still blamed for a
// missing target. Later, someone has deregistered it on purpose, which is drift and not the steward's to undo.
const lateCleanup = 10 * time.Minute

// restore puts a service's scaling back after the service has been deleted and created again.
func (v *visit) restore(ctx context.Context) error {
	model, err := serviceautoscaling.Type.Decode(v.Record.Value.Model)
	if err != nil {
		return err
	}
	notes := v.notes()
	if notes.Work == nil {
		intactAt := latest(v.Record.Value.Operation.SeenAt, notes.Finished)
		if lost, err := serviceautoscaling.Lost(ctx, v.api, model, earliest(intactAt, v.now().Add(-lateCleanup))); err != nil || !lost {
			return err
		}
	}
	if !v.propose(ctx, "restore the scaling of the service %s, which has been created again", model.Service) {
		return nil
	}
	if err := v.acquire(ctx, serviceautoscaling.LeaseName(v.ID)); err != nil {
		return err
	}
	// Once the target is back, only this note tells that its policies may not be.
	notes.Work = &Work{Kind: restoring, ProgressAt: v.now()}
	if err := v.saveNotes(ctx); err != nil {
		return err
	}
	if err := serviceautoscaling.Restore(ctx, v.api, model); err != nil {
		return err
	}
	notes.Work, notes.Finished = nil, v.now()
	return nil
}
