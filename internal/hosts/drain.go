package hosts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/service"
	"cfn-ecs-capacity/internal/step"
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

// Drain takes hosts out of service without losing a task. It is the one way in which a host leaves: it is set to
// DRAINING, every task on it is seen STOPPED on two reads, and then it goes without waiting for the others.
//
// The caller holds the group's lease, and bounds the wait with Settings.Timeout.
type Drain struct {
	*step.Run
	State    *State
	Settings *Settings
	// Cluster is where the hosts are expected. Those that are not there, or all if it is "", are looked for everywhere.
	Cluster string
	// Keep is the desired capacity below which terminations do not take the group. Further hosts are replaced, unless the
	// group has more than it desires.
	Keep int32
	// Hold records a minimum that was lowered to let hosts go.
	Hold *group.Hold
	// Release makes an empty host lose its scale-in protection and stay, rather than be terminated.
	Release bool

	daemons map[string][]string
}

// pass is what one Advance has found.
type pass struct {
	group *group.Live
	// staying holds the instances that have not been told to go, and hosts the registrations of those that have one.
	staying []string
	hosts   map[string]*Host
	tasks   map[string][]types.Task
	// empty holds the instances that may go now.
	empty []string
	// lingering counts the hosts that are nearly empty and not yet vacant.
	lingering int
	// unfinished says that the invocation's budget ran out.
	unfinished bool
	// overdue says that the timeout has passed and the hosts go regardless.
	overdue bool
}

// Advance moves the drain on, and is done when every host in State has gone.
func (d *Drain) Advance(ctx context.Context, g *group.Live) (step.Result, error) {
	p := &pass{group: g, tasks: map[string][]types.Task{}}
	if timeout := d.Settings.Timeout(); d.Settings.terminatesOnTimeout() && d.Elapsed() >= timeout {
		// Both the wait and this set of hosts must have had the whole timeout: either may be older than the other.
		p.overdue = d.Now().Sub(time.Unix(d.State.Epoch, 0)) >= timeout
		d.Allow(2*timeout + step.DefaultTimeout)
	}
	// Finding a thousand hosts again for each stretch of a sweep would take a third of its calls.
	if err := d.sweepOn(ctx, p); err != nil || p.unfinished && !p.overdue && !d.Expired() {
		return step.More("checking the stopped tasks of %d hosts", len(d.State.Hosts)), err
	}
	for _, stage := range []func(context.Context, *pass) error{d.seeOut, d.locate, d.cordon, d.examine, d.search, d.dismiss} {
		if err := stage(ctx, p); err != nil {
			return step.Done, err
		}
	}
	if !d.State.Draining() || d.Release && len(p.staying) == 0 {
		return step.Done, nil
	}
	return d.report(ctx, p)
}

func (d *Drain) clusterOf(id string) string {
	if at := d.State.Hosts[id].Cluster; at > 0 {
		return d.State.Clusters[at-1]
	}
	return d.Cluster
}

func (d *Drain) lookup(ctx context.Context, ids []string) (map[string]*Host, error) {
	byCluster, hosts := map[string][]string{}, map[string]*Host{}
	for _, id := range ids {
		byCluster[d.clusterOf(id)] = append(byCluster[d.clusterOf(id)], id)
	}
	for _, name := range slices.Sorted(maps.Keys(byCluster)) {
		found, err := Lookup(ctx, d.API, name, byCluster[name])
		if err != nil {
			return nil, err
		}
		maps.Copy(hosts, found)
	}
	return hosts, nil
}

func (d *Drain) locate(ctx context.Context, p *pass) (err error) {
	p.hosts, err = d.lookup(ctx, p.staying)
	return err
}

func (p *pass) where(match func(*Host) bool) []*Host {
	var hosts []*Host
	for _, id := range p.staying {
		if host := p.hosts[id]; host != nil && match(host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// batches splits hosts into runs of at most n that share a cluster.
func batches(hosts []*Host, n int) [][]*Host {
	var all [][]*Host
	for _, host := range hosts {
		if last := len(all) - 1; last >= 0 && len(all[last]) < n && all[last][0].Cluster == host.Cluster {
			all[last] = append(all[last], host)
		} else {
			all = append(all, []*Host{host})
		}
	}
	return all
}

// cordon sets the hosts to DRAINING. The emptiest go first: they have the room that tasks from the others would take.
func (d *Drain) cordon(ctx context.Context, p *pass) error {
	for _, host := range p.where(func(h *Host) bool { return !h.closed() }) {
		e := d.State.Hosts[host.ID]
		e.Empty, e.Since = 0, 0
	}
	active := p.where(func(h *Host) bool { return h.status() == "ACTIVE" })
	if len(active) == 0 {
		return nil
	}
	slices.SortStableFunc(active, func(a, b *Host) int { return a.Load() - b.Load() })
	for _, host := range active {
		e := d.State.Hosts[host.ID]
		e.Flags, e.Had = e.Flags|drained, max(e.Had, host.Load())
	}
	if err := d.Save(ctx); err != nil {
		return err
	}
	for i, batch := range batches(active, 10) {
		// Reads do not count here: a host that stays open may be given tasks, which then move twice.
		if i >= 10 && d.OutOfTime() {
			p.unfinished = true
			break
		}
		if err := d.setStatus(ctx, batch, types.ContainerInstanceStatusDraining); err != nil {
			return err
		}
	}
	return nil
}

// closed reports whether ECS places nothing on the host.
func (h *Host) closed() bool { return h.status() != "ACTIVE" && h.status() != "REGISTERING" }

// setStatus ignores the failures of single hosts: the next read shows what is still to do.
func (d *Drain) setStatus(ctx context.Context, hosts []*Host, status types.ContainerInstanceStatus) error {
	in := &ecs.UpdateContainerInstancesStateInput{Cluster: &hosts[0].Cluster, Status: status}
	for _, host := range hosts {
		in.ContainerInstances = append(in.ContainerInstances, host.ARN)
	}
	_, err := d.API.ECS().UpdateContainerInstancesState(ctx, in)
	return err
}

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
	} else if d.State.age(e.Empty, started) >= confirmAfter {
		p.empty = append(p.empty, id)
	}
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
