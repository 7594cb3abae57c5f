package move

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/deployment"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/step"
)

// unmovable is an obstacle, as an error.
type unmovable string

func (u unmovable) Error() string { return string(u) }

var unfinished = []types.DeploymentStatus{
	types.DeploymentStatusCreated, types.DeploymentStatusQueued, types.DeploymentStatusInProgress,
	types.DeploymentStatusBaking, types.DeploymentStatusReady,
}

func (m *Move) codeDeployObstacle(ctx context.Context) (string, error) {
	err := m.findGroup(ctx)
	if err == nil {
		_, err = m.appSpec(ctx)
	}
	if obstacle, ok := errors.AsType[unmovable](err); ok {
		return string(obstacle), nil
	}
	return "", err
}

// UnderWay reports whether the mark stands for an unfinished CodeDeploy deployment. The service shows no sign of one
// until CodeDeploy has made the replacement task set.
func (m *Move) UnderWay(ctx context.Context) (bool, error) {
	if m.Mark.By == "" || m.Service.Controller() != ecstypes.DeploymentControllerTypeCodeDeploy {
		return false, nil
	}
	err := m.findGroup(ctx)
	if _, noGroup := errors.AsType[unmovable](err); noGroup {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	running, err := m.deployments(ctx, &codedeploy.ListDeploymentsInput{IncludeOnlyStatuses: unfinished})
	return slices.ContainsFunc(running, m.signed), err
}

func (m *Move) signed(d *types.DeploymentInfo) bool {
	return aws.ToString(d.DeploymentId) == m.Mark.Deployment || strings.HasPrefix(aws.ToString(d.Description), m.signature())
}

func (m *Move) advanceCodeDeploy(ctx context.Context) (step.Result, error) {
	s := m.Service
	if !m.Asked() && s.Strategy().Equal(m.Target) && len(s.TaskSets) <= 1 {
		if underWay, err := m.UnderWay(ctx); err != nil || !underWay {
			return step.Done, err
		}
	}
	result, err := m.deployThroughGroup(ctx)
	if obstacle, ok := errors.AsType[unmovable](err); ok {
		return step.Done, fault.Invalid("the service %s cannot be moved: %s", s.Name, obstacle)
	}
	return result, err
}

func (m *Move) deployThroughGroup(ctx context.Context) (step.Result, error) {
	if err := m.findGroup(ctx); err != nil {
		return step.Done, err
	}
	if m.Asked() && m.Mark.Deployment == "" {
		if err := m.findLost(ctx); err != nil {
			return step.Done, err
		}
	}
	if m.Started() {
		return m.follow(ctx)
	}
	if m.Asked() && m.Now().Sub(m.Mark.time()) < awsapi.LostAfter {
		return step.Wait("CodeDeploy does not show the deployment of the service %s yet", m.Service.Name), nil
	}
	running, err := m.deployments(ctx, &codedeploy.ListDeploymentsInput{IncludeOnlyStatuses: unfinished})
	switch {
	case err != nil:
		return step.Done, err
	case len(running) > 0:
		return m.makeWay(ctx, running[0])
	case m.Service.Strategy().Equal(m.Target):
		return step.Done, nil
	}
	return m.start(ctx, m.createDeployment)
}

func (m *Move) deployments(ctx context.Context, in *codedeploy.ListDeploymentsInput) ([]*types.DeploymentInfo, error) {
	in.ApplicationName, in.DeploymentGroupName = &m.Group.ApplicationName, &m.Group.DeploymentGroupName
	return deployment.List(ctx, m.API, in)
}

// signature starts the description of the deployment that the mark stands for.
func (m *Move) signature() string { return "ecs-capacity " + m.Mark.By + ": " }

// purpose ends that description.
func (m *Move) purpose() string { return "move to " + m.Target.String() }

func (m *Move) findLost(ctx context.Context) error {
	recent, err := m.deployments(ctx, &codedeploy.ListDeploymentsInput{
		CreateTimeRange: &types.TimeRange{Start: aws.Time(m.Mark.time().Add(-awsapi.LostAfter))},
	})
	for _, d := range recent {
		if strings.HasPrefix(aws.ToString(d.Description), m.signature()) {
			m.Mark.Deployment = aws.ToString(d.DeploymentId)
		}
	}
	return err
}

// makeWay waits for someone else's deployment. One from an earlier operation of ours is taken over if it has the same
// target, and rolled back otherwise.
func (m *Move) makeWay(ctx context.Context, running *types.DeploymentInfo) (step.Result, error) {
	id, description := aws.ToString(running.DeploymentId), aws.ToString(running.Description)
	stopping := step.Wait("rolling back the earlier deployment %s of the service %s", id, m.Service.Name)
	switch {
	case !m.signed(running):
		return step.Wait("the service %s is in the middle of someone else's deployment, %s", m.Service.Name, id), nil
	case m.Mark.Stopped:
		return stopping, nil
	case strings.HasSuffix(description, ": "+m.purpose()):
		m.Mark.By, m.Mark.Deployment = m.by(), id
		return m.follow(ctx)
	}
	_, err := m.API.CodeDeploy().StopDeployment(ctx, &codedeploy.StopDeploymentInput{DeploymentId: &id, AutoRollbackEnabled: aws.Bool(true)})
	if awsapi.Is(err, "DeploymentAlreadyCompletedException") {
		err = nil
	}
	m.Mark.Stopped = err == nil
	return stopping, err
}

func (m *Move) createDeployment(ctx context.Context) (string, error) {
	content, err := m.appSpec(ctx)
	if err != nil {
		return "", err
	}
	out, err := m.API.CodeDeploy().CreateDeployment(ctx, &codedeploy.CreateDeploymentInput{
		ApplicationName: &m.Group.ApplicationName, DeploymentGroupName: &m.Group.DeploymentGroupName,
		Description: aws.String(m.signature() + m.purpose()),
		Revision: &types.RevisionLocation{
			RevisionType: types.RevisionLocationTypeAppSpecContent, AppSpecContent: &types.AppSpecContent{Content: &content},
		},
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.DeploymentId), nil
}

func (m *Move) follow(ctx context.Context) (step.Result, error) {
	subject := fmt.Sprintf("the CodeDeploy deployment %s of the service %s", m.Mark.Deployment, m.Service.Name)
	d, err := deployment.Find(ctx, m.API, m.Mark.Deployment)
	switch {
	case err != nil || d == nil:
		return step.Wait("%s does not show yet", subject), err
	case d.Status == types.DeploymentStatusFailed || d.Status == types.DeploymentStatusStopped:
		reason := m.Service.Trouble(m.Mark.time())
		if d.ErrorInformation != nil {
			reason = aws.ToString(d.ErrorInformation.Message) + " " + reason
		}
		return step.Done, fault.New(fault.NotStabilized, "%s ended as %s: %s The service stays where it was", subject, d.Status, reason)
	case d.Status == types.DeploymentStatusReady:
		return step.Wait("%s waits for someone to reroute traffic (ContinueDeployment)", subject), nil
	case d.Status != types.DeploymentStatusSucceeded:
		return step.Wait("%s is %s", subject, d.Status), nil
	case !m.Service.Strategy().Equal(m.Target):
		return step.Wait("%s has succeeded, but the service is on %s", subject, m.Service.Strategy()), nil
	}
	return step.Done, nil
}
