package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/group"
)

// joinGrace is how long after its launch an instance may still register at any moment, and be given a task.
const joinGrace = 3 * time.Minute

// search looks in every cluster for the instances that are not where they are expected. Wrong user data puts a host in
// another cluster, and its tasks there count as much as any. An instance is empty once two searches have not found it.
//
// A registration without an agent may be one that the instance has left for another cluster, so it takes a search too.
func (d *Drain) search(ctx context.Context, p *pass) error {
	s, started := &d.State.Search, d.Now()
	missing := d.missing(p)
	if len(missing) == 0 {
		*s = search{}
		return nil
	}
	s.Started = cmp.Or(s.Started, d.State.moment(started))
	missing, err := d.searchClusters(ctx, p, missing)
	if err != nil || p.unfinished && s.After != "" {
		return err
	}
	began := s.Started
	*s = search{}
	var notFound []string
	for _, id := range missing {
		if p.hosts[id] == nil {
			notFound = append(notFound, id)
		} else {
			d.State.Hosts[id].Flags |= searched
		}
	}
	machines, err := group.EC2Instances(ctx, d.API, notFound)
	if err != nil {
		return err
	}
	for _, id := range notFound {
		e := d.State.Hosts[id]
		booting := group.Booting(*p.group.Instance(id))
		age := d.State.age(e.Since, started)
		if launched := machines[id].Launched; !launched.IsZero() {
			age = max(age, started.Sub(launched))
		}
		if e.Since <= began && age >= joinGrace && (!booting || d.State.age(e.Since, started) >= joinGrace) {
			d.foundEmpty(p, id, started)
		}
	}
	return nil
}

// missing returns the instances to search for, and takes them out of those that may go.
func (d *Drain) missing(p *pass) (ids []string) {
	for _, id := range p.staying {
		switch e, host := d.State.Hosts[id], p.hosts[id]; {
		case host == nil:
			e.Since, ids = cmp.Or(e.Since, d.State.moment(d.Now())), append(ids, id)
		case host.AgentConnected:
			e.Flags &^= searching | searched
		case e.Flags&searched == 0:
			p.empty = slices.DeleteFunc(p.empty, func(empty string) bool { return empty == id })
			if d.State.Search.After == "" || e.Flags&searching != 0 { // A search under way has passed some clusters.
				e.Flags, ids = e.Flags|searching, append(ids, id)
			}
		}
	}
	return ids
}

// searchClusters goes on with the search, and returns the instances that it has not found. Search.After is "" again
// once it has been through every cluster.
func (d *Drain) searchClusters(ctx context.Context, p *pass, notFound []string) ([]string, error) {
	s := &d.State.Search
	names, err := cluster.Names(ctx, d.API)
	if err != nil {
		return nil, err
	}
	for i, name := range slices.DeleteFunc(names, func(name string) bool { return name <= s.After }) {
		if i > 0 && d.ShouldYield() {
			p.unfinished = true
			return notFound, nil
		}
		found, err := Lookup(ctx, d.API, name, notFound)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(found, func(id string, host *Host) bool { return !host.supersedes(p.hosts[id]) })
		for _, id := range slices.Sorted(maps.Keys(found)) {
			if err := d.deregisterOld(ctx, p.group, p.hosts[id], found[id]); err != nil {
				return nil, err
			}
			e := d.State.Hosts[id]
			e.Flags &^= searching
			e.Cluster, e.Empty, e.Since, p.unfinished = d.State.clusterIndex(name), 0, 0, true
		}
		notFound, s.After = slices.DeleteFunc(notFound, func(id string) bool { return found[id] != nil }), name
	}
	s.After = ""
	return notFound, nil
}

// supersedes reports whether the instance's tasks are rather under this registration than under one without an agent.
func (h *Host) supersedes(old *Host) bool {
	return old == nil || h.AgentConnected || aws.ToTime(h.RegisteredAt).After(aws.ToTime(old.RegisteredAt))
}

// deregisterOld removes the registration that an instance has left, which would keep its cluster from being deleted.
func (d *Drain) deregisterOld(ctx context.Context, g *group.Live, old, current *Host) error {
	if old == nil || old.ARN == current.ARN || d.UnprotectOnly {
		return nil
	}
	return d.Make(ctx, g, deregister{host: old})
}
