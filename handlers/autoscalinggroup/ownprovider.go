package autoscalinggroup

import (
	"cmp"
	"context"
	"encoding/json"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/membership"
	"cfn-ecs-capacity/internal/provider"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
	"cfn-ecs-capacity/internal/tags"
)

// own returns the CapacityProvider block, empty where there is none.
func (h *handler) own() *OwnProvider { return cmp.Or(h.Model.CapacityProvider, &OwnProvider{}) }

func (h *handler) ifOwnProvider(steps step.Plan) step.Plan {
	if h.Model.CapacityProvider == nil {
		return nil
	}
	return steps
}

// member runs a step of the provider's membership. It is skipped while the group has no provider of its own.
func (h *handler) member(do func(*membership.Membership, context.Context) (step.Result, error)) step.Func {
	return func(ctx context.Context) (step.Result, error) {
		if h.Memo.Provider == "" {
			return step.Done, nil
		}
		return do(h.membership(), ctx)
	}
}

func (h *handler) membership() *membership.Membership {
	return &membership.Membership{
		Session: h.Session, Cluster: h.Model.Cluster, Provider: h.Memo.Provider, Share: h.own().DefaultStrategy,
		Evacuation: h.own().Evacuation, Memo: &h.Memo.Membership, RelativeOf: h.relativeOf,
	}
}

func (h *handler) relativeOf(record *resource.Record) (*membership.Relative, error) {
	other, err := resource.Decode(typeName, normalize, record.Model)
	if err != nil || other.Cluster != h.Model.Cluster || other.CapacityProvider == nil {
		return nil, err
	}
	var m Memo
	if err := json.Unmarshal(record.Memo, &m); err != nil {
		return nil, err
	}
	return &membership.Relative{Provider: m.Provider, Evacuation: other.CapacityProvider.Evacuation}, nil
}

func (h *handler) providerSpec() provider.Spec {
	return provider.Spec{Name: h.Memo.Provider, Group: h.Memo.ARN, Settings: h.own().Settings, Tags: tags.Wanted(h.StackTags, h.own().Tags)}
}

// checkProviderName notes the name of the provider to make, and refuses one that is taken.
func (h *handler) checkProviderName(ctx context.Context) error {
	if h.Model.CapacityProvider == nil {
		return nil
	}
	name := membership.NameAfterGroup(h.name)
	live, err := provider.Find(ctx, h.API, name)
	if err != nil {
		return err
	}
	if live != nil && !live.MadeBy(h.Record().Mark) {
		code := fault.InvalidRequest
		if h.Now().Sub(h.Record().Wrote) <= 2*awsapi.Settle {
			code = fault.Throttling // It may be the one that has just been deleted with an earlier group of this name.
		}
		return fault.New(code, "the group's own capacity provider would be named %s, and one of that name exists: delete it, "+
			"or choose another AutoScalingGroupName", name)
	}
	h.Memo.Provider = name
	return nil
}

// adoptProvider notes the provider that the group already backs, or else the one to make.
func (h *handler) adoptProvider(ctx context.Context, g *group.Live) error {
	if h.Model.CapacityProvider == nil {
		return nil
	}
	live, err := provider.Backed(ctx, h.API, g.ARN)
	if err != nil {
		return err
	}
	if live == nil {
		return h.checkProviderName(ctx)
	}
	for _, key := range []ledger.Key{
		resource.Key("CapacityProvider", live.Name), resource.Key("ClusterCapacityProvider", h.Model.Cluster+"|"+live.Name),
	} {
		item, err := ledger.Get[resource.Record](ctx, h.API, key)
		if err != nil {
			return err
		}
		if item.Value.Owns() {
			return fault.Invalid("the group's capacity provider %s belongs to %s: remove that with OnDelete: RELEASE first, or "+
				"leave out the CapacityProvider block", live.Name, item.Value.Owner)
		}
	}
	h.Memo.Provider = live.Name
	return nil
}

// findImportedProvider notes the provider of a group that has had no operation since its import.
func (h *handler) findImportedProvider(ctx context.Context, g *group.Live) error {
	if h.Model.CapacityProvider == nil || h.Memo.Provider != "" {
		return nil
	}
	live, err := provider.Backed(ctx, h.API, g.ARN)
	switch {
	case live != nil:
		h.Memo.Provider = live.Name
	case err == nil && h.Action == resource.Update:
		err = fault.Invalid("the group %s was imported with a CapacityProvider block but backs no provider: import it without "+
			"the block, or use AdoptExisting: true, which makes one", g.Name)
	}
	return err
}

func (h *handler) createProvider(ctx context.Context) (step.Result, error) {
	result, err := provider.Create(ctx, h.Run, h.providerSpec().Marked(h.Record().Mark))
	if awsapi.Means(err, fault.AlreadyExists) {
		// The group is ours by now, and AlreadyExists would tell the rollback to leave it.
		err = fault.Invalid("someone else has just made a capacity provider named %s: choose another AutoScalingGroupName", h.Memo.Provider)
	}
	return result, err
}

func (h *handler) createMissingProvider(ctx context.Context, g *group.Live) (step.Result, error) {
	live, err := provider.Find(ctx, h.API, h.Memo.Provider)
	if err != nil || live != nil && live.GroupARN == g.ARN && !live.MadeBy(h.Record().Mark) {
		return step.Done, err
	}
	if err := provider.Repair(ctx, h.API, g, h.own().Settings); err != nil {
		return step.Done, err
	}
	return h.createProvider(ctx)
}

// protectForProvider protects the hosts that are already there, before ECS is asked to manage their protection.
func (h *handler) protectForProvider(ctx context.Context, g *group.Live) error {
	if before := cmp.Or(h.Previous.CapacityProvider, h.own()); before.Protects() || !h.own().Protects() {
		return nil
	}
	return group.Protect(ctx, h.API, g.Name, g.WithProtection(false), true)
}

func (h *handler) updateProvider(ctx context.Context, g *group.Live) (step.Result, error) {
	before := cmp.Or(h.Previous.CapacityProvider, h.own())
	result, err := provider.Update(ctx, h.Run, h.providerSpec(), tags.Wanted(h.PreviousStackTags, before.Tags))
	// Once ECS no longer lifts protection, nobody would. With more hosts than desired, lifting it would terminate some.
	if err == nil && !result.Waiting() && before.Protects() && !*h.Model.NewInstancesProtectedFromScaleIn && group.Count(g.Serving()) <= g.Desired {
		err = group.Protect(ctx, h.API, g.Name, g.WithProtection(true), false)
	}
	return result, err
}

func (h *handler) deleteProvider(ctx context.Context) (step.Result, error) {
	if h.Memo.Provider == "" {
		return step.Done, nil
	}
	return provider.Delete(ctx, h.Run, h.Memo.Provider)
}

// disownForeignProvider forgets a provider of the expected name that some other group backs.
func (h *handler) disownForeignProvider(ctx context.Context) error {
	if h.Memo.Provider == "" {
		return nil
	}
	live, err := provider.Find(ctx, h.API, h.Memo.Provider)
	if live != nil && live.GroupARN != h.Memo.ARN {
		h.Memo.Provider = ""
	}
	return err
}

// readProvider fills in the CapacityProvider block. With only an identifier to go by, any provider that the group backs
// counts as its own.
func (h *handler) readProvider(ctx context.Context, g *group.Live, live *Model) (err error) {
	var found *provider.Live
	switch {
	case h.Memo.Provider != "":
		found, err = provider.Find(ctx, h.API, h.Memo.Provider)
	case h.Model.CapacityProvider != nil || !h.Model.whole():
		found, err = provider.Backed(ctx, h.API, g.ARN)
	}
	if err != nil || found == nil {
		return err
	}
	block := &OwnProvider{Settings: found.Settings, Evacuation: h.own().Evacuation, Tags: tags.Reported(found.Tags, h.StackTags, h.own().Tags)}
	live.CapacityProvider, live.CapacityProviderName = block, found.Name
	list, err := h.listHolding(ctx, found.Name)
	if list != nil {
		live.Cluster, block.DefaultStrategy = list.Cluster, list.Default.Share(found.Name)
	}
	return err
}

func (h *handler) listHolding(ctx context.Context, name string) (*cluster.List, error) {
	if h.Model.whole() {
		return cluster.Find(ctx, h.API, h.Model.Cluster)
	}
	lists, err := cluster.Holding(ctx, h.API, name)
	if len(lists) == 0 {
		return nil, err
	}
	return lists[0], err
}

// managed reports whether ECS scales the group, through its own provider or a separate one.
func (h *handler) managed(ctx context.Context, g *group.Live) (bool, error) {
	if h.Model.CapacityProvider != nil {
		return h.own().Scales(), nil
	}
	list, err := cluster.Find(ctx, h.API, h.Model.Cluster)
	if err != nil || list == nil {
		return false, err
	}
	providers, err := provider.Describe(ctx, h.API, list.Providers)
	for _, live := range providers {
		if live.GroupARN == g.ARN {
			return live.Settings.Scales(), nil
		}
	}
	return false, err
}
