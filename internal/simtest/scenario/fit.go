package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// fitScenarios are about tasks that would have nowhere to go. Their services let ECS stop tasks before it has replaced
// them, so nothing but the handlers keeps them whole.
func fitScenarios() []Scenario {
	return slices.Concat(
		inLayouts(Scenario{Name: "replacement-starts-at-its-predecessors-size"}, replacementStartsAtSize, ourGroups...),
		inLayouts(Scenario{Name: "replacement-that-does-not-fit-fails-its-create"}, replacementDoesNotFit, ourGroups...),
		[]Scenario{
			{Name: "roll-to-a-type-that-is-too-small-is-refused", Body: rollIsRefused(eager("Web", 4).Set("WebTask", "Memory: 1024"), "t3.micro", "1024 MiB")},
			{Name: "roll-of-a-service-that-can-neither-start-nor-stop-is-refused", Body: rollIsRefused(
				eager("Web", 1).percentages("Web", 50, 100), "m6i.large", "MinimumHealthyPercent 50", "MaximumPercent 100")},
			{Name: "roll-to-hosts-that-miss-a-constraint-is-refused", Body: rollMissesConstraint},
			{Name: "roll-to-a-smaller-type-scales-out", Body: rollToSmallerTypeScalesOut},
			{Name: "shrink-below-demand-is-refused", Body: shrinkBelowDemand},
			{Name: "shrink-to-an-exact-fit-completes", Body: shrinkToExactFit},
			{Name: "shrink-that-only-seems-to-fit-takes-its-hosts-back", Body: shrinkOnlySeemsToFit},
			{Name: "delete-waits-for-a-service-of-another-stack-that-is-leaving", Body: deleteWaitsForLeavingService},
		})
}

func (t Template) percentages(id string, minimum, maximum int) Template {
	return t.Set(id, "DeploymentConfiguration: {MinimumHealthyPercent: %d, MaximumPercent: %d}, AvailabilityZoneRebalancing: DISABLED", minimum, maximum)
}

func (t Template) withType(instanceType string) Template {
	return t.Set("Launch", "LaunchTemplateData: {InstanceType: %s}", instanceType)
}

// eager is a service of launch type EC2 whose tasks ECS stops as soon as their host drains.
func eager(id string, tasks int) Template {
	return ec2Service(id, tasks).percentages(id, 0, 200).Attribute(id, "DependsOn: Hosts")
}

// refused asserts that an update has failed for the reason given, soon, and with every task where it was.
func (w *World) refused(result stack.Result, words ...string) {
	w.Fails(result, stack.UpdateRollbackComplete, words...)
	assert.Zero(w.t, w.Compute.Stats().TaskMoves)
	assert.Less(w.t, result.Took, 14*time.Minute, "no deadline is waited out")
}

// assertGroupUntouched lets a cluster's list be put again, as it may be after a put of the set-up with an unknown outcome.
func (w *World) assertGroupUntouched() {
	assert.Empty(w.t, w.writesBesides("ecs:PutClusterCapacityProviders"))
}

func rollIsRefused(web Template, instanceType string, words ...string) func(T, *World) {
	return func(_ T, w *World) {
		base := join(cluster(), capacity("Hosts", 2), web)
		w.Create("shop", base)

		w.Begin()
		w.refused(w.TryUpdate("shop", base.withType(instanceType)), append(words, "web")...)
		w.assertGroupUntouched()
	}
}

// What user data gives a host shows only once one has joined.
func rollMissesConstraint(t T, w *World) {
	plain := join(cluster(), capacity("Hosts", 2), eager("Web", 4)).
		Set("Web", `PlacementConstraints: [{Type: memberOf, Expression: "attribute:tier == gold"}]`)
	w.Create("shop", plain.Set("Launch", `LaunchTemplateData: {UserData: {"Fn::Base64": `+
		`"echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config\necho 'ECS_INSTANCE_ATTRIBUTES={\"tier\":\"gold\"}' >> /etc/ecs/ecs.config"}}`))
	old := w.hostIDs("hosts")

	w.Begin()
	w.refused(w.TryUpdate("shop", plain), "web", "attribute:tier == gold")
	assert.Equal(t, old, w.hostIDs("hosts"))
}

func rollToSmallerTypeScalesOut(t T, w *World) {
	base := join(cluster(), capacity("Hosts", 1), serviceOn("Web", 8, nameOf("Hosts")))
	w.Create("shop", base.withType("m5.xlarge"))

	w.Begin()
	w.Update("shop", base)
	assert.Equal(t, map[string]int{"m5.large": 2}, w.instanceTypes("hosts"))
	assert.Equal(t, 8, w.service("web").Running)
}

func sized(size int, web Template) Template {
	return join(cluster(), group("Hosts", size), web).Set("Hosts", "MaxSize: %d", size)
}

func shrinkBelowDemand(_ T, w *World) {
	w.Create("shop", sized(4, eager("Web", 13)))

	w.Begin()
	w.refused(w.TryUpdate("shop", sized(3, eager("Web", 13))), "web", "512 CPU units", "TERMINATE")
	w.assertGroupUntouched()
}

func shrinkToExactFit(t T, w *World) {
	w.Create("shop", sized(4, eager("Web", 12).oneToAHost("Web")))

	w.Begin()
	w.Update("shop", sized(3, eager("Web", 12).oneToAHost("Web")))
	assert.Len(t, w.hosts("hosts"), 3)
	assert.Equal(t, 12, w.service("web").Running)
}

// The other provider has room, and AWS does not say whether ECS would use it for this one's share.
func shrinkOnlySeemsToFit(t T, w *World) {
	team := func(size int) Template {
		return group("Hosts", size).Set("Hosts", "MaxSize: %d, CapacityProvider: {ManagedScaling: {Status: DISABLED}}", size)
	}
	w.Create("platform", join(cluster(), pool("Spare", 3)))
	w.Create("team", team(2))
	w.Create("app", service("Web", 12).percentages("Web", 0, 200).
		Set("Web", "CapacityProviderStrategy: [{CapacityProvider: hosts, Weight: 1}, {CapacityProvider: spare, Weight: 1}]"))
	old := w.hostIDs("hosts")

	w.Begin()
	result := w.TryUpdate("team", team(1))
	if result.Status != stack.UpdateComplete {
		w.Fails(result, stack.UpdateRollbackComplete, "web", "unable to place", "ACTIVE again")
		assert.Equal(t, old, w.hostIDs("hosts"))
	}
	assert.Less(t, result.Took, 15*time.Minute)
}

// replaceable is capacity of that name under a service of another stack.
func replaceable(l layout, name string, size int) Template {
	return join(cluster(), l.capacity(name, size))
}

func replacementStartsAtSize(t T, w *World, l layout) {
	w.Create("shop", replaceable(l, "blue", 3))
	w.Create("app", ec2Service("Web", 12).percentages("Web", 50, 200))

	w.Begin()
	assert.Empty(t, w.Update("shop", replaceable(l, "green", 1)).Failures)
	assert.Equal(t, map[string]int{"green": 12}, w.tasksByGroup("web"))
}

func replacementDoesNotFit(t T, w *World, l layout) {
	w.Create("shop", replaceable(l, "blue", 2))
	w.Create("app", serviceOn("Web", 4, "blue").Set("WebTask", "Memory: 1024"))

	w.Begin()
	w.refused(w.TryUpdate("shop", replaceable(l, "green", 2).withType("t3.micro")), "web", "1024 MiB", "green cannot replace blue")
	assert.Equal(t, []string{"blue"}, w.Compute.Groups())
}

func deleteWaitsForLeavingService(t T, w *World) {
	w.busyGroup(capacity("Hosts", 1), ec2Service("Web", 2).percentages("Web", 0, 200))

	w.Begin()
	op := w.Runner.StartDelete("team")
	w.Pass(2 * time.Minute)
	assert.Equal(t, 2, w.service("web").Running)
	w.Delete("app")
	w.Completes(w.Wait(op))
	w.assertGroupGone("hosts")
}
