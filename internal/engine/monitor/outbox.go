package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// eventsPerCall is the most that PutEvents takes (EventBridge API Reference).
const eventsPerCall = 10

// Outbox holds one invocation's events until its work is done.
type Outbox struct{ events []Event }

type outboxKey struct{}

// Open returns a context whose events go to a new outbox.
func Open(ctx context.Context) (context.Context, *Outbox) {
	o := &Outbox{}
	return context.WithValue(ctx, outboxKey{}, o), o
}

// Send puts events in the context's outbox. It makes no call.
func Send(ctx context.Context, events ...Event) {
	if o, ok := ctx.Value(outboxKey{}).(*Outbox); ok {
		o.events = append(o.events, events...)
	}
}

// Publish sends the events and their metrics. What it cannot send within the limit is logged and lost. It leaves nothing to
// a goroutine, which Lambda would freeze when the invocation returns.
func (o *Outbox) Publish(ctx context.Context, env awsapi.Env, limit time.Duration) {
	if len(o.events) == 0 {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			_ = fault.Panicked(ctx, env.Log, cause) // It has been logged, which is all that may come of it.
		}
	}()
	start := env.Clock.Now()
	attempt := func(what string, limit time.Duration, put func(context.Context) error) {
		bounded, cancel := env.Clock.WithDeadline(ctx, start.Add(limit))
		defer cancel()
		if err := put(bounded); err != nil {
			env.Log.WarnContext(ctx, what+" not published", "cause", awsapi.Explain(err).Message)
		}
	}
	// An outage of EventBridge leaves the metrics a part of the time.
	attempt("events", limit*2/3, func(ctx context.Context) error { return putEvents(ctx, env, o.events) })
	attempt("metrics", limit, func(ctx context.Context) error { return putMetrics(ctx, env, counts(o.events)) })
}

func putEvents(ctx context.Context, env awsapi.Env, events []Event) error {
	client := eventbridge.NewFromConfig(config(env))
	var refusal error
	for batch := range slices.Chunk(events, eventsPerCall) {
		in := &eventbridge.PutEventsInput{}
		for _, e := range batch {
			detail, err := json.Marshal(e)
			if err != nil {
				return err
			}
			entry := types.PutEventsRequestEntry{Source: aws.String(Source), DetailType: aws.String(string(e.Kind)), Detail: aws.String(string(detail))}
			if e.StackID != "" {
				entry.Resources = []string{e.StackID}
			}
			in.Entries = append(in.Entries, entry)
		}
		out, err := client.PutEvents(ctx, in)
		if err != nil {
			return err
		}
		// The call succeeds even if EventBridge has refused every entry.
		for _, result := range out.Entries {
			if result.ErrorCode != nil {
				refusal = fmt.Errorf("EventBridge refused %d of %d: %s", out.FailedEntryCount, len(batch), *result.ErrorCode)
			}
		}
	}
	return refusal
}

// config is not that of awsapi's clients: these calls pass no fence, and one that is lost makes no operation wait. A second
// attempt follows at once, for a connection that has died while the function was frozen.
func config(env awsapi.Env) aws.Config {
	cfg := env.Config
	cfg.RetryMaxAttempts, cfg.DisableRequestCompression = 0, true
	cfg.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter = 2, ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
		})
	}
	return cfg
}
