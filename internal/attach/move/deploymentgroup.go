package move

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/deployment"
)

// Group names a CodeDeploy deployment group.
type Group struct {
	ApplicationName     string
	DeploymentGroupName string
}

// lastDeployment returns the deployment that made the service's primary task set, or nil if CodeDeploy did not make it.
func (m *Move) lastDeployment(ctx context.Context) (*types.DeploymentInfo, error) {
	set := m.Service.PrimarySet()
	if set == nil || !strings.HasPrefix(aws.ToString(set.ExternalId), "d-") {
		return nil, nil
	}
	return deployment.Find(ctx, m.API, *set.ExternalId)
}

// findGroup sets Group and Waits. CodeDeploy has no look-up from a service to its group, but a task set that it made
// carries the deployment's id (ECS API Reference, TaskSet).
func (m *Move) findGroup(ctx context.Context) error {
	if m.Group == nil {
		last, err := m.lastDeployment(ctx)
		if err != nil {
			return err
		}
		if last == nil {
			return unmovable("CodeDeploy has not deployed it yet, so its deployment group cannot be found: deploy it once, or " +
				"give ApplicationName and DeploymentGroupName in the CodeDeploy property of a ServiceCapacityProviderStrategy for it")
		}
		m.Group = &Group{aws.ToString(last.ApplicationName), aws.ToString(last.DeploymentGroupName)}
	}
	name := m.Group.ApplicationName + "/" + m.Group.DeploymentGroupName
	found, err := deployment.FindGroup(ctx, m.API, m.Group.ApplicationName, m.Group.DeploymentGroupName)
	if err != nil {
		return err
	}
	if found == nil {
		return unmovable("its CodeDeploy deployment group " + name + " does not exist: create it, or correct the CodeDeploy property")
	}
	m.Waits = waits(found.BlueGreenDeploymentConfiguration)
	for _, s := range found.EcsServices {
		if awsapi.Name(aws.ToString(s.ClusterName)) == m.Service.Cluster && awsapi.Name(aws.ToString(s.ServiceName)) == m.Service.Name {
			return nil
		}
	}
	return unmovable("the CodeDeploy deployment group " + name + " deploys another service: correct the CodeDeploy property")
}

func waits(configuration *types.BlueGreenDeploymentConfiguration) time.Duration {
	var minutes int32
	if configuration != nil && configuration.DeploymentReadyOption != nil {
		minutes += configuration.DeploymentReadyOption.WaitTimeInMinutes
	}
	if configuration != nil && configuration.TerminateBlueInstancesOnDeploymentSuccess != nil {
		minutes += configuration.TerminateBlueInstancesOnDeploymentSuccess.TerminationWaitTimeInMinutes
	}
	return time.Duration(minutes) * time.Minute
}
