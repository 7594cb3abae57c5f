package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// Drain takes hosts out of service without losing a task. It is the one way in which a host leaves: it is set to
// DRAINING, every task on it is seen STOPPED on two reads, the services that it displaced are seen whole, and then it
// goes without waiting for the others.
type Drain struct {
	*Gate
	// Keep is the desired capacity below which terminations do not take the group. Further hosts are replaced, unless the
	// group has more than it desires.
	Keep int32
	// UnprotectOnly makes an empty host lose its scale-in protection and stay, rather than be terminated.
	UnprotectOnly bool
	// KeepHosts leaves the hosts as they are once they could go, for Reactivate.
	KeepHosts bool
	// Prompt ends the drain as soon as one read shows its hosts leaving. The caller must then refuse any later read that
	// State.Predates. Otherwise the drain waits until there can be no such read.
	Prompt bool
	// Began is when the operation did. Tasks that failed earlier are not the drain's doing.
	Began time.Time
	// Upgrade says that the tasks go to hosts of a new kind, and Canary that none of those has proved itself yet.
	Upgrade, Canary bool
	// Rollback says that the drain takes back an operation: the services must find room, but need not be stable.
	Rollback bool
	// Waived says that the hosts are to go even if their services then have no room. Their tasks must still stop first.
	Waived bool

	// behind says that the invocation has ended with reads or stops to make that wait for no task.
	behind bool
}

// mostOwnTime bounds what a large drain's own calls add to the default timeout.
const mostOwnTime = 2 * time.Hour

func (d *Drain) waived() bool { return d.Waived || d.Settings.TerminatesOnTimeout() }

// timeout is the time that the hosts have to empty.
func (gt *Gate) timeout() time.Duration {
	if gt.Settings.timeoutIsDefault() {
		return gt.Settings.Timeout() + gt.State.Longer
	}
	return gt.Settings.Timeout()
}

// allowAtLeast lengthens the current wait.
func (d *Drain) allowAtLeast(timeout time.Duration) {
	if d.Since.Add(timeout + d.Queued).After(d.Deadline) {
		d.Allow(timeout)
	}
}

// pass is what one Advance has found.
type pass struct {
	group *group.Live
	// staying holds the instances that have not been told to go, and hosts the registrations of those that have one.
	staying []string
	hosts   map[string]*Host
	tasks   map[string][]types.Task
	// located is when the read of the hosts began.
	located time.Time
	// empty holds the instances that may go now.
	empty []string
	// kept holds the empty ones that stay as the way back, and awaited is a service that they wait for.
	kept    []string
	awaited string
	// nearlyEmpty counts the hosts that have only daemons or stopping tasks left, and still report some.
	nearlyEmpty int
	// manyBusy says that too many hosts still report tasks to find the standalone ones host by host.
	manyBusy bool
	// unfinished says that the invocation's budget ran out, and hostsLeft that the next pass has more to do with the hosts.
	unfinished, hostsLeft bool
	// overdue says that the timeout has passed and the hosts go regardless.
	overdue bool
}

// Advance moves the drain on, and is done when every host in State has gone.
func (d *Drain) Advance(ctx context.Context, g *group.Live) (step.Result, error) {
	started := d.Now()
	d.behind = false
	result, err := d.advance(ctx, g)
	// The timeout is for the tasks to leave, and not for us to see that they have.
	if s := d.State; d.behind && len(s.Hosts) > manyHosts && d.Settings.timeoutIsDefault() && s.Longer < mostOwnTime {
		s.Longer += d.Now().Sub(started).Truncate(time.Second) + 2*time.Second // With the pause until the next invocation.
		d.allowAtLeast(d.timeout())
	}
	return result, err
}

func (d *Drain) advance(ctx context.Context, g *group.Live) (step.Result, error) {
	if d.seenGone(g) {
		*d.State = State{Last: d.State.Last, Shapes: d.State.Shapes}
		return step.Done, nil
	}
	p := &pass{group: g, tasks: map[string][]types.Task{}}
	if timeout := d.timeout(); d.Settings.TerminatesOnTimeout() && d.Elapsed() >= timeout {
		// Both the wait and this set of hosts must have had the whole timeout: either may be older than the other.
		p.overdue = d.Now().Sub(d.State.time(0)) >= timeout
		d.Allow(2*timeout + step.DefaultTimeout)
	}
	// Finding a thousand hosts again for each stretch of a listing would take a third of its calls.
	if err := d.continueListing(ctx, p); err != nil || p.unfinished && !p.overdue && !d.Expired() {
		return step.More("checking the stopped tasks of %d hosts", len(d.State.Hosts)), err
	}
	if err := d.trackLeaving(ctx, p); err != nil {
		return step.Done, err
	}
	if result, err := d.glance(ctx, p); err != nil || result.Waiting() {
		return result, err
	}
	d.State.Located = 0
	for _, stage := range []func(context.Context, *pass) error{d.locate, d.setDraining, d.survey, d.stopFamilies, d.findEmpty, d.search, d.watch, d.removeEmpty} {
		if err := stage(ctx, p); err != nil {
			return step.Done, err
		}
	}
	if len(p.staying) > manyHosts && !p.hostsLeft {
		d.State.Located = d.State.moment(p.located)
	}
	if !d.State.Draining() {
		d.State.Forget()
	}
	if !d.State.Draining() || d.UnprotectOnly && len(d.State.leftInGroup()) == len(d.State.Hosts) || d.KeepHosts && len(p.empty) == len(p.staying) {
		return step.Done, nil
	}
	return d.report(ctx, p)
}

func (d *Drain) clusterOfHost(id string) string {
	if at := d.State.Hosts[id].Cluster; at > 0 {
		return d.State.Clusters[at-1]
	}
	return d.Cluster
}

func (d *Drain) lookup(ctx context.Context, ids []string) (map[string]*Host, error) {
	byCluster, hosts := map[string][]string{}, map[string]*Host{}
	for _, id := range ids {
		byCluster[d.clusterOfHost(id)] = append(byCluster[d.clusterOfHost(id)], id)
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
	// Hosts that were read a moment ago, to weigh their drain, need no other read before they are set to DRAINING.
	if r := d.recent; r.begun && d.hasRead(d.Cluster) && len(d.State.Clusters) == 0 && !p.overdue {
		p.located = r.readAt
		p.hosts, err = d.hostsAmong(ctx, d.Cluster, p.staying)
		if err == nil && len(p.where(func(h *Host) bool { return h.status() == "ACTIVE" })) == len(p.staying) {
			d.recent.hosts = nil
			return nil
		}
	}
	p.located, d.recent.hosts = d.Now(), nil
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
