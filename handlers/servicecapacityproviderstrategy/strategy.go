package servicecapacityproviderstrategy

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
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
	list, err := providerlist.Find(ctx, h.API, h.Model.Cluster)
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
	if h.ReadsMayLag() {
		code = fault.Throttling // A service made a moment ago may be missing from a read.
	}
	return nil, fault.New(code, "the service %s does not exist in the cluster %s: create it first, or correct Cluster "+
		"and Service", h.Model.Service, h.Model.Cluster)
}

// original returns the service that the memo is about, or nil if that one has been deleted.
func (h *strategy) original(ctx context.Context) (*service.Service, error) {
	s, err := service.Find(ctx, h.API, h.Model.Cluster, h.Model.Service)
	if err != nil || s == nil || !aws.ToTime(s.CreatedAt).Equal(h.Memo.ServiceCreated) {
		return nil, err
	}
	return s, nil
}

func (h *strategy) moveOf(s *service.Service, target cluster.Strategy) *move.Move {
	return &move.Move{Run: h.Run, Token: h.Token(), Service: s, Target: target, Group: h.Model.CodeDeploy, Mark: &h.Memo.Mark}
}

// check refuses what cannot work, and notes the target and what the service has now.
func (h *strategy) check(ctx context.Context) (step.Result, error) {
	if problems := checkStrict(h.Model); len(problems) > 0 && !h.goesBack() {
		return step.Done, fault.Invalid("%s", problems[0])
	}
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
	if obstacle = cmp.Or(obstacle, h.tooSlow(s, target)); obstacle != "" {
		return step.Done, fault.Invalid("the service %s cannot be given a strategy: %s", s.Name, obstacle)
	}
	if created := aws.ToTime(s.CreatedAt); !created.Equal(h.Memo.ServiceCreated) {
		*h.Memo = memo{ServiceCreated: created, Before: s.Strategy(), LaunchType: s.LaunchType}
	}
	h.Memo.Target = target
	return step.Done, nil
}

// goesBack reports whether the update asks for what was accepted before, as a rollback does.
func (h *strategy) goesBack() bool { return h.Reverting() || h.Record().Operation.Idle }

// tooSlow says why a move could only end at its deadline, or returns "". A rollback is tried all the same.
func (h *strategy) tooSlow(s *service.Service, target cluster.Strategy) string {
	baking := s.BakeTime()
	if h.goesBack() || s.Strategy().Equal(target) || s.RunningCount == 0 {
		return ""
	}
	cause := "each of its deployments keeps the old tasks for " + step.Span(baking)
	switch {
	case h.Model.TimeoutMinutes != nil && h.timeout() <= baking:
		return cause + ": raise TimeoutMinutes, or leave it out"
	case h.Limit.Sub(h.Now()) <= baking:
		return cause + ", which is more than this operation has: shorten its bake times, or use the registry type for up to 36 hours"
	}
	return ""
}

func (h *strategy) move(ctx context.Context) (step.Result, error) {
	s, err := h.find(ctx)
	if err != nil {
		return step.Done, err
	}
	return h.advance(ctx, h.moveOf(s, h.Memo.Target))
}

// advance carries a move on, and gives it the time that its waits take.
func (h *strategy) advance(ctx context.Context, move *move.Move) (step.Result, error) {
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
	h.Allow(h.timeout()) // The plan may have been made before the waits were known.
	return move.AwaitTasksOn(ctx, h.Run, h.Model.Cluster, h.Model.Service, h.Memo.Target)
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
