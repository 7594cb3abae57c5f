package compute

import (
	"maps"
	"slices"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// Stats counts what users care about, since New or the last ResetStats.
type Stats struct {
	// TasksKilled counts the tasks, daemons apart, whose host was terminated or
	// deregistered before their lastStatus was STOPPED.
	TasksKilled int
	// Kills has one entry for each of those, and for each daemon task that ended so.
	Kills []Kill
	// TaskMoves counts the service tasks that were stopped because their host drained.
	TaskMoves int
	// MostMoves is the most moves of any one task and its successive replacements.
	MostMoves int
	// Health has the worst moment of each replica service that has reached its
	// minimum or lost a task, by "cluster/service".
	Health map[string]Health
	// Deployments counts the deployments started on existing services, through
	// UpdateService or CodeDeploy.
	Deployments int
	// Launches and Terminations count EC2 instances.
	Launches, Terminations int
	// Rebalances counts those of the launches that even out zones.
	Rebalances int
}

// Kill is a task that lost its host.
type Kill struct {
	// Task is the task's ARN, and Service its service's name, if any.
	Task, Cluster, Service, InstanceID, Group string
	Daemon                                    bool
	// Cause says what happened to the host.
	Cause string
	// By names the principal whose call led to it, or the part of AWS that acted alone.
	By string
	// Product is true when By is one of this project's handlers, or the steward.
	Product bool
	// OnlyUnprotected is true when By merely lifted the host's protection, and somebody else shrank the group.
	OnlyUnprotected bool
	// DrainedBy is who had last set the host to DRAINING, if it still was.
	DrainedBy Actor
}

// Health is a service's count of healthy tasks when it was lowest against its minimum.
type Health struct{ Lowest, Minimum int }

// BelowMinimum returns the services that lost a task and were then under their
// minimum healthy count, as sorted "cluster/service" names.
func (s Stats) BelowMinimum() []string {
	var names []string
	for name, h := range s.Health {
		if h.Lowest < h.Minimum {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Stats returns a copy of the counts.
func (w *World) Stats() Stats {
	s := w.stats
	s.Kills = slices.Clone(s.Kills)
	s.Health = maps.Clone(s.Health)
	return s
}

// actor is whoever is answerable for a change.
type actor struct {
	name    string
	product bool
}

func caller(c *cloud.Call) actor { return actor{c.Principal.Name, c.Principal.Product} }

// ResetStats starts the counts afresh, from the services' present health.
func (w *World) ResetStats() {
	w.stats = Stats{Health: map[string]Health{}}
	for _, cl := range w.clusters.all {
		for _, t := range cl.tasks.all {
			t.moves = 0
		}
		for _, s := range cl.services.all {
			s.lowest = s.healthy
			s.noteHealth(false)
		}
	}
}

func (w *World) noteKill(t *task, cause string, by actor) {
	kill := Kill{
		Task: t.arn, Cluster: t.cluster.name, InstanceID: t.cur.host.instance.id, Group: t.cur.host.instance.group.name, Daemon: t.daemon(),
		Cause: cause, By: by.name, Product: by.product, DrainedBy: t.cur.host.drainedBy.exported(),
		OnlyUnprotected: t.cur.host.instance.onlyUnprotected,
	}
	if t.deployment != nil {
		kill.Service = t.deployment.service.name
	}
	if !kill.Daemon {
		w.stats.TasksKilled++
	}
	w.stats.Kills = append(w.stats.Kills, kill)
	for _, watcher := range w.watchers {
		watcher.Killed(kill)
	}
}

// noteHealth records the healthy count if it is the service's worst so far. A
// service that is still growing towards its minimum has lost nothing, and is skipped.
func (s *service) noteHealth(lost bool) {
	s.lowest = min(s.lowest, s.healthy)
	if s.daemon || s.cur.status != statusActive {
		return
	}
	now := Health{Lowest: s.healthy, Minimum: s.minimumHealthy(s.cur.desired)}
	if !lost && now.Lowest < now.Minimum {
		return
	}
	health := s.cluster.w.stats.Health
	if worst, ok := health[s.key]; !ok || now.Lowest-now.Minimum < worst.Lowest-worst.Minimum {
		health[s.key] = now
	}
}

// Launched counts every instance that there has been, whatever ResetStats has done.
func (w *World) Launched() int { return len(w.instances.all) }

// ReplicaTasks counts every task that a replica service has had, whatever ResetStats has done.
func (w *World) ReplicaTasks() (tasks int) {
	for _, cl := range w.clusters.all {
		for _, s := range cl.services.all {
			if !s.daemon {
				tasks += len(s.tasks)
			}
		}
	}
	return tasks
}
