package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/fleet/packing"
)

const (
	// QuietTime must have passed since a group's last new host before one is given up: tasks may be on their way.
	QuietTime = 15 * time.Minute
	// snapshotReads is the number of ECS reads after which no further host is considered.
	snapshotReads = 150
)

// RemovableHost returns the emptiest host used below the percentage that the group is sure to do without, or nil. order says
// which candidates to read first, since only some of a large group's are.
func (gt *Gate) RemovableHost(ctx context.Context, g *group.Live, belowPercent int, order func([]packing.Host) []packing.Host) (*packing.Host, error) {
	s, err := gt.readSnapshot(ctx, g, belowPercent, order)
	if err != nil || s == nil {
		return nil, err
	}
	for _, candidate := range s.group.Candidates(belowPercent) {
		if !candidate.TasksKnown || gt.API.ECSReads() > snapshotReads {
			continue
		}
		if candidate.Tasks, err = s.needs(ctx, candidate); err != nil {
			return nil, err
		}
		obstacle := s.group.CanRemove(candidate)
		if obstacle == nil {
			return &candidate, nil
		}
		gt.API.Log.InfoContext(ctx, "keeping an under-used host", "host", candidate.ID, "cause", obstacle.Error())
	}
	return nil, nil
}

// groupSnapshot is a snapshot of a group for package packing. What only a candidate needs is read when it is considered.
// Tasks that fit on some of a group's hosts fit on the group, so it has the tasks of a sample only.
type groupSnapshot struct {
	api     *awsapi.Clients
	cluster string
	group   packing.Group
	// hosts and tasks go by instance id. tasks includes daemons, and holds the sample only.
	hosts   map[string]*Host
	tasks   map[string][]types.Task
	daemons []string

	definitions map[string]*types.TaskDefinition
	evaluated   map[string]bool
	counted     bool
}

// readSnapshot returns nil when the group has no candidate, or a host too new to judge by.
func (gt *Gate) readSnapshot(ctx context.Context, g *group.Live, threshold int, order func([]packing.Host) []packing.Host) (s *groupSnapshot, err error) {
	s = &groupSnapshot{
		api: gt.API, cluster: gt.Cluster, group: packing.Group{MinSize: int(g.Min), BalancesZones: !g.Suspended(group.Rebalance)},
		tasks: map[string][]types.Task{}, definitions: map[string]*types.TaskDefinition{}, evaluated: map[string]bool{},
	}
	if s.hosts, err = Lookup(ctx, gt.API, s.cluster, group.IDs(g.Serving())); err != nil {
		return nil, err
	}
	for _, instance := range g.Serving() {
		host := s.hosts[aws.ToString(instance.InstanceId)]
		if host == nil || gt.Now().Sub(aws.ToTime(host.RegisteredAt)) < QuietTime {
			return nil, nil
		}
		snapshot := packing.NewHost(host.ContainerInstance)
		snapshot.Zone = aws.ToString(instance.AvailabilityZone)
		s.group.Hosts = append(s.group.Hosts, snapshot)
	}
	candidates := s.group.Candidates(threshold)
	if len(candidates) == 0 {
		return nil, nil
	}
	backed, err := provider.Backed(ctx, gt.API, g.ARN)
	if err != nil {
		return nil, err
	}
	if backed != nil && backed.Settings.Scales() {
		s.group.TargetCapacity = int(aws.ToInt32(backed.Settings.ManagedScaling.TargetCapacity))
	}
	return s, s.readTasks(ctx, slices.Concat(order(candidates), s.group.Candidates(101)[len(candidates):]))
}

// readTasks reads the tasks of the first hosts that are fit to give or take some.
func (s *groupSnapshot) readTasks(ctx context.Context, order []packing.Host) (err error) {
	var sample []*Host
	for _, snapshot := range order {
		if host := s.hosts[snapshot.ID]; len(sample) < mostHostsRead && host.AgentConnected && aws.ToString(host.Status) == "ACTIVE" {
			sample = append(sample, host)
		}
	}
	if s.daemons, err = service.Daemons(ctx, s.api, s.cluster); err != nil {
		return err
	}
	tasks, err := Unstopped(ctx, s.api, sample)
	for i := range s.group.Hosts {
		snapshot := &s.group.Hosts[i]
		host := s.hosts[snapshot.ID]
		if snapshot.TasksKnown = slices.Contains(sample, host); !snapshot.TasksKnown {
			snapshot.Idle = host.seemsIdle(s.daemons)
			continue
		}
		s.tasks[host.ID] = tasks[host.ARN]
		for _, task := range workAmong(tasks[host.ARN], s.daemons) {
			snapshot.Tasks = append(snapshot.Tasks, packing.Task{Group: aws.ToString(task.Group)})
		}
		snapshot.Idle = len(snapshot.Tasks) == 0
	}
	return err
}
