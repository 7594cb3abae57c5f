package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	defaultReadiness = 15 * time.Minute
	// daemonCountedAfter is the time that ECS gets to count a new host towards a daemon service.
	daemonCountedAfter = 30 * time.Second
	// daemonStableAfter is how long a daemon task must have run. One that crashes at start is RUNNING for a moment too.
	daemonStableAfter = 10 * time.Second
)

// ReadinessAdvice is the way out for hosts that do not become ready.
const ReadinessAdvice = "Correct the launch template, or raise Readiness.TimeoutMinutes if the hosts only need longer"

// Readiness is the Readiness property. A nil one has the defaults.
type Readiness struct {
	TimeoutMinutes *int32
	// Attribute is "name" or "name=value".
	Attribute string
}

// Timeout is the time that new hosts have to become ready.
func (r *Readiness) Timeout() time.Duration {
	if r == nil {
		return defaultReadiness
	}
	return step.Minutes(r.TimeoutMinutes, defaultReadiness)
}

// ReadyCursor is a readiness check's place among the cluster's daemon services.
type ReadyCursor struct {
	// Passed is the last daemon service, by name, that enough hosts have been seen to run.
	Passed string `json:"passed,omitempty"`
	// Took is how long a new host has been seen to take.
	Took time.Duration `json:"took,omitempty"`
	// Replaced counts the hosts that were replaced for not becoming ready, and Replacing says that some are draining.
	Replaced  int32 `json:"replaced,omitempty"`
	Replacing bool  `json:"replacing,omitempty"`
}

// Ready is a wait for hosts that can take tasks: the agent is connected, the daemon tasks run, and the attribute is
// there if one is named.
type Ready struct {
	*Gate
	Readiness *Readiness
	Cursor    *ReadyCursor
	// Began is when the operation did, and Upgrade says that it is a roll.
	Began   time.Time
	Upgrade bool
}

// readiness is what one check has found. good and bad are the hosts that have and have not passed the check that failed.
type readiness struct {
	step.Result
	good, bad []string
}

func unready(all, good []string, want int32, cause string) readiness {
	bad := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return slices.Contains(good, id) })
	return readiness{step.Wait("%d of %d hosts ready; %s", len(good), want, cause), good, bad}
}

// Await is done when at least want of the group's instances are ready. It replaces a few that never become so.
func (r Ready) Await(ctx context.Context, g *group.Live, instances []astypes.Instance, want int32) (step.Result, error) {
	if r.Cursor.Replacing {
		return r.replace(ctx, g, nil)
	}
	found, err := r.check(ctx, g, instances, want)
	if err != nil {
		return step.Done, err
	}
	if !found.Waiting() && want > 0 && r.Cursor.Took == 0 && !r.ReadsMayLag() {
		r.Cursor.Took = r.Elapsed()
	}
	neverReady, err := r.neverReady(ctx, found, want)
	if err != nil || len(neverReady) == 0 {
		return found.Advising(ReadinessAdvice), err
	}
	return r.replace(ctx, g, neverReady)
}

func (r Ready) check(ctx context.Context, g *group.Live, instances []astypes.Instance, want int32) (readiness, error) {
	if want <= 0 {
		return readiness{}, nil
	}
	ids := group.IDs(slices.DeleteFunc(slices.Clone(instances), func(i astypes.Instance) bool { return i.LifecycleState != astypes.LifecycleStateInService }))
	if group.Count(ids) < want {
		var failure string
		var err error
		if r.Elapsed() >= explainAfter || r.Expired() {
			if failure, err = group.LaunchFailure(ctx, r.API, g.Name, r.Since.Add(-time.Minute)); failure != "" {
				failure = "; Auto Scaling cannot launch: " + failure
			}
		}
		return readiness{Result: step.Wait("%d of %d instances in service%s", len(ids), want, failure)}, err
	}
	if result, err := r.glance(ctx, ids, len(ids)-int(want)); err != nil || result.Waiting() {
		return readiness{Result: result}, err
	}
	found, err := r.hostsAmong(ctx, r.Cluster, ids)
	if err != nil {
		return readiness{}, err
	}
	joined, cause := partition(ids, func(id string) string { return r.joinProblem(found[id]) })
	if group.Count(joined) < want {
		r.Cursor.Passed = ""
		result := unready(ids, joined, want, cause)
		if first := result.bad[0]; found[first] == nil && r.joinOverdue() {
			result = unready(ids, joined, want, cause+": "+joinAdvice(imageKind(ctx, r.API, first), r.Cluster))
		}
		return result, nil
	}
	return r.checkDaemons(ctx, found, joined, want)
}

// glance returns a wait where a few calls show that more of many new hosts are unready than the group can spare. Once they have
// had their usual time, each must be looked at.
func (r Ready) glance(ctx context.Context, ids []string, spare int) (step.Result, error) {
	if len(ids) <= manyHosts || r.joinOverdue() {
		return step.Done, nil
	}
	found, err := Lookup(ctx, r.API, r.Cluster, ids[:manyHosts])
	if err != nil {
		return step.Done, err
	}
	// One that fails to join must not hide how long the others took.
	if joined, cause := partition(ids[:manyHosts], func(id string) string { return r.joinProblem(found[id]) }); manyHosts-len(joined) > max(spare, manyHosts/10) {
		return step.Wait("%d hosts are joining; %s", len(ids), cause), nil
	}
	names, err := r.daemonsOf(ctx, r.Cluster)
	if err != nil {
		return step.Done, err
	}
	daemons, err := service.Describe(ctx, r.API, r.Cluster, names)
	for _, daemon := range daemons {
		if starting := int(daemon.DesiredCount - daemon.RunningCount); daemon.Active() && daemon.PendingCount > 0 && starting > max(spare, len(ids)/10) {
			return step.Wait("%d hosts have joined; %d tasks of the daemon service %s are starting", len(ids), starting, daemon.Name), err
		}
	}
	return step.Done, err
}

// partition returns the ids with no flaw, and the first of the others with its flaw.
func partition(ids []string, flaw func(id string) string) (good []string, cause string) {
	for _, id := range ids {
		if f := flaw(id); f == "" {
			good = append(good, id)
		} else if cause == "" {
			cause = id + " " + f
		}
	}
	return good, cause
}

func (r Ready) joinOverdue() bool { return r.Elapsed() >= joinGrace || r.Expired() }

func (r Ready) joinProblem(host *Host) string {
	switch {
	case host == nil && !r.joinOverdue():
		return "has not joined the cluster yet"
	case host == nil:
		return "has not joined the cluster " + r.Cluster
	case host.status() != "ACTIVE":
		return strings.TrimSpace("is " + host.status() + " " + aws.ToString(host.StatusReason))
	case !host.AgentConnected:
		return "has no connected ECS agent"
	case r.Readiness == nil || r.Readiness.Attribute == "":
		return ""
	}
	name, value, valued := strings.Cut(r.Readiness.Attribute, "=")
	if got, has := host.attribute(name); !has || valued && got != value {
		return "does not have the attribute " + r.Readiness.Attribute
	}
	return ""
}

func (r Ready) checkDaemons(ctx context.Context, found map[string]*Host, joined []string, want int32) (readiness, error) {
	names, err := r.daemonsOf(ctx, r.Cluster)
	if err != nil {
		return readiness{}, err
	}
	daemons, err := service.Describe(ctx, r.API, r.Cluster, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name <= r.Cursor.Passed }))
	if err != nil {
		return readiness{}, err
	}
	ids := joined
	for i, daemon := range daemons {
		if i > 0 && r.ShouldYield() {
			return readiness{Result: step.More("checking the daemon tasks of %d hosts", len(ids))}, nil
		}
		tasks, err := r.daemonTasks(ctx, daemon)
		if err != nil {
			return readiness{}, err
		}
		var cause string
		if ids, cause = partition(ids, func(id string) string { return r.lacks(found[id], daemon, tasks) }); group.Count(ids) < want {
			result := unready(joined, ids, want, cause)
			if wait := r.untilStable(found, result.bad, tasks); wait > 0 {
				result.Result = result.After(wait)
			}
			return result, nil
		}
		r.Cursor.Passed = daemon.Name
	}
	r.Cursor.Passed = ""
	return readiness{}, nil
}

// untilStable returns how long it is until the hosts' tasks of a daemon have run for long enough, or zero if one does not run.
func (r Ready) untilStable(found map[string]*Host, ids []string, tasks map[string]types.Task) (wait time.Duration) {
	for _, id := range ids {
		started := tasks[found[id].ARN].StartedAt
		if started == nil {
			return 0
		}
		wait = max(wait, min(daemonStableAfter-r.Now().Sub(*started), daemonStableAfter))
	}
	return wait
}

// daemonTasks returns the daemon's task on each host, by container instance ARN.
func (r Ready) daemonTasks(ctx context.Context, daemon *service.Service) (map[string]types.Task, error) {
	arns, err := ecstask.List(ctx, r.API, &ecs.ListTasksInput{Cluster: &r.Cluster, ServiceName: &daemon.Name})
	if err != nil {
		return nil, awsapi.Tolerate(err, fault.NotFound)
	}
	tasks, err := ecstask.DescribeListed(ctx, r.API, r.Cluster, arns)
	byHost := map[string]types.Task{}
	for _, task := range tasks {
		byHost[aws.ToString(task.ContainerInstanceArn)] = task
	}
	return byHost, err
}

// lacks says what is wrong with a daemon on a host. Constraints may keep a daemon off a host for good: that is taken to
// be the case when the host has no task of it and the service is short of none.
func (r Ready) lacks(host *Host, daemon *service.Service, tasks map[string]types.Task) string {
	task, has := tasks[host.ARN]
	runs := aws.ToString(task.LastStatus) == "RUNNING" && task.HealthStatus != types.HealthStatusUnhealthy &&
		r.Now().Sub(aws.ToTime(task.StartedAt)) >= daemonStableAfter
	notWanted := !has && daemon.RunningCount >= daemon.DesiredCount && r.Now().Sub(aws.ToTime(host.RegisteredAt)) >= daemonCountedAfter
	if runs || notWanted || !daemon.Active() {
		return ""
	}
	cause := "does not run the daemon service " + daemon.Name
	if trouble := daemon.Trouble(r.Since); trouble != "" {
		cause += ": " + trouble
	}
	return cause
}
