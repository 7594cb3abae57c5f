package compute

import (
	"cmp"
	"reflect"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// updateService has no client token: every forced call deploys again. A change
// of placement alone starts no deployment (ECS API Reference, UpdateService).
func (w *World) updateService(c *cloud.Call, in *ecs.UpdateServiceInput) (*ecs.UpdateServiceOutput, error) {
	s, err := w.activeService(in.Cluster, in.Service)
	if err != nil {
		return nil, err
	}
	next, settingsErr := s.updatedSettings(in)
	if err := cmp.Or(s.checkForce(in), settingsErr); err != nil {
		return nil, err
	}
	if next.serviceRevision, err = s.updatedRevision(in); err != nil {
		return nil, err
	}
	deploys := in.ForceNewDeployment || !next.sameAs(s.cur.serviceRevision)
	if err := cmp.Or(s.check(&next), s.checkDeployable(deploys)); err != nil {
		return nil, err
	}
	s.reserveDesired(next.desired)
	*s.edit(w) = next
	if deploys {
		w.stats.Deployments++
		s.deploy(next.serviceRevision)
	} else if s.controller == ecstypes.DeploymentControllerTypeEcs {
		s.cur.deployments[0].setDesired(next.desired)
	}
	s.cluster.wake()
	return &ecs.UpdateServiceOutput{Service: s.describe(c, w.present(), false)}, nil
}

// checkForce refuses a new strategy without force (aws/aws-cdk#36563), and force
// under another controller (aws/containers-roadmap#631). That an equal strategy needs none is assumed.
func (s *service) checkForce(in *ecs.UpdateServiceInput) error {
	changes := in.CapacityProviderStrategy != nil && (strategy(in.CapacityProviderStrategy).String() != s.cur.strategy.String() ||
		len(in.CapacityProviderStrategy) > 0 && s.cluster.w.gw.Quirk(QuirkEqualStrategyNeedsForce))
	switch {
	case changes && !in.ForceNewDeployment:
		return invalidParameter("When switching from launch type to capacity provider strategy on an existing service, or making a " +
			"change to a capacity provider strategy on a service that is already using one, you must force a new deployment.")
	case in.ForceNewDeployment && s.controller == ecstypes.DeploymentControllerTypeCodeDeploy:
		return invalidParameter("Cannot force a new deployment on services with a CODE_DEPLOY deployment controller. " +
			"Use AWS CodeDeploy to trigger a new deployment.")
	case in.DeploymentController != nil && in.DeploymentController.Type != s.controller:
		return cloud.NotModelled("a change of a service's deployment controller")
	}
	return nil
}

func (s *service) checkDeployable(deploys bool) error {
	switch {
	case !deploys:
	case s.controller == ecstypes.DeploymentControllerTypeCodeDeploy:
		return invalidParameter("Unable to update task definition on services with a CODE_DEPLOY deployment controller. " +
			"Use AWS CodeDeploy to trigger a new deployment.")
	case s.controller == ecstypes.DeploymentControllerTypeExternal:
		return invalidParameter("Unable to start a deployment on services with an EXTERNAL deployment controller. Create a task set instead.")
	case len(s.cur.deployments) >= liveDeployments:
		return invalidParameter("%d active deployments exist, unable to create new deployment.", liveDeployments)
	}
	return nil
}

// updatedSettings keeps what the request leaves out. An empty list clears.
func (s *service) updatedSettings(in *ecs.UpdateServiceInput) (serviceState, error) {
	next := s.cur
	if in.DesiredCount != nil {
		if s.daemon {
			return next, invalidParameter("The daemon scheduling strategy does not support a desired count for services. Remove the desired count value and try again")
		}
		next.desired = int(*in.DesiredCount)
	}
	next.configuration = mergeConfiguration(next.configuration, in.DeploymentConfiguration)
	next.rebalancing = cmp.Or(in.AvailabilityZoneRebalancing, next.rebalancing)
	old := next.options
	next.options = serviceOptions{
		cmp.Or(in.HealthCheckGracePeriodSeconds, old.gracePeriod),
		valueOr(in.EnableECSManagedTags, old.managedTags), valueOr(in.EnableExecuteCommand, old.executeCommand),
		cmp.Or(in.PropagateTags, old.propagateTags), listOr(in.ServiceRegistries, old.registries),
	}
	var err error
	if in.PlacementStrategy != nil || in.PlacementConstraints != nil {
		next.rules, err = parsePlacement(listOr(in.PlacementStrategy, next.rules.strategies), listOr(in.PlacementConstraints, next.rules.constraints))
	}
	return next, err
}

func (s *service) updatedRevision(in *ecs.UpdateServiceInput) (serviceRevision, error) {
	w, rev := s.cluster.w, s.cur.serviceRevision
	rev.network = cmp.Or(in.NetworkConfiguration, rev.network)
	rev.platformVersion = cmp.Or(in.PlatformVersion, rev.platformVersion)
	rev.loadBalancers = listOr(in.LoadBalancers, rev.loadBalancers)
	var err error
	if in.TaskDefinition != nil && (rev.definition == nil || *in.TaskDefinition != rev.definition.arn) {
		if rev.definition, err = w.activeDefinition(in.TaskDefinition); err != nil {
			return rev, err
		}
	}
	if len(in.CapacityProviderStrategy) > 0 {
		rev.capacity = capacity{strategy: in.CapacityProviderStrategy}
	} else if in.CapacityProviderStrategy != nil && len(rev.strategy) > 0 {
		if rev.capacity, err = s.fallback(); err != nil {
			return rev, err
		}
	}
	if rev.definition == nil || rev.sameAs(s.cur.serviceRevision) {
		return rev, nil
	}
	if rev, err = s.resolve(rev); err != nil {
		return rev, err
	}
	// The ECS API Reference allows this move; the Developer Guide, "Amazon ECS capacity providers for EC2 workloads", does not.
	if w.gw.Quirk(QuirkFargateCannotLeave) && s.cluster.launchTypeOf(s.cur.capacity) == ecstypes.LaunchTypeFargate &&
		s.cluster.launchTypeOf(rev.capacity) == ecstypes.LaunchTypeEc2 {
		return rev, invalidParameter("A service that uses Fargate cannot be updated to use an Auto Scaling group capacity provider.")
	}
	return rev, nil
}

// fallback is where an empty strategy sends the service: to the launch type that it was created
// with, or else to the cluster's default (CloudFormation Template Reference, AWS::ECS::Service).
func (s *service) fallback() (capacity, error) {
	switch {
	case s.firstLaunchType != "":
		return capacity{launchType: s.firstLaunchType}, nil
	case s.cluster.w.gw.Quirk(QuirkOldServices):
		return capacity{launchType: s.cluster.launchTypeOf(s.cur.capacity)}, nil
	case len(s.cluster.cur.strategy) > 0:
		return capacity{strategy: s.cluster.cur.strategy}, nil
	}
	return capacity{}, invalidParameter("No launch type to fall back to for empty capacity provider strategy. Your service was not created with a launch type.")
}

func (rev serviceRevision) sameAs(o serviceRevision) bool {
	sameBalancers := len(rev.loadBalancers)+len(o.loadBalancers) == 0 || reflect.DeepEqual(rev.loadBalancers, o.loadBalancers)
	return rev.definition == o.definition && rev.String() == o.String() && sameBalancers &&
		reflect.DeepEqual(rev.network, o.network) && str(rev.platformVersion) == str(o.platformVersion)
}
