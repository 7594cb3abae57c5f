package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

const (
	// fewestListed is the number of hosts below which reading each one's tasks costs too little to matter.
	fewestListed = 8
	// listingDelay is the longest that hosts which report no tasks wait for others to share a listing with.
	listingDelay = 90 * time.Second
	// mostInconclusive is how many listings may fail to clear a host before its tasks are read on their own. They span the
	// two minutes that a container may take to stop.
	mostInconclusive = 5
	// unstoppedSeen is the count of a host on which a listing has met a task that has not stopped.
	unstoppedSeen = -1
)

// listing is one read of the tasks of many hosts, through one paged list of their cluster's tasks with the desired status
// STOPPED. That takes two calls for a hundred tasks, where Unstopped takes two for each host.
//
// It covers only hosts that were unschedulable and reported no tasks before it began, so all their tasks are on the list
// from its first page on. But the list changes while it is paged, and ECS does not promise that no entry is skipped then. So
// a listing clears a host only if it has met as many newly stopped tasks there as the host had when it was set to DRAINING,
// and a host needs two reads, as always. The first may be a survey.
type listing struct {
	Cluster string    `json:"cluster"`
	Started time.Time `json:"started"`
	// Stopped counts the tasks that have stopped since the drain began, by the shortID of their host.
	Stopped map[string]int `json:"tally"`
	// Survey is set in a survey, and has each host's count of tasks. Met is set otherwise: see metBefore.
	Survey map[string]int    `json:"survey,omitempty"`
	Met    map[string]string `json:"met,omitempty"`
	Page   *string           `json:"page,omitempty"`
	Pages  int               `json:"pages,omitempty"`
	Ended  bool              `json:"ended,omitempty"`
	// Tasks is how many it expects to meet on its hosts.
	Tasks int `json:"tasks,omitempty"`
}

// shortID is the end of a container instance's random id: whole ARNs would not fit the ledger.
func shortID(arn string) string { return arn[max(0, len(arn)-12):] }

// reportsNoTasks reports whether ECS counts no task on the host and has all its processor and memory back. That is no proof:
// ECS may give them back while a task is still shutting down.
func (h *Host) reportsNoTasks() bool {
	return h.Load() == 0 && !slices.ContainsFunc(h.RegisteredResources, func(all types.Resource) bool {
		name := aws.ToString(all.Name)
		return (name == "CPU" || name == "MEMORY") && !slices.ContainsFunc(h.RemainingResources, func(free types.Resource) bool {
			return aws.ToString(free.Name) == name && free.IntegerValue >= all.IntegerValue
		})
	})
}

// listAmong starts a listing for those of the due hosts for which that is the cheaper read, and returns the others.
func (d *Drain) listAmong(ctx context.Context, p *pass, due []*Host) ([]*Host, error) {
	var listed, others []*Host
	for _, host := range due {
		if host.reportsNoTasks() && d.State.Hosts[host.ID].Inconclusive < mostInconclusive && (listed == nil || host.Cluster == listed[0].Cluster) {
			listed = append(listed, host)
		} else {
			others = append(others, host)
		}
	}
	if len(listed) < max(fewestListed, d.State.ListingPages) {
		d.State.ListingDelayed = 0
		return due, nil
	}
	if d.waitsForMore(p, listed) {
		return others, nil
	}
	s := &listing{Cluster: listed[0].Cluster, Started: d.Now(), Stopped: map[string]int{}, Met: map[string]string{}}
	for _, host := range listed {
		s.Tasks += d.State.Hosts[host.ID].TasksAtStart
		if s.Stopped[shortID(host.ARN)] = 0; d.State.Hosts[host.ID].Expected > 0 {
			s.Met[shortID(host.ARN)] = ""
		}
	}
	d.State.Listing, d.State.ListingDelayed = s, 0
	if err := d.continueListing(ctx, p); err != nil {
		return nil, err
	}
	if d.State.Listing == nil {
		return due, nil
	}
	d.concludeListing(p)
	return others, nil
}

// waitsForMore reports whether a first read should wait, because many more hosts are about to report no tasks.
func (d *Drain) waitsForMore(p *pass, listed []*Host) bool {
	schedulable := p.where(func(h *Host) bool { return !h.unschedulable() && h.reportsNoTasks() })
	if p.nearlyEmpty+len(schedulable) < fewestListed || slices.ContainsFunc(listed, func(h *Host) bool { return d.State.Hosts[h.ID].Empty != 0 }) {
		return false
	}
	if d.State.ListingDelayed == 0 {
		d.State.ListingDelayed = d.State.moment(d.Now())
	}
	return d.State.age(d.State.ListingDelayed, d.Now()) < listingDelay
}

// continueListing goes on with the listing under way. It gives up once reading host by host would have cost no more, or
// when ECS no longer takes its page token.
func (d *Drain) continueListing(ctx context.Context, p *pass) error {
	s := d.State.Listing
	for first := true; s != nil && !s.Ended; first = false {
		if !first && d.ShouldYield() {
			p.unfinished, d.behind = true, true
			return nil
		}
		err := d.readListingPage(ctx, s)
		refused := awsapi.Means(err, fault.InvalidRequest) || awsapi.Means(err, fault.NotFound)
		if s.tooLate() {
			d.State.Listing = nil
			return nil
		}
		if refused || !s.Ended && s.tooLong() {
			d.State.Listing, d.State.ListingPages = nil, 2*len(s.Stopped)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tooLong reports whether reading host by host would have cost no more than the pages so far. A few hosts' listing is given
// up sooner where the pages have so few of their tasks that it is going to: other drains are filling the list.
func (s *listing) tooLong() bool {
	const sampled = 8
	met := 0
	for _, count := range s.Stopped {
		met += max(count, -count)
	}
	hosts := len(s.Stopped)
	return s.Pages >= hosts || hosts <= manyHosts && s.Pages >= sampled && met*hosts < s.Tasks*s.Pages
}

func (d *Drain) readListingPage(ctx context.Context, s *listing) error {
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
	daemons, err := d.daemonsOf(ctx, s.Cluster)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		key := shortID(aws.ToString(task.ContainerInstanceArn))
		switch count, covered := s.Stopped[key]; {
		case !covered || count == unstoppedSeen:
		case !ecstask.Stopped(task):
			s.Stopped[key] = unstoppedSeen
		case aws.ToTime(task.StoppedAt).Unix() >= d.State.Epoch:
			if s.Stopped[key]++; s.metBefore(key, aws.ToString(task.TaskArn)) {
				delete(s.Met, key)
			}
			if !slices.Contains(daemons, ServiceOf(task)) {
				d.noteDisplaced(s.Cluster, task)
			}
		}
	}
	s.Page, s.Ended = page.NextToken, aws.ToString(page.NextToken) == ""
	return nil
}

// describePage asks up to three times about the tasks that would keep a host from being cleared. A stale answer would
// otherwise cost a whole listing, and a task that any read shows STOPPED stays so.
func (d *Drain) describePage(ctx context.Context, s *listing, arns []string) ([]types.Task, error) {
	var all []types.Task
	for left := 2; len(arns) > 0; left-- {
		tasks, err := ecstask.DescribeListed(ctx, d.API, s.Cluster, arns)
		if err != nil {
			return nil, err
		}
		arns = nil
		for _, task := range tasks {
			count, covered := s.Stopped[shortID(aws.ToString(task.ContainerInstanceArn))]
			if left > 0 && (task.LastStatus == nil || !ecstask.Stopped(task) && covered && count != unstoppedSeen) {
				arns = append(arns, aws.ToString(task.TaskArn))
			} else {
				all = append(all, task)
			}
		}
	}
	return all, nil
}

// concludeListing counts a listing that has ended as one read of each of its hosts.
func (d *Drain) concludeListing(p *pass) {
	s := d.State.Listing
	if s == nil || !s.Ended {
		return
	}
	for _, host := range p.where((*Host).unschedulable) {
		e := d.State.Hosts[host.ID]
		key := shortID(host.ARN)
		switch count, covered := s.Stopped[key]; {
		case !covered || s.Survey != nil && count == unstoppedSeen:
			continue
		case s.Survey != nil:
			e.Expected = s.Survey[key] + count
			continue
		case count == unstoppedSeen || count < e.TasksAtStart || !host.reportsNoTasks():
			e.Empty, e.Inconclusive = 0, e.Inconclusive+1
		case s.accountsFor(key, e.Expected):
			e.Empty, e.Flags = cmp.Or(e.Empty, d.State.moment(d.Now())), e.Flags|emptied
			p.empty = append(p.empty, host.ID)
		default:
			d.foundEmpty(p, host.ID, s.Started)
		}
		// It may have been given its tasks after it was last read as ACTIVE, and is their way back all the same.
		if e.LastRead = d.State.moment(d.Now()); s.Stopped[key] > 0 {
			e.TasksAtStart = max(e.TasksAtStart, 1)
		}
	}
	d.State.Listing, d.State.ListingPages = nil, s.Pages
}
