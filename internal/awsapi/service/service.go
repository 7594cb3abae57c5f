// Package service finds ECS services and their tasks.
package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// Service is a service that is active or still draining.
type Service struct {
	types.Service
	Cluster, Name string
}

// Find returns the service, or nil if it has been deleted or never was.
func Find(ctx context.Context, api *awsapi.Clients, clusterName, name string) (*Service, error) {
	found, err := Describe(ctx, api, clusterName, []string{name})
	if err != nil || len(found) == 0 || !found[0].Active() {
		return nil, err
	}
	return found[0], nil
}

// Describe returns those of the named services that are not INACTIVE, in order of name.
func Describe(ctx context.Context, api *awsapi.Clients, clusterName string, names []string) ([]*Service, error) {
	var found []*Service
	for batch := range slices.Chunk(names, 10) {
		out, err := api.ECS().DescribeServices(ctx, &ecs.DescribeServicesInput{
			Cluster: &clusterName, Services: batch, Include: []types.ServiceField{types.ServiceFieldTags},
		})
		if err != nil {
			return nil, awsapi.Tolerate(err, fault.NotFound)
		}
		for _, s := range out.Services {
			if aws.ToString(s.Status) != "INACTIVE" {
				found = append(found, &Service{s, clusterName, aws.ToString(s.ServiceName)})
			}
		}
	}
	slices.SortFunc(found, func(a, b *Service) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}

// Daemons returns the names of the cluster's DAEMON services.
func Daemons(ctx context.Context, api *awsapi.Clients, clusterName string) ([]string, error) {
	var names []string
	pages := ecs.NewListServicesPaginator(api.ECS(), &ecs.ListServicesInput{
		Cluster: &clusterName, SchedulingStrategy: types.SchedulingStrategyDaemon, MaxResults: aws.Int32(100),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awsapi.Tolerate(err, fault.NotFound)
		}
		for _, arn := range page.ServiceArns {
			names = append(names, awsapi.Name(arn))
		}
	}
	slices.Sort(names)
	return names, nil
}

// Active reports whether the service has not been deleted.
func (s *Service) Active() bool { return aws.ToString(s.Status) == "ACTIVE" }

// Controller returns who deploys the service.
func (s *Service) Controller() types.DeploymentControllerType {
	if s.DeploymentController == nil {
		return types.DeploymentControllerTypeEcs
	}
	return s.DeploymentController.Type
}

// Strategy returns the strategy in force. It is empty for a service on a launch type.
func (s *Service) Strategy() cluster.Strategy {
	if set := s.PrimarySet(); set != nil {
		return cluster.StrategyOf(set.CapacityProviderStrategy)
	}
	return cluster.StrategyOf(s.CapacityProviderStrategy)
}

// Providers returns the providers that the service names, or any deployment or task set that it still has.
func (s *Service) Providers() []string {
	names := s.Strategy().Providers()
	for _, d := range s.Deployments {
		names = append(names, cluster.StrategyOf(d.CapacityProviderStrategy).Providers()...)
	}
	for _, t := range s.TaskSets {
		names = append(names, cluster.StrategyOf(t.CapacityProviderStrategy).Providers()...)
	}
	return names
}

// Uses reports whether the provider is among them.
func (s *Service) Uses(provider string) bool { return slices.Contains(s.Providers(), provider) }

// Stays reports whether the service will go on using the provider unless something is done. Under an EXTERNAL
// controller nothing retires a task set but its owner.
func (s *Service) Stays(provider string) bool {
	return s.Strategy().Names(provider) || s.Controller() == types.DeploymentControllerTypeExternal &&
		slices.ContainsFunc(s.TaskSets, func(t types.TaskSet) bool {
			return aws.ToString(t.Status) != "DRAINING" && cluster.StrategyOf(t.CapacityProviderStrategy).Names(provider)
		})
}

// OnFargate reports whether the service's tasks run on Fargate.
func (s *Service) OnFargate() bool {
	if strategy := s.Strategy(); len(strategy) > 0 {
		return cluster.IsFargate(strategy[0].CapacityProvider)
	}
	return s.LaunchType == types.LaunchTypeFargate
}

// Tag returns the value of a tag, or "".
func (s *Service) Tag(key string) string {
	for _, tag := range s.Tags {
		if aws.ToString(tag.Key) == key {
			return aws.ToString(tag.Value)
		}
	}
	return ""
}

// Definition returns the task definition from which the service starts tasks, or "".
func (s *Service) Definition() string {
	if set := s.PrimarySet(); set != nil {
		return aws.ToString(set.TaskDefinition)
	}
	return aws.ToString(s.TaskDefinition)
}

// LastDeployed returns when the service's present deployment or task set began.
func (s *Service) LastDeployed() *time.Time {
	if set := s.PrimarySet(); set != nil {
		return set.CreatedAt
	}
	return cmp.Or(s.Primary(), &types.Deployment{}).CreatedAt
}

// Deploying reports whether the service has more than one deployment or task set.
func (s *Service) Deploying() bool { return len(s.Deployments)+len(s.TaskSets) > 1 }

// Primary returns the service's PRIMARY deployment, or nil.
func (s *Service) Primary() *types.Deployment {
	return s.Deployment(func(d types.Deployment) bool { return aws.ToString(d.Status) == "PRIMARY" })
}

// RollingOut returns the deployment whose rollout is in progress, or nil.
func (s *Service) RollingOut() *types.Deployment {
	if d := s.Primary(); d != nil && d.RolloutState == types.DeploymentRolloutStateInProgress {
		return d
	}
	return nil
}

// Deployment returns the first deployment that matches, or nil.
func (s *Service) Deployment(match func(types.Deployment) bool) *types.Deployment {
	if at := slices.IndexFunc(s.Deployments, match); at >= 0 {
		return &s.Deployments[at]
	}
	return nil
}

// PrimarySet returns the service's PRIMARY task set, or nil.
func (s *Service) PrimarySet() *types.TaskSet {
	if at := slices.IndexFunc(s.TaskSets, func(t types.TaskSet) bool { return aws.ToString(t.Status) == "PRIMARY" }); at >= 0 {
		return &s.TaskSets[at]
	}
	return nil
}
