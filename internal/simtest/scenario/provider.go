package scenario

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// providerScenarios are about renaming and changing a provider whose group stays.
func providerScenarios() []Scenario {
	apart := []layout{separateResources, overNativeGroup}
	return slices.Concat(
		[]Scenario{
			{Name: "provider-with-default-protection-lets-our-group-scale-in", Body: defaultProtectionScalesIn},
			{Name: "provider-that-exists-keeps-its-protection-off", Body: existingProviderKeepsProtectionOff},
		},
		inLayouts(Scenario{Name: "renamed-provider-takes-over-its-group"}, renamedProviderTakesOver, apart...),
		inLayouts(Scenario{Name: "renamed-provider-is-rolled-back"}, renamedProviderIsRolledBack, apart...),
		inLayouts(Scenario{Name: "provider-in-use-is-not-renamed"}, providerInUseIsNotRenamed, apart...),
		inLayouts(Scenario{Name: "provider-settings-change-in-place"}, providerSettingsChangeInPlace, ourGroups...),
		inLayouts(Scenario{Name: "provider-update-fails-with-the-reason-of-ecs"}, providerUpdateFails, ourGroups...),
		inLayouts(Scenario{Name: "provider-changed-by-hand-has-drifted"}, providerDrifts, ourGroups...),
	)
}

// withProvider is a stack whose group, hosts, backs a provider of this name, and runs a service of launch type EC2.
func withProvider(l layout, name string) Template {
	t := join(cluster(), l.capacity("hosts", 2), ec2Service("Web", 2)).Attribute("Web", "DependsOn: %s", l.attachment())
	if l != ownProvider {
		t = t.Set("Provider", "Name: %s", name)
	}
	return l.entry(t, "DefaultStrategy: {Weight: 2, Base: 1}")
}

// keepHostsUntouched fails the run when a host of the group drains or goes, or loses its protection under a task.
func (w *World) keepHostsUntouched(group string) {
	ids := w.hostIDs(group)
	w.Always("the hosts of "+group+" are untouched", func() bool {
		for _, h := range w.hosts(group) {
			if h.Status != active || h.Tasks > 0 && !h.Protected {
				return false
			}
		}
		return slices.Equal(ids, w.hostIDs(group))
	})
}

func (w *World) assertOnlyProvider(name, gone string) {
	assert.Equal(w.t, []string{name}, w.providers())
	assert.Equal(w.t, shares{name: {Weight: 2, Base: 1}}, w.defaultStrategy())
	assert.False(w.t, w.hasProvider(gone), "provider %s still exists", gone)
	settings := w.describeProvider(name).AutoScalingGroupProvider
	assert.Equal(w.t, w.describeGroup("hosts").AutoScalingGroupARN, settings.AutoScalingGroupArn)
	assert.EqualValues(w.t, "ENABLED", settings.ManagedTerminationProtection)
}

func renamedProviderTakesOver(_ T, w *World, l layout) {
	w.Create("shop", withProvider(l, "blue"))

	w.Begin()
	w.keepHostsUntouched("hosts")
	w.Update("shop", withProvider(l, "green"))
	w.assertOnlyProvider("green", "blue")
}

func renamedProviderIsRolledBack(t T, w *World, l layout) {
	tagged := func(name string) Template {
		return withProvider(l, name).Set("Provider", "Tags: [{Key: name, Value: %s}]", name)
	}
	w.Create("shop", tagged("blue"))

	w.Begin()
	w.keepHostsUntouched("hosts")
	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", tagged("green").With(later("Attachment"))), stack.UpdateRollbackComplete, "Later")
	w.assertOnlyProvider("blue", "green")
	assert.Equal(t, "blue", w.providerTags("blue")["name"])
}

func providerInUseIsNotRenamed(t T, w *World, l layout) {
	w.Create("shop", withProvider(l, "blue"))
	w.Create("app", serviceOn("Checkout", 1, "blue"))

	w.Begin()
	result := w.TryUpdate("shop", withProvider(l, "green"))
	w.Fails(result, stack.UpdateRollbackComplete, "checkout", "replace", "group")
	assert.Less(t, result.Took, 5*time.Minute, "there is no grace period")
	assert.Empty(t, w.Writes())
}

func providerSettingsChangeInPlace(t T, w *World, l layout) {
	base := withProvider(l, "hosts")
	if l == separateResources {
		base = base.Set("Hosts", "NewInstancesProtectedFromScaleIn: true") // Over the default, DISABLED is refused.
	}
	w.Create("shop", base)

	w.Begin()
	w.Update("shop", l.settings(base, `ManagedTerminationProtection: disabled, ManagedDraining: Disabled,
  ManagedScaling: {TargetCapacity: 80, MinimumScalingStepSize: 2, MaximumScalingStepSize: 5, InstanceWarmupPeriod: 0}`))
	w.assertSettings("DISABLED", 80, 2, 5, 0)
	assert.Empty(t, w.Drift("shop"))

	// ECS keeps a setting that an update leaves out, so a return to the default has to be spelled out to it.
	w.Update("shop", base)
	w.assertSettings("ENABLED", 100, 1, 10000, 300)
	assert.Zero(t, w.Writes()["ecs:CreateCapacityProvider"]+w.Writes()["ecs:DeleteCapacityProvider"])
	assert.Zero(t, w.Compute.Stats().TaskMoves)
}

func (w *World) assertSettings(protectionAndDraining string, target, minStep, maxStep, warmup int32) {
	got := w.describeProvider("hosts").AutoScalingGroupProvider
	assert.EqualValues(w.t, protectionAndDraining, got.ManagedTerminationProtection)
	assert.EqualValues(w.t, protectionAndDraining, got.ManagedDraining)
	assert.Equal(w.t, &ecstypes.ManagedScaling{
		Status: "ENABLED", TargetCapacity: &target, InstanceWarmupPeriod: &warmup,
		MinimumScalingStepSize: &minStep, MaximumScalingStepSize: &maxStep,
	}, got.ManagedScaling)
}

func providerUpdateFails(_ T, w *World, l layout) {
	const reason = "The capacity provider cannot be updated due to an internal error"
	base := withProvider(l, "hosts")
	w.Create("shop", base)

	w.Begin()
	// ECS fails this change however often it is sent: a handler whose reply was lost may send it again.
	w.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		in, ok := c.Input.(*ecs.UpdateCapacityProviderInput)
		if ok && *in.AutoScalingGroupProvider.ManagedScaling.TargetCapacity == 80 {
			w.Compute.FailProviderUpdate("hosts", reason)
		}
		return cloud.Fault{}
	})
	w.Fails(w.TryUpdate("shop", l.settings(base, "ManagedScaling: {TargetCapacity: 80}")), stack.UpdateRollbackComplete, "hosts", reason)
	w.assertSettings("ENABLED", 100, 1, 10000, 300)

	// The old failure, which ECS still shows, is not taken for the next update's.
	w.Update("shop", l.settings(base, "ManagedScaling: {TargetCapacity: 90}"))
	w.assertSettings("ENABLED", 90, 1, 10000, 300)
}

func providerDrifts(t T, w *World, l layout) {
	base := withProvider(l, "hosts")
	w.Create("shop", base)
	settings, entry := "Provider.AutoScalingGroupProvider", "Attachment.DefaultStrategy"
	if l == ownProvider {
		settings, entry = "Hosts.CapacityProvider", "Hosts.CapacityProvider"
	}

	w.Begin()
	byHand[ecs.UpdateCapacityProviderOutput](w, &ecs.UpdateCapacityProviderInput{Name: new("hosts"),
		AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProviderUpdate{
			ManagedScaling: &ecstypes.ManagedScaling{Status: "ENABLED", TargetCapacity: new(int32(70))},
		}})
	assert.Equal(t, []string{settings}, w.Drift("shop"))
	base = l.settings(base, "ManagedScaling: {TargetCapacity: 90}")
	w.Update("shop", base)
	assert.Empty(t, w.Drift("shop"))

	w.putProviders(shares{"hosts": {Weight: 9, Base: 1}}, "hosts")
	assert.Equal(t, []string{entry}, w.Drift("shop"))
	w.Update("shop", l.entry(base, "DefaultStrategy: {Weight: 3, Base: 0}"))
	assert.Equal(t, shares{"hosts": {Weight: 3}}, w.defaultStrategy())
}

func withDefaultProtection() Template {
	return separateResources.settings(join(cluster(), separateResources.capacity("hosts", 1)), "ManagedTerminationProtection: null")
}

func defaultProtectionScalesIn(t T, w *World) {
	template := withDefaultProtection().With(serviceOn("Web", 12, nameOf("Attachment")), taskDefinition("Batch"))
	w.Create("shop", template)
	assert.Empty(t, w.Drift("shop"))
	w.Update("shop", template.Set("Web", "DesiredCount: 0"))
	w.Pass(2 * time.Minute)
	task, _ := w.runTask("hosts")
	busy := w.hostIDs("hosts")[0]

	w.Begin()
	assert.Len(t, w.hosts("hosts"), 3)
	w.Update("shop", separateResources.settings(template.Set("Web", "DesiredCount: 0"), "ManagedScaling: {InstanceWarmupPeriod: 60}"))
	w.untilHosts("hosts", 1, time.Hour)
	assert.Equal(t, []string{busy}, w.hostIDs("hosts"))
	assert.Equal(t, "RUNNING", w.taskStatus(task), "a task of a launch type keeps its host")
}

// A provider that was made without protection is what an earlier version left, too.
func existingProviderKeepsProtectionOff(t T, w *World) {
	template := withDefaultProtection()
	w.Create("shop", template.Set("Hosts", "NewInstancesProtectedFromScaleIn: false"))
	w.Update("shop", template)

	w.Begin()
	w.Says(w.Update("shop", template.Set("Provider", "Tags: [{Key: team, Value: shop}]")), "cannot scale in", "ManagedTerminationProtection")
	assert.Zero(t, w.Writes()["ecs:UpdateCapacityProvider"])
}
