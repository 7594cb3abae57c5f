package compute

import (
	"cmp"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/limit"
)

// exceeded gives the first of some limits' errors the code of Auto Scaling's own quotas.
func exceeded(errs ...error) error {
	if err := cmp.Or(errs...); err != nil {
		return cloud.Errorf("LimitExceeded", "%v", err)
	}
	return nil
}

// preparedCapacity is the most instances that a group's warm pool can come to, which it does at a desired capacity of zero.
func preparedCapacity(spec *astypes.AutoScalingGroup) int {
	pool := spec.WarmPoolConfiguration
	if pool == nil {
		return 0
	}
	return int(max(*pool.MinSize, *cmp.Or(pool.MaxGroupPreparedCapacity, spec.MaxSize)))
}

// wantedInstances is how many instances a group and its warm pool are to have together.
func wantedInstances(spec *astypes.AutoScalingGroup) int {
	desired := int(*spec.DesiredCapacity)
	if pool := spec.WarmPoolConfiguration; pool != nil {
		return max(desired+int(*pool.MinSize), preparedCapacity(spec))
	}
	return desired
}

// checkLimits refuses settings for which the group, or the account, would launch more than the simulator holds.
func (g *group) checkLimits(spec *astypes.AutoScalingGroup) error {
	groups, instances := 1, wantedInstances(spec)
	for _, other := range g.w.groups.byName {
		if other != g && !other.cur.gone {
			groups, instances = groups+1, instances+wantedInstances(&other.cur.spec)
		}
	}
	return exceeded(
		limit.GroupHosts.Check(int(*spec.DesiredCapacity)), limit.PreparedHosts.Check(preparedCapacity(spec)),
		limit.AccountHosts.Check(instances), limit.AccountGroups.Check(groups),
	)
}

// requestDesired sets the desired capacity, unless that is beyond a limit.
func (g *group) requestDesired(desired int, by actor) error {
	spec := g.cur.spec
	spec.DesiredCapacity = new(int32(desired))
	err := g.checkLimits(&spec)
	if err == nil {
		g.setSpec(spec, by)
	}
	return err
}

func (w *World) checkRoomForTasks(more int) error {
	if err := limit.AccountTasks.Check(w.reservedTasks + more); err != nil {
		return cloud.Errorf("LimitExceededException", "%v", err)
	}
	return nil
}

// checkDesiredCount lets a daemon be, whose count follows its hosts.
func (s *service) checkDesiredCount(desired int) error {
	if s.daemon {
		return nil
	}
	if desired < 0 {
		return invalidParameter("The desired count must not be negative.")
	}
	if err := limit.ServiceTasks.Check(desired); err != nil {
		return invalidParameter("%v", err)
	}
	return s.cluster.w.checkRoomForTasks(desired - s.cur.desired)
}

// reserveDesired keeps the account's total in step with a desired count that is about to be set.
func (s *service) reserveDesired(desired int) {
	if !s.daemon {
		s.cluster.w.reservedTasks += desired - s.cur.desired
	}
}

func (cl *cluster) checkRoomForService() error {
	if err := limit.ClusterServices.Check(cl.activeServices + 1); err != nil {
		return cloud.Errorf("LimitExceededException", "%v", err)
	}
	return nil
}

// reportLimit tells of a daemon task that was not started, as no call is there to be refused.
func (s *service) reportLimit(err error) {
	if reason := messageOf(err); s.blocked != reason {
		s.blocked = reason
		s.event("was unable to place a task: %s.", reason)
	}
}
