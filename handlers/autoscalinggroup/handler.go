package autoscalinggroup

import (
	"context"
	"slices"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/membership"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
	"cfn-ecs-capacity/internal/tags"
)

// Memo is what the group keeps in the ledger. The steward keeps its drains here too, so an operation inherits them.
type Memo struct {
	// ARN tells the group from a later one of the same name.
	ARN string `json:"arn,omitempty"`
	// Provider is the name of the group's own provider. An adopted one need not be named after the group.
	Provider   string          `json:"provider,omitempty"`
	Membership membership.Memo `json:"membership,omitzero"`
	Hold       group.Hold      `json:"hold,omitzero"`
	Drain      hosts.State     `json:"drain,omitzero"`
	Sizing     *sizing         `json:"sizing,omitempty"`
	Retyped    *retyped        `json:"retyped,omitempty"`
	// Rezoned says that the group's zones have changed since an update last succeeded.
	Rezoned bool `json:"rezoned,omitempty"`
}

type handler struct {
	resource.Op[Model, Memo]
	name string
}

func handle(op resource.Op[Model, Memo]) resource.Handler {
	return &handler{op, op.Model.AutoScalingGroupName}
}

const readinessAdvice = "Correct the launch template, or raise Readiness.TimeoutMinutes if the hosts only need longer"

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
			{Name: "checking that services can move", Do: h.member((*membership.Membership).CheckSuccession)},
		}),
		step.Plan{
			{Name: "creating the group", Do: h.create},
			{Name: "configuring the group", Do: h.on(h.attach)},
		},
		h.ifOwnProvider(step.Plan{
			{Name: "creating the provider", Do: h.createProvider},
			{Name: "joining the cluster", Do: h.joinAndLaunch},
		}),
		step.Plan{
			{Name: "setting the size", Do: h.on(h.setFirstSize)},
			{Name: "waiting for hosts", Do: h.on(h.awaitFirstHosts), Timeout: h.Model.Readiness.Timeout(), Advice: readinessAdvice},
		},
	)
}

// adopt takes over a group that exists. It changes settings and bounds, and no host.
func (h *handler) adopt() step.Plan {
	return slices.Concat(
		step.Plan{{Name: "checking the group", Do: h.on(h.checkAdoption)}},
		h.ifOwnProvider(step.Plan{{Name: "checking the cluster", Do: h.member((*membership.Membership).Check)}}),
		step.Plan{{Name: "configuring the group", Do: h.on(h.configure)}},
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
			{Name: "configuring the group", Do: h.on(h.configure)},
		},
		h.ifOwnProvider(step.Plan{
			{Name: "updating the provider", Do: h.on(h.updateProvider)},
			{Name: "changing the default strategy", Do: h.member((*membership.Membership).Join)},
		}),
		step.Plan{
			{Name: "replacing hosts", Do: h.leased(h.roll), Timeout: readiness},
			{Name: "adding hosts", Do: h.leased(h.grow), Timeout: readiness, Advice: readinessAdvice},
			{Name: "setting the size", Do: h.leased(h.settle), Timeout: drain, Advice: hosts.Advice},
		},
	)
}

func (h *handler) Delete() step.Plan {
	evacuation := h.own().Evacuation.Timeout()
	return slices.Concat(
		step.Plan{{Name: "checking the group", Do: h.checkDelete}},
		h.ifOwnProvider(step.Plan{
			{Name: "evacuating services", Do: h.member((*membership.Membership).Evacuate), Timeout: evacuation, Advice: membership.Advice},
		}),
		step.Plan{
			{Name: "removing the warm pool", Do: h.ifPresent(h.removeWarmPool), Timeout: h.Model.Drain.Timeout(), Advice: hosts.Advice},
			{Name: "draining hosts", Do: h.ifPresent(h.drainAll), Timeout: h.Model.Drain.Timeout(), Advice: hosts.Advice},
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
		h.ifOwnProvider(step.Plan{{Name: "withdrawing the change", Do: h.member((*membership.Membership).Withdraw)}}),
		step.Plan{
			{Name: "making hosts active again", Do: h.reactivate},
			{Name: "removing the added hosts", Do: h.removeAdded, Timeout: h.Model.Drain.Timeout()},
			{Name: "putting back the sizes", Do: h.putBack},
		},
	)
}

// groupStep is a step that starts from a fresh read of the group.
type groupStep func(context.Context, *group.Live) (step.Result, error)

// find returns the group, or nil if it is gone or the one of that name is not ours.
func (h *handler) find(ctx context.Context) (*group.Live, error) {
	g, err := group.Find(ctx, h.API, h.name)
	if err != nil || g == nil {
		return nil, err
	}
	record := h.Record()
	ours := g.ARN == h.Memo.ARN
	if h.Memo.ARN == "" {
		ours = record.Stage == resource.Live || record.Adopted || g.TagSet()[tags.Mark].Value == record.Mark
	}
	if !ours {
		return nil, nil
	}
	h.Memo.ARN = g.ARN
	return g, nil
}

// on runs a step that needs the group.
func (h *handler) on(do groupStep) step.Func {
	return func(ctx context.Context) (step.Result, error) {
		g, err := h.find(ctx)
		switch {
		case err != nil:
			return step.Done, err
		case g != nil && !g.Deleting():
			return do(ctx, g)
		case h.Now().Sub(h.Record().Created) <= awsapi.Settle || h.Elapsed() <= awsapi.Settle:
			return step.Wait("the group %s does not show in Auto Scaling's reads", h.name), nil
		}
		return step.Done, fault.Invalid("the group %s has been deleted or replaced outside the stack: give this resource a new "+
			"AutoScalingGroupName or logical id", h.name)
	}
}

// leased is on, with the lease that work on the group's hosts takes.
func (h *handler) leased(do groupStep) step.Func { return h.withLease(h.on(do)) }

// ifPresent is leased for a step that has nothing to do when the group is gone.
func (h *handler) ifPresent(do groupStep) step.Func {
	return h.withLease(func(ctx context.Context) (step.Result, error) {
		g, err := h.find(ctx)
		if err != nil || g == nil {
			return step.Done, err
		}
		return do(ctx, g)
	})
}

func (h *handler) withLease(do step.Func) step.Func {
	return func(ctx context.Context) (step.Result, error) {
		if held, err := h.Lease(ctx, hosts.LeaseName(h.name)); err != nil || !held {
			return hosts.Contended(h.name), err
		}
		return do(ctx)
	}
}

// drain returns the drain of the hosts in the memo. Its terminations lower the desired capacity no further than keep.
func (h *handler) drain(keep int32) *hosts.Drain {
	return &hosts.Drain{Run: h.Run, State: &h.Memo.Drain, Settings: h.Model.Drain, Cluster: h.Model.Cluster, Keep: keep, Hold: &h.Memo.Hold}
}

func (h *handler) ready(cursor *hosts.ReadyCursor) hosts.Ready {
	return hosts.Ready{Run: h.Run, Group: h.name, Cluster: h.Model.Cluster, Settings: h.Model.Readiness, Cursor: cursor}
}

// reactivate calls off any drain that this or an earlier operation has left.
func (h *handler) reactivate(ctx context.Context) (step.Result, error) {
	if !h.Memo.Drain.Draining() {
		return step.Done, nil
	}
	return h.withLease(func(ctx context.Context) (step.Result, error) {
		g, err := h.find(ctx)
		if err == nil && g != nil {
			err = h.includeWarmPool(ctx, g)
		}
		if err != nil {
			return step.Done, err
		}
		return h.drain(0).Reactivate(ctx, g)
	})(ctx)
}
