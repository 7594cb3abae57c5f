package serviceautoscaling

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

type handler struct {
	resource.Op[Model, memo]
	target
}

func newHandler(op resource.Op[Model, memo]) resource.Handler {
	return &handler{op, target{op.API, op.Model, op.Memo}}
}

func (h *handler) Create() step.Plan { return h.Update() }

// Update never deregisters, since that would take every policy with it.
func (h *handler) Update() step.Plan {
	return step.Plan{
		{Name: "checking the service", Do: h.preflight},
		{Name: "removing what is no longer declared", Do: h.remove},
		{Name: "setting the bounds", Do: h.setBounds},
		{Name: "putting policies and actions", Do: h.put},
		{Name: "confirming", Do: h.confirm},
		{Name: "tagging", Do: h.tag},
	}
}

func (h *handler) Delete() step.Plan {
	return step.Plan{{Name: "deleting policies, actions and the target", Do: h.tearDown}}
}

// Undo has work only after an adoption: nothing is raised or suspended for the length of an operation.
func (h *handler) Undo() step.Plan {
	return step.Plan{{Name: "removing what the adoption added", Do: h.removeAdded}}
}

// Read reports a recorded resource whose target has vanished as existing, with nothing in it, so that an update can
// restore it.
func (h *handler) Read(ctx context.Context) (any, error) {
	live, err := h.observe(ctx)
	recorded := h.Record().Owns()
	if err != nil || !recorded && !live.registered {
		return nil, err
	}
	model := live.Model
	model.RestoreAfterRecreate = h.Model.RestoreAfterRecreate
	if h.Model.schedulesMin(model.MinCapacity) {
		model.MinCapacity = h.Model.MinCapacity
	}
	if h.Model.schedulesMax(model.MaxCapacity) && h.Model.MaxCapacity != nil {
		model.MaxCapacity = h.Model.MaxCapacity
	}
	if h.Model.SuspendedState == nil && equal(model.SuspendedState, notSuspended()) {
		model.SuspendedState = nil
	}
	order := model.Policies
	if recorded {
		h.Memo.claim(h.Model)
		order = h.Model.Policies
		model.Policies = slices.DeleteFunc(model.Policies, h.foreignPolicy)
		model.ScheduledActions = slices.DeleteFunc(model.ScheduledActions, h.foreignAction)
	}
	for _, policy := range order {
		if arn := h.policyARN(policy.PolicyName, live); arn != "" {
			model.PolicyArns = append(model.PolicyArns, arn)
		}
	}
	return &model, h.addTags(ctx, &model, live, !recorded)
}

// policyARN prefers what a put has just answered to a read, which may lag behind it.
func (h *handler) policyARN(name string, live *observed) string {
	if h.Action == resource.Read {
		return cmp.Or(live.arns[name], h.Memo.Policies[name])
	}
	return cmp.Or(h.Memo.Policies[name], live.arns[name])
}

func notSuspended() *types.SuspendedState {
	return &types.SuspendedState{DynamicScalingInSuspended: new(false), DynamicScalingOutSuspended: new(false), ScheduledScalingSuspended: new(false)}
}
