package scenario

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

// migrationScenarios are about moving live capacity between AWS's types and ours.
func migrationScenarios() []Scenario {
	return slices.Concat(
		inLayouts(Scenario{Name: "live-capacity-is-imported", Traits: RegistryOnly}, liveCapacityIsImported, ourGroups...),
		inLayouts(Scenario{Name: "live-capacity-is-adopted"}, liveCapacityIsAdopted, ourGroups...),
		inLayouts(Scenario{Name: "rollback-of-an-adoption-deletes-nothing"}, adoptionIsRolledBack, ourGroups...),
		inLayouts(Scenario{Name: "released-capacity-goes-back-to-native-types", Traits: Steward}, capacityIsReleased, ourGroups...),
		inLayouts(Scenario{Name: "existing-capacity-is-not-taken-over"}, existingCapacityIsNotTakenOver, ourGroups...),
		[]Scenario{
			{Name: "existing-provider-is-not-taken-over", Body: existingProviderIsNotTakenOver},
			{Name: "released-strategy-stays-and-can-be-adopted", Allow: movedService(), Body: releasedStrategyStays},
			{Name: "strategy-of-another-stack-is-not-adopted", Allow: movedService(), Body: ownedStrategyIsNotAdopted},
		})
}

// shell is what the stack "shop" has besides its capacity.
func shell() Template { return join(cluster(), launchTemplate()) }

// inNativeTypes is the stack "shop" with the capacity hosts in AWS's types, under a deletion policy.
func inNativeTypes(policy string) Template {
	t := join(shell(), protectedNativeGroup("OldGroup", 2), nativeProvider("OldProvider", "hosts", "OldGroup").managed("OldProvider"),
		nativeAssociation("OldProvider")).Set("OldGroup", "AutoScalingGroupName: hosts")
	if policy == "Retain" {
		return t.retained(nativeIDs...)
	}
	for _, id := range nativeIDs {
		t = t.Attribute(id, "DeletionPolicy: %s", policy)
	}
	return t
}

// inOurTypes is the same stack in our types, with properties, given as YAML, added to each of them.
func inOurTypes(l layout, properties string) Template {
	t := l.entry(join(shell(), l.capacity("hosts", 2)), "DefaultStrategy: {Weight: 1}")
	for id := range l.identifiers() {
		t = t.Attribute(id, "DeletionPolicy: Delete")
	}
	t = t.Set("Hosts", "%s", properties)
	if l != ownProvider {
		t = t.Set("Provider", "%s", properties).Set("Attachment", "%s", properties)
	}
	return t
}

func (l layout) identifiers() map[string]string {
	if l == ownProvider {
		return map[string]string{"Hosts": "hosts"}
	}
	return map[string]string{"Hosts": "hosts", "Provider": "hosts", "Attachment": "shop|hosts"}
}

// serveOn creates the stack "shop" with a service on every host, and ends the set-up. No host may be touched from then
// on, and check asserts that no task was.
func (w *World) serveOn(t Template) (check func()) {
	w.Create("shop", t)
	w.unprotectAtEnd("hosts")
	w.Create("app", serviceOn("Web", 4, "hosts"))
	tasks := w.Compute.Tasks(shop, "")
	w.Begin()
	w.keepHostsUntouched("hosts")
	w.Always("the provider is the cluster's default", func() bool { return w.defaultStrategy()["hosts"].Weight == 1 })
	return func() { assert.Equal(w.t, tasks, w.Compute.Tasks(shop, "")) }
}

func liveCapacityIsImported(t T, w *World, l layout) {
	tasksUntouched := w.serveOn(inNativeTypes("Retain"))

	w.Update("shop", shell())
	w.Import("shop", inOurTypes(l, ""), l.identifiers())
	assert.Empty(t, w.Writes())
	assert.Empty(t, w.Drift("shop"))

	changed := l.settings(inOurTypes(l, "").withTeamTag("new"), "ManagedScaling: {InstanceWarmupPeriod: 60}")
	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", changed.With(later(l.attachment()))), stack.UpdateRollbackComplete, "Later")
	assert.NotContains(t, w.groupTags("hosts"), "team")
	w.Update("shop", changed)
	assert.Equal(t, "new", w.groupTags("hosts")["team"])
	w.assertSettings("ENABLED", 100, 1, 10000, 60)
	tasksUntouched()
}

// The second update makes the resources the stack's to delete, which the teardown then relies on.
func liveCapacityIsAdopted(t T, w *World, l layout) {
	tasksUntouched := w.serveOn(inNativeTypes("Retain"))

	w.Update("shop", inOurTypes(l, "AdoptExisting: true"))
	assert.Empty(t, w.Drift("shop"))
	w.Update("shop", inOurTypes(l, ""))
	tasksUntouched()
}

func adoptionIsRolledBack(t T, w *World, l layout) {
	tasksUntouched := w.serveOn(inNativeTypes("Delete"))
	w.offer("shop", inNativeTypes("Delete"), nativeIDs...)
	before, adopting := w.Snapshot(), inOurTypes(l, "AdoptExisting: true, OnDelete: DELETE")

	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", adopting.With(later(l.attachment()))), stack.UpdateRollbackComplete, "Later")
	assert.Empty(t, before.Diff(w.Snapshot()))
	tasksUntouched()
}

// inAWS is a snapshot without the ledger.
func (w *World) inAWS() sim.Snapshot {
	snapshot := w.Snapshot()
	maps.DeleteFunc(snapshot, func(key, _ string) bool { return strings.Contains(key, sim.LedgerTable) })
	return snapshot
}

func capacityIsReleased(t T, w *World, l layout) {
	stewarded := func(properties string) Template {
		return inOurTypes(l, properties).Set("Hosts", "ScaleIn: {Force: true, OnTimeout: TERMINATE}, Drain: {TimeoutMinutes: 5}")
	}
	tasksUntouched := w.serveOn(stewarded(""))
	before := w.inAWS()

	w.Update("shop", stewarded("OnDelete: release"))
	w.Update("shop", shell())
	w.Import("shop", inNativeTypes("Delete"), map[string]string{"OldGroup": "hosts", "OldProvider": "hosts", "Associations": shop})
	assert.Empty(t, before.Diff(w.inAWS()))

	// The protected hosts are now above the desired capacity, which is what the steward would act on.
	byHand[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: new("hosts"), MinSize: new(int32(0)), DesiredCapacity: new(int32(0)),
	})
	w.Pass(20 * time.Minute)
	assert.Positive(t, w.Runner.Stats().StewardRuns)
	assert.Empty(t, w.Writes())
	tasksUntouched()
}

func existingCapacityIsNotTakenOver(t T, w *World, l layout) {
	w.serveOn(inNativeTypes("Delete"))

	w.Fails(w.TryCreate("team", l.capacity("hosts", 1)), stack.RollbackComplete, "hosts", "already", "AdoptExisting")
	w.Delete("team")
	assert.Empty(t, w.Writes())
}

func existingProviderIsNotTakenOver(t T, w *World) {
	w.serveOn(inNativeTypes("Delete"))

	w.Fails(w.TryCreate("same-name", providerAlone()), stack.RollbackComplete, "hosts", "already", "AdoptExisting")
	w.Fails(w.TryCreate("same-group", providerAlone().Set("Provider", "Name: second")), stack.RollbackComplete, "hosts", "provider")
	w.Delete("same-name")
	w.Delete("same-group")
	assert.Empty(t, w.Writes())
}

func releasedStrategyStays(t T, w *World) {
	w.Create("platform", twoPools(1, 1))
	w.Create("app", serviceOn("Web", 2, "blue"))
	w.Create("move", strategy("green").Set("Strategy", "OnDelete: RELEASE"))

	w.Begin()
	w.Delete("move")
	w.Create("again", strategy("green").Set("Strategy", "AdoptExisting: true"))
	w.Delete("again")
	assert.Equal(t, only("green"), w.service("web").Strategy)
	assert.Empty(t, w.Writes())
}

// The rival names the cluster by ARN, or CloudFormation itself would refuse it.
func ownedStrategyIsNotAdopted(t T, w *World) {
	w.onGreen()

	w.Begin()
	rival := strategy("blue").Set("Strategy", "Cluster: %q, AdoptExisting: true, OnDelete: DELETE", w.clusterARN())
	w.Fails(w.TryCreate("rival", rival), stack.RollbackComplete, "web", "already", "move")
	w.Delete("rival")
	assert.Empty(t, w.Writes())
}
