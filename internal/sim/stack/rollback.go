package stack

import (
	"context"
	"fmt"
	"reflect"

	"cfn-ecs-capacity/internal/sim/native"
)

// ContinueRollback tries a rollback that ended in UPDATE_ROLLBACK_FAILED again, and returns when it has ended.
func (r *Runner) ContinueRollback(name string) Result {
	s, err := r.find(name)
	if err == nil && s.Status != UpdateRollbackFailed {
		err = fmt.Errorf("stack %s is %s: there is no failed rollback to continue", name, s.Status)
	}
	if err != nil {
		return r.refuse(name, err).Wait()
	}
	return r.start(s, UpdateRollbackInProgress, (*Operation).rollBack).Wait()
}

func (o *Operation) rollBack() Status {
	if !o.restoreAll() {
		return UpdateRollbackFailed
	}
	o.enter(UpdateRollbackCleanup, "")
	return o.cleanUpRollback()
}

func (o *Operation) restoreAll() bool {
	before, attempt := o.stack.current, o.stack.pending
	return o.walk(before.order, before.needs, func(id string) bool {
		return o.restore(before.resources[id], attempt.resources[id])
	})
}

func (o *Operation) cleanUpRollback() Status {
	before, attempt := o.stack.current, o.stack.pending
	o.cleanUp(attempt, func(id string) (*Resource, string) {
		old, next := before.resources[id], attempt.resources[id]
		switch {
		case !next.supersedes(old):
			return nil, ""
		case old == nil && next.deletionPolicy == "Retain":
			return next, "Retain"
		}
		return next, "Delete"
	})
	o.stack.pending = nil
	return UpdateRollbackComplete
}

// restore undoes an update, a failed or cancelled one too, by an update with the properties swapped (assumed).
// A replacement needs no call: the old resource is still there. The old attributes stay, so a launch template's
// LatestVersionNumber remains the version that its groups go back to.
func (o *Operation) restore(old, next *Resource) bool {
	if next == nil || !next.updated || next.supersedes(old) && !o.runner.gateway.Quirk(QuirkRollbackByUpdate) {
		return true
	}
	o.report(old, UpdateInProgress, "")
	back := *old
	back.PhysicalID = next.PhysicalID
	if !reflect.DeepEqual(native.UserData(old.Properties), native.UserData(next.Properties)) {
		back.Properties = o.runner.launchable(old)
	}
	err := o.runner.provider(old.Type).update(context.Background(), job{o, o.stack, &back, next})
	if err == nil && back.PhysicalID != old.PhysicalID {
		err = fmt.Errorf("the rollback gave %s, not the earlier %s", back.PhysicalID, old.PhysicalID)
	}
	if err != nil {
		o.reportFailure(old, UpdateFailed, err)
		return false
	}
	next.updated = false
	o.report(old, UpdateComplete, "")
	return true
}
