// Package custom is the entry point for Custom:: resources. It plays the registry's part around the same handlers:
// it calls them back until they finish, decides what is a replacement, and uploads one answer.
//
// A request's progress is kept in the ledger under a lease. A duplicate of the request, Lambda's retry after a
// crash and the function's own hand-over to a fresh invocation are therefore one case: the same event again.
package custom

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/entry"
)

const (
	// sliceLength is how long one invocation works before it hands over. With one more pass it fits Lambda's 15 minutes.
	sliceLength = 13 * time.Minute
	// longestSleep bounds one sleep, so that a long wait keeps renewing its lease.
	longestSleep = 30 * time.Second
	// leaseTerm covers one pass: a sleep, a handler call and the writes around them.
	leaseTerm = longestSleep + entry.WriteLimit + 15*time.Second
)

// Function serves every type as a custom resource. It is a lambda.Handler.
type Function struct {
	Env awsapi.Env
	// FunctionName is the function to invoke when a request outlasts this invocation.
	FunctionName string
	// HTTP carries the answer and the call to Lambda. Nil means the client of Env.
	HTTP aws.HTTPClient
	// Handler serves the decoded request. Nil means the catalogue of all types.
	Handler entry.Handler
}

// Invoke works on one request until it is answered or handed over. It returns an error only when it could do
// neither, so that Lambda delivers the event again.
func (f Function) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	ev, err := decodeEvent(payload)
	if err != nil {
		f.Env.Log.ErrorContext(ctx, "refused event", "error", err)
		return nil, err
	}
	if f.HTTP == nil {
		f.HTTP = f.Env.Config.HTTPClient
	}
	r := &run{Function: f, event: ev, id: rand.Text(), api: awsapi.New(f.Env), log: entry.Logger(f.Env.Log, ev.request())}
	if err := r.serve(ctx, payload); !errors.Is(err, errNotOurs) {
		return nil, err
	}
	r.log.InfoContext(ctx, "left the request to another invocation")
	return nil, nil
}

func (r *run) serve(ctx context.Context, payload []byte) error {
	err := r.persist(ctx, r.sliceEnd(ctx))
	if r.Answer == nil && (err == nil || r.outlasts(err)) {
		if err = r.handOver(ctx, payload, err == nil); err == nil {
			return nil
		}
	}
	if errors.Is(err, errNotOurs) {
		return err
	}
	if err != nil {
		// Silence would hold the stack until ServiceTimeout, and tell the user nothing.
		r.abandon(err)
	}
	return r.deliver(ctx)
}

func (r *run) sliceEnd(ctx context.Context) time.Time {
	end := r.now().Add(sliceLength)
	if deadline, ok := ctx.Deadline(); ok {
		return earlier(end, deadline.Add(-leaseTerm))
	}
	return end
}

// persist works on the request through an outage of the ledger. After each failure it goes on from what is stored, as
// a new invocation would after a crash.
func (r *run) persist(ctx context.Context, sliceEnd time.Time) error {
	arrival := r.now()
	r.setLimits(arrival)
	for attempt := 1; ; attempt++ {
		err := r.acquire(ctx, arrival)
		if err == nil {
			err = r.work(ctx, sliceEnd)
		}
		left := earlier(sliceEnd, r.GiveUp).Sub(r.now())
		if !transient(err) || r.Answer != nil || left <= longestSleep {
			return err
		}
		r.log.WarnContext(ctx, "waiting for the ledger", "error", err)
		if r.Env.Clock.Sleep(ctx, backoff(attempt)) != nil {
			return err
		}
	}
}

// outlasts reports whether a new invocation should wait for the ledger in turn. It must find the request's limits
// there, or it would start them anew.
func (r *run) outlasts(err error) bool {
	return transient(err) && r.rev != 0 && r.GiveUp.Sub(r.now()) > 2*leaseTerm
}

func transient(err error) bool { return err != nil && awsapi.Explain(err).Code.Transient() }

// work makes passes until there is an answer or the slice has ended. It makes at least one, so that a function
// with a short timeout cannot hand over for ever without progress.
func (r *run) work(ctx context.Context, sliceEnd time.Time) error {
	for r.Answer == nil {
		if err := r.Env.Clock.Sleep(ctx, min(max(r.Wake.Sub(r.now()), 0), longestSleep)); err != nil {
			return err
		}
		if !r.now().Before(r.Wake) {
			if err := r.advance(ctx); err != nil {
				return err
			}
		}
		if r.Answer != nil || !r.now().Before(sliceEnd) {
			return nil
		}
		if err := r.renew(ctx); err != nil {
			return err
		}
	}
	return nil
}

// handOver stores the progress only after a whole pass. A lease that it does not free runs out.
func (r *run) handOver(ctx context.Context, payload []byte, whole bool) error {
	if whole {
		if err := r.unlock(ctx); err != nil && !transient(err) {
			return err
		}
	}
	if err := r.retry(ctx, func(ctx context.Context) error { return r.invokeSelf(ctx, payload) }); err != nil {
		return fmt.Errorf("continue in a new invocation of %s: %w", r.FunctionName, err)
	}
	r.log.InfoContext(ctx, "handed over to a new invocation")
	return nil
}

func (r *run) invokeSelf(ctx context.Context, payload []byte) error {
	client := lambda.NewFromConfig(r.Env.Config, func(o *lambda.Options) {
		o.HTTPClient, o.Retryer = r.HTTP, aws.NopRetryer{}
	})
	_, err := client.Invoke(ctx, &lambda.InvokeInput{
		FunctionName:   &r.FunctionName,
		InvocationType: types.InvocationTypeEvent,
		Payload:        payload,
	})
	return err
}

// deliver records the answer before it uploads it, so that a repeat after a crash sends the same one.
// A ledger that is out of reach does not keep the answer back.
func (r *run) deliver(ctx context.Context) error {
	r.Previous = nil // Properties may hold a secret, and the item outlives the request by a day.
	unrecorded := r.renew(ctx)
	if errors.Is(unrecorded, errNotOurs) {
		return unrecorded
	}
	if err := r.retry(ctx, r.upload); err != nil {
		r.log.ErrorContext(ctx, "answer not delivered", "error", err)
		return fmt.Errorf("upload the answer: %w", err)
	}
	r.log.InfoContext(ctx, "answered", "status", r.Answer.Status, "id", r.Answer.PhysicalResourceID, "message", r.Answer.Reason)
	if unrecorded == nil {
		r.Delivered = true
		unrecorded = r.unlock(ctx)
	}
	if unrecorded != nil {
		r.log.WarnContext(ctx, "answer not recorded", "error", unrecorded)
	}
	return nil
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
