// Package clustercapacityprovider is the type Org::ECS::ClusterCapacityProvider: one provider's place in one cluster.
package clustercapacityprovider

import (
	"context"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/attach/provision"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet/canary"
)

// Model is the type's properties.
type Model struct {
	Cluster              string
	CapacityProvider     string
	DefaultStrategy      *cluster.Share
	Evacuation           *evacuation.Settings
	CapacityProviderName string
}

// memo is what the type keeps in the ledger.
type memo struct {
	membership.Memo
	// Trial is the service that tries a provider which replaces another, and Departure is of the services that leave it.
	Trial     canary.TrialState     `json:"triedService,omitzero"`
	Departure canary.DepartureState `json:"departure,omitzero"`
}

// Type is the catalogue's entry.
var Type = resource.Definition[Model, memo]{Name: name, Normalize: normalize, Restores: true, Handle: handle}

const name = "ClusterCapacityProvider"

func normalize(m *Model) {
	m.Cluster, m.CapacityProvider = awsapi.Name(m.Cluster), awsapi.ProviderName(m.CapacityProvider)
}

type association struct {
	*membership.Membership
	model *Model
	memo  *memo
}

func handle(op resource.Op[Model, memo]) resource.Handler {
	m := op.Model
	return &association{model: m, memo: op.Memo, Membership: &membership.Membership{
		Session: op.Session, Cluster: m.Cluster, Provider: m.CapacityProvider, Share: m.DefaultStrategy,
		Evacuation: m.Evacuation, Memo: &op.Memo.Memo,
		RelativeOf: func(record *resource.Record) (*membership.Relative, error) {
			other, err := resource.Decode(name, normalize, record.Model)
			if err != nil || other.Cluster != m.Cluster {
				return nil, err
			}
			return &membership.Relative{Provider: other.CapacityProvider, Evacuation: other.Evacuation}, nil
		},
	}}
}

func (a *association) Read(ctx context.Context) (any, error) {
	list, err := providerlist.Find(ctx, a.API, a.Cluster)
	if err != nil || !list.Has(a.Provider) {
		return nil, err
	}
	live := *a.model
	live.DefaultStrategy, live.CapacityProviderName = list.Default.Share(a.Provider), a.Provider
	return live, nil
}

// Adopts implements resource.Adopter.
func (a *association) Adopts(context.Context) ([]resource.Adopted, error) {
	return []resource.Adopted{{Type: cluster.NativeType, ID: a.Cluster}}, nil
}

func (a *association) Create() step.Plan {
	return step.Plan{
		{Name: "checking the provider", Do: a.checkProvider},
		{Name: "checking the cluster", Do: a.Check},
		{Name: "checking that services can move", Do: a.CheckReplacement},
		{Name: "joining the cluster", Do: a.Join},
		{Name: "trying a service", Do: a.trial().Try},
		{Name: "letting the service move on", Do: a.trial().Unprotect},
	}
}

func (a *association) Update() step.Plan {
	return step.Plan{
		{Name: "checking the cluster", Do: a.Check},
		{Name: "changing the default strategy", Do: a.Join},
	}
}

func (a *association) Delete() step.Plan {
	departure := canary.Departure{Membership: a.Membership, State: &a.memo.Departure}
	return step.Plan{
		{Name: "putting back the service", Do: a.trial().TakeBack},
		{Name: "leaving the cluster", Do: departure.Leave, Timeout: a.Evacuation.Timeout(), Advice: membership.Advice},
	}
}

func (a *association) Undo() step.Plan {
	return step.Plan{
		{Name: "withdrawing the change", Do: a.Withdraw},
		{Name: "putting back the service", Do: a.trial().TakeBack},
	}
}

func (a *association) trial() canary.Trial {
	return canary.Trial{Membership: a.Membership, State: &a.memo.Trial}
}

func (a *association) checkProvider(ctx context.Context) (step.Result, error) {
	if cluster.IsFargate(a.Provider) {
		return step.Done, nil
	}
	live, err := provider.Find(ctx, a.API, a.Provider)
	switch {
	case err != nil:
		return step.Done, err
	case live == nil && a.ReadsMayLag():
		return step.Wait("the capacity provider %s does not show in ECS's reads", a.Provider), nil
	case live == nil:
		return step.Done, fault.Invalid("the capacity provider %s does not exist: create it first, or correct CapacityProvider", a.Provider)
	case live.ManagedInstances:
		return step.Done, fault.Invalid("%s is a Managed Instances provider, which joins and leaves its cluster by itself: "+
			"remove this resource", a.Provider)
	}
	return provision.AwaitActive(live)
}
