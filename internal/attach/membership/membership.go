// Package membership is a capacity provider's place in a cluster: joining it, taking over from a predecessor, and
// leaving it with its services moved on.
package membership

import (
	"context"
	"errors"
	"slices"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// Memo is what a membership keeps in the ledger.
type Memo struct {
	// Took is the default entry that was taken from the predecessor, to hand back on rollback.
	Took *cluster.Entry `json:"took,omitempty"`
	// Found puts back the default entry that an adopted provider had.
	Found *cluster.Edit    `json:"found,omitempty"`
	Moves evacuation.Moves `json:"moves,omitempty"`
}

// Relative is the provider of a resource that holds the same place in the same stack.
type Relative struct {
	Provider   string
	Evacuation *evacuation.Settings
}

// Membership is one provider in one cluster.
type Membership struct {
	*resource.Session
	Cluster, Provider string
	// Share is the provider's entry in the default strategy, or nil.
	Share      *cluster.Share
	Evacuation *evacuation.Settings
	Memo       *Memo
	// RelativeOf reads a relative's record. It returns nil for one that has no provider in this cluster.
	RelativeOf func(*resource.Record) (*Relative, error)
}

// relative returns the other provider of the same stack and logical id that is in the cluster, or nil: the
// predecessor during a create, and the replacement during a delete.
func (m *Membership) relative(ctx context.Context, list *cluster.List) (*Relative, error) {
	items, err := m.Relatives(ctx)
	if err != nil {
		return nil, err
	}
	return m.firstIn(list, items)
}

func (m *Membership) firstIn(list *cluster.List, items []*ledger.Item[resource.Record]) (*Relative, error) {
	for _, item := range items {
		relative, err := m.RelativeOf(&item.Value)
		if err != nil || relative != nil && relative.Provider != m.Provider && list.Has(relative.Provider) {
			return relative, err
		}
	}
	return nil, nil
}

// Check refuses what ECS would refuse, and notes the default entry that a replacement takes over. It writes nothing to
// AWS, and the provider need not exist yet.
func (m *Membership) Check(ctx context.Context) (step.Result, error) {
	list, err := providerlist.Find(ctx, m.API, m.Cluster)
	if err != nil {
		return step.Done, err
	}
	if list == nil {
		return m.AwaitCluster()
	}
	if m.Action == resource.Create && m.Record().Adopted && m.Memo.Found == nil && list.Has(m.Provider) {
		m.Memo.Found = &cluster.Edit{Verb: cluster.Reshare, Provider: m.Provider, Share: list.Default.Share(m.Provider)}
	}
	if m.Action == resource.Create && m.Share != nil {
		predecessor, err := m.relative(ctx, list)
		if err != nil {
			return step.Done, err
		}
		if predecessor != nil && list.Default.Names(predecessor.Provider) {
			m.Memo.Took = &cluster.Entry{CapacityProvider: predecessor.Provider, Share: *list.Default.Share(predecessor.Provider)}
		}
	}
	return step.Done, m.refusal(ctx, list)
}

// AwaitCluster is the answer to a cluster that is not there: one made a moment ago may be missing from a read.
func (m *Membership) AwaitCluster() (step.Result, error) {
	if m.ReadsMayLag() {
		return step.Wait("the cluster %s does not show in ECS's reads", m.Cluster), nil
	}
	return step.Done, cluster.Missing(m.Cluster)
}

func (m *Membership) joining() []cluster.Edit {
	edits := []cluster.Edit{{Verb: cluster.Attach, Provider: m.Provider, Share: m.Share}}
	if m.Action == resource.Create && m.Memo.Took != nil {
		edits = append(edits, cluster.Edit{Verb: cluster.Reshare, Provider: m.Memo.Took.CapacityProvider})
	}
	return edits
}

// refusal returns why the provider cannot have its place, naming the owner of the provider in the way.
func (m *Membership) refusal(ctx context.Context, list *cluster.List) error {
	var managed []string
	if m.Share != nil {
		var err error
		if managed, err = provider.ManagedInstances(ctx, m.API, list.Default.Providers()); err != nil {
			return err
		}
	}
	refusal, involved := list.Refusal(managed, m.joining()...)
	if refusal == nil {
		return nil
	}
	at := slices.IndexFunc(involved, func(name string) bool { return name != m.Provider })
	if at < 0 {
		return refusal
	}
	owner, err := ownerOf(ctx, m.API, m.Cluster, involved[at])
	if err != nil {
		return err
	}
	return fault.New(refusal.Code, "%s. The entry of %s %s", refusal.Message, involved[at], owner)
}

// CheckReplacement refuses a replacement whose predecessor could not be emptied. That would show only in the stack's
// cleanup, where a failed delete leaves the old capacity running and the update still counts as complete
// (CloudFormation User Guide, "Troubleshooting CloudFormation").
func (m *Membership) CheckReplacement(ctx context.Context) (step.Result, error) {
	list, err := providerlist.Find(ctx, m.API, m.Cluster)
	if err != nil || list == nil {
		return step.Done, err
	}
	predecessor, err := m.relative(ctx, list)
	if err != nil || predecessor == nil {
		return step.Done, err
	}
	cursor, err := step.Cursor[evacuation.Cursor](m.Run)
	if err != nil {
		return step.Done, err
	}
	planned, err := m.evacuation(ctx, list.With(m.joining()...), predecessor.Provider, m.Provider, predecessor.Evacuation)
	if err != nil {
		return step.Done, err
	}
	obstacles, result, err := planned.Obstacles(ctx, cursor)
	if obstacles != "" {
		err = fault.Invalid("%s cannot replace %s, because this could not be moved: %s", m.Provider, predecessor.Provider, obstacles)
	}
	return result, err
}

// Join gives the provider its place.
func (m *Membership) Join(ctx context.Context) (step.Result, error) {
	result, err := providerlist.Apply(ctx, m.Run, m.Token(), m.Cluster, m.joining()...)
	if errors.Is(err, providerlist.ErrNoCluster) {
		return m.AwaitCluster()
	}
	if awsapi.Means(err, fault.InvalidRequest) {
		// Another stack may have taken the Base since the check. Say which.
		if list, _ := providerlist.Find(ctx, m.API, m.Cluster); list != nil {
			if named := m.refusal(ctx, list); awsapi.Means(named, fault.InvalidRequest) {
				return step.Done, named
			}
		}
	}
	return result, err
}
