package stack

// MadeToFail is the reason of a RollBack whose update had nothing wrong with it.
const MadeToFail = "made to fail after its last resource, to rehearse the rollback"

// RollBack is an Update that fails once all of its resources have been updated, so that every one of them is rolled back.
func (r *Runner) RollBack(name string, in Input) Result {
	p, err := r.newPlan(r.updatable, name, in)
	if err != nil {
		return r.refuse(name, err).Wait()
	}
	p.stack.pending = p.revision
	return r.start(p.stack, UpdateInProgress, func(o *Operation) Status {
		o.advance(p, p.stack.current)
		o.fail(MadeToFail)
		o.enter(UpdateRollbackInProgress, o.result.Reason)
		return o.rollBack()
	}).Wait()
}

// RolledBack reports whether a RollBack has gone as planned: nothing failed by itself, and nothing was left behind.
func (r Result) RolledBack() bool {
	return r.Status == UpdateRollbackComplete && r.Reason == MadeToFail && len(r.Leaked) == 0
}
