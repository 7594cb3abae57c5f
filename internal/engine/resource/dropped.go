package resource

import (
	"context"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// Dropped marks a delete that a stack's cleanup has given up. After three tries CloudFormation takes the resource out
// of the stack and leaves it running (CloudFormation User Guide, "Troubleshooting CloudFormation").
type Dropped struct {
	// Tries counts the steward's attempts.
	Tries int `json:"tries,omitempty"`
	// Checked is a time at which no stack held the resource.
	Checked time.Time `json:"checked"`
	// KeptBy is a stack that has turned out to hold it. The steward then leaves it alone for good.
	KeptBy string `json:"keptBy,omitempty"`
}

// Unwanted reports whether the resource has left its stack, and is the steward's to delete.
func (o Operation) Unwanted() bool { return o.Dropped != nil && o.Dropped.KeptBy == "" }

// FinishDelete continues the steward's attempt at a dropped delete, or begins another, from the record alone. Call it
// until the answer is no longer InProgress. Given a reason to stop, it puts back what the attempt has changed instead.
func FinishDelete(ctx context.Context, env awsapi.Env, t Type, id, stop string) Response {
	return fromRecord(ctx, env, t, id, func(api *awsapi.Clients, item *ledger.Item[Record]) (Response, error) {
		return finishDelete(ctx, api, t, item, stop)
	})
}

func finishDelete(ctx context.Context, api *awsapi.Clients, t Type, item *ledger.Item[Record], stop string) (Response, error) {
	record := &item.Value
	operation := record.Operation
	if !record.Owns() || operation.Dropped == nil || operation.Token == undoToken && !operation.Ended ||
		operation.Ended && (stop != "" || !operation.Unwanted()) {
		return Response{Status: Success}, nil
	}
	req := Request{
		Action: Delete, StackID: operation.By.StackID, LogicalID: operation.By.LogicalID,
		Properties: record.Model, StackTags: record.StackTags,
	}
	if operation.Ended {
		// Each attempt has a token of its own, since intents and deployments are recognised by it.
		now := api.Clock.Now().UTC()
		operation = Operation{
			Token: undoToken + "-" + Digest(operation.Token, now.String()), Action: Delete, By: operation.By, Started: now,
			Dropped: &Dropped{Tries: operation.Dropped.Tries + 1, Checked: now},
		}
	}
	s := newSession(api, t, operation.Progress, req)
	defer s.fence.Close(ctx)
	s.ID, s.item, s.token = item.Name, item, operation.Token
	if record.Operation.Ended {
		operation.NotBefore = s.settledAt()
		s.takeOver(operation)
		if err := s.save(ctx); err != nil {
			return Response{}, err
		}
	}
	if stop != "" && s.Failure == nil {
		s.Failure = fault.New(fault.General, "the steward has stopped deleting it: %s", stop)
		s.Rewind()
	}
	return s.proceed(ctx, req)
}
