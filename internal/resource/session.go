package resource

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/schema"
	"cfn-ecs-capacity/internal/step"
)

// fenceAge is how long a look at the record vouches for further writes.
const fenceAge = 5 * time.Second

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
	// props is the declared model, typed, with its identifier.
	props  map[string]any
	item   *ledger.Item[Record]
	memo   any
	leases map[string]*ledger.Lease
	// fenced is the step and the time of the last save that announced a write.
	fenced   string
	fencedAt time.Time
	// unsaved says that the record here has something that the stored one lacks.
	unsaved bool
}

// Record returns the resource's record. It is empty where the ledger has none.
func (s *Session) Record() *Record { return &s.item.Value }

// Token identifies the operation. Unlike the request's own token it may be stored and shown.
func (s *Session) Token() string { return s.token }

// Reverting reports whether this update goes back to the model that the one before it started from, as a rollback does.
func (s *Session) Reverting() bool { return s.Record().Operation.Reverting }

// Lease takes a lease for the rest of the invocation, and reports false when someone else has it.
func (s *Session) Lease(ctx context.Context, name string) (bool, error) {
	if s.leases[name] != nil {
		return true, nil
	}
	lease, err := ledger.Acquire(ctx, s.API, name, s.token)
	if lease != nil {
		s.leases[name] = lease
	}
	return lease != nil, err
}

// Relatives returns the other resources of this type that hold the same place in the same stack, newest first: the one
// that this resource replaces, or the one that replaces it. One whose delete has begun is no longer among them.
func (s *Session) Relatives(ctx context.Context) ([]*ledger.Item[Record], error) {
	if s.Owner.StackID == "" {
		return nil, nil
	}
	items, err := ledger.All[Record](ctx, s.API, Partition(s.kind.TypeName()))
	items = slices.DeleteFunc(items, func(item *ledger.Item[Record]) bool {
		record := item.Value
		return item.Name == s.ID || record.Stage != Live || !record.Owner.Is(s.Owner) || record.Operation.Action == Delete
	})
	slices.SortStableFunc(items, func(a, b *ledger.Item[Record]) int { return b.Value.Created.Compare(a.Value.Created) })
	return items, err
}

// Predecessors is Relatives without those that came after this resource, which may have an earlier one's name.
func (s *Session) Predecessors(ctx context.Context) ([]*ledger.Item[Record], error) {
	items, err := s.Relatives(ctx)
	return slices.DeleteFunc(items, func(item *ledger.Item[Record]) bool { return item.Value.Created.After(s.Record().Created) }), err
}

// touch announces a write, unless that has just been done. It proves that no later operation has taken over, and it
// records the step, so that a replay with an earlier context does not go back to the checks that came before.
func (s *Session) touch(ctx context.Context) error {
	if s.fenced == s.Step && s.Now().Sub(s.fencedAt) < fenceAge {
		return nil
	}
	return s.announce(ctx)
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
		s.fenced, s.fencedAt = s.Step, now
	}
	return err
}

func (s *Session) fence(ctx context.Context) (time.Time, error) {
	if s.Action == Read {
		return time.Time{}, fault.New(fault.Internal, "a read tried to write")
	}
	if err := s.touch(ctx); err != nil {
		return time.Time{}, err
	}
	limit := s.fencedAt.Add(fenceAge + awsapi.CallTimeout)
	for _, lease := range s.leases {
		if lease.WriteBy().Before(limit) {
			limit = lease.WriteBy()
		}
	}
	return limit, nil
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

func (s *Session) close(ctx context.Context) {
	for _, lease := range s.leases {
		lease.Release(ctx)
	}
}
