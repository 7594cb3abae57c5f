package steward

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// addCopies gives the account more groups like one that a stack has made, each with a provider to watch in one of 25
// clusters. Stacks would take much longer.
func (f *fixture) addCopies(of string, n int) {
	api := awsapi.New(awsapi.Env{Config: f.Gateway.Config(cloud.Admin()), Clock: f.Loop, Log: f.env().Log})
	for i := range n {
		item, err := ledger.Get[resource.Record](f.Context(), api, resource.Key("AutoScalingGroup", of))
		require.NoError(f, err)
		name := fmt.Sprint("copy", i)
		item.Name, item.Revision, item.Value.Owner.StackID, item.Value.Memo = name, 0, name, []byte(`{"provider":"copy"}`)
		item.Value.Model["AutoScalingGroupName"], item.Value.Model["Cluster"] = name, fmt.Sprint("cluster", i%25)
		require.NoError(f, ledger.Put(f.Context(), api, item))
	}
}

func TestItKeepsUpWithFiveHundredResources(t *testing.T) {
	names := []string{"dev1", "dev2", "dev3", "dev4", "dev5"}
	f := newFixture(t, "Force: true, ConsolidateBelowPercent: 50", names...)
	f.addCopies(names[0], 500-len(names))
	f.desire(0, names...)
	var looked map[string]bool
	f.Gateway.Observe(func(c *cloud.Call, _ any, _ error) {
		if in, ok := c.Input.(*autoscaling.DescribeAutoScalingGroupsInput); ok {
			for _, name := range in.AutoScalingGroupNames {
				looked[name] = true
			}
		}
	})
	lastLook, activeVisits := map[string]int{}, 0
	for minute := 1; minute <= 2*turnEvery; minute++ {
		looked = map[string]bool{}
		before, err := Resources(t.Context(), awsapi.New(f.env()))
		require.NoError(t, err)
		calls := f.calls(false) + f.calls(true)
		assert.Empty(t, f.run(On, 1))
		assert.Less(t, f.calls(false)+f.calls(true)-calls, 400)
		for _, r := range before {
			if looked[r.ID] {
				lastLook[r.ID] = minute
			}
			require.Equal(t, minute, lastLook[r.ID], r.ID)
			if r.Notes.Value.Work != nil || !r.Notes.Value.SurplusSince.IsZero() {
				activeVisits++
				assert.True(t, looked[r.ID], "%s has work under way", r.ID)
			}
		}
	}
	assert.Len(t, lastLook, 500)
	assert.GreaterOrEqual(t, activeVisits, 2*len(names))
	assert.Equal(t, 2*len(names), f.Compute.Stats().Terminations)
	assert.NotContains(t, f.log.String(), "out of time")
}

func TestSlowLooksStillComeRoundToEveryResource(t *testing.T) {
	lastLook, now := map[string]int{}, time.Unix(1_800_000_000, 0)
	for minute := 1; minute <= 3*turnEvery; minute++ {
		var visits []*visit
		for i := range 500 {
			visits = append(visits, &visit{Resource: Resource{
				Type: "ServiceAutoScaling", ID: fmt.Sprint("shop|web", i), Record: &ledger.Item[resource.Record]{}, Notes: &ledger.Item[Notes]{},
			}})
			visits[i].Record.Value.Operation.Ended = true
		}
		started := now.Add(time.Duration(minute) * time.Minute)
		a, at := newAgenda(visits, started), started
		for v := a.next(at); v != nil; v = a.next(at) {
			lastLook[v.ID], at = minute, at.Add(200*time.Millisecond)
		}
		for _, v := range visits {
			require.Less(t, minute-lastLook[v.ID], turnEvery, v.ID)
		}
	}
}
