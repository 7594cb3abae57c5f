package canary

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	// stopShowsWithin is how long ECS gets to roll a deployment back, before another deployment does that.
	stopShowsWithin = 2 * time.Minute
	// takeBackTime bounds the wait for the service to be back.
	takeBackTime = 10 * time.Minute
)

// TakeBack returns the service to the old provider after a create that has failed or is being rolled back, and lifts the
// protection. It fails no rollback: the new provider's evacuation comes after it, and deals with what is left.
func (t Trial) TakeBack(ctx context.Context) (step.Result, error) {
	if t.State.Service == "" || t.Action == resource.Update {
		return step.Done, nil
	}
	result, err := t.sendBack(ctx)
	if t.goesOn(ctx, result, err, takeBackTime) {
		return result, err
	}
	if result, err = t.Unprotect(ctx); t.goesOn(ctx, result, err, 2*takeBackTime) {
		return result, err
	}
	*t.State = TrialState{}
	return step.Done, nil
}

// goesOn reports whether a part of TakeBack is unfinished, and worth another invocation.
func (t Trial) goesOn(ctx context.Context, result step.Result, err error, limit time.Duration) bool {
	if err == nil {
		return result.Waiting() && t.Elapsed() < limit
	}
	failure := awsapi.Explain(err)
	if failure.Code.Transient() && t.Elapsed() < limit {
		return true
	}
	t.Note(ctx, "the service %s, which was the canary of %s, could not be put back as it was: %.600s", t.State.Service, t.Provider, failure.Message)
	return false
}

func (t Trial) sendBack(ctx context.Context) (step.Result, error) {
	if t.State.Out.By == "" {
		return step.Done, nil
	}
	if t.Action == resource.Delete {
		if back, err := t.RollingBack(ctx); err != nil || !back {
			return step.Done, err
		}
	}
	s, err := service.Find(ctx, t.API, t.Cluster, t.State.Service)
	if err != nil || s == nil {
		return step.Done, err
	}
	if !s.Strategy().Names(t.Provider) {
		return t.awaitBack(s), nil
	}
	if result, err := t.rollBack(ctx, s); err != nil || result.Waiting() {
		return result, err
	}
	return t.deployBack(ctx, s)
}

// awaitBack keeps the old tasks protected for as long as ECS could stop them in favour of new ones that seem healthy. It also
// waits until no read can show the evacuation a service to move once more.
func (t Trial) awaitBack(s *service.Service) step.Result {
	if settled := t.Now().Add(-awsapi.Settle - time.Second); t.State.Stopped.After(settled) || time.Unix(t.State.Back.At, 0).After(settled) {
		return t.returning()
	}
	if t.State.Protected.IsZero() || !slices.ContainsFunc(s.Deployments, func(d types.Deployment) bool {
		return cluster.StrategyOf(d.CapacityProviderStrategy).Names(t.Provider) && d.RunningCount+d.PendingCount > 0
	}) {
		return step.Done
	}
	return t.returning()
}

func (t Trial) returning() step.Result {
	return step.Wait("the service %s is going back to %s", t.State.Service, t.State.Old)
}

// rollBack has ECS revive the deployment whose tasks still run, which takes no room and replaces none of them (ECS API
// Reference, StopServiceDeployment). It is done when that is not to be had.
func (t Trial) rollBack(ctx context.Context, s *service.Service) (step.Result, error) {
	if stopped := t.State.Stopped; !stopped.IsZero() {
		if t.Now().Sub(stopped) < stopShowsWithin {
			return t.returning(), nil
		}
		return step.Done, nil
	}
	current := s.RollingOut()
	if current == nil || s.CurrentServiceDeployment == nil || !t.isOurs(*current) {
		return step.Done, nil
	}
	_, err := t.API.ECS().StopServiceDeployment(ctx, &ecs.StopServiceDeploymentInput{
		ServiceDeploymentArn: s.CurrentServiceDeployment, StopType: types.StopServiceDeploymentStopTypeRollback,
	})
	if err != nil && awsapi.Explain(err).Code.Transient() {
		return step.Done, err
	}
	// A refusal may mean that the deployment has just ended, or that an earlier request is at work.
	t.State.Stopped = t.Now()
	return t.returning(), nil
}

// isOurs also recognises the trial's deployment if its id was lost with the reply.
func (t Trial) isOurs(d types.Deployment) bool {
	out := t.State.Out
	return aws.ToString(d.Id) == out.Deployment || out.Deployment == "" &&
		aws.ToTime(d.CreatedAt).Sub(time.Unix(out.At, 0)).Abs() < awsapi.LostAfter && cluster.StrategyOf(d.CapacityProviderStrategy).Equal(t.State.To)
}

func (t Trial) deployBack(ctx context.Context, s *service.Service) (step.Result, error) {
	if t.State.Back.By == "" {
		// As the mark of another operation, it makes the trial's deployment this move's to supersede.
		t.State.Back = move.Mark{By: "trial", At: t.State.Out.At, Deployment: t.State.Out.Deployment}
	}
	reverse, err := t.Between(ctx, t.Provider, t.State.Old, nil)
	if err != nil || reverse == nil {
		return step.Done, err
	}
	back, err := reverse.MoveOf(ctx, s, &t.State.Back)
	if err != nil || back == nil {
		return step.Done, err
	}
	if s.Strategy().Equal(t.State.To) {
		back.Target = t.State.From
	}
	return back.Advance(ctx)
}
