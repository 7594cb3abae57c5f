package scenario

import (
	"fmt"
	"strings"
	"time"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/stretchr/testify/assert"

	simscaling "cfn-ecs-capacity/internal/sim/scaling"
	"cfn-ecs-capacity/internal/sim/stack"
)

// scalingBoundScenarios are about when a service's declared bounds come back, and about the tags of its scaling.
func scalingBoundScenarios() []Scenario {
	return []Scenario{
		{Name: "service-held-at-zero-wakes-when-the-action-is-removed", Body: serviceWakes(func(t Template) Template {
			return t.Set("Scaling", "ScheduledActions: []")
		})},
		{Name: "service-held-at-zero-wakes-when-its-scaling-is-deleted", Body: serviceWakes(func(t Template) Template { return t.Without("Scaling") })},
		{Name: "rollback-brings-a-scheduled-minimum-back", Body: rollbackOfRemovedAction("MinCapacity: 3", 3)},
		{Name: "drift-aware-change-set-puts-scaling-bounds-back", Traits: RegistryOnly, Body: changeSetPutsBoundsBack},
		{Name: "scaling-tags-and-alarm-actions-follow-the-template", Body: scalingTagsFollowTemplate},
	}
}

func (w *World) scalingBounds(service string) [2]int32 {
	out := byHand[aas.DescribeScalableTargetsOutput](w, &aas.DescribeScalableTargetsInput{
		ServiceNamespace: aastypes.ServiceNamespaceEcs, ResourceIds: []string{*targetOf(service)},
	})
	return [2]int32{*out.ScalableTargets[0].MinCapacity, *out.ScalableTargets[0].MaxCapacity}
}

func (w *World) boundServiceByHand(service string, least, most int32) {
	byHand[aas.RegisterScalableTargetOutput](w, &aas.RegisterScalableTargetInput{
		ServiceNamespace: aastypes.ServiceNamespaceEcs, ResourceId: targetOf(service), ScalableDimension: aastypes.ScalableDimensionECSServiceDesiredCount,
		MinCapacity: &least, MaxCapacity: &most,
	})
	w.Settle()
}

func serviceWakes(change func(Template) Template) func(T, *World) {
	return func(t T, w *World) {
		asleep := scaledShop().Set("Scaling", `MinCapacity: 2, Policies: [], ScheduledActions: [
  {ScheduledActionName: night, Schedule: "cron(30 12 * * ? *)", ScalableTargetAction: {MinCapacity: 0, MaxCapacity: 0}}]`)
		w.Create("shop", asleep)
		w.Until("the service is at zero", time.Hour, func() bool { return w.service("web").Desired == 0 })

		w.Begin()
		w.Update("shop", change(asleep))
		w.untilSteady("web")
		assert.Equal(t, 2, w.service("web").Desired)
	}
}

func rollbackOfRemovedAction(sets string, want int) func(T, *World) {
	return func(t T, w *World) {
		scheduled := scaledShop().Set("Scaling", `Policies: [], ScheduledActions: [
  {ScheduledActionName: start, Schedule: "cron(30 12 * * ? *)", ScalableTargetAction: {%s}},
  {ScheduledActionName: end, Schedule: "cron(0 22 * * ? *)", ScalableTargetAction: {MinCapacity: 1, MaxCapacity: 4}}]`, sets)
		w.Create("shop", scheduled)
		w.Until("the action has run", time.Hour, func() bool { return w.service("web").Desired != 2 })

		w.Begin()
		w.Runner.FailNext("shop", "Later", 0)
		w.Fails(w.TryUpdate("shop", scheduled.Set("Scaling", "ScheduledActions: []").With(later("Scaling"))), stack.UpdateRollbackComplete)
		assert.Equal(t, want, w.service("web").Desired)
		if !w.Gateway.Quirk(simscaling.QuirkScheduleKeepsBounds) {
			assert.EqualValues(t, want, w.scalingBounds("web")[0])
		}
	}
}

func changeSetPutsBoundsBack(t T, w *World) {
	revert := func(template Template) { w.Completes(w.Wait(w.Runner.StartRevertDrift("shop", w.input(template)))) }
	declared := scaledShop().Set("Scaling", "Policies: []")
	w.Create("shop", declared)
	w.boundServiceByHand("web", 2, 9)

	w.Begin()
	revert(declared)
	assert.Equal(t, [2]int32{1, 4}, w.scalingBounds("web"), "with nothing else to change")

	w.boundServiceByHand("web", 2, 9)
	w.Update("shop", declared.Set("Scaling", "RestoreAfterRecreate: false"))
	assert.Equal(t, [2]int32{2, 9}, w.scalingBounds("web"), "any other update leaves them")

	revert(declared)
	assert.Equal(t, [2]int32{1, 4}, w.scalingBounds("web"), "with another change")
}

// taggedQueuePolicy gives the alarm a tag, and a topic for each state.
func taggedQueuePolicy(key, topic string) string {
	more := fmt.Sprintf(`Alarm: {Tags: [{Key: %s, Value: shop}], AlarmActions: [%[2]s], OKActions: [%[2]s], InsufficientDataActions: [%[2]s], `,
		key, `"arn:aws:sns:us-east-1:123456789012:`+topic+`"`)
	return strings.Replace(queuePolicy, "Alarm: {", more, 1)
}

func taggedScaling(t Template, key, topic string) Template {
	return t.Set("Scaling", "Tags: [{Key: %s, Value: shop}], Policies: [%s]", key, taggedQueuePolicy(key, topic))
}

func scalingTagsFollowTemplate(t T, w *World) {
	held := func() (target, alarm string) {
		state := w.Scaling.Snapshot()
		return state["scalable-target/service/shop/web"], state["alarm/ecs-capacity/shop/web/queue"]
	}
	w.Create("shop", taggedScaling(scaledShop(), "team", "pager"))

	w.Begin()
	w.Update("shop", taggedScaling(scaledShop(), "owner", "chat"))
	target, alarm := held()
	assert.Contains(t, target, `"Tags":{"owner":"shop"}`)
	assert.Contains(t, alarm, `{"owner":"shop"}`)
	assert.Equal(t, 3, strings.Count(alarm, ":chat"))
	assert.Empty(t, w.Drift("shop"))
	w.queueAlarmAddsATask("web")

	w.Update("shop", scaledShop().Set("Scaling", "Policies: [%s]", queuePolicy))
	target, alarm = held()
	assert.NotRegexp(t, "owner|:sns:", target+alarm)
	w.queueAlarmAddsATask("web")
}
