package custom

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/resource"
)

// lineageLife leaves time to continue a rollback that has stalled.
const lineageLife = 30 * 24 * time.Hour

// lineage is the last create or replacement of one logical resource. CloudFormation does not mark a rollback: it
// sends an Update with the properties swapped, which looks exactly like a request for one more replacement.
type lineage struct {
	// From is the resource being replaced, if any, and Properties is what it was last given.
	From       string         `json:"from,omitempty"`
	Properties map[string]any `json:"properties,omitempty"`
	// To is the new resource, from the moment that its handler has claimed it.
	To       string `json:"to,omitempty"`
	Finished bool   `json:"finished,omitempty"`
}

// plan chooses the next task, or answers when there is nothing for a handler to do.
func (r *run) plan(ctx context.Context) error {
	switch ev := &r.event; {
	case ev.deletesNothing():
		r.succeed(ev.PhysicalResourceID, nil)
		return nil
	case ev.fault != nil:
		r.fail(ev.fault.Error())
		return nil
	case !ev.exists():
		return r.beginCreate(ctx, nil)
	}
	last, err := read[lineage](ctx, r, r.key("lineage"))
	if err != nil {
		return fmt.Errorf("read the resource's history: %w", err)
	}
	if r.event.RequestType == cfn.RequestDelete {
		return r.planDelete(ctx, last.Value)
	}
	return r.planUpdate(ctx, last.Value)
}

func (r *run) planDelete(ctx context.Context, last lineage) error {
	id := r.event.PhysicalResourceID
	if last.To != "" && last.To != id && !last.Finished {
		r.task = task{Stage: discarding, Target: last.To}
		return nil
	}
	// The name is about to be free for anyone, so no later request may return to it or discard it.
	if id == last.From || id == last.To {
		if err := r.editLineage(ctx, func(l *lineage) { *l = lineage{} }); err != nil {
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

func (r *run) planUpdate(ctx context.Context, last lineage) error {
	ev := &r.event
	id, wanted := ev.PhysicalResourceID, ev.ResourceProperties
	current, rollback := ev.inForce(last)
	switch {
	case last.From == id && last.To != "" && (rollback || !last.Finished):
		r.task = task{Stage: discarding, Target: last.To}
	case rollback && ev.same(current, wanted):
		r.task = task{Stage: confirming, Target: id}
	case !ev.schema.Replaces(current, wanted):
		r.task = task{Stage: updating, Target: id}
		if rollback {
			r.Previous = current
		}
	case !ev.schema.Replaces(ev.withID(current, id), wanted):
		// The template now spells out the generated name. Rolling that back must not generate another.
		r.task = task{Stage: updating, Target: id}
		return r.editLineage(ctx, func(l *lineage) { *l = lineage{From: id, Properties: current} })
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
func (ev *event) inForce(last lineage) (properties map[string]any, rollback bool) {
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
	next := lineage{}
	if r.event.exists() {
		next = lineage{From: r.event.PhysicalResourceID, Properties: current}
	}
	return r.editLineage(ctx, func(l *lineage) { *l = next })
}

// noteClaim records the identifier that a create has claimed, so that it is cleared up even if the stack never
// learns it. As in the registry, AlreadyExists withdraws the claim: that resource is someone else's.
func (r *run) noteClaim(ctx context.Context, resp resource.Response) error {
	if r.Stage != creating {
		return nil
	}
	claimed := cmp.Or(r.Target, r.event.idOf(resp.Model))
	if resp.Status == resource.Failed && fault.Code(resp.Code) == fault.AlreadyExists {
		claimed = ""
	}
	if claimed == r.Target {
		return nil
	}
	r.Target = claimed
	return r.editLineage(ctx, func(l *lineage) { l.To = claimed })
}

func (r *run) editLineage(ctx context.Context, edit func(*lineage)) error {
	err := r.retry(ctx, func(ctx context.Context) error {
		_, err := ledger.Change(ctx, r.api, r.key("lineage"), func(item *ledger.Item[lineage]) bool {
			edit(&item.Value)
			item.Expires = r.now().Add(lineageLife)
			return item.Found || item.Value.From != "" || item.Value.To != ""
		})
		return err
	})
	if err != nil {
		return fmt.Errorf("record the resource's history: %w", err)
	}
	return nil
}
