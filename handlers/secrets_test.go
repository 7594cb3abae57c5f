package handlers_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/stored"
)

const secret = "hunter2"

func (a *account) ledgerText() (text string) {
	for _, item := range a.Dynamo.Items(ledger.Table) {
		text += string(stored.ItemOf(item).Data)
	}
	return text
}

func TestATombstoneKeepsNoModelAndStillAnswersADelete(t *testing.T) {
	a := newAccount(t)
	m := group().with("Tags: [{Key: token, Value: %s}]", secret)
	a.create("app", m).succeeds()
	require.Contains(t, a.ledgerText(), secret)

	byName := model{kind: m.kind}.with("AutoScalingGroupName: red")
	deletion := a.remove("app", byName).succeeds()
	assert.NotContains(t, a.ledgerText(), secret)
	deletion.replay().succeeds()
	a.remove("app", byName).fails(fault.NotFound, "red does not exist")
}

func TestACreateThatMadeNothingKeepsNoModel(t *testing.T) {
	a := newAccount(t)
	m := group().with("Cluster: missing, Tags: [{Key: token, Value: %s}]", secret)
	a.create("app", m).fails(fault.InvalidRequest, "missing")
	assert.NotContains(t, a.ledgerText(), secret)
}

func TestARefusalNamesThePropertyAndNotItsValue(t *testing.T) {
	const action = "ScheduledActions: [{ScheduledActionName: a, ScalableTargetAction: {MinCapacity: 1}, %s}]"
	for path, m := range map[string]model{
		"MaxSize":                      group().with("MaxSize: %s", secret),
		"Tags":                         group().with("Tags: %s", secret),
		"Tags[0].Key":                  group().with(`Tags: [{Key: "aws:%s", Value: v}]`, secret),
		"OnDelete":                     association().with("OnDelete: %s", secret),
		"Cluster":                      association().with(`Cluster: "arn:aws:ecs:eu-west-1:123456789012:cluster/%s"`, secret),
		"ScheduledActions[0].Schedule": scaling().with(action, fmt.Sprintf(`Schedule: "at(%s)"`, secret)),
		"ScheduledActions[0].Timezone": scaling().with(action, `Schedule: "rate(1 day)", Timezone: `+secret),
	} {
		for _, custom := range []bool{false, true} {
			a := newAccount(t)
			var log bytes.Buffer
			runner := stack.New(a.Gateway, stack.Options{Custom: custom, Log: slog.New(slog.NewJSONHandler(&log, nil))})
			require.Error(t, runner.Create("app", m.stack(t)).Err())
			assert.Contains(t, log.String(), path+": ")
			assert.NotContains(t, log.String()+a.ledgerText(), secret, path)
		}
	}
}
