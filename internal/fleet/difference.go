package fleet

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
)

// difference is a way to read the workload of hosts that have nearly all of their cluster's work. It lists none of their
// tasks: a service has there what it runs, less what it has on the few other hosts.
type difference struct {
	// Names holds the services that have been listed and not yet read. Page is the place in their list.
	Names  []string `json:"names,omitempty"`
	Page   *string  `json:"page,omitempty"`
	Listed bool     `json:"listed,omitempty"`
	// Others holds the ARNs of the other hosts with work that are yet to be read. Elsewhere counts the tasks of those read.
	Others    []string       `json:"others,omitempty"`
	Elsewhere map[string]int `json:"elsewhere,omitempty"`
	// Spare is how many more calls it may make than it must, before listing the tasks would have cost less.
	Spare int `json:"spare"`
}

// readDifference takes the next step. Where the counts will not do, it leaves the workload to be listed.
func (gt *Gate) readDifference(ctx context.Context, w *Workload, c DrainHosts) (err error) {
	switch d := w.Difference; {
	case d.Spare < 0:
		*w = Workload{Cluster: w.Cluster, Hosts: w.Hosts, ByHost: w.ByHost, Began: w.Began}
	case !d.Listed:
		err = gt.listServices(ctx, w.Cluster, d)
	case len(d.Others) > 0:
		err = gt.countElsewhere(ctx, w.Cluster, d)
	default:
		err = gt.subtract(ctx, w, c)
	}
	return err
}

func (gt *Gate) listServices(ctx context.Context, clusterName string, d *difference) error {
	page, err := gt.API.ECS().ListServices(ctx, &ecs.ListServicesInput{
		Cluster: &clusterName, SchedulingStrategy: types.SchedulingStrategyReplica, MaxResults: aws.Int32(100), NextToken: d.Page,
	})
	if awsapi.Means(err, fault.InvalidRequest) {
		d.Spare = -1
		return nil
	}
	if err != nil {
		return err
	}
	for _, arn := range page.ServiceArns {
		d.Names = append(d.Names, awsapi.Name(arn))
	}
	d.Names = slices.Compact(slices.Sorted(slices.Values(d.Names)))
	d.Page, d.Listed, d.Spare = page.NextToken, aws.ToString(page.NextToken) == "", d.Spare-1-len(page.ServiceArns)/10
	return nil
}

func (gt *Gate) countElsewhere(ctx context.Context, clusterName string, d *difference) error {
	batch := d.Others[:min(len(d.Others), hostsPerRead)]
	var arns []string
	for _, host := range batch {
		listed, err := ecstask.List(ctx, gt.API, &ecs.ListTasksInput{Cluster: &clusterName, ContainerInstance: &host})
		if err = awsapi.Tolerate(err, fault.InvalidRequest); err != nil { // The host may have gone.
			return err
		}
		arns = append(arns, listed...)
	}
	tasks, err := ecstask.Describe(ctx, gt.API, clusterName, arns)
	if err != nil {
		return err
	}
	if d.Elsewhere == nil {
		d.Elsewhere = map[string]int{}
	}
	for _, task := range tasks {
		d.Elsewhere[ServiceOf(task)]++
	}
	d.Others = d.Others[len(batch):]
	return nil
}

// subtract reads the next few services.
func (gt *Gate) subtract(ctx context.Context, w *Workload, c DrainHosts) error {
	d := w.Difference
	batch := d.Names[:min(len(d.Names), 10)]
	found, err := service.Describe(ctx, gt.API, w.Cluster, batch)
	if err != nil {
		return err
	}
	for _, s := range found {
		if w.Services[s.Name] != nil {
			continue // An error has cut this batch short before.
		}
		tasks, err := gt.tasksOfService(ctx, w, s)
		if err == nil && tasks > 0 {
			err = gt.addService(ctx, w, c, s, tasks)
		}
		if err != nil {
			return err
		}
	}
	if d.Names = d.Names[len(batch):]; len(d.Names) == 0 && d.Spare >= 0 {
		w.Difference, w.Listed, w.Complete = nil, true, true
	}
	return nil
}

// tasksOfService returns how many tasks a service has on the workload's hosts. While some are starting they may be on no host,
// and in a deployment on Fargate, so then the tasks themselves must tell.
func (gt *Gate) tasksOfService(ctx context.Context, w *Workload, s *service.Service) (int, error) {
	const mostListed = 200
	d := w.Difference
	switch {
	case s.OnFargate() && !s.Deploying():
		return 0, nil
	case s.PendingCount == 0 && !s.Deploying():
		return int(s.RunningCount) - d.Elsewhere[s.Name], nil
	case s.RunningCount+s.PendingCount > mostListed:
		d.Spare = -1
		return 0, nil
	}
	d.Spare -= 2
	tasks, err := s.SomeTasks(ctx, gt.API, types.DesiredStatusRunning)
	return len(w.own(tasks)), err
}
