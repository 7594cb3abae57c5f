package servicecapacityproviderstrategy

import (
	"context"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// giveBack starts the service's return to what it had before, and does not wait for it.
func (h *strategy) giveBack(ctx context.Context) (step.Result, error) {
	s, err := h.original(ctx)
	if err != nil || s == nil {
		return step.Done, err
	}
	move := h.moveOf(s, h.Memo.Before)
	if !move.Asked() {
		if reason, err := h.reasonToStay(ctx, move); err != nil || reason != "" {
			h.API.Log.InfoContext(ctx, "the service keeps its strategy", "service", s.Name, "reason", reason)
			return step.Done, err
		}
	}
	result, err := h.advance(ctx, move)
	if move.Started() || awsapi.Means(err, fault.NotFound) {
		return step.Done, nil
	}
	if err != nil {
		return step.Done, h.unlessRefused(ctx, "strategy", err)
	}
	return result, nil
}

// unlessRefused lets a Delete go on when ECS will not take back what the service had: no retry would change that.
func (h *strategy) unlessRefused(ctx context.Context, what string, err error) error {
	if h.Action != resource.Delete || !awsapi.Means(err, fault.InvalidRequest) {
		return err
	}
	h.API.Log.WarnContext(ctx, "the service keeps its "+what, "service", h.Model.Service, "reason", awsapi.Explain(err).Message)
	return nil
}

func (h *strategy) reasonToStay(ctx context.Context, move *move.Move) (string, error) {
	s := move.Service
	// Under CodeDeploy our own unfinished deployment has not changed the strategy yet, and is still ours to take back.
	underWay, err := move.UnderWay(ctx)
	switch {
	case err != nil:
		return "", err
	case underWay, len(s.TaskSets) > 1 && h.Memo.Mark.By != "" && h.Record().Stage == resource.Creating:
	case s.Strategy().Equal(h.Memo.Before):
		return "it is on what it had before", nil
	case !s.Strategy().Equal(h.Memo.Target):
		return "someone else has changed it", nil
	}
	list, err := providerlist.Find(ctx, h.API, s.Cluster)
	if err != nil {
		return "", err
	}
	for _, name := range h.Memo.Before.Providers() {
		if !list.Has(name) {
			return name + " has left the cluster", nil
		}
	}
	departing, err := membership.Departing(ctx, h.API, s.Cluster, h.Memo.Before.Providers())
	if err != nil {
		return "", err
	}
	if len(departing) > 0 {
		return departing[0] + " is leaving the cluster", nil
	}
	if obstacle, err := move.Obstacle(ctx); err != nil || obstacle != "" {
		return obstacle, err
	}
	return h.lackOfCapacity(ctx, s)
}
