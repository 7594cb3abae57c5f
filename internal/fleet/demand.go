package fleet

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// readServices reads the next few services, and forgets those that need no other host: daemons, and those that are leaving.
func (gt *Gate) readServices(ctx context.Context, w *Workload, c DrainHosts) error {
	unread := slices.DeleteFunc(slices.Sorted(maps.Keys(w.Services)), func(name string) bool { return w.Services[name].Read })
	batch := unread[:min(len(unread), 10)]
	found, err := service.Describe(ctx, gt.API, w.Cluster, batch)
	if err != nil {
		return err
	}
	for _, s := range found {
		if err := gt.addService(ctx, w, c, s, w.Services[s.Name].Tasks); err != nil {
			return err
		}
	}
	for _, name := range batch {
		if !w.Services[name].Read {
			delete(w.Services, name)
		}
	}
	w.Complete = len(batch) == len(unread)
	return nil
}

// addService takes in a service that has this many tasks on the hosts.
func (gt *Gate) addService(ctx context.Context, w *Workload, c DrainHosts, s *service.Service, tasks int) (err error) {
	var next Next
	if c.Next != nil {
		next, err = c.Next(ctx, s)
	}
	if err != nil || !needsHosts(s) {
		return err
	}
	if next.Changes {
		definition, err := gt.definition(ctx, next.Definition)
		if definition != nil {
			w.addNext(s, definition)
		}
		return err
	}
	shape, err := gt.shapeOf(ctx, s)
	if err == nil {
		w.add(s, shape, tasks)
	}
	return err
}

func needsHosts(s *service.Service) bool {
	return s.Active() && s.SchedulingStrategy != types.SchedulingStrategyDaemon && s.DesiredCount > 0
}

func (w *Workload) add(s *service.Service, shape shape, tasks int) {
	load, headroom := &serviceLoad{Tasks: tasks, Running: int(min(s.RunningCount, s.DesiredCount)), Read: true}, packing.Headroom(s.Service)
	if w.Services == nil {
		w.Services = map[string]*serviceLoad{}
	}
	w.Services[s.Name] = load
	// Tasks beyond the desired count are not replaced.
	elsewhere := max(int(s.RunningCount+s.PendingCount)-load.Tasks, 0)
	moving := min(load.Tasks, int(s.DesiredCount)-elsewhere)
	if headroom == 0 && moving > 0 {
		load.Stuck = fmt.Sprintf("MinimumHealthyPercent %d and MaximumPercent %d, at a desired count of %d",
			*s.DeploymentConfiguration.MinimumHealthyPercent, *s.DeploymentConfiguration.MaximumPercent, s.DesiredCount)
	}
	rounds := (load.Tasks + max(headroom, 1) - 1) / max(headroom, 1)
	w.StopTimeout, w.Stopping = max(w.StopTimeout, shape.StopTimeout), max(w.Stopping, time.Duration(rounds)*shape.StopTimeout)
	if w.Deploying = w.Deploying || s.Deploying(); moving > 0 && !s.OnFargate() {
		shape.Task.Group = "service:" + s.Name
		w.ask(s, shape.Task, moving)
	}
}

// addNext asks room for one task of a service's next definition. The same update may change its count and its constraints,
// or send it to Fargate.
func (w *Workload) addNext(s *service.Service, definition *types.TaskDefinition) {
	if !slices.Contains(definition.RequiresCompatibilities, types.CompatibilityFargate) {
		w.ask(s, packing.NewTask(types.Task{}, types.Service{}, *definition), 1)
	}
}

// ask adds tasks to the demand, together with any of the same shape.
func (w *Workload) ask(s *service.Service, task packing.Task, count int) {
	const mostNamed = 3
	task.Pinned, task.Binpack = "", false
	if !task.Distinct {
		task.Group = ""
	}
	providers := s.Strategy().Providers()
	at := slices.IndexFunc(w.Demand, func(d packing.Demand) bool {
		return reflect.DeepEqual(d.Task, task) && slices.Equal(d.Providers, providers)
	})
	if at < 0 && len(w.Demand) < mostShapes {
		at, w.Demand = len(w.Demand), append(w.Demand, packing.Demand{Task: task, Providers: providers})
	}
	if at >= 0 {
		d := &w.Demand[at]
		d.Count, d.Services = d.Count+count, append(d.Services, s.Name)[:min(len(d.Services)+1, mostNamed)]
	}
}
