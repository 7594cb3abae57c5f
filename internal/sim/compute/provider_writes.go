package compute

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// reservedPrefix ignores case: FARGATE is refused too
// (aws/aws-emulator-evaluation-suite, ecs/capacity_provider_create_update_delete_lifecycle).
var reservedPrefix = regexp.MustCompile(`(?i)^(aws|ecs|fargate)`)

func (w *World) createProvider(c *cloud.Call, in *ecs.CreateCapacityProviderInput) (*ecs.CreateCapacityProviderOutput, error) {
	name := str(in.Name)
	if !validECSName(name) || reservedPrefix.MatchString(name) {
		return nil, clientError("The specified capacity provider name is invalid. Up to 255 characters are allowed, including letters " +
			`(upper and lowercase), numbers, underscores, and hyphens. The name cannot be prefixed with "aws", "ecs", or "fargate". ` +
			"Specify a valid name and try again.")
	}
	if p := w.findProvider(name); p != nil && !p.inactive() { // hashicorp/terraform-provider-aws#14393
		return nil, clientError("The specified capacity provider already exists. To change the configuration of an " +
			"existing capacity provider, update the capacity provider.")
	}
	if (in.AutoScalingGroupProvider == nil) == (in.ManagedInstancesProvider == nil) {
		return nil, clientError("Specify exactly one of autoScalingGroupProvider and managedInstancesProvider.")
	}
	if err := cmp.Or(w.checkClusterGiven(in.Cluster), checkNewECSTags(c, in.Tags)); err != nil {
		return nil, err
	}
	create := w.createGroupProvider
	if in.ManagedInstancesProvider != nil {
		create = w.createManagedInstancesProvider
	}
	p, err := create(c, in)
	if err != nil {
		return nil, err
	}
	p.cur.tags = in.Tags
	return &ecs.CreateCapacityProviderOutput{CapacityProvider: p.describe(c, w.present(), true)}, nil
}

// checkClusterGiven wants the cluster to exist even where it plays no part (ecs/capacity_provider_ops_on_missing_cluster_not_found).
func (w *World) checkClusterGiven(ref *string) (err error) {
	if ref != nil {
		_, err = w.findCluster(ref)
	}
	return err
}

// errReservedProvider is from ecs/capacity_provider_reserved_name_update_and_delete_rejected.
func errReservedProvider() error {
	return clientError("The specified capacity provider is reserved and cannot be modified by this operation. Specify a valid name or ARN and try again.")
}

func (w *World) createGroupProvider(c *cloud.Call, in *ecs.CreateCapacityProviderInput) (*provider, error) {
	spec := in.AutoScalingGroupProvider
	g := w.groupByNameOrARN(str(spec.AutoScalingGroupArn))
	if g == nil {
		return nil, clientError("The specified Auto Scaling group does not exist. Specify a valid Auto Scaling group and try again.")
	}
	if g.taken() { // aws/containers-roadmap#632
		return nil, clientError("The specified Auto Scaling group ARN is already being used by another capacity provider. " +
			"Specify a unique Auto Scaling group ARN and try again.")
	}
	settings := defaultSettings().merged(w, ecstypes.AutoScalingGroupProviderUpdate{
		ManagedScaling: spec.ManagedScaling, ManagedDraining: spec.ManagedDraining,
		ManagedTerminationProtection: spec.ManagedTerminationProtection,
	})
	// ECS tags the group with the caller's permissions (ECS Developer Guide, "Automatically manage
	// Amazon ECS capacity with cluster auto scaling"). The tag's value and propagation are assumed.
	if err := cmp.Or(settings.check(g), c.Require("autoscaling:CreateOrUpdateTags")); err != nil {
		return nil, err
	}
	if !g.cur.hasTag(managedTag) {
		g.setTags([]astypes.Tag{{Key: new(managedTag), PropagateAtLaunch: new(!w.gw.Quirk(QuirkManagedTagStaysPut))}})
	}
	p := w.newProvider(*in.Name, ecstypes.CapacityProviderTypeEc2Autoscaling)
	p.cur.providerSettings, p.group, g.provider = settings, g, p
	p.provision(w.levers.provisioning[p.name])
	p.syncGroup()
	return p, nil
}

// taken reports whether the group cannot back another provider. That it is free
// as soon as the last one is INACTIVE is assumed.
func (g *group) taken() bool {
	p := g.provider
	if p == nil {
		return false
	}
	return !p.inactive() || g.w.gw.Quirk(QuirkGroupFreedLate) && g.w.now().Sub(p.cur.deletedAt) < 2*time.Minute
}

// createManagedInstancesProvider puts the provider in its cluster's list, with no
// put (hashicorp/terraform-provider-aws#46346). Its instances are not modelled: its tasks always find room.
func (w *World) createManagedInstancesProvider(_ *cloud.Call, in *ecs.CreateCapacityProviderInput) (*provider, error) {
	cl, err := w.activeCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	p := w.newProvider(*in.Name, ecstypes.CapacityProviderTypeManagedInstances)
	p.cluster = cl
	p.infrastructure = &ecstypes.ManagedInstancesProvider{
		InfrastructureRoleArn:  in.ManagedInstancesProvider.InfrastructureRoleArn,
		InstanceLaunchTemplate: in.ManagedInstancesProvider.InstanceLaunchTemplate,
	}
	cl.edit(w).providers = with(cl.cur.providers, p)
	p.provision(max(w.lat.ProviderCreate, w.levers.provisioning[p.name]))
	return p, nil
}

func (p *provider) provision(d time.Duration) {
	if d <= 0 {
		return
	}
	state := p.edit(p.w)
	state.status, state.updateStatus = ecstypes.CapacityProviderStatusProvisioning, ecstypes.CapacityProviderUpdateStatusCreateInProgress
	p.w.after(d, func() {
		if state := p.edit(p.w); state.status == ecstypes.CapacityProviderStatusProvisioning {
			state.status, state.updateStatus = ecstypes.CapacityProviderStatusActive, ecstypes.CapacityProviderUpdateStatusCreateComplete
		}
	})
}

// updateProvider is asynchronous, shows the old values meanwhile, and makes the provider's clusters busy (ECS Developer
// Guide, "Configuring Amazon ECS capacity providers to safely shut down instances"). That a busy cluster refuses it is assumed.
// Its own reply has the new values (ecs/concurrent_capacity_provider_update_contention).
func (w *World) updateProvider(c *cloud.Call, in *ecs.UpdateCapacityProviderInput) (*ecs.UpdateCapacityProviderOutput, error) {
	p := w.findProvider(str(in.Name))
	switch err := w.checkClusterGiven(in.Cluster); {
	case err != nil:
		return nil, err
	case p == nil || p.inactive():
		return nil, clientError(unknownProvider)
	case p.launchType() == ecstypes.LaunchTypeFargate:
		return nil, errReservedProvider()
	case p.group == nil || in.AutoScalingGroupProvider == nil:
		return nil, clientError("Only the autoScalingGroupProvider of a group-backed capacity provider can be updated.")
	case p.cur.status != ecstypes.CapacityProviderStatusActive:
		return nil, clientError("The specified capacity provider '%s' is not in an ACTIVE state.", p.name)
	}
	settings, clusters := p.cur.merged(w, *in.AutoScalingGroupProvider), p.clusters()
	if err := cmp.Or(settings.check(p.group), cmp.Or(mapped(clusters, (*cluster).checkIdle)...)); err != nil {
		return nil, err
	}
	if settings.scales() && len(clusters) > 1 {
		return nil, errScalingInOneCluster()
	}
	state := p.edit(w)
	state.updateStatus, state.reason = ecstypes.CapacityProviderUpdateStatusUpdateInProgress, ""
	for _, cl := range clusters {
		cl.startUpdate(max(w.lat.ClusterBusy, 2*w.lat.ProviderUpdate))
	}
	w.after(w.lat.ProviderUpdate, func() { p.finishUpdate(settings) })
	reply := p.describe(c, w.present(), false)
	reply.AutoScalingGroupProvider = settings.describe(p.group)
	return &ecs.UpdateCapacityProviderOutput{CapacityProvider: reply}, nil
}

func (p *provider) finishUpdate(settings providerSettings) {
	w := p.w
	if p.cur.status != ecstypes.CapacityProviderStatusActive {
		return
	}
	state := p.edit(w)
	if reason, fails := w.levers.updateFailures[p.name]; fails {
		delete(w.levers.updateFailures, p.name)
		state.updateStatus, state.reason = ecstypes.CapacityProviderUpdateStatusUpdateFailed, reason
		return
	}
	state.providerSettings, state.updateStatus = settings, ecstypes.CapacityProviderUpdateStatusUpdateComplete
	for _, cl := range p.clusters() {
		cl.startUpdate(w.lat.ClusterBusy - w.lat.ProviderUpdate)
	}
	p.syncGroup()
}

// deleteProvider answers with success even when the provider is still in a cluster:
// only updateStatus tells (hashicorp/terraform-provider-aws#48156).
func (w *World) deleteProvider(c *cloud.Call, in *ecs.DeleteCapacityProviderInput) (*ecs.DeleteCapacityProviderOutput, error) {
	p := w.findProvider(str(in.CapacityProvider))
	if p == nil { // ecs/capacity_provider_delete_nonexistent_fails
		return nil, clientError("Failed to get info for provided CapacityProvider")
	}
	if p.launchType() == ecstypes.LaunchTypeFargate {
		return nil, errReservedProvider()
	}
	state := p.edit(w)
	switch holders := p.holders(); {
	case p.inactive() || state.status == ecstypes.CapacityProviderStatusDeprovisioning:
	case len(holders) > 0:
		state.updateStatus = ecstypes.CapacityProviderUpdateStatusDeleteFailed
		state.reason = "The capacity provider cannot be deleted because it is associated with cluster: " +
			strings.Join(holders, ", ") + ". Remove the capacity provider from the cluster and try again."
	default:
		state.status, state.reason = ecstypes.CapacityProviderStatusDeprovisioning, ""
		state.updateStatus = ecstypes.CapacityProviderUpdateStatusDeleteInProgress
		w.after(w.lat.ProviderDelete, p.finishDelete)
	}
	return &ecs.DeleteCapacityProviderOutput{CapacityProvider: p.describe(c, w.present(), false)}, nil
}

// holders names the clusters that keep the provider from being deleted.
func (p *provider) holders() []string {
	var names []string
	for _, cl := range p.w.clusters.all {
		holds := slices.Contains(cl.cur.providers, p)
		if p.managedInstances() {
			holds = holds && (cl.uses(p) || cl.cur.strategy.names(p.name))
		}
		detaching := slices.ContainsFunc(cl.cur.attachments, func(a attachment) bool { return a.provider == p })
		if holds || detaching && p.w.gw.Quirk(QuirkDetachingBlocksDelete) {
			names = append(names, cl.name)
		}
	}
	return names
}

// finishDelete leaves the group's instances protected (aws/containers-roadmap#2814).
func (p *provider) finishDelete() {
	w := p.w
	state := p.edit(w)
	state.status, state.updateStatus = ecstypes.CapacityProviderStatusInactive, ecstypes.CapacityProviderUpdateStatusDeleteComplete
	state.deletedAt = w.now()
	if p.cluster != nil {
		p.cluster.edit(w).providers = filtered(p.cluster.cur.providers, func(other *provider) bool { return other != p })
	}
	p.syncGroup()
	if p.group != nil && w.gw.Quirk(QuirkManagedTagRemoved) {
		p.group.removeTag(managedTag)
	}
}
