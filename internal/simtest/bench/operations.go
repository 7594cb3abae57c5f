package bench

import (
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// operation is a stack operation on a group with its own provider.
type operation struct {
	name    string
	floor   func(path) time.Duration
	prepare func(*world)
	run     func(*world) stack.Result
	// verify fails an operation that was quick because it left its work undone.
	verify func(*world)
}

// operations returns create, roll, replace and delete.
func operations() []operation {
	return []operation{{
		name: "create", floor: path.create, prepare: func(*world) {},
		run:    func(w *world) stack.Result { return w.runner.Create(blue, w.capacity(blue, nil)) },
		verify: (*world).expectJoined,
	}, {
		name: "roll", floor: path.roll, prepare: (*world).prepareServing,
		run: func(w *world) stack.Result {
			return w.runner.Update(blue, w.capacity(blue, map[string]string{"Image": "ami-2"}))
		},
		verify: func(w *world) { w.expectTasksOn(blue, "ami-2") },
	}, {
		name: "replace", floor: path.replace, prepare: (*world).prepareServing,
		run:    func(w *world) stack.Result { return w.runner.Update(blue, w.capacity(green, nil)) },
		verify: (*world).expectOnlyGreen,
	}, {
		name: "delete", floor: path.delete, prepare: func(w *world) { w.prepareDelete(nil) },
		run:    func(w *world) stack.Result { return w.runner.Delete(blue) },
		verify: (*world).expectOnlyGreen,
	}}
}

// prepareServing leaves every task on blue, by a strategy that names it.
func (w *world) prepareServing() {
	w.addCapacity(blue, nil)
	w.addServices(blue)
}

// prepareDelete leaves every task on blue, named by no strategy, with room on green: only the drain moves them.
func (w *world) prepareDelete(parameters map[string]string) {
	w.addCapacity(blue, parameters)
	w.addServices("")
	w.addCapacity(green, nil)
}

func (w *world) expectJoined() {
	joined := 0
	for _, host := range w.Compute.Hosts(blue) {
		if host.Status == "ACTIVE" {
			joined++
		}
	}
	if joined != w.size.Hosts || !slices.Contains(w.Compute.Providers(clusterName), blue) {
		w.fail(fmt.Errorf("%d of %d hosts have joined, and the cluster has %v", joined, w.size.Hosts, w.Compute.Providers(clusterName)))
	}
}

func (w *world) expectOnlyGreen() {
	w.expectTasksOn(green, "ami-1")
	if left := append(w.Compute.Groups(), w.Compute.Providers(clusterName)...); slices.Contains(left, blue) {
		w.fail(fmt.Errorf("%s is still there, as a group or a provider", blue))
	}
}

// measure runs the operation in an account of its own. It is an error if the operation fails or does harm.
func (o operation) measure(size Size, seed uint64) (Measurement, error) {
	w := newWorld(size, sim.Options{Seed: seed, SkipWire: true})
	judge := verdict.New(w.Account, w.runner)
	m := Measurement{Operation: o.name, Size: size, Seed: seed, Floor: o.floor(path{w.Compute.Latencies(), size}).Seconds()}
	if o.prepare(w); w.err == nil {
		w.Compute.ResetStats()
		w.runner.ResetStats()
		w.meter = &meter{}
		result := o.run(w)
		w.fail(result.Err())
		m.record(w, result)
		o.verify(w)
		if harms := judge.Settle(); len(harms) > 0 {
			w.fail(fmt.Errorf("it did harm: %v", harms))
		}
	}
	if err := w.close(); err != nil {
		return m, fmt.Errorf("%s of %d hosts, seed %d: %w", o.name, size.Hosts, seed, err)
	}
	return m, nil
}
