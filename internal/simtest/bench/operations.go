package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// The operations.
const create, roll, replace, remove = "create", "roll", "replace", "delete"

// operation is a stack operation on groups that have their own providers.
type operation struct {
	floor   func(*path) time.Duration
	prepare func(*world)
	run     func(*world) stack.Result
	// verify fails an operation that was quick because it left its work undone.
	verify func(*world)
}

var operations = map[string]operation{
	create:  {(*path).create, func(*world) {}, (*world).createBlue, (*world).expectJoined},
	roll:    {(*path).roll, (*world).prepareServing, (*world).rollBlue, (*world).expectRolled},
	replace: {(*path).replace, (*world).prepareServing, (*world).replaceBlue, (*world).expectOnlyGreen},
	remove:  {(*path).delete, (*world).prepareDelete, (*world).deleteBlue, (*world).expectOnlyGreen},
}

// prepareServing leaves every task on blue, by a strategy that names it.
func (w *world) prepareServing() {
	w.createBlue()
	w.addTasks(true)
}

// prepareDelete leaves every task on blue, named by no strategy, with room on green: only the drain moves them.
func (w *world) prepareDelete() {
	w.createBlue()
	if w.addTasks(false); w.room() == 0 || w.err != nil {
		return
	}
	in := w.successor(green, w.room())
	if w.Pools == clusterProviders {
		in.Parameters["Provider"] = "false"
	}
	w.fail(w.runner.Create(green, in).Err())
	w.rest()
}

func (w *world) rollBlue() stack.Result {
	return w.eachPool(func(name string, _ int) *stack.Operation {
		return w.runner.StartUpdate(name, w.capacity(name, w.Hosts/w.Pools, newImage))
	})
}

func (w *world) replaceBlue() stack.Result {
	return w.eachPool(func(name string, i int) *stack.Operation {
		return w.runner.StartUpdate(name, w.successor(w.pool(green, i), w.room()/w.Pools))
	})
}

func (w *world) deleteBlue() stack.Result {
	return w.eachPool(func(name string, _ int) *stack.Operation { return w.runner.StartDelete(name) })
}

// expect fails unless the groups of a colour have this many hosts of the image, which run this many tasks but for daemons.
func (w *world) expect(colour, image string, hosts, tasks int) {
	active, running := 0, 0
	for _, host := range w.Compute.Hosts("") {
		if strings.HasPrefix(host.Group, colour) && host.Status == "ACTIVE" && host.Image == image {
			active, running = active+1, running+host.Tasks
		}
	}
	if active != hosts || running != tasks {
		w.fail(fmt.Errorf("%s has %d hosts of %s with %d tasks, and should have %d with %d", colour, active, image, running, hosts, tasks))
	}
}

func (w *world) expectJoined() {
	w.expect(blue, oldImage, w.Hosts, 0)
	w.expectProviders(w.Pools)
}

func (w *world) expectRolled() { w.expect(blue, newImage, w.Hosts, w.tasks()) }

func (w *world) expectOnlyGreen() {
	w.expect(green, oldImage, w.room(), w.tasks())
	left := append(w.Compute.Groups(), w.Compute.Providers(clusterName)...)
	if i := slices.IndexFunc(left, func(name string) bool { return strings.HasPrefix(name, blue) }); i >= 0 {
		w.fail(fmt.Errorf("%s is still there, as a group or a provider", left[i]))
	}
}

func (w *world) expectNoHarm(judge *verdict.Judge) {
	if harms := judge.Settle(); len(harms) > 0 {
		w.fail(fmt.Errorf("it did harm of %d kinds and subjects, such as %v", len(harms), harms[0]))
	}
}

// Measure runs the case in an account of its own. It is an error if the operation fails or does harm, and the
// measurement then has what happened until that.
func (c Case) Measure() (Measurement, error) {
	c.Size = c.complete()
	m := Measurement{Case: c}
	if err := c.check(); err != nil {
		return m, err
	}
	o, w := operations[c.Operation], usualWorld(c)
	m.Bounds = boundsOf(c, w.Compute.Latencies())
	judge := verdict.New(w.Account, w.runner)
	if o.prepare(w); w.err == nil {
		w.startMeter()
		m.record(w, o.run(w))
		o.verify(w)
		w.expectNoHarm(judge)
	}
	if err := w.close(); err != nil {
		m.Failure = err.Error()
		return m, fmt.Errorf("%s: %w", c, err)
	}
	return m, nil
}
