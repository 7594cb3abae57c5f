package fleet

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/engine/step"
)

// A host's counts do not tell a service's task from a standalone one. A canary has to: a host with only standalone tasks
// puts no service at risk, and shows nothing of the new hosts.

// Widen returns how many further hosts a canary may take, after as many as the last have had no service's task.
func Widen(last int32) int32 { return max(8*last, 8) }

// SplitByServices returns those of a change's hosts that have a task of a replica service, and the others, each in the order given.
func (gt *Gate) SplitByServices(ctx context.Context, c DrainHosts) (serving, others []string, result step.Result, err error) {
	c.perHost = true
	if result, err = gt.readWorkload(ctx, c); err != nil || result.Waiting() {
		return nil, nil, result, err
	}
	w := gt.State.Workload
	for _, id := range c.Hosts {
		if w.Serving[w.Hosts[id]] {
			serving = append(serving, id)
		} else {
			others = append(others, id)
		}
	}
	return serving, others, step.Done, nil
}

// noteServing takes in tasks of services that are on the workload's hosts.
func (gt *Gate) noteServing(ctx context.Context, w *Workload, tasks []types.Task) error {
	if !w.PerHost {
		return nil
	}
	daemons, err := gt.daemonsOf(ctx, w.Cluster)
	if w.Serving == nil {
		w.Serving = map[string]bool{}
	}
	for _, task := range tasks {
		if !slices.Contains(daemons, ServiceOf(task)) {
			w.Serving[shortID(aws.ToString(task.ContainerInstanceArn))] = true
		}
	}
	return err
}
