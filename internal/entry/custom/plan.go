package custom

import (
	"context"

	"github.com/aws/aws-lambda-go/cfn"
)

// plan chooses the next task, or answers when there is nothing for a handler to do.
func (r *run) plan(ctx context.Context) error {
	if !r.event.exists() {
		return r.beginCreate(ctx, nil)
	}
	last, err := r.readLastCreate(ctx)
	if err != nil {
		return err
	}
	if r.event.RequestType == cfn.RequestDelete {
		return r.planDelete(ctx, last)
	}
	return r.planUpdate(ctx, last)
}

func (r *run) planDelete(ctx context.Context, last lastCreate) error {
	id := r.event.PhysicalResourceID
	if last.To != "" && last.To != id {
		neverTaken, err := r.neverTaken(ctx, last)
		if err != nil {
			return err
		}
		if neverTaken {
			r.task = task{Stage: discarding, Target: last.To}
			return nil
		}
	}
	// The name is about to be free for anyone, so no later request may return to it or discard it.
	if id == last.From || id == last.To {
		if err := r.editLastCreate(ctx, func(l *lastCreate) { *l = lastCreate{} }); err != nil {
			return err
		}
	}
	if r.event.fits(id) {
		r.task = task{Stage: deleting, Target: id}
	} else {
		r.succeed(id, nil) // CloudFormation made this id up for a Create whose answer it did not wait for.
	}
	return nil
}

func (r *run) planUpdate(ctx context.Context, last lastCreate) error {
	ev := &r.event
	id, wanted := ev.PhysicalResourceID, ev.ResourceProperties
	current, rollback := ev.inForce(last)
	switch {
	case last.From == id && last.To != "" && (rollback || !last.Finished):
		r.task = task{Stage: discarding, Target: last.To}
	case rollback && ev.same(current, wanted):
		r.task = task{Stage: confirming, Target: id, Rollback: true}
	case !ev.schema.Replaces(current, wanted):
		r.task = task{Stage: updating, Target: id}
		if rollback {
			r.Previous = current
		}
	case !ev.schema.Replaces(ev.withID(current, id), wanted):
		// The template now spells out the generated name. Rolling that back must not generate another.
		r.task = task{Stage: updating, Target: id}
		return r.editLastCreate(ctx, func(l *lastCreate) { *l = lastCreate{From: id, Properties: current} })
	case ev.idOf(wanted) == id:
		r.task = task{Stage: confirming, Target: id}
	case last.To == id && last.From != "" && ev.same(last.Properties, wanted):
		r.task = task{Stage: returning, Target: last.From}
	default:
		return r.beginCreate(ctx, current)
	}
	return nil
}

// inForce returns the properties that the physical resource was last given. They are the request's old properties,
// unless those belong to a replacement that the stack did not take; then the request is its rollback.
func (ev *event) inForce(last lastCreate) (properties map[string]any, rollback bool) {
	id, old := ev.PhysicalResourceID, ev.OldResourceProperties
	if last.From == id && ev.schema.Replaces(last.Properties, old) {
		return last.Properties, true
	}
	// The replacement may have failed before anything was recorded.
	namesAnother := func(properties map[string]any) bool { return ev.idOf(properties) != "" && ev.idOf(properties) != id }
	if namesAnother(old) && !namesAnother(ev.ResourceProperties) {
		return ev.ResourceProperties, true
	}
	return old, false
}

// beginCreate starts a create, or the replacement of a resource that has the given properties.
func (r *run) beginCreate(ctx context.Context, current map[string]any) error {
	r.task = task{Stage: creating}
	next := lastCreate{Request: r.event.RequestID}
	if r.event.exists() {
		next.From, next.Properties = r.event.PhysicalResourceID, current
	}
	return r.editLastCreate(ctx, func(l *lastCreate) { *l = next })
}
