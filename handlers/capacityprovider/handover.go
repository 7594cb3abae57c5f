package capacityprovider

import (
	"context"
	"errors"
	"slices"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/evacuation"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/provider"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
)

// predecessor is a provider that was renamed. A group backs one provider at most, so the old one has to go before the
// new one can be made, and a rollback has to make it again.
type predecessor struct {
	provider.Spec
	Places []place `json:"places,omitempty"`
}

// place is the predecessor's entry in one cluster.
type place struct {
	Cluster string         `json:"cluster"`
	Share   *cluster.Share `json:"share,omitempty"`
}

// placeCursor is a step's progress through a list of clusters.
type placeCursor struct {
	Done   int               `json:"done,omitempty"`
	Survey evacuation.Cursor `json:"survey,omitzero"`
}

// replaces reports whether the provider of this name held this one's place in the stack, and has had no Delete.
func (h *handler) replaces(ctx context.Context, name string) (bool, error) {
	earlier, err := h.Predecessors(ctx)
	return slices.ContainsFunc(earlier, func(item *ledger.Item[resource.Record]) bool { return item.Name == name }), err
}

// planHandover accepts a group that is taken only from the provider that this one replaces.
func (h *handler) planHandover(ctx context.Context, holder *provider.Live) (step.Result, error) {
	renamed, err := h.replaces(ctx, holder.Name)
	if err != nil {
		return step.Done, err
	}
	if !renamed {
		if h.Elapsed() <= awsapi.Settle { // It may have just been deleted.
			return step.Wait("the group %s backs the capacity provider %s", h.groupName(), holder.Name), nil
		}
		return step.Done, fault.Invalid("the group %s already backs the capacity provider %s, and a group can back only one: use "+
			"another group, or take that provider over with Name: %[2]s and AdoptExisting: true", h.groupName(), holder.Name)
	}
	old, err := ledger.Get[resource.Record](ctx, h.API, resource.Key(typeName, holder.Name))
	if err != nil {
		return step.Done, err
	}
	if old.Value.Releases() {
		return step.Done, fault.Invalid("the capacity provider %s cannot be renamed, because that deletes it and its OnDelete is "+
			"RELEASE: set OnDelete: DELETE in an update of its own first", holder.Name)
	}
	lists, err := cluster.Holding(ctx, h.API, holder.Name)
	if err != nil {
		return step.Done, err
	}
	for _, list := range lists {
		item, err := ledger.Get[resource.Record](ctx, h.API, resource.Key("ClusterCapacityProvider", list.Cluster+"|"+holder.Name))
		if err != nil {
			return step.Done, err
		}
		if owner := item.Value.Owner; item.Value.Owns() && owner.StackID != h.Owner.StackID {
			return step.Done, fault.Invalid("the capacity provider %s cannot be renamed, because its place in the cluster %s belongs "+
				"to %s and would be lost: remove that first, or replace the group with the provider", holder.Name, list.Cluster, owner)
		}
	}
	h.Memo.Predecessor = &predecessor{Spec: holder.Spec()}
	for _, list := range lists {
		h.Memo.Predecessor.Places = append(h.Memo.Predecessor.Places, place{list.Cluster, list.Default.Share(holder.Name)})
	}
	return step.Done, nil
}

// eachPlace runs do for each of the predecessor's clusters in turn.
func (h *handler) eachPlace(do func(place, *placeCursor) (step.Result, error)) (step.Result, error) {
	if h.Memo.Predecessor == nil {
		return step.Done, nil
	}
	cursor, err := step.Cursor[placeCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	for places := h.Memo.Predecessor.Places; cursor.Done < len(places); cursor.Done++ {
		if result, err := do(places[cursor.Done], cursor); result.Waiting() || err != nil && !errors.Is(err, cluster.ErrNoCluster) {
			return result, err
		}
	}
	return step.Done, nil
}

// checkServices refuses a rename while services name the old provider: there is nowhere to move them, since the two
// providers cannot exist together.
func (h *handler) checkServices(ctx context.Context) (step.Result, error) {
	return h.eachPlace(func(p place, cursor *placeCursor) (step.Result, error) {
		trial := &evacuation.Evacuation{
			Session: h.Session, List: &cluster.List{Cluster: p.Cluster}, Provider: h.Memo.Predecessor.Name, Moves: new(evacuation.Moves),
		}
		users, result, err := trial.Users(ctx, &cursor.Survey)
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
	return h.eachPlace(func(p place, _ *placeCursor) (step.Result, error) {
		result, err := cluster.Apply(ctx, h.Run, h.Token(), p.Cluster, cluster.Edit{Verb: cluster.Detach, Provider: h.Memo.Predecessor.Name})
		if errors.Is(err, cluster.ErrInUse) {
			err = h.inUse("ECS says that a task or a deleted service still uses it in the cluster " + p.Cluster)
		}
		return result, err
	})
}

func (h *handler) deletePredecessor(ctx context.Context) (step.Result, error) {
	if h.Memo.Predecessor == nil {
		return step.Done, nil
	}
	return provider.Delete(ctx, h.Run, h.Memo.Predecessor.Name)
}

// forgetDeparted drops the predecessor unless this is a rollback and the stack still has it.
func (h *handler) forgetDeparted(ctx context.Context) error {
	if h.Memo.Predecessor == nil || !h.Memo.RolledBack {
		h.Memo.Predecessor = nil
		return nil
	}
	kept, err := h.replaces(ctx, h.Memo.Predecessor.Name)
	if err == nil && !kept {
		h.Memo.Predecessor = nil
	}
	return err
}

func (h *handler) tagForPredecessor(ctx context.Context) (step.Result, error) {
	if h.Memo.Predecessor == nil {
		return step.Done, nil
	}
	return h.onGroup(func(ctx context.Context, g *group.Live) (step.Result, error) {
		return step.Done, provider.TagGroup(ctx, h.API, g)
	})(ctx)
}

func (h *handler) restorePredecessor(ctx context.Context) (step.Result, error) {
	if h.Memo.Predecessor == nil {
		return step.Done, nil
	}
	return provider.Create(ctx, h.Run, h.Memo.Predecessor.Spec)
}

func (h *handler) attachPredecessor(ctx context.Context) (step.Result, error) {
	return h.eachPlace(func(p place, _ *placeCursor) (step.Result, error) {
		return cluster.Apply(ctx, h.Run, h.Token(), p.Cluster, cluster.Edit{Verb: cluster.Attach, Provider: h.Memo.Predecessor.Name, Share: p.Share})
	})
}
