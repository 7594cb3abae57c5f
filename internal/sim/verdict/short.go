package verdict

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/compute"
)

// steady is how long ago a task must have last exited for its service to count as whole. One whose tasks crash soon
// after they start is at its count half of the time.
const steady = 2 * time.Minute

// services finds the services that were whole and are not.
type services struct {
	world     *compute.World
	now       func() time.Time
	templates *templates
	// owed holds the services that must stay whole, each with when it was last seen so.
	owed map[compute.ServiceID]time.Time
	// waived holds those that have since lost a task as a template allows.
	waived map[compute.ServiceID]bool
	// left holds the groups in which each service has ever lost a task.
	left  map[compute.ServiceID]map[string]bool
	falls []*fall
	// fallen finds each of the falls.
	fallen map[faller]*fall
}

type faller struct {
	service compute.ServiceID
	by      compute.Actor
}

// fall is the worst moment that one actor has given a service.
type fall struct {
	compute.Loss
	since, at time.Time
	// confirmed is true once the service has outlived the operation.
	confirmed bool
}

func newServices(world *compute.World, now func() time.Time, t *templates) *services {
	return &services{
		world: world, now: now, templates: t, owed: map[compute.ServiceID]time.Time{},
		waived: map[compute.ServiceID]bool{}, left: map[compute.ServiceID]map[string]bool{}, fallen: map[faller]*fall{},
	}
}

func (s *services) whole(c compute.ServiceCount) bool {
	return c.Running >= c.Desired && s.now().Sub(c.LastExit) >= steady
}

func (s *services) begin() {
	for _, c := range s.world.Services() {
		if s.whole(c) {
			s.owed[c.ServiceID] = s.now()
			delete(s.waived, c.ServiceID)
		}
	}
}

func (s *services) settled() {
	clear(s.owed)
	s.begin()
}

func (s *services) onLoss(loss compute.Loss) {
	c := loss.Service
	if s.left[c.ServiceID] == nil {
		s.left[c.ServiceID] = map[string]bool{}
	}
	s.left[c.ServiceID][loss.Group] = true
	if s.templates.terminates(loss.Group, loss.DrainedBy) {
		s.waived[c.ServiceID] = true
		return
	}
	since, owed := s.owed[c.ServiceID]
	if !owed || c.Daemon || c.Running >= c.Minimum || s.templates.asleep[loss.Group] {
		return
	}
	key := faller{c.ServiceID, loss.By}
	if f := s.fallen[key]; f == nil {
		s.fallen[key] = &fall{Loss: loss, since: since, at: s.now()}
		s.falls = append(s.falls, s.fallen[key])
	} else if c.Running < f.Service.Running {
		f.Loss = loss
	}
}

// confirmFalls drops the falls of services that the same operation went on to delete.
func (s *services) confirmFalls() {
	if len(s.falls) == 0 {
		return
	}
	live := map[compute.ServiceID]bool{}
	for _, c := range s.world.Services() {
		live[c.ServiceID] = true
	}
	for _, f := range s.falls {
		f.confirmed = f.confirmed || live[f.Service.ServiceID]
	}
	s.falls = slices.DeleteFunc(s.falls, func(f *fall) bool { return !f.confirmed })
	maps.DeleteFunc(s.fallen, func(_ faller, f *fall) bool { return !f.confirmed })
}

func (s *services) takeFalls() []Harm {
	s.confirmFalls()
	var harms []Harm
	for _, f := range s.falls {
		c := f.Service
		harms = append(harms, Harm{
			Kind: Short, Subject: c.Name, Cluster: c.Cluster, Group: f.Group, By: f.By, Since: f.since, At: f.at,
			Detail: fmt.Sprintf("fell to %s on the way, under its minimum of %d%s", count(c.Running, "healthy task"), c.Minimum, f.cause()),
		})
	}
	s.falls = nil
	clear(s.fallen)
	return harms
}

func (f fall) cause() string {
	switch f.By.Name {
	case "":
		return ""
	case compute.Container:
		return ", when tasks exited"
	}
	return ", when " + f.By.Name + " took a host"
}

func (s *services) findings() []finding {
	var found []finding
	for _, c := range s.world.Services() {
		since, owed := s.owed[c.ServiceID]
		if !owed || s.whole(c) || s.waived[c.ServiceID] || s.sleeps(c) {
			continue
		}
		detail := fmt.Sprintf("runs %d of %s once the account has settled", c.Running, count(c.Desired, "task"))
		if s.now().Sub(c.LastExit) < steady {
			detail = "cannot keep " + count(c.Desired, "task") + " running: they keep exiting"
		}
		found = append(found, finding{
			key:  "service " + c.Cluster + "/" + c.Name,
			Harm: Harm{Kind: Short, Subject: c.Name, Cluster: c.Cluster, Daemon: c.Daemon, Since: since, Detail: detail},
		})
	}
	return found
}

// sleeps reports whether a schedule has set to zero a group that the service runs in.
func (s *services) sleeps(c compute.ServiceCount) bool {
	groups := slices.AppendSeq(c.Groups, maps.Keys(s.left[c.ServiceID]))
	return slices.ContainsFunc(groups, func(group string) bool { return s.templates.asleep[group] })
}
