package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/engine/step"
)

// Reading thousands of hosts at every poll would take all of the quota. Between two full passes a large drain therefore
// only glances at a sample, which tells when the next one is worth making. A glance lets no host go.

// fullPassEvery is the longest time between two full passes over this many hosts.
func fullPassEvery(hosts int) time.Duration {
	return max(30*time.Second, time.Duration(hosts)*time.Second/20)
}

// glance returns a wait if a full pass would have nothing to do yet.
func (d *Drain) glance(ctx context.Context, full *pass) (step.Result, error) {
	s, p := d.State, &pass{group: full.group, staying: full.staying}
	if len(p.staying) <= manyHosts || full.overdue || d.Expired() || s.Listing != nil || s.Located == 0 ||
		s.age(s.Located, d.Now()) >= fullPassEvery(len(p.staying)) {
		return step.Done, nil
	}
	left := fmt.Sprintf("%d hosts left", len(p.staying))
	if wait := d.unsettledFor(d.Now()); wait > 0 {
		return step.Wait("%s; they have been set to DRAINING", left).After(wait), nil
	}
	if d.unsettledFor(s.time(s.Located)) > 0 {
		return step.Done, nil // No read has yet been sure to show them so.
	}
	if read, err := d.readOn(ctx, p); err != nil || read {
		return step.More("%s", left), err
	}
	var open []string
	for _, id := range p.staying {
		if s.Hosts[id].emptied() {
			p.empty = append(p.empty, id)
		} else {
			open = append(open, id)
		}
	}
	if ready, err := d.mostlyEmpty(ctx, open); err != nil || ready {
		return step.Done, err
	}
	if err := d.stopFamilies(ctx, p); err != nil {
		return step.Done, err
	}
	switch err := d.watch(ctx, p); {
	case err != nil || len(p.empty) > 0:
		return step.Done, err
	case p.unfinished:
		return step.More("%s", left), nil
	case len(open) == 0:
		return d.awaitServices(p, left), nil
	}
	result := step.Wait("%s; %d of them wait for their tasks to move and stop", left, len(open))
	if d.Canary || len(p.kept) > 0 {
		result = result.Within(watchEvery)
	}
	return result, nil
}

// readOn reads some of the hosts that a pass has left unread, and reports whether there were any. It finds only those: finding
// them all again would leave little of an invocation for their tasks.
func (d *Drain) readOn(ctx context.Context, p *pass) (read bool, err error) {
	ids := slices.DeleteFunc(slices.Clone(p.staying), func(id string) bool { return d.State.Hosts[id].Flags&unread == 0 })
	if len(ids) == 0 || d.State.Stopping != nil {
		return false, nil
	}
	slices.SortStableFunc(ids, d.readOrder)
	some := &pass{group: p.group, staying: ids[:min(len(ids), manyHosts)], tasks: map[string][]types.Task{}, located: d.Now()}
	if some.hosts, err = d.lookup(ctx, some.staying); err != nil {
		return true, err
	}
	d.forgetOpen(some)
	due, err := d.due(ctx, some)
	if err == nil {
		err = d.readHosts(ctx, some, due)
	}
	if err == nil {
		err = d.watch(ctx, p)
	}
	return true, err
}

// mostlyEmpty reports whether nearly all of a sample of the hosts report no tasks.
func (d *Drain) mostlyEmpty(ctx context.Context, ids []string) (bool, error) {
	if len(ids) == 0 || d.State.Stopping != nil {
		return false, nil
	}
	sample := ids[:min(len(ids), manyHosts)]
	found, err := d.lookup(ctx, sample)
	busy := 0
	for _, host := range found {
		if !host.reportsNoTasks() {
			busy++
		}
	}
	return busy <= len(sample)/10, err
}
