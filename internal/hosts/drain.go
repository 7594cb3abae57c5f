package hosts

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/step"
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
	if !d.State.Draining() || d.Release && d.State.allReleased() {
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
