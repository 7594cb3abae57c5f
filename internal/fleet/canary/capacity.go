// Package canary finds out whether services that name a capacity provider can run on the provider that replaces it. A
// drain cannot show that, since their tasks go only where their strategy says.
//
// A Trial moves one service during the replacement's create, which can still be rolled back. A Departure watches the
// others during the predecessor's delete, which can only keep the old capacity and send them back to it.
package canary

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet"
)

// hostsPerLook is how many hosts have their tasks listed between two chances to yield.
const hostsPerLook = 10

// capacity is a provider with the group behind it.
type capacity struct {
	provider string
	group    *group.Live
	// record is the group's. It is empty for a group of AWS's type, whose settings are then the defaults.
	record *resource.Record
	settings
}

// settings is the group's properties that a canary obeys.
type settings struct {
	Drain         *fleet.Settings
	RollingUpdate struct{ CanaryHosts *int32 }
}

// findPair returns both providers' capacity, or nil unless each has a group of its own.
func findPair(ctx context.Context, api *awsapi.Clients, oldProvider, newProvider string) (old, fresh *capacity, err error) {
	found, err := provider.Describe(ctx, api, []string{oldProvider, newProvider})
	if err != nil || len(found) < 2 || found[0].GroupARN == "" || found[1].GroupARN == "" || found[0].GroupARN == found[1].GroupARN {
		return nil, nil, err
	}
	pair := map[string]*capacity{}
	for _, live := range found {
		c := &capacity{provider: live.Name}
		if c.group, err = group.Find(ctx, api, live.Group()); err != nil || c.group == nil {
			return nil, nil, err
		}
		if c.record, err = resource.GroupRecord(ctx, api, live.Group()); err != nil {
			return nil, nil, err
		}
		if c.record.Owns() {
			declared, err := resource.Decode("AutoScalingGroup", func(*settings) {}, c.record.Model)
			if err != nil {
				return nil, nil, err
			}
			c.settings = *declared
		}
		pair[live.Name] = c
	}
	return pair[oldProvider], pair[newProvider], nil
}

// serviceTasks returns the hosts' tasks with the desired status that a service has placed through the provider.
func (c *capacity) serviceTasks(ctx context.Context, api *awsapi.Clients, hosts []*fleet.Host, desired types.DesiredStatus) ([]types.Task, error) {
	if len(hosts) == 0 {
		return nil, nil
	}
	var arns []string
	for _, host := range hosts {
		listed, err := ecstask.List(ctx, api, &ecs.ListTasksInput{Cluster: &host.Cluster, ContainerInstance: &host.ARN, DesiredStatus: desired})
		if err != nil {
			return nil, err
		}
		arns = append(arns, listed...)
	}
	tasks, err := ecstask.Describe(ctx, api, hosts[0].Cluster, arns)
	return those(tasks, func(task types.Task) bool { return placedBy(c.provider)(task) && fleet.ServiceOf(task) != "" }), err
}

func placedBy(providerName string) func(types.Task) bool {
	return func(task types.Task) bool { return aws.ToString(task.CapacityProviderName) == providerName }
}

func those(tasks []types.Task, match func(types.Task) bool) []types.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(task types.Task) bool { return !match(task) })
}

// servicesOf returns the names of the tasks' services, sorted.
func servicesOf(tasks []types.Task) []string {
	var names []string
	for _, task := range tasks {
		names = append(names, fleet.ServiceOf(task))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// provenAfter is how long a task must have run. A read may still show one that has just failed as running.
func provenAfter(s *fleet.Settings) time.Duration { return s.Stable() + awsapi.Settle }

// example words the last of the crashes.
func example(c fleet.Crashes) string {
	return awsapi.Name(aws.ToString(c.Last.TaskArn)) + ": " + strings.TrimSuffix(aws.ToString(c.Last.StoppedReason), ".")
}
