package native

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// serviceLimit is how long CloudFormation waits for a service to become stable (assumed).
const serviceLimit = 3 * time.Hour

// launchTypeChanged leaves out a move between a launch type and a strategy, which happens in place.
func launchTypeChanged(before, after map[string]any) bool {
	from, _ := before["LaunchType"].(string)
	to, _ := after["LaunchType"].(string)
	return from != "" && to != "" && from != to
}

func (s *session) cluster() *string {
	if s.text("Cluster") == "" {
		return nil
	}
	return aws.String(s.text("Cluster"))
}

func findService(s *session) (types.Service, error) {
	out, err := do[ecs.DescribeServicesOutput](s, &ecs.DescribeServicesInput{Cluster: s.cluster(), Services: []string{s.ID}})
	if err != nil {
		return types.Service{}, absentIf(err, "ClusterNotFoundException")
	}
	if len(out.Services) == 0 || aws.ToString(out.Services[0].Status) == "INACTIVE" {
		return types.Service{}, fmt.Errorf("service %s: %w", lastPart(s.ID), ErrNotFound)
	}
	return out.Services[0], nil
}

func (s *session) adopt(service *types.Service) {
	s.ID = aws.ToString(service.ServiceArn)
	s.Attributes = map[string]any{"Name": aws.ToString(service.ServiceName), "ServiceArn": s.ID}
}

func createService(s *session) error {
	properties := renamed(without(s.Properties, "ForceNewDeployment"), "PlacementStrategies", "PlacementStrategy")
	properties["ServiceName"] = s.name("ServiceName")
	if properties["DesiredCount"] == nil && s.text("SchedulingStrategy") != "DAEMON" {
		properties["DesiredCount"] = "1"
	}
	out, err := call[ecs.CreateServiceOutput, ecs.CreateServiceInput](s, properties)
	if err != nil {
		return err
	}
	s.adopt(out.Service)
	return settleService(s, primary(*out.Service))
}

// updateService sends what has changed, and a declared DesiredCount always, which undoes any scaling. A new strategy
// is forced, so it fails under the CODE_DEPLOY controller (aws/aws-cdk#36563).
func updateService(s *session) error {
	if err := retag(s, s.ID); err != nil {
		return err
	}
	properties := map[string]any{"Cluster": s.Properties["Cluster"], "Service": s.ID, "DesiredCount": s.Properties["DesiredCount"]}
	for name, value := range without(s.Properties, "ForceNewDeployment") {
		if s.changed(name) {
			properties[name] = value
		}
	}
	for _, name := range []string{"CapacityProviderStrategy", "PlacementStrategies", "PlacementConstraints"} {
		if s.changed(name) && properties[name] == nil {
			properties[name] = []any{}
		}
	}
	forced := s.changed("ForceNewDeployment") && at(s.Properties, "ForceNewDeployment.EnableForceNewDeployment") == "true"
	if forced || s.changed("CapacityProviderStrategy") {
		properties["ForceNewDeployment"] = "true"
	}
	out, err := call[ecs.UpdateServiceOutput, ecs.UpdateServiceInput](s, renamed(properties, "PlacementStrategies", "PlacementStrategy"))
	if err != nil {
		return err
	}
	return settleService(s, primary(*out.Service))
}

func primary(service types.Service) types.Deployment {
	i := slices.IndexFunc(service.Deployments, func(d types.Deployment) bool { return aws.ToString(d.Status) == "PRIMARY" })
	if i < 0 {
		return types.Deployment{}
	}
	return service.Deployments[i]
}

// settleService waits until one deployment is left and runs all its tasks. A later deployment may take over from ours.
func settleService(s *session, ours types.Deployment) error {
	return s.until(serviceLimit, func() error {
		service, err := findService(s)
		now := primary(service)
		switch {
		case err != nil:
			return err
		case service.DeploymentController != nil && service.DeploymentController.Type == types.DeploymentControllerTypeExternal:
			return nil
		case now.RolloutState == types.DeploymentRolloutStateFailed, aws.ToTime(now.CreatedAt).Before(aws.ToTime(ours.CreatedAt)):
			return errors.New("ECS Deployment Circuit Breaker was triggered")
		case len(service.Deployments) > 1, now.RolloutState == types.DeploymentRolloutStateInProgress,
			service.RunningCount < service.DesiredCount:
			return pending("service %s runs %d of %d tasks", lastPart(s.ID), service.RunningCount, service.DesiredCount)
		}
		return nil
	})
}

func deleteService(s *session) error {
	service, err := findService(s)
	if err == nil && aws.ToString(service.Status) == "ACTIVE" {
		_, err = do[ecs.DeleteServiceOutput](s, &ecs.DeleteServiceInput{Cluster: s.cluster(), Service: aws.String(s.ID), Force: aws.Bool(true)})
	}
	if err != nil {
		return err
	}
	return s.untilGone(serviceLimit, readService)
}

func readService(s *session) (map[string]any, error) {
	service, err := findService(s)
	if err != nil {
		return nil, err
	}
	s.adopt(&service)
	return map[string]any{
		"LaunchType": string(service.LaunchType), "CapacityProviderStrategy": strategyModel(service.CapacityProviderStrategy),
	}, nil
}

func registerTaskDefinition(s *session) error {
	out, err := call[ecs.RegisterTaskDefinitionOutput, ecs.RegisterTaskDefinitionInput](s, with(s.Properties, "Family", s.name("Family")))
	if err != nil {
		return err
	}
	s.ID = aws.ToString(out.TaskDefinition.TaskDefinitionArn)
	s.Attributes = map[string]any{"TaskDefinitionArn": s.ID}
	return nil
}

func deregisterTaskDefinition(s *session) error {
	_, err := do[ecs.DeregisterTaskDefinitionOutput](s, &ecs.DeregisterTaskDefinitionInput{TaskDefinition: aws.String(s.ID)})
	return err
}
