package resource

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/step"
)

// Session is one invocation's hold on one resource: its record, its place in the plan, and its leases.
type Session struct {
	*step.Run
	Action Action
	// ID is the canonical identifier.
	ID    string
	Owner Owner
	// StackTags are the stack's tags now, and PreviousStackTags those last applied.
	StackTags, PreviousStackTags map[string]string

	kind   Type
	schema *schema.Schema
	token  string
	// resumed says that the request has a callback context.
	resumed bool
	// custom says that the request is a Custom:: resource's.
	custom bool
	// props is the declared model, typed, with its identifier.
	props map[string]any
	item  *ledger.Item[Record]
	memo  any
	fence *Fence
	// announced is the step of the last save that announced a write.
	announced string
	// stack, stackResources, neighbours and template are what CloudFormation has said in this invocation.
	stack          types.Stack
	stackResources []types.StackResourceSummary
	neighbours     []Neighbour
	template       Template
	// unsaved says that the record here has something that the stored one lacks.
	unsaved bool
	events  report
}

// Record returns the resource's record. It is empty where the ledger has none.
func (s *Session) Record() *Record { return &s.item.Value }

// Token identifies the operation. Unlike the request's own token it may be stored and shown.
func (s *Session) Token() string { return s.token }

// Reverting reports whether this update goes back to the model that the one before it started from. A person may do that
// too: RollingBack tells a rollback.
func (s *Session) Reverting() bool { return s.Record().Operation.Reverting }

// LeaveAsIs makes an update succeed without running the steps after the current one.
func (s *Session) LeaveAsIs() { s.Record().Operation.LeftAsIs, s.unsaved = true, true }

// Lease takes a lease for the rest of the invocation, and reports false when someone else has it.
func (s *Session) Lease(ctx context.Context, name string) (bool, error) {
	return s.fence.Lease(ctx, name, s.token)
}

// Note tells the user something about an operation that goes on: in the log, in the message with which it succeeds, and,
// if the step returns the result, in the stack's events. The result is Done for a note that has been given.
func (s *Session) Note(ctx context.Context, format string, args ...any) step.Result {
	operation, note := &s.Record().Operation, fmt.Sprintf(format, args...)
	if slices.Contains(operation.Notes, note) {
		return step.Done
	}
	operation.Notes, s.unsaved = remember(operation.Notes, note), true
	s.API.Log.WarnContext(ctx, note, "id", s.ID)
	return step.More("%s", note)
}

// Relatives returns the other resources of this type that hold the same place in the same stack, newest first: the one
// that this resource replaces, or the one that replaces it. One whose delete has begun is no longer among them.
func (s *Session) Relatives(ctx context.Context) ([]*ledger.Item[Record], error) {
	if s.Owner.StackID == "" {
		return nil, nil
	}
	items, err := ledger.All[Record](ctx, s.API, Partition(s.kind.TypeName()), s.Owner.StackID, s.Owner.LogicalID)
	items = slices.DeleteFunc(items, func(item *ledger.Item[Record]) bool {
		record := item.Value
		return item.Name == s.ID || record.Stage != Live || !record.Owner.Is(s.Owner) || record.Operation.Action == Delete
	})
	if err == nil && !slices.ContainsFunc(items, func(item *ledger.Item[Record]) bool { return item.Name == s.Record().Replaces }) {
		var imported *ledger.Item[Record]
		if imported, err = s.imported(ctx); imported != nil {
			items = append(items, imported)
		}
	}
	slices.SortStableFunc(items, func(a, b *ledger.Item[Record]) int { return b.Value.Created.Compare(a.Value.Created) })
	return items, err
}

// Predecessors is Relatives without those that came after this resource, which may have an earlier one's name.
func (s *Session) Predecessors(ctx context.Context) ([]*ledger.Item[Record], error) {
	items, err := s.Relatives(ctx)
	return slices.DeleteFunc(items, func(item *ledger.Item[Record]) bool { return item.Value.Created.After(s.Record().Created) }), err
}

// announce saves the record as it must be before a write.
func (s *Session) announce(ctx context.Context) error {
	record, now := s.Record(), s.Now()
	if record.Stage == Claimed {
		record.Stage = Creating
	}
	if s.Action == Update {
		record.Model, record.Partial = s.props, true
	}
	record.Wrote = now
	err := s.save(ctx)
	if err == nil {
		s.announced = s.Step
	}
	return err
}

// admit also announces the first write of each step, so that a replay with an earlier context does not go back to the
// checks that came before.
func (s *Session) admit(ctx context.Context) (time.Time, error) {
	if s.Action == Read {
		return time.Time{}, fault.New(fault.Internal, "a read tried to write")
	}
	if s.announced != s.Step {
		if err := s.fence.Announce(ctx); err != nil {
			return time.Time{}, err
		}
	}
	return s.fence.Admit(ctx)
}

func (s *Session) save(ctx context.Context) error {
	record := s.Record()
	var err error
	if record.Operation.Progress, err = s.Checkpoint(); err != nil {
		return err
	}
	if s.memo != nil {
		if record.Memo, err = json.Marshal(s.memo); err != nil {
			return err
		}
	}
	record.Operation.SeenAt = s.Now()
	switch record.Stage {
	case Gone:
		s.item.Expires = s.Now().Add(tombstoneLife)
	case Claimed:
		s.item.Expires = s.Now().Add(claimLife)
	case Creating, Live:
		s.item.Expires = time.Time{}
	}
	err = ledger.Put(ctx, s.API, s.item)
	s.unsaved = err != nil
	return err
}
