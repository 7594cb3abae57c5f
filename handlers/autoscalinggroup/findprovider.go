package autoscalinggroup

import (
	"context"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
)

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
	records, err := resource.SeparateRecords(ctx, h.API, h.Model.Cluster, live.Name)
	if err != nil {
		return err
	}
	for _, record := range records {
		if record.Owns() {
			return fault.Invalid("the group's capacity provider %s belongs to %s: remove that with OnDelete: RELEASE first, or "+
				"leave out the CapacityProvider block", live.Name, record.Owner)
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
	case h.Model.CapacityProvider != nil || !h.Model.hasProperties():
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
	if h.Model.hasProperties() {
		return providerlist.Find(ctx, h.API, h.Model.Cluster)
	}
	lists, err := providerlist.Holding(ctx, h.API, name)
	if len(lists) == 0 {
		return nil, err
	}
	return lists[0], err
}
