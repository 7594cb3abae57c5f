package history

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// valueOf returns a value that gives the team a design that suits.
func valueOf(t *testing.T, suits func(design) bool) int {
	t.Helper()
	for seed := range uint64(2000) {
		for _, s := range Generate(seed).Steps {
			if suits(newDesign("ant", dice(s.Value))) {
				return s.Value
			}
		}
	}
	require.FailNow(t, "no design suits")
	return 0
}

func TestDesignsVaryInWhatMatters(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(200) {
		for _, s := range Generate(seed).Steps {
			if n := newDesign(s.Team, dice(s.Value)); s.Verb == "create" && n.Service != "none" {
				for _, fact := range [][]any{
					{"minimum ", n.MinHealthy}, {"hosts ", n.Max}, {n.Layout}, {n.Service}, {n.Constraint}, {n.Cluster},
					{"warm ", n.Warm}, {"adopts ", n.Adopts}, {"full ", n.Tasks == 4*n.Max}, {"bare ", !n.Protected && !n.Hooked},
				} {
					seen[fmt.Sprint(fact...)] = true
				}
			}
		}
	}
	for _, fact := range []string{
		"minimum 0", "minimum 50", "minimum 100", "hosts 40", native, roaming, "declared", "distinct", "m5", lab,
		"warm true", "adopts true", "full true", "bare true",
	} {
		assert.True(t, seen[fact], fact)
	}
}

func TestAShortServiceIsAViolationUnlessTheHistoryTookItsRoom(t *testing.T) {
	value := valueOf(t, func(n design) bool {
		return n.Layout == own && n.Service == "declared" && n.Cluster == shop && n.MinHealthy == 0 && n.Tasks == 4*n.Max &&
			n.Scale == 1 && !n.Managed && !n.Warm && n.OnTimeout == "FAIL"
	})
	// takeHost drains a host properly and then takes it away for good.
	takeHost := func(w *world) {
		h := busiest(w)
		byHand[autoscaling.SuspendProcessesOutput](w, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &h.Group, ScalingProcesses: []string{"Launch"}})
		misbehave[ecs.UpdateContainerInstancesStateOutput](w,
			&ecs.UpdateContainerInstancesStateInput{Cluster: &h.Cluster, ContainerInstances: []string{h.ARN}, Status: "DRAINING"})
		w.Loop.After(2*time.Minute, func() {
			misbehave[ec2.TerminateInstancesOutput](w, &ec2.TerminateInstancesInput{InstanceIds: []string{h.InstanceID}})
		})
	}
	for steps, violates := range map[string]bool{
		"20m:doom:bee:0":      true,
		"20m:throttle:ant:0":  true,
		"20m:interrupt:ant:0": false,
	} {
		h, err := Parse(fmt.Sprintf("0s:create:ant:%d %s", value, steps))
		require.NoError(t, err)
		w := newWorld(h, true)
		w.Loop.After(15*time.Minute, func() { takeHost(w) })
		report := w.play(h)
		if violates {
			require.NotNil(t, report.Breach, steps)
			assert.Contains(t, report.Breach.Detail, "short: ant: runs 4 of 8 tasks", steps)
		} else {
			assert.Nil(t, report.Breach, steps)
			assert.Contains(t, fmt.Sprint(report.Timeline), "own doing, short: ant: runs", steps)
		}
	}
}
