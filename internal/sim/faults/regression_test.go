package faults

import (
	"regexp"
	"testing"
)

// Each test here strikes every place that matches, so it goes on to cover its bug when the calls are renumbered.
func strike(t *testing.T, scenario string, door Door, kind Kind, at string) {
	long(t)
	t.Parallel()
	holds(t, Selection{
		Seed: 1, Every: true, Scenarios: named(scenario), Doors: []Door{door}, Kinds: []Kind{kind}, Places: regexp.MustCompile(at),
	})
}

func TestRollbackStopsACustomReplacementThatHasClaimedNothingYet(t *testing.T) {
	strike(t, "renamed-service-has-its-scaling-in-the-same-update", Custom, Cancel, "")
}

func TestRollbackStopsACustomReplacementThatIsAboutToCreate(t *testing.T) {
	strike(t, "renamed-group-is-rolled-back-with-separate-resources", Custom, Overtake, "^ecs:CreateCapacityProvider")
}

func TestCustomAssociationRollsBackWhileItsRenamedProviderIsAway(t *testing.T) {
	strike(t, "renamed-provider-takes-over-its-group-with-native-group", Custom, Cancel, "ClusterCapacityProvider UPDATE")
}

func TestUpdateOutwaitsAWriteThatLandsLate(t *testing.T) {
	strike(t, "image-whose-daemon-fails-drains-nothing", Registry, Late, "^autoscaling:SuspendProcesses")
}

func TestUpdateThatKeepsTheAssociationNeverPutsTheList(t *testing.T) {
	strike(t, "released-capacity-goes-back-to-native-types-with-own-provider", Registry, Kill, "^dynamodb:PutItem by AutoScalingGroup UPDATE")
}

func TestRollbackSupersedesItsStuckDeploymentAfterAFailedRequest(t *testing.T) {
	strike(t, "rollback-supersedes-our-stuck-deployment", Registry, Error, "^ecs:UpdateService")
}

func TestDelayedUndoOfARollKeepsNoSurgeHost(t *testing.T) {
	strike(t, "roll-blocked-by-a-batch-task-is-rolled-back", Registry, Kill, "^ecs:UpdateContainerInstancesState.*Reactivate")
}

func TestHostsAreProtectedForTheProviderAfterAFailedRequest(t *testing.T) {
	strike(t, "unprotected-provider-makes-an-unprotected-group", Registry, Error, "^autoscaling:SetInstanceProtection")
}

func TestStrategyOutwaitsOldTasksThatAStaleListMisses(t *testing.T) {
	strike(t, "codedeploy-service-gets-a-strategy", Registry, Stale, "^ecs:ListTasks")
}

func TestRollbackDoesNotRepeatWhatTheCircuitBreakerHasDone(t *testing.T) {
	strike(t, "circuit-breaker-fails-a-new-strategy", Registry, Stale, "^ecs:DescribeServices by ServiceCapacityProviderStrategy DELETE")
}

func TestRollbackOfAnUpdateThatNeverBeganRollsNothing(t *testing.T) {
	strike(t, "rollback-does-not-finish-the-roll-that-failed", Custom, Cancel, "")
}

func TestTheStewardBacksOffThoughItDiesAsItGivesUp(t *testing.T) {
	strike(t, "forced-scale-in-fails-and-backs-off", Registry, Kill, `saveRecord:\d+ < steward.\(\*groupVisit\).advance`)
}
