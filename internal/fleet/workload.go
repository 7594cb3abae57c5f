package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet/packing"
)

const (
	// workloadLife is how long a workload that has been read counts as evidence.
	workloadLife = time.Minute
	// mostShapes bounds the work of fitting tasks to hosts.
	mostShapes = 200
	// fewestSubtracted is the number of calls from which a listing of tasks is worth avoiding.
	fewestSubtracted = 10
)

// Workload is the service tasks on some hosts, with what their replacements need. Reading it can take many invocations.
type Workload struct {
	Cluster string `json:"cluster,omitempty"`
	// Hosts has the shortID of each instance that may have work, and "" for the others.
	Hosts map[string]string `json:"hosts"`
	// Page is the place in the list of the cluster's tasks. Where that list is too long, After is the last host read.
	Page   *string `json:"page,omitempty"`
	Pages  int     `json:"pages,omitempty"`
	ByHost bool    `json:"byHost,omitempty"`
	After  string  `json:"after,omitempty"`
	Listed bool    `json:"listed,omitempty"`
	// Difference is set while the tasks are counted without being listed.
	Difference *difference `json:"difference,omitempty"`
	// Serving holds the shortIDs of the hosts with a task of a replica service, if PerHost asks for them.
	PerHost bool            `json:"perHost,omitempty"`
	Serving map[string]bool `json:"serving,omitempty"`

	Services map[string]*serviceLoad `json:"services,omitempty"`
	Demand   []packing.Demand        `json:"demand,omitempty"`
	// Deploying says that one of the services has tasks of two deployments, so room is about to be freed.
	Deploying bool `json:"deploying,omitempty"`
	// StopTimeout is the longest of any container, and Stopping how long a service's tasks may take, one batch after another.
	StopTimeout time.Duration `json:"stopTimeout,omitempty"`
	Stopping    time.Duration `json:"stopping,omitempty"`
	// Began is when its reading did, Seen is when it last grew, and Whole says that it is complete.
	Began    time.Time `json:"began,omitzero"`
	Seen     time.Time `json:"seen"`
	Complete bool      `json:"whole,omitempty"`
}

type serviceLoad struct {
	// Tasks is how many of its tasks the hosts have, and Running how many it has in all, up to its desired count.
	Tasks   int  `json:"n"`
	Running int  `json:"r,omitempty"`
	Read    bool `json:"d,omitempty"`
	// Stuck words percentages that let ECS neither start nor stop a task.
	Stuck string `json:"s,omitempty"`
}

// covers reports whether the workload is of just these hosts, and recent.
func (w *Workload) covers(ids []string, now time.Time) bool {
	return w != nil && now.Sub(w.Seen) < w.life() && len(w.Hosts) == len(ids) &&
		!slices.ContainsFunc(ids, func(id string) bool { _, has := w.Hosts[id]; return !has })
}

// life is longer for a workload that was slow to read. Another would be no fresher, and where operations take turns at the
// rate limits, it too would lapse before the turn in which it is weighed.
func (w *Workload) life() time.Duration {
	const longest = 5 * workloadLife
	switch {
	case !w.Complete:
		return longest // The steward goes on with it only once a minute.
	case w.Began.IsZero():
		return workloadLife
	}
	return min(max(w.Seen.Sub(w.Began), workloadLife), longest)
}

// HasServices reports whether the hosts run any task of a replica service.
func (w *Workload) HasServices() bool { return len(w.Services) > 0 }

// readWorkload is done when State.Workload is that of the change's hosts.
func (gt *Gate) readWorkload(ctx context.Context, c DrainHosts) (step.Result, error) {
	if w := gt.State.Workload; !w.covers(c.Hosts, gt.Now()) || c.perHost && !w.PerHost {
		if err := gt.startWorkload(ctx, c.Hosts, c.perHost); err != nil {
			return step.Done, err
		}
	}
	w := gt.State.Workload
	for first := true; !w.Complete; first = false {
		if !first && gt.ShouldYield() {
			return step.More("reading the tasks of %d %s", len(w.Hosts), plural(len(w.Hosts), "host")), nil
		}
		var err error
		switch {
		case w.Difference != nil:
			err = gt.readDifference(ctx, w, c)
		case w.Listed:
			err = gt.readServices(ctx, w, c)
		case w.ByHost:
			err = gt.listByHost(ctx, w)
		default:
			err = gt.listPage(ctx, w)
		}
		if w.Seen = gt.Now(); err != nil {
			return step.Done, err
		}
	}
	return step.Done, nil
}

func (gt *Gate) startWorkload(ctx context.Context, ids []string, perHost bool) error {
	clusterName, err := gt.clusterOf(ctx, ids)
	if err != nil {
		return err
	}
	found, err := gt.hostsAmong(ctx, clusterName, ids)
	if err != nil {
		return err
	}
	w := &Workload{Cluster: clusterName, Hosts: map[string]string{}, PerHost: perHost, Began: gt.Now(), Seen: gt.Now()}
	for _, id := range ids {
		if w.Hosts[id] = ""; found[id] != nil && found[id].Load() > 0 {
			w.Hosts[id] = shortID(found[id].ARN)
		}
	}
	if w.ByHost = len(w.loaded()) < fewestListed; !w.ByHost {
		err = gt.chooseCheapestRead(ctx, w)
	}
	if err == nil {
		gt.State.Workload = w
	}
	return err
}

// chooseCheapestRead weighs the calls that it takes to read the hosts one by one, to list all of the cluster's tasks, and to
// read the other hosts.
func (gt *Gate) chooseCheapestRead(ctx context.Context, w *Workload) error {
	all, err := gt.allHosts(ctx, w.Cluster)
	if err != nil {
		return err
	}
	daemons, err := gt.daemonsEverywhere(ctx, w.Cluster)
	var others []string
	var tasks int
	for _, id := range slices.Sorted(maps.Keys(all)) {
		_, ours := w.Hosts[id]
		host := all[id]
		tasks += host.Load()
		if idle := host.Load() <= daemons; ours && idle {
			w.Hosts[id] = ""
		} else if !ours && !idle {
			others = append(others, host.ARN)
		}
	}
	byHost, listing := len(w.loaded()), 2*tasks/ecstask.PerCall
	w.ByHost = byHost < max(fewestListed, listing)
	if spare := min(byHost, listing) - len(others); spare >= fewestSubtracted && !w.PerHost {
		w.Difference = &difference{Others: others, Spare: spare}
	}
	return err
}

// loaded returns the hosts with work that have not been listed one by one.
func (w *Workload) loaded() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.Hosts)), func(id string) bool { return w.Hosts[id] == "" || id <= w.After })
}

// listPage reads a page of the cluster's tasks. It gives that way up once reading host by host would have cost no more.
func (gt *Gate) listPage(ctx context.Context, w *Workload) error {
	page, err := gt.API.ECS().ListTasks(ctx, &ecs.ListTasksInput{Cluster: &w.Cluster, NextToken: w.Page})
	if awsapi.Means(err, fault.InvalidRequest) || 2*w.Pages > len(w.loaded()) {
		w.ByHost, w.Page, w.Services = true, nil, nil
		return nil
	}
	if err == nil {
		err = gt.count(ctx, w, page.TaskArns)
	}
	if err == nil {
		w.Page, w.Pages, w.Listed = page.NextToken, w.Pages+1, aws.ToString(page.NextToken) == ""
	}
	return err
}

func (gt *Gate) listByHost(ctx context.Context, w *Workload) error {
	ids := w.loaded()
	batch := ids[:min(len(ids), hostsPerRead)]
	found, err := Lookup(ctx, gt.API, w.Cluster, batch)
	if err != nil {
		return err
	}
	var arns []string
	for _, id := range slices.Sorted(maps.Keys(found)) {
		listed, err := ecstask.List(ctx, gt.API, &ecs.ListTasksInput{Cluster: &w.Cluster, ContainerInstance: &found[id].ARN})
		if err != nil {
			return err
		}
		arns = append(arns, listed...)
	}
	if err := gt.count(ctx, w, arns); err != nil {
		return err
	}
	if w.Listed = len(batch) == len(ids); !w.Listed {
		w.After = batch[len(batch)-1]
	}
	return nil
}

func (gt *Gate) count(ctx context.Context, w *Workload, arns []string) error {
	tasks, err := ecstask.DescribeListed(ctx, gt.API, w.Cluster, arns)
	if err != nil {
		return err
	}
	if w.Services == nil {
		w.Services = map[string]*serviceLoad{}
	}
	tasks = w.own(tasks)
	for _, task := range tasks {
		name := ServiceOf(task)
		w.Services[name] = cmp.Or(w.Services[name], &serviceLoad{})
		w.Services[name].Tasks++
	}
	return gt.noteServing(ctx, w, tasks)
}

// own returns those of the tasks that belong to a service and are on the hosts.
func (w *Workload) own(tasks []types.Task) []types.Task {
	ours := map[string]bool{}
	for _, key := range w.Hosts {
		ours[key] = key != ""
	}
	return slices.DeleteFunc(tasks, func(task types.Task) bool {
		return ServiceOf(task) == "" || !ours[shortID(aws.ToString(task.ContainerInstanceArn))]
	})
}
