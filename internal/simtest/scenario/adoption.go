package scenario

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// adoptionScenarios are about what keeps an adoption, and the first change after an import, from costing the capacity.
func adoptionScenarios() []Scenario {
	return slices.Concat(
		inLayouts(Scenario{Name: "adoption-without-retain-is-refused"}, adoptionWithoutRetain, ourGroups...),
		inLayouts(Scenario{Name: "imported-capacity-is-replaced", Traits: RegistryOnly, Allow: Allowance{Drift: []string{"app/Web"}}},
			importedCapacityIsReplaced, ourGroups...),
		inLayouts(Scenario{Name: "adopted-capacity-is-replaced", Allow: Allowance{Drift: []string{"app/Web"}}},
			adoptedCapacityIsReplaced, ourGroups...),
		[]Scenario{
			{Name: "adoption-of-a-mistyped-name-is-refused", Body: nothingToAdopt},
			{Name: "adoption-of-a-native-scalable-target-needs-retain", Body: nativeScalingNeedsRetain},
		})
}

// retained prepares resources for an adoption, as the manual says.
func (t Template) retained(ids ...string) Template {
	for _, id := range ids {
		t = t.Attribute(id, `DeletionPolicy: Retain, Metadata: {"ecs-capacity:retained": true}`)
	}
	return t
}

// offer retains resources of a stack that is to keep them, until the teardown.
func (w *World) offer(name string, t Template, ids ...string) {
	w.Update(name, t.retained(ids...))
	w.Cleanup(func() { w.Update(name, t) })
}

var nativeIDs = []string{"OldGroup", "OldProvider", "Associations"}

func adoptionWithoutRetain(_ T, w *World, l layout) {
	native, adopting := inNativeTypes("Delete"), inOurTypes(l, "AdoptExisting: true, OnDelete: DELETE")
	tasksUntouched := w.serveOn(native)

	for at, forgotten := range nativeIDs {
		w.Update("shop", native.retained(slices.Delete(slices.Clone(nativeIDs), at, at+1)...))
		w.Fails(w.TryUpdate("shop", adopting), stack.UpdateRollbackComplete, forgotten, "DeletionPolicy: Retain", "ecs-capacity:retained")
	}
	w.Update("shop", native.retained(nativeIDs...))
	w.Update("shop", adopting)
	tasksUntouched()
}

func nothingToAdopt(t T, w *World) {
	w.serveOn(inNativeTypes("Delete"))

	mistyped := group("Hosts", 1).Set("Hosts", "AutoScalingGroupName: host5, AdoptExisting: true")
	w.Fails(w.TryCreate("mistyped", mistyped), stack.RollbackComplete, "no AutoScalingGroup named host5", "did you mean hosts?")
	unnamed := group("Hosts", 1).Set("Hosts", "AutoScalingGroupName: null, AdoptExisting: true")
	w.Fails(w.TryCreate("unnamed", unnamed), stack.RollbackComplete, "did you mean hosts?", "Set AutoScalingGroupName")
	w.Fails(w.TryCreate("provider", providerAlone().Set("Provider", "Name: hoss, AdoptExisting: true")), stack.RollbackComplete,
		"no CapacityProvider named hoss", "did you mean hosts?")
	assert.Empty(t, w.Writes())
}

func nativeScalingNeedsRetain(t T, w *World) {
	base := scaledShop().Without("Scaling")
	native := base.With(resources(`
Target:
  Type: AWS::ApplicationAutoScaling::ScalableTarget
  DependsOn: Web
  Properties: {ServiceNamespace: ecs, ScalableDimension: "ecs:service:DesiredCount", ResourceId: service/shop/web, MinCapacity: 1, MaxCapacity: 4}
Policy:
  Type: AWS::ApplicationAutoScaling::ScalingPolicy
  Properties: %s`, cpuPolicy("cpu"))).Set("Policy", "ScalingTargetId: !Ref Target")
	adopting := scaledShop().Set("Scaling", "AdoptExisting: true, OnDelete: DELETE")
	w.Create("shop", native)

	w.Begin()
	w.Fails(w.TryUpdate("shop", adopting), stack.UpdateRollbackComplete, "Target of stack shop", "Policy of stack shop", "Retain")
	assert.Empty(t, w.Writes())
	w.Update("shop", native.retained("Target", "Policy"))
	before := w.inAWS()
	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", adopting.With(later("Scaling"))), stack.UpdateRollbackComplete, "Later")
	assert.Empty(t, before.Diff(w.inAWS()), "the rollback keeps what it adopted, and removes what it added")
	w.Update("shop", adopting)
	assert.Contains(t, w.scalingPolicies("web"), "cpu")
}

// importServing imports the capacity hosts, which runs a service of another stack, and ends the set-up.
func (w *World) importServing(l layout, app Template) {
	w.Create("shop", inNativeTypes("Retain"))
	w.Create("app", app)
	w.Update("shop", shell())
	w.Import("shop", inOurTypes(l, ""), l.identifiers())
	w.Begin()
}

// renamed gives the group, and the provider if it is a resource of its own, another name.
func (l layout) renamed(t Template, name string) Template {
	if l != ownProvider {
		t = t.Set("Provider", "Name: %s", name)
	}
	return t.Set("Hosts", "AutoScalingGroupName: %s", name)
}

func importedCapacityIsReplaced(t T, w *World, l layout) {
	w.importServing(l, serviceOn("Web", 4, "hosts"))
	next := l.renamed(inOurTypes(l, ""), "next")

	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", next.With(later(l.attachment()))), stack.UpdateRollbackComplete, "Later")
	assert.Equal(t, only("hosts"), w.defaultStrategy(), "the rollback hands the default entry back")

	w.Update("shop", next)
	assert.Equal(t, only("next"), w.defaultStrategy())
	assert.Equal(t, map[string]int{"next": 4}, w.tasksByProvider("web"))
}

func adoptedCapacityIsReplaced(t T, w *World, l layout) {
	adopted := inOurTypes(l, "AdoptExisting: true, OnDelete: DELETE")
	w.Create("shop", inNativeTypes("Retain"))
	w.Create("app", serviceOn("Web", 4, "hosts"))
	w.Update("shop", adopted)
	w.Begin()
	next := l.renamed(adopted, "next")

	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", next.With(later(l.attachment()))), stack.UpdateRollbackComplete, "Later")
	assert.NotContains(t, w.Snapshot(), "group/next", "the rollback deletes what the replacement made")

	w.Update("shop", next)
	assert.Equal(t, map[string]int{"next": 4}, w.tasksByProvider("web"))
	assert.NotContains(t, w.Snapshot(), "group/hosts")
}
