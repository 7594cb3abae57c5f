package hosts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/service"
)

const (
	// confirmAfter separates the two looks that must both find a host empty, since one read may be stale.
	confirmAfter = 4 * time.Second
	// daemonWait is how long daemon tasks get once they are alone. ECS stops them last, and a container gets at most two
	// minutes to stop on its own.
	daemonWait = 3 * time.Minute
	// standaloneEvery is how often a busy host is searched for standalone tasks to stop.
	standaloneEvery = 2 * time.Minute
	// lingerEvery is how often a host is looked at while its last tasks still hold processor or memory.
	lingerEvery = time.Minute
	// doubtGap lengthens each wait for a vacant host whose tasks turn out to be still stopping.
	doubtGap = 20 * time.Second
	// lookBatch is how many hosts share the calls that describe their tasks.
	lookBatch = 10
)

func (d *Drain) daemonsOf(ctx context.Context, clusterName string) ([]string, error) {
	if names, ok := d.daemons[clusterName]; ok {
		return names, nil
	}
	names, err := service.Daemons(ctx, d.API, clusterName)
	if d.daemons == nil {
		d.daemons = map[string][]string{}
	}
	if err == nil {
		d.daemons[clusterName] = names
	}
	return names, err
}

// due returns the closed hosts whose tasks are worth a look: first those waiting for their second, then those looked
// at longest ago.
func (d *Drain) due(ctx context.Context, p *pass) ([]*Host, error) {
	var due []*Host
	for _, host := range p.where((*Host).closed) {
		nearlyEmpty := host.Load() == 0
		if !nearlyEmpty {
			daemons, err := d.daemonsOf(ctx, host.Cluster)
			if err != nil {
				return nil, err
			}
			nearlyEmpty = host.Load() <= len(daemons)
		}
		if nearlyEmpty && !host.vacant() {
			p.lingering++
		}
		if d.worthALook(host, nearlyEmpty) {
			due = append(due, host)
		}
	}
	slices.SortStableFunc(due, func(a, b *Host) int {
		x, y := d.State.Hosts[a.ID], d.State.Hosts[b.ID]
		return int(cmp.Or(min(y.Empty, 1)-min(x.Empty, 1), x.Looked-y.Looked))
	})
	return due, nil
}

// worthALook decides from the host's counts. It also ends the waits of a host that has work again, and starts that of
// one whose last tasks have just been told to stop.
func (d *Drain) worthALook(host *Host, nearlyEmpty bool) bool {
	e := d.State.Hosts[host.ID]
	after := func(gap time.Duration) bool { return e.Looked == 0 || d.State.age(e.Looked, d.Now()) >= gap }
	switch {
	case !nearlyEmpty:
		e.Empty, e.Since = 0, 0
		return d.Settings.stopsStandalone() && after(standaloneEvery)
	case e.Empty != 0 || host.vacant() && e.Doubts <= 1:
		return after(confirmAfter)
	case host.vacant():
		return after(min(time.Duration(e.Doubts-1)*doubtGap, lingerEvery))
	case e.Looked == 0 && !d.Settings.stopsStandalone():
		e.Looked = d.State.moment(d.Now())
	}
	return after(lingerEvery)
}

func (d *Drain) examine(ctx context.Context, p *pass) error {
	d.concludeSweep(p)
	due, err := d.due(ctx, p)
	if err == nil && d.State.Sweep == nil {
		due, err = d.sweepAmong(ctx, p, due)
	}
	// A host that a sweep covers must get no other look meanwhile: the two would not be apart.
	if err != nil || d.State.Sweep != nil {
		return err
	}
	for i, batch := range batches(due, lookBatch) {
		if i > 0 && d.Tired() {
			p.unfinished = true
			break
		}
		started := d.Now()
		tasks, err := Unstopped(ctx, d.API, batch)
		if err != nil {
			return err
		}
		for _, host := range batch {
			p.tasks[host.ID] = tasks[host.ARN]
			if err := d.judge(ctx, p, host, started); err != nil {
				return err
			}
		}
	}
	return nil
}

// judge draws the conclusion from a look at a host's tasks that began at the given time.
func (d *Drain) judge(ctx context.Context, p *pass, host *Host, started time.Time) error {
	e, now := d.State.Hosts[host.ID], d.State.moment(d.Now())
	work, err := d.work(ctx, host, p.tasks[host.ID])
	if err != nil {
		return err
	}
	e.Looked = now
	switch {
	case len(work) > 0:
		e.Empty, e.Since = 0, 0
		return d.stopStandalone(ctx, host, work)
	case len(p.tasks[host.ID]) > 0 && (e.Since == 0 || d.State.age(e.Since, started) < daemonWait):
		e.Empty, e.Since = 0, cmp.Or(e.Since, now)
	default:
		d.foundEmpty(p, host.ID, started)
	}
	return nil
}

func (d *Drain) foundEmpty(p *pass, id string, started time.Time) {
	if e := d.State.Hosts[id]; e.Empty == 0 {
		e.Empty = d.State.moment(d.Now())
	} else if d.State.age(e.Empty, started) >= confirmAfter && d.unsettledFor(started) <= 0 {
		p.empty = append(p.empty, id)
	}
}

// unsettledFor is how long reads may still miss a task that was placed just before its host was closed.
func (d *Drain) unsettledFor(now time.Time) time.Duration {
	return awsapi.Settle - d.State.age(d.State.Closed, now)
}

// work returns the tasks that are not daemons.
func (d *Drain) work(ctx context.Context, host *Host, tasks []types.Task) ([]types.Task, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	daemons, err := d.daemonsOf(ctx, host.Cluster)
	return slices.DeleteFunc(slices.Clone(tasks), func(task types.Task) bool { return slices.Contains(daemons, ServiceOf(task)) }), err
}

func (d *Drain) stopStandalone(ctx context.Context, host *Host, tasks []types.Task) error {
	for _, task := range tasks {
		if !d.Settings.stopsStandalone() || !standalone(task) || stopping(task) {
			continue
		}
		_, err := d.API.ECS().StopTask(ctx, &ecs.StopTaskInput{
			Cluster: &host.Cluster, Task: task.TaskArn, Reason: aws.String("Its host is leaving, and Drain.StandaloneTasks is STOP"),
		})
		if err != nil {
			d.State.Hosts[host.ID].Looked = 0
			return err
		}
	}
	return nil
}
