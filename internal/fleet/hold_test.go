package fleet_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// held is a group of 1 to 4 hosts, and a hold on it.
type held struct {
	*testing.T
	*fleet.Gate
	account *sim.Account
}

func newHeld(t *testing.T) *held {
	t.Helper()
	account := sim.New(sim.Options{Calm: true})
	t.Cleanup(account.Close)
	api := awsapi.New(awsapi.Env{Config: account.Gateway.Config(cloud.Admin()), Clock: account.Loop, Log: slog.New(slog.DiscardHandler)})
	_, err := cloud.Do[autoscaling.CreateLaunchConfigurationOutput](account.Gateway, cloud.Admin(), &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: new("hosts"), ImageId: new("ami-1"), InstanceType: new("m5.large"),
	})
	require.NoError(t, err)
	_, err = api.AutoScaling().CreateAutoScalingGroup(t.Context(), &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: new("blue"), LaunchConfigurationName: new("hosts"), VPCZoneIdentifier: new("subnet-1"),
		MinSize: new(int32(1)), MaxSize: new(int32(4)),
	})
	require.NoError(t, err)
	return &held{t, gateOf(step.NewRun(api, step.State{}), &fleet.State{}), account}
}

func (h *held) live() *group.Live {
	g, err := group.Find(h.Context(), h.API, "blue")
	require.NoError(h, err)
	return g
}

func (h *held) resize(minimum, maximum int32) {
	require.NoError(h, h.Resize(h.Context(), h.live(), minimum, maximum))
}

// putBack ends the hold, and returns the bounds that the group then has.
func (h *held) putBack() [2]int32 {
	g := h.live()
	minimum, maximum := h.Hold.Bounds(g)
	require.NoError(h, h.PutBack(h.Context(), g, fleet.Final{Min: minimum, Max: maximum}))
	assert.False(h, h.Hold.Active())
	return [2]int32{h.live().Min, h.live().Max}
}

func TestBoundsGoBackAfterManyMoves(t *testing.T) {
	h := newHeld(t)
	for size := int32(2); size < 12; size++ {
		h.resize(size, size+4)
	}
	assert.Equal(t, [2]int32{1, 4}, h.putBack())
}

func TestABoundThatSomeoneElseMovedIsKept(t *testing.T) {
	h := newHeld(t)
	h.resize(2, 8)
	_, err := cloud.Do[autoscaling.UpdateAutoScalingGroupOutput](h.account.Gateway, cloud.Admin(), &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: new("blue"), MaxSize: new(int32(20)),
	})
	require.NoError(t, err)
	assert.Equal(t, [2]int32{1, 20}, h.putBack())
}

func TestAProcessThatSomeoneElseSuspendedStaysSuspended(t *testing.T) {
	h := newHeld(t)
	require.NoError(t, gateOf(h.Gate.Run, &fleet.State{}).Suspend(t.Context(), h.live(), group.Rebalance))
	require.NoError(t, h.Suspend(t.Context(), h.live(), group.Rebalance, group.Alarms))
	require.True(t, h.live().Suspended(group.Alarms))

	h.putBack()
	assert.True(t, h.live().Suspended(group.Rebalance))
	assert.False(t, h.live().Suspended(group.Alarms))
}

func TestNothingChangesThatCouldNotBeNotedFirst(t *testing.T) {
	h, unsaved := newHeld(t), errors.New("the ledger is out of reach")
	h.Save = func(context.Context) error { return unsaved }
	before := h.live()
	require.ErrorIs(t, h.Resize(t.Context(), h.live(), 2, 8), unsaved)
	require.ErrorIs(t, h.Suspend(t.Context(), h.live(), group.Launch), unsaved)
	assert.Equal(t, []any{before.Min, before.Max, false}, []any{h.live().Min, h.live().Max, h.live().Suspended(group.Launch)})
}
