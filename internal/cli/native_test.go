package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const spotPool = "../../examples/spot-pool.yml"

func TestANativeRollingUpdateWithNoDrainingFailsTheTrial(t *testing.T) {
	rolled := edited(t, twoGroups, "Version: 1}", "Version: !GetAtt Launch.LatestVersionNumber}\n    UpdatePolicy: {AutoScalingRollingUpdate: {}}")
	d := tryJSON(t, 1, rolled, edited(t, rolled, "ami-1", "ami-2"))

	assert.Equal(t, "UPDATE_COMPLETE", d.Operations[1].Status)
	assert.Equal(t, "killed", d.Operations[1].Harm[0]["kind"])
	assert.Contains(t, d.Operations[1].Harm[0]["detail"], "rolling update")
	assert.Empty(t, d.Notes)
}

func TestASpotHostAtRiskIsReplacedAndDrained(t *testing.T) {
	period := tryJSON(t, 0, spotPool, "--run-for", "15m", "--fault", "spot-rebalance").Operations[1]

	assert.Equal(t, map[string]int{"now": 3, "launched": 1, "terminated": 1, "draining": 0}, period.Hosts)
	assert.Positive(t, period.Tasks["moved"])
	assert.EqualValues(t, 10, period.Services[0]["lowest"])
}

func TestAZoneOutageKillsItsTasksAndLeavesNothingInTheWayOfTheDelete(t *testing.T) {
	operations := tryJSON(t, 0, spotPool, "--run-for", "20m", "--fault", "zone-outage", "--allow", "killed,short").Operations

	assert.Equal(t, 10, operations[1].Tasks["now"])
	assert.NotEmpty(t, operations[1].Harm)
	for _, harm := range operations[1].Harm {
		assert.Contains(t, harm["detail"], "the outage")
	}
	assert.Equal(t, "DELETE_COMPLETE", operations[2].Status)
}

func TestAFaultOfTheRunNeedsARunAndSomethingToStrike(t *testing.T) {
	r := run(t, "try", twoGroups, "--fault", "zone-outage")
	assert.Equal(t, 2, r.code)
	assert.Contains(t, r.err, "acts during --run-for")

	notes := tryJSON(t, 0, twoGroups, "--run-for", "10m", "--fault", "spot-rebalance").Notes
	assert.Equal(t, "--fault spot-rebalance did nothing: there was no Spot host.", strings.Join(notes, "\n"))
}
