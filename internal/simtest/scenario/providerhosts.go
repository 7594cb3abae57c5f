package scenario

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// providerHostScenarios are about what creating and deleting a provider does to a group that stays.
func providerHostScenarios() []Scenario {
	return []Scenario{
		{Name: "provider-delete-leaves-its-cluster-and-frees-idle-hosts", Body: providerDeleteFreesIdleHosts},
		{Name: "provider-delete-drains-busy-hosts-before-freeing-them", Body: providerDeleteDrainsBusyHosts},
		{Name: "provider-delete-without-drain-keeps-busy-hosts-protected", Body: providerDeleteWithoutDrain},
		{Name: "provider-delete-blocked-by-a-protected-task-keeps-the-host", Body: providerDeleteIsBlocked},
		{Name: "provider-delete-frees-hosts-that-never-joined", Body: providerDeleteFreesUnjoinedHosts},
		{Name: "provider-delete-leaves-every-cluster", Body: providerDeleteLeavesEveryCluster},
		{Name: "provider-create-repairs-existing-instances", Body: providerCreateRepairsInstances},
	}
}

// providerAlone is a provider named hosts, over a group of that name in another stack.
func providerAlone() Template {
	return provider("Provider", "hosts", "Hosts").
		Set("Provider", "AutoScalingGroupProvider: {AutoScalingGroupArn: null, AutoScalingGroupName: hosts}")
}

// attachedOverNativeGroup makes a protected native group of two, and the stack "provider", attached by hand.
func (w *World) attachedOverNativeGroup(provider Template, tasks int) {
	w.busyGroup(protectedNativeGroup("Hosts", 2), ec2Service("Web", tasks))
	w.Compute.StickProtection("hosts")
	w.Create("provider", provider)
	w.attachByHand(only("hosts"), "hosts", "FARGATE")
	w.addSpareHosts(1)
}

// inOneStack makes the stack "team" of a protected native group of two and its provider, attached by hand.
func (w *World) inOneStack(team Template, tasks int) {
	w.busyGroup(team, ec2Service("Web", tasks))
	w.Compute.StickProtection("hosts")
	w.attachByHand(only("hosts"), "hosts", "FARGATE")
	w.addSpareHosts(1)
}

func groupAndProvider(size int) Template {
	return join(protectedNativeGroup("Hosts", size), provider("Provider", "hosts", "Hosts"))
}

func providerDeleteFreesIdleHosts(t T, w *World) {
	w.attachedOverNativeGroup(providerAlone(), 0)

	w.Begin()
	w.Delete("provider")
	assert.Equal(t, []string{"FARGATE"}, w.providers())
	assert.Empty(t, w.defaultStrategy())
	assert.False(t, w.hasProvider("hosts"))
	assert.Equal(t, map[bool]int{false: 2}, w.protection("hosts"))
	assert.Less(t, w.Delete("team").Took, 15*time.Minute)
}

func providerDeleteDrainsBusyHosts(t T, w *World) {
	w.busyGroup(groupAndProvider(2), ec2Service("Web", 2).Set("WebTask", "NetworkMode: awsvpc").
		Set("Web", "NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [subnet-1, subnet-2]}}"))
	w.Compute.StickProtection("hosts")
	w.attachByHand(only("hosts"), "hosts")
	w.addSpareHosts(1)

	w.Begin()
	w.Always("busy hosts are protected", func() bool {
		return !slices.ContainsFunc(w.hosts("hosts"), func(h compute.Host) bool { return h.Tasks > 0 && !h.Protected })
	})
	assert.Less(t, w.Delete("team").Took, 25*time.Minute)
	assert.Equal(t, map[string]int{"spare": 2}, w.tasksByGroup("web"))
	w.assertGroupGone("hosts")
}

func providerDeleteWithoutDrain(t T, w *World) {
	w.attachedOverNativeGroup(providerAlone().Set("Provider", "Drain: {Enabled: false}"), 1)
	w.unprotectAtEnd("hosts")

	w.Begin()
	w.Delete("provider")
	assert.False(t, w.hasProvider("hosts"))
	assert.Zero(t, w.Compute.Stats().TaskMoves)
	for _, h := range w.hosts("hosts") {
		assert.Equal(t, h.Tasks > 0, h.Protected, "%+v", h)
	}
}

func providerDeleteIsBlocked(t T, w *World) {
	w.inOneStack(groupAndProvider(2).Set("Provider", "Drain: {TimeoutMinutes: 10}"), 1)
	w.protectTask("web", 30*time.Minute)
	held := w.Compute.Tasks(shop, "web")[0].InstanceID

	w.Begin()
	w.Fails(w.TryDelete("team"), stack.DeleteFailed, held, "web", "protect")
	assert.Equal(t, map[string]int{active: 2}, w.statuses("hosts"))
	assert.True(t, slices.ContainsFunc(w.hosts("hosts"), func(h compute.Host) bool { return h.InstanceID == held && h.Protected }))

	w.Pass(20 * time.Minute)
	w.Delete("team")
}

func providerDeleteFreesUnjoinedHosts(t T, w *World) {
	w.inOneStack(groupAndProvider(2), 1)
	w.Compute.SetImage("ami-2", compute.Image{NeverJoins: true})
	w.Update("team", groupAndProvider(3).withImage("ami-2"))

	w.Begin()
	w.Delete("team")
	w.assertGroupGone("hosts")
	assert.Equal(t, map[string]int{"spare": 1}, w.tasksByGroup("web"))
}

// Without managed scaling a provider can be in several clusters.
func providerDeleteLeavesEveryCluster(t T, w *World) {
	w.Create("platform", join(cluster(), nativeGroup("Hosts", 0)))
	w.Create("provider", providerAlone().Set("Provider", "AutoScalingGroupProvider: {ManagedScaling: null, ManagedTerminationProtection: null}"))
	w.attachByHand(nil, "hosts")
	byHand[ecs.CreateClusterOutput](w, &ecs.CreateClusterInput{ClusterName: new("other"), CapacityProviders: []string{"hosts", "FARGATE"}})
	w.Cleanup(func() { byHand[ecs.DeleteClusterOutput](w, &ecs.DeleteClusterInput{Cluster: new("other")}) })

	w.Begin()
	w.Delete("provider")
	assert.Empty(t, w.providers())
	assert.Equal(t, []string{"FARGATE"}, w.Compute.Providers("other"))
	assert.False(t, w.hasProvider("hosts"))
}

func providerCreateRepairsInstances(t T, w *World) {
	platform := join(cluster(), nativeGroup("Hosts", 3))
	w.Create("platform", platform)
	w.Update("platform", platform.Set("Hosts", "NewInstancesProtectedFromScaleIn: true"))
	assert.Equal(t, map[bool]int{false: 3}, w.protection("hosts"))

	w.Begin()
	w.Create("provider", providerAlone())
	assert.Equal(t, map[bool]int{true: 3}, w.protection("hosts"))
	for _, h := range w.hosts("hosts") {
		assert.Contains(t, h.Tags, managedTag, h.InstanceID)
	}
}
