package stack

import (
	"slices"

	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/inventory/redact"
)

// outsideExports returns a snapshot's exports whose stacks it does not hold.
func (r *Runner) outsideExports() []inventory.Export {
	if r.from == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.from.Exports), func(e inventory.Export) bool { return r.from.Stack(e.StackID) != nil })
}

// outsideImporters returns the stacks that import an export, and that the snapshot does not hold or cannot follow.
func (r *Runner) outsideImporters(export string) []string {
	if r.from == nil {
		return nil
	}
	at := slices.IndexFunc(r.from.Exports, func(e inventory.Export) bool { return e.Name == export })
	if at < 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.from.Exports[at].ImportedBy), func(name string) bool {
		s := r.stacks[name]
		return r.from.Stack(name) != nil && (s == nil || s.deployed == nil || s.deployed.fault == nil)
	})
}

// exportNamed finds the export that a name with digests in it stands for.
func (r *Runner) exportNamed(name string) string {
	if r.from != nil && redact.Has(name) {
		for _, e := range r.from.Exports {
			if r.from.Same(name, e.Name) {
				return e.Name
			}
		}
	}
	return name
}
