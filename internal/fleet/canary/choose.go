package canary

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// The search is bounded, so that it costs the same however many services there are.
const (
	mostHostsSearched = 5 * hostsPerLook
	mostDescribed     = 50
	mostExamined      = 5
)

// search is the choice of a trial's service.
type search struct {
	Trial
	old, fresh *capacity
	hosts      []*fleet.Host
	// evacuation puts the replacement in the predecessor's place, as a template does. cleanup is what the predecessor's delete
	// will do with a service that is left on it, and nil if there will be no such delete.
	evacuation, cleanup *evacuation.Evacuation
	// otherPlatform says that the new hosts have another architecture or operating system.
	otherPlatform bool
}

// choose is done when the memo has the trial's service, or none would show anything.
func (t Trial) choose(ctx context.Context) (step.Result, error) {
	searched, err := step.Cursor[int](t.Run)
	if err != nil {
		return step.Done, err
	}
	s, err := t.newSearch(ctx)
	if err != nil || s == nil {
		return step.Done, err
	}
	for first := true; *searched < min(len(s.hosts), mostHostsSearched); first, *searched = false, *searched+hostsPerLook {
		if !first && t.ShouldYield() {
			return step.More("looking for a service to try on %s", t.Provider), nil
		}
		chosen, err := s.among(ctx, s.hosts[*searched:min(len(s.hosts), *searched+hostsPerLook)])
		if err != nil {
			return step.Done, err
		}
		if chosen != nil {
			return s.take(ctx, chosen)
		}
	}
	return step.Done, nil
}

// newSearch returns nil where there is to be no trial.
func (t Trial) newSearch(ctx context.Context) (*search, error) {
	predecessor, err := t.Relative(ctx)
	if err != nil || predecessor == nil {
		return nil, err
	}
	if back, err := t.RollingBack(ctx); err != nil || back {
		return nil, err
	}
	s := &search{Trial: t}
	s.old, s.fresh, err = findPair(ctx, t.API, predecessor.Provider, t.Provider)
	if err != nil || s.old == nil || *cmp.Or(s.fresh.RollingUpdate.CanaryHosts, aws.Int32(1)) == 0 {
		return nil, err
	}
	if s.hosts, err = fleet.Busiest(ctx, t.API, t.Cluster, s.old.group); err != nil || len(s.hosts) == 0 || s.hosts[0].Load() == 0 {
		return nil, err
	}
	deleted, err := t.DeletesPredecessor(ctx)
	if err != nil {
		return nil, err
	}
	if s.evacuation, err = t.Between(ctx, predecessor.Provider, t.Provider, nil); err != nil || s.evacuation == nil {
		return nil, err
	}
	if deleted {
		if s.cleanup, err = t.Between(ctx, predecessor.Provider, t.Provider, predecessor.Evacuation); err != nil {
			return nil, err
		}
	}
	newHosts, err := fleet.Busiest(ctx, t.API, t.Cluster, s.fresh.group)
	s.otherPlatform = len(newHosts) == 0 || newHosts[0].Platform() != s.hosts[0].Platform()
	return s, err
}

// among returns the move of the best service that has tasks on the hosts, or nil.
func (s *search) among(ctx context.Context, hosts []*fleet.Host) (*move.Move, error) {
	tasks, err := s.old.serviceTasks(ctx, s.API, hosts, types.DesiredStatusRunning)
	if err != nil {
		return nil, err
	}
	names := servicesOf(tasks)
	services, err := service.Describe(ctx, s.API, s.Cluster, names[:min(len(names), mostDescribed)])
	if err != nil {
		return nil, err
	}
	services = slices.DeleteFunc(services, func(c *service.Service) bool { return !suits(c) || !c.Strategy().Names(s.old.provider) })
	slices.SortStableFunc(services, leastAtStake)
	examined := 0
	for _, candidate := range services {
		if moves, err := s.movesAsItIs(ctx, candidate); err != nil {
			return nil, err
		} else if !moves {
			continue
		}
		if planned, err := s.examine(ctx, candidate); err != nil || planned != nil {
			return planned, err
		}
		if examined++; examined == mostExamined {
			break
		}
	}
	return nil, nil
}

// suits reports whether a service is whole and at rest, and deploys by ECS's rolling update. The other ways shift its traffic
// to the new tasks, and take as long as their bake times.
func suits(s *service.Service) bool {
	rolling := s.Controller() == types.DeploymentControllerTypeEcs && s.Waits() == 0 &&
		(s.DeploymentConfiguration == nil || cmp.Or(s.DeploymentConfiguration.Strategy, types.DeploymentStrategyRolling) == types.DeploymentStrategyRolling)
	return rolling && s.Active() && !s.Deploying() && s.RollingOut() == nil && s.DesiredCount > 0 && s.RunningCount >= s.DesiredCount &&
		packing.Headroom(s.Service) > 0
}

// keepable returns how many of a service's tasks can stay while ECS starts a new one.
func keepable(s *service.Service) int {
	desired, config := int(s.DesiredCount), s.DeploymentConfiguration
	if config != nil && config.MaximumPercent != nil && desired*int(*config.MaximumPercent)/100 <= desired {
		return desired - 1
	}
	return desired
}

// leastAtStake puts first a service that can keep all its tasks, then one whose tasks all go to the new hosts, then a small one.
func leastAtStake(a, b *service.Service) int {
	losesAll := func(s *service.Service) int { return 1 - min(keepable(s), 1) }
	return cmp.Or(losesAll(a)-losesAll(b), int(a.DesiredCount)-keepable(a)-(int(b.DesiredCount)-keepable(b)),
		len(a.Strategy())-len(b.Strategy()), int(a.DesiredCount-b.DesiredCount))
}

// movesAsItIs reports whether the stack update is going to take the service to the new provider, with the tasks that it has now.
func (s *search) movesAsItIs(ctx context.Context, candidate *service.Service) (bool, error) {
	if next, err := fleet.NextOf(ctx, s.Session, candidate); err != nil || next.Changes {
		return false, err
	}
	neighbours, err := s.Neighbours(ctx)
	at := slices.IndexFunc(neighbours, func(n resource.Neighbour) bool {
		return aws.ToString(n.PhysicalResourceId) == aws.ToString(candidate.ServiceArn)
	})
	if err != nil {
		return false, err
	}
	beside := at >= 0 && neighbours[at].Owner.StackID == s.Owner.StackID
	if at >= 0 && !beside && s.otherPlatform {
		return false, nil // A stack that is updated after this one may bring a task definition for the new platform.
	}
	if moves, err := s.cleanupAgrees(ctx, candidate); err != nil || moves || !beside {
		return moves, err
	}
	template, err := s.StackTemplate(ctx)
	return template[neighbours[at].Owner.LogicalID].Mentions(s.Owner.LogicalID), err
}

// cleanupAgrees reports whether the predecessor's delete would give the service the trial's strategy. It then ends with that
// one, whether its template moves it or not.
func (s *search) cleanupAgrees(ctx context.Context, candidate *service.Service) (bool, error) {
	if s.cleanup == nil {
		return false, nil
	}
	later, err := s.cleanup.MoveOf(ctx, candidate, nil)
	if err != nil || later == nil {
		return false, err
	}
	now, err := s.evacuation.MoveOf(ctx, candidate, nil)
	return now != nil && now.Target.Equal(later.Target), err
}

// examine returns the service's move, or nil if it cannot move, its tasks fail where they are, or it protects them itself.
func (s *search) examine(ctx context.Context, candidate *service.Service) (*move.Move, error) {
	planned, err := s.evacuation.MoveOf(ctx, candidate, nil)
	if err != nil || planned == nil {
		return nil, err
	}
	stopped, err := candidate.SomeTasks(ctx, s.API, types.DesiredStatusStopped)
	if err != nil {
		return nil, err
	}
	// Failures on hosts that have gone, such as those of an earlier bad image, say nothing of the service.
	stopped = those(stopped, func(task types.Task) bool {
		return aws.ToString(task.TaskDefinitionArn) == candidate.Definition() &&
			slices.ContainsFunc(s.hosts, func(h *fleet.Host) bool { return h.ARN == aws.ToString(task.ContainerInstanceArn) })
	})
	if s.fresh.Drain.Crashes(stopped, s.Now()).Count >= tooManyCrashes {
		return nil, nil
	}
	arns, err := runningTasks(ctx, s.API, candidate.Cluster, candidate.Name)
	if err != nil || len(arns) == 0 {
		return nil, err
	}
	protected, _, err := ecstask.Protected(ctx, s.API, s.Cluster, arns[:min(len(arns), ecstask.PerCall)])
	if err != nil || len(protected) > 0 {
		return nil, err
	}
	return planned, nil
}

// take notes the choice. A service that names several providers may be another replacement's choice too.
func (s *search) take(ctx context.Context, chosen *move.Move) (step.Result, error) {
	if chosen.Turn != nil {
		if ours, err := chosen.Turn(ctx); err != nil || !ours {
			return step.Wait("the service %s waits for its turn", chosen.Service.Name), err
		}
	}
	*s.State = TrialState{
		Service: chosen.Service.Name, Old: s.old.provider, From: chosen.Service.Strategy(), To: chosen.Target,
		Began: s.Now(), StableSeconds: int32(s.fresh.Drain.Stable().Seconds()),
	}
	return step.Done, nil
}
