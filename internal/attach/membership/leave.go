package membership

import (
	"context"
	"errors"
	"time"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/step"
)

// Advice is the way out of an evacuation that has timed out.
const Advice = "Move or delete what is named and try again, or raise Evacuation.TimeoutMinutes"

// inUseGap spaces the puts that find the provider in use, since every cluster of the account shares one put a second.
const inUseGap = 10 * time.Second

// Cursor is a departure's progress.
type Cursor struct {
	Evacuation evacuation.Cursor `json:"evacuation,omitzero"`
	// Empty says that the last scan found no service on the provider.
	Empty bool `json:"empty,omitempty"`
}

// Evacuate is done when no service of the cluster names the provider.
func (m *Membership) Evacuate(ctx context.Context) (step.Result, error) {
	cursor, err := step.Cursor[Cursor](m.Run)
	if err != nil {
		return step.Done, err
	}
	return m.evacuate(ctx, cursor)
}

func (m *Membership) evacuate(ctx context.Context, cursor *Cursor) (step.Result, error) {
	list, err := providerlist.Find(ctx, m.API, m.Cluster)
	if err != nil || !list.Has(m.Provider) {
		return step.Done, err
	}
	replacement, err := m.relative(ctx, list)
	if err != nil {
		return step.Done, err
	}
	if replacement == nil {
		replacement = &Relative{}
	}
	edits, err := m.leaving(ctx)
	if err != nil {
		return step.Done, err
	}
	// Services that go to the default strategy go to it as it will be.
	e, err := m.evacuation(ctx, list.With(edits[1:]...), m.Provider, replacement.Provider, m.Evacuation)
	if err != nil {
		return step.Done, err
	}
	return e.Advance(ctx, &cursor.Evacuation)
}

func (m *Membership) evacuation(ctx context.Context, list *cluster.List, from, replacement string, settings *evacuation.Settings) (*evacuation.Evacuation, error) {
	e := &evacuation.Evacuation{Session: m.Session, List: list, Provider: from, Replacement: replacement, Settings: settings, Moves: &m.Memo.Moves}
	e.FindDeparting = func(ctx context.Context, providers []string) ([]string, error) {
		return Departing(ctx, m.API, m.Cluster, providers)
	}
	var err error
	if settings.Mode() == evacuation.MoveToDefault {
		if e.Departing, err = e.FindDeparting(ctx, list.Default.With(from, nil).Providers()); err != nil {
			return nil, err
		}
	}
	if cluster.IsFargate(from) && replacement != "" || settings.Mode() == evacuation.MoveToDefault {
		e.Managed, err = provider.ManagedInstances(ctx, m.API, list.Providers)
	}
	return e, err
}

// leaving returns the edits that take the provider out.
func (m *Membership) leaving(ctx context.Context) ([]cluster.Edit, error) {
	back, err := m.handingBack(ctx)
	return append([]cluster.Edit{{Verb: cluster.Detach, Provider: m.Provider}}, back...), err
}

// Leave evacuates the provider and takes it out of the cluster.
func (m *Membership) Leave(ctx context.Context) (step.Result, error) {
	cursor, err := step.Cursor[Cursor](m.Run)
	if err != nil {
		return step.Done, err
	}
	return m.LeaveFrom(ctx, cursor)
}

// LeaveFrom is Leave for a step that keeps the cursor itself.
func (m *Membership) LeaveFrom(ctx context.Context, cursor *Cursor) (step.Result, error) {
	if !cursor.Empty {
		if result, err := m.evacuate(ctx, cursor); err != nil || result.Waiting() {
			return result, err
		}
		cursor.Empty = true
	}
	edits, err := m.leaving(ctx)
	if err != nil {
		return step.Done, err
	}
	result, err := providerlist.Apply(ctx, m.Run, m.Token(), m.Cluster, edits...)
	switch {
	case errors.Is(err, providerlist.ErrNoCluster):
		return step.Done, nil
	case errors.Is(err, providerlist.ErrInUse):
		*cursor = Cursor{}
		return step.Wait("ECS says that %s is in use, and no active service names it: a deleted service is still "+
			"draining, or a task of no service or of a launch type runs on its hosts", m.Provider).After(max(inUseGap, min(m.Elapsed()/8, time.Minute))), nil
	}
	return result, err
}
