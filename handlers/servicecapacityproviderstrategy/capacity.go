package servicecapacityproviderstrategy

import (
	"context"
	"math"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/containerinstance"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/awsapi/taskdef"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// lackOfCapacity says why the service's tasks could not run where it was before, or returns "".
func (h *strategy) lackOfCapacity(ctx context.Context, s *service.Service) (string, error) {
	// A move that never finished has left its tasks there.
	if h.Record().Stage == resource.Creating || h.returnsToFargate(s) {
		return "", nil
	}
	r, err := readCapacity(ctx, h.API, s)
	if err != nil {
		return "", err
	}
	tasks := max(int(s.DesiredCount), 1)
	lack, err := r.lack(ctx, h.Memo.Before, tasks)
	if err != nil || lack == "" || s.DesiredCount > 0 {
		return lack, err
	}
	// A service with no tasks stays only where it could start one.
	if here, err := r.lack(ctx, s.Strategy(), tasks); err != nil || here != "" {
		return "", err
	}
	return lack, nil
}

// returnsToFargate goes by where the service is if the memo has no launch type.
func (h *strategy) returnsToFargate(s *service.Service) bool {
	return len(h.Memo.Before) == 0 && (h.Memo.LaunchType == types.LaunchTypeFargate || h.Memo.LaunchType == "" && s.OnFargate())
}

// capacity tells whether a service's tasks fit somewhere. What it cannot know, such as the size of the hosts of a group that
// has none yet, is taken to be enough.
type capacity struct {
	api     *awsapi.Clients
	service *service.Service
	task    packing.Task
	// hosts holds the cluster's active hosts.
	hosts []packing.HostSet
}

func readCapacity(ctx context.Context, api *awsapi.Clients, s *service.Service) (*capacity, error) {
	definition, err := taskdef.Require(ctx, api, s.Definition())
	if err != nil {
		return nil, err
	}
	r := &capacity{api: api, service: s, task: packing.NewTask(types.Task{}, s.Service, *definition)}
	r.task.Attributes, r.task.MemberOf = nil, nil // The tasks have run there before.
	instances, err := containerinstance.Active(ctx, api, s.Cluster)
	for _, instance := range instances {
		r.hosts = append(r.hosts, packing.HostSet{Host: packing.NewHost(instance), Count: 1})
	}
	return r, err
}

// lack says where a strategy, or the launch type if it is empty, has no room for its share of so many tasks. The tasks
// that the service has there now make way.
func (r *capacity) lack(ctx context.Context, target cluster.Strategy, tasks int) (string, error) {
	if len(target) == 0 {
		running := int(r.service.RunningCount)
		if r.service.OnFargate() {
			running = 0
		}
		return r.shortage("the cluster's hosts", tasks-running, r.hosts), nil
	}
	for _, name := range target.Providers() {
		if lack, err := r.lackOn(ctx, name, shareOf(target, name, tasks)-r.runningOn(name)); err != nil || lack != "" {
			return lack, err
		}
	}
	return "", nil
}

// runningOn goes by each deployment's own strategy: one that is stuck has not moved its tasks.
func (r *capacity) runningOn(name string) (tasks int) {
	for _, d := range r.service.Deployments {
		tasks += shareOf(cluster.StrategyOf(d.CapacityProviderStrategy), name, int(d.RunningCount))
	}
	for _, set := range r.service.TaskSets {
		tasks += shareOf(cluster.StrategyOf(set.CapacityProviderStrategy), name, int(set.RunningCount))
	}
	return tasks
}

// shortage says why so many more of the tasks would not fit, or returns "".
func (r *capacity) shortage(where string, tasks int, sets []packing.HostSet) string {
	for i := range sets {
		sets[i].Free[packing.Interfaces] = packing.Unlimited // ECS does not report them.
	}
	if shortages := packing.Shortages([]packing.Demand{{Task: r.task, Count: tasks}}, sets); len(shortages) > 0 {
		return "its tasks would find no room on " + where + ": " + shortages[0].Lacks
	}
	return ""
}

// shareOf returns the most of so many tasks that a strategy gives a provider.
func shareOf(strategy cluster.Strategy, name string, tasks int) int {
	own := strategy.Share(name)
	if own == nil {
		return 0
	}
	rest, weights := tasks, 0
	for _, entry := range strategy {
		rest, weights = max(rest-int(entry.Base), 0), weights+int(entry.Weight)
	}
	return min(int(own.Base), tasks) + int(math.Ceil(float64(rest*int(own.Weight))/float64(max(weights, 1))))
}

// lackOn counts a provider's hosts, and those that its group is launching or managed scaling may add.
func (r *capacity) lackOn(ctx context.Context, name string, tasks int) (string, error) {
	if tasks <= 0 || cluster.IsFargate(name) {
		return "", nil
	}
	live, err := provider.Find(ctx, r.api, name)
	if err != nil || live == nil || live.ManagedInstances {
		return "", err
	}
	g, err := group.Find(ctx, r.api, live.Group())
	if err != nil || g == nil || g.Deleting() {
		return "the group of " + name + " has gone", err
	}
	sets := slices.DeleteFunc(slices.Clone(r.hosts), func(host packing.HostSet) bool { return g.Instance(host.ID) == nil })
	coming := packing.HostSet{Count: toCome(g, live.Settings.Scales())}
	if coming.Free = (packing.Amounts{packing.Unlimited, packing.Unlimited, packing.Unlimited}); len(sets) > 0 {
		coming.Free = sets[0].Total
	}
	return r.shortage(name, tasks, append(sets, coming)), nil
}

func toCome(g *group.Live, scales bool) int {
	size := g.Desired
	if scales {
		size = g.Max
	}
	if g.Suspended(group.Launch) {
		return 0
	}
	return max(int(size)-len(slices.DeleteFunc(g.Serving(), group.Booting)), 0)
}
