package compute

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/vtime"
)

const (
	transitionLaunching   = "autoscaling:EC2_INSTANCE_LAUNCHING"
	transitionTerminating = "autoscaling:EC2_INSTANCE_TERMINATING"
	resultContinue        = "CONTINUE"
	resultAbandon         = "ABANDON"
)

var hookName = regexp.MustCompile(`^[A-Za-z0-9_/-]{1,255}$`)

func (w *World) handleHooks() {
	const as, hook = serviceAutoScaling, "LifecycleHookName"
	cloud.Handle(w.gw, as, "PutLifecycleHook", w.putLifecycleHook, nameField, hook,
		"LifecycleTransition", "DefaultResult", "HeartbeatTimeout", "NotificationMetadata", "NotificationTargetARN", "RoleARN")
	cloud.Handle(w.gw, as, "DeleteLifecycleHook", w.deleteLifecycleHook, nameField, hook)
	cloud.Handle(w.gw, as, "DescribeLifecycleHooks", w.describeLifecycleHooks, nameField, "LifecycleHookNames")
	cloud.Handle(w.gw, as, "CompleteLifecycleAction", w.completeLifecycleAction, nameField, hook, "InstanceId", "LifecycleActionResult")
}

func hookKey(h astypes.LifecycleHook) string { return *h.LifecycleHookName }

func (s *groupState) hook(name string) *astypes.LifecycleHook {
	if i := slices.IndexFunc(s.hooks, func(h astypes.LifecycleHook) bool { return hookKey(h) == name }); i >= 0 {
		return &s.hooks[i]
	}
	return nil
}

// putHook limits the whole wait to 48 hours or 100 heartbeats (Auto Scaling API Reference, LifecycleHook).
func (g *group) putHook(h astypes.LifecycleHook) {
	h.AutoScalingGroupName, h.GlobalTimeout = &g.name, new(min(100**h.HeartbeatTimeout, 48*3600))
	g.edit(g.w).hooks = upsert(g.cur.hooks, h, hookKey)
}

// putCheckedHook keeps what an update leaves out, and gives a new hook the defaults (Auto Scaling API Reference, PutLifecycleHook).
func (g *group) putCheckedHook(c *cloud.Call, h astypes.LifecycleHook) error {
	if err := requireIf(c, h.RoleARN != nil, "iam:PassRole"); err != nil {
		return err
	}
	existing := g.cur.hook(str(h.LifecycleHookName))
	old := valueOr(existing, astypes.LifecycleHook{HeartbeatTimeout: new(int32(3600)), DefaultResult: new(resultAbandon)})
	h.LifecycleTransition, h.DefaultResult = cmp.Or(h.LifecycleTransition, old.LifecycleTransition), cmp.Or(h.DefaultResult, old.DefaultResult)
	h.HeartbeatTimeout, h.RoleARN = cmp.Or(h.HeartbeatTimeout, old.HeartbeatTimeout), cmp.Or(h.RoleARN, old.RoleARN)
	h.NotificationMetadata = cmp.Or(h.NotificationMetadata, old.NotificationMetadata)
	h.NotificationTargetARN = clearedBy("", cmp.Or(h.NotificationTargetARN, old.NotificationTargetARN))
	_, badTransition := choose("lifecycle transition", []string{str(h.LifecycleTransition)}, transitionLaunching+" "+transitionTerminating)
	switch err := cmp.Or(badTransition, checkResult(h.DefaultResult)); {
	case err != nil:
		return err
	case !hookName.MatchString(str(h.LifecycleHookName)):
		return validationError("The lifecycle hook name '%s' is not valid.", str(h.LifecycleHookName))
	case !within(*h.HeartbeatTimeout, 30, 7200):
		return validationError("The heartbeat timeout must be between 30 and 7200 seconds.")
	case existing == nil && len(g.cur.hooks) >= 50:
		return cloud.Errorf("LimitExceeded", "A group can have at most 50 lifecycle hooks.")
	}
	g.putHook(h)
	return nil
}

func checkResult(result *string) error {
	_, err := choose("lifecycle action result", []string{str(result)}, resultContinue+" "+resultAbandon)
	return err
}

// removeHook ends every wait on it: a launch is abandoned, a termination goes on (Auto Scaling API Reference, DeleteLifecycleHook).
func (g *group) removeHook(name string) {
	g.edit(g.w).hooks = filtered(g.cur.hooks, func(h astypes.LifecycleHook) bool { return hookKey(h) != name })
	for _, in := range g.members {
		if in.leaving() {
			in.completeHook(name, resultContinue)
		} else {
			in.completeHook(name, resultAbandon)
		}
	}
}

// runHooks holds the instance for all hooks of a transition, side by side (Auto Scaling User Guide, "Amazon EC2 Auto Scaling lifecycle hooks").
func (in *instance) runHooks(transition string) {
	hooks := filtered(in.group.cur.hooks, func(h astypes.LifecycleHook) bool {
		return *h.LifecycleTransition == transition && !slices.Contains(in.group.answered, hookKey(h))
	})
	if len(hooks) == 0 {
		in.proceed(resultContinue)
		return
	}
	in.edit(in.w).lifecycle += ":Wait"
	in.waits, in.waitingSince = map[string]*vtime.Timer{}, in.w.now()
	for _, h := range hooks {
		in.await(h)
	}
	in.checkManagedDrain()
}

func (in *instance) await(h astypes.LifecycleHook) {
	name := hookKey(h)
	in.waits[name] = in.w.after(time.Duration(*h.HeartbeatTimeout)*time.Second, func() {
		if name == managedHook && in.drainedByECS() && in.w.now().Sub(in.waitingSince) < time.Duration(*h.GlobalTimeout)*time.Second {
			in.await(h)
			return
		}
		in.completeHook(name, *h.DefaultResult)
	})
}

// completeHook ends one wait. All must end, unless one is abandoned, which skips the rest.
func (in *instance) completeHook(name, result string) {
	timer := in.waits[name]
	if timer == nil {
		return
	}
	timer.Stop()
	delete(in.waits, name)
	if result == resultAbandon || len(in.waits) == 0 {
		in.cancelWaits()
		in.proceed(result)
	}
}

func (in *instance) cancelWaits() {
	for _, timer := range in.waits {
		timer.Stop()
	}
	in.waits = nil
}

// dropHooks lets a waiting instance go on at once.
func (in *instance) dropHooks() {
	if len(in.waits) > 0 {
		in.cancelWaits()
		in.proceed(resultContinue)
	}
}

// retainsAbandoned follows the Auto Scaling API Reference, RetentionTriggers.
func (g *group) retainsAbandoned() bool {
	triggers := valueOr(g.cur.spec.InstanceLifecyclePolicy, astypes.InstanceLifecyclePolicy{}).RetentionTriggers
	return triggers != nil && triggers.TerminateHookAbandon == astypes.RetentionActionRetain && !g.deleting()
}

func (in *instance) proceed(result string) {
	switch {
	case in.leaving() && result == resultAbandon && in.group.retainsAbandoned():
		in.edit(in.w).lifecycle = astypes.LifecycleStateTerminatingRetained
		in.activity.finish(astypes.ScalingActivityStatusCodeCancelled, "The instance was retained because its termination hook was abandoned.")
		in.group.wake()
	case in.leaving():
		if in.cur.lifecycle == astypes.LifecycleStateTerminatingWait {
			in.edit(in.w).lifecycle = astypes.LifecycleStateTerminatingProceed
		}
		in.shutDown()
	case result == resultContinue:
		in.enterService()
	default:
		in.activity.finish(astypes.ScalingActivityStatusCodeCancelled,
			"Instance failed to complete user's Lifecycle Action: Lifecycle Action was abandoned")
		in.terminate(termination{"its launch hook was abandoned", actor{name: "a lifecycle hook"}})
	}
}

func (w *World) putLifecycleHook(c *cloud.Call, in *autoscaling.PutLifecycleHookInput) (*autoscaling.PutLifecycleHookOutput, error) {
	g, err := w.changeableGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	return &autoscaling.PutLifecycleHookOutput{}, g.putCheckedHook(c, astypes.LifecycleHook{
		LifecycleHookName: in.LifecycleHookName, LifecycleTransition: in.LifecycleTransition, DefaultResult: in.DefaultResult,
		HeartbeatTimeout: in.HeartbeatTimeout, NotificationMetadata: in.NotificationMetadata,
		NotificationTargetARN: in.NotificationTargetARN, RoleARN: in.RoleARN,
	})
}

func (w *World) deleteLifecycleHook(_ *cloud.Call, in *autoscaling.DeleteLifecycleHookInput) (*autoscaling.DeleteLifecycleHookOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	name := str(in.LifecycleHookName)
	if g.cur.hook(name) == nil {
		return nil, validationError("No Lifecycle Hook found with name '%s' for group '%s'", name, g.name) // autoscaling/delete_lifecycle_hook_nonexistent_name
	}
	g.removeHook(name)
	return &autoscaling.DeleteLifecycleHookOutput{}, nil
}

func (w *World) describeLifecycleHooks(c *cloud.Call, in *autoscaling.DescribeLifecycleHooksInput) (*autoscaling.DescribeLifecycleHooksOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	hooks := filtered(g.at(w.moment(c, w.lat.StaleSettings)).hooks,
		func(h astypes.LifecycleHook) bool { return selects(in.LifecycleHookNames, hookKey(h)) })
	return &autoscaling.DescribeLifecycleHooksOutput{LifecycleHooks: shuffled(w, c, hooks)}, nil
}

func (w *World) completeLifecycleAction(c *cloud.Call, in *autoscaling.CompleteLifecycleActionInput) (*autoscaling.CompleteLifecycleActionOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err := cmp.Or(err, checkResult(in.LifecycleActionResult)); err != nil {
		return nil, err
	}
	member, name := w.instances.byName[str(in.InstanceId)], str(in.LifecycleHookName)
	if g.cur.hook(name) == nil { // autoscaling/complete_lifecycle_action_unknown_hook_rejected
		return nil, validationError("No active Lifecycle Action found with instance ID %s and HookName %s", str(in.InstanceId), name)
	}
	if member == nil || member.group != g || member.waits[name] == nil {
		return nil, validationError("No active Lifecycle Action found with instance ID %s", str(in.InstanceId))
	}
	// Whoever cuts a managed drain short answers for the tasks that it had not moved yet.
	if member.leaving() && (name == managedHook || *in.LifecycleActionResult == resultAbandon) {
		member.ending.by = caller(c)
	}
	member.completeHook(name, *in.LifecycleActionResult)
	return &autoscaling.CompleteLifecycleActionOutput{}, nil
}
