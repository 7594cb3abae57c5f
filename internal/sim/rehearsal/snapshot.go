package rehearsal

import (
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/restore"
	"cfn-ecs-capacity/internal/sim/stack"
)

// lull lets what was under way in a snapshot end, so that the first operation does not answer for it.
const lull = 10 * time.Minute

// From returns the account of a snapshot or, for nil, an empty one.
func From(inv *inventory.Inventory, seed uint64, options stack.Options) (*Account, error) {
	if inv == nil {
		return New(seed, options), nil
	}
	r := open(sim.Options{Seed: seed, Start: inv.TakenAt}, options)
	if err := restore.Into(r.Account, r.Stacks, inv); err != nil {
		r.Close()
		return nil, fmt.Errorf("the snapshot cannot be loaded: %w", err)
	}
	r.Loop.Wait(nil, lull)
	if s := r.Compute.Stats(); s.Launches+s.Terminations+s.TaskMoves > 0 {
		r.Stacks.Note(fmt.Sprintf("The snapshot was not at rest. Left alone for %.0f minutes before the first operation, it had "+
			"hosts: %d launched, %d terminated; tasks: %d moved.", lull.Minutes(), s.Launches, s.Terminations, s.TaskMoves))
	}
	r.judged().judge.Inherit()
	return r, nil
}

// standing reports whether the snapshot has a stack.
func (p Plan) standing(name string) bool { return p.From != nil && p.From.Stack(name) != nil }

// fitToSnapshot refuses the stacks that cannot be rehearsed, and completes the deployments to the others.
func (t *trial) fitToSnapshot() error {
	for _, name := range t.Delete {
		if !t.standing(name) {
			return fmt.Errorf("the snapshot has no stack %s", name)
		}
		if err := t.Stacks.Unfit(name); err != nil {
			return err
		}
		t.Stacks.NoteInert(name)
	}
	t.Deployments = slices.Clone(t.Deployments)
	for i, d := range t.Deployments {
		if err := t.Stacks.Unfit(d.Stack); err != nil {
			return err
		}
		t.Deployments[i].Input = t.Stacks.Keep(d.Stack, d.Input)
	}
	return nil
}

// doomed lists the stacks to delete, in order. A stack of the snapshot that stays keeps those that were created before
// its last update, which it may now need. all is false if one that was deployed to stays.
func (t *trial) doomed() (names []string, all bool) {
	var going []Deployment
	for _, name := range t.Delete {
		if !slices.ContainsFunc(t.Deployments, func(d Deployment) bool { return d.Stack == name }) {
			going = append(going, Deployment{Stack: name})
		}
	}
	all = true
	var staying []string
	for _, d := range slices.Backward(t.Deployments) {
		if !slices.Contains(t.Delete, d.Stack) && (t.standing(d.Stack) || !all && !d.Dependent) {
			staying, all = append(staying, d.Stack), false
		}
	}
	order := deletionOrder(slices.Concat(going, t.Deployments))
	return slices.DeleteFunc(order, func(name string) bool { return slices.Contains(staying, name) }), all
}
