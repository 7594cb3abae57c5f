package autoscalinggroup

import (
	"context"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// A stack that is deployed after the group's cannot be asked what it will do to its tasks.
const replacementAdvice = "choose an instance type that the tasks fit, or raise MinSize or MaxSize. If their task definition changes in a " +
	"stack that is updated after this one, add the new group beside the old one, and remove the old one in a later update"

// predecessor is the group that a create replaces.
type predecessor struct {
	Name string `json:"name"`
	// Size is how many hosts it had.
	Size int32 `json:"size"`
	// Drains says that its Delete will move its tasks to this group, and Waived that it gives up those that cannot move.
	Drains bool `json:"drains,omitempty"`
	Waived bool `json:"waived,omitempty"`
	// Needs is how many hosts it had when the canary emptied some that managed scaling may remove since. A rollback needs them.
	Needs int32 `json:"needs,omitempty"`
}

// notePredecessor finds the group that holds this one's place in the stack.
func (h *handler) notePredecessor(ctx context.Context) error {
	items, err := h.Predecessors(ctx)
	if err != nil || len(items) == 0 {
		return err
	}
	record := &items[0].Value
	model, err := resource.Decode(typeName, normalize, record.Model)
	if err != nil {
		return err
	}
	g, err := group.Find(ctx, h.API, items[0].Name)
	if g != nil && !g.Deleting() {
		h.Memo.Predecessor = &predecessor{
			Name: g.Name, Size: max(g.Desired, group.Count(g.Serving())),
			Drains: model.Cluster == h.Model.Cluster && !record.Releases(), Waived: model.Drain.TerminatesOnTimeout(),
		}
	}
	return err
}

// replacedGroup returns the predecessor whose tasks will move to this group, or nil. A rollback has none: it is never refused.
func (h *handler) replacedGroup(ctx context.Context) (*group.Live, error) {
	before := h.Memo.Predecessor
	if before == nil || !before.Drains {
		return nil, nil
	}
	if back, err := h.RollingBack(ctx); err != nil || back {
		return nil, err
	}
	return group.Find(ctx, h.API, before.Name)
}

// checkReplacement fails a replacement on which its predecessor's tasks could not run. That would otherwise show only in
// the stack's cleanup, which nothing rolls back.
func (h *handler) checkReplacement(ctx context.Context, g *group.Live) (step.Result, error) {
	old, err := h.replacedGroup(ctx)
	if err != nil || old == nil {
		return step.Done, err
	}
	launch, err := h.launch(ctx, g.Serving())
	if err != nil {
		return step.Done, err
	}
	managed, err := h.willBeManaged(ctx, old)
	if err != nil {
		return step.Done, err
	}
	if launch.Size = max(g.Desired, h.firstSize()); managed {
		launch.Max = h.Model.MaxSize
	}
	_, result, err := h.gate.Consider(ctx, old, fleet.DrainHosts{
		Hosts: group.IDs(old.Members()), Launch: launch, Waived: h.Memo.Predecessor.Waived, Upgrade: true, Next: h.nextOf,
		Advice: "The group " + g.Name + " cannot replace " + old.Name + ": " + replacementAdvice,
	}, h.awaitNeighbours)
	if err == nil && !result.Waiting() {
		h.Memo.Drain.Forget()
	}
	return result, err
}

// willBeManaged takes a separate provider, which is made after its group, to be like the predecessor's.
func (h *handler) willBeManaged(ctx context.Context, old *group.Live) (bool, error) {
	if h.Model.CapacityProvider != nil {
		return h.own().Scales(), nil
	}
	return provider.ScalesGroup(ctx, h.API, old.ARN)
}

func (h *handler) nextOf(ctx context.Context, s *service.Service) (fleet.Next, error) {
	return fleet.NextOf(ctx, h.Session, s)
}
