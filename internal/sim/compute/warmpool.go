package compute

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleWarmPools() {
	cloud.Handle(w.gw, serviceAutoScaling, "PutWarmPool", w.putWarmPool, nameField, "MinSize", "MaxGroupPreparedCapacity", "PoolState", "InstanceReusePolicy")
	cloud.Handle(w.gw, serviceAutoScaling, "DescribeWarmPool", w.describeWarmPool, nameField, "MaxRecords", "NextToken")
	cloud.Handle(w.gw, serviceAutoScaling, "DeleteWarmPool", w.deleteWarmPool, nameField, "ForceDelete")
}

// warmed reports whether the instance is ready in the warm pool.
func (in *instance) warmed() bool {
	return in.cur.warm && !in.pending() && (in.cur.power == powerStopped || in.cur.power == powerRunning)
}

// settleInWarmPool does not join the cluster unless the image says so, as if the agent had ECS_WARM_POOLS_CHECK
// (ECS Developer Guide, "Configuring pre-initialized instances for your Amazon ECS Auto Scaling group").
func (in *instance) settleInWarmPool() {
	state := in.edit(in.w)
	state.lifecycle = astypes.LifecycleState(in.group.cur.spec.WarmPoolConfiguration.PoolState)
	if state.lifecycle != astypes.LifecycleState(astypes.WarmPoolStateRunning) {
		state.power = powerStopped
	} else if in.w.levers.images[in.image].JoinsWhileWarm {
		in.w.after(in.w.lat.AgentRegister, in.join)
	}
	in.activity.finish(astypes.ScalingActivityStatusCodeSuccessful, "")
	in.group.wake()
}

// leaveWarmPool keeps the template version that the instance was prepared from.
func (in *instance) leaveWarmPool() {
	in.edit(in.w).warm = false
	in.boot("Launching a new EC2 instance from warm pool: " + in.id)
}

// sizeWarmPool keeps the pool at the group's prepared capacity less its desired
// capacity, and at its own minimum (Auto Scaling API Reference, PutWarmPool).
func (g *group) sizeWarmPool() {
	config := g.cur.spec.WarmPoolConfiguration
	if config == nil {
		return
	}
	all := filtered(g.members, func(in *instance) bool { return in.cur.warm })
	pool := filtered(all, func(in *instance) bool { return !in.leaving() })
	size := max(int(*config.MinSize), int(*cmp.Or(config.MaxGroupPreparedCapacity, g.cur.spec.MaxSize))-g.cur.desired())
	if config.Status == astypes.WarmPoolStatusPendingDelete {
		if size = 0; len(all) == 0 {
			g.change().WarmPoolConfiguration = nil
		}
	}
	for _, in := range pool[min(size, len(pool)):] {
		in.terminate(termination{cause: "the warm pool shrank"})
	}
	if size > len(pool) && !g.cur.suspends(processLaunch) {
		g.launch(size-len(pool), pool, true)
	}
}

func (w *World) putWarmPool(_ *cloud.Call, in *autoscaling.PutWarmPoolInput) (*autoscaling.PutWarmPoolOutput, error) {
	g, err := w.changeableGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	old := valueOr(g.cur.spec.WarmPoolConfiguration, astypes.WarmPoolConfiguration{MinSize: new(int32(0)), PoolState: astypes.WarmPoolStateStopped})
	switch {
	case old.Status == astypes.WarmPoolStatusPendingDelete:
		return nil, validationError("The warm pool of Auto Scaling group %s is pending delete.", g.name)
	case valueOr(in.MinSize, 0) < 0:
		return nil, validationError("The warm pool's MinSize must not be negative.")
	case in.InstanceReusePolicy != nil && valueOr(in.InstanceReusePolicy.ReuseOnScaleIn, false):
		return nil, cloud.NotModelled("ReuseOnScaleIn, which ECS does not support")
	}
	spec := g.cur.spec
	spec.WarmPoolConfiguration = &astypes.WarmPoolConfiguration{
		MinSize: cmp.Or(in.MinSize, old.MinSize), PoolState: cmp.Or(in.PoolState, old.PoolState), InstanceReusePolicy: in.InstanceReusePolicy,
		MaxGroupPreparedCapacity: clearedBy(-1, cmp.Or(in.MaxGroupPreparedCapacity, old.MaxGroupPreparedCapacity)),
	}
	if err := g.checkLimits(&spec); err != nil {
		return nil, err
	}
	g.change().WarmPoolConfiguration = spec.WarmPoolConfiguration
	return &autoscaling.PutWarmPoolOutput{}, nil
}

func (w *World) describeWarmPool(c *cloud.Call, in *autoscaling.DescribeWarmPoolInput) (*autoscaling.DescribeWarmPoolOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	m := w.moment(c, w.lat.StaleSettings)
	found, next, err := page(w, c, paging{in.NextToken, in.MaxRecords, 50, 50}, g.everyone,
		func(member *instance) bool { return member.memberAt(m) && member.at(m).warm })
	return &autoscaling.DescribeWarmPoolOutput{
		WarmPoolConfiguration: g.at(m).spec.WarmPoolConfiguration, NextToken: next,
		Instances: mapped(found, func(member *instance) astypes.Instance { return member.describeMember(m) }),
	}, err
}

// deleteWarmPool needs force unless the pool is empty (autoscaling/delete_warm_pool_in_use_without_force_rejected).
func (w *World) deleteWarmPool(_ *cloud.Call, in *autoscaling.DeleteWarmPoolInput) (*autoscaling.DeleteWarmPoolOutput, error) {
	g, err := w.findGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	if g.cur.spec.WarmPoolConfiguration == nil {
		return nil, validationError("No warm pool found for Auto Scaling group %s", g.name)
	}
	if !valueOr(in.ForceDelete, false) && slices.ContainsFunc(g.members, func(m *instance) bool { return m.cur.warm && m.memberAt(w.present()) }) {
		return nil, cloud.Errorf("ResourceInUse", "You cannot delete a warm pool while there are instances still in it unless you use the force delete option.")
	}
	config := *g.cur.spec.WarmPoolConfiguration
	config.Status = astypes.WarmPoolStatusPendingDelete
	g.change().WarmPoolConfiguration = &config
	return &autoscaling.DeleteWarmPoolOutput{}, nil
}
