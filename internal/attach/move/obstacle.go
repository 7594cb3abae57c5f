package move

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/taskdef"
)

// Obstacle says why the service cannot be moved, with the way out, or returns "". It writes nothing.
func (m *Move) Obstacle(ctx context.Context) (string, error) {
	s := m.Service
	switch {
	case s.SchedulingStrategy == types.SchedulingStrategyDaemon:
		return "it is a DAEMON service, which runs on every host and cannot have a strategy", nil
	case s.Controller() == types.DeploymentControllerTypeExternal:
		return "it has an EXTERNAL deployment controller, so its task sets hold the strategy: make a new task set with that controller", nil
	case slices.ContainsFunc(s.LoadBalancers, func(lb types.LoadBalancer) bool { return lb.TargetGroupArn == nil && lb.LoadBalancerName != nil }):
		return "it is behind a Classic Load Balancer, which rules out a strategy: move it to a target group", nil
	}
	if obstacle, err := m.incompatibility(ctx); obstacle != "" || err != nil {
		return obstacle, err
	}
	if s.Controller() == types.DeploymentControllerTypeCodeDeploy && !s.Strategy().Equal(m.Target) {
		return m.codeDeployObstacle(ctx)
	}
	return "", nil
}

// incompatibility is about a move between Fargate and hosts.
func (m *Move) incompatibility(ctx context.Context) (string, error) {
	s := m.Service
	if len(m.Target) == 0 || s.OnFargate() == cluster.IsFargate(m.Target[0].CapacityProvider) {
		return "", nil
	}
	definition, network := s.TaskDefinition, s.NetworkConfiguration
	if set := s.PrimarySet(); set != nil {
		definition, network = set.TaskDefinition, cmp.Or(set.NetworkConfiguration, network)
	}
	found, err := taskdef.Require(ctx, m.API, aws.ToString(definition))
	if err != nil {
		return "", err
	}
	return unfit(found, network, !s.OnFargate()), nil
}

// unfit says why tasks cannot run on Fargate, or else on hosts, or returns "".
func unfit(definition *types.TaskDefinition, network *types.NetworkConfiguration, forFargate bool) string {
	kinds := slices.Concat(definition.Compatibilities, definition.RequiresCompatibilities)
	switch {
	case forFargate && !slices.Contains(kinds, types.CompatibilityFargate):
		return "its task definition cannot run on Fargate: deploy one that can, or choose another provider"
	case forFargate:
	case !slices.Contains(kinds, types.CompatibilityEc2) && !slices.Contains(kinds, types.CompatibilityManagedInstances):
		return "its task definition cannot run on EC2: deploy one that can, or choose another provider"
	case network != nil && network.AwsvpcConfiguration != nil && network.AwsvpcConfiguration.AssignPublicIp == types.AssignPublicIpEnabled:
		// aws/aws-cdk#13348
		return "it has AssignPublicIp ENABLED, which only Fargate supports: give its subnets another way out, and set it to DISABLED first"
	}
	return ""
}
