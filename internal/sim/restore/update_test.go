package restore_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// edited is a file's template with pairs of old and new text replaced.
func edited(t *testing.T, file string, pairs ...string) stack.Input {
	t.Helper()
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	text := strings.NewReplacer(pairs...).Replace(string(data))
	require.NotEqual(t, string(data), text)
	parsed, err := template.Parse(file, []byte(text))
	require.NoError(t, err)
	return stack.Input{Template: parsed}
}

func TestNewUserDataRollsWithNoHarm(t *testing.T) {
	a := from(t, deployed(t, ours))
	o := update(a, edited(t, ours, "#!/bin/bash", "#!/bin/bash -e"))
	require.NoError(t, o.Err())
	assert.Empty(t, o.Harms)
	assert.Equal(t, []int{2, 2, 4}, []int{o.Launches, o.Terminations, o.TaskMoves})
	for _, h := range a.Compute.Hosts("") {
		assert.True(t, strings.HasSuffix(h.Source, ":2"), h.Source)
	}
}

func TestARollbackGoesBackToTheSnapshotsHosts(t *testing.T) {
	for _, file := range []string{ours, native} {
		a := from(t, deployed(t, file))
		in := a.Stacks.Keep("shop", edited(t, file, "#!/bin/bash", "#!/bin/bash -e"))
		o := a.Measure(func() stack.Result { return a.Stacks.RollBack("shop", in) })
		require.True(t, o.RolledBack(), "%s", o.Timeline())
		assert.Empty(t, o.Harms)
		assert.GreaterOrEqual(t, o.Terminations, 4)
		for _, h := range a.Compute.Hosts("") {
			if h.Lifecycle == "InService" {
				assert.Equal(t, "ACTIVE", h.Status)
			}
		}
		if o = update(a, input(t, file, nil)); assert.NoError(t, o.Err()) {
			assert.Zero(t, o.Launches)
		}
	}
}

func TestAParameterIsChangedOnlyByAnotherValue(t *testing.T) {
	inv := deployed(t, native)
	require.NotContains(t, saved(t, inv), `"payments"`)
	for team, versions := range map[string]int64{"payments": 1, "search": 2} {
		a := from(t, inv)
		require.NoError(t, update(a, input(t, native, map[string]string{"Team": team})).Err())
		assert.Equal(t, versions, take(t, a.Account).LaunchTemplates[0].LatestVersion)
	}
}

func TestANewConditionSeesAParameterThatIsHeldAsADigest(t *testing.T) {
	a := from(t, deployed(t, native))
	require.NoError(t, update(a, edited(t, native, "!Ref Stage, production", "!Ref Team, payments")).Err())
	assert.NotNil(t, a.Stacks.Stack("shop").Resource("Pool"))
}

const neighbour = `
Resources:
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: report, Image: report, Memory: 5000}]
  Report:
    Type: AWS::ECS::Service
    Properties: {ServiceName: report, Cluster: !ImportValue shop-Cluster, TaskDefinition: !Ref Task}
`

func TestANeighboursServiceCanRefuseAChange(t *testing.T) {
	smaller := input(t, ours, map[string]string{"InstanceType": "c6i.large"})
	require.NoError(t, update(from(t, deployed(t, ours)), smaller).Err())

	a := from(t, deployed(t, ours, func(a *rehearsal.Account) {
		parsed, err := template.Parse("reports.yml", []byte(neighbour))
		require.NoError(t, err)
		require.NoError(t, a.Stacks.Create("reports", stack.Input{Template: parsed}).Err())
	}))
	o := update(a, smaller)
	assert.Equal(t, stack.UpdateRollbackComplete, o.Status)
	assert.Contains(t, o.Reason, "report")
	assert.Empty(t, o.Harms)
	assert.Contains(t, a.Stacks.Delete("shop").Reason, "in use by reports")
}

func TestWhatASnapshotsStackMadeCanLeak(t *testing.T) {
	inv := deployed(t, ours)
	a := from(t, inv)
	o := a.Measure(func() stack.Result { return a.Stacks.Delete("shop") })
	require.NoError(t, o.Err())
	assert.Empty(t, o.Harms)

	// The cleanup cannot delete a protected group, and gives it up.
	inv = deployed(t, native)
	inv.Groups[0].DeletionProtection = "prevent-all-deletion"
	a = from(t, inv)
	empty, err := template.Parse("empty.yml", []byte("Resources: {Topic: {Type: AWS::SNS::Topic}}"))
	require.NoError(t, err)
	o = update(a, stack.Input{Template: empty})
	assert.Contains(t, fmt.Sprint(o.Harms), fmt.Sprintf("%s: %s", verdict.Leaked, inv.Groups[0].Name))
}

func TestAnExportThatAStackOutsideTheSnapshotImportsStays(t *testing.T) {
	inv := deployed(t, ours)
	inv.Exports[0].ImportedBy = []string{"elsewhere"}
	inv.Exports = append(inv.Exports, inventory.Export{Name: "vpc", Value: "vpc-12345678", StackID: "network"})
	a := from(t, inv)
	assert.Contains(t, a.Stacks.Delete("shop").Reason, "in use by elsewhere")
	assert.Equal(t, inv.Exports, take(t, a.Account).Exports)
}
