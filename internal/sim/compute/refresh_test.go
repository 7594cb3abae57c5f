package compute_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type preferences = astypes.RefreshPreferences

// startRefresh moves the group blue to the template green.
func (a *account) startRefresh(p preferences) error {
	if _, exists := a.Snapshot()["launch-template/green"]; !exists {
		a.template("green", "echo ECS_CLUSTER=main >> /etc/ecs/ecs.config")
	}
	return errorOf(a.as.StartInstanceRefresh(a.t.Context(), &autoscaling.StartInstanceRefreshInput{
		AutoScalingGroupName: new("blue"), Preferences: &p,
		DesiredConfiguration: &astypes.DesiredConfiguration{LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("green")}},
	}))
}

func (a *account) lastRefresh() astypes.InstanceRefresh {
	return must(a.as.DescribeInstanceRefreshes(a.t.Context(), &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: new("blue")})).InstanceRefreshes[0]
}

func (a *account) hostsOfImage(image string) (n int) {
	for _, h := range a.Hosts("blue") {
		if h.Image == image {
			n++
		}
	}
	return n
}

func blueGroup(t *testing.T, size int32, changes ...func(*groupInput)) *account {
	a := newAccount(t)
	a.group("blue", size, changes...)
	a.settle()
	return a
}

func TestARefreshKeepsToItsHealthyPercentages(t *testing.T) {
	for _, c := range []struct {
		least, most     *int32
		lowest, highest int
	}{
		{nil, nil, 9, 10},
		{new(int32(100)), nil, 9, 10},
		{new(int32(100)), new(int32(100)), 10, 11},
		{new(int32(65)), new(int32(125)), 7, 12},
		{new(int32(0)), nil, 0, 10},
	} {
		a := blueGroup(t, 10, unprotected)
		require.NoError(t, a.startRefresh(preferences{MinHealthyPercentage: c.least, MaxHealthyPercentage: c.most}))
		lowest, highest := 10, 10
		for range 240 {
			a.pass(5 * time.Second)
			states := map[string]int{}
			for _, h := range a.Hosts("blue") {
				states[h.Lifecycle]++
			}
			lowest, highest = min(lowest, states["InService"]), max(highest, states["InService"]+states["Pending"])
		}
		assert.Equal(t, []int{c.lowest, c.highest}, []int{lowest, highest})
		assert.EqualValues(t, "Successful", a.lastRefresh().Status)
		assert.Equal(t, 10, a.hostsOfImage("ami-green"))
		assert.Equal(t, "green", *a.describeGroup("blue").LaunchTemplate.LaunchTemplateName)
	}
}

func TestARefreshWarmsUpPausesAndBakes(t *testing.T) {
	a := blueGroup(t, 4, unprotected)
	require.NoError(t, a.startRefresh(preferences{
		MinHealthyPercentage: new(int32(0)), InstanceWarmup: new(int32(600)), CheckpointPercentages: []int32{25, 100}, BakeTime: new(int32(1200)),
	}))
	a.refused(a.startRefresh(preferences{}), "InstanceRefreshInProgress", "already in progress")
	for _, step := range []struct {
		after          time.Duration
		status         string
		percent, green int
	}{{9 * time.Minute, "InProgress", 0, 1}, {time.Hour, "InProgress", 25, 1}, {15 * time.Minute, "Baking", 100, 4}, {20 * time.Minute, "Successful", 100, 4}} {
		a.pass(step.after)
		r := a.lastRefresh()
		assert.Equal(t, []any{step.status, step.percent, step.green}, []any{string(r.Status), int(*r.PercentageComplete), a.hostsOfImage("ami-green")})
	}
}

func TestARefreshAndProtectedOrStandbyInstances(t *testing.T) {
	for _, c := range []struct {
		preferences
		status string
		left   int
	}{
		{preferences{StandbyInstances: "Terminate"}, "Failed", 2},
		{preferences{ScaleInProtectedInstances: "Refresh"}, "Failed", 1},
		{preferences{ScaleInProtectedInstances: "Ignore", StandbyInstances: "Ignore"}, "Successful", 3},
		{preferences{ScaleInProtectedInstances: "Refresh", StandbyInstances: "Terminate"}, "Successful", 0},
	} {
		a := blueGroup(t, 3)
		a.ok(a.as.EnterStandby(t.Context(), &autoscaling.EnterStandbyInput{
			AutoScalingGroupName: new("blue"), InstanceIds: []string{a.Hosts("blue")[0].InstanceID}, ShouldDecrementDesiredCapacity: new(true),
		}))
		require.NoError(t, a.startRefresh(c.preferences))
		a.pass(70 * time.Minute)
		assert.EqualValues(t, c.status, a.lastRefresh().Status)
		assert.Equal(t, c.left, a.hostsOfImage("ami-blue"))
	}
}

func TestACancelledRefreshUndoesNothingAndTheNextSkipsWhatMatches(t *testing.T) {
	a := blueGroup(t, 4, unprotected)
	cancel := &autoscaling.CancelInstanceRefreshInput{AutoScalingGroupName: new("blue")}
	a.refused(errorOf(a.as.CancelInstanceRefresh(t.Context(), cancel)), "ActiveInstanceRefreshNotFound", "blue")
	require.NoError(t, a.startRefresh(preferences{}))
	a.pass(20 * time.Second)
	a.ok(a.as.CancelInstanceRefresh(t.Context(), cancel))
	assert.EqualValues(t, "Cancelling", a.lastRefresh().Status)
	a.settle()
	assert.EqualValues(t, "Cancelled", a.lastRefresh().Status)
	assert.Equal(t, 1, a.hostsOfImage("ami-green"))
	assert.Equal(t, "blue", *a.describeGroup("blue").LaunchTemplate.LaunchTemplateName)

	a.ResetStats()
	require.NoError(t, a.startRefresh(preferences{SkipMatching: new(true)}))
	a.settle()
	assert.Equal(t, []int{3, 4}, []int{a.Stats().Launches, a.hostsOfImage("ami-green")})
}

func TestARefreshReplacesTheWarmPoolToo(t *testing.T) {
	a := blueGroup(t, 2, unprotected)
	a.ok(a.as.PutWarmPool(t.Context(), &autoscaling.PutWarmPoolInput{AutoScalingGroupName: new("blue"), MaxGroupPreparedCapacity: new(int32(4))}))
	a.settle()
	require.NoError(t, a.startRefresh(preferences{}))
	a.pass(20 * time.Minute)
	assert.EqualValues(t, "Successful", a.lastRefresh().Status)
	assert.Equal(t, []int{0, 4}, []int{a.hostsOfImage("ami-blue"), a.hostsOfImage("ami-green")})
}
