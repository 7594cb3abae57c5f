package compute

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleMembers() {
	const as, decrement = serviceAutoScaling, "ShouldDecrementDesiredCapacity"
	cloud.Handle(w.gw, as, "SetInstanceProtection", w.setInstanceProtection, nameField, "InstanceIds", "ProtectedFromScaleIn")
	cloud.Handle(w.gw, as, "TerminateInstanceInAutoScalingGroup", w.terminateMembers, nameField, "InstanceId", "InstanceIds", decrement)
	cloud.Handle(w.gw, as, "EnterStandby", w.enterStandby, nameField, "InstanceIds", decrement)
}

// membersIn finds instances, each in one of some states if any are given. On failure it also returns those before the one at fault.
// The messages are from guardian/riff-raff#510 and infrahouse/infrahouse-toolkit#223.
func (g *group) membersIn(ids []string, expected string, states ...astypes.LifecycleState) ([]*instance, error) {
	var found []*instance
	for _, id := range ids {
		switch in := g.w.instances.byName[id]; {
		case in == nil || in.group != g || in.cur.warm || !in.memberAt(g.w.present()):
			return found, validationError("The instance %s is not part of Auto Scaling group %s.", id, g.name)
		case !selects(states, in.cur.lifecycle):
			return found, validationError("The instance %s is not in %s.", id, expected)
		case !slices.Contains(found, in):
			found = append(found, in)
		}
	}
	return found, nil
}

// setInstanceProtection takes 50 instances. That one bad instance leaves the whole batch unchanged is assumed.
func (w *World) setInstanceProtection(c *cloud.Call, in *autoscaling.SetInstanceProtectionInput) (*autoscaling.SetInstanceProtectionOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err := cmp.Or(err, checkBatch(c, "InstanceIds", len(in.InstanceIds), 50)); err != nil {
		return nil, err
	}
	members, err := g.membersIn(in.InstanceIds, "InService or EnteringStandby or Standby",
		astypes.LifecycleStateInService, astypes.LifecycleStateEnteringStandby, astypes.LifecycleStateStandby)
	if err == nil || w.gw.Quirk(QuirkPartialProtection) {
		for _, member := range members {
			member.setProtection(valueOr(in.ProtectedFromScaleIn, false), caller(c))
		}
	}
	return &autoscaling.SetInstanceProtectionOutput{}, err
}

// terminateMembers ignores protection (Auto Scaling User Guide, "Use instance scale-in protection"). It is assumed
// to work while Terminate is suspended, and not to decrement for an instance that already does not count.
func (w *World) terminateMembers(c *cloud.Call, in *autoscaling.TerminateInstanceInAutoScalingGroupInput) (*autoscaling.TerminateInstanceInAutoScalingGroupOutput, error) {
	members, err := w.membersToTerminate(c, in)
	if err != nil {
		return nil, err
	}
	g := members[0].group
	if g.cur.suspends(processTerminate) && w.gw.Quirk(QuirkSuspensionBlocksTerminate) {
		return nil, validationError("The Terminate process is suspended for Auto Scaling group %s.", g.name)
	}
	if valueOr(in.ShouldDecrementDesiredCapacity, false) {
		again := w.gw.Quirk(QuirkTerminateTwiceDecrements)
		counted := filtered(members, func(member *instance) bool { return member.counts() || again && member.leaving() })
		if err := g.decrement(len(counted), "Terminating instance", caller(c)); err != nil {
			return nil, err
		}
	}
	activities := mapped(members, func(member *instance) astypes.Activity {
		member.terminate(termination{"a user asked for its termination", caller(c)})
		return member.activity.describe(w.present())
	})
	if in.InstanceId != nil {
		return &autoscaling.TerminateInstanceInAutoScalingGroupOutput{Activity: &activities[0]}, nil
	}
	return &autoscaling.TerminateInstanceInAutoScalingGroupOutput{Activities: activities}, nil
}

func (w *World) membersToTerminate(c *cloud.Call, in *autoscaling.TerminateInstanceInAutoScalingGroupInput) ([]*instance, error) {
	if (in.InstanceId == nil) == (len(in.InstanceIds) == 0) {
		return nil, validationError("Specify either InstanceId or InstanceIds.")
	}
	if in.InstanceId == nil {
		g, err := w.findGroup(in.AutoScalingGroupName)
		if err := cmp.Or(err, checkAtMost(c, "InstanceIds", len(in.InstanceIds), 100)); err != nil {
			return nil, err
		}
		return g.membersIn(in.InstanceIds, "")
	}
	member := w.instances.byName[*in.InstanceId]
	if member == nil || member.cur.warm || !member.memberAt(w.present()) || valueOr(in.AutoScalingGroupName, member.group.name) != member.group.name {
		return nil, validationError("Instance Id not found - No managed instance found for instance ID: %s", *in.InstanceId)
	}
	return []*instance{member}, nil
}

// decrement refuses to take the desired capacity below the minimum.
func (g *group) decrement(n int, action string, by actor) error {
	if g.cur.desired()-n < g.cur.minSize() {
		return validationError("Currently, desiredSize equals minSize (%d). %s without replacement will violate group's min size "+
			"constraint. Either set shouldDecrementDesiredCapacity flag to false or lower group's min size.", g.cur.minSize(), action)
	}
	g.setDesired(g.cur.desired()-n, by)
	return nil
}

// enterStandby leaves an instance running, and so in its ECS cluster.
func (w *World) enterStandby(c *cloud.Call, in *autoscaling.EnterStandbyInput) (*autoscaling.EnterStandbyOutput, error) {
	g, err := w.changeableGroup(in.AutoScalingGroupName)
	if err := cmp.Or(err, checkBatch(c, "InstanceIds", len(in.InstanceIds), 20)); err != nil {
		return nil, err
	}
	members, err := g.membersIn(in.InstanceIds, "InService", astypes.LifecycleStateInService)
	if err == nil && valueOr(in.ShouldDecrementDesiredCapacity, false) {
		err = g.decrement(len(members), "Moving instance to Standby", caller(c))
	}
	if err != nil {
		return nil, err
	}
	return &autoscaling.EnterStandbyOutput{Activities: mapped(members, (*instance).standBy)}, nil
}

func (in *instance) standBy() astypes.Activity {
	w, g := in.w, in.group
	in.edit(w).lifecycle = astypes.LifecycleStateEnteringStandby
	in.activity = g.startActivity("Moving EC2 instance to Standby: "+in.id, "a user asked for it")
	g.wake()
	w.after(w.lat.GroupReaction, func() {
		if in.cur.lifecycle == astypes.LifecycleStateEnteringStandby {
			in.edit(w).lifecycle = astypes.LifecycleStateStandby
			in.activity.finish(astypes.ScalingActivityStatusCodeSuccessful, "")
			g.wake()
		}
	})
	return in.activity.describe(w.present())
}
