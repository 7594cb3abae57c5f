package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestTwoGroupsOfOneServiceAreReplacedTogether(t *testing.T) {
	play(t, movedService(), func(t T, w *World) {
		platform := func(a, b string) Template {
			return join(cluster(), capacity("A", 1), capacity("B", 1)).Set("A", "AutoScalingGroupName: %s", a).Set("B", "AutoScalingGroupName: %s", b)
		}
		w.Create("platform", platform("blue", "spot"))
		w.Create("app", service("Web", 2).Set("Web", onBlueAndSpot))

		w.Begin()
		assert.Empty(t, w.Update("platform", platform("green", "cheap")).Failures)
		assert.Equal(t, 2, w.Compute.Stats().Deployments)
	})
}

func TestTheDefaultTimeoutCoversEachProvidersDeployment(t *testing.T) {
	slowly := func(a, b func(pool string) Template, rest Template) func(T, *World) {
		return func(t T, w *World) {
			w.Create("platform", join(rest, a("Blue"), b("Spot")))
			w.Create("app", service("Web", 2).Set("Web", onBlueAndSpot))
			w.Compute.SetFamily("web", compute.Family{StartTime: 30 * time.Minute})

			w.Begin()
			result := w.Update("platform", join(rest, a("Green"), b("Cheap")))
			assert.Empty(t, result.Failures)
			assert.Greater(t, result.Took, time.Hour)
			assert.Equal(t, 2, w.Compute.Stats().Deployments)
		}
	}
	entry := func(id string) func(string) Template {
		return func(pool string) Template { return association(id, "!Ref "+pool+"Provider") }
	}
	own := func(id string) func(string) Template {
		return func(pool string) Template {
			return capacity(id, 1).Set(id, "AutoScalingGroupName: %s", strings.ToLower(pool))
		}
	}
	pools := join(cluster(), nativePool("Blue", 1), nativePool("Spot", 2), nativePool("Green", 1), nativePool("Cheap", 2))
	stories{
		"associations": slowly(entry("A"), entry("B"), pools),
		"groups":       slowly(own("A"), own("B"), cluster()),
	}.play(t, Scenario{Traits: RegistryOnly, Allow: movedService()})
}

func TestServicesDoNotMoveToAGroupThatIsBeingDeleted(t *testing.T) {
	play(t, movedService(), func(t T, w *World) {
		spot := ownProvider.entry(ownProvider.capacity("spot", 1), "DefaultStrategy: {Weight: 1}")
		w.besideSteady(1, join(spot, pool("Blue", 1).Set("Blue", toDefault)), serviceOn("Web", 2, "blue"))

		w.Begin()
		w.Delete("team")
		assert.Equal(t, map[string]int{"steady": 2}, w.tasksByGroup("web"))
		assert.Equal(t, 1, w.Compute.Stats().Deployments)
	})
}

func TestTwoLeavingProvidersDoNotSwapServices(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		w.Create("platform", cluster())
		w.Create("team", blueAndSpotByDefault())
		w.Create("app", join(serviceOn("Web", 1, "blue"), serviceOn("Api", 1, "spot")))

		w.Begin()
		w.Fails(w.TryDelete("team"), stack.DeleteFailed, "being deleted")
		assert.Empty(t, w.Writes())
	})
}

func TestAServiceIsNotReturnedToAProviderThatIsLeaving(t *testing.T) {
	play(t, movedService(), func(t T, w *World) {
		w.Create("platform", join(cluster(), nativePool("Blue", 1), pool("Green", 1)))
		w.Create("team", association("Blue", "blue"))
		w.Create("app", serviceOn("Web", 2, "blue"))
		w.Update("team", association("Blue", "blue").With(strategy("green")))

		w.Begin()
		w.Delete("team")
		assert.Equal(t, only("green"), w.service("web").Strategy)
	})
}

// defaultEntryOf is a cluster whose one association is of that pool's provider.
func defaultEntryOf(pool string) Template {
	return join(cluster(), nativePool("Blue", 0), nativePool("Green", 0), nativePool("Red", 0), association("Entry", "!Ref "+pool+"Provider")).
		Set("Entry", "DefaultStrategy: {Weight: 1, Base: 1}")
}

func TestARetainedPredecessorDoesNotGetItsDefaultEntryBack(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		w.Create("platform", defaultEntryOf("Blue").Attribute("Entry", "UpdateReplacePolicy: Retain"))
		w.Update("platform", defaultEntryOf("Green").Attribute("Entry", "UpdateReplacePolicy: Retain"))

		w.Begin()
		assert.Empty(t, w.Update("platform", defaultEntryOf("Red")).Failures)
		assert.Equal(t, shares{"red": {Weight: 1, Base: 1}}, w.defaultStrategy())
		w.Update("platform", defaultEntryOf("Red").Without("Entry"))
		w.putProviders(nil)
		w.Settle()
		w.Create("team", association("Blue", "blue"))
		w.Delete("team")
	})
}

func TestRollbackOfAReplacementThatReleasesHandsTheDefaultEntryBack(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		platform := func(pool string) Template { return defaultEntryOf(pool).Set("Entry", "OnDelete: RELEASE") }
		w.Create("platform", platform("Blue"))

		w.Begin()
		w.Runner.FailNext("platform", "Later", time.Minute)
		w.Fails(w.TryUpdate("platform", platform("Green").With(later("Entry"))), stack.UpdateRollbackComplete)
		assert.Equal(t, shares{"blue": {Weight: 1, Base: 1}}, w.defaultStrategy())
		w.putProviders(nil)
		w.Update("platform", platform("Blue").Without("Entry"))
	})
}

func TestRollbackOfAnAdoptionPutsBackTheDefaultEntry(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		w.Create("platform", join(cluster(), nativePool("Blue", 0)))
		w.attachByHand(only("blue"), "blue")

		w.Begin()
		w.Runner.FailNext("team", "Later", time.Minute)
		w.Fails(w.TryCreate("team", association("Blue", "blue").Set("Blue", "AdoptExisting: true").With(later("Blue"))), stack.RollbackComplete)
		assert.Equal(t, only("blue"), w.defaultStrategy())
	})
}
