package autoscalinggroup

import (
	"cmp"
	"context"
	"encoding/json"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/attach/provision"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/fleet/canary"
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

func (h *handler) evacuate(ctx context.Context) (step.Result, error) {
	if h.Memo.Provider == "" {
		return step.Done, nil
	}
	return canary.Departure{Membership: h.membership(), State: &h.Memo.Departure}.Evacuate(ctx)
}

func (h *handler) relativeOf(record *resource.Record) (*membership.Relative, error) {
	other, err := resource.Decode(typeName, normalize, record.Model)
	if err != nil || other.Cluster != h.Model.Cluster || other.CapacityProvider == nil {
		return nil, err
	}
	m := Memo{Provider: other.CapacityProviderName} // An imported group has no memo.
	if len(record.Memo) > 0 {
		err = json.Unmarshal(record.Memo, &m)
	}
	return &membership.Relative{Provider: m.Provider, Evacuation: other.CapacityProvider.Evacuation}, err
}

func (h *handler) providerSpec() provision.Spec {
	return provision.Spec{Name: h.Memo.Provider, Group: h.Memo.ARN, Settings: h.own().Settings, Tags: tags.Wanted(h.StackTags, h.own().Tags)}
}

func (h *handler) createProvider(ctx context.Context) (step.Result, error) {
	result, err := provision.Create(ctx, h.Run, h.providerSpec().Marked(h.Record().Mark))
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
	if err := provision.Repair(ctx, h.API, g, h.own().Settings); err != nil {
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
	result, err := provision.Update(ctx, h.Run, h.providerSpec(), tags.Wanted(h.PreviousStackTags, before.Tags))
	if err != nil || result.Waiting() || !before.Protects() || *h.Model.NewInstancesProtectedFromScaleIn {
		return result, err
	}
	// Once ECS no longer lifts protection, nobody would. The update evens out the zones before it resumes rebalancing.
	if *h.Model.rolling().Enabled && len(g.Members()) > 1 {
		if err := h.gate.Suspend(ctx, g, group.Rebalance); err != nil {
			return step.Done, err
		}
	}
	if err = h.gate.Make(ctx, g, fleet.Unprotect{Instances: g.WithProtection(true)}); fleet.Refused(err) {
		return h.Note(ctx, "%s", err), nil
	}
	return step.Done, err
}

func (h *handler) deleteProvider(ctx context.Context) (step.Result, error) {
	if h.Memo.Provider == "" {
		return step.Done, nil
	}
	g, err := h.find(ctx)
	if err != nil {
		return step.Done, err
	}
	return h.gate.DeleteProvider(ctx, g, h.Memo.Provider)
}

// managed reports whether ECS scales the group, through its own provider or a separate one.
func (h *handler) managed(ctx context.Context, g *group.Live) (bool, error) {
	if h.Model.CapacityProvider != nil {
		return h.own().Scales(), nil
	}
	list, err := providerlist.Find(ctx, h.API, h.Model.Cluster)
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
