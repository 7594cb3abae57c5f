package compute

import ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

// launcher starts a run of like tasks, dividing them by a strategy.
type launcher struct {
	cluster  *cluster
	order    order
	strategy strategy
	siblings []*task
	// counts has the tasks on each provider, and those that it had no room for.
	counts  map[string]int
	placers map[*group]*placer
}

func (cl *cluster) newLauncher(o order, where capacity, siblings []*task) *launcher {
	o.launchType = cl.launchTypeOf(where)
	l := &launcher{cl, o, where.strategy, siblings, map[string]int{}, map[*group]*placer{}}
	if len(where.strategy) > 1 {
		for _, t := range siblings {
			if t.provider != nil {
				l.counts[t.provider.name]++
			}
		}
	}
	return l
}

// launch starts one task, or says why it cannot. A task that its provider has no room for is assumed never to go
// to another: it waits if managed scaling can add a host, and otherwise is not created.
func (l *launcher) launch() (*task, blockage) {
	cl, o := l.cluster, l.order
	var within *group
	if name := l.strategy.next(l.counts); name != "" {
		l.counts[name]++
		if o.provider = providerNamed(cl.cur.providers, name); o.provider == nil {
			return nil, blockage{}
		}
		within = o.provider.group
	}
	if o.launchType == ecstypes.LaunchTypeExternal {
		return nil, blockage{}
	}
	create := func() *task { return cl.newTask(o) }
	if o.launchType != ecstypes.LaunchTypeEc2 {
		t := create()
		t.start(nil)
		return t, blockage{}
	}
	p := l.placer(within)
	t := p.place(create)
	if t == nil && o.deployment != nil && len(o.deployment.vacancies) > 0 && cl.w.gw.Quirk(QuirkReplacementsRoam) {
		t = l.placer(nil).place(create)
	}
	if t == nil && within != nil && o.provider.cur.scales() && within.cur.maxSize() > 0 && !within.deleting() {
		t = create()
		t.wait(p.blocked)
	}
	return t, p.blocked
}

func (l *launcher) placer(within *group) *placer {
	if l.placers[within] == nil {
		l.placers[within] = l.cluster.placerFor(l.order, within, l.siblings)
	}
	return l.placers[within]
}

// placeWaiting gives hosts to tasks in PROVISIONING, oldest first.
func (cl *cluster) placeWaiting() {
	type kind struct {
		rules      *placement
		definition *definition
	}
	kinds, placers := map[*provider]kind{}, map[*provider]*placer{}
	for _, t := range cl.waiting {
		if t.cur.last != statusProvisioning {
			continue
		}
		if k := (kind{t.rules, t.definition}); kinds[t.provider] != k {
			kinds[t.provider], placers[t.provider] = k, cl.placerFor(t.order, t.provider.group, cl.siblings(t.order))
		}
		placers[t.provider].place(func() *task { return t })
	}
	cl.waiting = filtered(cl.waiting, func(t *task) bool { return t.cur.last == statusProvisioning })
}

// siblings returns the wanted tasks of the order's deployment or, for a standalone task, of its group.
func (cl *cluster) siblings(o order) []*task {
	if o.deployment != nil {
		return filtered(o.deployment.tasks, (*task).wanted)
	}
	return filtered(cl.tasksByGroup.find(cl.tasks.all, func(t *task) string { return t.group }, o.group), (*task).wanted)
}
