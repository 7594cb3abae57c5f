package fleet

import (
	"context"
	"slices"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/service"
)

// A host is idle when it has no unstopped task but those of daemon services. Its counts can only suggest that.

// mostHostsRead bounds the hosts whose tasks one call of Idle reads.
const mostHostsRead = 24

// seemsIdle is the estimate from counts, which serves to choose hosts and never to let one go.
func (h *Host) seemsIdle(daemons []string) bool { return h.Load() <= len(daemons) }

// workAmong returns the tasks that are not daemons.
func workAmong(tasks []types.Task, daemons []string) []types.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(task types.Task) bool { return slices.Contains(daemons, ServiceOf(task)) })
}

func (gt *Gate) daemonsOf(ctx context.Context, clusterName string) ([]string, error) {
	if names, ok := gt.daemons[clusterName]; ok {
		return names, nil
	}
	names, err := service.Daemons(ctx, gt.API, clusterName)
	if gt.daemons == nil {
		gt.daemons = map[string][]string{}
	}
	if err == nil {
		gt.daemons[clusterName] = names
	}
	return names, err
}

// work returns those of a host's tasks that are not daemons.
func (gt *Gate) work(ctx context.Context, host *Host, tasks []types.Task) ([]types.Task, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	daemons, err := gt.daemonsOf(ctx, host.Cluster)
	return workAmong(tasks, daemons), err
}

// Idle returns the first few of the instances that one read of their tasks finds idle.
func (gt *Gate) Idle(ctx context.Context, ids []string) ([]string, error) {
	found, err := Lookup(ctx, gt.API, gt.Cluster, ids)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	daemons, err := gt.daemonsOf(ctx, gt.Cluster)
	if err != nil {
		return nil, err
	}
	var candidates []*Host
	for _, id := range ids {
		if host := found[id]; host != nil && host.seemsIdle(daemons) && len(candidates) < mostHostsRead {
			candidates = append(candidates, host)
		}
	}
	tasks, err := Unstopped(ctx, gt.API, candidates)
	var idle []string
	for _, host := range candidates {
		if err == nil && len(workAmong(tasks[host.ARN], daemons)) == 0 {
			idle = append(idle, host.ID)
		}
	}
	return idle, err
}

func (v *View) note(idle []string) {
	for _, id := range idle {
		v.Idle[id] = true
	}
}

// busy returns those of the instances that are not known to be idle.
func (v *View) busy(instances []astypes.Instance) []string {
	return slices.DeleteFunc(group.IDs(instances), func(id string) bool { return v.Idle[id] })
}
