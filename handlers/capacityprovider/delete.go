package capacityprovider

import (
	"context"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet/canary"
)

// checkDelete notes whether there is a provider of ours to delete. There is none after a rename has handed its group on.
func (h *handler) checkDelete(ctx context.Context) error {
	live, err := provider.Find(ctx, h.API, h.Model.Name)
	if err != nil {
		return err
	}
	record := h.Record()
	h.Memo.Busy, h.Memo.Lifted, h.Memo.GroupOutcome = nil, time.Time{}, ""
	h.Memo.Present = live != nil && (live.MadeBy(record.Mark) || record.Stage == resource.Live && (h.Memo.Group == "" || h.Memo.Group == live.GroupARN))
	if h.Memo.Present {
		h.Memo.Group = live.GroupARN
	}
	// The steward goes on with the delete as its stack began it: a rollback still has a predecessor to bring back.
	if record.Operation.Dropped == nil {
		if h.Memo.RolledBack, err = h.RollingBack(ctx); err != nil {
			return err
		}
	}
	return h.forgetDeparted(ctx)
}

// leaveCursor is the progress through the clusters that still hold the provider.
type leaveCursor struct {
	Cluster string            `json:"cluster,omitempty"`
	Leave   membership.Cursor `json:"leave,omitzero"`
}

func (h *handler) leaveClusters(ctx context.Context) (step.Result, error) {
	cursor, err := step.Cursor[leaveCursor](h.Run)
	for err == nil && h.Memo.Present {
		if cursor.Cluster != "" {
			if err := canary.CheckKept(ctx, h.API, cursor.Cluster, h.Model.Name, h.Record().Owner); err != nil {
				return step.Done, err
			}
			departure := canary.Departure{Membership: h.membership(cursor.Cluster), State: &h.Memo.Departure}
			if result, err := departure.LeaveFrom(ctx, &cursor.Leave); err != nil || result.Waiting() {
				return result, err
			}
		}
		var lists []*cluster.List
		if lists, err = providerlist.Holding(ctx, h.API, h.Model.Name); err != nil {
			break
		}
		at := slices.IndexFunc(lists, func(list *cluster.List) bool { return list.Cluster > cursor.Cluster })
		if at < 0 {
			break
		}
		*cursor = leaveCursor{Cluster: lists[at].Cluster}
	}
	return step.Done, err
}

func (h *handler) membership(clusterName string) *membership.Membership {
	return &membership.Membership{
		Session: h.Session, Cluster: clusterName, Provider: h.Model.Name, Evacuation: h.Model.Evacuation, Memo: &h.Memo.Membership,
		RelativeOf: func(record *resource.Record) (*membership.Relative, error) {
			other, err := resource.Decode(typeName, normalize, record.Model)
			if err != nil {
				return nil, err
			}
			return &membership.Relative{Provider: other.Name, Evacuation: other.Evacuation}, nil
		},
	}
}

func (h *handler) delete(ctx context.Context) (step.Result, error) {
	if !h.Memo.Present {
		return step.Done, nil
	}
	return h.deleteNamed(ctx, h.Model.Name)
}

func (h *handler) deleteNamed(ctx context.Context, name string) (step.Result, error) {
	return h.withGroup(ctx, func(g *group.Live) (step.Result, error) { return h.gate.DeleteProvider(ctx, g, name) })
}
