package compute

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	updateInProgress = "UPDATE_IN_PROGRESS"
	updateComplete   = "UPDATE_COMPLETE"

	// providersPerCluster is a fixed quota (AWS General Reference, "Amazon ECS endpoints and quotas").
	providersPerCluster = 20

	attachmentScaling  = "as_policy"
	attachmentDraining = "managed_draining"
	attachmentCreated  = "CREATED"
	attachmentDeleting = "DELETING"
)

// attachment is something that ECS adds to a group for a provider in a cluster
// (ECS API Reference, DescribeClusters, examples).
type attachment struct {
	provider         *provider
	id, kind, status string
}

func (a attachment) describe() ecstypes.Attachment {
	detail := ecstypes.KeyValuePair{Name: new("scalingPolicyName"), Value: new("ECSManagedAutoScalingPolicy-" + a.id)}
	if a.kind == attachmentDraining {
		detail = ecstypes.KeyValuePair{Name: new("autoScalingLifecycleHookName"), Value: new(managedHook)}
	}
	return ecstypes.Attachment{Id: &a.id, Type: &a.kind, Status: &a.status, Details: []ecstypes.KeyValuePair{
		{Name: new("capacityProviderName"), Value: &a.provider.name}, detail,
	}}
}

// putClusterProviders replaces both lists, with no condition (ECS API Reference, PutClusterCapacityProviders).
func (w *World) putClusterProviders(c *cloud.Call, in *ecs.PutClusterCapacityProvidersInput) (*ecs.PutClusterCapacityProvidersOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	switch {
	case err != nil:
		return nil, err
	case cl.cur.status != statusActive: // hashicorp/terraform-provider-aws#11285
		return nil, clientError("Cluster was not ACTIVE.")
	case in.CapacityProviders == nil || in.DefaultCapacityProviderStrategy == nil:
		return nil, invalidParameter("Both capacityProviders and defaultCapacityProviderStrategy must be specified.")
	}
	if err := cl.checkIdle(); err != nil {
		return nil, err
	}
	if err := cl.setProviders(in.CapacityProviders, in.DefaultCapacityProviderStrategy); err != nil {
		return nil, err
	}
	return &ecs.PutClusterCapacityProvidersOutput{Cluster: cl.reply(c)}, nil
}

// checkIdle is the busy error, which comes before any other check of a put
// (aws/aws-emulator-evaluation-suite, ecs/put_cluster_capacity_providers_detach_in_use_conflict).
func (cl *cluster) checkIdle() error {
	if cl.cur.attachmentsStatus != updateInProgress {
		return nil
	}
	return cloud.Errorf("UpdateInProgressException", "The specified cluster is in a busy state. Cluster attachments "+
		"must be in UPDATE_COMPLETE or UPDATE_FAILED state before they can be updated. Wait and try again.")
}

func (cl *cluster) setProviders(names []string, defaults strategy) error {
	named, err := cl.resolveList(names)
	if err != nil {
		return err
	}
	// Leaving a Managed Instances provider out does not remove it (hashicorp/terraform-provider-aws#46346).
	absent := filtered(cl.cur.providers, func(p *provider) bool { return !slices.Contains(named, p) })
	next := with(named, filtered(absent, (*provider).managedInstances)...)
	leaving := slices.DeleteFunc(absent, (*provider).managedInstances)

	// The quota is checked before removals (aws-cloudformation/cloudformation-coverage-roadmap#1086).
	total := len(next) + len(leaving)
	if cl.w.gw.Quirk(QuirkQuotaAfterRemovals) {
		total = len(next)
	}
	if total > providersPerCluster {
		return invalidParameter("The maximum number of capacity providers per cluster has been exceeded.")
	}
	usable := next
	if cl.w.gw.Quirk(QuirkManagedInstancesMustBeListed) {
		usable = named
	}
	if err := defaults.check(usable); err != nil {
		return err
	}
	if slices.ContainsFunc(leaving, cl.uses) {
		return cloud.Errorf("ResourceInUseException", "The specified capacity provider is in use and cannot be removed.")
	}
	state := cl.edit(cl.w)
	state.providers, state.strategy = next, slices.Clone(defaults)
	cl.startUpdate(cl.w.lat.ClusterBusy)
	return nil
}

// resolveList refuses an unknown name and a duplicate in the same words (aws/aws-emulator-evaluation-suite,
// ecs/put_cluster_capacity_providers_duplicate_name_in_list_rejected).
func (cl *cluster) resolveList(names []string) ([]*provider, error) {
	var named []*provider
	for _, name := range names {
		p := cl.w.findProvider(name)
		switch {
		case p == nil || slices.Contains(named, p) || p.managedInstances() && p.cluster != cl:
			return nil, invalidParameter("The specified capacity provider was not found. Specify a valid capacity provider and try again.")
		case p.cur.status != ecstypes.CapacityProviderStatusActive: // hashicorp/terraform-provider-aws#45567
			return nil, invalidParameter("The specified capacity provider '%s' is not in an ACTIVE state. "+
				"Specify a valid capacity provider and try again.", p.name)
		case p.managedInstances() && cl.w.gw.Quirk(QuirkManagedInstancesNotListable): // hashicorp/terraform-provider-aws#44783
			return nil, invalidParameter("Cannot associate Managed Instances capacity provider to clusters using this API.")
		case p.cur.scales() && slices.ContainsFunc(p.clusters(), func(other *cluster) bool { return other != cl }):
			return nil, errScalingInOneCluster()
		}
		named = append(named, p)
	}
	return named, nil
}

// errScalingInOneCluster is a rule of the ECS Developer Guide, "Automatically manage
// Amazon ECS capacity with cluster auto scaling". The wording is assumed.
func errScalingInOneCluster() error {
	return invalidParameter("The specified capacity provider is already associated with another cluster. " +
		"A capacity provider with managed scaling can be associated with one cluster only.")
}

// uses reports whether anything keeps a provider in the cluster. A service does until it is INACTIVE, even with no
// tasks (aws/aws-emulator-evaluation-suite, ecs/put_cluster_capacity_providers_detach_in_use_conflict).
// That a superseded deployment does, and that launch-type tasks do not, is assumed.
func (cl *cluster) uses(p *provider) bool {
	superseded, hosts := !cl.w.gw.Quirk(QuirkSupersededDoesNotBlock), cl.w.gw.Quirk(QuirkHostsBlockRemoval)
	for _, s := range cl.services.all {
		for _, d := range s.cur.deployments {
			if (superseded || d.cur.status == statusPrimary) && d.strategy.names(p.name) {
				return true
			}
		}
		if s.cur.status != statusInactive && s.cur.strategy.names(p.name) {
			return true
		}
	}
	return slices.ContainsFunc(cl.tasks.all, func(t *task) bool {
		onHost := t.cur.host != nil && !t.daemon() && t.cur.host.instance.group == p.group
		return t.unstopped() && (t.provider == p || hosts && onHost)
	})
}

// startUpdate makes the cluster busy, as even a put of Fargate alone does (aws/aws-emulator-evaluation-suite,
// ecs/put_cluster_capacity_providers_unknown_provider_rejected). Old attachments linger as DELETING meanwhile.
func (cl *cluster) startUpdate(d time.Duration) {
	w := cl.w
	state := cl.edit(w)
	state.attachmentsStatus = updateInProgress
	state.attachments = mapped(state.attachments, func(a attachment) attachment {
		if !slices.Contains(state.providers, a.provider) || !a.provider.cur.wants(a.kind) {
			a.status = attachmentDeleting
		}
		return a
	})
	for _, p := range state.providers {
		for _, kind := range []string{attachmentScaling, attachmentDraining} {
			has := slices.ContainsFunc(state.attachments, func(a attachment) bool {
				return a.provider == p && a.kind == kind && a.status != attachmentDeleting
			})
			if !has && p.cur.wants(kind) {
				state.attachments = append(state.attachments, attachment{p, w.uuid("attachment"), kind, "PRECREATED"})
			}
		}
	}
	cl.updates++
	update := cl.updates
	w.after(max(d, w.levers.busyUntil[cl.name].Sub(w.now())), func() {
		if update == cl.updates {
			cl.finishUpdate()
		}
	})
}

func (cl *cluster) finishUpdate() {
	state := cl.edit(cl.w)
	before := state.attachments
	state.attachmentsStatus, state.attachments = updateComplete, nil
	for _, a := range before {
		if a.status != attachmentDeleting {
			a.status = attachmentCreated
			state.attachments = append(state.attachments, a)
		}
	}
	for _, a := range before {
		a.provider.syncGroup()
	}
	cl.wake()
}

// attached returns the cluster in which the provider has a working attachment of a kind.
func (p *provider) attached(kind string) *cluster {
	for _, cl := range p.w.clusters.all {
		for _, a := range cl.cur.attachments {
			if a.provider == p && a.kind == kind && a.status == attachmentCreated {
				return cl
			}
		}
	}
	return nil
}

// clusters returns the clusters that list the provider.
func (p *provider) clusters() []*cluster {
	return filtered(p.w.clusters.all, func(cl *cluster) bool { return slices.Contains(cl.cur.providers, p) })
}
