package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
)

const (
	// confirmAfter separates the two reads that must both find a host empty, since one read may be stale.
	confirmAfter = 4 * time.Second
	// daemonWait is how long daemon tasks get once they are alone. ECS stops them last, and a container gets at most two
	// minutes to stop on its own.
	daemonWait = 3 * time.Minute
	// standaloneEvery is how often a busy host is searched for standalone tasks to stop.
	standaloneEvery = 2 * time.Minute
	// lastTasksEvery is how often a host's tasks are read while the last of them still hold processor or memory.
	lastTasksEvery = time.Minute
	// inconclusiveGap lengthens each wait for a host that reports no tasks while some turn out to be still stopping.
	inconclusiveGap = 20 * time.Second
	// usualDrain is how long the tasks of many hosts get to move and stop, before those that are left are read host by host.
	usualDrain = 3 * time.Minute
	// hostsPerRead is how many hosts share the calls that describe their tasks.
	hostsPerRead = 10
)

// due returns the unschedulable hosts whose tasks are worth reading: first those waiting for their second read, then those
// read longest ago.
func (d *Drain) due(ctx context.Context, p *pass) ([]*Host, error) {
	for _, id := range p.staying {
		d.State.Hosts[id].Flags &^= unread
	}
	var due []*Host
	for _, host := range p.where((*Host).unschedulable) {
		nearlyEmpty := host.Load() == 0
		if !nearlyEmpty {
			daemons, err := d.daemonsOf(ctx, host.Cluster)
			if err != nil {
				return nil, err
			}
			nearlyEmpty = host.seemsIdle(daemons)
		}
		if nearlyEmpty && !host.reportsNoTasks() {
			p.nearlyEmpty++
		}
		// No task comes to a host that stays unschedulable, so one that waits for its services needs no further read.
		if e := d.State.Hosts[host.ID]; e.emptied() && host.reportsNoTasks() {
			p.empty = append(p.empty, host.ID)
		} else if d.worthReading(host, nearlyEmpty) {
			due = append(due, host)
		}
	}
	slices.SortStableFunc(due, func(a, b *Host) int { return d.readOrder(a.ID, b.ID) })
	return d.deferReads(p, due), nil
}

func (d *Drain) readOrder(a, b string) int {
	x, y := d.State.Hosts[a], d.State.Hosts[b]
	return int(cmp.Or(min(y.Empty, 1)-min(x.Empty, 1), x.LastRead-y.LastRead))
}

// deferReads leaves only a sample of the hosts that still report tasks, while they are many and may soon report none.
func (d *Drain) deferReads(p *pass, due []*Host) []*Host {
	early := func(h *Host) bool { return !h.reportsNoTasks() && d.State.Hosts[h.ID].Empty == 0 }
	p.manyBusy = len(due) > manyHosts && len(slices.DeleteFunc(slices.Clone(due), (*Host).reportsNoTasks)) > hostsPerRead
	if len(due) <= manyHosts || d.State.age(max(d.State.DrainingSince, d.State.Stopped), d.Now()) >= usualDrain {
		return due
	}
	sample := 0
	if d.Settings.stopsStandalone() && d.unsettledFor(p.located) <= 0 { // By then a search would cover all the hosts.
		sample = hostsPerRead
	}
	return slices.DeleteFunc(due, func(h *Host) bool {
		if early(h) {
			sample--
		}
		return early(h) && sample < 0
	})
}

// worthReading decides from the host's counts. It also ends the waits of a host that has work again, and starts that of
// one whose last tasks have just been told to stop.
func (d *Drain) worthReading(host *Host, nearlyEmpty bool) bool {
	e := d.State.Hosts[host.ID]
	after := func(gap time.Duration) bool { return e.LastRead == 0 || d.State.age(e.LastRead, d.Now()) >= gap }
	switch {
	case !nearlyEmpty:
		e.Empty, e.Since = 0, 0
		return d.Settings.stopsStandalone() && after(standaloneEvery)
	case e.Empty != 0 || host.reportsNoTasks() && e.Inconclusive <= 1:
		return after(confirmAfter)
	case host.reportsNoTasks():
		return after(min(time.Duration(e.Inconclusive-1)*inconclusiveGap, lastTasksEvery))
	case e.LastRead == 0 && (!d.Settings.stopsStandalone() || host.Load() == 0):
		e.LastRead = d.State.moment(d.Now())
	}
	return after(lastTasksEvery)
}

func (d *Drain) findEmpty(ctx context.Context, p *pass) error {
	defer func() { p.empty = slices.Compact(slices.Sorted(slices.Values(p.empty))) }() // A listing's hosts are found twice.
	d.concludeListing(p)
	due, err := d.due(ctx, p)
	if d.State.Stopping != nil {
		return err // Hosts empty one after another meanwhile, and would each want a listing.
	}
	if err == nil && d.State.Listing == nil {
		due, err = d.listAmong(ctx, p, due)
	}
	// A host that a listing covers must get no other read meanwhile: the two would not be apart.
	if err != nil || d.State.Listing != nil {
		return err
	}
	return d.readHosts(ctx, p, due)
}

// readHosts reads the tasks of the hosts one by one, as far as the invocation's time goes.
func (d *Drain) readHosts(ctx context.Context, p *pass, due []*Host) error {
	all := batches(due, hostsPerRead)
	for i, batch := range all {
		// Finding thousands of hosts has taken most of the invocation, which must still get somewhere.
		if i > len(p.staying)/(2*hugeWave) && d.ShouldYield() {
			d.leaveUnread(p, slices.Concat(all[i:]...))
			break
		}
		started := d.Now()
		tasks, err := tasksOn(ctx, d.API, batch)
		if err != nil {
			return err
		}
		for _, host := range batch {
			if err := d.noteLeavers(ctx, host, tasks[host.ARN]); err != nil {
				return err
			}
			p.tasks[host.ID] = slices.DeleteFunc(tasks[host.ARN], ecstask.Stopped)
			if err := d.concludeRead(ctx, p, host, started); err != nil {
				return err
			}
		}
		if err := d.stopStandalone(ctx, p, batch); err != nil {
			return err
		}
	}
	return nil
}

// leaveUnread leaves hosts to the next full pass or, in a large drain, to readOn.
func (d *Drain) leaveUnread(p *pass, hosts []*Host) {
	p.unfinished = true
	d.behind = d.behind || d.State.Hosts[hosts[0].ID].LastRead == 0 || hosts[0].reportsNoTasks()
	// An emptied host that still reports tasks can go only straight after a read, which takes a full pass.
	if len(d.State.Hosts) <= 2*manyHosts || slices.ContainsFunc(hosts, func(h *Host) bool { return d.State.Hosts[h.ID].emptied() }) {
		p.hostsLeft = true
		return
	}
	for _, host := range hosts {
		d.State.Hosts[host.ID].Flags |= unread
	}
}

// noteLeavers adds the services of the tasks that have left the host, or are to, to those that the drain displaces.
func (d *Drain) noteLeavers(ctx context.Context, host *Host, tasks []types.Task) error {
	work, err := d.work(ctx, host, tasks)
	for _, task := range work {
		if e := d.State.Hosts[host.ID]; err == nil && d.noteDisplaced(host.Cluster, task) {
			e.TasksAtStart = max(e.TasksAtStart, 1)
		}
	}
	return err
}

// concludeRead draws the conclusion from a read of a host's tasks that began at the given time.
func (d *Drain) concludeRead(ctx context.Context, p *pass, host *Host, started time.Time) error {
	e, now := d.State.Hosts[host.ID], d.State.moment(d.Now())
	work, err := d.work(ctx, host, p.tasks[host.ID])
	if err != nil {
		return err
	}
	e.LastRead = now
	switch {
	case len(work) > 0:
		e.Empty, e.Since = 0, 0
	case len(p.tasks[host.ID]) > 0 && (e.Since == 0 || d.State.age(e.Since, started) < daemonWait):
		e.Empty, e.Since = 0, cmp.Or(e.Since, now)
	default:
		d.foundEmpty(p, host.ID, started)
	}
	return nil
}

func (d *Drain) foundEmpty(p *pass, id string, started time.Time) {
	if e := d.State.Hosts[id]; e.Empty == 0 {
		e.Empty, e.Flags = d.State.moment(d.Now()), e.Flags&^emptied
	} else if d.State.age(e.Empty, started) >= confirmAfter && d.unsettledFor(started) <= 0 {
		p.empty, e.Flags = append(p.empty, id), e.Flags|emptied
	}
}

// unsettledFor is how long reads may still miss a task that was placed just before its host was set to DRAINING.
func (d *Drain) unsettledFor(now time.Time) time.Duration {
	return awsapi.Settle - d.State.age(d.State.DrainingSince, now)
}
