package scaling

import (
	"cmp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// putAction keeps what an update leaves out, except for the start and end times, which it erases.
func (s *Service) putAction(c *cloud.Call, in *aas.PutScheduledActionInput) (*aas.PutScheduledActionOutput, error) {
	t, err := s.open(c, in.ServiceNamespace, in.ResourceId, in.ScalableDimension)
	if err != nil {
		return nil, err
	}
	name := aws.ToString(in.ScheduledActionName)
	old, exists := t.actions[name]
	if !exists && len(t.actions) >= maxActions {
		return nil, cloud.Errorf("LimitExceededException", "A scalable target can have at most %d scheduled actions", maxActions)
	}
	action := types.ScheduledAction{
		ServiceNamespace: in.ServiceNamespace, ResourceId: in.ResourceId, ScalableDimension: desiredCount,
		ScheduledActionName: &name, CreationTime: cmp.Or(old.CreationTime, aws.Time(c.At)),
		Schedule: cmp.Or(in.Schedule, old.Schedule), Timezone: cmp.Or(in.Timezone, old.Timezone),
		ScalableTargetAction: cmp.Or(in.ScalableTargetAction, old.ScalableTargetAction),
		StartTime:            in.StartTime, EndTime: in.EndTime,
	}
	when, err := parseSchedule(aws.ToString(action.Schedule), aws.ToString(action.Timezone), *cmp.Or(action.StartTime, &c.At))
	if err = cmp.Or(requireECS(c), err, checkAction(action)); err != nil {
		return nil, err
	}
	if action.ScheduledActionARN = old.ScheduledActionARN; !exists {
		action.ScheduledActionARN = s.childARN("scheduledAction", t.id, "scheduledActionName/"+name)
	}
	t.actions[name] = action
	s.save(t, c.Principal)
	s.schedule(action, when)
	return &aas.PutScheduledActionOutput{}, nil
}

func checkAction(a types.ScheduledAction) error {
	bounds := a.ScalableTargetAction
	switch {
	case bounds == nil || bounds.MinCapacity == nil && bounds.MaxCapacity == nil:
		return invalid("At least one of minimum capacity and maximum capacity should be provided.")
	case a.StartTime != nil && a.EndTime != nil && !a.EndTime.After(*a.StartTime):
		return invalid("StartTime must be before EndTime")
	}
	return checkBounds(aws.ToInt32(bounds.MinCapacity), *cmp.Or(bounds.MaxCapacity, bounds.MinCapacity))
}

// schedule sets the timer for an action's next run, if it has one.
func (s *Service) schedule(a types.ScheduledAction, when schedule) {
	s.unschedule(a)
	now := s.gateway.Loop.Now()
	after := now
	if a.StartTime != nil && a.StartTime.After(now) {
		after = a.StartTime.Add(-time.Nanosecond)
	}
	next := when(after)
	if next.IsZero() || a.EndTime != nil && next.After(*a.EndTime) {
		return
	}
	s.timers[*a.ScheduledActionARN] = s.gateway.Loop.After(next.Sub(now), func() {
		s.fire(a)
		s.schedule(a, when)
	})
}

func (s *Service) unschedule(a types.ScheduledAction) {
	s.timers[*a.ScheduledActionARN].Stop()
	delete(s.timers, *a.ScheduledActionARN)
}

// fire applies an action's bounds. That they replace the stored ones is assumed, and so is that an action which would
// leave the minimum above the maximum does nothing.
func (s *Service) fire(a types.ScheduledAction) {
	t := s.targets.get(*a.ResourceId, 0).edit()
	t.least, t.most = *cmp.Or(a.ScalableTargetAction.MinCapacity, &t.least), *cmp.Or(a.ScalableTargetAction.MaxCapacity, &t.most)
	if aws.ToBool(t.suspended.ScheduledScalingSuspended) || t.least > t.most {
		return
	}
	if !s.gateway.Quirk(QuirkScheduleKeepsBounds) {
		s.save(t, linkedRole())
	}
	s.moveIntoBounds(t)
}

func (s *Service) deleteAction(c *cloud.Call, in *aas.DeleteScheduledActionInput) (*aas.DeleteScheduledActionOutput, error) {
	t, err := s.open(c, in.ServiceNamespace, in.ResourceId, in.ScalableDimension)
	if err != nil {
		return nil, err
	}
	name := aws.ToString(in.ScheduledActionName)
	action, exists := t.actions[name]
	if !exists {
		return nil, notFound("No scheduled action found for %s, scheduled action name: %s", scopeOf(t.id), name)
	}
	s.unschedule(action)
	delete(t.actions, name)
	s.save(t, c.Principal)
	return &aas.DeleteScheduledActionOutput{}, nil
}

func (s *Service) describeActions(c *cloud.Call, in *aas.DescribeScheduledActionsInput) (*aas.DescribeScheduledActionsOutput, error) {
	const pageSize = 50
	targets, err := s.filtered(c, in.ServiceNamespace, in.ResourceId, in.ScalableDimension)
	if err := cmp.Or(err, checkFilter("scheduledActionNames", in.ScheduledActionNames)); err != nil {
		return nil, err
	}
	var all []types.ScheduledAction
	for _, t := range targets {
		all = append(all, selected(t.actions, in.ScheduledActionNames)...)
	}
	found, next, err := scalingPage(all, in.NextToken, in.MaxResults, pageSize)
	return &aas.DescribeScheduledActionsOutput{ScheduledActions: found, NextToken: next}, err
}
