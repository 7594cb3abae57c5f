package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cfn-ecs-capacity/internal/sim/limit"
)

// ECS's quotas for a cluster (AWS General Reference, "Amazon ECS endpoints and quotas").
const (
	clusterHosts     = 5000
	clusterProviders = 20
)

const (
	// usualLoad is the services' tasks on a host, unless ECS's limit for a service allows only fewer.
	usualLoad = 20
	// mostDaemons is as many as a host has room for beside a full load.
	mostDaemons = 3
	// batchesWithoutSurge divides the roll of a full cluster. From four tasks a host up, a batch's fit on the others.
	batchesWithoutSurge = 10
)

// Size is what a cluster holds. Its pools share the hosts equally, and its services the tasks.
type Size struct {
	Hosts int `json:"hosts"`
	// Services leaves out the Daemons, which ECS counts as services too.
	Services     int `json:"services"`
	TasksPerHost int `json:"tasks_per_host"`
	Daemons      int `json:"daemons"`
	Standalone   int `json:"standalone_tasks"`
	// Pools is the number of groups, each in a stack of its own. They all run the operation at once.
	Pools int `json:"pools"`
}

// complete fills in one pool and the usual load.
func (s Size) complete() Size {
	s.Pools = cmp.Or(s.Pools, 1)
	s.TasksPerHost = cmp.Or(s.TasksPerHost, min(usualLoad, s.Services*limit.ServiceTasks.Most/max(s.Hosts, 1)))
	return s
}

func (s Size) tasks() int { return s.Hosts * s.TasksPerHost }

// room is how many hosts can join beside the old ones, to take their tasks.
func (s Size) room() int { return min(s.Hosts, clusterHosts-s.Hosts) }

// batch is how many hosts a roll replaces at once.
func (s Size) batch() int { return cmp.Or(s.room(), s.Hosts/batchesWithoutSurge) }

func (s Size) check() error {
	switch {
	case s.Hosts < 1 || s.Hosts > clusterHosts:
		return fmt.Errorf("a cluster has from 1 to %d hosts, not %d", clusterHosts, s.Hosts)
	case min(s.Services, s.TasksPerHost, s.Daemons, s.Standalone) < 0:
		return errors.New("no count may be negative")
	case s.Services+s.Daemons > limit.ClusterServices.Most:
		return fmt.Errorf("a cluster has at most %d services, daemons included, not %d", limit.ClusterServices.Most, s.Services+s.Daemons)
	case s.Daemons > mostDaemons:
		return fmt.Errorf("a host has room for %d daemons, not %d", mostDaemons, s.Daemons)
	case s.Pools < 1 || s.Pools > clusterProviders || s.Hosts%s.Pools != 0 || s.Services%s.Pools != 0:
		return fmt.Errorf("from 1 to %d pools must share the hosts and the services equally, which %d cannot", clusterProviders, s.Pools)
	case s.tasks() < s.Services || s.tasks() > s.Services*limit.ServiceTasks.Most:
		return fmt.Errorf("%d services cannot have %d tasks: each has from 1 to %d", s.Services, s.tasks(), limit.ServiceTasks.Most)
	}
	return nil
}

// Case is one run of a stack operation.
type Case struct {
	Operation string `json:"operation"`
	Size
	// NoWaits sets CanaryHosts and StableSeconds to zero.
	NoWaits bool   `json:"no_waits"`
	Seed    uint64 `json:"seed"`
}

func (c Case) check() error {
	if _, known := operations[c.Operation]; !known {
		return fmt.Errorf("%q is none of the operations %v", c.Operation, slices.Sorted(maps.Keys(operations)))
	}
	switch err := c.Size.check(); {
	case err != nil:
		return err
	case c.Operation == replace && 2*c.Pools > clusterProviders:
		return fmt.Errorf("replacing %d pools at once needs more than a cluster's %d providers", c.Pools, clusterProviders)
	case (c.Operation == replace || c.Operation == remove && c.Services > 0) && c.room()*largestHost < c.Hosts:
		return fmt.Errorf("%d of a cluster's %d hosts leave too few to take their tasks", c.Hosts, clusterHosts)
	}
	return nil
}

// peakHosts is the most hosts that the cluster holds at once.
func (c Case) peakHosts() int {
	if c.Operation == create {
		return c.Hosts
	}
	return c.Hosts + c.room()
}

func (c Case) String() string {
	return fmt.Sprintf("--operation %s --hosts %d --services %d --tasks-per-host %d --daemons %d --standalone %d --pools %d --waits=%t --seed %d",
		c.Operation, c.Hosts, c.Services, c.TasksPerHost, c.Daemons, c.Standalone, c.Pools, !c.NoWaits, c.Seed)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
