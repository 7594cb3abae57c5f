package handlers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dbtypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestACancelledCustomUpdateThatStartsLateDoesNotOverrideItsRollback(t *testing.T) {
	a := newAccount(t)
	require.NoError(t, a.runner.Create("app", group().stack(t)).Err())
	a.pass(time.Minute)
	a.spoil("PutItem", 1, cloud.Fault{Kind: cloud.PauseAfter, Delay: 40 * time.Second})
	update := a.runner.StartUpdate("app", group().with("MaxSize: 8").stack(t))
	a.pass(5 * time.Second)

	require.NoError(t, a.runner.Cancel("app"))
	require.Equal(t, stack.UpdateRollbackComplete, update.Wait().Status)
	a.pass(10 * time.Minute)
	assert.Equal(t, 4, a.sizes("red").Max)
}

func storesAnswer(c *cloud.Call) bool {
	in, ok := c.Input.(*dynamodb.PutItemInput)
	return ok && strings.Contains(in.Item["data"].(*dbtypes.AttributeValueMemberS).Value, `"answer"`)
}

func TestACustomCreateThatNeverAnswersIsClearedUp(t *testing.T) {
	for name, last := range map[string]func(*cloud.Call) bool{
		"dying in its first write": func(c *cloud.Call) bool { return c.Operation == "CreateAutoScalingGroup" },
		"dying before it uploads":  storesAnswer,
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			before := a.Snapshot()
			// After that call the function dies whenever Lambda runs it again, until Lambda gives up.
			var died time.Time
			a.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
				if died.IsZero() && last(c) {
					died = c.At
				}
				if c.At.Sub(died) < 30*time.Minute {
					return cloud.Fault{Kind: cloud.KillAfter}
				}
				return cloud.Fault{}
			})
			result := a.runner.Create("app", group().stack(t))
			require.Equal(t, stack.RollbackComplete, result.Status)
			require.Contains(t, result.Reason, "ServiceTimeout")
			assert.Empty(t, before.Diff(a.Snapshot()))
		})
	}
}

func TestACustomRollRidesOutThrottlingOfTheLedger(t *testing.T) {
	a := newAccount(t)
	m := group().with("MinSize: 2")
	require.NoError(t, a.runner.Create("app", m.stack(t)).Err())
	a.runWeb(3)
	update := a.runner.StartUpdate("app", m.with(nextImage).stack(t))
	require.True(t, a.Loop.Wait(a.anyDraining, time.Hour))
	end := a.Loop.Now().Add(90 * time.Second)
	a.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if c.Service == "dynamodb" && c.At.Before(end) {
			return cloud.Fault{Kind: cloud.Throttle}
		}
		return cloud.Fault{}
	})

	require.NoError(t, update.Wait().Err())
	a.pass(5 * time.Minute)
	assert.Equal(t, []string{"ami-2", "ami-2"}, a.images("red"))
	assert.False(t, a.anyDraining())
}
