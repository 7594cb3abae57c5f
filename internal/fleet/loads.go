package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
)

// Loads is how much work each instance has. One that has not joined the cluster has less than any that has.
type Loads struct {
	hosts   map[string]*Host
	daemons []string
}

// ReadLoads returns the loads of instances.
func (gt *Gate) ReadLoads(ctx context.Context, instances []astypes.Instance) (Loads, error) {
	found, err := gt.hostsAmong(ctx, gt.Cluster, group.IDs(instances))
	if err != nil || len(found) == 0 {
		return Loads{}, err
	}
	daemons, err := gt.daemonsOf(ctx, gt.Cluster)
	return Loads{found, daemons}, err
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
		if !host.seemsIdle(l.daemons) {
			busy++
		}
	}
	return busy
}

// Tasks estimates how many tasks the hosts have, daemons apart.
func (l Loads) Tasks() int {
	tasks := 0
	for _, host := range l.hosts {
		tasks += max(host.Load()-len(l.daemons), 0)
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
