package bench

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	// The services' tasks reserve this much of an m5.large at any load: four fifths of what they could.
	loadCPU, loadMemory = 1600, 5120
	// largestHost is how many times an m5.large the largest host is, an m5.16xlarge.
	largestHost = 32
)

// pool names a group, with its stack and its provider.
func (w *world) pool(colour string, i int) string {
	if w.Pools == 1 {
		return colour
	}
	return fmt.Sprintf("%s-%d", colour, i)
}

// eachPool starts an operation on every blue stack at the same moment, and returns the slowest.
func (w *world) eachPool(start func(stackName string, i int) *stack.Operation) stack.Result {
	var started []*stack.Operation
	for i := 0; i < w.Pools && w.err == nil; i++ {
		started = append(started, start(w.pool(blue, i), i))
	}
	return w.await(started)
}

// capacity returns the stack of one group with its provider.
func (w *world) capacity(name string, hosts int, image string) stack.Input {
	parameters := map[string]string{"Name": name, "Hosts": strconv.Itoa(hosts), "Image": image, "Waits": strconv.FormatBool(!w.NoWaits)}
	if w.room() == 0 {
		parameters["Batch"] = strconv.Itoa(w.batch() / w.Pools)
	}
	return stack.Input{Template: w.template("capacity.yml", ""), Parameters: parameters}
}

// successor returns capacity that takes over from blue: as many hosts, or larger ones if the cluster cannot hold that many.
func (w *world) successor(name string, hosts int) stack.Input {
	in := w.capacity(name, hosts, oldImage)
	sizes := []string{"large", "xlarge", "2xlarge", "4xlarge", "8xlarge", "16xlarge"}
	in.Parameters["InstanceType"] = "m5." + sizes[bits.Len32(uint32(ceilDiv(w.Hosts, w.room())-1))]
	return in
}

func (w *world) createBlue() stack.Result {
	return w.eachPool(func(name string, _ int) *stack.Operation {
		return w.runner.StartCreate(name, w.capacity(name, w.Hosts/w.Pools, oldImage))
	})
}

func (w *world) define(family string, cpu, memory int) {
	call[ecs.RegisterTaskDefinitionOutput](w, &ecs.RegisterTaskDefinitionInput{
		Family:               &family,
		ContainerDefinitions: []types.ContainerDefinition{{Name: &family, Image: &family, Cpu: int32(cpu), Memory: new(int32(memory))}},
	})
}

func (w *world) addDaemons() {
	for i := range w.Daemons {
		name := fmt.Sprintf("agent-%d", i)
		w.define(name, 16, 64)
		call[ecs.CreateServiceOutput](w, &ecs.CreateServiceInput{
			Cluster: new(clusterName), ServiceName: &name, TaskDefinition: &name, SchedulingStrategy: types.SchedulingStrategyDaemon,
		})
	}
}

func spread() []types.PlacementStrategy {
	return []types.PlacementStrategy{{Type: types.PlacementStrategyTypeSpread, Field: new("instanceId")}}
}

// addService gives the service the launch type EC2 if it has no provider. It belongs to no stack, so no native type's
// waiting counts towards an operation's time.
func (w *world) addService(cluster, name, family, provider string, tasks int) {
	in := &ecs.CreateServiceInput{
		Cluster: &cluster, ServiceName: &name, TaskDefinition: &family, DesiredCount: new(int32(tasks)),
		LaunchType: types.LaunchTypeEc2, PlacementStrategy: spread(), AvailabilityZoneRebalancing: types.AvailabilityZoneRebalancingDisabled,
	}
	if provider != "" {
		in.LaunchType, in.CapacityProviderStrategy = "", []types.CapacityProviderStrategyItem{{CapacityProvider: &provider, Weight: 1}}
	}
	call[ecs.CreateServiceOutput](w, in)
}

// addTasks fills the blue hosts. Each service has a task definition of its own, and may name its pool's provider.
func (w *world) addTasks(named bool) {
	for i := range w.Services {
		name, provider := fmt.Sprintf("web-%d", i), ""
		if named {
			provider = w.pool(blue, i%w.Pools)
		}
		w.define(name, loadCPU/w.TasksPerHost, loadMemory/w.TasksPerHost)
		w.addService(clusterName, name, name, provider, ceilDiv(w.tasks()-i, w.Services))
	}
	w.rest()
	w.define("job", 0, 8)
	for left := w.Standalone; left > 0; left -= 10 {
		call[ecs.RunTaskOutput](w, &ecs.RunTaskInput{
			Cluster: new(clusterName), TaskDefinition: new("job"), Count: new(int32(min(left, 10))), LaunchType: types.LaunchTypeEc2, PlacementStrategy: spread(),
		})
	}
	w.rest()
	w.expect(blue, oldImage, w.Hosts, w.tasks()+w.Standalone)
}
