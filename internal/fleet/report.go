package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	// explainAfter is how long a drain runs before it spends calls on saying what holds it up.
	explainAfter = 45 * time.Second
	// longestStop is how long the default timeout waits for a task that has been told to stop.
	longestStop = 2 * time.Hour
)

// report says how many hosts are left and what holds up one of them.
func (d *Drain) report(ctx context.Context, p *pass) (step.Result, error) {
	d.tellDraining(ctx, p)
	left := fmt.Sprintf("%d %s left", len(p.staying), plural(len(p.staying), "host"))
	held := slices.DeleteFunc(slices.Clone(p.staying), func(id string) bool { return d.State.Hosts[id].Empty != 0 })
	unconfirmed := func(id string) bool { return d.State.Hosts[id].Empty != 0 && !d.State.Hosts[id].emptied() }
	switch {
	case len(p.staying) == 0:
		return d.awaitDepartures(), nil
	case p.unfinished && !d.Expired():
		return step.More("%s", left), nil
	case len(held) == 0 && len(p.kept) > 0:
		return d.awaitServices(p, left), nil
	case len(held) == 0:
		d.allowAtLeast(d.timeout() + lastTasksEvery)
		return step.More("%s; making sure that %s is empty", left, p.staying[0]).After(max(confirmAfter+time.Second, d.unsettledFor(d.Now()))), nil
	}
	id := slices.MaxFunc(held, func(a, b string) int { return p.load(a) - p.load(b) })
	cause, err := d.explainHost(ctx, p, id)
	result := step.Wait("%s; %s %s", left, id, cause)
	switch {
	case slices.ContainsFunc(p.staying, unconfirmed) || len(p.empty) > 0:
		result = result.After(confirmAfter + time.Second)
	case len(p.kept) > 0:
		result = result.Within(watchEvery)
	case d.Canary:
		result = result.Within(slowWatchEvery)
	}
	return result, err
}

// awaitServices is the wait of hosts that are all empty. The timeout is for emptying them, so this comes on top.
func (d *Drain) awaitServices(p *pass, left string) step.Result {
	d.allowAtLeast(d.timeout() + d.Settings.Stable() + 2*noRoomAfter)
	_, name := d.splitKey(p.awaited)
	w := d.State.Services[p.awaited]
	wait := step.Wait("%s; %s is empty, and stays until the service %s is back at %d %s", left, p.kept[0], name, w.Want, plural(w.Want, "task"))
	if w.Whole == 0 {
		return wait.After(watchEvery)
	}
	first := d.firstEmptied(p)
	var due moment
	for _, other := range d.State.Services {
		due = max(due, d.dueAt(other, first))
	}
	wanted := d.State.time(due).Sub(d.Now())
	if wanted < -watchEvery {
		wanted = watchEvery
	}
	return step.Wait("%s; %s is empty, and stays until the service %s has been whole for %s", left, p.kept[0], name, step.Span(d.Settings.Stable())).
		After(min(wanted, watchEvery))
}

func (d *Drain) awaitDepartures() step.Result {
	const message = "the drained hosts are terminating"
	if slices.ContainsFunc(d.State.IDs(), func(id string) bool { return d.State.Hosts[id].Flags&needsCleanup != 0 }) {
		return step.Wait(message).After(awsapi.Settle)
	}
	if d.Prompt {
		return step.More(message)
	}
	var latest moment
	for _, e := range d.State.Hosts {
		latest = max(latest, e.Left)
	}
	return step.More(message).After(max(awsapi.Settle-d.State.age(latest, d.Now()), 2*time.Second))
}

func (p *pass) load(id string) int {
	if host := p.hosts[id]; host != nil {
		return host.Load()
	}
	return -1
}

func (d *Drain) explainHost(ctx context.Context, p *pass, id string) (string, error) {
	host := p.hosts[id]
	if host == nil {
		return "is in no cluster, and may still be about to join one", nil
	}
	tasks, known := p.tasks[id]
	if !known && (d.Elapsed() < explainAfter && !d.Expired() || !host.unschedulable()) {
		return fmt.Sprintf("is draining, with %d %s meant to run", host.Load(), plural(host.Load(), "task")), nil
	}
	if !known {
		found, err := Unstopped(ctx, d.API, []*Host{host})
		if err != nil {
			return "", err
		}
		tasks = found[host.ARN]
	}
	work, err := d.work(ctx, host, tasks)
	switch {
	case err != nil:
		return "", err
	case len(work) == 0:
		return "waits for its last tasks to stop", nil
	case !host.AgentConnected:
		monitor.Blocked(ctx)
		return fmt.Sprintf("has lost its ECS agent, so the task %s cannot be seen to stop", describe(work[0])), nil
	}
	return d.explainWork(ctx, host, work)
}

func (d *Drain) explainWork(ctx context.Context, host *Host, work []types.Task) (string, error) {
	running := slices.DeleteFunc(slices.Clone(work), stopping)
	if len(running) == 0 {
		// A task may have its time to stop from the agent's ECS_CONTAINER_STOP_TIMEOUT, which no API shows.
		if d.Expired() && d.Settings.timeoutIsDefault() && d.Now().Sub(endOf(work[0])) < longestStop {
			d.State.Longer = d.Elapsed() - d.Settings.Timeout() + lastTasksEvery
			d.allowAtLeast(d.timeout())
		}
		d.tellStopping(ctx, work[0])
		return fmt.Sprintf("waits for the task %s, which is still stopping", describe(work[0])), nil
	}
	if at := slices.IndexFunc(running, standalone); at >= 0 {
		return fmt.Sprintf("waits for the standalone task %s to end (Drain.StandaloneTasks: STOP would stop it)", describe(running[at])), nil
	}
	// This only words a message, so an error must not fail the drain.
	if protected, err := d.protected(ctx, host, running); err != nil {
		d.API.Log.WarnContext(ctx, "cannot read task protection", "error", err.Error())
	} else if protected != "" {
		return protected, nil
	}
	name := ServiceOf(running[0])
	count := len(slices.DeleteFunc(slices.Clone(running), func(task types.Task) bool { return ServiceOf(task) != name }))
	cause := fmt.Sprintf("waits for the service %s to replace %d %s, such as %s", name, count, plural(count, "task"), taskID(running[0]))
	s, err := service.Find(ctx, d.API, host.Cluster, name)
	tellAwaited(ctx, s)
	if s != nil && s.Trouble(d.Since) != "" {
		cause += ": " + s.Trouble(d.Since)
	} else if s != nil && s.PendingCount > 0 {
		cause += ": its new tasks have not started, and may have no room elsewhere"
	}
	return cause, err
}

func (d *Drain) protected(ctx context.Context, host *Host, tasks []types.Task) (string, error) {
	var arns []string
	for _, task := range tasks[:min(len(tasks), ecstask.PerCall)] {
		arns = append(arns, aws.ToString(task.TaskArn))
	}
	protected, _, err := ecstask.Protected(ctx, d.API, host.Cluster, arns)
	if err != nil {
		return "", err
	}
	for _, task := range tasks {
		for _, p := range protected {
			if aws.ToString(p.TaskArn) == aws.ToString(task.TaskArn) {
				until := aws.ToTime(p.ExpirationDate).UTC().Format(time.RFC3339)
				return fmt.Sprintf("waits for the task %s, which has task protection until %s", describe(task), until), nil
			}
		}
	}
	return "", nil
}

func describe(task types.Task) string {
	if name := ServiceOf(task); name != "" {
		return taskID(task) + " of the service " + name
	}
	return fmt.Sprintf("%s (%s)", taskID(task), awsapi.Name(aws.ToString(task.TaskDefinitionArn)))
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
