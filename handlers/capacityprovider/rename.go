package capacityprovider

import (
	"context"
	"errors"
	"slices"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/attach/provision"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// predecessor is a provider that was renamed. A group backs one provider at most, so the old one has to go before the
// new one can be made, and a rollback has to make it again.
type predecessor struct {
	provision.Spec
	Associations []association `json:"places,omitempty"`
}

// association is the predecessor's entry in one cluster.
type association struct {
	Cluster string         `json:"cluster"`
	Share   *cluster.Share `json:"share,omitempty"`
}

// associationCursor is a step's progress through a list of clusters.
type associationCursor struct {
	Done     int               `json:"done,omitempty"`
	Services evacuation.Cursor `json:"survey,omitzero"`
}

// replaced returns the record of the provider of this name if that held this one's place in the stack, and has had no Delete.
func (h *handler) replaced(ctx context.Context, name string) (*resource.Record, error) {
	earlier, err := h.Predecessors(ctx)
	if at := slices.IndexFunc(earlier, func(item *ledger.Item[resource.Record]) bool { return item.Name == name }); at >= 0 {
		return &earlier[at].Value, err
	}
	return nil, err
}

// awaitPredecessor keeps a read that lacks a predecessor made a moment ago from passing its group off as free.
func (h *handler) awaitPredecessor(ctx context.Context) (step.Result, error) {
	earlier, err := h.Predecessors(ctx)
	if len(earlier) > 0 && h.Now().Sub(earlier[0].Value.Wrote) <= 2*awsapi.Settle {
		return step.Wait("the capacity provider %s may not show in ECS's reads yet", earlier[0].Name), err
	}
	return step.Done, err
}

// planHandover accepts a group that is taken only from the provider that this one replaces.
func (h *handler) planHandover(ctx context.Context, holder *provider.Live) (step.Result, error) {
	old, err := h.replaced(ctx, holder.Name)
	if err != nil {
		return step.Done, err
	}
	if old == nil {
		if h.ReadsMayLag() { // It may have just been deleted.
			return step.Wait("the group %s backs the capacity provider %s", h.groupName(), holder.Name), nil
		}
		return step.Done, fault.Invalid("the group %s already backs the capacity provider %s, and a group can back only one: use "+
			"another group, or take that provider over with Name: %[2]s and AdoptExisting: true", h.groupName(), holder.Name)
	}
	if old.Releases() {
		return step.Done, fault.Invalid("the capacity provider %s cannot be renamed, because that deletes it and its OnDelete is "+
			"RELEASE: set OnDelete: DELETE in an update of its own first", holder.Name)
	}
	lists, err := providerlist.Holding(ctx, h.API, holder.Name)
	if err != nil {
		return step.Done, err
	}
	for _, list := range lists {
		record, err := resource.AssociationRecord(ctx, h.API, list.Cluster, holder.Name)
		if err != nil {
			return step.Done, err
		}
		if owner := record.Owner; record.Owns() && owner.StackID != h.Owner.StackID {
			return step.Done, fault.Invalid("the capacity provider %s cannot be renamed, because its place in the cluster %s belongs "+
				"to %s and would be lost: remove that first, or replace the group with the provider", holder.Name, list.Cluster, owner)
		}
	}
	h.Memo.Predecessor = &predecessor{Spec: provision.SpecOf(holder)}
	for _, list := range lists {
		h.Memo.Predecessor.Associations = append(h.Memo.Predecessor.Associations, association{list.Cluster, list.Default.Share(holder.Name)})
	}
	return step.Done, nil
}

// eachAssociation runs do for each of the predecessor's clusters in turn.
func (h *handler) eachAssociation(do func(association, *associationCursor) (step.Result, error)) (step.Result, error) {
	if h.Memo.Predecessor == nil {
		return step.Done, nil
	}
	cursor, err := step.Cursor[associationCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	for associations := h.Memo.Predecessor.Associations; cursor.Done < len(associations); cursor.Done++ {
		if result, err := do(associations[cursor.Done], cursor); result.Waiting() || err != nil && !errors.Is(err, providerlist.ErrNoCluster) {
			return result, err
		}
	}
	return step.Done, nil
}

// checkServices refuses a rename while services name the old provider: there is nowhere to move them, since the two
// providers cannot exist together.
func (h *handler) checkServices(ctx context.Context) (step.Result, error) {
	return h.eachAssociation(func(p association, cursor *associationCursor) (step.Result, error) {
		users, result, err := evacuation.Users(ctx, h.Session, p.Cluster, h.Memo.Predecessor.Name, &cursor.Services)
		if users != "" {
			err = h.inUse("it is used by " + users)
		}
		return result, err
	})
}

func (h *handler) inUse(cause string) error {
	return fault.Invalid("the capacity provider %s cannot be renamed on the same group, because %s. Nothing has been changed. "+
		"Replace the group with it: give the group a new name in the same update", h.Memo.Predecessor.Name, cause)
}

func (h *handler) detachPredecessor(ctx context.Context) (step.Result, error) {
	return h.eachAssociation(func(p association, _ *associationCursor) (step.Result, error) {
		result, err := providerlist.Apply(ctx, h.Run, h.Token(), p.Cluster, cluster.Edit{Verb: cluster.Detach, Provider: h.Memo.Predecessor.Name})
		if errors.Is(err, providerlist.ErrInUse) {
			err = h.inUse("ECS says that a task or a deleted service still uses it in the cluster " + p.Cluster)
		}
		return result, err
	})
}

func (h *handler) deletePredecessor(ctx context.Context) (step.Result, error) {
	if h.Memo.Predecessor == nil {
		return step.Done, nil
	}
	return h.deleteNamed(ctx, h.Memo.Predecessor.Name)
}

// forgetDeparted drops the predecessor unless this is a rollback and the stack still has it.
func (h *handler) forgetDeparted(ctx context.Context) error {
	if h.Memo.Predecessor == nil || !h.Memo.RolledBack {
		h.Memo.Predecessor = nil
		return nil
	}
	kept, err := h.replaced(ctx, h.Memo.Predecessor.Name)
	if err == nil && kept == nil {
		h.Memo.Predecessor = nil
	}
	return err
}

func (h *handler) tagForPredecessor(ctx context.Context) (step.Result, error) {
	if h.Memo.Predecessor == nil {
		return step.Done, nil
	}
	return h.onGroup(func(ctx context.Context, g *group.Live) (step.Result, error) {
		return step.Done, provision.TagGroup(ctx, h.API, g)
	})(ctx)
}

func (h *handler) restorePredecessor(ctx context.Context) (step.Result, error) {
	if h.Memo.Predecessor == nil {
		return step.Done, nil
	}
	return provision.Create(ctx, h.Run, h.Memo.Predecessor.Spec)
}

func (h *handler) attachPredecessor(ctx context.Context) (step.Result, error) {
	return h.eachAssociation(func(p association, _ *associationCursor) (step.Result, error) {
		return providerlist.Apply(ctx, h.Run, h.Token(), p.Cluster, cluster.Edit{Verb: cluster.Attach, Provider: h.Memo.Predecessor.Name, Share: p.Share})
	})
}
