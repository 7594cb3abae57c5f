// Package move takes an ECS service from one capacity provider strategy to another, by ECS or through CodeDeploy.
package move

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
)

// Mark records that a deployment was asked for. Neither UpdateService nor CreateDeployment takes a client token, so it
// is saved before the call, and a replay looks for that deployment instead of starting another.
type Mark struct {
	// By is the start of the operation's token.
	By string `json:"by,omitempty"`
	At int64  `json:"at,omitempty"`
	// Deployment is the deployment's id, once known.
	Deployment string `json:"id,omitempty"`
	// Supersedes is the unfinished deployment of ours that was running then. Should the request be lost, that one must not
	// be taken for someone else's and waited for.
	Supersedes string `json:"supersedes,omitempty"`
	// Stopped says that a later operation has asked CodeDeploy to roll the deployment back.
	Stopped bool `json:"stopped,omitempty"`
}

func (m *Mark) time() time.Time { return time.Unix(m.At, 0) }

// Move takes one service to a strategy with at most one deployment.
type Move struct {
	*step.Run
	// Token names the operation.
	Token   string
	Service *service.Service
	// Target is empty for a return to the service's launch type.
	Target cluster.Strategy
	// Group, when set, is the service's CodeDeploy deployment group.
	Group *Group
	// Mark lives in the caller's memo. One left by an earlier operation makes that deployment ours to supersede.
	Mark *Mark
	// Turn, when set, is asked just before a deployment is started, and may put that off.
	Turn func(context.Context) (bool, error)
	// Batch, when set, is given a deployment by ECS to start.
	Batch *Batch
	// Waits is set to the time that the waits of ECS, or of the CodeDeploy deployment group, add to the move.
	Waits time.Duration
}

func (m *Move) by() string { return m.Token[:min(len(m.Token), 12)] }

// Asked reports whether this operation has asked for the deployment, or may have.
func (m *Move) Asked() bool { return m.Mark.By == m.by() }

// Started reports whether this operation's deployment is known to exist.
func (m *Move) Started() bool { return m.Asked() && m.Mark.Deployment != "" }

// Advance starts the deployment when it is this move's turn, and is done when the target is in force and the service
// has no tasks under another strategy.
func (m *Move) Advance(ctx context.Context) (step.Result, error) {
	if m.Service.Controller() == types.DeploymentControllerTypeCodeDeploy {
		return m.advanceCodeDeploy(ctx)
	}
	s := m.Service
	m.Waits = m.ecsWaits()
	if m.Asked() && m.Mark.Deployment == "" {
		if d := s.Deployment(m.askedFor); d != nil {
			m.Mark.Deployment = aws.ToString(d.Id)
		}
	}
	unseen := m.Now().Sub(m.Mark.time()) < awsapi.LostAfter
	switch ours := s.Deployment(m.marked); {
	case m.Started() && ours != nil && ours.RolloutState == types.DeploymentRolloutStateFailed:
		return step.Done, m.undone(ctx, ours)
	case s.Strategy().Equal(m.Target) && !m.stalled():
		return m.rollout(), nil
	case m.Asked() && unseen && ours == nil:
		return step.Wait("ECS does not show the deployment of the service %s yet", s.Name), nil
	case m.Started():
		// A circuit breaker leaves a steady service behind, so steadiness proves nothing.
		return step.Done, m.undone(ctx, ours)
	case m.behindOthers():
		return step.Wait("the service %s is in the middle of someone else's deployment, %s", s.Name, aws.ToString(s.Primary().Id)), nil
	}
	return m.start(ctx, m.updateService)
}

func (m *Move) marked(d types.Deployment) bool { return aws.ToString(d.Id) == m.Mark.Deployment }

// madeAtMark recognises a deployment whose id was lost with the reply.
func (m *Move) madeAtMark(d types.Deployment) bool {
	return m.Mark.Deployment == "" && aws.ToTime(d.CreatedAt).Sub(m.Mark.time()).Abs() < awsapi.LostAfter
}

func (m *Move) askedFor(d types.Deployment) bool {
	return m.madeAtMark(d) && cluster.StrategyOf(d.CapacityProviderStrategy).Equal(m.Target)
}

// behindOthers reports whether someone else's deployment is under way.
func (m *Move) behindOthers() bool {
	d := m.Service.RollingOut()
	return d != nil && !m.marked(*d) && aws.ToString(d.Id) != m.Mark.Supersedes && (m.Asked() || !m.madeAtMark(*d))
}

// undone saves first, so that the rollback waits until its reads show what ECS has already taken back.
func (m *Move) undone(ctx context.Context, ours *types.Deployment) error {
	if err := m.Save(ctx); err != nil {
		return err
	}
	reason := m.Service.Trouble(m.Mark.time())
	if ours != nil && ours.RolloutState == types.DeploymentRolloutStateFailed {
		reason = aws.ToString(ours.RolloutStateReason) + " " + reason
	}
	if reason == "" {
		reason = "it was rolled back or replaced by another deployment."
	}
	return fault.New(fault.NotStabilized, "the deployment of the service %s to %s did not succeed: %s Check that the "+
		"providers have room for its tasks", m.Service.Name, m.Target, reason)
}

// stalled reports whether a circuit breaker has stopped a move of ours and not rolled it back. The target is then in
// force, but ECS starts no task until the next deployment.
func (m *Move) stalled() bool {
	d := m.Service.Primary()
	return m.Mark.By != "" && d != nil && d.RolloutState == types.DeploymentRolloutStateFailed && (m.marked(*d) || m.oldTasks() > 0)
}

func (m *Move) oldTasks() (count int32) {
	for _, d := range m.Service.Deployments {
		if !cluster.StrategyOf(d.CapacityProviderStrategy).Equal(m.Target) {
			count += d.RunningCount + d.PendingCount
		}
	}
	return count
}

// rollout waits for the deployments that are left once the target is in force.
func (m *Move) rollout() step.Result {
	s, left := m.Service, m.oldTasks()
	if d := s.RollingOut(); left == 0 && (d == nil || !m.marked(*d)) {
		return step.Done
	}
	result := step.Wait("the service %s is moving to %s, with %d of its old tasks left", s.Name, m.Target, left)
	if left == 0 {
		result = step.Wait("the service %s is moving to %s, and its deployment is not complete", s.Name, m.Target)
	}
	if trouble := s.Trouble(m.Since); trouble != "" {
		result.Reason += ": " + trouble
	}
	return result
}

func (m *Move) start(ctx context.Context, deploy func(context.Context) (string, error)) (step.Result, error) {
	if m.Turn != nil {
		if ours, err := m.Turn(ctx); err != nil || !ours {
			return step.Wait("the service %s waits for its turn", m.Service.Name), err
		}
	}
	moving := step.Wait("the service %s is moving to %s", m.Service.Name, m.Target)
	if m.Batch != nil && m.Service.Controller() == types.DeploymentControllerTypeEcs {
		m.Batch.moves = append(m.Batch.moves, m)
		return moving, nil
	}
	earlier := m.remark()
	if err := m.Save(ctx); err != nil {
		*m.Mark = earlier
		return step.Done, err
	}
	id, err := deploy(ctx)
	if m.Mark.Deployment = id; err != nil && !awsapi.MayHaveLanded(err) {
		*m.Mark = earlier
	}
	return moving, err
}

// remark marks a deployment that is about to be asked for, and returns the mark that it replaces.
func (m *Move) remark() (earlier Mark) {
	earlier, *m.Mark = *m.Mark, Mark{By: m.by(), At: m.Now().Unix()}
	if d := m.Service.RollingOut(); d != nil {
		m.Mark.Supersedes = aws.ToString(d.Id)
	}
	return earlier
}

func (m *Move) updateService(ctx context.Context) (string, error) { return m.deployWith(ctx, m.API) }

// deployWith changes the strategy, which ECS accepts only together with a forced deployment (aws/aws-cdk#36563).
func (m *Move) deployWith(ctx context.Context, api *awsapi.Clients) (string, error) {
	out, err := api.ECS().UpdateService(ctx, &ecs.UpdateServiceInput{
		Cluster: &m.Service.Cluster, Service: &m.Service.Name, CapacityProviderStrategy: m.Target.Items(), ForceNewDeployment: true,
	})
	if err != nil || out.Service == nil {
		return "", err
	}
	if primary := (&service.Service{Service: *out.Service}).Primary(); primary != nil {
		return aws.ToString(primary.Id), nil
	}
	return "", nil
}

func (m *Move) staysOnFargate() bool {
	return m.Service.OnFargate() && (len(m.Target) == 0 || cluster.IsFargate(m.Target[0].CapacityProvider))
}

// ecsWaits allows for the service's waits twice where the move comes after someone else's deployment.
func (m *Move) ecsWaits() time.Duration {
	waits := m.Service.Waits()
	switch {
	case m.Asked():
		return waits + min(waits, max(m.Mark.time().Sub(m.Since), 0))
	case m.behindOthers():
		return 2 * waits
	}
	return waits + min(waits, m.Elapsed())
}
