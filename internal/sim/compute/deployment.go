package compute

import (
	"fmt"
	"slices"
	"time"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// liveDeployments is the most deployments or task sets that a service can have (aws/containers-roadmap#2836).
const liveDeployments = 5

// serviceRevision is what a deployment runs. It is fixed at the deployment's creation.
type serviceRevision struct {
	capacity
	definition      *definition
	network         *ecstypes.NetworkConfiguration
	loadBalancers   []ecstypes.LoadBalancer
	platformVersion *string
}

// deployment is a deployment of the ECS controller, or a task set of another.
type deployment struct {
	tracked[deploymentState]
	serviceRevision
	service *service
	id      string
	// externalID and startedBy belong to task sets.
	externalID, startedBy string

	// tasks may still hold stopped tasks; unstopped counts the others.
	tasks     []*task
	unstopped int
	// vacancies holds, for each drained task that awaits a replacement, the moves that this inherits.
	vacancies []int
	// settled is true if the last pass had no task to start or stop. settledAt is the cluster's drainChanges then.
	settled   bool
	settledAt int

	notBefore   time.Time
	backoff     backoff
	hostBackoff map[*host]backoff
	// nextAttempt is when a failure to place counts again.
	nextAttempt time.Time
	// bakedAt is when the tasks that it supersedes may stop, once that is known.
	bakedAt time.Time
}

type deploymentState struct {
	status                            string
	rollout                           ecstypes.DeploymentRolloutState
	reason                            string
	desired, running, pending, failed int
	updatedAt                         time.Time
	// scale, in percent, and steady belong to task sets.
	scale  float64
	steady bool
}

func (s *service) newDeployment(b serviceRevision, status string) *deployment {
	w := s.cluster.w
	return &deployment{
		serviceRevision: b, service: s, id: fmt.Sprintf("ecs-svc/%019d", w.serial("deployment")>>1),
		tracked:     track(w, deploymentState{status: status, updatedAt: w.now(), scale: 100}),
		hostBackoff: map[*host]backoff{},
	}
}

func (d *deployment) change() *deploymentState {
	state := d.edit(d.service.cluster.w)
	state.updatedAt = d.service.cluster.w.now()
	return state
}

func (d *deployment) setDesired(desired int) {
	if d.cur.desired != desired {
		d.change().desired = desired
	}
}

// order gives a service task its group, and its deployment's id as startedBy (ECS API Reference, Task).
func (d *deployment) order() order {
	return order{definition: d.definition, deployment: d, group: "service:" + d.service.name, startedBy: d.id, rules: d.service.cur.rules}
}

// rollOut makes d the primary deployment, and shows its settings on the service at once.
func (d *deployment) rollOut(reason string) {
	s, w := d.service, d.service.cluster.w
	others := filtered(s.cur.deployments, func(other *deployment) bool { return other != d })
	for _, other := range others {
		other.change().status = statusActive
	}
	state := d.change()
	state.status, state.rollout, state.reason = statusPrimary, ecstypes.DeploymentRolloutStateInProgress, reason
	state.desired, state.failed = s.cur.desired, 0
	s.edit(w).serviceRevision, s.cur.deployments = d.serviceRevision, append([]*deployment{d}, others...)
	d.notBefore = w.now().Add(w.lat.Deployment)
	w.after(w.lat.Deployment, s.cluster.wake)
	s.cluster.wake()
}

func (s *service) deploy(b serviceRevision) {
	d := s.newDeployment(b, statusPrimary)
	d.rollOut("ECS deployment " + d.id + " in progress.")
}

func (s *service) dropDeployments(spent func(*deployment) bool) {
	if slices.ContainsFunc(s.cur.deployments, spent) {
		s.edit(s.cluster.w).deployments = slices.DeleteFunc(slices.Clone(s.cur.deployments), spent)
	}
}

// settleRollout drops superseded deployments that have no tasks left, and completes the primary one.
func (s *service) settleRollout() {
	w, primary := s.cluster.w, s.cur.deployments[0]
	early := w.gw.Quirk(QuirkDeploymentEndsEarly)
	ready := !w.now().Before(primary.notBefore)
	s.dropDeployments(func(d *deployment) bool {
		return d != primary && (d.unstopped == 0 && ready || early && d.cur.running+d.cur.pending == 0)
	})
	if primary.cur.rollout != ecstypes.DeploymentRolloutStateInProgress || !ready || !primary.succeeds() {
		return
	}
	state := primary.change()
	state.rollout, state.reason = ecstypes.DeploymentRolloutStateCompleted, "ECS deployment "+primary.id+" completed."
	s.lastCompleted = primary
	s.event("(deployment %s) deployment completed.", primary.id)
	s.event("has reached a steady state.")
}

// succeeds allows for early success, which old tasks may outlive (ECS API Reference, DeploymentEarlySuccessCriteria).
func (d *deployment) succeeds() bool {
	needed, alone := d.cur.desired, len(d.service.cur.deployments) == 1
	if early := d.service.cur.configuration.EarlySuccessCriteria; early != nil && early.Enable {
		needed = ceilDiv(needed*int(valueOr(early.HealthyPercent, 100)), 100)
		alone = alone || early.SourceServiceRevisionCleanup == ecstypes.ServiceRevisionCleanupDeferred
	}
	return alone && d.cur.running >= needed
}

// breaker returns the service's circuit breaker if it watches this deployment.
func (d *deployment) breaker() *ecstypes.DeploymentCircuitBreaker {
	b := d.service.cur.configuration.DeploymentCircuitBreaker
	if b == nil || !b.Enable || d.cur.status != statusPrimary || d.cur.rollout != ecstypes.DeploymentRolloutStateInProgress {
		return nil
	}
	return b
}

// threshold is by default half the desired count, kept between 3 and 200
// (ECS Developer Guide, "How the Amazon ECS deployment circuit breaker detects failures").
func (d *deployment) threshold(b *ecstypes.DeploymentCircuitBreaker) int {
	config := valueOr(b.ThresholdConfiguration, ecstypes.ThresholdConfiguration{Value: 50})
	share := ceilDiv(d.cur.desired*int(config.Value), 100)
	switch config.Type {
	case ecstypes.ThresholdTypeCount:
		return int(config.Value)
	case ecstypes.ThresholdTypeUnboundedPercent:
		return max(share, 1)
	default:
		return min(max(share, 3), 200)
	}
}

func (d *deployment) noteStart() {
	d.backoff = backoff{}
	if b := d.breaker(); b != nil && valueOr(b.ResetOnHealthyTask, true) {
		d.change().failed = 0
	}
}

// noteFailure counts a task that failed to start, on h if it had a host.
func (d *deployment) noteFailure(h *host) {
	cl := d.service.cluster
	if d.service.daemon {
		d.hostBackoff[h] = d.hostBackoff[h].longer(cl)
	} else {
		d.backoff = d.backoff.longer(cl)
	}
	d.countFailures(1)
}

// noteBlockage counts tasks that found no host, unless tasks that are starting or stopping may yet
// change that. That the breaker counts them, and trips on the third attempt at the soonest, is assumed.
func (d *deployment) noteBlockage(unplaced int) {
	s, w, b := d.service, d.service.cluster.w, d.breaker()
	changing := slices.ContainsFunc(s.cur.deployments, func(each *deployment) bool { return each.unstopped > each.cur.running })
	if b == nil || changing || w.now().Before(d.nextAttempt) {
		return
	}
	d.nextAttempt = w.now().Add(w.lat.PlacementRetry)
	w.after(w.lat.PlacementRetry, s.cluster.wake)
	d.countFailures(min(unplaced, ceilDiv(d.threshold(b), 3)))
}

// countFailures trips the breaker. A rollback revives the last completed deployment, which then completes again
// (ECS Developer Guide, "How the Amazon ECS deployment circuit breaker detects failures").
func (d *deployment) countFailures(n int) {
	s := d.service
	state := d.change()
	state.failed += n
	b := d.breaker()
	if b == nil || state.failed < d.threshold(b) || s.cur.status != statusActive {
		return
	}
	state.rollout, state.reason = ecstypes.DeploymentRolloutStateFailed, "ECS deployment circuit breaker: tasks failed to start."
	s.event("(deployment %s) deployment failed: tasks failed to start.", d.id)
	if last := s.lastCompleted; b.Rollback && last != nil && last != d {
		s.event("rolling back to deployment %s.", last.id)
		last.rollOut("ECS deployment circuit breaker: rolling back to deploymentId " + last.id + ".")
	}
}

// backoff spaces out launches after failures, by up to 27 minutes (ECS Developer Guide, "Amazon ECS service throttle logic").
type backoff struct {
	failures int
	until    time.Time
}

func (b backoff) holds(cl *cluster) bool { return cl.w.now().Before(b.until) }

func (b backoff) longer(cl *cluster) backoff {
	if b.holds(cl) {
		return b
	}
	delay := min(cl.w.lat.Scheduler<<min(b.failures, 16), 27*time.Minute)
	cl.w.after(delay, cl.wake)
	return backoff{b.failures + 1, cl.w.now().Add(delay)}
}

func (d *deployment) describe(m moment) ecstypes.Deployment {
	state := d.at(m)
	out := ecstypes.Deployment{
		Id: &d.id, Status: new(state.status), CreatedAt: &d.born, UpdatedAt: new(state.updatedAt),
		TaskDefinition: &d.definition.arn, CapacityProviderStrategy: d.strategy, LaunchType: d.launchType,
		NetworkConfiguration: d.network, PlatformVersion: d.platformVersion,
		DesiredCount: int32(state.desired), RunningCount: int32(state.running),
		PendingCount: int32(state.pending), FailedTasks: int32(state.failed),
	}
	// Behind a Classic Load Balancer there is no rollout state (ECS API Reference, Deployment).
	if !d.classic() {
		out.RolloutState, out.RolloutStateReason = state.rollout, new(state.reason)
	}
	return out
}

func (b serviceRevision) classic() bool {
	return slices.ContainsFunc(b.loadBalancers, func(lb ecstypes.LoadBalancer) bool { return lb.LoadBalancerName != nil })
}
