package scenario

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

// processScenarios are about SuspendedProcesses.
func processScenarios() []Scenario {
	return []Scenario{
		{Name: "suspended-processes-outlast-a-roll-and-drift", Body: suspendedProcessesOutlastARoll},
		{Name: "suspended-processes-are-rolled-back", Body: suspendedProcessesAreRolledBack},
		{Name: "rebalancing-is-resumed-only-over-even-zones", Body: rebalancingIsResumedOverEvenZones},
	}
}

func (t Template) suspending(processes string) Template {
	return t.Set("Hosts", "SuspendedProcesses: [%s]", processes)
}

func (w *World) suspended(group string) []string {
	live, _ := w.Compute.Group(group)
	return live.Suspended
}

func suspendedProcessesOutlastARoll(t T, w *World) {
	base := plainRollable(4).suspending("azrebalance, ScheduledActions")
	w.Begin()
	w.Create("shop", base)
	assert.ElementsMatch(t, []string{"AZRebalance", "ScheduledActions"}, w.suspended("hosts"))
	byHand[autoscaling.ResumeProcessesOutput](w, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: new("hosts"), ScalingProcesses: []string{"AZRebalance"}})
	assert.Equal(t, []string{"Hosts.SuspendedProcesses"}, w.Drift("shop"))

	w.Update("shop", base.withImage("ami-2").suspending("AZRebalance, HealthCheck"))
	assert.ElementsMatch(t, []string{"AZRebalance", "HealthCheck"}, w.suspended("hosts"))
}

func suspendedProcessesAreRolledBack(t T, w *World) {
	base := emptyGroup().suspending("ScheduledActions")
	w.Create("shop", base)
	byHand[autoscaling.SuspendProcessesOutput](w, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: new("hosts"), ScalingProcesses: []string{"AZRebalance"}})

	w.Begin()
	w.Runner.FailNext("shop", "Later", time.Minute)
	w.Fails(w.TryUpdate("shop", base.suspending("AZRebalance, HealthCheck").With(later("Hosts"))), stack.UpdateRollbackComplete, "Later")
	assert.ElementsMatch(t, []string{"AZRebalance", "ScheduledActions"}, w.suspended("hosts"), "a person had suspended the first")
}

// Rebalancing terminates unprotected hosts without a drain, so the standing check on killed tasks decides this.
func rebalancingIsResumedOverEvenZones(t T, w *World) {
	base := join(cluster(), group("Hosts", 2)).Set("Hosts", "NewInstancesProtectedFromScaleIn: false, RollingUpdate: {Enabled: false}")
	w.Create("platform", base.suspending("AZRebalance").Set("Hosts", "VPCZoneIdentifier: [subnet-1]"))
	w.Create("app", ec2Service("Web", 2).oneToAHost("Web"))
	w.Update("platform", base.suspending("AZRebalance"))

	w.Begin()
	w.Fails(w.TryUpdate("platform", base), stack.UpdateRollbackComplete, "AZRebalance", "undrained", "RollingUpdate.Enabled")
	assert.Equal(t, map[string]int{"subnet-1": 2}, w.subnets("hosts"))
	w.Update("platform", base.Set("Hosts", "RollingUpdate: {Enabled: true}"))
	assert.Equal(t, map[string]int{"subnet-1": 1, "subnet-2": 1}, w.subnets("hosts"))
	assert.Empty(t, w.suspended("hosts"))
}
