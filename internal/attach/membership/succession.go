package membership

import (
	"context"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/engine/step"
)

// Relative returns the provider in the cluster that this one replaces during a create, or that replaces it during a delete.
// It is nil if there is none.
func (m *Membership) Relative(ctx context.Context) (*Relative, error) {
	items, err := m.Relatives(ctx)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	list, err := providerlist.Find(ctx, m.API, m.Cluster)
	if err != nil {
		return nil, err
	}
	return m.firstIn(list, items)
}

// Between returns the evacuation of one of the cluster's providers in favour of another, for a look at single services.
// It is nil unless both are in the cluster.
func (m *Membership) Between(ctx context.Context, from, to string, settings *evacuation.Settings) (*evacuation.Evacuation, error) {
	list, err := providerlist.Find(ctx, m.API, m.Cluster)
	if err != nil || !list.Has(from) || !list.Has(to) {
		return nil, err
	}
	return m.evacuation(ctx, list, from, to, settings)
}

// EvacuateFrom is Evacuate for a step that keeps the cursor itself, and may go on to LeaveFrom.
func (m *Membership) EvacuateFrom(ctx context.Context, cursor *Cursor) (step.Result, error) {
	if cursor.Empty {
		return step.Done, nil
	}
	result, err := m.evacuate(ctx, cursor)
	cursor.Empty = err == nil && !result.Waiting()
	return result, err
}
