package compute

import (
	"cmp"
	"time"

	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// stabiliseLimit is how long CodeDeploy waits for a replacement task set
// (CodeDeploy User Guide, "Troubleshoot Amazon ECS deployment issues").
const stabiliseLimit = time.Hour

// release is a CodeDeploy deployment: it starts a green task set, reroutes
// traffic to it all at once, and retires the blue one after a wait.
type release struct {
	tracked[releaseState]
	w           *World
	id          string
	group       *deploymentGroup
	settings    cdtypes.DeploymentGroupInfo
	description *string
	revision    *cdtypes.RevisionLocation
	appSpec     string

	service     *service
	blue, green *deployment
	stabilising bool
	// timer leads to the next phase.
	timer *vtime.Timer
}

type releaseState struct {
	status  cdtypes.DeploymentStatus
	failure *cdtypes.ErrorInformation
	// rerouted is true once the termination wait has started.
	rerouted bool
	endedAt  time.Time
}

func (r *release) active() bool { return r.cur.endedAt.IsZero() }

func (r *release) next(d time.Duration, phase func()) {
	r.timer.Stop()
	r.timer = r.w.after(d, phase)
}

func minutes(n int32) time.Duration { return time.Duration(n) * time.Minute }

func (r *release) blueGreen() cdtypes.BlueGreenDeploymentConfiguration {
	return valueOr(r.settings.BlueGreenDeploymentConfiguration, cdtypes.BlueGreenDeploymentConfiguration{})
}

// begin creates the green task set, which carries the deployment's id as its externalId (ECS API Reference, TaskSet).
// A bad AppSpec fails the deployment here, not the call that created it.
func (r *release) begin() {
	r.edit(r.w).status = cdtypes.DeploymentStatusInProgress
	b, err := r.prepare()
	if err != nil {
		code := cdtypes.ErrorCodeEcsUpdateError
		if cloud.Code(err) == string(cdtypes.ErrorCodeInvalidRevision) {
			code = cdtypes.ErrorCodeInvalidRevision
		}
		r.abort(cdtypes.DeploymentStatusFailed, code, messageOf(err))
		return
	}
	s := r.service
	for _, d := range s.cur.deployments {
		if d.cur.status == statusPrimary {
			r.blue = d
		}
	}
	s.release, r.green, r.stabilising = r, s.addTaskSet(b, 100), true
	r.green.externalID, r.green.startedBy = r.id, "CodeDeploy"
	r.next(stabiliseLimit, func() {
		r.abort(cdtypes.DeploymentStatusFailed, cdtypes.ErrorCodeTimeout,
			"The deployment timed out while waiting for the replacement task set to become healthy. This time out period is 60 minutes.")
	})
}

func (r *release) prepare() (blueprint, error) {
	target, err := parseAppSpec(r.appSpec)
	if err != nil {
		return blueprint{}, err
	}
	s, err := r.w.targetOf(r.settings.EcsServices)
	if err != nil {
		return blueprint{}, err
	}
	if s.release != nil {
		return blueprint{}, invalidParameter("The ECS service is being deployed by %s.", s.release.id)
	}
	r.service = s
	b, err := target.blueprint(s)
	return b, cmp.Or(err, s.checkRoomForSet())
}

// watch goes on once the green set is steady. A group set to STOP_DEPLOYMENT then waits
// for ContinueDeployment, and stops on timeout (CodeDeploy API Reference, DeploymentReadyOption).
func (r *release) watch() {
	if !r.stabilising || !r.green.cur.steady {
		return
	}
	r.stabilising = false
	ready := valueOr(r.blueGreen().DeploymentReadyOption, cdtypes.DeploymentReadyOption{})
	if ready.ActionOnTimeout != cdtypes.DeploymentReadyActionStopDeployment {
		r.next(r.w.lat.CodeDeployStep, r.reroute)
		return
	}
	r.edit(r.w).status = cdtypes.DeploymentStatusReady
	r.next(minutes(ready.WaitTimeInMinutes), func() {
		r.abort(cdtypes.DeploymentStatusStopped, cdtypes.ErrorCodeTimeout, "The deployment timed out while waiting for traffic to be rerouted.")
	})
}

// reroute keeps the blue set for the group's termination wait (CodeDeploy API Reference,
// BlueInstanceTerminationOption). That the deployment stays InProgress meanwhile is assumed.
func (r *release) reroute() {
	r.green.promote()
	r.edit(r.w).rerouted = true
	if r.w.gw.Quirk(QuirkSucceedsBeforeWait) {
		r.finish(cdtypes.DeploymentStatusSucceeded)
	}
	option := valueOr(r.blueGreen().TerminateBlueInstancesOnDeploymentSuccess, cdtypes.BlueInstanceTerminationOption{})
	r.next(minutes(option.TerminationWaitTimeInMinutes), r.retireBlue)
}

// retireBlue succeeds without waiting for the blue tasks to stop.
func (r *release) retireBlue() {
	r.timer.Stop()
	r.blue.retire()
	r.finish(cdtypes.DeploymentStatusSucceeded)
}

func (r *release) finish(status cdtypes.DeploymentStatus) {
	if !r.active() {
		return
	}
	state := r.edit(r.w)
	state.status, state.endedAt = status, r.w.now()
	if r.green != nil {
		r.service.release = nil
	}
}

func (r *release) fail(message string) {
	r.abort(cdtypes.DeploymentStatusFailed, cdtypes.ErrorCodeEcsUpdateError, message)
}

// abort puts traffic back on the blue set and removes the green one. That it does so
// with or without automatic rollback, and under no deployment id of its own, is a simplification.
func (r *release) abort(status cdtypes.DeploymentStatus, code cdtypes.ErrorCode, message string) {
	r.timer.Stop()
	if r.green != nil {
		r.blue.promote()
		r.green.retire()
	}
	r.edit(r.w).failure = &cdtypes.ErrorInformation{Code: code, Message: &message}
	r.finish(status)
}

func (r *release) describe(m moment) cdtypes.DeploymentInfo {
	state := r.at(m)
	return cdtypes.DeploymentInfo{
		DeploymentId: &r.id, ApplicationName: r.settings.ApplicationName, DeploymentGroupName: r.settings.DeploymentGroupName,
		DeploymentConfigName: r.settings.DeploymentConfigName, ComputePlatform: cdtypes.ComputePlatformEcs, Creator: cdtypes.DeploymentCreatorUser,
		Description: r.description, Revision: r.revision, AutoRollbackConfiguration: r.settings.AutoRollbackConfiguration,
		BlueGreenDeploymentConfiguration: r.settings.BlueGreenDeploymentConfiguration, LoadBalancerInfo: r.settings.LoadBalancerInfo,
		DeploymentStyle: cmp.Or(r.settings.DeploymentStyle, &cdtypes.DeploymentStyle{DeploymentType: cdtypes.DeploymentTypeBlueGreen}),
		Status:          state.status, ErrorInformation: state.failure, InstanceTerminationWaitTimeStarted: state.rerouted,
		CreateTime: &r.born, CompleteTime: optional(state.endedAt),
	}
}
