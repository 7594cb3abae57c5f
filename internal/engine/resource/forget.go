package resource

import (
	"context"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// Forget ends the ledger's claim on a resource and changes nothing else in AWS. It returns the record as it was.
// Unless forced it refuses while an operation is unfinished, since the record holds what that has to put back.
func Forget(ctx context.Context, api *awsapi.Clients, typeName, id string, force bool) (Record, error) {
	var before Record
	var refusal error
	_, err := ledger.Change(ctx, api, Key(typeName, id), func(item *ledger.Item[Record]) bool {
		before, refusal = item.Value, nil
		switch {
		case !item.Found || before.Stage == Gone:
			refusal = fault.New(fault.NotFound, "the ledger has no %s %s", typeName, id)
		case !before.Operation.Ended && !force:
			refusal = fault.Invalid("%s %s has an unfinished %s, whose changes would not be put back: let it end, or let "+
				"the steward undo it after its deadline, or use --force", typeName, id, before.Operation.Action)
		default:
			item.Expires = api.Clock.Now().Add(tombstoneLife)
			item.Value = Record{
				Owner: before.Owner, Stage: Gone, Wrote: before.Wrote, Evicted: before.Evicted,
				Operation: Operation{Ended: true}, Superseded: remember(before.Superseded, before.Operation.Token),
			}
		}
		return refusal == nil
	})
	if err != nil {
		return before, err
	}
	return before, refusal
}
