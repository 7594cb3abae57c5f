package stack_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestResourcesGoInParallelInDependencyOrder(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		result := w.Create("s", w.input(
			group("C", "c", "!GetAtt A.AutoScalingGroupARN", 1, "DependsOn: B"), group("A", "a", "x", 1), group("B", "b", "x", 1),
			"Outputs: {Name: {Value: !Ref C}}"))
		require.NoError(t, result.Err())
		assert.Equal(t, []string{"CREATE a", "CREATE b", "CREATE c"}, w.took())
		assert.Equal(t, 2*time.Minute, result.Took.Round(time.Minute))
		assert.Equal(t, "arn:a", w.groups["c"]["Cluster"])
		assert.Equal(t, map[string]string{"Name": "c"}, w.Stack("s").Outputs())

		require.NoError(t, w.Delete("s").Err())
		assert.Equal(t, []string{"DELETE c", "DELETE a", "DELETE b"}, w.took())
		assert.Nil(t, w.Stack("s"))
	})
}

func TestAnUpdateTouchesOnlyWhatChanged(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.create("s", group("A", unnamed, "x", 1), group("B", "b", "!Ref A", 1))
		generated := w.Stack("s").Resource("A").PhysicalID
		require.NoError(t, w.Update("s", w.input(group("A", unnamed, "x", 2), group("B", "b", "!Ref A", 1))).Err())
		assert.Equal(t, []string{"UPDATE " + generated}, w.took())
	})
}

func TestReplacedResourcesGoInTheCleanupDependantsFirst(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.create("s", group("A", "a", "x", 1), topic("T", "DependsOn: A"), group("B", "b", "x", 1, "DependsOn: T"))
		require.NoError(t, w.Update("s", w.input(group("A", "a2", "x", 1), topic("T", "DependsOn: A"))).Err())
		assert.Equal(t, []string{"CREATE a2", "DELETE b", "DELETE a"}, w.took())
	})
}

func TestACleanupTriesThreeTimesAndThenLeaks(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.create("s", group("A", "a", "x", 1))
		w.failOn(resource.Delete, "a")
		result := w.Update("s", w.input(group("A", "a2", "x", 1)))
		assert.Equal(t, stack.UpdateComplete, result.Status)
		assert.Len(t, result.Failures, 3)
		require.ErrorContains(t, result.Err(), "leaving A (a) behind")
		assert.Contains(t, w.groups, "a")
	})
}

func TestAFailedUpdateIsRolledBack(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.create("s", group("A", "a", "x", 1), group("B", "b", "x", 1), group("Dropped", "d", "x", 1))
		w.FailNext("s", "T", 0)
		result := w.Update("s", w.input(group("A", "a", "x", 2), group("B", "b2", "x", 1, "DependsOn: A"),
			group("C", "c", "x", 1, "DependsOn: B"), topic("T", "DependsOn: C")))
		assert.Equal(t, stack.UpdateRollbackComplete, result.Status)
		assert.Contains(t, result.Reason, "T: simulated fault")
		assert.Equal(t, []string{"UPDATE a", "CREATE b2", "CREATE c", "UPDATE a", "DELETE c", "DELETE b2"}, w.took())
		assert.Equal(t, 1.0, w.groups["a"]["MaxSize"])
		assert.Equal(t, "b", w.Stack("s").Resource("B").PhysicalID)
	})
}

func TestAFailedCreateIsDeletedOnlyIfItReportedAnIdentifier(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.groups["theirs"] = props{}
		result := w.Create("taken", w.input(group("A", "theirs", "x", 1)))
		assert.Equal(t, stack.RollbackComplete, result.Status)
		assert.Len(t, w.requests, 1)

		w.failOn(resource.Create, "a")
		result = w.Create("stuck", w.input(group("A", "a", "x", 1), topic("Later", "DependsOn: A")))
		assert.Equal(t, stack.RollbackComplete, result.Status)
		assert.Regexp(t, "^A: .*a is stuck", result.Reason)
		assert.Equal(t, resource.Delete, w.requests[len(w.requests)-1].Action)
		assert.NotContains(t, result.Timeline(), "Later")
		assert.Equal(t, stack.Refused, w.Update("stuck", w.input(topic("T"))).Status)
		require.NoError(t, w.Delete("stuck").Err())
	})
}

func TestTheFirstFailureCancelsTheOthers(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.FailNext("s", "T", 10*time.Second)
	result := w.Create("s", w.input(group("A", "a", "x", 1), topic("T")))
	require.Len(t, result.Failures, 2)
	assert.Equal(t, "Resource creation cancelled", result.Failures[1].Reason)
	assert.Equal(t, 10*time.Second, result.Took)
}

func TestACancelRollsBackWithThePropertiesSwapped(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.create("s", group("A", "a", "x", 1))
		require.ErrorContains(t, w.Cancel("s"), "only an update in progress")
		update := w.StartUpdate("s", w.input(group("A", "a", "x", 2)))
		w.Loop.Wait(nil, 10*time.Second)
		assert.Equal(t, stack.Refused, w.Delete("s").Status)
		require.NoError(t, w.Cancel("s"))
		assert.Equal(t, stack.UpdateRollbackComplete, update.Wait().Status)
		last := w.requests[len(w.requests)-1]
		assert.Equal(t, []any{"1", "2"}, []any{last.Properties["MaxSize"], last.Previous["MaxSize"]})
	})
}

func TestAFailedRollbackCanBeContinuedOrDeleted(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		for _, name := range []string{"continued", "deleted"} {
			w.create(name, group("A", name, "x", 1))
			w.failOn(resource.Update, name)
			result := w.Update(name, w.input(group("New", "new-"+name, "x", 1), group("A", name, "x", 2, "DependsOn: New")))
			require.Equal(t, stack.UpdateRollbackFailed, result.Status)
			w.override = nil
		}
		w.took()
		assert.Equal(t, stack.UpdateRollbackComplete, w.ContinueRollback("continued").Status)
		require.NoError(t, w.Delete("deleted").Err())
		assert.Equal(t, []string{"UPDATE continued", "DELETE new-continued", "DELETE deleted", "DELETE new-deleted"}, w.took())
	})
}

func TestAFailedDeleteKeepsWhatItNeedsAndCanBeRepeated(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.create("s", group("A", "a", "x", 1), group("B", "b", "!Ref A", 1), group("C", "c", "x", 1))
		w.failOn(resource.Delete, "b")
		assert.Equal(t, stack.DeleteFailed, w.Delete("s").Status)
		assert.Equal(t, []string{"DELETE c"}, w.took())
		w.override = nil
		require.NoError(t, w.Delete("s").Err())
		assert.Equal(t, []string{"DELETE b", "DELETE a"}, w.took())
	})
}

func TestPoliciesRetain(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		const kept, keptLater = "DeletionPolicy: Retain", "DeletionPolicy: RetainExceptOnCreate"
		w.create("s", group("A", "a", "x", 1), group("B", "b", "x", 1, keptLater), group("C", "c", "x", 1, kept))
		require.NoError(t, w.Update("s", w.input(group("A", "a2", "x", 1, "UpdateReplacePolicy: Retain"), group("C", "c", "x", 1, kept))).Err())
		require.NoError(t, w.Delete("s").Err())
		assert.Equal(t, []string{"CREATE a2", "DELETE a2"}, w.took())

		w.FailNext("s", "T", 0)
		w.Create("s", w.input(group("D", "d", "x", 1, kept), group("E", "e", "x", 1, keptLater), topic("T", "DependsOn: [D, E]")))
		assert.Equal(t, []string{"CREATE d", "CREATE e", "DELETE e"}, w.took())
	})
}

func TestAnIdentifierBelongsToOneResource(t *testing.T) {
	w := newWorld(t, stack.Options{})
	first, second := w.StartCreate("one", w.input(group("A", "a", "x", 1))), w.StartCreate("two", w.input(group("A", "a", "x", 1)))
	assert.Contains(t, second.Wait().Reason, "a already exists in stack "+w.Stack("one").ID)
	require.NoError(t, first.Wait().Err())
	assert.Contains(t, w.Update("one", w.input(group("Renamed", "a", "x", 1))).Reason, "already exists in stack")
	assert.Contains(t, w.Update("one", w.input(group("A", "a", "y", 1))).Reason, "custom-named resource requires replacing")
	assert.Contains(t, w.Update("one", w.input(topic("A"))).Reason, "cannot change the type")
	assert.Equal(t, []string{"CREATE a"}, w.took())

	require.NoError(t, w.Delete("one").Err())
	w.create("three", group("A", "a", "x", 1))
}

func TestAnImportedExportStays(t *testing.T) {
	w := newWorld(t, stack.Options{})
	const export = "Outputs: {Name: {Value: !Ref A, Export: {Name: shared}}}"
	assert.Contains(t, w.Create("early", w.input(group("B", "b", "!ImportValue shared", 1))).Reason, "no export named shared")
	w.create("owner", group("A", "a", "x", 1), export)
	w.create("user", group("B", "b", "!ImportValue shared", 1))
	assert.Equal(t, "a", w.groups["b"]["Cluster"])
	assert.Contains(t, w.Create("rival", w.input(topic("A"), export)).Reason, "already exported by stack owner")
	assert.Contains(t, w.Update("owner", w.input(group("A", "a2", "x", 1), export)).Reason, "in use by user")
	assert.Equal(t, stack.Refused, w.Delete("owner").Status)
	require.NoError(t, w.Delete("user").Err())
	require.NoError(t, w.Delete("owner").Err())
}

func TestStackTagsUpdateATaggableResource(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.create("s", group("A", "a", "x", 1))
	tagged := w.input(group("A", "a", "x", 1))
	tagged.Tags = map[string]string{"team": "shop"}
	require.NoError(t, w.Update("s", tagged).Err())
	assert.Equal(t, tagged.Tags, w.requests[len(w.requests)-1].StackTags)
	assert.Equal(t, []string{"UPDATE a"}, w.took())
}

func TestImportOnlyReads(t *testing.T) {
	w := newWorld(t, stack.Options{})
	kept := group("A", "a", "x", 1, "DeletionPolicy: Delete")
	ids := map[string]string{"A": "a"}
	assert.Contains(t, w.Import("s", w.input(group("A", "a", "x", 1)), ids).Reason, "without a DeletionPolicy")
	assert.Contains(t, w.Import("s", w.input(kept, topic("T")), ids).Reason, "cannot also create")
	assert.Equal(t, stack.ImportRollbackComplete, w.Import("s", w.input(kept), ids).Status)

	w.groups["a"] = props{"AutoScalingGroupName": "a"}
	require.NoError(t, w.Import("s", w.input(kept), ids).Err())
	assert.Empty(t, w.took())
	require.NoError(t, w.Delete("s").Err())
	assert.Equal(t, []string{"DELETE a"}, w.took())
}

func TestDriftComparesWhatTheTemplateSets(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.create("s", group("B", "b", "x", 1), `  A: {Type: Org::ECS::AutoScalingGroup, Properties: {AutoScalingGroupName: a,
      Cluster: x, MinSize: 0, MaxSize: 010, VPCZoneIdentifier: [s1, s2], TerminationPolicies: [OldestInstance, Default]}}`)
		w.groups["a"]["Cooldown"], w.groups["a"]["VPCZoneIdentifier"] = 5, []any{"s2", "s1"}
		drifts, err := w.DetectDrift("s")
		require.NoError(t, err)
		assert.Empty(t, drifts)

		delete(w.groups, "b")
		w.groups["a"]["MaxSize"], w.groups["a"]["TerminationPolicies"] = 3, []any{"Default", "Default"}
		drifts, err = w.DetectDrift("s")
		require.NoError(t, err)
		require.Len(t, drifts, 2)
		assert.True(t, drifts[0].Deleted)
		assert.Equal(t, []stack.Difference{
			{Path: "MaxSize", Expected: `"010"`, Actual: "3"},
			{Path: "TerminationPolicies[0]", Expected: `"OldestInstance"`, Actual: `"Default"`},
		}, drifts[1].Differences)
	})
}

func TestStandInsAreAnnounced(t *testing.T) {
	w := newWorld(t, stack.Options{StandInImports: true})
	w.create("s", topic("T"), "  Role: {Type: AWS::IAM::Role, Properties: {RoleName: hosts, Path: !ImportValue path}}",
		"Outputs: {Role: {Value: !GetAtt Role.Arn}}")
	assert.Equal(t, "arn:aws:iam::123456789012:role/hosts", w.Stack("s").Outputs()["Role"])
	assert.Equal(t, []string{
		"These types are inert stand-ins: AWS::IAM::Role, AWS::SNS::Topic.",
		"No stack exports path: the stand-in stand-in-path is used.",
	}, w.Notes())
}

func TestTheStewardRunsEveryMinute(t *testing.T) {
	w := newWorld(t, stack.Options{Steward: func(_ context.Context, env awsapi.Env) error {
		if env.Clock.Now().Minute() == 3 {
			return errors.New("trouble")
		}
		return nil
	}})
	w.Loop.Wait(nil, 10*time.Minute+time.Second)
	assert.Equal(t, stack.Stats{StewardRuns: 10, StewardFailures: 1, LastStewardFailure: "trouble"}, w.Stats())
}

func TestTheRealHandlersServeByDefault(t *testing.T) {
	for _, custom := range []bool{false, true} {
		w := &world{t: t, Account: sim.New(sim.Options{})}
		t.Cleanup(w.Close)
		w.Runner = stack.New(w.Gateway, stack.Options{Custom: custom})
		w.create("s", "  Cluster: {Type: AWS::ECS::Cluster}",
			"  Spot: {Type: Acme::ECS::ClusterCapacityProvider, Properties: {Cluster: !Ref Cluster, CapacityProvider: FARGATE_SPOT}}",
			"Outputs: {Provider: {Value: !GetAtt Spot.CapacityProviderName}}")
		assert.Equal(t, "FARGATE_SPOT", w.Stack("s").Outputs()["Provider"])
		require.NoError(t, w.Delete("s").Err())
		assert.Empty(t, w.Violations())
		assert.Empty(t, w.Gateway.Refusals())
	}
}
