package verdict

import (
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/vtime"
)

const (
	// aftermath is how long the judge watches after an operation even if all looks well: long enough for a group to
	// rebalance, and for a task to start and crash.
	aftermath = 5 * time.Minute
	// patience is how long the account gets to put right by itself what is amiss, once no task is stopping any more.
	// Managed scaling needs a few rounds of five minutes.
	patience = 30 * time.Minute
	// longestSettling ends the wait for a task that never stops.
	longestSettling = 48 * time.Hour
	glance          = time.Minute
)

// The principals that the judge tells apart.
const (
	cloudFormation = "cloudformation"
	steward        = "steward"
)

// Judge watches an account and judges every operation of its stacks. It changes nothing, and lets time pass only in
// Settle. Operations that overlap, or follow each other before the account has settled, are judged together.
type Judge struct {
	world     *compute.World
	loop      *vtime.Loop
	templates *templates
	kills     *kills
	services  *services
	settings  *settings
	leaks     *leaks

	// busy holds the stacks that are at work.
	busy map[string]bool
	// open is true until the account has settled. The wait began at since, and was last prolonged at lastChange.
	open              bool
	since, lastChange time.Time
	timer             *vtime.Timer

	harms []Harm
	// standing holds what was amiss when the account last settled, and has been reported.
	standing map[string]bool
}

// finding is something that is amiss now, and is a harm if it stays.
type finding struct {
	Harm
	// key names it from one look to the next.
	key string
	// notBefore, if set, is how long it may rightly last.
	notBefore time.Time
	// certain marks what a handler has left when its operation ended. It is a harm even if something else puts it right.
	certain bool
}

// New starts to watch an account.
func New(account *sim.Account, runner *stack.Runner) *Judge {
	world, now := account.Compute, account.Loop.Now
	t := newTemplates(runner)
	j := &Judge{
		world: world, loop: account.Loop, templates: t,
		kills: &kills{world: world, now: now, templates: t}, services: newServices(world, now, t),
		settings: newSettings(world, now, t), leaks: newLeaks(world, t),
		busy: map[string]bool{}, standing: map[string]bool{},
	}
	runner.Observe(j.onEvent)
	account.Gateway.Observe(j.onCall)
	world.Watch(compute.Watcher{Killed: j.kills.onKill, Lost: j.services.onLoss, Resized: func(r compute.Resize) {
		t.onResize(r)
		j.settings.onResize(r)
	}})
	return j
}

// Begin starts a period with no stack operation, in which schedules and the steward work: the services that are whole
// now must stay so. Stack operations need no such call.
func (j *Judge) Begin() { j.services.begin() }

// Settle lets time pass until no stack is at work and the account has settled, and returns the harm that Take
// then does.
func (j *Judge) Settle() []Harm {
	if !j.open {
		j.await()
		j.look()
	}
	j.loop.Wait(j.Settled, 2*longestSettling)
	return j.Take()
}

// Take returns the harm that is certain so far and has not been returned before. It lets no time pass.
func (j *Judge) Take() []Harm {
	harms := slices.Concat(j.harms, j.kills.take())
	j.harms = nil
	slices.SortStableFunc(harms, func(a, b Harm) int { return slices.Index(Kinds(), a.Kind) - slices.Index(Kinds(), b.Kind) })
	return harms
}

// Stranded returns all that is stranded now, whether or not it has been reported.
func (j *Judge) Stranded() []Harm {
	var harms []Harm
	for _, f := range j.settings.findings() {
		harms = append(harms, f.Harm)
	}
	return harms
}

// Settled reports whether every operation so far has been judged. It is cheap enough for the condition of a wait.
func (j *Judge) Settled() bool { return !j.open }

func (j *Judge) onCall(c *cloud.Call, _ any, err error) {
	if c.Write && err == nil {
		j.kills.onWrite(c)
		j.settings.onWrite(c)
		j.leaks.onWrite(c)
	}
}

func (j *Judge) onEvent(e stack.Event) {
	if e.Progress {
		return
	}
	j.templates.onEvent(e)
	switch {
	case e.LogicalID != "":
		j.leaks.onEvent(e)
		if e.Status == stack.DeleteFailed {
			j.settings.end(j.templates.groupsOf(e.Stack), e.Status)
		}
	case e.Path != "": // A nested stack counts with its root.
	case !e.Status.Busy():
		j.endOperation(e)
	case !j.busy[e.Stack]:
		j.beginOperation(e.Stack)
	}
}

func (j *Judge) beginOperation(name string) {
	groups := j.templates.groupsOf(name)
	// What the handlers of the stack's last operation have left, this one could hide.
	if j.open {
		j.record(slices.DeleteFunc(j.settings.findings(), func(f finding) bool {
			return !slices.Contains(groups, f.Group) || !f.certain
		}))
	}
	if len(j.busy) == 0 {
		j.services.confirmFalls()
	}
	j.busy[name], j.open = true, true
	j.timer.Stop()
	j.services.begin()
	j.settings.begin(groups)
}

func (j *Judge) endOperation(e stack.Event) {
	delete(j.busy, e.Stack)
	j.settings.end(j.templates.groupsOf(e.Stack), e.Status)
	if len(j.busy) == 0 {
		j.services.confirmFalls()
		j.await()
		j.timer = j.loop.After(aftermath, j.look)
	}
}

func (j *Judge) await() { j.open, j.since, j.lastChange = true, j.loop.Now(), j.loop.Now() }

// look ends the wait when nothing new is amiss, or when all that is has had its time.
func (j *Judge) look() {
	now := j.loop.Now()
	found := slices.Concat(j.services.findings(), j.settings.findings(), j.leaks.findings())
	j.record(slices.DeleteFunc(slices.Clone(found), func(f finding) bool { return !f.certain }))
	fresh := slices.DeleteFunc(slices.Clone(found), func(f finding) bool { return j.standing[f.key] })
	if len(fresh) > 0 && j.world.Stopping() {
		j.lastChange = now
	}
	if now.Sub(j.since) < longestSettling && slices.ContainsFunc(fresh, func(f finding) bool {
		return now.Sub(j.lastChange) < patience || now.Sub(f.notBefore) < patience
	}) {
		j.timer = j.loop.After(glance, j.look)
		return
	}
	j.harms = append(j.harms, j.services.takeFalls()...)
	j.record(fresh)
	clear(j.standing)
	for _, f := range found {
		j.standing[f.key] = f.Kind != Short
	}
	j.services.settled()
	j.settings.settled()
	j.open = false
}

func (j *Judge) record(found []finding) {
	for _, f := range found {
		if !j.standing[f.key] {
			f.At, j.standing[f.key] = j.loop.Now(), true
			j.harms = append(j.harms, f.Harm)
		}
	}
}
