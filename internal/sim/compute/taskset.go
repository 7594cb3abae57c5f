package compute

import (
	"cmp"
	"math"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleTaskSets() {
	cloud.Handle(w.gw, serviceECS, "CreateTaskSet", w.createTaskSet, "Cluster", "Service", "TaskDefinition",
		"CapacityProviderStrategy", "LaunchType", "ExternalId", "LoadBalancers", "NetworkConfiguration", "PlatformVersion", "Scale")
}

func (s *service) addTaskSet(b serviceRevision, scale float64) *deployment {
	d := s.newDeployment(b, statusActive)
	d.cur.scale = scale
	d.cur.desired = d.computedCount()
	s.edit(s.cluster.w).deployments = with(s.cur.deployments, d)
	s.cluster.wake()
	return d
}

// checkRoomForSet gives the error of pipe-cd/pipecd#4692.
func (s *service) checkRoomForSet() error {
	if len(s.cur.deployments) >= liveDeployments {
		return invalidParameter("%d deployments exist on the service. Unable to create new TaskSet since this exceeds the maximum limit.", liveDeployments)
	}
	return nil
}

// computedCount rounds up (ECS API Reference, TaskSet).
func (d *deployment) computedCount() int {
	return int(math.Ceil(float64(d.service.cur.desired) * d.cur.scale / 100))
}

// promote makes a task set the primary one, and copies its settings to the service.
func (d *deployment) promote() {
	s := d.service
	for _, other := range s.cur.deployments {
		if other.cur.status == statusPrimary {
			other.change().status = statusActive
		}
	}
	d.change().status = statusPrimary
	s.edit(s.cluster.w).serviceRevision = d.serviceRevision
}

// retire deletes a task set, which stays DRAINING until its tasks have stopped.
func (d *deployment) retire() {
	state := d.change()
	state.status, state.scale = statusDraining, 0
	d.service.cluster.wake()
}

// scheduleTaskSets keeps each set at its own count. A set is steady only when
// all its tasks run and none is on a draining host (ECS API Reference, TaskSet).
func (s *service) scheduleTaskSets() {
	for _, d := range s.cur.deployments {
		d.converge(d.computedCount(), nil)
		steady := d.cur.running == d.cur.desired && d.cur.pending == 0 &&
			!slices.ContainsFunc(d.tasks, func(t *task) bool { return t.wanted() && t.draining() })
		if steady != d.cur.steady {
			d.change().steady = steady
		}
	}
	s.dropDeployments(func(d *deployment) bool { return d.cur.status == statusDraining && d.unstopped == 0 })
	if s.codeDeployment != nil {
		s.codeDeployment.watch()
	}
}

func (w *World) externalService(clusterRef, ref *string) (*service, error) {
	s, err := w.activeService(clusterRef, ref)
	if err == nil && s.controller != ecstypes.DeploymentControllerTypeExternal {
		// ecs/create_task_set_default_controller_rejected_deployment_unchanged
		return nil, invalidParameter("Amazon ECS only supports task set management on services configured to use external deployment controllers.")
	}
	return s, err
}

func (w *World) createTaskSet(_ *cloud.Call, in *ecs.CreateTaskSetInput) (*ecs.CreateTaskSetOutput, error) {
	s, serviceErr := w.externalService(in.Cluster, in.Service)
	def, err := w.activeDefinition(in.TaskDefinition)
	if err := cmp.Or(serviceErr, err); err != nil {
		return nil, err
	}
	b, err := s.resolve(serviceRevision{
		capacity{in.CapacityProviderStrategy, in.LaunchType}, def, in.NetworkConfiguration, in.LoadBalancers, in.PlatformVersion,
	})
	if err := cmp.Or(err, s.checkRoomForSet()); err != nil {
		return nil, err
	}
	scale := valueOr(in.Scale, ecstypes.Scale{}).Value
	if !within(scale, 0, 100) {
		return nil, invalidParameter("The scale must be between 0 and 100 percent.")
	}
	d := s.addTaskSet(b, scale)
	d.externalID = str(in.ExternalId)
	return &ecs.CreateTaskSetOutput{TaskSet: d.describeSet(w.present())}, nil
}

func (d *deployment) describeSet(m moment) *ecstypes.TaskSet {
	s, state := d.service, d.at(m)
	out := &ecstypes.TaskSet{
		Id: &d.id, TaskSetArn: new(s.cluster.w.gw.ARN(serviceECS, "task-set/"+s.key+"/"+d.id)),
		ServiceArn: &s.arn, ClusterArn: &s.cluster.arn, ExternalId: optional(d.externalID), StartedBy: optional(d.startedBy),
		Status: new(state.status), CreatedAt: &d.born, UpdatedAt: new(state.updatedAt),
		TaskDefinition: &d.definition.arn, CapacityProviderStrategy: d.strategy, LaunchType: d.launchType,
		NetworkConfiguration: d.network, LoadBalancers: d.loadBalancers, PlatformVersion: d.platformVersion,
		Scale:                &ecstypes.Scale{Unit: ecstypes.ScaleUnitPercent, Value: state.scale},
		ComputedDesiredCount: int32(state.desired), RunningCount: int32(state.running), PendingCount: int32(state.pending),
		StabilityStatus: ecstypes.StabilityStatusStabilizing,
	}
	if state.steady {
		out.StabilityStatus = ecstypes.StabilityStatusSteadyState
	}
	return out
}
