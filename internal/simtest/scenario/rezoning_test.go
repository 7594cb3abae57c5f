package scenario

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// Rebalancing terminates unprotected hosts without a drain, so the standing check on killed tasks decides these.
func onUnprotectedHosts(t *testing.T, body func(T, *World, Template)) {
	t.Helper()
	play(t, Allowance{}, func(t T, w *World) {
		base := join(cluster(), group("Hosts", 2)).Set("Hosts", "NewInstancesProtectedFromScaleIn: false, Readiness: {TimeoutMinutes: 5}")
		w.Create("platform", base)
		w.Create("app", ec2Service("Web", 2).oneToAHost("Web"))
		body(t, w, base)
	})
}

func TestAFailedChangeOfZonesDoesNotLetRebalancingFinishIt(t *testing.T) {
	onUnprotectedHosts(t, func(t T, w *World, base Template) {
		w.Compute.SetImage("ami-2", compute.Image{NeverJoins: true})
		hosts := w.hostIDs("hosts")

		w.Begin()
		allow := w.Gateway.Intercept(func(c *cloud.Call) (fault cloud.Fault) {
			if c.Principal.Product && c.Service == "autoscaling" && w.Runner.Stack("platform").Status == stack.UpdateRollbackInProgress {
				fault = cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDenied", "a policy has changed")}
			}
			return fault
		})
		w.Fails(w.TryUpdate("platform", base.withImage("ami-2").Set("Hosts", "VPCZoneIdentifier: [subnet-3]")), stack.UpdateRollbackFailed)
		w.Pass(30 * time.Minute)
		allow()
		require.Equal(t, stack.UpdateRollbackComplete, w.Runner.ContinueRollback("platform").Status)
		assert.Equal(t, hosts, w.hostIDs("hosts"))
	})
}

func TestZonesThatWereChangedByHandGoBackThroughADrain(t *testing.T) {
	onUnprotectedHosts(t, func(t T, w *World, base Template) {
		w.rezoneByHand()

		w.Begin()
		// The update is held up between changing the zones and beginning its roll.
		var changed time.Time
		w.Gateway.Intercept(func(c *cloud.Call) (fault cloud.Fault) {
			if c.Principal.Product && !changed.IsZero() && c.Service == "autoscaling" && c.At.Sub(changed) < 5*time.Minute {
				fault.Kind = cloud.Throttle
			} else if changed.IsZero() && c.Operation == "UpdateAutoScalingGroup" {
				changed = c.At
			}
			return fault
		})
		w.Update("platform", base.withTeamTag("a"))
		assert.NotZero(t, changed)
	})
}

func TestARollbackDrainsTheHostsThatDriftLeftInOtherZones(t *testing.T) {
	onUnprotectedHosts(t, func(_ T, w *World, base Template) {
		w.rezoneByHand()
		w.Compute.SetImage("ami-2", compute.Image{NeverJoins: true})

		w.Begin()
		w.Fails(w.TryUpdate("platform", base.withImage("ami-2")), stack.UpdateRollbackComplete)
		w.Pass(30 * time.Minute)
	})
}

func TestAdoptionDoesNotChangeTheZonesOfUnprotectedHosts(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		platform := join(cluster(), nativeGroup("Hosts", 2))
		w.Create("platform", platform)
		w.offer("platform", platform, "Hosts")
		w.Create("app", ec2Service("Web", 2).oneToAHost("Web"))
		team := group("Hosts", 2).Set("Hosts", "Cluster: shop, AdoptExisting: true, VPCZoneIdentifier: [subnet-2, subnet-3]")

		w.Begin()
		w.Fails(w.TryCreate("team", team.Set("Launch", "LaunchTemplateName: null")), stack.RollbackComplete, "subnets or zones")
		assert.Empty(t, w.Writes())
	})
}

// rezoneByHand lets rebalancing move the hosts, and forgets the tasks that this kills.
func (w *World) rezoneByHand() {
	byHand[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: new("hosts"), VPCZoneIdentifier: new("subnet-3"),
	})
	w.Pass(30 * time.Minute)
	w.judge.Settle()
	w.Compute.ResetStats()
}
