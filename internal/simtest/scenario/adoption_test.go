package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestAdoptionIsSafeWhicheverTemplateAnUpdateShows(t *testing.T) {
	adopting := inOurTypes(ownProvider, "AdoptExisting: true, OnDelete: DELETE")
	destroyer := resources(`Destroyer: {Type: "Custom::Destroyer", Properties: {ServiceToken: "arn:aws:lambda:us-east-1:123456789012:function:f", Group: !Ref OldGroup}}`)
	bystander := destroyer.Set("Destroyer", "Group: another")
	all := stories{
		"each native resource must be retained": func(t T, w *World) { adoptionWithoutRetain(t, w, separateResources) },
		"a custom resource that names the group must be retained": func(t T, w *World) {
			native := inNativeTypes("Retain").With(destroyer)
			tasksUntouched := w.serveOn(native)
			w.Fails(w.TryUpdate("shop", adopting), stack.UpdateRollbackComplete, "Destroyer of stack shop", "Retain")
			assert.Empty(t, w.Writes())
			w.Update("shop", native.retained("Destroyer"))
			w.Update("shop", adopting)
			tasksUntouched()
		},
		"another custom resource is no obstacle": func(_ T, w *World) {
			tasksUntouched := w.serveOn(inNativeTypes("Retain").With(bystander))
			w.Update("shop", adopting.With(bystander))
			tasksUntouched()
		},
		"a retained resource that stays for now needs no metadata": func(_ T, w *World) {
			native := join(cluster(), nativeGroup("Old", 1)).Attribute("Old", "DeletionPolicy: Retain")
			ours := join(cluster(), group("Hosts", 1)).Set("Hosts", "AutoScalingGroupName: old, AdoptExisting: true, OnDelete: DELETE")
			w.Create("shop", native)
			w.Begin()
			w.Update("shop", native.With(ours))
			w.Update("shop", ours)
		},
		"a group of another stack must be retained there": func(t T, w *World) {
			platform, team := join(cluster(), nativeGroup("Hosts", 1)), group("Hosts", 1).Set("Hosts", "AdoptExisting: true")
			w.Create("platform", platform.Attribute("Hosts", `Metadata: {"ecs-capacity:retained": true}`))
			w.Begin()
			w.Fails(w.TryCreate("team", team), stack.RollbackComplete, "Hosts of stack platform", "Retain")
			assert.Empty(t, w.Writes())
		},
	}
	for shown, quirks := range map[string][]string{"new": nil, "old": {stack.QuirkOldTemplate}} {
		for name, body := range all {
			t.Run(shown+"/"+name, func(t *testing.T) {
				playIn(t, Scenario{}, Options{Account: sim.Options{Seed: 1, SkipWire: true}, Quirks: quirks}, body)
			})
		}
	}
}

func TestWhatWasMadeUnderAdoptExistingIsDeleted(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		w.Create("platform", cluster())
		team := separateResources.capacity("hosts", 1).Set("Attachment", "AdoptExisting: true")
		w.Create("team", team)
		w.Update("team", team.Set("Hosts", "AdoptExisting: true").Set("Provider", "AdoptExisting: true"))

		w.Begin()
		w.Delete("team")
		assert.Empty(t, w.Compute.Groups())
		assert.Empty(t, w.providers())
	})
}

func TestTheFirstReplacementAfterAnImportIsChecked(t *testing.T) {
	next := ownProvider.renamed(inOurTypes(ownProvider, ""), "next")
	stories{
		"it starts with its predecessor's size": func(t T, w *World) {
			w.importServing(ownProvider, ec2Service("Web", 8))
			w.Update("shop", next.Set("Hosts", "MinSize: 1"))
			assert.GreaterOrEqual(t, len(w.hostIDs("next")), 2)
			assert.Equal(t, map[string]int{"": 8}, w.tasksByProvider("web"))
		},
		"tasks that do not fit refuse it": func(t T, w *World) {
			w.importServing(ownProvider, serviceOn("Web", 2, "hosts").Set("WebTask", "Memory: 6144"))
			w.Fails(w.TryUpdate("shop", next.Set("Launch", "LaunchTemplateData: {InstanceType: c5.large}")), stack.UpdateRollbackComplete,
				"web", "cannot replace hosts")
			assert.Zero(t, w.Compute.Stats().TaskMoves)
		},
		"a service that may not move refuses it": func(_ T, w *World) {
			w.importServing(ownProvider, serviceOn("Web", 2, "hosts").optedOut("Web"))
			w.Fails(w.TryUpdate("shop", next), stack.UpdateRollbackComplete, "web", "cannot replace hosts")
		},
		"a provider is renamed, and restored by a rollback": func(t T, w *World) {
			w.importServing(separateResources, serviceOn("Web", 0, "hosts").Without("Web"))
			renamed := inOurTypes(separateResources, "").Set("Provider", "Name: next")
			w.Runner.FailNext("shop", "Later", time.Minute)
			w.Fails(w.TryUpdate("shop", renamed.With(later("Attachment"))), stack.UpdateRollbackComplete, "Later")
			require.Equal(t, only("hosts"), w.defaultStrategy())
			w.Update("shop", renamed)
			assert.Equal(t, []string{"next"}, w.providers())
		},
	}.play(t, Scenario{})
}

func TestTheRetainedKeyDoesNotOutweighAPolicyThatShows(t *testing.T) {
	for _, policy := range []string{"Delete", "Snapshot", `{"Fn::Sub": Delete}`} {
		t.Run(policy, func(t *testing.T) {
			options := Options{Account: sim.Options{Seed: 1, SkipWire: true}, Quirks: []string{stack.QuirkOldTemplate}}
			playIn(t, Scenario{}, options, func(t T, w *World) {
				w.Create("shop", join(cluster(), nativeGroup("Old", 1)).
					Attribute("Old", `DeletionPolicy: %s, Metadata: {"ecs-capacity:retained": true}`, policy))
				ours := join(cluster(), group("Hosts", 1)).Set("Hosts", "AutoScalingGroupName: old, AdoptExisting: true")
				w.Begin()
				w.Fails(w.TryUpdate("shop", ours), stack.UpdateRollbackComplete, "Old of stack shop", "DeletionPolicy: Retain")
				assert.Empty(t, w.Writes())
			})
		})
	}
}
