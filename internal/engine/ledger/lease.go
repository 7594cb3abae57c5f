package ledger

import (
	"context"
	"errors"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
)

const (
	// LeaseTerm is how long a lease lasts when its holder dies: the most that one invocation may take.
	LeaseTerm = time.Minute
	// leaseMargin keeps a holder's last write clear of the next holder's first read.
	leaseMargin = 15 * time.Second
)

type holder struct {
	Holder string `json:"holder"`
}

// Lease is the sole right to work on something for the rest of one invocation.
type Lease struct {
	api  *awsapi.Clients
	item *Item[holder]
}

// Acquire takes the named lease. It returns nil when someone else has it.
func Acquire(ctx context.Context, api *awsapi.Clients, name, who string) (*Lease, error) {
	key := Key{"lease", name}
	take := func(revision int64) (*Lease, error) {
		item := &Item[holder]{Key: key, Revision: revision, Expires: api.Clock.Now().Add(LeaseTerm), Value: holder{who}}
		if err := Put(ctx, api, item); err != nil {
			return nil, err
		}
		return &Lease{api, item}, nil
	}
	lease, err := take(0)
	if !errors.Is(err, ErrConflict) {
		return lease, err
	}
	held, err := Get[holder](ctx, api, key)
	if err != nil || held.Found {
		return nil, err
	}
	if lease, err = take(held.Revision); errors.Is(err, ErrConflict) {
		return nil, nil
	}
	return lease, err
}

// WriteBy is the time after which the holder must no longer send a write.
func (l *Lease) WriteBy() time.Time { return l.item.Expires.Add(-leaseMargin) }

// Unlock frees the lease. If that fails, the lease runs out by itself.
func (l *Lease) Unlock(ctx context.Context) {
	if err := Delete(ctx, l.api, l.item); err != nil {
		l.api.Log.WarnContext(ctx, "lease left to run out", "lease", l.item.Name, "error", err.Error())
	}
}
