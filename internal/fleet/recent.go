package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/containerinstance"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/awsapi/taskdef"
)

const (
	// manyHosts is the number of hosts above which reading them all, or the tasks of each, is worth avoiding.
	manyHosts = containerinstance.FilterBatch
	// hugeWave is the number of hosts from which reading them takes a large part of an invocation.
	hugeWave = 1000
	// recentFor outlasts an invocation, but not the steward's run.
	recentFor = 20 * time.Second
)

// recent is what an invocation has read and may need again. It serves to choose hosts and to weigh their drain, and never
// to let one go.
type recent struct {
	// hosts is all of one cluster's, by instance id, as of readAt.
	cluster string
	hosts   map[string]*Host
	readAt  time.Time
	// begun says that a drain has been begun since.
	begun       bool
	definitions map[string]*types.TaskDefinition
}

func (gt *Gate) hasRead(clusterName string) bool {
	return gt.recent.hosts != nil && gt.recent.cluster == clusterName && gt.Now().Sub(gt.recent.readAt) < recentFor
}

// allHosts returns a cluster's hosts by instance id. The caller must not change the map.
func (gt *Gate) allHosts(ctx context.Context, clusterName string) (map[string]*Host, error) {
	if !gt.hasRead(clusterName) {
		started := gt.Now()
		registered, err := containerinstance.All(ctx, gt.API, clusterName)
		if err != nil {
			return nil, err
		}
		gt.recent.cluster, gt.recent.hosts, gt.recent.readAt, gt.recent.begun = clusterName, hostsOf(clusterName, registered), started, false
	}
	return gt.recent.hosts, nil
}

// hostsAmong is Lookup for a caller that is about to need the cluster's other hosts too.
func (gt *Gate) hostsAmong(ctx context.Context, clusterName string, ids []string) (map[string]*Host, error) {
	if clusterName == "" || len(ids) <= manyHosts && !gt.hasRead(clusterName) {
		return Lookup(ctx, gt.API, clusterName, ids)
	}
	all, err := gt.allHosts(ctx, clusterName)
	found := map[string]*Host{}
	for _, id := range ids {
		if all[id] != nil {
			found[id] = all[id]
		}
	}
	return found, awsapi.Tolerate(err, fault.NotFound)
}

// daemonsEverywhere returns how many daemon services have a task on each of the cluster's hosts that has any. A host with no
// more tasks than that has no work.
func (gt *Gate) daemonsEverywhere(ctx context.Context, clusterName string) (int, error) {
	names, err := gt.daemonsOf(ctx, clusterName)
	if err != nil || len(names) == 0 {
		return 0, err
	}
	all, err := gt.allHosts(ctx, clusterName)
	if err != nil {
		return 0, err
	}
	loaded := slices.DeleteFunc(slices.Collect(maps.Values(all)), func(h *Host) bool { return h.Load() == 0 })
	daemons, err := service.Describe(ctx, gt.API, clusterName, names)
	return len(slices.DeleteFunc(daemons, func(s *service.Service) bool { return int(s.RunningCount+s.PendingCount) < len(loaded) })), err
}

// definition returns a task definition, or nil.
func (gt *Gate) definition(ctx context.Context, arn string) (*types.TaskDefinition, error) {
	if definition, read := gt.recent.definitions[arn]; read {
		return definition, nil
	}
	definition, err := taskdef.Find(ctx, gt.API, arn)
	if gt.recent.definitions == nil {
		gt.recent.definitions = map[string]*types.TaskDefinition{}
	}
	if err == nil {
		gt.recent.definitions[arn] = definition
	}
	return definition, err
}
