package compute

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// eventsShown is how many of a service's events a read returns (ECS API Reference, Service).
const eventsShown = 100

type service struct {
	tracked[serviceState]
	cluster *cluster
	// key is "cluster/service".
	name, arn, key string
	daemon         bool
	controller     ecstypes.DeploymentControllerType
	// created is the request that made the service, and firstLaunchType what that resolved to, if not a strategy.
	created         *ecs.CreateServiceInput
	firstLaunchType ecstypes.LaunchType

	// tasks holds every task that the service ever had; healthy counts those that run and are to stay.
	tasks   []*task
	healthy int
	// lowest is the least that healthy has been since the counts were reset, and lastExit when a task last exited by itself.
	lowest        int
	lastExit      time.Time
	lastCompleted *deployment
	// codeDeployment is the CodeDeploy deployment under way.
	codeDeployment *codeDeployment
	// blocked is the last complaint about placement, which is not repeated.
	blocked   string
	deletedAt time.Time
}

type serviceState struct {
	serviceRevision
	status        string
	desired       int
	configuration ecstypes.DeploymentConfiguration
	rules         *placement
	rebalancing   ecstypes.AvailabilityZoneRebalancing
	options       serviceOptions
	// deployments has the primary one first, and events the newest last.
	deployments []*deployment
	events      []ecstypes.ServiceEvent
	tags        []ecstypes.Tag
}

// serviceOptions are kept and shown, and change no behaviour.
type serviceOptions struct {
	gracePeriod                 *int32
	managedTags, executeCommand bool
	propagateTags               ecstypes.PropagateTags
	registries                  []ecstypes.ServiceRegistry
}

func (w *World) handleServices() {
	shared := []string{
		"Cluster", "TaskDefinition", "DesiredCount", "CapacityProviderStrategy", "DeploymentConfiguration", "DeploymentController",
		"PlacementStrategy", "PlacementConstraints", "AvailabilityZoneRebalancing", "NetworkConfiguration", "LoadBalancers",
		"PlatformVersion", "HealthCheckGracePeriodSeconds", "EnableECSManagedTags", "EnableExecuteCommand", "PropagateTags", "ServiceRegistries",
	}
	cloud.Handle(w.gw, serviceECS, "CreateService", w.createService,
		with(shared, "ServiceName", "LaunchType", "SchedulingStrategy", "Role", "Tags", "ClientToken")...)
	cloud.Handle(w.gw, serviceECS, "UpdateService", w.updateService, with(shared, "Service", "ForceNewDeployment")...)
	cloud.Handle(w.gw, serviceECS, "StopServiceDeployment", w.stopServiceDeployment, "ServiceDeploymentArn", "StopType")
	cloud.Handle(w.gw, serviceECS, "DeleteService", w.deleteService, "Cluster", "Service", "Force")
	cloud.Handle(w.gw, serviceECS, "DescribeServices", w.describeServices, "Cluster", "Services", "Include")
	cloud.Handle(w.gw, serviceECS, "ListServices", w.listServices, "Cluster", "SchedulingStrategy", "LaunchType", "MaxResults", "NextToken")
}

func errServiceNotFound() error {
	return cloud.Errorf("ServiceNotFoundException", "Service not found.")
}

func (w *World) findService(clusterRef, ref *string) (*service, error) {
	cl, err := w.findCluster(clusterRef)
	if err != nil {
		return nil, err
	}
	if s := cl.services.byName[shortName(str(ref))]; s != nil {
		return s, nil
	}
	return nil, errServiceNotFound()
}

func (w *World) activeService(clusterRef, ref *string) (*service, error) {
	s, err := w.findService(clusterRef, ref)
	if err == nil && s.cur.status != statusActive {
		return nil, cloud.Errorf("ServiceNotActiveException", "Service was not ACTIVE.")
	}
	return s, err
}

// event appends in place: earlier revisions see only their own prefix.
func (s *service) event(format string, args ...any) {
	w := s.cluster.w
	state := s.edit(w)
	state.events = append(state.events, ecstypes.ServiceEvent{
		Id: new(w.uuid("event")), CreatedAt: new(w.now()), Message: new("(service " + s.name + ") " + fmt.Sprintf(format, args...)),
	})
}

// reportBlockage uses the words of the ECS Developer Guide, "Amazon ECS service event messages".
func (s *service) reportBlockage(why blockage) {
	reason, phrase := why.obstacle.words()
	if s.blocked == reason {
		return
	}
	s.blocked = reason
	detail := "Reason: No Container Instances were found in your cluster."
	if why.closest != nil {
		detail = fmt.Sprintf("The closest matching (container-instance %s) %s.", why.closest.id, phrase)
	}
	s.event("was unable to place a task because no container instance met all of its requirements. %s "+
		"For more information, see the Troubleshooting section of the Amazon ECS Developer Guide.", detail)
}

// deleteService needs force unless the service is at zero (ECS API Reference, DeleteService).
func (w *World) deleteService(c *cloud.Call, in *ecs.DeleteServiceInput) (*ecs.DeleteServiceOutput, error) {
	s, err := w.findService(in.Cluster, in.Service)
	if err != nil {
		return nil, err
	}
	if s.cur.desired > 0 && !s.daemon && !valueOr(in.Force, false) {
		return nil, invalidParameter("The service cannot be stopped while it is scaled above 0.")
	}
	if s.cur.status == statusActive {
		s.reserveDesired(0)
		s.cluster.activeServices--
		state := s.edit(w)
		state.status, state.desired, s.deletedAt = statusDraining, 0, w.now()
		if s.codeDeployment != nil {
			s.codeDeployment.fail("The ECS service was deleted during the deployment.")
		}
		s.cluster.wake()
		w.after(w.lat.ServiceDelete, s.cluster.wake)
	}
	return &ecs.DeleteServiceOutput{Service: s.describe(c, w.present(), false)}, nil
}

// listServices returns ten a page by default, and no service that is being deleted (ECS API Reference, ListServices and DeleteService).
func (w *World) listServices(c *cloud.Call, in *ecs.ListServicesInput) (*ecs.ListServicesOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	m := w.moment(c, w.lat.StaleSettings)
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 10, 100}, cl.services.all, func(s *service) bool {
		state := s.at(m)
		return s.known(m) && state.status == statusActive &&
			cmp.Or(in.SchedulingStrategy, s.scheduling()) == s.scheduling() && cmp.Or(in.LaunchType, state.launchType) == state.launchType
	})
	arns := mapped(found, func(s *service) string { return s.arn })
	return &ecs.ListServicesOutput{ServiceArns: shuffled(w, c, arns), NextToken: next}, err
}

func (w *World) describeServices(c *cloud.Call, in *ecs.DescribeServicesInput) (*ecs.DescribeServicesOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err := cmp.Or(err, checkBatch(c, "Services", len(in.Services), 10)); err != nil {
		return nil, err
	}
	m := w.moment(c, w.lat.StaleSettings)
	out := &ecs.DescribeServicesOutput{Services: []ecstypes.Service{}, Failures: []ecstypes.Failure{}}
	for _, ref := range in.Services {
		if s := cl.services.byName[shortName(ref)]; s != nil && s.known(m) {
			out.Services = append(out.Services, *s.describe(c, m, slices.Contains(in.Include, ecstypes.ServiceFieldTags)))
		} else {
			out.Failures = append(out.Failures, cl.missing("service", ref))
		}
	}
	shuffled(w, c, out.Services)
	return out, nil
}

func (s *service) scheduling() ecstypes.SchedulingStrategy {
	if s.daemon {
		return ecstypes.SchedulingStrategyDaemon
	}
	return ecstypes.SchedulingStrategyReplica
}

// describe shows a strategy or a launch type, never both (ECS API Reference, Service).
// That this holds after a move from a launch type is assumed.
func (s *service) describe(c *cloud.Call, m moment, withTags bool) *ecstypes.Service {
	w, state := s.cluster.w, s.at(m)
	out := &ecstypes.Service{
		ServiceName: &s.name, ServiceArn: &s.arn, ClusterArn: &s.cluster.arn, CreatedAt: &s.born, Status: new(state.status),
		SchedulingStrategy: s.scheduling(), DeploymentController: &ecstypes.DeploymentController{Type: s.controller},
		DesiredCount: int32(state.desired), DeploymentConfiguration: new(state.configuration), RoleArn: s.created.Role,
		CapacityProviderStrategy: shuffled(w, c, slices.Clone(state.strategy)), LaunchType: state.launchType,
		NetworkConfiguration: state.network, LoadBalancers: listed(state.loadBalancers), PlatformVersion: state.platformVersion,
		PlacementStrategy: state.rules.strategies, PlacementConstraints: state.rules.constraints, AvailabilityZoneRebalancing: state.rebalancing,
		HealthCheckGracePeriodSeconds: state.options.gracePeriod, EnableECSManagedTags: state.options.managedTags,
		EnableExecuteCommand: state.options.executeCommand, PropagateTags: state.options.propagateTags, ServiceRegistries: listed(state.options.registries),
		Events: listed(state.events[max(0, len(state.events)-eventsShown):]), Deployments: []ecstypes.Deployment{},
	}
	slices.Reverse(out.Events)
	if state.definition != nil {
		out.TaskDefinition = &state.definition.arn
	}
	if w.gw.Quirk(QuirkLaunchTypeStillShown) {
		out.LaunchType = cmp.Or(out.LaunchType, s.firstLaunchType)
	}
	for _, d := range state.deployments {
		out.RunningCount += int32(d.at(m).running)
		out.PendingCount += int32(d.at(m).pending)
		if s.controller == ecstypes.DeploymentControllerTypeEcs {
			out.Deployments = append(out.Deployments, d.describe(m))
		} else {
			out.TaskSets = append(out.TaskSets, *d.describeSet(m))
		}
	}
	if len(out.Deployments) > 0 {
		out.CurrentServiceDeployment = new(state.deployments[0].serviceDeploymentARN())
	}
	shuffled(w, c, out.TaskSets)
	if withTags {
		out.Tags = shuffled(w, c, slices.Clone(state.tags))
	}
	return out
}
