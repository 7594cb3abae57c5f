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

// codeDeployment is a CodeDeploy deployment: it starts a green task set, reroutes
// traffic to it all at once, and retires the blue one after a wait.
type codeDeployment struct {
	tracked[codeDeploymentState]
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

type codeDeploymentState struct {
	status  cdtypes.DeploymentStatus
	failure *cdtypes.ErrorInformation
	// rerouted is true once the termination wait has started.
	rerouted bool
	endedAt  time.Time
}

func (d *codeDeployment) active() bool { return d.cur.endedAt.IsZero() }

func (d *codeDeployment) next(delay time.Duration, phase func()) {
	d.timer.Stop()
	d.timer = d.w.after(delay, phase)
}

func minutes(n int32) time.Duration { return time.Duration(n) * time.Minute }

func (d *codeDeployment) blueGreen() cdtypes.BlueGreenDeploymentConfiguration {
	return valueOr(d.settings.BlueGreenDeploymentConfiguration, cdtypes.BlueGreenDeploymentConfiguration{})
}

// begin creates the green task set, which carries the deployment's id as its externalId (ECS API Reference, TaskSet).
// A bad AppSpec fails the deployment here, not the call that created it.
func (d *codeDeployment) begin() {
	d.edit(d.w).status = cdtypes.DeploymentStatusInProgress
	rev, err := d.prepare()
	if err != nil {
		code := cdtypes.ErrorCodeEcsUpdateError
		if cloud.Code(err) == string(cdtypes.ErrorCodeInvalidRevision) {
			code = cdtypes.ErrorCodeInvalidRevision
		}
		d.abort(cdtypes.DeploymentStatusFailed, code, messageOf(err))
		return
	}
	s := d.service
	for _, set := range s.cur.deployments {
		if set.cur.status == statusPrimary {
			d.blue = set
		}
	}
	s.codeDeployment, d.green, d.stabilising = d, s.addTaskSet(rev, 100), true
	d.green.externalID, d.green.startedBy = d.id, "CodeDeploy"
	d.next(stabiliseLimit, func() {
		d.abort(cdtypes.DeploymentStatusFailed, cdtypes.ErrorCodeTimeout,
			"The deployment timed out while waiting for the replacement task set to become healthy. This time out period is 60 minutes.")
	})
}

func (d *codeDeployment) prepare() (serviceRevision, error) {
	target, err := parseAppSpec(d.appSpec)
	if err != nil {
		return serviceRevision{}, err
	}
	s, err := d.w.targetOf(d.settings.EcsServices)
	if err != nil {
		return serviceRevision{}, err
	}
	if s.codeDeployment != nil {
		return serviceRevision{}, invalidParameter("The ECS service is being deployed by %s.", s.codeDeployment.id)
	}
	d.service = s
	rev, err := target.serviceRevision(s)
	return rev, cmp.Or(err, s.checkRoomForSet())
}

// watch goes on once the green set is steady. A group set to STOP_DEPLOYMENT then waits
// for ContinueDeployment, and stops on timeout (CodeDeploy API Reference, DeploymentReadyOption).
func (d *codeDeployment) watch() {
	if !d.stabilising || !d.green.cur.steady {
		return
	}
	d.stabilising = false
	ready := valueOr(d.blueGreen().DeploymentReadyOption, cdtypes.DeploymentReadyOption{})
	if ready.ActionOnTimeout != cdtypes.DeploymentReadyActionStopDeployment {
		d.next(d.w.lat.CodeDeployStep, d.reroute)
		return
	}
	d.edit(d.w).status = cdtypes.DeploymentStatusReady
	d.next(minutes(ready.WaitTimeInMinutes), func() {
		d.abort(cdtypes.DeploymentStatusStopped, cdtypes.ErrorCodeTimeout, "The deployment timed out while waiting for traffic to be rerouted.")
	})
}

// reroute keeps the blue set for the group's termination wait (CodeDeploy API Reference,
// BlueInstanceTerminationOption). That the deployment stays InProgress meanwhile is assumed.
func (d *codeDeployment) reroute() {
	d.green.promote()
	d.edit(d.w).rerouted = true
	if d.w.gw.Quirk(QuirkSucceedsBeforeWait) {
		d.finish(cdtypes.DeploymentStatusSucceeded)
	}
	option := valueOr(d.blueGreen().TerminateBlueInstancesOnDeploymentSuccess, cdtypes.BlueInstanceTerminationOption{})
	d.next(minutes(option.TerminationWaitTimeInMinutes), d.retireBlue)
}

// retireBlue succeeds without waiting for the blue tasks to stop.
func (d *codeDeployment) retireBlue() {
	d.timer.Stop()
	d.blue.retire()
	d.finish(cdtypes.DeploymentStatusSucceeded)
}

func (d *codeDeployment) finish(status cdtypes.DeploymentStatus) {
	if !d.active() {
		return
	}
	state := d.edit(d.w)
	state.status, state.endedAt = status, d.w.now()
	if d.green != nil {
		d.service.codeDeployment = nil
	}
}

func (d *codeDeployment) fail(message string) {
	d.abort(cdtypes.DeploymentStatusFailed, cdtypes.ErrorCodeEcsUpdateError, message)
}

// abort puts traffic back on the blue set and removes the green one. That it does so
// with or without automatic rollback, and under no deployment id of its own, is a simplification.
func (d *codeDeployment) abort(status cdtypes.DeploymentStatus, code cdtypes.ErrorCode, message string) {
	d.timer.Stop()
	if d.green != nil {
		d.blue.promote()
		d.green.retire()
	}
	d.edit(d.w).failure = &cdtypes.ErrorInformation{Code: code, Message: &message}
	d.finish(status)
}

func (d *codeDeployment) describe(m moment) cdtypes.DeploymentInfo {
	state := d.at(m)
	return cdtypes.DeploymentInfo{
		DeploymentId: &d.id, ApplicationName: d.settings.ApplicationName, DeploymentGroupName: d.settings.DeploymentGroupName,
		DeploymentConfigName: d.settings.DeploymentConfigName, ComputePlatform: cdtypes.ComputePlatformEcs, Creator: cdtypes.DeploymentCreatorUser,
		Description: d.description, Revision: d.revision, AutoRollbackConfiguration: d.settings.AutoRollbackConfiguration,
		BlueGreenDeploymentConfiguration: d.settings.BlueGreenDeploymentConfiguration, LoadBalancerInfo: d.settings.LoadBalancerInfo,
		DeploymentStyle: cmp.Or(d.settings.DeploymentStyle, &cdtypes.DeploymentStyle{DeploymentType: cdtypes.DeploymentTypeBlueGreen}),
		Status:          state.status, ErrorInformation: state.failure, InstanceTerminationWaitTimeStarted: state.rerouted,
		CreateTime: &d.born, CompleteTime: optional(state.endedAt),
	}
}
