package scenario

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
)

const (
	inService  = "InService"
	active     = "ACTIVE"
	draining   = "DRAINING"
	managedTag = "AmazonECSManaged"

	drainAction     = "ecs:UpdateContainerInstancesState"
	terminateAction = "autoscaling:TerminateInstanceInAutoScalingGroup"
)

// shares is a strategy, by provider.
type shares = map[string]compute.Share

// only is the strategy of one provider with weight 1.
func only(provider string) shares { return shares{provider: {Weight: 1}} }

func (w *World) providers() []string     { return w.Compute.Providers(shop) }
func (w *World) defaultStrategy() shares { return w.Compute.DefaultStrategy(shop) }

func (w *World) service(name string) compute.Service {
	s, _ := w.Compute.Service(shop, name)
	return s
}

func (w *World) untilSteady(names ...string) {
	for _, name := range names {
		w.Until("service "+name+" is steady", time.Hour, func() bool { return w.service(name).Steady })
	}
}

// tasksByGroup counts a service's unstopped tasks by the group that they run in.
func (w *World) tasksByGroup(service string) map[string]int {
	return tally(w.Compute.Tasks(shop, service), func(t compute.Task) string { return t.Group })
}

// tasksByProvider counts a service's unstopped tasks by provider. That of a launch type is "".
func (w *World) tasksByProvider(service string) map[string]int {
	return tally(w.Compute.Tasks(shop, service), func(t compute.Task) string { return t.Provider })
}

// hosts returns a group's instances that are in service.
func (w *World) hosts(group string) []compute.Host {
	return slices.DeleteFunc(w.Compute.Hosts(group), func(h compute.Host) bool { return h.Lifecycle != inService })
}

func (w *World) hostIDs(group string) []string {
	var ids []string
	for _, h := range w.hosts(group) {
		ids = append(ids, h.InstanceID)
	}
	return ids
}

// images counts a group's hosts in service by image.
func (w *World) images(group string) map[string]int {
	return tally(w.hosts(group), func(h compute.Host) string { return h.Image })
}

// statuses counts a group's hosts in service by their status in ECS.
func (w *World) statuses(group string) map[string]int {
	return tally(w.hosts(group), func(h compute.Host) string { return h.Status })
}

// protection counts a group's hosts by whether they are protected from scale-in.
func (w *World) protection(group string) map[bool]int {
	return tally(w.hosts(group), func(h compute.Host) bool { return h.Protected })
}

func (w *World) subnets(group string) map[string]int {
	return tally(w.hosts(group), func(h compute.Host) string { return h.Subnet })
}

func (w *World) instanceTypes(group string) map[string]int {
	return tally(w.hosts(group), func(h compute.Host) string { return h.Type })
}

func (w *World) untilHosts(group string, n int, limit time.Duration) {
	w.Until("the group has the expected number of hosts", limit, func() bool { return len(w.Compute.Hosts(group)) == n })
}

func (w *World) untilDraining(group string, n int) {
	w.Until("the hosts drain", 10*time.Minute, func() bool { return w.statuses(group)[draining] == n })
}

func (w *World) sizes(group string) compute.Sizes {
	sizes, _ := w.Compute.Sizes(group)
	return sizes
}

func tally[Item any, Key comparable](items []Item, key func(Item) Key) map[Key]int {
	counts := map[Key]int{}
	for _, item := range items {
		counts[key(item)]++
	}
	return counts
}

func (w *World) describeGroup(name string) astypes.AutoScalingGroup {
	out := byHand[autoscaling.DescribeAutoScalingGroupsOutput](w,
		&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})
	require.Len(w.t, out.AutoScalingGroups, 1, "group %s", name)
	return out.AutoScalingGroups[0]
}

func (w *World) groupTags(name string) map[string]string {
	tags := map[string]string{}
	for _, tag := range w.describeGroup(name).Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}

func (w *World) hasProvider(name string) bool {
	out := byHand[ecs.DescribeCapacityProvidersOutput](w, &ecs.DescribeCapacityProvidersInput{CapacityProviders: []string{name}})
	return len(out.CapacityProviders) == 1 && out.CapacityProviders[0].Status != ecstypes.CapacityProviderStatusInactive
}

func (w *World) describeProvider(name string) ecstypes.CapacityProvider {
	out := byHand[ecs.DescribeCapacityProvidersOutput](w, &ecs.DescribeCapacityProvidersInput{
		CapacityProviders: []string{name}, Include: []ecstypes.CapacityProviderField{ecstypes.CapacityProviderFieldTags},
	})
	require.Len(w.t, out.CapacityProviders, 1, "provider %s", name)
	return out.CapacityProviders[0]
}

func (w *World) providerTags(name string) map[string]string {
	tags := map[string]string{}
	for _, tag := range w.describeProvider(name).Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}

func (w *World) describeService(name string) ecstypes.Service {
	out := byHand[ecs.DescribeServicesOutput](w, &ecs.DescribeServicesInput{Cluster: new(shop), Services: []string{name}})
	require.Len(w.t, out.Services, 1, "service %s", name)
	return out.Services[0]
}

func (w *World) clusterARN() string { return w.Gateway.ARN("ecs", "cluster/"+shop) }
