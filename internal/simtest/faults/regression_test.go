package faults

import (
	"regexp"
	"testing"
)

// Each test here injects its fault at every place that matches, so it goes on to cover its bug when the calls are renumbered.
func injectAt(t *testing.T, scenario string, entry Entry, kind Kind, at string) {
	long(t)
	t.Parallel()
	holds(t, Selection{
		Seed: 1, Every: true, Scenarios: named(scenario), Entries: []Entry{entry}, Kinds: []Kind{kind}, Places: regexp.MustCompile(at),
	})
}

func TestRollbackStopsACustomReplacementThatHasClaimedNothingYet(t *testing.T) {
	injectAt(t, "renamed-service-has-its-scaling-in-the-same-update", Custom, Cancel, "")
}

func TestRollbackStopsACustomReplacementThatIsAboutToCreate(t *testing.T) {
	injectAt(t, "renamed-group-is-rolled-back-with-separate-resources", Custom, Overtake, "^ecs:CreateCapacityProvider")
}

func TestCustomAssociationRollsBackWhileItsRenamedProviderIsAway(t *testing.T) {
	injectAt(t, "renamed-provider-takes-over-its-group-with-native-group", Custom, Cancel, "ClusterCapacityProvider UPDATE")
}

func TestUpdateOutwaitsAWriteThatLandsLate(t *testing.T) {
	injectAt(t, "image-whose-daemon-fails-drains-nothing", Registry, Late, "^autoscaling:SuspendProcesses")
}

func TestUpdateThatKeepsTheAssociationNeverPutsTheList(t *testing.T) {
	injectAt(t, "released-capacity-goes-back-to-native-types-with-own-provider", Registry, Kill, "^dynamodb:PutItem by AutoScalingGroup UPDATE")
}

func TestRollbackSupersedesItsStuckDeploymentAfterAFailedRequest(t *testing.T) {
	injectAt(t, "rollback-supersedes-our-stuck-deployment", Registry, Error, "^ecs:UpdateService")
}

func TestDelayedUndoOfARollKeepsNoSurgeHost(t *testing.T) {
	injectAt(t, "roll-blocked-by-a-batch-task-is-rolled-back", Registry, Kill, "^ecs:UpdateContainerInstancesState.*Reactivate")
}

func TestHostsAreProtectedForTheProviderAfterAFailedRequest(t *testing.T) {
	injectAt(t, "unprotected-provider-makes-an-unprotected-group", Registry, Error, "^autoscaling:SetInstanceProtection")
}

func TestStrategyOutwaitsOldTasksThatAStaleListMisses(t *testing.T) {
	injectAt(t, "codedeploy-service-gets-a-strategy", Registry, Stale, "^ecs:ListTasks")
}

func TestRollbackDoesNotRepeatWhatTheCircuitBreakerHasDone(t *testing.T) {
	injectAt(t, "circuit-breaker-fails-a-new-strategy", Registry, Stale, "^ecs:DescribeServices by ServiceCapacityProviderStrategy DELETE")
}

func TestRollbackOfAnUpdateThatNeverBeganRollsNothing(t *testing.T) {
	injectAt(t, "rollback-does-not-finish-the-roll-that-failed", Custom, Cancel, "")
}

func TestTheStewardBacksOffThoughItDiesAsItGivesUp(t *testing.T) {
	injectAt(t, "forced-scale-in-fails-and-backs-off", Registry, Kill, `saveRecord:\d+ < steward.\(\*groupVisit\).advance`)
}

func TestAWaveThatNoHostSuitsIsNotToldToMakeRoom(t *testing.T) {
	injectAt(t, "roll-away-from-a-pinned-system-is-refused", Registry, LostReply, "^autoscaling:SuspendProcesses")
}
