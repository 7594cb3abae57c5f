package hosts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/group"
)

// joinGrace is how long after its launch an instance may still register at any moment, and be given a task.
const joinGrace = 3 * time.Minute

// search looks in every cluster for the instances that are not where they are expected. Wrong user data puts a host in
// another cluster, and its tasks there count as much as any. An instance is empty once two searches have not found it.
func (d *Drain) search(ctx context.Context, p *pass) error {
	strangers := slices.DeleteFunc(slices.Clone(p.staying), func(id string) bool { return p.hosts[id] != nil })
	s, started := &d.State.Search, d.Now()
	if len(strangers) == 0 {
		*s = search{}
		return nil
	}
	now := d.State.moment(started)
	for _, id := range strangers {
		d.State.Hosts[id].Since = cmp.Or(d.State.Hosts[id].Since, now)
	}
	s.Started = cmp.Or(s.Started, now)
	strangers, err := d.searchClusters(ctx, p, strangers)
	if err != nil || p.unfinished && s.After != "" {
		return err
	}
	began := s.Started
	*s = search{}
	machines, err := group.Machines(ctx, d.API, strangers)
	if err != nil {
		return err
	}
	for _, id := range strangers {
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

// searchClusters goes on with the search, and returns the instances that it has not found. Search.After is "" again
// once it has been through every cluster.
func (d *Drain) searchClusters(ctx context.Context, p *pass, strangers []string) ([]string, error) {
	s := &d.State.Search
	names, err := cluster.Names(ctx, d.API)
	if err != nil {
		return nil, err
	}
	for i, name := range slices.DeleteFunc(names, func(name string) bool { return name <= s.After }) {
		if i > 0 && d.Tired() {
			p.unfinished = true
			return strangers, nil
		}
		found, err := Lookup(ctx, d.API, name, strangers)
		if err != nil {
			return nil, err
		}
		for id := range found {
			e := d.State.Hosts[id]
			e.Cluster, e.Empty, e.Since, p.unfinished = d.State.clusterIndex(name), 0, 0, true
		}
		strangers, s.After = slices.DeleteFunc(strangers, func(id string) bool { return found[id] != nil }), name
	}
	s.After = ""
	return strangers, nil
}
