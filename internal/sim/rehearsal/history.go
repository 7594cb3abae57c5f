package rehearsal

import (
	"time"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// History is the account from an operation's start until it had settled. Each list of points has only the changes, and
// a long one is thinned to its extremes.
type History struct {
	// Hosts are old if they were there at the start.
	Hosts    []Point[compute.Census]
	Services []ServiceHistory
}

// Tasks is how many healthy tasks a service has, and how many it wants.
type Tasks struct{ Running, Desired int }

// Missing is negative while a service has more tasks than it wants.
func (t Tasks) Missing() int { return t.Desired - t.Running }

// ServiceHistory is one service's part of a History.
type ServiceHistory struct {
	compute.ServiceID
	Tasks []Point[Tasks]
	// Dip is the worst that the loss of a task left it, or zero if none left it short. One that is growing has not dipped.
	Dip              Tasks
	Created, Deleted bool
}

var (
	hostMeasures = []func(compute.Census) int{
		compute.Census.Total,
		func(c compute.Census) int { return c.Old },
		func(c compute.Census) int { return c.New },
		func(c compute.Census) int { return c.Draining },
	}
	taskMeasures = []func(Tasks) int{Tasks.Missing, func(t Tasks) int { return t.Running }, func(t Tasks) int { return t.Desired }}
)

// sampled measures an operation, with its history if the plan asks for that.
func (t *trial) sampled(operation func() stack.Result) Outcome {
	if !t.Sample {
		return t.Measure(operation)
	}
	if t.sampler == nil {
		t.sampler = newSampler(t.Account)
	}
	t.sampler.begin()
	o := t.Measure(operation)
	o.History = t.sampler.end()
	return o
}

// sampler looks at the account after each change. Its timers are due at once, so the clock stops at no moment at which
// it would not have stopped anyway, and the run is the same without it.
type sampler struct {
	account *Account
	due     bool

	start    time.Time
	launched int
	hosts    series[compute.Census]
	services []*sampledService
	byID     map[compute.ServiceID]*sampledService
}

type sampledService struct {
	ServiceHistory
	tasks series[Tasks]
}

func newSampler(account *Account) *sampler {
	s := &sampler{account: account}
	account.Compute.Watch(compute.Watcher{Changing: s.onChange, Lost: s.onLoss, Killed: func(compute.Kill) {}, Resized: func(compute.Resize) {}})
	return s
}

func (s *sampler) begin() {
	s.start, s.launched = s.account.Loop.Now(), s.account.Compute.Launched()
	s.hosts, s.services, s.byID = series[compute.Census]{measures: hostMeasures}, nil, map[compute.ServiceID]*sampledService{}
	s.look()
	for _, service := range s.services {
		service.Created = false
	}
}

func (s *sampler) end() History {
	s.look()
	h := History{Hosts: s.hosts.points}
	for _, service := range s.services {
		service.Tasks = service.tasks.points
		h.Services = append(h.Services, service.ServiceHistory)
	}
	return h
}

func (s *sampler) elapsed() time.Duration { return s.account.Loop.Now().Sub(s.start) }

func (s *sampler) onChange() {
	if !s.due {
		s.due = true
		s.account.Loop.After(0, func() { s.due = false; s.look() })
	}
}

// onLoss sees a dip even if it is over within the same moment.
func (s *sampler) onLoss(loss compute.Loss) {
	service, now := s.note(loss.Service)
	if now.Missing() > service.Dip.Missing() {
		service.Dip = now
	}
}

func (s *sampler) look() {
	s.hosts.add(s.elapsed(), s.account.Compute.Census(s.launched))
	for _, service := range s.services {
		service.Deleted = true
	}
	for _, count := range s.account.Compute.Services() {
		service, _ := s.note(count)
		service.Deleted = false
	}
	for _, service := range s.services {
		if service.Deleted {
			service.tasks.add(s.elapsed(), Tasks{})
		}
	}
}

func (s *sampler) note(count compute.ServiceCount) (*sampledService, Tasks) {
	service := s.byID[count.ServiceID]
	if service == nil {
		service = &sampledService{ServiceHistory{ServiceID: count.ServiceID, Created: true}, series[Tasks]{measures: taskMeasures}}
		s.byID[count.ServiceID], s.services = service, append(s.services, service)
	}
	now := Tasks{count.Running, count.Desired}
	service.tasks.add(s.elapsed(), now)
	return service, now
}
