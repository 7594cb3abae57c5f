package membership

import (
	"context"
	"errors"
	"slices"

	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/engine/step"
)

// Withdraw takes back a change that has not been made yet. A provider that a rollback releases stays in the cluster,
// but the default entries go back to what its create found.
func (m *Membership) Withdraw(ctx context.Context) (step.Result, error) {
	edits, err := m.restoring(ctx)
	if err != nil {
		return step.Done, err
	}
	if len(edits) == 0 {
		return providerlist.Withdraw(ctx, m.API, m.Cluster, m.Provider)
	}
	result, err := providerlist.Apply(ctx, m.Run, m.Token(), m.Cluster, edits...)
	if errors.Is(err, providerlist.ErrNoCluster) {
		return step.Done, nil
	}
	return result, err
}

// restoring returns the edits of a release in a rollback, and none for any other operation.
func (m *Membership) restoring(ctx context.Context) ([]cluster.Edit, error) {
	record := m.Record()
	if !record.Operation.Release || !record.Owns() || m.Failure != nil {
		return nil, nil
	}
	back, err := m.handingBack(ctx)
	switch {
	case err != nil:
		return nil, err
	case m.Memo.Found == nil && back == nil:
		return nil, nil
	case m.Memo.Found == nil:
		return slices.Insert(back, 0, cluster.Edit{Verb: cluster.Reshare, Provider: m.Provider}), nil
	}
	if undone, err := m.RollingBack(ctx); err != nil || !undone {
		return nil, err
	}
	return slices.Insert(back, 0, *m.Memo.Found), nil
}

// handingBack returns the edit that gives the predecessor its default entry back in a rollback, or none. That the
// predecessor is still there proves no rollback: it may have been retained.
func (m *Membership) handingBack(ctx context.Context) ([]cluster.Edit, error) {
	took := m.Memo.Took
	if took == nil {
		return nil, nil
	}
	items, err := m.Predecessors(ctx)
	if err != nil {
		return nil, err
	}
	predecessor, err := m.firstIn(&cluster.List{Providers: []string{took.CapacityProvider}}, items)
	if err != nil || predecessor == nil {
		return nil, err
	}
	if undone, err := m.RollingBack(ctx); err != nil || !undone {
		return nil, err
	}
	return []cluster.Edit{{Verb: cluster.Reshare, Provider: predecessor.Provider, Share: &took.Share}}, nil
}
