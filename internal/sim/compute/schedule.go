package compute

import (
	"cmp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/robfig/cron/v3"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/limit"
	"cfn-ecs-capacity/internal/sim/vtime"
)

type scheduledAction struct {
	// spec has the next run as its StartTime.
	spec  astypes.ScheduledUpdateGroupAction
	group *group
	// recurrence is nil for an action that runs once.
	recurrence cron.Schedule
	timer      *vtime.Timer
}

func (w *World) handleSchedules() {
	const as, action = serviceAutoScaling, "ScheduledActionName"
	cloud.Handle(w.gw, as, "PutScheduledUpdateGroupAction", w.putSchedule, nameField, action,
		"MinSize", "MaxSize", "DesiredCapacity", "Recurrence", "TimeZone", "StartTime", "EndTime")
	cloud.Handle(w.gw, as, "DeleteScheduledAction", w.deleteSchedule, nameField, action)
	cloud.Handle(w.gw, as, "DescribeScheduledActions", w.describeSchedules, nameField, "ScheduledActionNames", "MaxRecords", "NextToken")
}

// putSchedule follows the Auto Scaling User Guide, "Scheduled scaling for Amazon EC2 Auto Scaling".
func (w *World) putSchedule(_ *cloud.Call, in *autoscaling.PutScheduledUpdateGroupActionInput) (*autoscaling.PutScheduledUpdateGroupActionOutput, error) {
	g, err := w.changeableGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	name := str(in.ScheduledActionName)
	a := &scheduledAction{group: g, spec: astypes.ScheduledUpdateGroupAction{
		AutoScalingGroupName: &g.name, ScheduledActionName: &name, Recurrence: in.Recurrence, TimeZone: in.TimeZone, EndTime: in.EndTime,
		MinSize: in.MinSize, MaxSize: in.MaxSize, DesiredCapacity: in.DesiredCapacity,
		ScheduledActionARN: new(w.gw.ARN(serviceAutoScaling,
			"scheduledUpdateGroupAction:"+w.uuid("schedule")+":autoScalingGroupName/"+g.name+":scheduledActionName/"+name)),
	}}
	first := valueOr(in.StartTime, time.Time{})
	if in.Recurrence != nil {
		if a.recurrence, err = cron.ParseStandard("CRON_TZ=" + cmp.Or(str(in.TimeZone), "UTC") + " " + *in.Recurrence); err != nil {
			return nil, validationError("Given recurrence string: %s is invalid", *in.Recurrence)
		}
		first = valueOr(in.StartTime, a.recurrence.Next(w.now()))
	}
	if cmp.Or(in.MinSize, in.MaxSize, in.DesiredCapacity) == nil {
		return nil, validationError("At least one of MinSize, MaxSize and DesiredCapacity must be specified.")
	}
	if !first.After(w.now()) {
		return nil, validationError("Given start time is in the past")
	}
	if err := exceeded(limit.GroupHosts.Check(int(max(valueOr(in.MinSize, 0), valueOr(in.DesiredCapacity, 0))))); err != nil {
		return nil, err
	}
	g.removeSchedule(name)
	g.schedules = append(g.schedules, a)
	a.arm(first)
	return &autoscaling.PutScheduledUpdateGroupActionOutput{}, nil
}

func (a *scheduledAction) arm(at time.Time) {
	g, w := a.group, a.group.w
	if !at.After(w.now()) || at.After(valueOr(a.spec.EndTime, at)) {
		g.removeSchedule(*a.spec.ScheduledActionName)
		return
	}
	a.spec.StartTime = &at
	a.timer = w.after(at.Sub(w.now()), func() {
		a.run()
		var next time.Time
		if a.recurrence != nil {
			next = a.recurrence.Next(at)
		}
		a.arm(next)
	})
}

// run skips an action that falls in a suspension, for good (Auto Scaling User Guide, "How suspended processes affect other processes").
func (a *scheduledAction) run() {
	g := a.group
	if g.cur.suspends(processSchedule) {
		return
	}
	spec := g.cur.spec
	if err := cmp.Or(resize(&spec, a.spec.MinSize, a.spec.MaxSize, a.spec.DesiredCapacity), g.checkLimits(&spec)); err != nil {
		g.startActivity("Executing scheduled action "+*a.spec.ScheduledActionName, "a scheduled action was due").
			finish(astypes.ScalingActivityStatusCodeFailed, messageOf(err))
		return
	}
	g.setSpec(spec, actor{name: Schedule})
}

func (g *group) removeSchedule(name string) (found bool) {
	g.schedules = slices.DeleteFunc(g.schedules, func(a *scheduledAction) bool {
		if *a.spec.ScheduledActionName != name {
			return false
		}
		a.timer.Stop()
		found = true
		return true
	})
	return found
}

func (w *World) deleteSchedule(_ *cloud.Call, in *autoscaling.DeleteScheduledActionInput) (*autoscaling.DeleteScheduledActionOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	if !g.removeSchedule(str(in.ScheduledActionName)) {
		return nil, validationError("Scheduled action name not found") // autoscaling/delete_scheduled_action_nonexistent_noop
	}
	return &autoscaling.DeleteScheduledActionOutput{}, nil
}

func (w *World) describeSchedules(c *cloud.Call, in *autoscaling.DescribeScheduledActionsInput) (*autoscaling.DescribeScheduledActionsOutput, error) {
	var all []astypes.ScheduledUpdateGroupAction
	for _, g := range w.groups.all {
		for _, a := range g.schedules {
			if valueOr(in.AutoScalingGroupName, g.name) == g.name && selects(in.ScheduledActionNames, *a.spec.ScheduledActionName) {
				all = append(all, a.spec)
			}
		}
	}
	found, next, err := page(w, c, paging{in.NextToken, in.MaxRecords, 50, 100}, all, nil)
	return &autoscaling.DescribeScheduledActionsOutput{ScheduledUpdateGroupActions: shuffled(w, c, found), NextToken: next}, err
}
