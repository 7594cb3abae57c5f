package scenario

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// abandonedScenarios are about operations that nobody drives any more, which the steward undoes.
func abandonedScenarios() []Scenario {
	return []Scenario{
		{Name: "abandoned-roll-is-undone", Traits: Steward | RegistryOnly, Body: abandonedRollIsUndone},
		{Name: "abandoned-roll-gets-its-warm-pool-back", Traits: Steward | RegistryOnly, Body: abandonedRollGetsWarmPoolBack},
		{Name: "abandoned-provider-delete-is-undone", Traits: Steward | RegistryOnly, Body: providerDeleteIsUndone(denyHandlers)},
		{Name: "provider-delete-that-cannot-undo-is-undone", Traits: Steward | RegistryOnly, Body: providerDeleteIsUndone(denyAllButTheLedger)},
	}
}

func denyHandlers(c *cloud.Call) cloud.Fault {
	if !c.Principal.Product || c.Principal.Name == "steward" {
		return cloud.Fault{}
	}
	return cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDeniedException", "the role has lost its policy")}
}

// denyAllButTheLedger lets an operation record that it has failed.
func denyAllButTheLedger(c *cloud.Call) cloud.Fault {
	if c.Service == "dynamodb" {
		return cloud.Fault{}
	}
	return denyHandlers(c)
}

// abandon cancels an update, and makes its rollback fail before it has undone anything.
func (w *World) abandon(name string, op *stack.Operation) {
	defer w.Gateway.Intercept(denyHandlers)()
	require.NoError(w.t, w.Runner.Cancel(name))
	require.Equal(w.t, stack.UpdateRollbackFailed, w.Wait(op).Status)
}

// The update is cancelled and its rollback fails before it can take over, so nobody drives the roll any more.
func abandonedRollIsUndone(t T, w *World) {
	template := join(cluster(), capacity("Blue", 2), serviceOn("Web", 4, nameOf("Blue"))).Set("Blue", "MaxSize: 2, Drain: {TimeoutMinutes: 20}")
	w.Create("shop", template)
	w.protectTask("web", 2*time.Hour)
	// The undo has to look in a warm pool too, even an empty one.
	byHand[autoscaling.PutWarmPoolOutput](w, &autoscaling.PutWarmPoolInput{AutoScalingGroupName: new("blue"), MaxGroupPreparedCapacity: new(int32(0))})
	sizes := w.sizes("blue")

	w.Begin()
	op := w.StartUpdate("shop", template.withImage("ami-2"))
	w.During(op, "the old hosts drain", func() bool { return w.statuses("blue")[draining] == 2 })
	w.abandon("shop", op)

	writes := w.Writes()
	w.Pass(15 * time.Minute)
	assert.Equal(t, writes, w.Writes(), "the steward waits for the deadline")
	assert.NotEqual(t, sizes, w.sizes("blue"))
	w.Until("the roll is undone", time.Hour, func() bool { return w.sizes("blue") == sizes && len(w.Compute.Hosts("blue")) == 2 })
	assert.Equal(t, map[string]int{active: 2}, w.statuses("blue"))
	assert.Equal(t, map[string]int{"ami-1": 2}, w.images("blue"))
	w.Pass(3 * time.Minute)
	w.checkHarm()

	assert.Equal(t, stack.UpdateRollbackComplete, w.Runner.ContinueRollback("shop").Status)
}

func abandonedRollGetsWarmPoolBack(t T, w *World) {
	template := join(cluster(), group("Blue", 1), ec2Service("Web", 1)).Attribute("Web", "DependsOn: Blue").Set("Blue", "Drain: {TimeoutMinutes: 10}")
	w.Create("shop", template)
	w.protectTask("web", time.Hour)
	w.addWarmPool("blue")
	poolSize := func() int32 { return *w.describeGroup("blue").WarmPoolConfiguration.MinSize }

	w.Begin()
	op := w.StartUpdate("shop", template.withImage("ami-2"))
	w.During(op, "the old host drains", func() bool { return w.statuses("blue")[draining] == 1 })
	w.abandon("shop", op)

	require.Zero(t, poolSize())
	w.Until("the warm pool has its size again", time.Hour, func() bool { return poolSize() == 1 })
	w.Pass(3 * time.Minute)
	assert.Equal(t, stack.UpdateRollbackComplete, w.Runner.ContinueRollback("shop").Status)
}

// The delete has unprotected the idle host and drains the busy one when the handlers lose their permissions.
func providerDeleteIsUndone(deny cloud.Hook) func(T, *World) {
	return func(t T, w *World) {
		w.Create("platform", join(cluster(), taskDefinition("Batch")))
		w.Compute.StickProtection("hosts")
		team := join(protectedNativeGroup("Hosts", 2), provider("Blue", "blue", "Hosts")).Set("Blue", "Drain: {TimeoutMinutes: 10}")
		w.Create("team", team.With(association("Member", "!Ref Blue")))
		w.Update("team", team)
		w.Settle()
		_, stopTask := w.runTask("hosts")

		w.Begin()
		op := w.Runner.StartDelete("team")
		w.During(op, "the busy host drains", func() bool { return w.hosts("hosts")[0].Status == draining })
		w.Pass(time.Minute)
		allowAgain := w.Gateway.Intercept(deny)
		require.Equal(t, stack.DeleteFailed, w.Wait(op).Status)
		allowAgain()

		w.Until("the hosts are ACTIVE again", 30*time.Minute, func() bool { return w.statuses("hosts")[active] == 2 })
		assert.True(t, w.hosts("hosts")[0].Protected)
		stopTask()
		w.Delete("team")
		w.Delete("platform")
	}
}
