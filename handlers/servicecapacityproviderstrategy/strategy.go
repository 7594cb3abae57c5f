package servicecapacityproviderstrategy

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/membership"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/service"
	"cfn-ecs-capacity/internal/step"
)

type strategy struct{ resource.Op[Model, memo] }

func (h *strategy) Read(ctx context.Context) (any, error) {
	if !h.Record().Owns() {
		return nil, nil
	}
	s, err := service.Find(ctx, h.API, h.Model.Cluster, h.Model.Service)
	if err != nil || s == nil {
		return nil, err
	}
	live := *h.Model
	live.CapacityProviderStrategy = s.Strategy()
	if live.PlacementStrategies != nil && !samePlacements(live.PlacementStrategies, placementsOf(s)) {
		live.PlacementStrategies = placementsOf(s)
	}
	if !live.usesDefault() {
		return live, nil
	}
	// A service holds a copy of the default, so a later change of the default is no drift of the service.
	list, err := cluster.Find(ctx, h.API, h.Model.Cluster)
	if s.Strategy().Equal(h.Memo.Target) || list != nil && len(list.Default) > 0 && s.Strategy().Equal(list.Default) {
		live.CapacityProviderStrategy = nil
	} else {
		live.UseClusterDefault = aws.Bool(false)
	}
	return live, err
}

func (h *strategy) Create() step.Plan { return h.Update() }

func (h *strategy) Update() step.Plan {
	const advice = "Check that the providers have room for the service's tasks, or raise TimeoutMinutes"
	return step.Plan{
		{Name: "checking the service", Do: h.check},
		{Name: "setting placement", Do: step.Once(h.place)},
		{Name: "moving the service", Do: h.move, Timeout: h.timeout(), Advice: advice},
		{Name: "waiting for the old tasks", Do: h.awaitOldTasks, Timeout: h.timeout(), Advice: advice},
		{Name: "setting placement after the move", Do: step.Once(h.finish)},
	}
}

func (h *strategy) Delete() step.Plan {
	return step.Plan{
		{Name: "restoring placement", Do: step.Once(h.restorePlacement)},
		{Name: "returning the service", Do: h.giveBack, Timeout: h.timeout(), Advice: "Try again when that deployment has ended"},
	}
}

// Undo has nothing to do: the rollback is an update or delete of its own, and supersedes the deployment.
func (h *strategy) Undo() step.Plan { return nil }

func (h *strategy) timeout() time.Duration {
	return step.Minutes(h.Model.TimeoutMinutes, step.DefaultTimeout+h.Memo.Waits)
}

func (h *strategy) find(ctx context.Context) (*service.Service, error) {
	s, err := service.Find(ctx, h.API, h.Model.Cluster, h.Model.Service)
	if err != nil || s != nil {
		return s, err
	}
	code := fault.InvalidRequest
	if h.Elapsed() <= awsapi.Settle {
		code = fault.Throttling // A service made a moment ago may be missing from a read.
	}
	return nil, fault.New(code, "the service %s does not exist in the cluster %s: create it first, or correct Cluster "+
		"and Service", h.Model.Service, h.Model.Cluster)
}

// original returns the service that the memo is about, or nil if that one has been deleted.
func (h *strategy) original(ctx context.Context) (*service.Service, error) {
	s, err := service.Find(ctx, h.API, h.Model.Cluster, h.Model.Service)
	if err != nil || s == nil || !aws.ToTime(s.CreatedAt).Equal(h.Memo.Born) {
		return nil, err
	}
	return s, nil
}

func (h *strategy) moveOf(s *service.Service, target cluster.Strategy) *service.Move {
	return &service.Move{Run: h.Run, Token: h.Token(), Service: s, Target: target, Group: h.Model.CodeDeploy, Mark: &h.Memo.Mark}
}

// check refuses what cannot work, and notes the target and what the service has now.
func (h *strategy) check(ctx context.Context) (step.Result, error) {
	if !h.Reverting() {
		h.forgetDroppedPlacement()
	}
	s, err := h.find(ctx)
	if err != nil {
		return step.Done, err
	}
	target, err := h.target(ctx, s)
	if err != nil {
		return step.Done, err
	}
	obstacle, err := h.moveOf(s, target).Obstacle(ctx)
	if err != nil {
		return step.Done, err
	}
	if obstacle != "" {
		return step.Done, fault.Invalid("the service %s cannot be given a strategy: %s", s.Name, obstacle)
	}
	if born := aws.ToTime(s.CreatedAt); !born.Equal(h.Memo.Born) {
		*h.Memo = memo{Born: born, Before: s.Strategy()}
	}
	h.Memo.Target = target
	return step.Done, nil
}

func (h *strategy) move(ctx context.Context) (step.Result, error) {
	s, err := h.find(ctx)
	if err != nil {
		return step.Done, err
	}
	move := h.moveOf(s, h.Memo.Target)
	result, err := move.Advance(ctx)
	if move.Waits > 0 {
		h.Memo.Waits = move.Waits
		h.Allow(h.timeout())
	}
	return result, err
}

// awaitOldTasks looks at the tasks themselves, because ECS may call a deployment complete while old ones still run
// (ECS API Reference, DeploymentEarlySuccessCriteria).
func (h *strategy) awaitOldTasks(ctx context.Context) (step.Result, error) {
	if h.Memo.Mark.By == "" {
		return step.Done, nil
	}
	h.Allow(h.timeout()) // The plan may have been made before the group's waits were known.
	return service.AwaitTasksOn(ctx, h.Run, h.Model.Cluster, h.Model.Service, h.Memo.Target)
}

// finish sets the placement that a service on Fargate could not take before its move.
func (h *strategy) finish(ctx context.Context) error {
	if h.Memo.Placed == nil || !slices.Equal(h.Memo.Placed.After, h.Model.PlacementStrategies) {
		if err := h.place(ctx); err != nil {
			return err
		}
	}
	h.Memo.Reached = h.Memo.Target
	return nil
}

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
	result, err := move.Advance(ctx)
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

func (h *strategy) reasonToStay(ctx context.Context, move *service.Move) (string, error) {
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
	list, err := cluster.Find(ctx, h.API, s.Cluster)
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
	return move.Obstacle(ctx)
}
