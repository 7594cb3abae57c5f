package capacityprovider

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/attach/provision"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

type handler struct {
	resource.Op[Model, memo]
	gate *fleet.Gate
}

// handle gives the gate no cluster, since the group's hosts may be in any, and a hold that stays empty.
func handle(op resource.Op[Model, memo]) resource.Handler {
	return &handler{op, &fleet.Gate{
		Run: op.Run, Lease: op.Lease, Settings: op.Model.Drain, State: &op.Memo.Drain, Hold: &fleet.Hold{},
		// Protection is lifted only when the provider goes or is set back, and its managed draining may end with that.
		Undrained: true,
	}}
}

func (h *handler) Read(ctx context.Context) (any, error) {
	found, err := provider.Find(ctx, h.API, h.Model.Name)
	if err != nil || found == nil || found.GroupARN == "" {
		return nil, err
	}
	live := *h.Model
	live.Arn, live.Tags = found.ARN, tags.Reported(found.Tags, h.StackTags, h.Model.Tags)
	live.AutoScalingGroupProvider = GroupProvider{AutoScalingGroupArn: found.Group(), AutoScalingGroupName: found.Group(), Settings: found.Settings}
	if found.Settings.ManagedTerminationProtection == h.settings().ManagedTerminationProtection {
		// It is as the template means it, whichever default that relies on.
		live.AutoScalingGroupProvider.ManagedTerminationProtection = h.Model.AutoScalingGroupProvider.ManagedTerminationProtection
	}
	return live, nil
}

func (h *handler) Create() step.Plan {
	if h.Record().Adopted {
		return h.Update()
	}
	return step.Plan{
		{Name: "checking the group", Do: h.onGroup(h.checkNew)},
		{Name: "checking that services can move", Do: h.checkServices},
		{Name: "looking for tasks", Do: h.onGroup(h.noteServing)},
		{Name: "detaching the old provider", Do: h.detachPredecessor},
		{Name: "deleting the old provider", Do: h.deletePredecessor},
		{Name: "repairing instances", Do: h.onGroup(h.repair)},
		{Name: "creating the provider", Do: h.create},
	}
}

func (h *handler) Update() step.Plan {
	return step.Plan{
		{Name: "checking the change", Do: h.checkChange},
		{Name: "updating the provider", Do: h.update},
		{Name: "taking back protection", Do: h.revertProtection},
	}
}

func (h *handler) Delete() step.Plan {
	return step.Plan{
		{Name: "checking the provider", Do: step.Once(h.checkDelete)},
		{Name: "leaving its clusters", Do: h.leaveClusters, Timeout: h.Model.Evacuation.Timeout(), Advice: membership.Advice},
		// This step lifts scale-in protection. Its name is part of the stored format.
		{Name: "releasing hosts", Do: h.unprotectHosts, Timeout: h.Model.Drain.Timeout(), Advice: fleet.Advice},
		{Name: "deleting the provider", Do: h.delete},
		{Name: "tagging the group", Do: h.tagForPredecessor},
		{Name: "restoring the old provider", Do: h.restorePredecessor},
		{Name: "attaching the old provider", Do: h.attachPredecessor},
	}
}

func (h *handler) Undo() step.Plan {
	return step.Plan{{Name: "making hosts active again", Do: h.reactivate}}
}

func (h *handler) groupName() string { return h.Model.AutoScalingGroupProvider.AutoScalingGroupName }

func (h *handler) settings() provider.Settings { return h.settingsOf(h.Model) }

func (h *handler) spec() provision.Spec {
	return provision.Spec{Name: h.Model.Name, Group: h.Memo.Group, Settings: h.settings(), Tags: tags.Wanted(h.StackTags, h.Model.Tags)}
}

// onGroup runs a step that needs the group.
func (h *handler) onGroup(do func(context.Context, *group.Live) (step.Result, error)) step.Func {
	return func(ctx context.Context) (step.Result, error) {
		g, err := group.Find(ctx, h.API, h.groupName())
		switch {
		case err != nil:
			return step.Done, err
		case g != nil && !g.Deleting():
			return do(ctx, g)
		case h.ReadsMayLag():
			return step.Wait("the group %s does not show in Auto Scaling's reads", h.groupName()), nil
		}
		return step.Done, fault.Invalid("the Auto Scaling group %s does not exist: create it first, or correct AutoScalingGroupProvider", h.groupName())
	}
}

func (h *handler) checkProtection(g *group.Live) (step.Result, error) {
	switch {
	case !h.settings().Protects() || aws.ToBool(g.NewInstancesProtectedFromScaleIn):
		return step.Done, nil
	case h.ReadsMayLag(): // The same stack operation may have just turned it on.
		return step.Wait("the group %s does not show scale-in protection", g.Name), nil
	}
	return step.Done, fault.Invalid("ManagedTerminationProtection needs a group that protects new instances: set "+
		"NewInstancesProtectedFromScaleIn to true on %s", g.Name)
}

func (h *handler) checkNew(ctx context.Context, g *group.Live) (_ step.Result, err error) {
	if h.Memo.ProtectsByDefault, err = h.reliesOnECS(ctx, g); err != nil {
		return step.Done, err
	}
	if result, err := h.checkProtection(g); err != nil || result.Waiting() {
		return result, err
	}
	if result, err := h.checkScaleIn(ctx, provider.Settings{}); err != nil || result.Waiting() {
		return result, err
	}
	h.Memo.Group = g.ARN
	if err := h.noteGroupResource(ctx, g); err != nil {
		return step.Done, err
	}
	holder, err := provider.Backed(ctx, h.API, g.ARN)
	if err == nil && holder == nil {
		return h.awaitPredecessor(ctx)
	}
	if err != nil || holder.Name == h.Model.Name {
		return step.Done, err
	}
	return h.planHandover(ctx, holder)
}

func (h *handler) create(ctx context.Context) (step.Result, error) {
	result, err := provision.Create(ctx, h.Run, h.spec().Marked(h.Record().Mark))
	if awsapi.Means(err, fault.AlreadyExists) && (h.Memo.Predecessor != nil || h.Memo.Protected != nil) {
		// AlreadyExists would tell the rollback that there is nothing to put back.
		err = fault.Invalid("someone else has just made a capacity provider named %s: choose another Name", h.Model.Name)
	}
	return result, err
}

// checkChange also turns protection on for the instances, where the change asks ECS to manage it.
func (h *handler) checkChange(ctx context.Context) (step.Result, error) {
	live, err := provider.Find(ctx, h.API, h.Model.Name)
	if err != nil || live == nil {
		return step.Done, err
	}
	if live.Group() != h.groupName() {
		return step.Done, fault.Invalid("the capacity provider %s is backed by the group %s, not %s, and that cannot change: "+
			"correct AutoScalingGroupProvider, or give the provider a new Name", live.Name, live.Group(), h.groupName())
	}
	if err := h.reviewDefault(ctx, live); err != nil {
		return step.Done, err
	}
	if result, err := h.checkScaleIn(ctx, live.Settings); err != nil || result.Waiting() {
		return result, err
	}
	if h.Memo.Group = live.GroupARN; !h.settings().Protects() || live.Settings.Protects() {
		return step.Done, nil
	}
	return h.onGroup(func(ctx context.Context, g *group.Live) (step.Result, error) {
		if result, err := h.checkProtection(g); err != nil || result.Waiting() {
			return result, err
		}
		if err := h.noteUnprotected(ctx, g); err != nil {
			return step.Done, err
		}
		return step.Done, group.Protect(ctx, h.API, g.Name, g.WithProtection(false), true)
	})(ctx)
}

func (h *handler) update(ctx context.Context) (step.Result, error) {
	return provision.Update(ctx, h.Run, h.spec(), tags.Wanted(h.PreviousStackTags, h.Previous.Tags))
}
