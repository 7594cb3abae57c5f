package steward

import (
	"context"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
)

// undo has the type's own handler put back what an abandoned operation left.
func (v *visit) undo(ctx context.Context) error {
	operation := v.Record.Value.Operation
	if !v.propose(ctx, "undo the abandoned %s, now at %q", operation.Action, operation.Progress.Step) {
		return nil
	}
	response := handlers.Undo(ctx, v.env, v.Type, v.ID)
	if response.Status != resource.Failed {
		return nil
	}
	// An operation that has been undone has failed too, so the record tells whether this is trouble.
	after, err := ledger.Get[resource.Record](ctx, v.api, v.Record.Key)
	if err != nil {
		return err
	}
	if last := after.Value.Operation; last.Undone() || !last.Ended && !last.Abandoned(v.now()) {
		return nil
	}
	return fault.New(fault.Code(response.Code), "undoing the abandoned %s: %s", operation.Action, response.Message)
}
