package steward

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/packing"
	"cfn-ecs-capacity/internal/provider"
	"cfn-ecs-capacity/internal/service"
)

// sampleSize bounds the hosts whose tasks one visit reads. Tasks that fit on some of a group's hosts fit on the group.
const sampleSize = 24

// survey is a snapshot of a group for package packing. What only a candidate needs is read when it is considered.
type survey struct {
	api     *awsapi.Clients
	cluster string
	group   packing.Group
	// hosts and tasks go by instance id. tasks includes daemons, and holds the sample only.
	hosts   map[string]*hosts.Host
	tasks   map[string][]types.Task
	daemons []string

	definitions map[string]*types.TaskDefinition
	evaluated   map[string]bool
	counted     bool
}

// survey returns nil when the group has no candidate, or a host too new to judge by.
func (g *groupVisit) survey(ctx context.Context, threshold int) (s *survey, err error) {
	s = &survey{
		api: g.api, cluster: g.model.Cluster, group: packing.Group{MinSize: int(g.live.Min), BalancesZones: !g.live.Suspended(group.Rebalance)},
		tasks: map[string][]types.Task{}, definitions: map[string]*types.TaskDefinition{}, evaluated: map[string]bool{},
	}
	if s.hosts, err = hosts.Lookup(ctx, g.api, s.cluster, group.IDs(g.live.Serving())); err != nil {
		return nil, err
	}
	for _, instance := range g.live.Serving() {
		host := s.hosts[aws.ToString(instance.InstanceId)]
		if host == nil || g.now().Sub(aws.ToTime(host.RegisteredAt)) < quietTime {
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
	backed, err := provider.Backed(ctx, g.api, g.live.ARN)
	if err != nil {
		return nil, err
	}
	if backed != nil && backed.Settings.Scales() {
		s.group.TargetCapacity = int(aws.ToInt32(backed.Settings.ManagedScaling.TargetCapacity))
	}
	// Candidates take turns, so that those which cannot go do not hide the others for ever.
	return s, s.readTasks(ctx, slices.Concat(rotate(candidates, g.now()), s.group.Candidates(101)[len(candidates):]))
}

// readTasks reads the tasks of the first hosts that are fit to give or take some.
func (s *survey) readTasks(ctx context.Context, order []packing.Host) (err error) {
	var sample []*hosts.Host
	for _, snapshot := range order {
		if host := s.hosts[snapshot.ID]; len(sample) < sampleSize && host.AgentConnected && aws.ToString(host.Status) == "ACTIVE" {
			sample = append(sample, host)
		}
	}
	if s.daemons, err = service.Daemons(ctx, s.api, s.cluster); err != nil {
		return err
	}
	tasks, err := hosts.Unstopped(ctx, s.api, sample)
	for i := range s.group.Hosts {
		snapshot := &s.group.Hosts[i]
		host := s.hosts[snapshot.ID]
		if snapshot.Surveyed = slices.Contains(sample, host); !snapshot.Surveyed {
			snapshot.Idle = host.Load() <= len(s.daemons)
			continue
		}
		s.tasks[host.ID] = tasks[host.ARN]
		for _, task := range withoutDaemons(tasks[host.ARN], s.daemons) {
			snapshot.Tasks = append(snapshot.Tasks, packing.Task{Group: aws.ToString(task.Group)})
		}
		snapshot.Idle = len(snapshot.Tasks) == 0
	}
	return err
}
