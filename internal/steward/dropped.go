package steward

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
)

// invokeFor is how long into a visit the handler is still invoked again. It may work for ten seconds.
const invokeFor = 7 * time.Second

// cleanedUp holds the statuses of a stack that is at rest and has outlived a failed delete. A stack whose own deletion has
// failed never has one again, so what its user then retains is safe.
var cleanedUp = []types.StackStatus{
	types.StackStatusUpdateComplete, types.StackStatusUpdateRollbackComplete, types.StackStatusImportComplete, types.StackStatusImportRollbackComplete,
}

// mayBeDropped reports whether the operation is a stack's delete that has failed, or the steward's attempt at it.
func mayBeDropped(operation resource.Operation) bool {
	if operation.Dropped != nil {
		return operation.Unwanted() || !operation.Ended
	}
	return operation.Action == resource.Delete && operation.Ended && !operation.Release && operation.By.StackID != ""
}

// NextTry returns when the steward tries a dropped delete again. One that ran out of time may have drained hosts in vain,
// and waits as long as any drain that failed.
func NextTry(operation resource.Operation) time.Time {
	shortest, longest := 2*time.Minute, 30*time.Minute
	if failure := operation.Failure(); failure != nil && failure.Code == fault.NotStabilized {
		shortest, longest = shortestDrainBackoff/4, longestDrainBackoff
	}
	return operation.SeenAt.Add(min(shortest<<min(operation.Dropped.Tries, 10), longest))
}

// finishDelete has the type's own handler finish a delete that a cleanup has given up.
func (v *visit) finishDelete(ctx context.Context) error {
	operation, started := &v.Record.Value.Operation, v.now()
	if v.mode == windingDown {
		return v.invokeDelete(ctx, started, "StewardMode is no longer ON")
	}
	if sure, err := v.noteDropped(ctx); err != nil || !sure {
		return err
	}
	if !operation.Unwanted() {
		return v.invokeDelete(ctx, started, "the stack "+operation.Dropped.KeptBy+" holds it")
	}
	v.alert = fmt.Errorf("it was %s, whose cleanup could not delete it, and it is still running", operation.By)
	if operation.Ended && (started.Before(NextTry(*operation)) || !v.propose(ctx, "delete it: its stack has dropped it")) {
		return nil
	}
	return v.invokeDelete(ctx, started, "")
}

// noteDropped brings the operation's Dropped up to date, and reports whether that can be relied on now.
func (v *visit) noteDropped(ctx context.Context) (sure bool, err error) {
	operation := &v.Record.Value.Operation
	before, stacks := encoded(operation.Dropped), []string(nil)
	if operation.Dropped == nil {
		stack, err := cfnstack.Find(ctx, v.api, operation.By.StackID)
		if err != nil || !slices.Contains(cleanedUp, stack.StackStatus) {
			return false, err
		}
		operation.Dropped, stacks = &resource.Dropped{Checked: operation.Started}, []string{operation.By.StackID}
	}
	if operation.Unwanted() {
		changed, importing, err := v.stacksChangedSince(ctx, operation.Dropped.Checked)
		if err != nil || importing {
			return false, err
		}
		if operation.Dropped.KeptBy, err = v.holderAmong(ctx, append(stacks, changed...)); err != nil {
			return false, err
		}
	}
	if v.mode == Observe || encoded(operation.Dropped) == before {
		return true, nil
	}
	return true, v.saveRecord(ctx)
}

func (v *visit) invokeDelete(ctx context.Context, started time.Time, stop string) error {
	if v.mode == Observe {
		return nil
	}
	response := handlers.FinishDelete(ctx, v.env, v.Type, v.ID, stop)
	for response.Status == resource.InProgress && v.now().Add(response.Delay).Sub(started) < invokeFor {
		if err := v.env.Clock.Sleep(ctx, max(response.Delay, time.Second)); err != nil {
			return err
		}
		response = handlers.FinishDelete(ctx, v.env, v.Type, v.ID, stop)
	}
	if response.Status != resource.Failed {
		return nil
	}
	// A delete that is still blocked has its own pause, and the record tells it from trouble.
	after, err := ledger.Get[resource.Record](ctx, v.api, v.Record.Key)
	if err != nil || after.Value.Operation.Dropped == nil || after.Value.Operation.Ended && after.Revision != v.Record.Revision {
		return err
	}
	return fault.New(fault.Code(response.Code), "finishing the delete: %s", response.Message)
}
