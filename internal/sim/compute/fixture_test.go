package compute_test

import (
	"encoding/base64"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// The cluster that every test starts with. Helpers name an image "ami-NAME" after its group.
const cluster = "main"

// account is a world with the SDK's clients in front of it, so every call crosses the wire.
type account struct {
	*compute.World
	t   testing.TB
	gw  *cloud.Gateway
	ecs *ecs.Client
	as  *autoscaling.Client
	ec2 *ec2.Client
}

func newAccount(t testing.TB, quirks ...string) *account {
	t.Helper()
	loop := vtime.New(time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC))
	t.Cleanup(loop.Close)
	gw := cloud.New(loop, 1)
	gw.StaleRate, gw.Unthrottled = 0, true
	a := &account{World: compute.New(gw, compute.Latencies{}), t: t, gw: gw}
	for _, quirk := range quirks {
		require.NoError(t, gw.SetQuirk(quirk, true))
	}
	a.actAs(cloud.Admin())
	a.ok(a.ecs.CreateCluster(t.Context(), &ecs.CreateClusterInput{ClusterName: new(cluster)}))
	return a
}

func (a *account) actAs(p cloud.Principal) {
	cfg := a.gw.Config(p)
	a.ecs, a.as, a.ec2 = ecs.NewFromConfig(cfg), autoscaling.NewFromConfig(cfg), ec2.NewFromConfig(cfg)
}

func (a *account) ok(_ any, err error) {
	a.t.Helper()
	require.NoError(a.t, err)
}

// must is for calls whose reply the test reads.
func must[T any](out T, err error) T {
	if err != nil {
		panic(err)
	}
	return out
}

func errorOf(_ any, err error) error { return err }

func (a *account) refused(err error, code, words string) {
	a.t.Helper()
	assert.ErrorContains(a.t, err, words)
	assert.Equal(a.t, code, cloud.Code(err))
}

func (a *account) pass(d time.Duration) { a.gw.Loop.Wait(nil, d) }

// settle is long enough for any launch or deployment, and too short for managed scale-in.
func (a *account) settle() { a.pass(6 * time.Minute) }

func (a *account) template(name, userData string) {
	a.t.Helper()
	a.ok(a.ec2.CreateLaunchTemplate(a.t.Context(), &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &name,
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{
			ImageId: new("ami-" + name), InstanceType: "m5.large", UserData: new(base64.StdEncoding.EncodeToString([]byte(userData))),
		},
	}))
}

type groupInput = autoscaling.CreateAutoScalingGroupInput

// group makes a protected group of m5.large hosts in two zones, and its template unless a change names another.
func (a *account) group(name string, size int32, changes ...func(*groupInput)) {
	a.t.Helper()
	if _, exists := a.Snapshot()["launch-template/"+name]; !exists {
		a.template(name, "#!/bin/bash\necho ECS_CLUSTER=main >> /etc/ecs/ecs.config")
	}
	in := &groupInput{
		AutoScalingGroupName: &name, MinSize: new(int32(0)), MaxSize: new(max(size, 10)), DesiredCapacity: &size,
		VPCZoneIdentifier: new("subnet-a,subnet-b"), NewInstancesProtectedFromScaleIn: new(true),
		LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: &name, Version: new("$Latest")},
	}
	for _, change := range changes {
		change(in)
	}
	a.ok(a.as.CreateAutoScalingGroup(a.t.Context(), in))
}

func unprotected(in *groupInput) { in.NewInstancesProtectedFromScaleIn = nil }

func (a *account) describeGroup(name string) astypes.AutoScalingGroup {
	return must(a.as.DescribeAutoScalingGroups(a.t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})).AutoScalingGroups[0]
}

func (a *account) resize(group string, desired int32) {
	a.t.Helper()
	a.ok(a.as.SetDesiredCapacity(a.t.Context(), &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: &group, DesiredCapacity: &desired}))
}

func (a *account) terminate(id string, decrement bool) error {
	return errorOf(a.as.TerminateInstanceInAutoScalingGroup(a.t.Context(),
		&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &id, ShouldDecrementDesiredCapacity: &decrement}))
}

func (a *account) suspend(group string, processes ...string) {
	a.t.Helper()
	a.ok(a.as.SuspendProcesses(a.t.Context(), &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &group, ScalingProcesses: processes}))
}

func (a *account) resume(group string) {
	a.t.Helper()
	a.ok(a.as.ResumeProcesses(a.t.Context(), &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &group}))
}

// provider makes a provider over the group of the same name. managed turns on scaling and termination protection.
func (a *account) provider(name string, managed bool) error {
	spec := &ecstypes.AutoScalingGroupProvider{AutoScalingGroupArn: &name}
	if managed {
		spec.ManagedScaling, spec.ManagedTerminationProtection = &ecstypes.ManagedScaling{Status: "ENABLED"}, "ENABLED"
	}
	return errorOf(a.ecs.CreateCapacityProvider(a.t.Context(), &ecs.CreateCapacityProviderInput{Name: &name, AutoScalingGroupProvider: spec}))
}

func (a *account) describeProvider(name string) ecstypes.CapacityProvider {
	return must(a.ecs.DescribeCapacityProviders(a.t.Context(), &ecs.DescribeCapacityProvidersInput{CapacityProviders: []string{name}})).CapacityProviders[0]
}

func (a *account) put(defaults []ecstypes.CapacityProviderStrategyItem, providers ...string) error {
	return errorOf(a.ecs.PutClusterCapacityProviders(a.t.Context(), &ecs.PutClusterCapacityProvidersInput{
		Cluster: new(cluster), CapacityProviders: append([]string{}, providers...), DefaultCapacityProviderStrategy: append(on(), defaults...),
	}))
}

// pool makes a group and its provider, attaches it, and then grows it.
func (a *account) pool(name string, size int32, managed bool) {
	a.t.Helper()
	a.group(name, 0)
	require.NoError(a.t, a.provider(name, managed))
	require.NoError(a.t, a.put(nil, append(a.Providers(cluster), name)...))
	a.resize(name, size)
	a.settle()
}

func on(providers ...string) []ecstypes.CapacityProviderStrategyItem {
	items := []ecstypes.CapacityProviderStrategyItem{}
	for _, name := range providers {
		items = append(items, ecstypes.CapacityProviderStrategyItem{CapacityProvider: &name, Weight: 1})
	}
	return items
}

type definitionInput = ecs.RegisterTaskDefinitionInput

// define registers a family whose one container takes a quarter of a host's CPU.
func (a *account) define(family string, changes ...func(*definitionInput)) {
	a.t.Helper()
	in := &definitionInput{Family: &family, ContainerDefinitions: []ecstypes.ContainerDefinition{{Name: new("app"), Cpu: 512, Memory: new(int32(256))}}}
	for _, change := range changes {
		change(in)
	}
	a.ok(a.ecs.RegisterTaskDefinition(a.t.Context(), in))
}

type serviceInput = ecs.CreateServiceInput

// service makes a service, and the family of the same name if there is none, and lets it start.
func (a *account) service(name string, count int32, changes ...func(*serviceInput)) {
	a.t.Helper()
	if _, exists := a.Snapshot()["task-definition/"+name+":1"]; !exists {
		a.define(name)
	}
	in := &serviceInput{Cluster: new(cluster), ServiceName: &name, TaskDefinition: &name, DesiredCount: &count}
	for _, change := range changes {
		change(in)
	}
	a.ok(a.ecs.CreateService(a.t.Context(), in))
	a.settle()
}

func using(providers ...string) func(*serviceInput) {
	return func(in *serviceInput) { in.CapacityProviderStrategy = on(providers...) }
}

func daemon(in *serviceInput) { in.SchedulingStrategy, in.DesiredCount = "DAEMON", nil }

func (a *account) update(name string, in ecs.UpdateServiceInput) error {
	in.Cluster, in.Service = new(cluster), &name
	return errorOf(a.ecs.UpdateService(a.t.Context(), &in))
}

func (a *account) describeService(name string) ecstypes.Service {
	return must(a.ecs.DescribeServices(a.t.Context(), &ecs.DescribeServicesInput{Cluster: new(cluster), Services: []string{name}})).Services[0]
}

func (a *account) describeHost(h compute.Host) ecstypes.ContainerInstance {
	return must(a.ecs.DescribeContainerInstances(a.t.Context(),
		&ecs.DescribeContainerInstancesInput{Cluster: new(cluster), ContainerInstances: []string{h.ARN}})).ContainerInstances[0]
}

func (a *account) drain(hosts ...compute.Host) {
	a.t.Helper()
	for batch := range slices.Chunk(hosts, 10) {
		in := &ecs.UpdateContainerInstancesStateInput{Cluster: new(cluster), Status: "DRAINING"}
		for _, h := range batch {
			in.ContainerInstances = append(in.ContainerInstances, h.ARN)
		}
		require.Empty(a.t, must(a.ecs.UpdateContainerInstancesState(a.t.Context(), in)).Failures)
	}
}

// load returns the count of tasks, daemons apart, on each host of a group.
func (a *account) load(group string) []int {
	counts := []int{}
	for _, h := range a.Hosts(group) {
		counts = append(counts, h.Tasks)
	}
	return counts
}

// eitherWay runs a test with a quirk off and on.
func eitherWay(t *testing.T, quirk string, test func(t *testing.T, a *account, quirky bool)) {
	t.Helper()
	t.Run("by default", func(t *testing.T) { test(t, newAccount(t), false) })
	t.Run(quirk, func(t *testing.T) { test(t, newAccount(t, quirk), true) })
}

func pick[T any](quirky bool, usual, other T) T {
	if quirky {
		return other
	}
	return usual
}
