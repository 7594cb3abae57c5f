package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/service"
)

const (
	// watchEvery separates two reads of a displaced service while an emptied host waits for it, and slowWatchEvery otherwise.
	watchEvery     = 10 * time.Second
	slowWatchEvery = 30 * time.Second
	// fewServices can be read every watchEvery while their tasks move.
	fewServices = 200
	// A service that is short and gains no task fails the drain: after noRoomAfter if ECS says that it cannot place one,
	// after stalledAfter if ECS starts none, and after unplacedAfter if its tasks wait for managed scaling.
	noRoomAfter   = 90 * time.Second
	stalledAfter  = 5 * time.Minute
	unplacedAfter = 10 * time.Minute
)

// displaced is a service that had tasks on the hosts of a drain.
type displaced struct {
	// Want is the count that it must be back at, and Moved how many tasks it had on the hosts. Late says that it was found
	// only by its stopped tasks, and Want is yet to be read.
	Want  int  `json:"w,omitempty"`
	Moved int  `json:"m,omitempty"`
	Late  bool `json:"l,omitempty"`
	// Seen is its last read, and Checked the last search for its failed tasks.
	Seen    moment `json:"s,omitempty"`
	Checked moment `json:"c,omitempty"`
	// Whole is since when it has been at its count with no task failing.
	Whole moment `json:"h,omitempty"`
	// Calm is since when it has been seen to start no task.
	Calm moment `json:"q,omitempty"`
	// Short is since when it has been short and has not run more tasks than Best.
	Short moment `json:"o,omitempty"`
	Best  int    `json:"b,omitempty"`
	// Erratic says that many of its tasks ended before the operation, so it cannot be expected to keep its count.
	// Crashing says that they were failing soon after their start, so that is not the drain's doing either.
	Erratic  bool `json:"e,omitempty"`
	Crashing bool `json:"x,omitempty"`
}

// serviceKey is a service's name, with its cluster's unless that is the expected one.
func (gt *Gate) serviceKey(clusterName, name string) string {
	if clusterName == gt.Cluster {
		return name
	}
	return clusterName + "/" + name
}

func (gt *Gate) splitKey(key string) (clusterName, name string) {
	if clusterName, name, elsewhere := strings.Cut(key, "/"); elsewhere {
		return clusterName, name
	}
	return gt.Cluster, key
}

func (s *State) displace(key string, service *displaced) {
	if s.Services == nil {
		s.Services = map[string]*displaced{}
	}
	if s.Services[key] == nil {
		s.Services[key] = service
	}
}

// noteDisplaced adds the service of a task that has stopped during the drain. It may have come after the workload was read.
func (d *Drain) noteDisplaced(clusterName string, task types.Task) (was bool) {
	name := ServiceOf(task)
	if name == "" || task.StoppedAt != nil && task.StoppedAt.Unix() < d.State.Epoch {
		return false
	}
	s := d.State
	s.displace(d.serviceKey(clusterName, name), &displaced{Late: true, Moved: 1})
	if ecstask.Stopped(task) {
		ended := *cmp.Or(task.StoppedAt, new(d.Now()))
		s.Vacated, s.Ended = max(s.Vacated, s.moment(*cmp.Or(task.StoppingAt, &ended))+1), max(s.Ended, s.moment(ended)+1)
	}
	return true
}

// watch keeps each emptied host until the displaced services are whole, and fails the drain when one will not be.
func (d *Drain) watch(ctx context.Context, p *pass) error {
	if len(d.State.Services) == 0 || p.overdue || d.Waived || d.waived() && !d.Upgrade || len(p.staying) == 0 {
		return nil
	}
	// A canary's hosts are the way back together, the idle ones too.
	early := d.Canary && slices.ContainsFunc(p.staying, func(id string) bool { return !d.State.Hosts[id].emptied() })
	if slices.Sort(p.empty); !early {
		p.kept = slices.DeleteFunc(slices.Clone(p.empty), func(id string) bool { return !d.Canary && d.State.Hosts[id].TasksAtStart == 0 })
	}
	if err := d.readDisplaced(ctx, p); err != nil {
		return err
	}
	if early {
		p.empty = nil
		return nil
	}
	var through moment = math.MaxInt32
	for _, key := range slices.Sorted(maps.Keys(d.State.Services)) {
		if own := d.wholeAfter(d.State.Services[key]); own < through {
			through, p.awaited = own, key
		}
	}
	stays := func(id string) bool { return d.State.Hosts[id].Empty > through }
	if d.Canary && slices.ContainsFunc(p.staying, stays) {
		p.empty = nil
		return nil
	}
	p.kept = slices.DeleteFunc(p.kept, func(id string) bool { return !stays(id) })
	p.empty = slices.DeleteFunc(p.empty, func(id string) bool { _, kept := slices.BinarySearch(p.kept, id); return kept })
	return nil
}

// window is how long a service must have done without a host, by reads of which the last may be stale. In a rollback it may
// still have tasks on hosts that make them fail, so finding room must do.
func (d *Drain) window(w *displaced) moment {
	window := d.Settings.Stable() + awsapi.Settle
	switch {
	case (w.Erratic || d.Rollback) && w.Whole == 0:
		window = max(window, 2*noRoomAfter)
	case d.Rollback:
		window = awsapi.Settle
	}
	return seconds(window)
}

// wholeAfter returns the last moment at which a host may have emptied for the service to have done without it for long
// enough.
func (d *Drain) wholeAfter(w *displaced) moment {
	switch {
	case !w.Erratic && !d.Rollback && (w.Whole == 0 || w.Seen-w.Whole < d.window(w)):
		return 0
	case w.Seen >= d.stableAt(w):
		return w.Seen
	}
	return w.Seen - d.window(w)
}

// stableAt returns from when a read shows that a service which has stayed whole has done without all the empty hosts for long
// enough. That time counts from when their tasks were told to stop, so it runs while those shut down and are read. A count
// might include such tasks, so the service must have started none since, and be read once they have stopped.
func (d *Drain) stableAt(w *displaced) moment {
	s, lag := d.State, seconds(awsapi.Settle)
	if s.Vacated == 0 || w.Calm == 0 || w.Whole == 0 {
		return math.MaxInt32
	}
	return max(s.Vacated+seconds(d.Settings.Stable())+lag, s.Ended+lag, w.Calm+d.window(w))
}

// dueAt returns from when a read of a service that stays as it is would let the first of the kept hosts go.
func (d *Drain) dueAt(w *displaced, first moment) moment {
	return max(w.Whole+d.window(w), first, min(first+d.window(w), d.stableAt(w)))
}

// firstEmptied returns when the next of the kept hosts to go was found empty. A canary's go together.
func (d *Drain) firstEmptied(p *pass) (first moment) {
	for _, id := range p.kept {
		if empty := d.State.Hosts[id].Empty; first == 0 || empty > first == d.Canary {
			first = empty
		}
	}
	return first
}

func seconds(d time.Duration) moment { return moment(d / time.Second) }

// readDisplaced reads the services that are due, those read longest ago first.
func (d *Drain) readDisplaced(ctx context.Context, p *pass) error {
	gap, first, now := slowWatchEvery, d.firstEmptied(p), d.State.moment(d.Now())
	switch {
	case len(p.kept) > 0:
		gap = watchEvery / 2
	case len(d.State.Services) <= fewServices && d.State.age(d.State.DrainingSince, d.Now()) < usualDrain/2:
		gap = watchEvery - 2*time.Second
	}
	due := slices.DeleteFunc(slices.Sorted(maps.Keys(d.State.Services)), func(key string) bool {
		w := d.State.Services[key]
		if w.Seen == 0 && len(p.kept) == 0 {
			// An earlier read would take the start of the replacements for a restart, and look for failures.
			return d.State.age(1, d.Now()) < slowWatchEvery
		}
		decides := len(p.kept) > 0 && w.Seen < d.dueAt(w, first) && d.dueAt(w, first) <= now
		return !decides && d.State.age(cmp.Or(w.Seen, 1), d.Now()) < gap
	})
	slices.SortStableFunc(due, func(a, b string) int { return int(d.State.Services[a].Seen - d.State.Services[b].Seen) })
	for more := false; len(due) > 0; more = true {
		clusterName, _ := d.splitKey(due[0])
		var names []string
		due = slices.DeleteFunc(due, func(key string) bool {
			other, name := d.splitKey(key)
			taken := other == clusterName && len(names) < 10
			if taken {
				names = append(names, name)
			}
			return taken
		})
		if more && d.ShouldYield() {
			p.unfinished = true
			return nil
		}
		if err := d.readBatch(ctx, p, clusterName, names); err != nil {
			return err
		}
	}
	return nil
}

func (d *Drain) readBatch(ctx context.Context, p *pass, clusterName string, names []string) error {
	found, err := service.Describe(ctx, d.API, clusterName, names)
	if err != nil {
		return err
	}
	outOfTime := d.OutOfTimeAfter(time.Second)
	for i, name := range names {
		// The search for a large service's failures takes seconds.
		if i > 0 && outOfTime() {
			p.unfinished = true
			return nil
		}
		key := d.serviceKey(clusterName, name)
		w, at := d.State.Services[key], slices.IndexFunc(found, func(s *service.Service) bool { return s.Name == name })
		if at < 0 || !needsHosts(found[at]) {
			// A stale read may lack a service that is new, so it is read again like the others.
			w.Seen = d.State.moment(d.Now())
			w.Whole, w.Calm, w.Short = cmp.Or(w.Whole, w.Seen), cmp.Or(w.Calm, w.Seen), 0
			continue
		}
		if err := d.assess(ctx, p, w, found[at]); err != nil {
			return err
		}
	}
	return nil
}

// assess takes in one read of a displaced service.
func (d *Drain) assess(ctx context.Context, p *pass, w *displaced, s *service.Service) error {
	now, running := d.State.moment(d.Now()), int(s.RunningCount)
	if w.Late {
		w.Late, w.Want = false, int(s.DesiredCount) // What it ran before is not known, and many of its tasks may be on their way.
	}
	want := min(w.Want, int(s.DesiredCount))
	if err := d.checkFailures(ctx, p, w, s, running < want); err != nil {
		return err
	}
	switch {
	case s.PendingCount > 0:
		w.Calm = 0
	case w.Calm == 0 || s.StartedSince(d.State.time(w.Seen).Add(-awsapi.Settle)):
		w.Calm = now
	}
	w.Seen = now
	if running >= want {
		w.Whole, w.Short = cmp.Or(w.Whole, now), 0
		return nil
	}
	if w.Whole = 0; w.Short == 0 || running > w.Best || launching(p.group) {
		w.Short, w.Best = now, running
	}
	cause, err := d.stalled(ctx, p, w, s, want)
	if cause == "" {
		return err
	}
	if d.waived() {
		w.Want = running
		return nil
	}
	return refusalOf(fault.NotStabilized, []Risk{{
		Services: []string{s.Name}, Cause: fmt.Sprintf("the service %s runs %d of %d tasks without the drained hosts: %s", s.Name, running, want, cause),
		Advice: "The hosts are ACTIVE again. Make room for the tasks, or correct what keeps them from running on the other hosts",
	}})
}

// launching reports whether the group has hosts on their way that may bring room.
func launching(g *group.Live) bool { return slices.ContainsFunc(g.Instances, group.Booting) }

// stalled says why a service that is short will not be whole, or returns "" while it may be.
func (d *Drain) stalled(ctx context.Context, p *pass, w *displaced, s *service.Service, want int) (string, error) {
	lasted, starting := d.State.age(w.Short, d.Now()), int(s.RunningCount+s.PendingCount) >= want
	switch {
	case !starting && lasted >= noRoomAfter && s.Unplaced() != "":
		return s.Unplaced(), nil
	case !starting && lasted >= stalledAfter && len(p.empty) == len(p.staying) && !w.Erratic && !d.Rollback:
		return cmp.Or(s.Trouble(d.Since), "ECS starts no more"), nil
	case s.PendingCount > 0 && lasted >= unplacedAfter:
		tasks, err := s.SomeTasks(ctx, d.API, types.DesiredStatusRunning)
		if slices.ContainsFunc(tasks, ecstask.Unplaced) {
			return "its new tasks wait for hosts that managed scaling does not add", err
		}
		return "", err
	}
	return "", nil
}
