package handlers_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func (a *account) putByHand(providers []string, defaults ...ecstypes.CapacityProviderStrategyItem) {
	byHand[ecs.PutClusterCapacityProvidersOutput](a, &ecs.PutClusterCapacityProvidersInput{
		Cluster: new("shop"), CapacityProviders: providers, DefaultCapacityProviderStrategy: append([]ecstypes.CapacityProviderStrategyItem{}, defaults...),
	})
	a.pass(5 * time.Minute)
}

// queued makes both operations wait for the same put.
func (a *account) queued(first, second *operation) {
	a.Compute.KeepBusy("shop", 2*time.Minute)
	first.untilSays("busy")
	second.untilSays("busy")
}

func TestAChangeThatECSRefusesDoesNotFailThoseThatShareItsPut(t *testing.T) {
	a := newAccount(t)
	a.create("platform", provider()).succeeds()
	doomed, sound := a.create("one", association().with("CapacityProvider: green")), a.create("two", association())
	a.queued(doomed, sound)
	byHand[ecs.DeleteCapacityProviderOutput](a, &ecs.DeleteCapacityProviderInput{CapacityProvider: new("green")})

	sound.succeeds()
	doomed.fails(fault.InvalidRequest, "capacity provider")
	assert.Equal(t, []string{"blue"}, a.Compute.Providers("shop"))
}

func TestTheLoserOfARaceForTheBaseIsToldWhoWon(t *testing.T) {
	a := newAccount(t)
	const based = "DefaultStrategy: {Weight: 1, Base: 1}"
	winner := a.create("winner", group().with("CapacityProvider: {%s}", based))
	loser := a.create("loser", association().with(based))
	a.queued(winner, loser)

	winner.succeeds()
	loser.fails(fault.InvalidRequest, "winner")
	assert.Equal(t, map[string]compute.Share{"red": {Weight: 1, Base: 1}}, a.Compute.DefaultStrategy("shop"))
}

func TestAManagedInstancesProviderKeepsItsPlaceAndTakesNoAssociation(t *testing.T) {
	for _, quirk := range []string{compute.QuirkManagedInstancesNotListable, compute.QuirkManagedInstancesMustBeListed} {
		a := newAccount(t, quirk)
		byHand[ecs.CreateCapacityProviderOutput](a, &ecs.CreateCapacityProviderInput{
			Name: new("managed"), Cluster: new("shop"), ManagedInstancesProvider: &ecstypes.CreateManagedInstancesProviderConfiguration{},
		})
		a.pass(5 * time.Minute)
		listed := map[string][]string{compute.QuirkManagedInstancesMustBeListed: {"managed"}}[quirk]
		a.putByHand(append([]string{}, listed...), ecstypes.CapacityProviderStrategyItem{CapacityProvider: new("managed"), Weight: 1})

		a.create("app", association()).succeeds()
		a.create("other", association().with("CapacityProvider: managed, AdoptExisting: true")).fails(fault.InvalidRequest, "Managed Instances")
		assert.ElementsMatch(t, []string{"blue", "managed"}, a.Compute.Providers("shop"), quirk)
		assert.Equal(t, map[string]compute.Share{"managed": {Weight: 1}}, a.Compute.DefaultStrategy("shop"), quirk)
	}
}

func TestAProviderAttachedByHandPassesItsServicesToItsReplacement(t *testing.T) {
	a := newAccount(t)
	a.create("platform", group()).succeeds()
	a.create("app", provider()).succeeds()
	a.create("app", provider().with("Name: red, AutoScalingGroupProvider: {AutoScalingGroupName: red}")).succeeds()
	a.putByHand([]string{"green", "red"})
	a.create("move", strategy().with("CapacityProviderStrategy: [{CapacityProvider: green, Weight: 3}]")).succeeds()

	a.remove("app", provider()).succeeds()
	web, _ := a.Compute.Service("shop", "web")
	assert.Equal(t, map[string]compute.Share{"red": {Weight: 3}}, web.Strategy)
}

func TestAProviderLeavesALaterNamesakeOfItsGroupAlone(t *testing.T) {
	a := newAccount(t)
	a.create("app", provider()).succeeds()
	byHand[autoscaling.DeleteAutoScalingGroupOutput](a, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: new("green")})
	a.pass(5 * time.Minute)
	a.create("other", group().with("AutoScalingGroupName: green, MinSize: 1, OnDelete: RELEASE")).succeeds()
	a.remove("other", group().with("AutoScalingGroupName: green, MinSize: 1, OnDelete: RELEASE")).succeeds()

	a.remove("app", provider()).succeeds()
	assert.True(t, a.Compute.Hosts("green")[0].Protected)
}

func TestADeleteTakesOverARollsDrainBeforeItRemovesTheWarmPool(t *testing.T) {
	a := newAccount(t)
	running := group().with("MinSize: 1")
	a.create("app", running).succeeds()
	a.update("app", running, running.with(nextImage)).untilSays("draining")
	byHand[autoscaling.PutWarmPoolOutput](a, &autoscaling.PutWarmPoolInput{AutoScalingGroupName: new("red"), MinSize: new(int32(1))})

	a.remove("app", running).succeeds()
	assert.Empty(t, a.Compute.Hosts("red"))
}

func TestAFailedRollGivesNoTasksToAHostThatMayBeTerminating(t *testing.T) {
	a := newAccount(t)
	running := group().with("MinSize: 1")
	a.create("app", running).succeeds()
	old := a.Compute.Hosts("red")[0].InstanceID
	a.spoil("TerminateInstanceInAutoScalingGroup", 1, cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDenied", "not this time")})

	a.update("app", running, running.with(nextImage)).untilSays("whether "+old+" was terminated").fails(fault.AccessDenied, "not this time")
	assert.Equal(t, "ACTIVE", a.Compute.Hosts("red")[0].Status)
}

func TestAGroupKnownByNameAloneIsReadWithTheClusterOfItsHosts(t *testing.T) {
	a := newAccount(t)
	a.editGroup("green", autoscaling.UpdateAutoScalingGroupInput{MinSize: new(int32(1))})
	a.pass(5 * time.Minute)

	read := a.read(model{kind: "AutoScalingGroup"}.with("AutoScalingGroupName: green")).succeeds()
	assert.Equal(t, "shop", read.last.Model["Cluster"])
}

func TestSomeoneElsesScheduledActionIsNotOverwritten(t *testing.T) {
	a := newAccount(t)
	a.create("app", scaling()).succeeds()
	byHand[applicationautoscaling.PutScheduledActionOutput](a, &applicationautoscaling.PutScheduledActionInput{
		ServiceNamespace: "ecs", ResourceId: new("service/shop/web"), ScalableDimension: "ecs:service:DesiredCount",
		ScheduledActionName: new("night"), Schedule: new("cron(0 22 * * ? *)"), ScalableTargetAction: &aastypes.ScalableTargetAction{MaxCapacity: new(int32(1))},
	})
	night := scaling().with("ScheduledActions: [{ScheduledActionName: night, Schedule: 'cron(0 23 * * ? *)', ScalableTargetAction: {MaxCapacity: 2}}]")
	before := a.writes()

	a.update("app", scaling(), night).fails(fault.InvalidRequest, "scheduled action night")
	a.update("app", night, scaling()).succeeds()
	assert.Equal(t, before, a.writes())
}

func TestACreateSentAgainUnderANewTokenGoesOnWithWhatItMade(t *testing.T) {
	a := newAccount(t)
	owning := group().with("MinSize: 1, CapacityProvider: {}")
	a.create("app", owning).untilSays("joining the cluster")

	a.create("app", owning).succeeds()
	a.remove("app", owning).succeeds()
	assert.NotContains(t, a.Compute.Groups(), "red")
}

func TestARenameWhoseNameIsTakenMeanwhileBringsTheOldProviderBack(t *testing.T) {
	a := newAccount(t)
	a.create("platform", group()).succeeds()
	a.create("app", provider()).succeeds()
	renamed := provider().with("Name: lime")
	rename := a.create("app", renamed).untilSays("deleting the old provider")
	byHand[ecs.CreateCapacityProviderOutput](a, &ecs.CreateCapacityProviderInput{
		Name: new("lime"), AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProvider{AutoScalingGroupArn: new("red")},
	})

	rename.fails(fault.InvalidRequest, "someone else")
	a.rollBack(renamed).succeeds()
	a.read(provider()).succeeds()
	a.read(renamed).succeeds()
}
