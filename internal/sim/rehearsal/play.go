package rehearsal

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

func (t *trial) play() error {
	if err := t.fitToSnapshot(); err != nil {
		return err
	}
	if err := t.prepare(t.Deployments); err != nil {
		return err
	}
	before := t.Compute.Snapshot()
	var created []string
	for _, d := range t.Deployments {
		deploy := t.update
		if !slices.Contains(created, d.Stack) && !t.standing(d.Stack) {
			deploy, created = t.create, append(created, d.Stack)
		}
		if err := deploy(d); err != nil {
			return err
		}
	}
	if err := t.checkMovedImages(); err != nil {
		return err
	}
	if t.RunFor > 0 {
		t.rest(cmp.Or(underTrial(t.Deployments), cmp.Or(t.Delete...)))
	}
	doomed, all := t.doomed()
	for _, name := range doomed {
		if err := t.operate(Delete, Deployment{Stack: name}, func() stack.Result { return t.Stacks.Delete(name) }); err != nil {
			return err
		}
	}
	if !all {
		return nil
	}
	left := t.Compute.Snapshot()
	maps.DeleteFunc(left, func(key, _ string) bool { _, old := before[key]; return old })
	t.left = slices.Sorted(maps.Keys(left))
	return nil
}

// underTrial names the last stack that is deployed for its own sake.
func underTrial(deployments []Deployment) (name string) {
	for _, d := range deployments {
		if !d.Dependent {
			name = d.Stack
		}
	}
	return name
}

// deletionOrder is the reverse of the order of creation, with each stack before those that it last needed.
func deletionOrder(deployments []Deployment) []string {
	last := map[string]Deployment{}
	for _, d := range deployments {
		last[d.Stack] = d
	}
	var order []string
	var place func(name string)
	place = func(name string) {
		d, waiting := last[name]
		if !waiting {
			return
		}
		delete(last, name)
		for _, need := range d.Needs {
			place(need)
		}
		order = append(order, name)
	}
	for _, dependent := range []bool{false, true} {
		for _, d := range deployments {
			if d.Dependent == dependent {
				place(d.Stack)
			}
		}
	}
	slices.Reverse(order)
	return order
}

func (t *trial) create(d Deployment) error {
	return t.operate(Create, d, func() stack.Result { return t.Stacks.Create(d.Stack, d.Input) })
}

func (t *trial) update(d Deployment) error {
	t.updated = true
	return t.operate(Update, d, func() stack.Result {
		t.Faults.strike(t.Compute)
		defer t.Compute.SpoilNextHosts(0) // An update that launched nothing leaves no dud to whatever comes next.
		if d.RollBack {
			return t.Stacks.RollBack(d.Stack, d.Input)
		}
		return t.Stacks.Update(d.Stack, d.Input)
	})
}

func (t *trial) operate(action Action, d Deployment, operation func() stack.Result) error {
	o := t.record(action, d, operation)
	if o.RolledBack() {
		return nil
	}
	if o.Completed() && len(o.Leaked) > 0 && slices.Contains(t.Allowed, verdict.Leaked) {
		return errLeftBehind
	}
	return o.Err()
}

func (t *trial) record(action Action, d Deployment, operation func() stack.Result) Outcome {
	op := Operation{Action: action, Deployment: d, Start: t.Loop.Now()}
	t.observer.Begin(op)
	o := t.sampled(operation)
	t.harms = append(t.harms, o.Harms...)
	t.observer.End(op, o)
	return o
}

// rest lets time pass with no stack operation.
func (t *trial) rest(name string) {
	end := t.Loop.Now().Add(t.RunFor)
	t.record(Run, Deployment{Stack: name}, func() stack.Result {
		t.moveImages()
		t.disrupt()
		for last := t.count(); t.Loop.Now().Before(end); {
			t.Loop.Wait(nil, min(time.Minute, end.Sub(t.Loop.Now())))
			if now := t.count(); now != last {
				t.observer.Changed(t.Loop.Now(), now)
				last = now
			}
		}
		t.Compute.SpoilNextHosts(0)
		t.noteStewardTrouble()
		return stack.Result{Stack: name, Status: t.Stacks.Stack(name).Status, Took: t.RunFor}
	})
}
