package serviceautoscaling

import (
	"context"
	"maps"
	"slices"
)

// change is one possible write. Lists of changes include those that are not needed, so that a position in a list
// means the same in every invocation. Each is safe to repeat.
type change struct {
	what   string
	needed bool
	do     func(context.Context) error
}

func bind[T any](do func(context.Context, T) error, argument T) func(context.Context) error {
	return func(ctx context.Context) error { return do(ctx, argument) }
}

// puts returns the writes that bring the target to the model, coming from the model before. With none before, only
// what is absent is put.
func (t target) puts(live *observed, before *Model) []change {
	changes := []change{{"the scalable target", !live.registered, func(ctx context.Context) (err error) {
		live.arn, err = t.register(ctx, t.model.MinCapacity, t.model.MaxCapacity, t.model.SuspendedState)
		return err
	}}}
	for _, want := range t.model.Policies {
		changes = append(changes, t.policyPuts(want, live.policy(want.PolicyName), before)...)
	}
	for _, want := range t.model.ScheduledActions {
		name := want.ScheduledActionName
		got := live.action(name)
		needed := got == nil || before != nil && outdated(want, before.action(name), got)
		changes = append(changes, change{"scheduled action " + name, needed, bind(t.putAction, want)})
	}
	return changes
}

func (t target) policyPuts(want Policy, got *Policy, before *Model) []change {
	// A policy that is made again has a new ARN, which its alarm must follow.
	policyNeeded, alarmNeeded := got == nil, got == nil || got.Alarm == nil
	if got != nil && before != nil {
		var was Policy
		if earlier := before.policy(want.PolicyName); earlier != nil {
			was = *earlier
		}
		policyNeeded = outdated(want.withoutAlarm(), was.withoutAlarm(), got.withoutAlarm())
		alarmNeeded = alarmNeeded || outdated(want.Alarm.untagged(), was.Alarm.untagged(), got.Alarm)
	}
	return []change{
		{"policy " + want.PolicyName, policyNeeded, bind(t.putPolicy, want)},
		{"the alarm of policy " + want.PolicyName, want.Alarm != nil && alarmNeeded, bind(t.putAlarm, want)},
	}
}

// removals returns the deletes that must come before the puts.
func (t target) removals(live *observed, before *Model) []change {
	var changes []change
	for _, name := range slices.Sorted(maps.Keys(t.memo.Policies)) {
		want, got := t.model.policy(name), live.policy(name)
		// AWS refuses a second policy on one metric, so a policy makes way before another takes its metric.
		inTheWay := want != nil && got != nil && (got.PolicyType != want.PolicyType || slices.ContainsFunc(t.model.Policies, got.clashes))
		changes = append(changes,
			change{"the alarm of policy " + name, live.hasAlarm(name) && (want == nil || want.Alarm == nil), bind(t.deleteAlarm, name)},
			change{"policy " + name, want == nil || inTheWay, bind(t.deletePolicy, name)},
		)
	}
	for _, name := range t.memo.Actions {
		want := t.model.action(name)
		needed := want == nil || !equal(want, before.action(name)) && dropsBound(want, live.action(name))
		changes = append(changes, change{"scheduled action " + name, needed, bind(t.deleteAction, name)})
	}
	return changes
}

// dropsBound reports whether the action no longer sets a bound that it did. A put may keep what it does not name.
func dropsBound(want, got *ScheduledAction) bool {
	if got == nil {
		return false
	}
	to, from := want.ScalableTargetAction, got.ScalableTargetAction
	return to.MinCapacity == nil && from.MinCapacity != nil || to.MaxCapacity == nil && from.MaxCapacity != nil
}

// teardown returns the deletes of everything that is ours, whether or not a read shows it yet. Deregistering takes
// every policy and action with it, so a target that carries someone else's stays.
func (t target) teardown(live *observed) []change {
	var changes []change
	for _, name := range slices.Sorted(maps.Keys(t.memo.Policies)) {
		declared := t.model.policy(name)
		ours := live.hasAlarm(name) || declared != nil && declared.Alarm != nil && !live.otherAlarms[name]
		changes = append(changes,
			change{"the alarm of policy " + name, ours, bind(t.deleteAlarm, name)},
			change{"policy " + name, true, bind(t.deletePolicy, name)},
		)
	}
	for _, name := range t.memo.Actions {
		changes = append(changes, change{"scheduled action " + name, true, bind(t.deleteAction, name)})
	}
	shared := slices.ContainsFunc(live.Policies, t.foreignPolicy) || slices.ContainsFunc(live.ScheduledActions, t.foreignAction)
	return append(changes, change{"the declared bounds", t.mayHoldAtZero(live), t.startFromZero}, change{"the scalable target", !shared, t.deregister})
}

func (t target) foreignPolicy(p Policy) bool { return !t.memo.hasPolicy(p.PolicyName) }

func (t target) foreignAction(a ScheduledAction) bool {
	return !t.memo.hasAction(a.ScheduledActionName)
}

// learnARNs notes the ARNs of our policies that a read shows.
func (t target) learnARNs(live *observed) {
	for name := range t.memo.Policies {
		if arn, ok := live.arns[name]; ok {
			t.memo.Policies[name] = arn
		}
	}
}

func needed(changes []change) []change {
	return slices.DeleteFunc(changes, func(c change) bool { return !c.needed })
}
