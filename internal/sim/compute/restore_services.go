package compute

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/inventory"
)

func (l *loader) loadDefinitions() error {
	err := loadEach("task definition", l.inv.TaskDefinitions, func(d inventory.TaskDefinition) string { return d.ARN }, l.loadDefinition)
	for _, revisions := range l.definitions {
		slices.SortFunc(revisions, func(a, b *definition) int { return cmp.Compare(a.spec.Revision, b.spec.Revision) })
	}
	return err
}

func (l *loader) loadDefinition(held inventory.TaskDefinition) error {
	d := &definition{family: held.Family, arn: held.ARN, spec: inventory.As[ecstypes.TaskDefinition](held)}
	d.spec.Status = cmp.Or(d.spec.Status, ecstypes.TaskDefinitionStatusActive)
	if err := d.measure(&ecs.RegisterTaskDefinitionInput{Cpu: d.spec.Cpu, Memory: d.spec.Memory, ContainerDefinitions: d.spec.ContainerDefinitions}); err != nil {
		return errors.New(messageOf(err))
	}
	d.constraints = l.expressions(shortName(d.arn), held.PlacementConstraints)
	if d.deriveCompatibilities() != nil { // ECS has accepted it.
		d.spec.Compatibilities = append(d.spec.Compatibilities, d.spec.RequiresCompatibilities...)
	}
	l.definitions[d.family] = append(l.definitions[d.family], d)
	return nil
}

func (l *loader) expressions(of string, constraints []inventory.Constraint) []expression {
	var all []expression
	for _, c := range constraints {
		if c.Type != string(ecstypes.PlacementConstraintTypeMemberOf) {
			continue
		}
		if e, err := parseExpression(c.Expression); err == nil {
			all = append(all, e)
		} else {
			l.notef("The placement constraint %q of %s is not simulated: any host meets it here.", c.Expression, of)
		}
	}
	return all
}

func (l *loader) revisionOf(held inventory.Revision) (rev serviceRevision, err error) {
	rev = serviceRevision{
		capacity: capacity{inventory.As[strategy](held.Strategy), ecstypes.LaunchType(held.LaunchType)},
		network:  inventory.As[*ecstypes.NetworkConfiguration](held.Network), platformVersion: optional(held.PlatformVersion),
		loadBalancers: inventory.As[[]ecstypes.LoadBalancer](held.LoadBalancers),
	}
	if held.TaskDefinition != "" {
		if rev.definition, err = l.findDefinition(&held.TaskDefinition); err != nil {
			return rev, lacking("task definition", held.TaskDefinition)
		}
	}
	return rev, l.checkNamed(rev.strategy)
}

func (l *loader) loadService(cl *cluster, held inventory.Service) error {
	s := &service{
		cluster: cl, name: held.Name, key: cl.name + "/" + held.Name, arn: cmp.Or(held.ARN, l.gw.ARN(serviceECS, "service/"+cl.name+"/"+held.Name)),
		daemon: held.SchedulingStrategy == string(ecstypes.SchedulingStrategyDaemon), created: &ecs.CreateServiceInput{},
		controller:      cmp.Or(ecstypes.DeploymentControllerType(held.Controller.Type), ecstypes.DeploymentControllerTypeEcs),
		firstLaunchType: ecstypes.LaunchType(held.LaunchType),
	}
	state, err := l.stateOf(s, held)
	if err != nil {
		return errors.New(messageOf(err))
	}
	if state.status == statusActive {
		s.reserveDesired(state.desired)
		cl.activeServices++
	}
	s.tracked = since(l.World, held.CreatedAt, state)
	cl.services.add(s.name, s)
	if s.controller == ecstypes.DeploymentControllerTypeEcs {
		return l.loadDeployments(s, held.Deployments)
	}
	return l.loadTaskSets(s, held.TaskSets)
}

func (l *loader) stateOf(s *service, held inventory.Service) (state serviceState, err error) {
	state = serviceState{
		status: held.Status, desired: int(held.DesiredCount), tags: ecsTags(held.Tags),
		configuration: mergeConfiguration(s.defaultConfiguration(), inventory.As[*ecstypes.DeploymentConfiguration](held.DeploymentConfiguration)),
		rebalancing:   ecstypes.AvailabilityZoneRebalancing(held.AvailabilityZoneRebalancing),
		options:       serviceOptions{gracePeriod: held.HealthCheckGracePeriod, propagateTags: ecstypes.PropagateTagsNone},
	}
	if state.rules, err = parsePlacement(inventory.As[[]ecstypes.PlacementStrategy](held.PlacementStrategy), nil); err != nil {
		return state, err
	}
	state.rules.constraints = listed(inventory.As[[]ecstypes.PlacementConstraint](held.PlacementConstraints))
	state.rules.memberOf = l.expressions(s.name, held.PlacementConstraints)
	state.rules.distinct = slices.ContainsFunc(state.rules.constraints, func(c ecstypes.PlacementConstraint) bool {
		return c.Type == ecstypes.PlacementConstraintTypeDistinctInstance
	})
	switch state.serviceRevision, err = l.revisionOf(held.Revision); {
	case state.status != statusActive && state.status != statusDraining:
		return state, errors.New("its status must be ACTIVE or DRAINING")
	case s.daemon && s.controller != ecstypes.DeploymentControllerTypeEcs:
		return state, errors.New("a daemon must have the deployment controller ECS")
	}
	return state, cmp.Or(err, s.checkDesiredCount(state.desired), checkStrategy(state.configuration))
}

func (l *loader) addDeployment(s *service, id string, created time.Time, held inventory.Revision, state deploymentState) (*deployment, error) {
	rev, err := l.revisionOf(held)
	if err == nil && rev.definition == nil {
		err = errors.New("it has no task definition")
	}
	if len(rev.strategy) == 0 {
		rev.launchType = cmp.Or(rev.launchType, ecstypes.LaunchTypeEc2)
	}
	state.updatedAt = created
	d := &deployment{tracked: since(l.World, created, state), serviceRevision: rev, service: s, id: id, hostBackoff: map[*host]backoff{}}
	s.cur.deployments = append(s.cur.deployments, d)
	return d, err
}

func (l *loader) loadDeployments(s *service, all []inventory.Deployment) error {
	if s.cur.status == statusActive && (len(all) == 0 || all[0].Status != statusPrimary) {
		return errors.New("its first deployment must be the PRIMARY one")
	}
	if len(all) > 1 {
		l.notef("A deployment of the service %s was under way. It goes on here, with new tasks that start.", s.name)
	}
	return loadEach("deployment", all, func(d inventory.Deployment) string { return d.ID }, func(held inventory.Deployment) error {
		rollout := cmp.Or(ecstypes.DeploymentRolloutState(held.RolloutState), ecstypes.DeploymentRolloutStateCompleted)
		d, err := l.addDeployment(s, held.ID, held.CreatedAt, held.Revision,
			deploymentState{status: held.Status, rollout: rollout, desired: int(held.DesiredCount), failed: int(held.FailedTasks), scale: 100})
		if d.loadBalancers = s.cur.loadBalancers; rollout == ecstypes.DeploymentRolloutStateCompleted {
			s.lastCompleted = cmp.Or(s.lastCompleted, d)
		}
		return err
	})
}

func (l *loader) loadTaskSets(s *service, all []inventory.TaskSet) error {
	if len(all) > 1 {
		l.notef("The service %s has %d task sets. Nothing here ends a deployment between them.", s.name, len(all))
	}
	if s.controller == ecstypes.DeploymentControllerTypeCodeDeploy {
		if s.cur.status == statusActive && !slices.ContainsFunc(all, func(set inventory.TaskSet) bool { return set.Status == statusPrimary }) {
			return errors.New("it has no PRIMARY task set")
		}
		l.notef("A snapshot has no deployments of CodeDeploy. The tasks of %s can be drained here, but a move to another provider may fail where AWS's would not.", s.name)
	}
	return loadEach("task set", all, func(set inventory.TaskSet) string { return set.ID }, func(held inventory.TaskSet) error {
		if !within(held.Scale.Value, 0, 100) {
			return errors.New("its scale must be from 0 to 100 percent")
		}
		d, err := l.addDeployment(s, held.ID, held.CreatedAt, held.Revision, deploymentState{
			status: held.Status, desired: int(held.DesiredCount), scale: held.Scale.Value, steady: held.StabilityStatus == string(ecstypes.StabilityStatusSteadyState),
		})
		d.externalID, d.startedBy = held.ExternalID, held.StartedBy
		return err
	})
}

func (l *loader) orderOf(cl *cluster, held inventory.Task) (o order, err error) {
	o = order{group: held.Group, startedBy: held.StartedBy, launchType: ecstypes.LaunchType(held.LaunchType), rules: &placement{}, provider: l.providers.byName[held.Provider]}
	if o.definition, err = l.findDefinition(&held.Definition); err != nil {
		return o, lacking("task definition", held.Definition)
	}
	if s := cl.services.byName[held.Service()]; s != nil && len(s.cur.deployments) > 0 {
		at := slices.IndexFunc(s.cur.deployments, func(d *deployment) bool { return d.id == held.StartedBy })
		o.deployment, o.rules = s.cur.deployments[max(at, 0)], s.cur.rules
	} else if held.Service() != "" {
		l.notef("The service %s is not in the snapshot, so its tasks count as standalone ones.", held.Service())
	}
	return o, nil
}

func (l *loader) loadTask(cl *cluster, held inventory.Task) error {
	o, err := l.orderOf(cl, held)
	h := cl.hosts.byName[held.Host]
	t := &task{order: o, cluster: cl, id: held.ID, arn: l.gw.ARN(serviceECS, "task/"+cl.name+"/"+held.ID), protectedUntil: held.ProtectedUntil}
	switch {
	case err != nil:
		return err
	case h == nil && (held.Host != "" || t.daemon()):
		return lacking("container instance", held.Host)
	}
	t.counted, t.cur = !t.daemon() && o.provider != nil, taskState{last: statusRunning, host: h, startedAt: held.StartedAt}
	switch {
	case held.LastStatus == statusRunning:
	case h == nil && o.provider != nil && o.provider.group != nil:
		t.cur.last = statusProvisioning
		t.wait(blockage{})
	default:
		t.cur.last = statusPending
		l.after(l.lat.TaskStart, func() { h.throughAgent(t.finishStart) })
	}
	cl.tasks.add(t.id, t)
	if d := o.deployment; d != nil {
		d.tasks, d.service.tasks = append(d.tasks, t), append(d.service.tasks, t)
	} else if h != nil {
		l.note("The snapshot's standalone tasks never end by themselves here.")
	}
	if h != nil {
		h.tasks, h.cur.used = append(h.tasks, t), h.cur.used.plus(o.definition.needs)
	}
	if t.protected() {
		l.after(t.protectedUntil.Sub(l.now()), cl.wake)
	}
	t.tally(1)
	return nil
}
