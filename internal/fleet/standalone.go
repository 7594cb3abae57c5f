package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// familySearch finds the standalone tasks of many hosts by the families that a few of them have shown. That takes three calls
// for a hundred tasks, and not two for each host. A task that it misses is found when its own host is read.
type familySearch struct {
	Cluster string `json:"cluster"`
	// Hosts holds the shortIDs of the hosts that were unschedulable when it began, sorted.
	Hosts []string `json:"hosts"`
	// Families holds those that are left, and Page is the place in the list of the first.
	Families []string `json:"families"`
	Page     *string  `json:"page,omitempty"`
}

func toStop(tasks []types.Task) []types.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(task types.Task) bool { return !standalone(task) || stopping(task) })
}

// stopStandalone stops the standalone tasks that a read of some hosts has found, if the template says so.
func (d *Drain) stopStandalone(ctx context.Context, p *pass, hosts []*Host) error {
	var tasks []types.Task
	for _, host := range hosts {
		tasks = append(tasks, toStop(p.tasks[host.ID])...)
	}
	if !d.Settings.stopsStandalone() || len(tasks) == 0 {
		return nil
	}
	if p.manyBusy {
		d.searchFamilies(p, hosts[0].Cluster, tasks)
	}
	all, err := d.stopTasks(ctx, p, hosts[0].Cluster, tasks)
	for i := 0; !all && i < len(hosts); i++ {
		d.State.Hosts[hosts[i].ID].LastRead = 0
	}
	return err
}

func (d *Drain) searchFamilies(p *pass, clusterName string, tasks []types.Task) {
	s := &familySearch{Cluster: clusterName}
	for _, host := range p.where(func(h *Host) bool { return h.unschedulable() && h.Cluster == clusterName }) {
		s.Hosts = append(s.Hosts, shortID(host.ARN))
	}
	for _, task := range tasks {
		family, _, _ := strings.Cut(awsapi.Name(aws.ToString(task.TaskDefinitionArn)), ":")
		s.Families = append(s.Families, family)
	}
	slices.Sort(s.Hosts)
	s.Families, d.State.Stopping = slices.Compact(slices.Sorted(slices.Values(s.Families))), s
}

// stopFamilies goes on with the search for standalone tasks.
func (d *Drain) stopFamilies(ctx context.Context, p *pass) error {
	s := d.State.Stopping
	for first := true; s != nil && len(s.Families) > 0 && d.Settings.stopsStandalone(); first = false {
		if p.unfinished || !first && d.ShouldYield() {
			p.unfinished, d.behind = true, true
			return nil
		}
		if err := d.stopFamilyPage(ctx, p, s); err != nil {
			return err
		}
	}
	d.State.Stopping = nil
	return nil
}

func (d *Drain) stopFamilyPage(ctx context.Context, p *pass, s *familySearch) error {
	page, err := d.API.ECS().ListTasks(ctx, &ecs.ListTasksInput{Cluster: &s.Cluster, Family: &s.Families[0], NextToken: s.Page})
	if awsapi.Means(err, fault.InvalidRequest) || awsapi.Means(err, fault.NotFound) {
		page, err = &ecs.ListTasksOutput{}, nil
	}
	if err != nil {
		return err
	}
	tasks, err := ecstask.Describe(ctx, d.API, s.Cluster, page.TaskArns)
	if err != nil {
		return err
	}
	tasks = slices.DeleteFunc(toStop(tasks), func(task types.Task) bool {
		_, covered := slices.BinarySearch(s.Hosts, shortID(aws.ToString(task.ContainerInstanceArn)))
		return !covered
	})
	if tasks, err = d.stillLeaving(ctx, p, s.Cluster, tasks); err != nil {
		return err
	}
	if len(tasks) >= hostsPerRead {
		d.State.Stopped = d.State.moment(d.Now())
	}
	if all, err := d.stopTasks(ctx, p, s.Cluster, tasks); !all {
		return err
	}
	if s.Page = page.NextToken; aws.ToString(s.Page) == "" {
		s.Families, s.Page = s.Families[1:], nil
	}
	return nil
}

// stillLeaving returns the tasks whose hosts are unschedulable and in the drain. A search takes minutes, in which someone may
// take a host back.
func (d *Drain) stillLeaving(ctx context.Context, p *pass, clusterName string, tasks []types.Task) ([]types.Task, error) {
	leaving, err := d.hostsWhere(ctx, clusterName, tasks, func(host *Host) bool { return host.unschedulable() && slices.Contains(p.staying, host.ID) })
	return slices.DeleteFunc(tasks, func(task types.Task) bool { return !leaving[aws.ToString(task.ContainerInstanceArn)] }), err
}

// stopTasks reports whether the invocation had the time for all of them.
func (d *Drain) stopTasks(ctx context.Context, p *pass, clusterName string, tasks []types.Task) (all bool, err error) {
	var stopped int
	if len(tasks) > 0 {
		err = d.Make(ctx, p.group, stopTasks{cluster: clusterName, tasks: tasks, settings: d.Settings, stopped: &stopped})
	}
	if stopped < len(tasks) {
		p.unfinished, d.behind = true, true
	}
	return stopped == len(tasks), err
}

type stopTasks struct {
	needsNoEvidence
	cluster  string
	tasks    []types.Task
	settings *Settings
	stopped  *int
}

func (c stopTasks) risks(*View) (risks []Risk) {
	for _, task := range c.tasks {
		risks = append(risks, Risk{
			Cause: "the task " + describe(task) + " would be stopped", Advice: "Let it end",
			Waived: standalone(task) && c.settings.stopsStandalone(),
		})
	}
	return risks
}

func (c stopTasks) write(ctx context.Context, gt *Gate, _ *View) (err error) {
	*c.stopped, err = gt.writeToECS(ctx, len(c.tasks), taskWritesPerSecond, func(ctx context.Context, api *awsapi.Clients, i int) error {
		_, err := api.ECS().StopTask(ctx, &ecs.StopTaskInput{
			Cluster: &c.cluster, Task: c.tasks[i].TaskArn, Reason: aws.String("Its host is leaving, and Drain.StandaloneTasks is STOP"),
		})
		return err
	})
	return err
}
