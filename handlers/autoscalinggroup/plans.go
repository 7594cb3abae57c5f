package autoscalinggroup

import (
	"slices"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/fleet/canary"
)

// Create starts the group at zero. ECS counts only the instances that launch after their group has its tag and its
// provider (ECS Developer Guide, "Amazon ECS capacity providers for EC2 workloads").
func (h *handler) Create() step.Plan {
	if h.Record().Adopted {
		return h.adopt()
	}
	return slices.Concat(
		step.Plan{{Name: "checking the group", Do: h.checkNew}},
		h.ifOwnProvider(step.Plan{
			{Name: "checking the cluster", Do: h.member((*membership.Membership).Check)},
			{Name: "checking that services can move", Do: h.member((*membership.Membership).CheckReplacement)},
		}),
		step.Plan{
			{Name: "creating the group", Do: h.create},
			{Name: "configuring the group", Do: h.on(h.attach)},
			{Name: "suspending processes", Do: h.ifSuspending(h.suspendProcesses)},
		},
		h.ifOwnProvider(step.Plan{
			{Name: "creating the provider", Do: h.createProvider},
			{Name: "joining the cluster", Do: h.joinAndLaunch},
		}),
		step.Plan{
			{Name: "setting the size", Do: h.on(h.setFirstSize)},
			{Name: "waiting for hosts", Do: h.on(h.awaitFirstHosts), Timeout: h.Model.Readiness.Timeout()},
			{Name: "checking that tasks fit", Do: h.on(h.checkReplacement)},
		},
		h.ifOwnProvider(step.Plan{
			{Name: "trying a service", Do: h.inTrial(canary.Trial.Try)},
			{Name: "letting the service move on", Do: h.inTrial(canary.Trial.Unprotect)},
		}),
		step.Plan{
			{Name: "trying the new hosts", Do: h.tryNewHosts},
			{Name: "ending the trial", Do: h.endCanary},
		},
	)
}

// adopt takes over a group that exists. It changes settings and bounds, and no host.
func (h *handler) adopt() step.Plan {
	return slices.Concat(
		step.Plan{{Name: "checking the group", Do: h.on(h.checkAdoption)}},
		h.ifOwnProvider(step.Plan{{Name: "checking the cluster", Do: h.member((*membership.Membership).Check)}}),
		step.Plan{
			{Name: "suspending processes", Do: h.ifSuspending(h.suspendProcesses)},
			{Name: "configuring the group", Do: h.on(h.configure)},
		},
		h.ifOwnProvider(step.Plan{
			{Name: "creating the provider", Do: h.on(h.createMissingProvider)},
			{Name: "updating the provider", Do: h.on(h.updateProvider)},
			{Name: "joining the cluster", Do: h.member((*membership.Membership).Join)},
		}),
		step.Plan{{Name: "setting the size", Do: h.on(h.setAdoptedBounds)}},
	)
}

func (h *handler) Update() step.Plan {
	readiness, drain := h.Model.Readiness.Timeout(), h.Model.Drain.Timeout()
	return slices.Concat(
		step.Plan{{Name: "checking the change", Do: h.on(h.checkUpdate)}},
		h.ifOwnProvider(step.Plan{{Name: "checking the cluster", Do: h.member((*membership.Membership).Check)}}),
		step.Plan{
			{Name: "making hosts active again", Do: h.reactivate},
			{Name: "checking that tasks fit", Do: h.on(h.checkFit)},
			{Name: "suspending processes", Do: h.ifSuspending(h.suspendProcesses)},
			{Name: "configuring the group", Do: h.on(h.configure)},
		},
		h.ifOwnProvider(step.Plan{
			{Name: "updating the provider", Do: h.on(h.updateProvider)},
			{Name: "changing the default strategy", Do: h.member((*membership.Membership).Join)},
		}),
		step.Plan{
			{Name: "emptying the warm pool", Do: h.leased(h.emptyWarmPool), Timeout: drain, Advice: fleet.Advice},
			{Name: "replacing hosts", Do: h.leased(h.roll), Timeout: readiness},
			{Name: "adding hosts", Do: h.leased(h.grow), Timeout: readiness},
			{Name: "giving up suspensions", Do: h.giveUpSuspensions},
			{Name: "evening out the zones", Do: h.leased(h.evenZones), Timeout: readiness},
			{Name: "setting the size", Do: h.leased(h.setFinalSize), Timeout: drain, Advice: fleet.Advice},
		},
	)
}

func (h *handler) Delete() step.Plan {
	evacuation := h.own().Evacuation.Timeout()
	return slices.Concat(
		h.ifOwnProvider(step.Plan{{Name: "putting back the service", Do: h.inTrial(canary.Trial.TakeBack)}}),
		step.Plan{
			{Name: "ending the trial", Do: h.endCanary},
			{Name: "checking the group", Do: h.checkDelete},
			{Name: "giving the old group its hosts back", Do: h.regrowPredecessor},
		},
		h.ifOwnProvider(step.Plan{
			{Name: "evacuating services", Do: h.evacuate, Timeout: evacuation, Advice: membership.Advice},
		}),
		step.Plan{
			{Name: "checking its provider", Do: h.ifPresent(h.checkSeparateProvider)},
			{Name: "checking that tasks fit", Do: h.ifPresent(h.checkLastDrain), Timeout: evacuation},
			{Name: "removing the warm pool", Do: h.ifPresent(h.removeWarmPool), Timeout: h.Model.Drain.Timeout(), Advice: fleet.Advice},
			{Name: "draining hosts", Do: h.ifPresent(h.drainAll), Timeout: h.Model.Drain.Timeout(), Advice: fleet.Advice},
			{Name: "deregistering lost hosts", Do: h.ifPresent(h.deregisterLost)},
			{Name: "letting the old group scale again", Do: h.endCanary},
		},
		h.ifOwnProvider(step.Plan{
			{Name: "leaving the cluster", Do: h.member((*membership.Membership).Leave), Timeout: evacuation, Advice: membership.Advice},
			{Name: "deleting the provider", Do: h.deleteProvider},
		}),
		step.Plan{{Name: "deleting the group", Do: h.ifPresent(h.delete), Timeout: h.deleteTimeout()}},
	)
}

func (h *handler) Undo() step.Plan {
	return slices.Concat(
		h.ifOwnProvider(step.Plan{
			{Name: "withdrawing the change", Do: h.member((*membership.Membership).Withdraw)},
			{Name: "putting back the service", Do: h.inTrial(canary.Trial.TakeBack)},
		}),
		step.Plan{
			{Name: "ending the trial", Do: h.endCanary},
			{Name: "making hosts active again", Do: h.reactivate},
			{Name: "removing the added hosts", Do: h.removeAdded, Timeout: h.Model.Drain.Timeout()},
			{Name: "putting back the sizes", Do: h.putBack},
		},
	)
}
