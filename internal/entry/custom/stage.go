package custom

import (
	"context"
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
)

// stage is what a task asks of the handler, and why.
type stage string

const (
	creating stage = "create"
	updating stage = "update"
	deleting stage = "delete"
	// discarding deletes a resource that an earlier request made and the stack never took.
	discarding stage = "discard"
	// confirming reads a resource that may already be what the request asks for, as in the rollback of a
	// replacement that failed or was refused.
	confirming stage = "confirm"
	// returning reads the predecessor, to see whether a finished replacement can be rolled back to it.
	returning stage = "return"
)

// advance makes one pass: it chooses a task, or calls the handler once and acts on what it says.
func (r *run) advance(ctx context.Context) error {
	defer func() {
		if cause := recover(); cause != nil {
			r.fail(fault.Panicked(ctx, r.log, cause).Message)
		}
	}()
	switch {
	case r.event.deletesNothing():
		r.succeed(r.event.PhysicalResourceID, nil)
		return nil
	case r.event.fault != nil:
		r.fail(r.event.fault.Error())
		return nil
	case !r.now().Before(r.GiveUp):
		r.fail(fmt.Sprintf("not finished within ServiceTimeout (%s): %s. Raise it, up to an hour, or use the registry type, "+
			"which may take 36 hours", r.event.timeout, r.Message))
		return nil
	}
	if ready, err := r.awaitTurn(ctx); !ready {
		return err
	}
	// An invocation that was frozen past its lease may have lost the turn since, so its calls end with the lease.
	leased, cancel := r.Env.Clock.WithDeadline(ctx, earlier(r.Until, r.GiveUp))
	defer cancel()
	if r.Stage != "" {
		return r.react(ctx, r.callHandler(leased))
	}
	// The choice is saved before it is acted on: acting changes what it was based on.
	began := r.now()
	err := r.plan(leased)
	r.Planned = began
	if err != nil && leased.Err() != nil {
		r.task = task{}
		return nil
	}
	return err
}

func (r *run) callHandler(ctx context.Context) resource.Response {
	env, req := r.Env, r.handlerRequest()
	env.Log = entry.Logger(env.Log, req)
	return r.Handler.Call(ctx, env, req)
}

func (r *run) react(ctx context.Context, resp resource.Response) error {
	if err := r.noteClaim(ctx, resp); err != nil {
		return err
	}
	r.Message = resp.Message
	switch {
	case resp.Status == resource.InProgress:
		r.Context, r.Retries = resp.Context, 0
		r.wakeAfter(resp.Delay)
	case resp.Status == resource.Success:
		return r.succeeded(ctx, resp.Model)
	case fault.Code(resp.Code).Transient():
		r.Retries++
		r.wakeAfter(backoff(r.Retries))
	default:
		return r.failed(ctx, resp)
	}
	return nil
}

// wakeAfter does not sleep through Limit: that is when the handler undoes its work and names what held it up.
func (r *run) wakeAfter(delay time.Duration) {
	stop := r.GiveUp
	if r.now().Before(r.Limit) {
		stop = r.Limit
	}
	r.Wake = earlier(r.now().Add(delay), stop)
}

func (r *run) handlerRequest() resource.Request {
	ev := &r.event
	req := ev.request()
	req.Context, req.Arrived, req.Limit, req.Properties = r.Context, r.Planned, r.Limit, ev.ResourceProperties
	switch r.Stage {
	case creating:
		req.Action = resource.Create
	case updating:
		req.Previous = ev.withID(ev.OldResourceProperties, r.Target)
		if r.Previous != nil {
			req.Previous = ev.withID(r.Previous, r.Target)
		}
	case deleting:
	case discarding:
		req.Action, req.Properties = resource.Delete, nil
		req.Token += "-discard"
	case confirming, returning:
		req.Action, req.Properties = resource.Read, nil
	}
	if r.Target != "" {
		req.Properties = ev.withID(req.Properties, r.Target)
	}
	return req
}

func (r *run) succeeded(ctx context.Context, model map[string]any) error {
	switch r.Stage {
	case discarding:
		r.task = task{}
		return r.editLastCreate(ctx, func(l *lastCreate) { l.Request, l.To, l.Finished = "", "", false })
	case creating:
		if r.Target == "" {
			r.fail("the handler reported success without an identifier. This is a bug in cfn-ecs-capacity")
			return nil
		}
		if err := r.editOwnCreate(ctx, func(l *lastCreate) { l.To, l.Finished = r.Target, true }); err != nil {
			return err
		}
	case confirming:
		if r.event.schema.Replaces(model, r.event.withID(r.event.ResourceProperties, r.Target)) {
			r.fail(fmt.Sprintf("this update changes a create-only property (%s), so %s must be replaced, but the "+
				"replacement would have the same identifier. Give it a new name in the same update", r.event.createOnly(), r.Target))
			return nil
		}
	case updating, deleting, returning:
	}
	r.succeed(r.Target, model)
	return nil
}

func (r *run) failed(ctx context.Context, resp resource.Response) error {
	gone := fault.Code(resp.Code) == fault.NotFound
	switch {
	case gone && (r.Stage == deleting || r.Stage == discarding):
		return r.succeeded(ctx, nil)
	case gone && r.Rollback:
		// Another resource's replacement may have removed it, and only the rollback's cleanup brings it back.
		// The registry makes no call at all here.
		r.succeed(r.Target, r.event.namedBy(r.Target))
	case gone && r.Stage == returning:
		return r.beginCreate(ctx, r.event.OldResourceProperties)
	case r.Stage == discarding:
		r.fail(fmt.Sprintf("cannot delete %s, which an unfinished create left behind: %s: %s", r.Target, resp.Code, resp.Message))
	default:
		r.fail(resp.Code + ": " + resp.Message)
	}
	return nil
}
