package group_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/step"
)

// held is a group of 1 to 4 hosts, and a hold on it.
type held struct {
	*testing.T
	run  *step.Run
	hold group.Hold
}

func newHeld(t *testing.T) *held {
	t.Helper()
	account := sim.New(sim.Options{Calm: true})
	t.Cleanup(account.Close)
	api := awsapi.New(awsapi.Env{Config: account.Gateway.Config(cloud.Admin()), Clock: account.Loop, Log: slog.New(slog.DiscardHandler)})
	_, err := api.AutoScaling().CreateLaunchConfiguration(t.Context(), &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: new("hosts"), ImageId: new("ami-1"), InstanceType: new("m5.large"),
	})
	require.NoError(t, err)
	_, err = api.AutoScaling().CreateAutoScalingGroup(t.Context(), &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: new("blue"), LaunchConfigurationName: new("hosts"), VPCZoneIdentifier: new("subnet-1"),
		MinSize: new(int32(1)), MaxSize: new(int32(4)),
	})
	require.NoError(t, err)
	h := &held{T: t, run: step.NewRun(api, step.State{})}
	h.run.Save = func(context.Context) error { return nil }
	return h
}

func (h *held) live() *group.Live {
	g, err := group.Find(h.Context(), h.run.API, "blue")
	require.NoError(h, err)
	return g
}

func (h *held) resize(minimum, maximum int32) {
	require.NoError(h, h.hold.Resize(h.Context(), h.run, h.live(), minimum, maximum))
}

// putBack releases the hold, and returns the bounds that the group then has.
func (h *held) putBack() [2]int32 {
	g := h.live()
	minimum, maximum := h.hold.Bounds(g)
	require.NoError(h, h.hold.Release(h.Context(), h.run.API, g, minimum, maximum, nil))
	assert.False(h, h.hold.Active())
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
	_, err := h.run.API.AutoScaling().UpdateAutoScalingGroup(t.Context(), &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: new("blue"), MaxSize: new(int32(20)),
	})
	require.NoError(t, err)
	assert.Equal(t, [2]int32{1, 20}, h.putBack())
}

func TestAProcessThatSomeoneElseSuspendedStaysSuspended(t *testing.T) {
	h := newHeld(t)
	require.NoError(t, new(group.Hold).Suspend(t.Context(), h.run, h.live(), group.Rebalance))
	require.NoError(t, h.hold.Suspend(t.Context(), h.run, h.live(), group.Rebalance, group.Alarms))
	require.True(t, h.live().Suspended(group.Alarms))

	h.putBack()
	assert.True(t, h.live().Suspended(group.Rebalance))
	assert.False(t, h.live().Suspended(group.Alarms))
}

func TestNothingChangesThatCouldNotBeNotedFirst(t *testing.T) {
	h, unsaved := newHeld(t), errors.New("the ledger is out of reach")
	h.run.Save = func(context.Context) error { return unsaved }
	before := h.live()
	require.ErrorIs(t, h.hold.Resize(t.Context(), h.run, h.live(), 2, 8), unsaved)
	require.ErrorIs(t, h.hold.Suspend(t.Context(), h.run, h.live(), group.Launch), unsaved)
	assert.Equal(t, []any{before.Min, before.Max, false}, []any{h.live().Min, h.live().Max, h.live().Suspended(group.Launch)})
}
