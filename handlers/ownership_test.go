package handlers_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
)

func weighted(weight int) model { return association().with("DefaultStrategy: {Weight: %d}", weight) }

func (a *account) weight() int { return a.Compute.DefaultStrategy("shop")["blue"].Weight }

func (a *account) attached() bool { return len(a.Compute.Providers("shop")) > 0 }

func (a *account) putProviders(names ...string) {
	a.pass(2 * time.Minute)
	byHand[ecs.PutClusterCapacityProvidersOutput](a, &ecs.PutClusterCapacityProvidersInput{
		Cluster: new("shop"), CapacityProviders: append([]string{}, names...),
		DefaultCapacityProviderStrategy: []ecstypes.CapacityProviderStrategyItem{},
	})
	a.pass(2 * time.Minute)
}

// A stack that is cancelled before it has heard an identifier sends no Delete.
func TestACreateReportsItsIdentifierBeforeItWrites(t *testing.T) {
	for _, m := range []model{association(), provider(), group(), strategy(), scaling()} {
		t.Run(m.kind, func(t *testing.T) {
			a := newAccount(t)
			if m.kind == strategy().kind {
				a.putProviders("blue")
			}
			op := a.create("app", m)
			for range 2 { // The first answer may be lost.
				assert.Equal(t, resource.InProgress, op.replay().invoke().Status)
			}
			assert.Zero(t, a.writes())
			op.succeeds()
		})
	}
}

func TestASupersededOperationWritesNothingMore(t *testing.T) {
	a := newAccount(t)
	a.create("app", weighted(1)).succeeds()
	a.Compute.KeepBusy("shop", 5*time.Minute)
	cancelled := a.update("app", weighted(1), weighted(2)).untilSays("is busy")
	a.update("app", weighted(2), weighted(3)).succeeds()

	before := a.writes()
	cancelled.fails(fault.General, "overtaken by a later one")
	cancelled.replay().fails(fault.General, "overtaken by a later one")
	assert.Equal(t, before, a.writes())
	assert.Equal(t, 3, a.weight())
}

func TestAnInvocationThatWakesAfterItWasSupersededWritesNothing(t *testing.T) {
	a := newAccount(t)
	small, large := group(), group().with("MaxSize: 8")
	a.create("app", small).succeeds()
	a.pass(time.Minute)
	a.spoil("DescribeAutoScalingGroups", 1, cloud.Fault{Kind: cloud.PauseAfter, Delay: 8 * time.Second})
	paused := a.update("app", small, large)
	a.Loop.Go(func() { paused.end() })
	a.pass(time.Second)

	a.update("app", large, small).succeeds()
	a.pass(time.Minute)
	assert.Equal(t, resource.Failed, paused.last.Status)
	assert.Equal(t, 4, a.sizes("red").Max)
}

func TestAReplayGivesTheSameOutcomeAndWritesNothing(t *testing.T) {
	for _, m := range []model{association(), provider(), group().with("CapacityProvider: {}"), scaling()} {
		t.Run(m.kind, func(t *testing.T) {
			a := newAccount(t)
			for _, op := range []*operation{a.create("app", m), a.update("app", m, m), a.remove("app", m)} {
				first, before := op.succeeds().last, a.writes()
				assert.Equal(t, first, op.replay().end(), op.request.Action)
				assert.Equal(t, before, a.writes(), op.request.Action)
			}
		})
	}
}

func TestAReplayedDeleteSparesTheNextOwner(t *testing.T) {
	a := newAccount(t)
	a.create("first", association()).succeeds()
	deleted := a.remove("first", association()).succeeds()
	a.create("second", association()).succeeds()

	deleted.end()
	deleted.replay().end()
	assert.True(t, a.attached())
}

func TestAReplayedCreateDoesNotBringADeletedResourceBack(t *testing.T) {
	a := newAccount(t)
	created := a.create("app", association()).succeeds()
	a.remove("app", association()).succeeds()

	created.replay().fails(fault.General, "overtaken")
	assert.False(t, a.attached())
}

func TestAnEvictedOwnerCannotTouchItsSuccessorsResource(t *testing.T) {
	a := newAccount(t)
	a.create("first", weighted(1)).succeeds()
	a.putProviders()
	a.create("second", weighted(2)).succeeds()

	a.update("first", weighted(1), weighted(3)).fails(fault.NotFound, "no longer belongs to this stack")
	a.remove("first", weighted(1)).fails(fault.NotFound, "stack second")
	assert.Equal(t, 2, a.weight())
}

func TestASecondCreateLosesAndReportsNoIdentifier(t *testing.T) {
	a := newAccount(t)
	winner := a.create("first", association())
	winner.invoke()
	assert.Nil(t, a.create("second", association()).fails(fault.AlreadyExists, "stack first, which is working on it").last.Model)
	winner.succeeds()
	assert.Nil(t, a.create("second", association()).fails(fault.AlreadyExists, "OnDelete: RELEASE").last.Model)
}

func TestACreateThatLosesLateDeletesNothingInItsRollback(t *testing.T) {
	a := newAccount(t)
	a.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if in, ok := c.Input.(*autoscaling.CreateAutoScalingGroupInput); ok {
			theirs := *in
			theirs.Tags = nil
			byHand[autoscaling.CreateAutoScalingGroupOutput](a, &theirs)
		}
		return cloud.Fault{}
	})
	a.create("app", group()).fails(fault.AlreadyExists, "red already exists")
	a.remove("app", group()).fails(fault.NotFound, "red")
	assert.Contains(t, a.Compute.Groups(), "red")
	assert.Zero(t, a.writes())
}

func TestAReleasedResourceStaysAndCanBeAdopted(t *testing.T) {
	a := newAccount(t)
	released := association().with("OnDelete: release")
	a.create("first", released).succeeds()
	before := a.writes()
	deleted := a.remove("first", association()).succeeds() // The identifier alone: the ledger knows the rest.
	assert.Empty(t, a.start("first", resource.List, association()).succeeds().last.Models)

	a.create("second", association()).fails(fault.AlreadyExists, "AdoptExisting")
	a.create("second", association().with("AdoptExisting: true")).succeeds()
	deleted.replay().end()
	a.remove("second", association()).succeeds()
	assert.True(t, a.attached())
	assert.Equal(t, before, a.writes())
}

func TestAFailedAdoptionDeletesNothingEvenUnderOnDeleteDelete(t *testing.T) {
	a := newAccount(t)
	a.putProviders("blue")
	a.Compute.KeepBusy("shop", 2*time.Hour)
	adopting := weighted(2).with("AdoptExisting: true, OnDelete: DELETE")
	a.create("app", adopting).fails(fault.NotStabilized, "is busy")
	a.remove("app", adopting).succeeds()
	a.pass(2 * time.Hour)
	assert.True(t, a.attached())
	assert.Zero(t, a.writes())
}

func TestForgetRefusesAnUnfinishedOperationUnlessForced(t *testing.T) {
	a := newAccount(t)
	a.create("app", weighted(1)).succeeds()
	a.Compute.KeepBusy("shop", 5*time.Minute)
	op := a.update("app", weighted(1), weighted(2)).untilSays("is busy")
	forget := func(force bool) error {
		_, err := resource.Forget(t.Context(), a.admin(), association().kind, "shop|blue", force)
		return err
	}
	require.ErrorContains(t, forget(false), "has an unfinished UPDATE")
	require.NoError(t, forget(true))
	require.ErrorContains(t, forget(true), "the ledger has no")

	op.fails(fault.General, "released")
	assert.Equal(t, 1, a.weight())
}

func TestAGroupMadeAgainByHandIsNotOursToDelete(t *testing.T) {
	a := newAccount(t)
	a.create("app", group()).succeeds()
	byHand[autoscaling.DeleteAutoScalingGroupOutput](a, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: new("red")})
	a.pass(5 * time.Minute)
	byHand[autoscaling.CreateAutoScalingGroupOutput](a, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: new("red"), MinSize: new(int32(1)), MaxSize: new(int32(1)), VPCZoneIdentifier: new("subnet-1"),
		LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("hosts")},
	})
	a.pass(5 * time.Minute)

	before := a.writes()
	a.update("app", group(), group().with("MaxSize: 8")).fails(fault.InvalidRequest, "deleted or replaced outside the stack")
	a.remove("app", group()).succeeds()
	assert.Equal(t, before, a.writes())
}

func TestAMissingResourceIsNotMadeByAnUpdate(t *testing.T) {
	a := newAccount(t)
	for _, m := range []model{association(), provider(), group(), strategy(), scaling()} {
		for _, op := range []*operation{a.update("app", m, m), a.read(m), a.remove("app", m)} {
			op.fails(fault.NotFound, "does not exist")
		}
	}
	assert.Empty(t, a.Gateway.ProductWrites())
}
