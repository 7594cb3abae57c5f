package compute

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/limit"
)

// detachedGroup is an empty group that no call finds.
func (w *World) detachedGroup(name, arn string) *group {
	g := &group{w: w, name: name, arn: arn}
	g.cur = groupState{gone: true, spec: g.defaultSpec(&autoscaling.CreateAutoScalingGroupInput{MinSize: new(int32(0)), MaxSize: new(int32(0))})}
	return g
}

func (l *loader) loadGroups() error {
	return loadEach("group", l.inv.Groups, func(g inventory.Group) string { return g.Name }, l.loadGroup)
}

func (l *loader) loadGroup(held inventory.Group) error {
	g := &group{w: l.World, name: held.Name, arn: held.ARN}
	spec, err := specOf(held)
	if err := cmp.Or(err, limit.GroupHosts.Check(len(held.Instances)), g.checkLimits(&spec)); err != nil {
		return errors.New(messageOf(err))
	}
	g.tracked = since(l.World, held.CreatedAt, groupState{spec: spec})
	g.cur.spec.Tags = g.tagsWith(inventory.As[[]astypes.Tag](held.Tags))
	for _, n := range held.Notifications {
		g.cur.notifications = append(g.cur.notifications, astypes.NotificationConfiguration{AutoScalingGroupName: &g.name, TopicARN: &n.TopicARN, NotificationType: &n.Type})
	}
	if len(held.Policies) > 0 {
		l.notef("The scaling policies of the group %s are not played.", g.name)
	}
	l.groups.add(g.name, g)
	members := slices.Concat(held.Instances, held.WarmInstances)
	slices.SortStableFunc(members, func(a, b inventory.Instance) int { return a.LaunchedAt.Compare(b.LaunchedAt) })
	return cmp.Or(
		loadEach("lifecycle hook", held.Hooks, func(h inventory.Hook) string { return h.Name }, func(h inventory.Hook) error { return l.loadHook(g, h) }),
		loadEach("scheduled action", held.Schedules, func(s inventory.GroupSchedule) string { return s.Name }, func(s inventory.GroupSchedule) error { return l.loadSchedule(g, s) }),
		loadEach("instance", members, func(in inventory.Instance) string { return in.ID }, func(in inventory.Instance) error { return l.loadInstance(g, in) }),
	)
}

// specOf fills in what the simulator relies on being there.
func specOf(held inventory.Group) (spec astypes.AutoScalingGroup, err error) {
	held.Instances, held.WarmInstances, held.Tags = nil, nil, nil
	spec = inventory.As[astypes.AutoScalingGroup](held)
	spec.VPCZoneIdentifier, spec.HealthCheckType = &held.Subnets, cmp.Or(spec.HealthCheckType, new("EC2"))
	spec.TerminationPolicies = listOr(spec.TerminationPolicies, []string{"Default"})
	sources := slices.Concat(sourcesOf(targetSource, held.TargetGroupARNs), sourcesOf(classicSource, held.LoadBalancerNames), spec.TrafficSources)
	spec.TargetGroupARNs, spec.LoadBalancerNames = nil, nil
	spec.TrafficSources, err = withSources(nil, sources)
	if pool := spec.WarmPoolConfiguration; pool != nil {
		pool.MinSize, pool.PoolState = new(max(0, valueOr(pool.MinSize, 0))), cmp.Or(pool.PoolState, astypes.WarmPoolStateStopped)
		pool.MaxGroupPreparedCapacity = clearedBy(-1, pool.MaxGroupPreparedCapacity)
	}
	if mixed := spec.MixedInstancesPolicy; mixed != nil {
		mixed.InstancesDistribution = mergeDistribution(nil, mixed.InstancesDistribution, false)
		if mixed.LaunchTemplate.LaunchTemplateSpecification == nil {
			err = errors.New("its mixed instances policy has no launch template")
		}
	}
	return spec, cmp.Or(err, resize(&spec, nil, nil, spec.DesiredCapacity))
}

func (l *loader) loadHook(g *group, h inventory.Hook) error {
	hook := inventory.As[astypes.LifecycleHook](h)
	hook.HeartbeatTimeout, hook.DefaultResult = cmp.Or(hook.HeartbeatTimeout, new(int32(3600))), cmp.Or(hook.DefaultResult, new(resultAbandon))
	if !within(*hook.HeartbeatTimeout, 30, 7200) {
		return errors.New("its heartbeat timeout must be from 30 to 7200 seconds")
	}
	g.putHook(hook)
	switch {
	case h.Transition == transitionLaunching:
		g.answered = append(g.answered, h.Name)
		l.notef("The launch hook %s of %s is assumed to be completed at once.", h.Name, g.name)
	case h.Name != managedHook:
		l.notef("Nothing answers the lifecycle hook %s of %s here, so it times out. If yours drains hosts, the tasks that it would save count as killed.", h.Name, g.name)
	}
	return nil
}

// loadSchedule takes an action that fell due while the snapshot was being taken to have run.
func (l *loader) loadSchedule(g *group, s inventory.GroupSchedule) error {
	in := inventory.As[autoscaling.PutScheduledUpdateGroupActionInput](s)
	if in.AutoScalingGroupName = &g.name; !s.StartTime.After(l.now()) {
		in.StartTime = nil
	}
	if g.deleting() || in.StartTime == nil && in.Recurrence == nil {
		return nil
	}
	if _, err := l.putSchedule(nil, &in); err != nil {
		l.notef("The scheduled action %s of %s is not played: %s", s.Name, g.name, messageOf(err))
	}
	return nil
}

// recipeOf takes the agent's settings from what the instance was launched from or, if that is gone, from what its group launches.
func (l *loader) recipeOf(g *group, held inventory.Instance) recipe {
	r, err := l.findConfiguration(&held.LaunchConfiguration)
	var ref *astypes.LaunchTemplateSpecification
	source := held.LaunchConfiguration
	if t := held.LaunchTemplate; t != nil {
		ref, source = &astypes.LaunchTemplateSpecification{LaunchTemplateId: &t.ID, LaunchTemplateName: &t.Name, Version: &t.Version}, t.Name+":"+t.Version
		r, err = l.templateRecipe(ref)
	}
	if err != nil {
		r, _ = g.recipe(0)
	}
	if r.agent.parsed == nil {
		r.agent, _ = parseUserData(nil)
	}
	return recipe{
		template: ref, configuration: held.LaunchConfiguration, source: source, agent: r.agent,
		image: held.ImageID, machine: l.machineOf(held.Type), spot: held.Spot,
	}
}

func (l *loader) addInstance(g *group, id string, r recipe, p place, launched time.Time, state instanceState) *instance {
	in := &instance{tracked: since(l.World, launched, state), recipe: r, place: p, w: l.World, id: id, group: g, enteredAt: launched, servingSince: launched}
	in.activity = &activity{group: g, tracked: since(l.World, launched, activityState{code: astypes.ScalingActivityStatusCodeSuccessful, endedAt: l.now()})}
	if id != "" {
		l.instances.add(id, in)
	}
	return in
}

func (l *loader) loadInstance(g *group, held inventory.Instance) error {
	if other := l.instances.byName[held.ID]; other != nil {
		return errors.New("it is in the group " + other.group.name + " too")
	}
	lifecycle, warm := strings.CutPrefix(held.LifecycleState, "Warmed:")
	if warm && g.cur.spec.WarmPoolConfiguration == nil {
		return errors.New("it is warm, and the group has no warm pool")
	}
	state := instanceState{
		power: cmp.Or(held.State, powerRunning), lifecycle: astypes.LifecycleState(lifecycle), warm: warm, protected: held.Protected,
		unhealthy: strings.EqualFold(held.HealthStatus, "Unhealthy"), tags: map[string]string{groupNameTag: g.name},
	}
	if held.ECSManaged {
		state.tags[managedTag] = ""
	}
	in := l.addInstance(g, held.ID, l.recipeOf(g, held), place{held.AvailabilityZone, held.SubnetID}, held.LaunchedAt, state)
	g.members, g.everyone = append(g.members, in), append(g.everyone, in)
	l.resume = append(l.resume, func() { l.resumeInstance(in) })
	return nil
}

// resumeInstance starts again a launch or a termination that was under way.
func (l *loader) resumeInstance(in *instance) {
	switch state := &in.cur; {
	case state.lifecycle == astypes.LifecycleStateTerminated:
	case in.group.deleting(), in.leaving() && state.lifecycle != astypes.LifecycleStateTerminatingRetained:
		state.lifecycle = astypes.LifecycleStateInService
		in.terminate(termination{"it was terminating when the snapshot was taken", actor{name: "Auto Scaling"}})
	case in.pending():
		in.boot("Launching a new EC2 instance: " + in.id)
	case state.lifecycle == astypes.LifecycleStateEnteringStandby:
		state.lifecycle = astypes.LifecycleStateStandby
	case in.counts() && in.host == nil && l.now().Sub(in.born) < l.lat.InstanceLaunch+l.lat.AgentRegister:
		l.after(l.lat.AgentRegister, in.join)
	}
}
