package scenario

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// sharingScenarios are about several owners of one cluster's list of providers.
func sharingScenarios() []Scenario {
	return []Scenario{
		{Name: "second-stack-adds-and-removes-its-provider", Body: secondStackAddsItsProvider},
		{Name: "native-association-refuses-a-second-stack", Traits: NativeOnly, Body: nativeAssociationRefusesSecondStack},
		{Name: "provider-attached-by-hand-is-left-alone", Body: handAttachedProviderIsLeftAlone},
		{Name: "twenty-stacks-attach-at-once", Body: twentyStacksAttachAtOnce},
		{Name: "two-stacks-attach-a-moment-apart", Body: twoStacksAttachAMomentApart},
		{Name: "attached-provider-is-not-taken-over", Body: attachedProviderIsNotTakenOver},
		{Name: "association-waits-for-a-service-deleted-with-it", Body: associationWaitsForItsService},
		{Name: "idle-service-of-another-stack-blocks-detaching", Body: idleServiceBlocksDetaching},
		{Name: "association-waits-for-a-provisioning-provider", Body: associationWaitsForProvider},
		{Name: "association-waits-for-a-busy-cluster", Body: associationWaitsForCluster},
		{Name: "one-of-two-stacks-wins-the-same-provider", Body: oneStackWinsTheSameProvider},
	}
}

func secondStackAddsItsProvider(t T, w *World) {
	first := compute.Share{Weight: 2, Base: 1}
	w.Create("platform", join(cluster(), pool("Blue", 0)).Set("Blue", "DefaultStrategy: {Weight: 2, Base: 1}"))

	w.Begin()
	w.Always("blue is attached with its default entry", func() bool {
		return slices.Contains(w.providers(), "blue") && w.defaultStrategy()["blue"] == first
	})
	w.Create("team", pool("Green", 0).Set("Green", "DefaultStrategy: {Weight: 3}"))
	assert.Equal(t, []string{"blue", "green"}, w.providers())
	assert.Equal(t, shares{"blue": first, "green": {Weight: 3}}, w.defaultStrategy())
	assert.Equal(t, "shop|green", w.Ref("team", "Green"))
	assert.Empty(t, w.Drift("platform"))

	w.Delete("team")
	assert.Equal(t, []string{"blue"}, w.providers())
	assert.Equal(t, shares{"blue": first}, w.defaultStrategy())
}

// The failure is that of aws/containers-roadmap#631. The second stack names the cluster by ARN, or CloudFormation
// would refuse it even earlier, for sharing the first one's identifier.
func nativeAssociationRefusesSecondStack(t T, w *World) {
	w.Create("platform", join(cluster(), nativePool("Blue", 0), nativeAssociation("BlueProvider")))
	team := join(nativePool("Green", 0), nativeAssociation("GreenProvider"))

	w.Begin()
	w.Fails(w.TryCreate("team", team), stack.RollbackComplete, "shop already exists in stack")
	w.Fails(w.TryCreate("other-team", team.Set("Associations", "Cluster: %q", w.clusterARN())),
		stack.RollbackComplete, "The cluster already contains capacity provider associations")
	assert.Equal(t, []string{"blue"}, w.providers())
}

func handAttachedProviderIsLeftAlone(t T, w *World) {
	byHand := shares{"blue": {Weight: 4, Base: 2}}
	w.Create("platform", join(cluster(), nativePool("Blue", 0)))
	w.attachByHand(byHand, "blue", "FARGATE")

	w.Begin()
	w.Create("team", pool("Green", 0))
	assert.Equal(t, []string{"FARGATE", "blue", "green"}, w.providers())
	assert.Equal(t, byHand, w.defaultStrategy())
	assert.Empty(t, w.Drift("team"))

	w.Delete("team")
	assert.Equal(t, []string{"FARGATE", "blue"}, w.providers())
	assert.Equal(t, byHand, w.defaultStrategy())
}

// A cluster that is hardly busy after a put would take one that arrives late over a newer one.
func twoStacksAttachAMomentApart(t T, w *World) {
	w.Compute.SetClusterBusy(time.Second)
	w.Create("platform", cluster())

	w.Begin()
	first := w.StartCreate("steady", association("Pool", "FARGATE"))
	w.Pass(2 * time.Second)
	w.completeAll([]*stack.Operation{first, w.StartCreate("spot", association("Pool", "FARGATE_SPOT"))})
	w.Pass(time.Minute)
	assert.Equal(t, []string{"FARGATE", "FARGATE_SPOT"}, w.providers())
}

func twentyStacksAttachAtOnce(t T, w *World) {
	const quota = 20
	platform, names := cluster(), make([]string, quota+1)
	for i := range names {
		names[i] = fmt.Sprintf("pool%02d", i)
		platform = platform.With(nativePool(names[i], 0))
	}
	team := func(name string, weight int) Template {
		return association("Pool", name).Set("Pool", "DefaultStrategy: {Weight: %d}", weight)
	}
	w.Create("platform", platform)

	w.Begin()
	want, ops := shares{}, []*stack.Operation(nil)
	for _, name := range names[:quota] {
		want[name] = compute.Share{Weight: 1}
		ops = append(ops, w.StartCreate(name, team(name, 1)))
	}
	w.completeAll(ops)
	assert.Equal(t, names[:quota], w.providers())
	assert.Equal(t, want, w.defaultStrategy())

	w.Fails(w.TryCreate("late", team(names[quota], 1)), stack.RollbackComplete, "20", shop)
	assert.Equal(t, want, w.defaultStrategy())

	want, ops = shares{}, nil
	for i, name := range names[:quota] {
		if i%2 == 0 {
			ops = append(ops, w.Runner.StartDelete(name))
		} else {
			want[name] = compute.Share{Weight: 100 + i}
			ops = append(ops, w.StartUpdate(name, team(name, 100+i)))
		}
	}
	w.completeAll(ops)
	assert.Equal(t, slices.Sorted(maps.Keys(want)), w.providers())
	assert.Equal(t, want, w.defaultStrategy())
}

func (w *World) completeAll(ops []*stack.Operation) {
	for _, op := range ops {
		w.Completes(w.Wait(op))
	}
}

func attachedProviderIsNotTakenOver(t T, w *World) {
	w.Create("platform", join(cluster(), nativePool("Blue", 0)))
	w.attachByHand(only("blue"), "blue")
	team := association("Blue", "blue").Set("Blue", "DefaultStrategy: {Weight: 1}")

	w.Begin()
	w.Fails(w.TryCreate("team", team), stack.RollbackComplete, "blue", "already", "import")
	w.Delete("team")
	assert.Equal(t, []string{"blue"}, w.providers())
	assert.Empty(t, w.Writes())
	if w.Custom() {
		return // CloudFormation cannot import a custom resource.
	}

	w.Import("team", team.Attribute("Blue", "DeletionPolicy: Delete"), map[string]string{"Blue": "shop|blue"})
	assert.Empty(t, w.Drift("team"))
	w.Update("team", team.Set("Blue", "DefaultStrategy: {Weight: 5}"))
	assert.Equal(t, shares{"blue": {Weight: 5}}, w.defaultStrategy())
	w.Delete("team")
	assert.Empty(t, w.providers())
}

func associationWaitsForItsService(t T, w *World) {
	w.Create("platform", join(cluster(), nativePool("Blue", 1)))
	w.Create("app", association("Blue", "blue"))
	w.Update("app", join(association("Blue", "blue"), serviceOn("Web", 2, "blue")))
	// Longer than the grace that a service which is not leaving would get.
	w.Compute.SetFamily("web", compute.Family{StopTime: 8 * time.Minute})

	w.Begin()
	result := w.Delete("app")
	// A service that has been deleted is no longer listed, so a late start cannot name it.
	w.Says(result, "blue", "in use")
	assert.Greater(t, result.Took, 8*time.Minute)
	assert.Empty(t, result.Failures)
	assert.Empty(t, w.providers())
}

func idleServiceBlocksDetaching(t T, w *World) {
	w.Create("platform", join(cluster(), nativePool("Blue", 0)))
	w.Create("team", association("Blue", "blue").Set("Blue", "DefaultStrategy: {Weight: 1}"))
	w.Create("app", serviceOn("Dormant", 0, "blue"))

	w.Begin()
	result := w.TryDelete("team")
	w.Fails(result, stack.DeleteFailed, "dormant", "blue")
	assert.Contains(t, w.FirstWait(result), "dormant")
	assert.Greater(t, result.Took, 5*time.Minute-time.Second, "the service gets its grace period")
	assert.Less(t, result.Took, 20*time.Minute, "and not the whole timeout")
	assert.Equal(t, []string{"blue"}, w.providers())
	assert.Equal(t, only("blue"), w.defaultStrategy())
	assert.Equal(t, only("blue"), w.service("dormant").Strategy)
}

func associationWaitsForProvider(t T, w *World) {
	w.Create("platform", join(cluster(), nativePool("Blue", 0)))
	w.Compute.HoldProvider("blue", 10*time.Minute)

	w.Begin()
	w.Says(w.Create("team", association("Blue", "blue")), "blue", "PROVISIONING")
	assert.Equal(t, []string{"blue"}, w.providers())
}

func associationWaitsForCluster(t T, w *World) {
	w.Create("platform", join(cluster(), pool("Blue", 0), nativePool("Green", 0)))
	w.Compute.KeepBusy(shop, 10*time.Minute)

	w.Begin()
	result := w.Create("team", association("Green", "green"))
	w.Says(result, shop)
	assert.Greater(t, result.Took, 8*time.Minute)
	assert.Equal(t, []string{"blue", "green"}, w.providers())
}

func oneStackWinsTheSameProvider(t T, w *World) {
	w.Create("platform", join(cluster(), nativePool("Blue", 0)))
	entry := association("Blue", "blue")

	w.Begin()
	entries := map[string]Template{"by-name": entry, "by-arn": entry.Set("Blue", "Cluster: %q", w.clusterARN())}
	byName := w.StartCreate("by-name", entries["by-name"].Set("Blue", "DefaultStrategy: {Weight: 1}"))
	byARN := w.StartCreate("by-arn", entries["by-arn"].Set("Blue", "DefaultStrategy: {Weight: 2}"))
	winner, loser, weight := w.Wait(byName), w.Wait(byARN), 1
	if !winner.Completed() {
		winner, loser, weight = loser, winner, 2
	}
	w.Completes(winner)
	w.Fails(loser, stack.RollbackComplete, "blue", "already", winner.Stack)
	w.Delete(loser.Stack)
	assert.Equal(t, []string{"blue"}, w.providers())
	assert.Equal(t, shares{"blue": {Weight: weight}}, w.defaultStrategy())

	// Either may win. Whichever did still owns the entry, and the story ends the same way.
	w.Update(winner.Stack, entries[winner.Stack].Set("Blue", "DefaultStrategy: {Weight: 3}"))
	assert.Equal(t, shares{"blue": {Weight: 3}}, w.defaultStrategy())
}
