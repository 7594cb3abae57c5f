// Package hosts looks at a group's instances as ECS sees them: whether they are ready for tasks, and how they leave
// without losing any.
package hosts

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/step"
)

// filterBatch keeps an expression of the cluster query language under 2,000 characters.
const filterBatch = 80

// LeaseName is the lease that all work on a group's hosts takes.
func LeaseName(groupName string) string { return "group " + groupName }

// Contended is the answer of a step that has not got the group's lease.
func Contended(groupName string) step.Result {
	return step.More("someone else is working on the hosts of %s", groupName).After(5 * time.Second)
}

// Host is an instance that is registered in a cluster.
type Host struct {
	types.ContainerInstance
	ID, ARN, Cluster string
}

func (h *Host) status() string { return aws.ToString(h.Status) }

// Load is the number of tasks that are meant to run on the host. It can be zero while tasks are still shutting down.
func (h *Host) Load() int { return int(h.RunningTasksCount + h.PendingTasksCount) }

// Lookup returns those of the instances that are registered in the cluster, by instance id.
func Lookup(ctx context.Context, api *awsapi.Clients, clusterName string, ids []string) (map[string]*Host, error) {
	found := map[string]*Host{}
	if clusterName == "" {
		return found, nil
	}
	arns, err := registrations(ctx, api, clusterName, ids)
	if err != nil {
		return found, awsapi.Tolerate(err, fault.NotFound)
	}
	for batch := range slices.Chunk(arns, 100) {
		out, err := api.ECS().DescribeContainerInstances(ctx, &ecs.DescribeContainerInstancesInput{Cluster: &clusterName, ContainerInstances: batch})
		if err != nil {
			return nil, err
		}
		for _, instance := range out.ContainerInstances {
			host := &Host{instance, aws.ToString(instance.Ec2InstanceId), aws.ToString(instance.ContainerInstanceArn), clusterName}
			// An agent that lost its state registers again, and the registration that it left has no say.
			if twin := found[host.ID]; host.status() != "INACTIVE" && (twin == nil || aws.ToTime(host.RegisteredAt).After(aws.ToTime(twin.RegisteredAt))) {
				found[host.ID] = host
			}
		}
	}
	return found, nil
}

func registrations(ctx context.Context, api *awsapi.Clients, clusterName string, ids []string) ([]string, error) {
	var arns []string
	for batch := range slices.Chunk(ids, filterBatch) {
		in := &ecs.ListContainerInstancesInput{
			Cluster: &clusterName, Filter: aws.String("ec2InstanceId in ['" + strings.Join(batch, "','") + "']"),
		}
		for pages := ecs.NewListContainerInstancesPaginator(api.ECS(), in); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			arns = append(arns, page.ContainerInstanceArns...)
		}
	}
	return arns, nil
}

// Home returns a cluster that one of the instances is registered in, or "".
func Home(ctx context.Context, api *awsapi.Clients, ids []string) (string, error) {
	if len(ids) == 0 {
		return "", nil
	}
	names, err := cluster.Names(ctx, api)
	for _, name := range names {
		if found, err := Lookup(ctx, api, name, ids[:min(len(ids), filterBatch)]); err != nil || len(found) > 0 {
			return name, err
		}
	}
	return "", err
}
