package compute

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	// unknownProvider is also the reason in a describe's failures, where other operations say MISSING.
	unknownProvider = "The specified capacity provider does not exist. Specify a valid name or ARN and try again."
	// inactiveFor is how long a deleted provider stays readable. The ECS Developer Guide gives no time.
	inactiveFor = time.Hour
)

type provider struct {
	tracked[providerState]
	w         *World
	name, arn string
	kind      ecstypes.CapacityProviderType
	// group backs a provider of type EC2_AUTOSCALING, even after the group's deletion.
	group *group
	// cluster is the only cluster of a Managed Instances provider.
	cluster        *cluster
	infrastructure *ecstypes.ManagedInstancesProvider
	scaler         scaler
}

type providerState struct {
	providerSettings
	status       ecstypes.CapacityProviderStatus
	updateStatus ecstypes.CapacityProviderUpdateStatus
	reason       string
	tags         []ecstypes.Tag
	deletedAt    time.Time
}

func (p *provider) managedInstances() bool {
	return p.kind == ecstypes.CapacityProviderTypeManagedInstances
}

func (p *provider) inactive() bool { return p.cur.status == ecstypes.CapacityProviderStatusInactive }

func (p *provider) launchType() ecstypes.LaunchType {
	switch {
	case p.group != nil:
		return ecstypes.LaunchTypeEc2
	case p.managedInstances():
		return ecstypes.LaunchTypeManagedInstances
	}
	return ecstypes.LaunchTypeFargate
}

func providerNames(providers []*provider) []string {
	return mapped(providers, func(p *provider) string { return p.name })
}

func providerNamed(providers []*provider, name string) *provider {
	if i := slices.IndexFunc(providers, func(p *provider) bool { return p.name == name }); i >= 0 {
		return providers[i]
	}
	return nil
}

func (w *World) newProvider(name string, kind ecstypes.CapacityProviderType) *provider {
	p := &provider{
		w: w, name: name, kind: kind, arn: w.gw.ARN(serviceECS, "capacity-provider/"+name),
		tracked: track(w, providerState{status: ecstypes.CapacityProviderStatusActive}),
	}
	w.providers.add(name, p)
	return p
}

func (w *World) addFargateProviders() {
	w.newProvider("FARGATE", ecstypes.CapacityProviderTypeFargate).born = time.Time{}
	w.newProvider("FARGATE_SPOT", ecstypes.CapacityProviderTypeFargateSpot).born = time.Time{}
}

// findProvider returns a provider that is still readable, or nil.
func (w *World) findProvider(ref string) *provider {
	p := w.providers.byName[shortName(ref)]
	if p != nil && p.inactive() && (w.gw.Quirk(QuirkInactiveVanishes) || w.now().Sub(p.cur.deletedAt) > inactiveFor) {
		return nil
	}
	return p
}

func (w *World) handleProviders() {
	cloud.Handle(w.gw, serviceECS, "CreateCapacityProvider", w.createProvider,
		"Name", "AutoScalingGroupProvider", "ManagedInstancesProvider", "Cluster", "Tags")
	cloud.Handle(w.gw, serviceECS, "UpdateCapacityProvider", w.updateProvider, "Name", "AutoScalingGroupProvider", "Cluster")
	cloud.Handle(w.gw, serviceECS, "DeleteCapacityProvider", w.deleteProvider, "CapacityProvider", "Cluster")
	cloud.Handle(w.gw, serviceECS, "DescribeCapacityProviders", w.describeProviders,
		"CapacityProviders", "Cluster", "Include", "MaxResults", "NextToken")
}

// describeProviders takes 100 names but returns 10 a page (ECS API Reference, DescribeCapacityProviders).
func (w *World) describeProviders(c *cloud.Call, in *ecs.DescribeCapacityProvidersInput) (*ecs.DescribeCapacityProvidersOutput, error) {
	if err := checkAtMost(c, "capacityProviders", len(in.CapacityProviders), 100); err != nil {
		return nil, err
	}
	m := w.moment(c, w.lat.StaleSettings)
	inScope := func(p *provider) bool { return p != nil && p.known(m) && w.findProvider(p.name) == p }
	if in.Cluster != nil {
		cl, err := w.findCluster(in.Cluster)
		if err != nil {
			return nil, err
		}
		inScope = func(p *provider) bool { return slices.Contains(cl.at(m).providers, p) }
	}
	names := mapped(in.CapacityProviders, shortName)
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 10, 10}, w.providers.all, func(p *provider) bool {
		listable := len(names) == 0 && p.at(m).status != ecstypes.CapacityProviderStatusInactive
		return inScope(p) && (listable || slices.Contains(names, p.name))
	})
	out := &ecs.DescribeCapacityProvidersOutput{NextToken: next, Failures: []ecstypes.Failure{}}
	out.CapacityProviders = shuffled(w, c, mapped(found, func(p *provider) ecstypes.CapacityProvider {
		return *p.describe(c, m, slices.Contains(in.Include, ecstypes.CapacityProviderFieldTags))
	}))
	for _, name := range names {
		if in.NextToken == nil && !inScope(w.findProvider(name)) {
			out.Failures = append(out.Failures, ecstypes.Failure{
				Arn: new(w.gw.ARN(serviceECS, "capacity-provider/"+name)), Reason: new(unknownProvider),
			})
		}
	}
	return out, err
}

func (p *provider) describe(c *cloud.Call, m moment, withTags bool) *ecstypes.CapacityProvider {
	state := *p.at(m)
	out := &ecstypes.CapacityProvider{
		Name: &p.name, CapacityProviderArn: &p.arn, Type: p.kind, Status: state.status,
		UpdateStatus: state.updateStatus, UpdateStatusReason: optional(state.reason),
		ManagedInstancesProvider: p.infrastructure, Tags: []ecstypes.Tag{},
	}
	if p.cluster != nil {
		out.Cluster = &p.cluster.name
	}
	if p.group != nil {
		out.AutoScalingGroupProvider = state.describe(p.group)
	}
	if withTags {
		out.Tags = shuffled(p.w, c, listed(state.tags))
	}
	return out
}
