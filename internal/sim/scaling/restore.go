package scaling

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// Restore loads a snapshot's scalable targets and alarms. note is told of what is not played.
func (s *Service) Restore(inv *inventory.Inventory, note func(string)) error {
	for _, held := range inv.Alarms {
		a := s.newAlarm(held.Name)
		described := inventory.As[cwtypes.MetricAlarm](held)
		described.AlarmArn = a.AlarmArn
		a.MetricAlarm = described
		s.alarms.setLongAgo(held.Name, a)
	}
	for _, held := range inv.ScalableTargets {
		if err := s.restoreTarget(held, note); err != nil {
			return fmt.Errorf("scalable target %s: %w", held.ResourceID, err)
		}
	}
	return nil
}

// setLongAgo stores what even a stale read finds.
func (s store[T]) setLongAgo(key string, value *T) {
	s.byKey[key] = &cloud.History[*T]{}
	s.byKey[key].Set(s.loop.Now().Add(-time.Hour), value)
}

func (s *Service) restoreTarget(held inventory.ScalableTarget, note func(string)) error {
	if _, _, ok := splitID(held.ResourceID); !ok || s.targets.get(held.ResourceID, 0) != nil {
		return errors.New("its id must be service/CLUSTER/SERVICE, and no other target's")
	}
	t := &target{
		id: held.ResourceID, arn: held.ARN, least: held.MinCapacity, most: held.MaxCapacity, created: held.CreatedAt,
		suspended: inventory.As[types.SuspendedState](held.Suspended),
		tags:      map[string]string{}, policies: map[string]types.ScalingPolicy{}, actions: map[string]types.ScheduledAction{},
	}
	for _, tag := range held.Tags {
		t.tags[tag.Key] = tag.Value
	}
	for _, p := range held.Policies {
		policy := inventory.As[types.ScalingPolicy](p)
		policy.ServiceNamespace, policy.ResourceId, policy.ScalableDimension, policy.CreationTime = types.ServiceNamespaceEcs, &t.id, desiredCount, &t.created
		if p.TargetTracking == nil { // Only a target-tracking policy owns its alarms.
			policy.Alarms = nil
		}
		for _, ref := range policy.Alarms {
			if a := s.alarms.get(*ref.AlarmName, 0); a != nil {
				a.managed = true
			}
		}
		t.policies[p.Name] = policy
	}
	for _, schedule := range held.Schedules {
		s.restoreAction(t, schedule, note)
	}
	s.hasLinkedRole = true
	s.targets.setLongAgo(t.id, t)
	return checkBounds(t.least, t.most)
}

func (s *Service) restoreAction(t *target, held inventory.TargetSchedule, note func(string)) {
	a := inventory.As[types.ScheduledAction](held)
	a.ServiceNamespace, a.ResourceId, a.ScalableDimension, a.CreationTime = types.ServiceNamespaceEcs, &t.id, desiredCount, &t.created
	a.ScheduledActionARN = cmp.Or(a.ScheduledActionARN, s.childARN("scheduledAction", t.id, "scheduledActionName/"+held.Name))
	if old, twice := t.actions[held.Name]; twice {
		s.unschedule(old)
	}
	t.actions[held.Name] = a
	when, err := parseSchedule(held.Schedule, held.Timezone, *cmp.Or(a.StartTime, aws.Time(s.gateway.Loop.Now())))
	if err = cmp.Or(err, checkAction(a)); err != nil {
		note(fmt.Sprintf("The scheduled action %s of %s is not played: %v.", held.Name, t.id, err))
		return
	}
	s.schedule(a, when)
}
