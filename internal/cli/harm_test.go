package cli_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const twoGroups = "testdata/two-groups.yml"

// document is what a script reads of try --json.
type document struct {
	OK         bool
	Operations []struct {
		Action, Stack, Status, Reason string
		Seconds                       int
		Hosts, Tasks                  map[string]int
		Services                      []map[string]any
		Harm                          []map[string]string
	}
	Notes []string
}

func tryJSON(t *testing.T, code int, args ...string) (d document) {
	t.Helper()
	r := run(t, append([]string{"try", "--json"}, args...)...)
	require.Equal(t, code, r.code, r.out+r.err)
	require.NoError(t, json.Unmarshal([]byte(r.out), &d), r.out)
	assert.Equal(t, code == 0, d.OK)
	return d
}

func TestHarmByANativeTypeFailsTheTrial(t *testing.T) {
	r := run(t, "try", twoGroups, "--then", "Fleet=second")

	assert.Equal(t, 1, r.code)
	assert.Regexp(t, `(?s)UPDATE_COMPLETE after.*\n    harm: killed: api: 3 tasks lost a host of first.*\n    harm: short: api: fell to 0.*DELETE_COMPLETE after`, r.out)
	assert.Contains(t, r.err, "harm was done (killed, short)")
	assert.NotContains(t, r.out, "Every operation completed")
}

func TestAllowedHarmIsReportedAndNoFailure(t *testing.T) {
	removal := []string{"try", twoGroups, "--then", "Fleet=second"}

	assert.Contains(t, succeed(t, append(removal, "--allow", "killed,short")...), "harm: killed: api")
	succeed(t, append(removal, "--allow", "short", "--allow", "killed")...)
	assert.Contains(t, run(t, append(removal, "--allow", "killed")...).err, "harm was done (short)")
}

func TestALeakEndsTheTrialEvenWhenAllowed(t *testing.T) {
	stuck := []string{edited(t, twoGroups, "MaxSize: 1", "MaxSize: 1\n      NewInstancesProtectedFromScaleIn: true"), "--then", "Fleet=second"}

	for code, args := range [][]string{append(stuck, "--allow", "leaked"), stuck} {
		operations := tryJSON(t, code, args...).Operations
		require.Len(t, operations, 2)
		assert.Equal(t, "leaked", operations[1].Harm[0]["kind"])
		assert.Equal(t, "first", operations[1].Harm[0]["subject"])
	}
}

func TestTheJSONDocument(t *testing.T) {
	r := run(t, "try", "--json", twoGroups, "--then", "Fleet=second")

	var whole map[string]json.RawMessage
	var operations []map[string]any
	require.NoError(t, json.Unmarshal([]byte(r.out), &whole))
	require.NoError(t, json.Unmarshal(whole["operations"], &operations))
	assert.Len(t, whole, 3)
	assert.JSONEq(t, "false", string(whole["ok"]))
	assert.JSONEq(t, "[]", string(whole["notes"]))
	require.Len(t, operations, 3)
	assert.Equal(t, []any{}, operations[0]["harm"])
	assert.Equal(t, []any{}, operations[2]["services"])
	assert.Positive(t, operations[1]["seconds"])
	delete(operations[1], "seconds")
	update, err := json.Marshal(operations[1])
	require.NoError(t, err)
	assert.JSONEq(t, `{"action": "update", "stack": "two-groups", "status": "UPDATE_COMPLETE", "reason": "",
		"hosts": {"now": 1, "launched": 1, "terminated": 1, "draining": 0},
		"tasks": {"now": 3, "moved": 0, "killed": 3},
		"services": [{"name": "api", "desired": 3, "running": 3, "lowest": 0}],
		"harm": [
			{"kind": "killed", "subject": "api", "detail": "3 tasks lost a host of first because its group scaled in, by cloudformation"},
			{"kind": "short", "subject": "api", "detail": "fell to 0 healthy tasks on the way, under its minimum of 3, when cloudformation took a host"}]}`,
		string(update))
}

func TestAFaultyTemplateStillGivesADocument(t *testing.T) {
	assert.Empty(t, tryJSON(t, 1, edited(t, hosts, "MinSize", "MinSise")).Operations)
}

func TestTheRunIsJudgedToo(t *testing.T) {
	evening := func(size string) string {
		return edited(t, twoGroups, "MinSize: 1\n      MaxSize: 1", "MinSize: 2\n      MaxSize: 2", "Memory: 512", "Memory: 3000", "  Task:", `  Evening:
    Type: AWS::AutoScaling::ScheduledAction
    Properties: {AutoScalingGroupName: !Ref Hosts, MinSize: 0, MaxSize: `+size+`, Recurrence: 0 13 * * *}
  Task:`)
	}

	period := tryJSON(t, 1, evening("1"), "--run-for", "2h").Operations[1]
	assert.Equal(t, []any{"run", "two-groups", 7200}, []any{period.Action, period.Stack, period.Seconds})
	assert.Equal(t, "runs 2 of 3 tasks once the account has settled", period.Harm[len(period.Harm)-1]["detail"])

	asleep := tryJSON(t, 0, evening("0"), "--run-for", "2h").Operations[1]
	assert.Equal(t, 3, asleep.Tasks["killed"], "a schedule that is set to zero is a waiver")
}

// The native group makes the faults show whatever this project's handlers do about them: it waits for no host to join.
func TestEachFaultActsFromTheFirstUpdate(t *testing.T) {
	for fault, want := range map[string]string{
		"crashing-image=ami-1": "cannot keep 3 tasks running: they keep exiting",
		"broken-image=ami-1":   "runs 0 of 3 tasks once the account has settled",
		"dud-host":             "runs 0 of 3 tasks once the account has settled",
		"broken-image=ami-2":   "fell to 0 healthy tasks",
	} {
		operations := tryJSON(t, 1, twoGroups, "--then", "Fleet=second", "--fault", fault).Operations
		assert.Empty(t, operations[0].Harm, fault)
		assert.Equal(t, 3, operations[0].Tasks["now"], fault)
		assert.Contains(t, operations[1].Harm[len(operations[1].Harm)-1]["detail"], want, fault)
	}
}

func TestAFailedUpdateIsCountedAndJudged(t *testing.T) {
	operations := tryJSON(t, 1, hosts, "--then", "Image=ami-2", "--fault", "no-capacity=m6i.large", "--allow", "killed,short").Operations

	require.Len(t, operations, 2)
	update := operations[1]
	assert.Equal(t, "UPDATE_ROLLBACK_COMPLETE", update.Status)
	assert.Contains(t, update.Reason, "sufficient m6i.large capacity")
	assert.Equal(t, map[string]int{"now": 2, "launched": 0, "terminated": 0, "draining": 0}, update.Hosts)
	assert.Equal(t, []map[string]any{{"name": "web", "desired": 4.0, "running": 4.0, "lowest": 4.0}}, update.Services)
	assert.Empty(t, update.Harm)
}

func TestAFaultWithNoUpdateIsNoted(t *testing.T) {
	assert.Contains(t, succeed(t, "try", twoGroups, "--fault", "dud-host"), "--fault did nothing")
}

func TestBadValuesOfAllowAndFaultAreUsageErrors(t *testing.T) {
	for flag, want := range map[string]string{
		"--allow=kiled":             "did you mean killed?",
		"--allow=killed,":           `"" is no kind of harm: the kinds are killed, short, stranded, leaked`,
		"--fault=fire":              `"fire" is no fault: the faults are broken-image,`,
		"--fault=crashing-image":    "write it as crashing-image=AMI",
		"--fault=broken-image=":     "write it as broken-image=AMI",
		"--fault=dud-host=2":        "dud-host takes no value",
		"--fault=no-capacity=large": `"large" is not an instance type`,
	} {
		r := run(t, "try", "--json", hosts, flag)
		assert.Equal(t, 2, r.code, flag)
		assert.Contains(t, r.err, want)
		assert.Empty(t, r.out)
	}
}
