// Package bench measures what a stack operation costs its user: simulated time against a floor, API calls, and the
// real function's memory and cold start. docs/performance.md has the method and the figures.
package bench

import (
	"embed"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	clusterName = "bench"
	// blue names the stack, the group and the provider under test. green is the capacity that takes over from it.
	blue, green = "blue", "green"
	// tasksPerHost is the load of each host. A host has room for 25.
	tasksPerHost = 20
	taskCPU      = "80"
)

//go:embed *.yml
var templates embed.FS

// Size is a cluster's size. Its services share the tasks equally.
type Size struct {
	Hosts    int `json:"hosts"`
	Services int `json:"services"`
}

func (s Size) tasks() int { return s.Hosts * tasksPerHost }

// world is an account with an empty cluster. It keeps its first error, and does nothing after it.
type world struct {
	*sim.Account
	runner *stack.Runner
	size   Size
	meter  *meter
	err    error
}

func newWorld(size Size, options sim.Options) *world {
	w := &world{Account: sim.New(options), size: size}
	w.runner = stack.New(w.Gateway, stack.Options{AfterInvocation: func(inv *stack.Invocation) { w.meter.invoked(inv) }})
	w.Gateway.Observe(func(c *cloud.Call, _ any, _ error) { w.meter.called(c) })
	call[ecs.CreateClusterOutput](w, &ecs.CreateClusterInput{ClusterName: new(clusterName)})
	w.rest()
	return w
}

// close returns the first error, or else any breach of the handler contract or of a permission.
func (w *world) close() error {
	defer w.Close()
	if breaches := append(w.runner.Violations(), w.Gateway.Refusals()...); w.err == nil && len(breaches) > 0 {
		return errors.New(breaches[0])
	}
	return w.err
}

func (w *world) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// call makes a call that takes no time and no quota.
func call[Out, In any](w *world, in *In) {
	if w.err == nil {
		_, w.err = cloud.Do[Out](w.Gateway, cloud.Admin(), in)
	}
}

// rest lets deployments end, buckets refill and every read catch up.
func (w *world) rest() { w.Loop.Wait(nil, 5*time.Minute) }

// until lets time pass until the condition holds, looking once a second.
func (w *world) until(what string, holds func() bool) {
	for limit := w.Loop.Now().Add(time.Hour); w.err == nil && !holds(); w.Loop.Wait(nil, time.Second) {
		if w.Loop.Now().After(limit) {
			w.fail(fmt.Errorf("waited an hour in vain until %s", what))
		}
	}
}

func (w *world) input(file string, parameters map[string]string) stack.Input {
	text, err := templates.ReadFile(file)
	w.fail(err)
	parsed, err := template.Parse(file, text)
	w.fail(err)
	return stack.Input{Template: parsed, Parameters: parameters}
}

// capacity returns the stack of one group with its provider. more overrides its parameters.
func (w *world) capacity(name string, more map[string]string) stack.Input {
	parameters := map[string]string{"Name": name, "Hosts": strconv.Itoa(w.size.Hosts)}
	maps.Copy(parameters, more)
	return w.input("capacity.yml", parameters)
}

func (w *world) addCapacity(name string, more map[string]string) {
	if in := w.capacity(name, more); w.err == nil {
		w.fail(w.runner.Create(name, in).Err())
		w.rest()
	}
}

// addServices fills the hosts. With no provider the services have the launch type EC2. They belong to no stack, so no
// native type's waiting counts towards an operation's time.
func (w *world) addServices(provider string) {
	call[ecs.RegisterTaskDefinitionOutput](w, &ecs.RegisterTaskDefinitionInput{
		Family: new("web"), Cpu: new(taskCPU), Memory: new("256"),
		ContainerDefinitions: []types.ContainerDefinition{{Name: new("web"), Image: new("web:1")}},
	})
	for i := range w.size.Services {
		in := &ecs.CreateServiceInput{
			Cluster: new(clusterName), ServiceName: new(fmt.Sprintf("web-%d", i)), TaskDefinition: new("web"),
			DesiredCount: new(int32(w.size.tasks() / w.size.Services)), LaunchType: types.LaunchTypeEc2,
			PlacementStrategy: []types.PlacementStrategy{
				{Type: types.PlacementStrategyTypeSpread, Field: new("instanceId")},
			},
			AvailabilityZoneRebalancing: types.AvailabilityZoneRebalancingDisabled,
		}
		if provider != "" {
			in.LaunchType, in.CapacityProviderStrategy = "", []types.CapacityProviderStrategyItem{{CapacityProvider: &provider, Weight: 1}}
		}
		call[ecs.CreateServiceOutput](w, in)
	}
	w.rest()
	w.expectTasksOn(blue, "ami-1")
}

// expectTasksOn fails unless the group has all its hosts, of this image, and they run all the tasks.
func (w *world) expectTasksOn(group, image string) {
	hosts, tasks := 0, 0
	for _, host := range w.Compute.Hosts(group) {
		if host.Status == "ACTIVE" && host.Image == image {
			hosts, tasks = hosts+1, tasks+host.Tasks
		}
	}
	if hosts != w.size.Hosts || tasks != w.size.tasks() {
		w.fail(fmt.Errorf("%s has %d hosts of %s with %d tasks, and should have %d with %d", group, hosts, image, tasks, w.size.Hosts, w.size.tasks()))
	}
}
