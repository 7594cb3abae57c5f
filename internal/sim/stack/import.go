package stack

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"cfn-ecs-capacity/internal/cfn/template"
)

// Import brings existing resources into a stack, which it creates if need be, and returns when it has ended.
// identifiers maps each new logical id to what Ref will give, such as "cluster|provider". As in CloudFormation, each
// needs a DeletionPolicy, nothing else may change, and only read handlers are called.
func (r *Runner) Import(name string, in Input, identifiers map[string]string) Result {
	find := r.updatable
	if r.stacks[name] == nil {
		find = r.newStack
	}
	p, err := r.newPlan(find, name, in)
	if err == nil {
		err = p.checkImport(identifiers)
	}
	if err != nil {
		return r.refuse(name, err).Wait()
	}
	return r.start(p.stack, ImportInProgress, func(o *Operation) Status { return o.importAll(p, identifiers) }).Wait()
}

func (p *plan) checkImport(identifiers map[string]string) error {
	before := p.stack.current
	for _, id := range slices.Sorted(maps.Keys(identifiers)) {
		switch declared, ok := p.declared[id]; {
		case !ok || before.resources[id] != nil:
			return fmt.Errorf("%s cannot be imported: it is not a new resource of the template", id)
		case template.IsCustom(declared.Type):
			return fmt.Errorf("%s cannot be imported: custom resources do not support import", id)
		case !p.template.Resource(id).Has("DeletionPolicy"):
			return fmt.Errorf("%s cannot be imported without a DeletionPolicy", id)
		}
	}
	for _, id := range p.with(before).order {
		if _, kept := p.declared[id]; !kept || before.resources[id] == nil && identifiers[id] == "" {
			return fmt.Errorf("an import cannot also create or delete a resource: %s", id)
		}
	}
	return nil
}

func (o *Operation) importAll(p *plan, identifiers map[string]string) Status {
	before := o.stack.current
	o.walk(p.order, p.needs, func(id string) bool {
		r, err := p.resolve(id)
		p.resources[id] = r
		switch old := before.resources[id]; {
		case err != nil:
		case old == nil:
			err = o.importOne(r, identifiers[id])
		case o.runner.unchanged(old, r):
			r.inherit(old)
		default:
			err = errors.New("an import cannot also change a resource")
		}
		if err != nil {
			o.reportFailure(r, ImportFailed, err)
		}
		return err == nil
	})
	if !o.failed() {
		o.publish(p)
	}
	if !o.failed() {
		o.stack.current = p.revision
		return ImportComplete
	}
	for id := range identifiers {
		if r := p.resources[id]; r != nil {
			o.runner.unclaim(r)
		}
	}
	return ImportRollbackComplete
}

func (o *Operation) importOne(r *Resource, id string) error {
	r.PhysicalID = id
	o.report(r, ImportInProgress, "")
	if err := o.runner.claim(o.stack, r, id); err != nil {
		return err
	}
	if _, err := o.runner.provider(r.Type).differences(o.ctx, job{stack: o.stack, resource: r}); err != nil {
		return err
	}
	o.report(r, ImportComplete, "")
	return nil
}
