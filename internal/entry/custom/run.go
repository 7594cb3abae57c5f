package custom

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
)

const (
	// requestLife outlasts the six hours for which Lambda may deliver an event again.
	requestLife = 24 * time.Hour
	// answerMargin is kept back from ServiceTimeout. That runs from before the request's arrival, so the margin also
	// covers a first delivery that was lost and repeated a minute later.
	answerMargin = 90 * time.Second
	attempts     = 5
	attemptLimit = 10 * time.Second
)

// errNotOurs means that another invocation has answered the request, or will.
var errNotOurs = errors.New("another invocation holds the request")

// progress is a request's item in the ledger.
type progress struct {
	// Holder is the invocation that may act until Until.
	Holder string    `json:"holder"`
	Until  time.Time `json:"until,omitzero"`
	// Arrived is when the request first reached the function.
	Arrived time.Time `json:"arrived"`
	// Limit is when the handler must have finished, and GiveUp when the function answers without it.
	Limit  time.Time `json:"limit"`
	GiveUp time.Time `json:"giveUp"`

	task
	Answer    *cfn.Response `json:"answer,omitempty"`
	Delivered bool          `json:"delivered,omitempty"`
}

// task is one handler operation in flight. A request takes one, or two when it first has to clear up.
type task struct {
	Stage stage `json:"stage,omitempty"`
	// Planned is when the task was chosen. An operation that began later is not taken over.
	Planned time.Time `json:"planned,omitzero"`
	// Rollback says that the stack is going back to the target, whatever state it is in.
	Rollback bool `json:"rollback,omitempty"`
	// Target is the physical id acted on. A create has none until its handler has claimed one.
	Target   string          `json:"target,omitempty"`
	Previous map[string]any  `json:"previous,omitempty"`
	Context  json.RawMessage `json:"context,omitempty"`
	Wake     time.Time       `json:"wake,omitzero"`
	Retries  int             `json:"retries,omitempty"`
	Message  string          `json:"message,omitempty"`
}

// run is one invocation's work on one request.
type run struct {
	Function
	progress
	event event
	id    string
	log   *slog.Logger
	api   *awsapi.Clients
	rev   int64
}

func (r *run) now() time.Time { return r.Env.Clock.Now() }

func (r *run) key(name string) ledger.Key {
	return ledger.Key{Partition: "custom#" + r.event.StackID + "#" + r.event.LogicalResourceID, Name: name}
}

func (r *run) requestKey(request string) ledger.Key { return r.key("request#" + request) }

func (r *run) progressOf(ctx context.Context, request string) (*ledger.Item[progress], error) {
	item, err := read[progress](ctx, r, r.requestKey(request))
	if err != nil {
		return nil, fmt.Errorf("read a request's progress: %w", err)
	}
	return item, nil
}

// acquire takes the request's lease. It cannot tell a live holder from one that has crashed, so it waits out the
// lease that it finds, and leaves if that is renewed.
func (r *run) acquire(ctx context.Context, arrival time.Time) error {
	var seen time.Time
	for {
		item, err := r.progressOf(ctx, r.event.RequestID)
		if err != nil {
			return err
		}
		found := item.Value
		held := found.Holder != r.id && r.now().Before(found.Until)
		if found.Delivered || held && !seen.IsZero() && !found.Until.Equal(seen) {
			return errNotOurs
		}
		if held {
			seen = found.Until
			if err := r.Env.Clock.Sleep(ctx, seen.Sub(r.now())); err != nil {
				return errNotOurs
			}
			continue
		}
		r.progress, r.rev = found, item.Revision
		if r.Limit.IsZero() {
			r.setLimits(arrival)
		}
		return r.renew(ctx)
	}
}

func (r *run) setLimits(arrival time.Time) {
	margin := min(answerMargin, r.event.timeout/4)
	r.Arrived, r.Limit = arrival, arrival.Add(r.event.timeout-margin)
	r.GiveUp = r.Limit.Add(margin / 4)
}

func (r *run) renew(ctx context.Context) error { return r.save(ctx, r.now().Add(leaseTerm)) }

func (r *run) unlock(ctx context.Context) error { return r.save(ctx, time.Time{}) }

func (r *run) save(ctx context.Context, until time.Time) error {
	r.Holder, r.Until = r.id, until
	err := r.retry(ctx, func(ctx context.Context) error {
		item := &ledger.Item[progress]{Key: r.requestKey(r.event.RequestID), Revision: r.rev, Expires: r.now().Add(requestLife), Value: r.progress}
		err := ledger.Put(ctx, r.api, item)
		if errors.Is(err, ledger.ErrConflict) {
			return r.resolve(ctx)
		}
		r.rev = item.Revision
		return err
	})
	if err != nil {
		return fmt.Errorf("record the request's progress: %w", err)
	}
	return nil
}

// resolve tells a write of ours whose reply was lost from a takeover.
func (r *run) resolve(ctx context.Context) error {
	item, err := ledger.Get[progress](ctx, r.api, r.requestKey(r.event.RequestID))
	if err != nil {
		return err
	}
	if item.Found && item.Value.Holder != r.id {
		return errNotOurs
	}
	r.rev = item.Revision
	return ledger.ErrConflict
}

func read[T any](ctx context.Context, r *run, key ledger.Key) (item *ledger.Item[T], err error) {
	err = r.retry(ctx, func(ctx context.Context) error {
		item, err = ledger.Get[T](ctx, r.api, key)
		return err
	})
	return item, err
}

// change edits one of the logical resource's items, stores it for life if edit says so, and returns its value.
func change[T any](ctx context.Context, r *run, name string, life time.Duration, edit func(*T) bool) (value T, err error) {
	err = r.retry(ctx, func(ctx context.Context) error {
		_, err := ledger.Change(ctx, r.api, r.key(name), func(item *ledger.Item[T]) bool {
			changed := edit(&item.Value)
			value, item.Expires = item.Value, r.now().Add(life)
			return changed
		})
		return err
	})
	return value, err
}

// retry repeats one of the function's own calls for about a quarter of a minute.
func (r *run) retry(ctx context.Context, call func(context.Context) error) error {
	for attempt := 1; ; attempt++ {
		bounded, cancel := r.Env.Clock.WithDeadline(ctx, r.now().Add(attemptLimit))
		err := call(bounded)
		cancel()
		if err == nil || errors.Is(err, errNotOurs) || attempt == attempts || r.Env.Clock.Sleep(ctx, backoff(attempt)) != nil {
			return err
		}
	}
}

func backoff(attempt int) time.Duration {
	return min(time.Second<<min(attempt-1, attempts), longestSleep)
}
