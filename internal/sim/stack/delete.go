package stack

import (
	"context"
	"fmt"
	"time"
)

// A cleanup tries three times, then drops the resource from the stack and leaves it running (CloudFormation User
// Guide, "Troubleshooting CloudFormation"). The pause is assumed.
const (
	cleanupTries = 3
	cleanupPause = 3 * time.Minute
)

// StartDelete starts what Delete does. A delete that failed can be started again.
func (r *Runner) StartDelete(name string) *Operation {
	s, err := r.find(name)
	switch {
	case err != nil:
	case s.Status.Busy():
		err = fmt.Errorf("stack %s is %s and cannot be deleted yet", name, s.Status)
	default:
		err = r.checkExports(s, nil)
	}
	if err != nil {
		return r.refuse(name, err)
	}
	s.current.outputs = nil
	return r.start(s, DeleteInProgress, func(o *Operation) Status {
		if o.tearDown(false) {
			return DeleteComplete
		}
		return DeleteFailed
	})
}

// tearDown deletes all that the stack holds. A resource that fails keeps those that it depends on.
func (o *Operation) tearDown(rollingBack bool) bool {
	current, pending := o.stack.current, o.stack.pending
	if pending == nil {
		pending = newRevision(nil)
	}
	all := pending.with(current)
	deleted := o.walk(all.order, all.neededBy(), func(id string) bool {
		old, stray := current.resources[id], pending.resources[id]
		if stray.supersedes(old) && !o.remove(stray, stray.deletionPolicy) {
			return false
		}
		if old == nil {
			return true
		}
		policy := old.deletionPolicy
		if rollingBack && policy == "RetainExceptOnCreate" {
			policy = "Delete"
		}
		return o.remove(old, policy)
	})
	if deleted {
		o.stack.current, o.stack.pending = newRevision(nil), nil
	}
	return deleted
}

// cleanUp deletes what pick names for each logical id, with the policy that it gives, dependants first.
func (o *Operation) cleanUp(from *revision, pick func(id string) (*Resource, string)) {
	o.walk(from.order, from.neededBy(), func(id string) bool {
		r, policy := pick(id)
		if r == nil {
			o.cleanUpWithin(from.resources[id])
		}
		for try := 1; r != nil && !o.remove(r, policy); try++ {
			if try == cleanupTries {
				o.result.Leaked = append(o.result.Leaked, *r)
				if o.forget(r); r.nested != nil {
					r.nested.givenUp = true
				}
				break
			}
			o.runner.loop.Wait(nil, cleanupPause)
		}
		return true
	})
}

func (o *Operation) remove(r *Resource, policy string) bool {
	switch {
	case r.gone, r.PhysicalID == "":
	case policy == "Retain", policy == "RetainExceptOnCreate":
		o.report(r, DeleteSkipped, "")
	default:
		o.report(r, DeleteInProgress, "")
		err := o.runner.provider(r.Type).remove(context.Background(), job{operation: o, stack: o.stack, resource: r})
		if err != nil {
			o.reportFailure(r, DeleteFailed, err)
			return false
		}
		o.report(r, DeleteComplete, "")
	}
	o.forget(r)
	return true
}

func (o *Operation) forget(r *Resource) {
	r.gone = true
	o.runner.unclaim(r)
}
