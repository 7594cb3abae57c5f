package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
)

// StartCreate starts what Create does.
func (r *Runner) StartCreate(name string, in Input) *Operation {
	p, err := r.newPlan(r.newStack, name, in)
	if err != nil {
		return r.refuse(name, err)
	}
	s, before := p.stack, p.stack.current
	s.current = p.revision
	return r.start(s, CreateInProgress, func(o *Operation) Status {
		if o.advance(p, before) {
			return CreateComplete
		}
		o.enter(RollbackInProgress, o.result.Reason)
		if o.tearDown(true) {
			return RollbackComplete
		}
		return RollbackFailed
	})
}

// StartUpdate starts what Update does. An update that changes nothing completes, where CloudFormation would refuse it.
func (r *Runner) StartUpdate(name string, in Input) *Operation {
	p, err := r.newPlan(r.updatable, name, in)
	if err != nil {
		return r.refuse(name, err)
	}
	p.stack.pending = p.revision
	return r.start(p.stack, UpdateInProgress, func(o *Operation) Status {
		if !o.attempt(p) {
			return o.rollBack()
		}
		return o.cleanUpUpdate()
	})
}

// attempt takes an update to the start of its cleanup, or else of its rollback.
func (o *Operation) attempt(p *plan) bool {
	s := o.stack
	if !o.advance(p, s.current) {
		o.enter(UpdateRollbackInProgress, o.result.Reason)
		return false
	}
	s.current, s.pending, s.retiring = p.revision, nil, s.current
	o.enter(UpdateCleanup, "")
	return true
}

func (o *Operation) cleanUpUpdate() Status {
	before, after := o.stack.retiring, o.stack.current
	o.cleanUp(before, func(id string) (*Resource, string) {
		old, next := before.resources[id], after.resources[id]
		switch {
		case next == nil:
			return old, old.deletionPolicy
		case next.supersedes(old):
			return old, next.replacePolicy
		}
		return nil, ""
	})
	o.stack.retiring = nil
	return UpdateComplete
}

// advance creates, updates and replaces resources in the order of their dependencies. The first failure cancels the
// work on the others.
func (o *Operation) advance(p *plan, before *revision) bool {
	o.walk(p.order, p.needs, func(id string) bool {
		if o.failed() {
			return false
		}
		old := before.resources[id]
		next, err := p.resolve(id)
		if err == nil {
			p.resources[id] = next
			o.runner.reveal(old, next)
			err = o.bringAbout(old, next)
		}
		switch {
		case err != nil && old == nil:
			o.reportFailure(next, CreateFailed, cancelled(err, "creation"))
		case err != nil:
			o.reportFailure(next, UpdateFailed, cancelled(err, "update"))
		}
		return err == nil
	})
	if !o.failed() {
		o.publish(p)
	}
	return !o.failed()
}

func (o *Operation) bringAbout(old, next *Resource) error {
	provider := o.runner.provider(next.Type)
	switch {
	case old == nil:
		return o.create(next, CreateInProgress, CreateComplete, "")
	case !provider.replaces(old, next):
	case provider.identifier(next) != "" && provider.identifier(next) == old.claimed:
		next.inherit(old)
		return fmt.Errorf("CloudFormation cannot update a stack when a custom-named resource requires replacing. "+
			"Rename %s and update the stack again", old.claimed)
	default:
		return o.create(next, UpdateInProgress, UpdateComplete, "the update replaces "+old.PhysicalID)
	}
	next.inherit(old)
	old, drifted, err := o.baseline(old)
	// Every nested stack is updated, since its template may have changed (CloudFormation Template Reference, AWS::CloudFormation::Stack).
	if err != nil || !drifted && next.nested == nil && o.runner.unchanged(old, next) {
		return err
	}
	next.updated = true
	o.report(next, UpdateInProgress, "")
	if err := o.injectedFailure(next); err != nil {
		return err
	}
	if err := provider.update(o.ctx, job{o, o.stack, next, old}); err != nil {
		return err
	}
	o.report(next, UpdateComplete, "")
	return nil
}

func (r *Resource) inherit(old *Resource) {
	r.PhysicalID, r.attributes, r.claimed, r.nested = old.PhysicalID, old.attributes, old.claimed, old.nested
}

// unchanged looks at the resource's own evaluated properties only. That a dependency was replaced under the same
// name triggers nothing (assumed).
func (r *Runner) unchanged(old, next *Resource) bool {
	return reflect.DeepEqual(old.Properties, next.Properties) &&
		(!r.provider(next.Type).takesStackTags() || maps.Equal(old.tags, next.tags))
}

func (o *Operation) create(r *Resource, started, complete Status, reason string) error {
	provider := o.runner.provider(r.Type)
	r.created = true
	o.report(r, started, reason)
	err := o.injectedFailure(r)
	if err == nil {
		err = o.runner.claim(o.stack, r, provider.identifier(r))
	}
	if err == nil {
		err = provider.create(o.ctx, job{operation: o, stack: o.stack, resource: r})
	}
	if err == nil {
		o.report(r, complete, "")
	} else if r.PhysicalID == "" {
		o.runner.unclaim(r)
	}
	return err
}

var errInjected = errors.New("simulated fault: the resource was made to fail")

func (o *Operation) injectedFailure(r *Resource) error {
	key := [2]string{o.stack.Name, r.LogicalID}
	delay, armed := o.runner.failures[key]
	if !armed {
		return nil
	}
	delete(o.runner.failures, key)
	if err := o.runner.loop.Sleep(o.ctx, delay); err != nil {
		return err
	}
	return errInjected
}

// claim keeps two resources of one type from sharing an identifier, in one stack or in two
// (aws/containers-roadmap#631).
func (r *Runner) claim(s *Stack, resource *Resource, id string) error {
	if id == "" || id == resource.claimed {
		return nil
	}
	key := identity{resource.Type, id}
	if owner := r.owners[key]; owner != nil {
		return fmt.Errorf("%s already exists in stack %s", id, owner.ID)
	}
	r.unclaim(resource)
	r.owners[key], resource.claimed = s, id
	return nil
}

func (r *Runner) unclaim(resource *Resource) {
	delete(r.owners, identity{resource.Type, resource.claimed})
	resource.claimed = ""
}

// cancelled words the end of a context as CloudFormation does.
func cancelled(err error, what string) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("Resource " + what + " cancelled")
	}
	return err
}
