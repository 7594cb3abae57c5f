package faults

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestTheJudgeSeesDifferencesAndExtraWork(t *testing.T) {
	clean := outcome{rest: sim.Snapshot{"group/blue": "a"}, work: work{launches: 2}}
	assert.Empty(t, judge(clean, outcome{fired: true, rest: clean.rest, work: work{launches: 2}}))
	assert.Equal(t, []string{
		"against the clean run: group/blue was a and is b",
		"extra deployments: 1, where 0 would do",
		"extra launches: 3, where 2 would do",
	}, judge(clean, outcome{fired: true, rest: sim.Snapshot{"group/blue": "b"}, work: work{launches: 3, deployments: 1}}))
}

func TestARollbackMustGiveTheHostsBack(t *testing.T) {
	desired := func(n int) map[string]compute.Sizes { return map[string]compute.Sizes{"blue": {Desired: n}} }
	control := outcome{rest: sim.Snapshot{"hosts/blue": "[4 x ami-1]"}, sizesAtRollback: desired(4)}
	problems := func(atRollback int, hosts string) []string {
		return judgeCancel("", outcome{}, control, outcome{
			fired: true, rollback: stack.Result{Status: stack.UpdateRollbackComplete},
			rest: sim.Snapshot{"hosts/blue": hosts}, sizesAtRollback: desired(atRollback), sizesAtRest: desired(3),
		})
	}
	assert.Empty(t, problems(4, "[3 x ami-1]"), "managed scaling took a spare host afterwards")
	assert.NotEmpty(t, problems(3, "[3 x ami-1]"), "the rollback itself left a host out")
	assert.NotEmpty(t, problems(4, "[2 x ami-1; ami-2]"), "a new host stayed")
}
