package serviceautoscaling

import (
	"slices"

	"cfn-ecs-capacity/internal/engine/resource"
)

// The parts of a model, as the memo names them. The last three are followed by a name.
const (
	minPart, maxPart, suspensionPart  = "min", "max", "suspension"
	policyPart, alarmPart, actionPart = "policy ", "alarm ", "action "
)

// noteChanges remembers what this update changes. Should it fail and not be rolled back, the next one is told only of
// the model before it.
func (h *handler) noteChanges() {
	if !h.Record().Partial {
		h.Memo.Unsettled = nil
	}
	note := func(part string, now, was any) {
		if !equal(now, was) && !h.unsettled(part) {
			h.Memo.Unsettled = append(h.Memo.Unsettled, part)
		}
	}
	note(minPart, h.Model.MinCapacity, h.Previous.MinCapacity)
	note(maxPart, h.Model.MaxCapacity, h.Previous.MaxCapacity)
	note(suspensionPart, h.Model.SuspendedState, h.Previous.SuspendedState)
	for _, now := range h.Model.Policies {
		if was := h.Previous.policy(now.PolicyName); was != nil {
			note(policyPart+now.PolicyName, now.withoutAlarm(), was.withoutAlarm())
			note(alarmPart+now.PolicyName, now.Alarm.untagged(), was.Alarm.untagged())
		}
	}
	for _, now := range h.Model.ScheduledActions {
		if was := h.Previous.action(now.ScheduledActionName); was != nil {
			note(actionPart+now.ScheduledActionName, now, was)
		}
	}
}

func (h *handler) unsettled(part string) bool { return slices.Contains(h.Memo.Unsettled, part) }

// before is the model that the target is taken to have come from, without the parts that a failed update may have
// written. An adopted target came from none.
func (h *handler) before() *Model {
	before := &Model{}
	if h.Action == resource.Create {
		return before
	}
	if !h.unsettled(minPart) {
		before.MinCapacity = h.Previous.MinCapacity
	}
	if !h.unsettled(maxPart) {
		before.MaxCapacity = h.Previous.MaxCapacity
	}
	if before.SuspendedState = h.Previous.SuspendedState; h.unsettled(suspensionPart) {
		before.SuspendedState = notSuspended() // Any value makes the suspension the template's to lift.
	}
	for _, was := range h.Previous.Policies {
		if h.unsettled(policyPart + was.PolicyName) {
			was = Policy{PolicyName: was.PolicyName, Alarm: was.Alarm}
		}
		if h.unsettled(alarmPart + was.PolicyName) {
			was.Alarm = nil
		}
		before.Policies = append(before.Policies, was)
	}
	for _, was := range h.Previous.ScheduledActions {
		if !h.unsettled(actionPart + was.ScheduledActionName) {
			before.ScheduledActions = append(before.ScheduledActions, was)
		}
	}
	return before
}
