package hosts

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
)

const (
	// fewestSwept is the number of hosts below which looking at each costs too little to matter.
	fewestSwept = 8
	// gatherFor is the longest that vacant hosts wait for others to share a sweep with.
	gatherFor = time.Minute
	// mostDoubts is how many sweeps may fail to clear a host before it is looked at on its own. They span the two minutes
	// that a container may take to stop.
	mostDoubts = 5
	// unstoppedSeen is the tally of a host on which a sweep has met a task that has not stopped.
	unstoppedSeen = -1
)

// sweep is one look at the tasks of many hosts, through one listing of their cluster's tasks with the desired status
// STOPPED. That takes two calls for a hundred tasks, where Unstopped takes two for each host.
//
// It covers only hosts that were closed and vacant before it began, so all their tasks are on the list from its first
// page on. But the list changes while it is paged, and ECS does not promise that no entry is skipped then. So a sweep
// clears a host only if it has met as many newly stopped tasks there as the host had when it was closed, and a host
// needs two looks, as always.
type sweep struct {
	Cluster string    `json:"cluster"`
	Started time.Time `json:"started"`
	// Tally counts the tasks that have stopped since the drain began, by tallyKey.
	Tally map[string]int `json:"tally"`
	Page  *string        `json:"page,omitempty"`
	Pages int            `json:"pages,omitempty"`
	Ended bool           `json:"ended,omitempty"`
}

// tallyKey is the end of a container instance's random id: whole ARNs would not fit the ledger.
func tallyKey(arn string) string { return arn[max(0, len(arn)-12):] }

// vacant reports whether ECS counts no task on the host and has all its processor and memory back. That is no proof:
// ECS may give them back while a task is still shutting down.
func (h *Host) vacant() bool {
	return h.Load() == 0 && !slices.ContainsFunc(h.RegisteredResources, func(all types.Resource) bool {
		name := aws.ToString(all.Name)
		return (name == "CPU" || name == "MEMORY") && !slices.ContainsFunc(h.RemainingResources, func(free types.Resource) bool {
			return aws.ToString(free.Name) == name && free.IntegerValue >= all.IntegerValue
		})
	})
}

// sweepAmong sweeps those of the due hosts for which that is the cheaper look, and returns the others.
func (d *Drain) sweepAmong(ctx context.Context, p *pass, due []*Host) ([]*Host, error) {
	var crowd, others []*Host
	for _, host := range due {
		if host.vacant() && d.State.Hosts[host.ID].Doubts < mostDoubts && (crowd == nil || host.Cluster == crowd[0].Cluster) {
			crowd = append(crowd, host)
		} else {
			others = append(others, host)
		}
	}
	if len(crowd) < max(fewestSwept, d.State.SweepPages) {
		d.State.Gathering = 0
		return due, nil
	}
	if d.gathers(p, crowd) {
		return others, nil
	}
	s := &sweep{Cluster: crowd[0].Cluster, Started: d.Now(), Tally: map[string]int{}}
	for _, host := range crowd {
		s.Tally[tallyKey(host.ARN)] = 0
	}
	d.State.Sweep, d.State.Gathering = s, 0
	if err := d.sweepOn(ctx, p); err != nil {
		return nil, err
	}
	if d.State.Sweep == nil {
		return due, nil
	}
	d.concludeSweep(p)
	return others, nil
}

// gathers reports whether a first look should wait, because many more hosts are about to be vacant.
func (d *Drain) gathers(p *pass, crowd []*Host) bool {
	unclosed := p.where(func(h *Host) bool { return !h.closed() && h.vacant() })
	if p.lingering+len(unclosed) < fewestSwept || slices.ContainsFunc(crowd, func(h *Host) bool { return d.State.Hosts[h.ID].Empty != 0 }) {
		return false
	}
	if d.State.Gathering == 0 {
		d.State.Gathering = d.State.moment(d.Now())
	}
	return d.State.age(d.State.Gathering, d.Now()) < gatherFor
}

// sweepOn goes on with the sweep under way. It gives up once looking at each host would have cost no more, or when ECS
// no longer takes its page token.
func (d *Drain) sweepOn(ctx context.Context, p *pass) error {
	s := d.State.Sweep
	for first := true; s != nil && !s.Ended; first = false {
		if !first && d.Tired() {
			p.unfinished = true
			return nil
		}
		err := d.sweepPage(ctx, s)
		refused := awsapi.Means(err, fault.InvalidRequest) || awsapi.Means(err, fault.NotFound)
		if refused || !s.Ended && s.Pages >= len(s.Tally) {
			d.State.Sweep, d.State.SweepPages = nil, 2*len(s.Tally)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Drain) sweepPage(ctx context.Context, s *sweep) error {
	page, err := d.API.ECS().ListTasks(ctx, &ecs.ListTasksInput{Cluster: &s.Cluster, DesiredStatus: types.DesiredStatusStopped, NextToken: s.Page})
	if err != nil {
		return err
	}
	tasks, err := d.describePage(ctx, s, page.TaskArns)
	if err != nil {
		return err
	}
	// A task that is listed but not described could be on any host, so its page is read again.
	if s.Pages++; slices.ContainsFunc(tasks, func(task types.Task) bool { return task.LastStatus == nil }) {
		return nil
	}
	for _, task := range tasks {
		key := tallyKey(aws.ToString(task.ContainerInstanceArn))
		switch count, covered := s.Tally[key]; {
		case !covered || count == unstoppedSeen:
		case *task.LastStatus != "STOPPED":
			s.Tally[key] = unstoppedSeen
		case aws.ToTime(task.StoppedAt).Unix() >= d.State.Epoch:
			s.Tally[key]++
		}
	}
	s.Page, s.Ended = page.NextToken, aws.ToString(page.NextToken) == ""
	return nil
}

// describePage asks twice about the tasks that would keep a host from being cleared. One stale answer would otherwise
// cost a whole sweep, and a task that any read shows STOPPED stays so.
func (d *Drain) describePage(ctx context.Context, s *sweep, arns []string) ([]types.Task, error) {
	tasks, err := describeTasks(ctx, d.API, s.Cluster, arns)
	if err != nil {
		return nil, err
	}
	var doubtful []string
	tasks = slices.DeleteFunc(tasks, func(task types.Task) bool {
		count, covered := s.Tally[tallyKey(aws.ToString(task.ContainerInstanceArn))]
		again := task.LastStatus == nil || *task.LastStatus != "STOPPED" && covered && count != unstoppedSeen
		if again {
			doubtful = append(doubtful, aws.ToString(task.TaskArn))
		}
		return again
	})
	second, err := describeTasks(ctx, d.API, s.Cluster, doubtful)
	return append(tasks, second...), err
}

// concludeSweep counts a sweep that has ended as one look at each of its hosts.
func (d *Drain) concludeSweep(p *pass) {
	s := d.State.Sweep
	if s == nil || !s.Ended {
		return
	}
	for _, host := range p.where((*Host).closed) {
		e := d.State.Hosts[host.ID]
		switch count, covered := s.Tally[tallyKey(host.ARN)]; {
		case !covered:
			continue
		case count == unstoppedSeen || count < e.Had || !host.vacant():
			e.Empty, e.Doubts = 0, e.Doubts+1
		default:
			d.foundEmpty(p, host.ID, s.Started)
		}
		e.Looked = d.State.moment(d.Now())
	}
	d.State.Sweep, d.State.SweepPages = nil, s.Pages
}
