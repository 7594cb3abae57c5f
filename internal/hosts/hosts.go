// Package hosts looks at a group's instances as ECS sees them: whether they are ready for tasks, and how they leave
// without losing any.
package hosts

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/service"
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

// Loads is how much work each instance has. One that has not joined the cluster has less than any that has.
type Loads struct {
	hosts   map[string]*Host
	daemons int
}

// Weigh returns the loads of instances.
func Weigh(ctx context.Context, api *awsapi.Clients, clusterName string, instances []astypes.Instance) (Loads, error) {
	found, err := Lookup(ctx, api, clusterName, group.IDs(instances))
	if err != nil || len(found) == 0 {
		return Loads{}, err
	}
	daemons, err := service.Daemons(ctx, api, clusterName)
	return Loads{found, len(daemons)}, err
}

func (l Loads) of(i astypes.Instance) int {
	host := l.hosts[aws.ToString(i.InstanceId)]
	if host == nil || host.status() == "DRAINING" {
		return -1
	}
	return host.Load()
}

// Busy counts the hosts with more tasks than the cluster has daemons. It is an estimate: only a drain proves a host empty.
func (l Loads) Busy() int32 {
	var busy int32
	for _, host := range l.hosts {
		if host.Load() > l.daemons {
			busy++
		}
	}
	return busy
}

// Tasks estimates how many tasks the hosts have, daemons apart.
func (l Loads) Tasks() int {
	tasks := 0
	for _, host := range l.hosts {
		tasks += max(host.Load()-l.daemons, 0)
	}
	return tasks
}

// Emptiest chooses n of the candidates to leave, so that what remains of all the instances is spread evenly over zones,
// and within that the least work has to move. Those that are not taking tasks anyway go first.
func (l Loads) Emptiest(all, candidates []astypes.Instance, n int) []string {
	inZone, queues := map[string]int{}, map[string][]astypes.Instance{}
	for _, i := range all {
		inZone[aws.ToString(i.AvailabilityZone)]++
	}
	for _, i := range slices.SortedStableFunc(slices.Values(candidates), func(a, b astypes.Instance) int { return l.of(a) - l.of(b) }) {
		zone := aws.ToString(i.AvailabilityZone)
		queues[zone] = append(queues[zone], i)
	}
	before := func(a, b string) bool {
		loadA, loadB := l.of(queues[a][0]), l.of(queues[b][0])
		return cmp.Or(min(loadA, 0)-min(loadB, 0), inZone[b]-inZone[a], loadA-loadB, strings.Compare(a, b)) < 0
	}
	chosen := make([]string, min(n, len(candidates)))
	for i := range chosen {
		best, found := "", false
		for zone, queue := range queues {
			if len(queue) > 0 && (!found || before(zone, best)) {
				best, found = zone, true
			}
		}
		chosen[i], queues[best] = aws.ToString(queues[best][0].InstanceId), queues[best][1:]
		inZone[best]--
	}
	return chosen
}
