package resource

import (
	"context"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// fenceAge is how long a save of the record vouches for further writes.
const fenceAge = 5 * time.Second

// Fence keeps a writer that has been superseded, or has lost a lease, from writing to AWS. Before a write it has the
// resource's record saved, which only the current writer can do. Handlers and the steward both write behind one.
type Fence struct {
	api    *awsapi.Clients
	save   func(context.Context) error
	saved  time.Time
	leases map[string]*ledger.Lease
}

// NewFence returns a fence that saves the record with save. Its Admit belongs in the clients' Fence.
func NewFence(api *awsapi.Clients, save func(context.Context) error) *Fence {
	return &Fence{api: api, save: save, leases: map[string]*ledger.Lease{}}
}

// Announce saves the record as it must be before a write.
func (f *Fence) Announce(ctx context.Context) error {
	now := f.api.Clock.Now()
	err := f.save(ctx)
	if err == nil {
		f.saved = now
	}
	return err
}

// Admit announces a write, unless that has just been done, and returns the time after which it must not be sent.
func (f *Fence) Admit(ctx context.Context) (time.Time, error) {
	if f.api.Clock.Now().Sub(f.saved) >= fenceAge {
		if err := f.Announce(ctx); err != nil {
			return time.Time{}, err
		}
	}
	limit := f.saved.Add(fenceAge + awsapi.CallTimeout)
	for _, lease := range f.leases {
		if lease.WriteBy().Before(limit) {
			limit = lease.WriteBy()
		}
	}
	return limit, nil
}

// Lease takes a lease until Close, and reports false when someone else has it.
func (f *Fence) Lease(ctx context.Context, name, holder string) (bool, error) {
	if f.leases[name] != nil {
		return true, nil
	}
	lease, err := ledger.Acquire(ctx, f.api, name, holder)
	if lease != nil {
		f.leases[name] = lease
	}
	return lease != nil, err
}

// Leased reports whether the writer holds any lease.
func (f *Fence) Leased() bool { return len(f.leases) > 0 }

// Close frees the leases.
func (f *Fence) Close(ctx context.Context) {
	for _, lease := range f.leases {
		lease.Unlock(ctx)
	}
}
