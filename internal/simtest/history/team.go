package history

import (
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// forever is longer than any history.
const forever = 30 * 24 * time.Hour

func teamNames() []string { return []string{"ant", "bee", "cat"} }

// team is one stack and the people who work on it. They do one thing at a time, in the order of the steps.
type team struct {
	name string
	// deployed is what the stack last completed, and nil while it has nothing. tried is what it is working towards.
	deployed, tried *design
	// last is the latest design, kept after the stack has gone.
	last *design
	// revisions counts the templates so far. Names that take it are never used twice.
	revisions int
	// doomed makes the next create or update fail at its end.
	doomed bool
	// cancelAfter, when set, is how long the next update runs before it is cancelled.
	cancelAfter time.Duration
	// asked and finished count the jobs.
	asked, finished int
	// leaked holds what a cleanup has given up on.
	leaked []stack.Resource
	// unprovided says that the create of its provider failed, which leaves the hosts as protected as it found them.
	unprovided bool
	// edited says that the group may differ from the template through no fault of the handlers.
	edited bool
	// rezoned says that an abandoned update has changed the group's zones.
	rezoned bool
	// abandoned says that an update has gone to the group behind the stack's back.
	abandoned bool
	// outgrown says that tasks which came during an operation have kept the group above its size.
	outgrown bool
	// lostHosts says that something other than the handlers may have left the group's zones uneven.
	lostHosts bool
	// untried says that a bad image or type has been deployed while no busy host could show it to be so.
	untried bool
	// published holds the image parameters that have moved.
	published map[string]bool
	// retained holds the groups that the template has told CloudFormation to keep.
	retained []string
}

// queue has the team do a job after those that it already has.
func (w *world) queue(t *team, job func()) {
	turn := t.asked
	t.asked++
	w.Loop.Go(func() {
		w.Loop.Wait(func() bool { return t.finished == turn }, forever)
		if w.breach == nil {
			job()
		}
		t.finished++
	})
}

func (t *team) busy() bool { return t.finished < t.asked }

// designs returns those that the handlers may be acting on.
func (t *team) designs() []*design {
	return slices.DeleteFunc([]*design{t.deployed, t.tried}, func(n *design) bool { return n == nil })
}

func (w *world) status(t *team) stack.Status {
	if s := w.runner.Stack(t.name); s != nil {
		return s.Status
	}
	return stack.DeleteComplete
}

// stable reports whether the stack is at rest and claims to be as its template says.
func (w *world) stable(t *team) bool {
	return t.deployed != nil && t.tried == nil &&
		slices.Contains([]stack.Status{stack.CreateComplete, stack.UpdateComplete, stack.UpdateRollbackComplete}, w.status(t))
}

func (w *world) create(t *team, n design) {
	if w.status(t) == stack.RollbackComplete {
		w.remove(t)
	}
	if w.runner.Stack(t.name) == nil && len(t.leaked) == 0 {
		t.edited, t.unprovided = false, false
		w.deploy(t, n, w.runner.StartCreate)
		if n.Adopts {
			w.adopt(t)
		}
	}
}

// adopt hands a group of AWS's type over to ours, in two updates.
func (w *world) adopt(t *team) {
	if !w.stable(t) || t.deployed.Layout != native {
		return
	}
	w.update(t, func(n *design) { n.Retained = true })
	if w.stable(t) && t.deployed.Retained {
		w.update(t, func(n *design) { n.Layout, n.Retained, n.Adopting, n.Handed = separate, false, true, true })
	}
}

// update deploys a change of the team's design. It first tries again whatever has left the stack stuck.
func (w *world) update(t *team, change func(*design)) {
	if w.status(t) == stack.UpdateRollbackFailed {
		w.account(t, w.runner.ContinueRollback(t.name))
	}
	if w.stable(t) {
		n := *t.deployed
		n.Revision, n.Adopting = t.revisions+1, false
		change(&n)
		if t.cancelAfter > 0 {
			// An update that has reached its cleanup can no longer be cancelled.
			defer w.Loop.After(t.cancelAfter, func() { _ = w.runner.Cancel(t.name) }).Stop()
			t.cancelAfter = 0
		}
		w.deploy(t, n, w.runner.StartUpdate)
	}
}

func (w *world) deploy(t *team, n design, start func(string, stack.Input) *stack.Operation) {
	t.revisions++
	t.tried, t.last = &n, &n
	w.logf("%s deploys %s", t.name, n.since(t.deployed))
	if n.Retained {
		t.retained = append(t.retained, n.Group())
	}
	w.publishImage(t, n)
	over := w.foresee(t, &n)
	idle := !slices.ContainsFunc(w.hostsOf(t), func(h compute.Host) bool { return h.Tasks > 0 })
	if t.doomed {
		t.doomed = false
		w.runner.FailNext(t.name, "Last", 10*time.Second)
	}
	result := start(t.name, n.input()).Wait()
	over()
	if result.Completed() {
		w.noteUntriable(t, &n, result)
		t.deployed, t.untried = &n, t.untried || n.launchesBadHosts() && (idle || n.Layout == native || n.Min == 0 && n.Desired == 0)
		w.noteTakenOver(&n)
	}
	w.account(t, result)
}

func (w *world) remove(t *team) stack.Result {
	if w.runner.Stack(t.name) == nil {
		return stack.Result{Status: stack.DeleteComplete}
	}
	result := w.runner.Delete(t.name)
	w.account(t, result)
	return result
}

// account takes note of an operation's end.
func (w *world) account(t *team, result stack.Result) {
	t.leaked = append(t.leaked, result.Leaked...)
	w.report.Results = append(w.report.Results, result)
	t.unprovided = t.unprovided || t.deployed == nil &&
		slices.ContainsFunc(result.Failures, func(e stack.Event) bool { return e.LogicalID == "Provider" && e.Status == stack.CreateFailed })
	switch result.Status {
	case stack.RollbackFailed, stack.UpdateRollbackFailed, stack.DeleteFailed:
	case stack.DeleteComplete, stack.RollbackComplete:
		t.deployed, t.tried = nil, nil
	default:
		t.tried = nil
	}
	w.checkPlaces()
	w.checkConduct()
	w.checkRollback(t, result)
	w.awaitService(t)
}

// awaitService keeps the team's next operation from hiding that its last one has left the service short.
func (w *world) awaitService(t *team) {
	if n := t.deployed; n != nil {
		w.Loop.Wait(func() bool {
			s, _ := w.Compute.Service(n.Cluster, t.name)
			return s.Running >= s.Desired || w.judge.Settled()
		}, patience)
	}
}
