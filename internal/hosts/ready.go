package hosts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/service"
	"cfn-ecs-capacity/internal/step"
)

const (
	defaultReadiness = 15 * time.Minute
	// daemonNotice is the time that ECS gets to count a new host towards a daemon service.
	daemonNotice = 30 * time.Second
	// daemonProof is how long a daemon task must have run. One that crashes at start is RUNNING for a moment too.
	daemonProof = 10 * time.Second
)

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
}

// Ready is a wait for hosts that can take tasks: the agent is connected, the daemon tasks run, and the attribute is
// there if one is named.
type Ready struct {
	*step.Run
	Group, Cluster string
	Settings       *Readiness
	Cursor         *ReadyCursor
}

// Await is done when at least want of the instances are ready.
func (r Ready) Await(ctx context.Context, instances []astypes.Instance, want int32) (step.Result, error) {
	if want <= 0 {
		return step.Done, nil
	}
	wait := func(ready int, cause string) step.Result {
		return step.Wait("%d of %d hosts ready; %s", ready, want, cause)
	}
	inService := slices.DeleteFunc(slices.Clone(instances), func(i astypes.Instance) bool { return i.LifecycleState != astypes.LifecycleStateInService })
	if group.Count(inService) < want && r.Elapsed() < explainAfter && !r.Expired() {
		return step.Wait("%d of %d instances in service", len(inService), want), nil
	}
	if group.Count(inService) < want {
		failure, err := group.LaunchFailure(ctx, r.API, r.Group, r.Since.Add(-time.Minute))
		if failure != "" {
			failure = "; Auto Scaling cannot launch: " + failure
		}
		return step.Wait("%d of %d instances in service%s", len(inService), want, failure), err
	}
	found, err := Lookup(ctx, r.API, r.Cluster, group.IDs(inService))
	if err != nil {
		return step.Done, err
	}
	joined, cause := sift(group.IDs(inService), func(id string) string { return r.unjoined(found[id]) })
	if group.Count(joined) < want {
		*r.Cursor = ReadyCursor{}
		return wait(len(joined), cause), nil
	}
	return r.awaitDaemons(ctx, found, joined, want, wait)
}

// sift returns the ids with no flaw, and the first of the others with its flaw.
func sift(ids []string, flaw func(id string) string) (good []string, cause string) {
	for _, id := range ids {
		if f := flaw(id); f == "" {
			good = append(good, id)
		} else if cause == "" {
			cause = id + " " + f
		}
	}
	return good, cause
}

func (r Ready) unjoined(host *Host) string {
	switch {
	case host == nil && r.Elapsed() < joinGrace && !r.Expired():
		return "has not joined the cluster yet"
	case host == nil:
		return fmt.Sprintf("has not joined the cluster %s: its user data must set ECS_CLUSTER=%[1]s, and it needs an "+
			"ECS-ready image, an instance profile and a route to ECS", r.Cluster)
	case host.status() != "ACTIVE":
		return strings.TrimSpace("is " + host.status() + " " + aws.ToString(host.StatusReason))
	case !host.AgentConnected:
		return "has no connected ECS agent"
	case r.Settings == nil || r.Settings.Attribute == "":
		return ""
	}
	name, value, valued := strings.Cut(r.Settings.Attribute, "=")
	if !slices.ContainsFunc(host.Attributes, func(a types.Attribute) bool {
		return aws.ToString(a.Name) == name && (!valued || aws.ToString(a.Value) == value)
	}) {
		return "does not have the attribute " + r.Settings.Attribute
	}
	return ""
}

func (r Ready) awaitDaemons(ctx context.Context, found map[string]*Host, ids []string, want int32, wait func(int, string) step.Result) (step.Result, error) {
	names, err := service.Daemons(ctx, r.API, r.Cluster)
	if err != nil {
		return step.Done, err
	}
	daemons, err := service.Describe(ctx, r.API, r.Cluster, slices.DeleteFunc(names, func(name string) bool { return name <= r.Cursor.Passed }))
	if err != nil {
		return step.Done, err
	}
	for i, daemon := range daemons {
		if i > 0 && r.Tired() {
			return step.More("checking the daemon tasks of %d hosts", len(ids)), nil
		}
		tasks, err := r.daemonTasks(ctx, daemon)
		if err != nil {
			return step.Done, err
		}
		var cause string
		if ids, cause = sift(ids, func(id string) string { return r.lacks(found[id], daemon, tasks) }); group.Count(ids) < want {
			return wait(len(ids), cause), nil
		}
		r.Cursor.Passed = daemon.Name
	}
	*r.Cursor = ReadyCursor{}
	return step.Done, nil
}

// daemonTasks returns the daemon's task on each host, by container instance ARN.
func (r Ready) daemonTasks(ctx context.Context, daemon *service.Service) (map[string]types.Task, error) {
	arns, err := listTasks(ctx, r.API, &ecs.ListTasksInput{Cluster: &r.Cluster, ServiceName: &daemon.Name})
	if err != nil {
		return nil, awsapi.Tolerate(err, fault.NotFound)
	}
	tasks, err := describeTasks(ctx, r.API, r.Cluster, arns)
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
		r.Now().Sub(aws.ToTime(task.StartedAt)) >= daemonProof
	notWanted := !has && daemon.RunningCount >= daemon.DesiredCount && r.Now().Sub(aws.ToTime(host.RegisteredAt)) >= daemonNotice
	if runs || notWanted || !daemon.Active() {
		return ""
	}
	cause := "does not run the daemon service " + daemon.Name
	if trouble := daemon.Trouble(r.Since); trouble != "" {
		cause += ": " + trouble
	}
	return cause
}
