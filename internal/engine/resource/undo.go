package resource

import (
	"cmp"
	"context"
	"strings"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// undoToken is the token under which the steward puts back what an abandoned operation left.
const undoToken = "steward"

// undone ends the failure of such an operation. Whatever could not be put back is added after it.
const undone = "and undone by the steward"

// Undone reports whether the steward has put back all that the operation left.
func (o Operation) Undone() bool {
	return o.Ended && o.Token == undoToken && o.Failure() != nil && strings.HasSuffix(o.Failure().Message, undone)
}

// BySteward reports whether the steward, and no stack, drives the operation.
func (o Operation) BySteward() bool { return strings.HasPrefix(o.Token, undoToken) }

// Undo continues to put back what an abandoned operation left, from the record alone. Call it until the answer is no
// longer InProgress. It answers Success when the resource has no abandoned operation, and Failed with the
// operation's last word once that has been undone.
func Undo(ctx context.Context, env awsapi.Env, t Type, id string) Response {
	return fromRecord(ctx, env, t, id, func(api *awsapi.Clients, item *ledger.Item[Record]) (Response, error) {
		return undo(ctx, api, t, item)
	})
}

func undo(ctx context.Context, api *awsapi.Clients, t Type, item *ledger.Item[Record]) (Response, error) {
	record := &item.Value
	operation := record.Operation
	if !item.Found || !operation.Abandoned(api.Clock.Now()) {
		return Response{Status: Success}, nil
	}
	req := Request{
		Action: operation.Action, StackID: record.Owner.StackID, LogicalID: record.Owner.LogicalID,
		Properties: record.Model, StackTags: record.StackTags,
	}
	s := newSession(api, t, operation.Progress, req)
	defer s.fence.Close(ctx)
	s.ID, s.item, s.token = item.Name, item, undoToken
	if operation.Token != undoToken {
		phase := strings.TrimSuffix(cmp.Or(s.Step, "starting")+": "+operation.Reason, ": ")
		s.Failure = fault.New(fault.NotStabilized, "abandoned while %s, "+undone, phase)
		if operation.Ended {
			s.Failure = fault.New(operation.Failure().Code, "%s. It was abandoned, "+undone, operation.Failure().Message)
		}
		s.Rewind()
		operation.Token, operation.Started, operation.Ended, operation.Unrestored = undoToken, s.Now(), false, false
		s.takeOver(operation)
	}
	return s.proceed(ctx, req)
}
