package custom

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
)

// lastCreateKey names the item in the ledger. It is part of the stored format.
const lastCreateKey = "lineage"

// lastCreateLife leaves time to continue a rollback that has stalled.
const lastCreateLife = 30 * 24 * time.Hour

// lastCreate is the last create or replacement of one logical resource. CloudFormation does not mark a rollback: it
// sends an Update with the properties swapped, which looks exactly like a request for one more replacement.
type lastCreate struct {
	// From is the resource being replaced, if any, and Properties is what it was last given.
	From       string         `json:"from,omitempty"`
	Properties map[string]any `json:"properties,omitempty"`
	// Request is the one that creates, and To is the new resource once its handler has reported it.
	Request  string `json:"request,omitempty"`
	To       string `json:"to,omitempty"`
	Finished bool   `json:"finished,omitempty"`
}

// readLastCreate also finds what a create claimed in a call that it did not outlive, by the token on the record.
func (r *run) readLastCreate(ctx context.Context) (lastCreate, error) {
	item, err := read[lastCreate](ctx, r, r.key(lastCreateKey))
	if err != nil {
		return lastCreate{}, fmt.Errorf("read the resource's history: %w", err)
	}
	last := item.Value
	if last.To == "" && last.Request != "" && last.Request != r.event.RequestID {
		mark := resource.Digest(last.Request)
		last.To, err = r.findRecord(ctx, func(_ string, record resource.Record) bool {
			return record.Mark == mark && record.Stage != resource.Gone
		})
	}
	return last, err
}

// findRecord returns the physical id of the first resource of the request's type that matches, or "".
func (r *run) findRecord(ctx context.Context, matches func(id string, record resource.Record) bool) (string, error) {
	var items []*ledger.Item[resource.Record]
	if err := r.retry(ctx, func(ctx context.Context) (err error) {
		items, err = ledger.All[resource.Record](ctx, r.api, resource.Partition(r.event.schema.Name),
			r.event.StackID, r.event.LogicalResourceID)
		return err
	}); err != nil {
		return "", fmt.Errorf("look for what an earlier request made: %w", err)
	}
	for _, item := range items {
		if id := cmp.Or(r.event.idOf(item.Value.Model), item.Name); matches(id, item.Value) {
			return id, nil
		}
	}
	return "", nil
}

// neverTaken reports, for a Delete of another id, whether the stack never took what the last create made. That Delete
// may also be the cleanup of a predecessor or of an earlier, failed create, and then the new resource is the stack's.
func (r *run) neverTaken(ctx context.Context, last lastCreate) (bool, error) {
	if !last.Finished || last.From != "" {
		return !last.Finished, nil
	}
	create, err := r.progressOf(ctx, last.Request)
	if err != nil || !create.Found || create.Value.Delivered {
		return false, err
	}
	known, err := r.findRecord(ctx, func(id string, _ resource.Record) bool { return id == r.event.PhysicalResourceID })
	return known == "", err
}

// noteClaim records the identifier that a create has claimed, so that it is cleared up even if the stack never
// learns it. As in the registry, AlreadyExists withdraws the claim: that resource is someone else's.
func (r *run) noteClaim(ctx context.Context, resp resource.Response) error {
	if r.Stage != creating {
		return nil
	}
	if resp.Status == resource.Failed && fault.Code(resp.Code) == fault.AlreadyExists {
		r.Target = ""
		return r.editOwnCreate(ctx, func(l *lastCreate) { l.Request, l.To = "", "" })
	}
	if r.Target != "" {
		return nil
	}
	if r.Target = r.event.idOf(resp.Model); r.Target == "" {
		return nil
	}
	return r.editOwnCreate(ctx, func(l *lastCreate) { l.To = r.Target })
}

// editOwnCreate leaves alone what a later request has written.
func (r *run) editOwnCreate(ctx context.Context, edit func(*lastCreate)) error {
	return r.editLastCreate(ctx, func(l *lastCreate) {
		if l.Request == r.event.RequestID {
			edit(l)
		}
	})
}

func (r *run) editLastCreate(ctx context.Context, edit func(*lastCreate)) error {
	if _, err := change(ctx, r, lastCreateKey, lastCreateLife, func(l *lastCreate) bool { edit(l); return true }); err != nil {
		return fmt.Errorf("record the resource's history: %w", err)
	}
	return nil
}
