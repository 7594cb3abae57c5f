package compute

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// createService frees a name only once its last service is INACTIVE (ECS API Reference, DeleteService).
func (w *World) createService(c *cloud.Call, in *ecs.CreateServiceInput) (*ecs.CreateServiceOutput, error) {
	cl, err := w.activeCluster(in.Cluster)
	if err := cmp.Or(err, checkNewECSTags(c, in.Tags)); err != nil {
		return nil, err
	}
	name := str(in.ServiceName)
	switch old := cl.services.byName[name]; {
	case !validECSName(name):
		// ecs/create_service_invalid_name_characters_rejected
		return nil, invalidParameter("ServiceName must match ^[a-zA-Z0-9\\-_]{1,255}$, but was %s", name)
	case old == nil || old.cur.status == statusInactive:
	case old.cur.status == statusDraining:
		return nil, invalidParameter("Unable to Start a service that is still Draining.")
	case in.ClientToken != nil && *in.ClientToken == str(old.created.ClientToken):
		return &ecs.CreateServiceOutput{Service: old.describe(c, w.present(), true)}, nil
	default:
		return nil, invalidParameter("Creation of service was not idempotent.")
	}
	s := &service{
		cluster: cl, name: name, key: cl.name + "/" + name, arn: w.gw.ARN(serviceECS, "service/"+cl.name+"/"+name), created: in,
		daemon: in.SchedulingStrategy == ecstypes.SchedulingStrategyDaemon, controller: ecstypes.DeploymentControllerTypeEcs,
	}
	if in.DeploymentController != nil {
		s.controller = cmp.Or(in.DeploymentController.Type, s.controller)
	}
	state, err := s.initialState(in)
	if err := cmp.Or(err, cl.checkRoomForService()); err != nil {
		return nil, err
	}
	s.reserveDesired(state.desired)
	cl.activeServices++
	s.tracked, s.firstLaunchType = track(w, state), state.launchType
	cl.services.add(name, s)
	switch s.controller {
	case ecstypes.DeploymentControllerTypeEcs:
		s.deploy(state.serviceRevision)
	case ecstypes.DeploymentControllerTypeCodeDeploy:
		s.addTaskSet(state.serviceRevision, 100).promote()
	case ecstypes.DeploymentControllerTypeExternal:
	}
	return &ecs.CreateServiceOutput{Service: s.describe(c, w.present(), true)}, nil
}

func (s *service) initialState(in *ecs.CreateServiceInput) (serviceState, error) {
	state := serviceState{
		status: statusActive, desired: int(valueOr(in.DesiredCount, 0)), tags: in.Tags,
		configuration: mergeConfiguration(s.defaultConfiguration(), in.DeploymentConfiguration),
		options: serviceOptions{
			in.HealthCheckGracePeriodSeconds, in.EnableECSManagedTags, in.EnableExecuteCommand,
			cmp.Or(in.PropagateTags, ecstypes.PropagateTagsNone), in.ServiceRegistries,
		},
	}
	var err error
	if state.rules, err = parsePlacement(in.PlacementStrategy, in.PlacementConstraints); err != nil {
		return state, err
	}
	// Rebalancing is on by default where it can be (ECS API Reference, CreateService).
	state.rebalancing = ecstypes.AvailabilityZoneRebalancingDisabled
	if !s.daemon && s.controller == ecstypes.DeploymentControllerTypeEcs && state.canRebalance() {
		state.rebalancing = ecstypes.AvailabilityZoneRebalancingEnabled
	}
	state.rebalancing = cmp.Or(in.AvailabilityZoneRebalancing, state.rebalancing)
	if s.controller != ecstypes.DeploymentControllerTypeExternal || in.TaskDefinition != nil {
		if state.serviceRevision, err = s.initialRevision(in); err != nil {
			return state, err
		}
	}
	return state, s.check(&state)
}

func (s *service) initialRevision(in *ecs.CreateServiceInput) (serviceRevision, error) {
	rev := serviceRevision{
		capacity: capacity{in.CapacityProviderStrategy, in.LaunchType},
		network:  in.NetworkConfiguration, loadBalancers: in.LoadBalancers, platformVersion: in.PlatformVersion,
	}
	if s.daemon && len(rev.strategy) == 0 {
		rev.launchType = cmp.Or(rev.launchType, ecstypes.LaunchTypeEc2)
	}
	var err error
	if rev.definition, err = s.cluster.w.activeDefinition(in.TaskDefinition); err != nil {
		return rev, err
	}
	return s.resolve(rev)
}

// resolve checks a revision for this service and fills in its capacity.
func (s *service) resolve(rev serviceRevision) (serviceRevision, error) {
	if s.daemon && len(rev.strategy) > 0 { // aws/containers-roadmap#692
		return rev, invalidParameter("Specifying a capacity provider strategy is not supported when you create a service using the DAEMON scheduling strategy.")
	}
	var err error
	if rev.capacity, err = s.cluster.resolveCapacity(rev.capacity, rev.definition); err != nil {
		return rev, err
	}
	if rev.classic() && len(rev.strategy) > 0 { // ECS Developer Guide, "Amazon ECS capacity providers for EC2 workloads"
		return rev, invalidParameter("Classic Load Balancers are not supported with a capacity provider strategy.")
	}
	if rev.public() && s.cluster.launchTypeOf(rev.capacity) == ecstypes.LaunchTypeEc2 { // aws/aws-cdk#13348
		return rev, invalidParameter("Assign public IP is not supported for this launch type.")
	}
	return rev, cmp.Or(checkNetwork(rev.definition, rev.network), s.cluster.w.checkTargetGroups(rev.loadBalancers))
}

func (rev serviceRevision) public() bool {
	return rev.network != nil && rev.network.AwsvpcConfiguration != nil && rev.network.AwsvpcConfiguration.AssignPublicIp == ecstypes.AssignPublicIpEnabled
}

// defaultConfiguration is that of the ECS API Reference, DeploymentConfiguration.
func (s *service) defaultConfiguration() ecstypes.DeploymentConfiguration {
	least, most := int32(100), int32(200)
	if s.daemon {
		least, most = 0, 100
	}
	return ecstypes.DeploymentConfiguration{
		MinimumHealthyPercent: &least, MaximumPercent: &most, DeploymentCircuitBreaker: &ecstypes.DeploymentCircuitBreaker{},
		Strategy: ecstypes.DeploymentStrategyRolling,
	}
}

func mergeConfiguration(old ecstypes.DeploymentConfiguration, change *ecstypes.DeploymentConfiguration) ecstypes.DeploymentConfiguration {
	if change == nil {
		return old
	}
	merged := *change
	merged.MinimumHealthyPercent = cmp.Or(merged.MinimumHealthyPercent, old.MinimumHealthyPercent)
	merged.MaximumPercent = cmp.Or(merged.MaximumPercent, old.MaximumPercent)
	merged.DeploymentCircuitBreaker = cmp.Or(merged.DeploymentCircuitBreaker, old.DeploymentCircuitBreaker)
	merged.Strategy = cmp.Or(merged.Strategy, old.Strategy)
	merged.BakeTimeInMinutes = cmp.Or(merged.BakeTimeInMinutes, old.BakeTimeInMinutes)
	merged.LinearConfiguration = cmp.Or(merged.LinearConfiguration, old.LinearConfiguration)
	merged.CanaryConfiguration = cmp.Or(merged.CanaryConfiguration, old.CanaryConfiguration)
	return merged
}

// canRebalance follows the ECS Developer Guide, "Balancing an Amazon ECS service across Availability Zones".
func (s *serviceState) canRebalance() bool {
	return *s.configuration.MaximumPercent > 100 && s.rules.spreadsZonesFirst()
}

// check applies the rules across a service's settings.
func (s *service) check(state *serviceState) error {
	placed := len(state.rules.strategies)+len(state.rules.constraints) > 0
	fargate := s.cluster.launchTypeOf(state.capacity) == ecstypes.LaunchTypeFargate
	rebalancing := state.rebalancing == ecstypes.AvailabilityZoneRebalancingEnabled
	switch config := state.configuration; {
	case !within(*config.MinimumHealthyPercent, 0, 100) || *config.MaximumPercent < 100:
		return invalidParameter("minimumHealthyPercent must be between 0 and 100, and maximumPercent at least 100.")
	case config.Strategy != ecstypes.DeploymentStrategyRolling && (s.daemon || s.controller != ecstypes.DeploymentControllerTypeEcs):
		return cloud.NotModelled("the deployment strategy %s for a daemon, or under another controller than ECS", config.Strategy)
	case s.daemon && len(state.rules.strategies) > 0: // kayac/ecspresso#402
		return invalidParameter("The daemon scheduling strategy does not support placement strategies. Remove the placement strategy and try again")
	case s.daemon && (fargate || s.controller != ecstypes.DeploymentControllerTypeEcs):
		return invalidParameter("The daemon scheduling strategy needs the EC2 launch type and the ECS deployment controller.")
	case fargate && placed:
		return invalidParameter("Placement strategies and constraints are not supported with FARGATE launch type.")
	case rebalancing && *config.MaximumPercent <= 100:
		return invalidParameter("Availability Zone Rebalancing does not support maximumPercent <= 100 %% as deployment configuration.")
	case rebalancing && !state.canRebalance() && !s.cluster.w.gw.Quirk(QuirkRebalancingAllowsPlacement): // assumed
		return invalidParameter("Availability Zone Rebalancing only supports availability zone spread as the first placement strategy.")
	}
	return cmp.Or(s.checkDesiredCount(state.desired), checkStrategy(state.configuration))
}
