package evacuation

import (
	"cmp"
	"context"

	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
)

// plan returns the move of a service, or why there is none.
func (e *Evacuation) plan(ctx context.Context, s *service.Service, mark *move.Mark) (*move.Move, string, error) {
	move := &move.Move{Run: e.Run, Token: e.Token(), Service: s, Target: s.Strategy(), Mark: cmp.Or(mark, &move.Mark{})}
	if move.Target.Names(e.Provider) {
		var obstacle string
		if move.Target, obstacle = e.target(s); obstacle != "" {
			return nil, obstacle, nil
		}
	}
	if len(s.Strategy()) > 1 {
		move.Turn = func(ctx context.Context) (bool, error) { return e.turn(ctx, s) }
	}
	var err error
	if move.Group, err = e.namedGroup(ctx, s); err != nil || move.Asked() {
		return move, "", err
	}
	obstacle, err := move.Obstacle(ctx)
	return move, obstacle, err
}

// turn keeps the evacuations of two providers that one service names from undoing each other's deployment. The lease
// is left to run out: by then reads show the deployment, and the other waits for it as for anyone's.
func (e *Evacuation) turn(ctx context.Context, s *service.Service) (bool, error) {
	lease, err := ledger.Acquire(ctx, e.API, "service|"+s.Cluster+"|"+s.Name, e.Token())
	return lease != nil, err
}

func (e *Evacuation) target(s *service.Service) (cluster.Strategy, string) {
	const elsewhere = ": delete it or give it another strategy"
	var target cluster.Strategy
	switch mode := e.Settings.Mode(); {
	case s.Tag(tags.Move) == "never":
		return nil, "it is tagged " + tags.Move + "=never: move it yourself, or remove the tag"
	case mode == MoveToDefault:
		target = e.List.Default.With(e.Provider, nil)
		for _, name := range e.Departing {
			target = target.With(name, nil)
		}
		if !target.Places() {
			return nil, "the cluster's default strategy has no other provider with a weight that is not being deleted" + elsewhere
		}
	case mode == MoveToReplacement && e.Replacement != "":
		target = inherit(s.Strategy(), e.Provider, e.Replacement)
	default:
		return nil, "its strategy names the provider" + elsewhere
	}
	if conflict := target.Conflict(e.Managed); conflict != nil {
		return nil, conflict.String() + elsewhere
	}
	return target, ""
}

// inherit gives the provider's weight and base to its replacement, on top of any that the replacement has.
func inherit(strategy cluster.Strategy, provider, replacement string) cluster.Strategy {
	const maxWeight = 1000
	share := *strategy.Share(provider)
	if own := strategy.Share(replacement); own != nil {
		share = cluster.Share{Weight: min(share.Weight+own.Weight, maxWeight), Base: share.Base + own.Base}
	}
	return strategy.With(provider, nil).With(replacement, &share)
}

// namedGroup returns the deployment group that a ServiceCapacityProviderStrategy names for the service, or nil.
func (e *Evacuation) namedGroup(ctx context.Context, s *service.Service) (*move.Group, error) {
	if s.Controller() != "CODE_DEPLOY" {
		return nil, nil
	}
	record, err := resource.StrategyRecord(ctx, e.API, s.Cluster, s.Name)
	if err != nil || !record.Owns() {
		return nil, err
	}
	named, _ := record.Model["CodeDeploy"].(map[string]any)
	application, _ := named["ApplicationName"].(string)
	group, _ := named["DeploymentGroupName"].(string)
	if group == "" {
		return nil, nil
	}
	return &move.Group{ApplicationName: application, DeploymentGroupName: group}, nil
}
