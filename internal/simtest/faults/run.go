package faults

import (
	"crypto/sha256"
	"log/slog"
	"reflect"
	"time"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/scenario"
	"cfn-ecs-capacity/internal/steward"
)

const (
	// attempts is how often a handler tries one call before its step hears of the error.
	attempts = 4
	// lateBy is inside the time that a handler allows a call, after which it takes the call to be over.
	lateBy = 8 * time.Second
)

// run is one case under way.
type run struct {
	Case
	world *scenario.World
	phase scenario.Phase
	// callLog is set on a clean run, and trace on a replay.
	callLog *callLog
	clean   *baseline
	trace   *trace
	// shortcuts lets the run leave out work that the clean run has done already.
	shortcuts bool

	// passes counts the calls of a handler and the runs of the steward.
	calls, invocations, passes int
	// latest is the invocation that began last, and callers the one behind each set of credentials.
	latest  *stack.Invocation
	callers map[*cloud.Invocation]*stack.Invocation
	// faulty is the call that got the fault, and retries how many of its retries are still to fail.
	faulty          *cloud.Call
	retries         int
	faultInTearDown bool
	// updates counts the stack updates, and updateOf has the number of each stack's latest.
	updates  int
	updateOf map[string]int
	// cancelled names the stack whose update this run has cancelled.
	cancelled string
	// ledger is the ledger as it is now, and restingState a digest of it and the account at rest.
	ledger       ledgerCopy
	restingState [sha256.Size]byte

	outcome
}

func newRun(c Case, clean *baseline) *run {
	return &run{
		Case: c, clean: clean, outcome: outcome{work: work{}}, ledger: ledgerCopy{},
		callers: map[*cloud.Invocation]*stack.Invocation{}, updateOf: map[string]int{},
	}
}

func (r *run) execute() outcome {
	options := scenario.Options{
		Account:      sim.Options{Seed: r.Seed, SkipWire: true},
		Runner:       stack.Options{Custom: r.Entry == Custom, Handler: r.handle, BeforeInvocation: r.onInvocation, OnEvent: r.onEvent},
		OnPhase:      r.onPhase,
		Interrupt:    r.interrupts,
		SkipTearDown: r.skipsTearDown,
	}
	if r.Scenario.Traits.Has(scenario.Steward) {
		options.Runner.Steward, options.Runner.StewardActions = r.steward, steward.Permissions()
	}
	if r.trace != nil {
		options.Runner.Log = slog.New(r.trace)
	}
	if r.failures = scenario.Run(r.Scenario, options).Failures; len(r.failures) == 0 {
		r.clean.tornDown.Store(r.restingState, true)
	}
	if r.rest != nil && (r.Kind == Clean || r.faultInTearDown) {
		// Once the services have gone ECS lifts protection, and a delete that is delayed leaves time to even out the zones.
		stats := r.world.Compute.Stats()
		r.work[tearDownLaunches] = stats.Launches - r.work[launches] - (stats.Rebalances - r.rebalancesAtRest)
	}
	if r.faulty != nil && r.Kind == Stale {
		r.fired = r.fired && r.faulty.MayLag()
	}
	return r.outcome
}

func (r *run) onPhase(w *scenario.World, phase scenario.Phase) {
	r.phase = phase
	r.trace.phase(w, phase)
	switch phase {
	case scenario.SetUp:
		r.world = w
		w.Gateway.Intercept(r.onCall)
		w.Gateway.Observe(r.onAnswer)
	case scenario.Operations:
		r.work[setUpLaunches] = w.Compute.Launched()
	case scenario.Checks:
	case scenario.TearDown:
		r.comeToRest(w)
	}
}

func (r *run) onEvent(e stack.Event) {
	r.trace.event(e)
	if e.LogicalID != "" {
		return
	}
	r.callLog.event(r, e)
	if e.Status == stack.UpdateInProgress {
		r.updates++
		r.madeProvider = false
		r.updateOf[e.Stack] = r.updates
		if r.Kind == control && r.updates == r.At {
			r.cancel(e.Stack)
		}
	}
}

func (r *run) onInvocation(inv *stack.Invocation) {
	r.invocations++
	r.latest = inv
	r.callLog.invocation(r, inv)
	r.trace.invocation(r.invocations, inv)
	if !r.Kind.targetsInvocation() || r.invocations != r.At {
		return
	}
	if r.Kind == Cancel {
		r.cancel(inv.Stack)
	} else {
		inv.Repeat, r.fired = stack.Alongside, true
	}
}

func (r *run) cancel(name string) {
	r.cancelled = name
	r.fired = r.world.Runner.Cancel(name) == nil
}

// interrupts ends the body at the cancelled update, since the rest of it counts on that update.
func (r *run) interrupts(w *scenario.World, result stack.Result) bool {
	if !r.fired || result.Stack != r.cancelled {
		return false
	}
	r.rollback, r.sizesAtRollback = result, sizes(w)
	return true
}

func (r *run) onCall(c *cloud.Call) cloud.Fault {
	if !c.Principal.Product {
		return cloud.Fault{}
	}
	r.calls++
	caller := r.callerOf(c)
	r.callLog.call(r, c, caller)
	r.trace.call(r.calls, c)
	if r.calls == r.At && !r.Kind.targetsInvocation() && r.Kind != control {
		return r.inject(c, caller)
	}
	if r.retries > 0 && c.Invocation == r.faulty.Invocation {
		if reflect.DeepEqual(c.Input, r.faulty.Input) {
			r.retries--
			return r.faulty.Fault
		}
		r.retries = 0
	}
	return cloud.Fault{}
}

// callerOf returns nil for the steward. An invocation makes its first call before any other can begin.
func (r *run) callerOf(c *cloud.Call) *stack.Invocation {
	caller, known := r.callers[c.Invocation]
	if !known && c.Principal.Name != stewardName {
		caller = r.latest
		r.callers[c.Invocation] = caller
	}
	return caller
}

func (r *run) inject(c *cloud.Call, caller *stack.Invocation) cloud.Fault {
	// A run that has left the course of the clean one would get its fault somewhere else than it says.
	if planned := r.clean.callLog.calls[r.At-1]; c.Action() != planned.call.Action() || !c.At.Equal(planned.sent) {
		return cloud.Fault{}
	}
	r.faulty, r.fired, r.faultInTearDown = c, true, r.phase == scenario.TearDown
	switch r.Kind {
	case Error:
		r.retries = attempts - 1
		return cloud.Fault{Kind: cloud.FailBefore}
	case Throttle:
		r.retries = attempts - 1
		return cloud.Fault{Kind: cloud.Throttle}
	case LostReply:
		return cloud.Fault{Kind: cloud.LoseReply}
	case Kill:
		return cloud.Fault{Kind: cloud.KillAfter}
	case Stale:
		return cloud.Fault{Kind: cloud.StaleRead}
	case Late:
		return cloud.Fault{Kind: cloud.LandLate, Delay: lateBy}
	default:
		if r.fired = false; caller != nil {
			r.cancel(caller.Stack)
		}
		return cloud.Fault{}
	}
}

func (r *run) onAnswer(c *cloud.Call, output any, err error) {
	r.callLog.answer(c, err)
	r.trace.answer(c, output, err)
	if c.Principal.Product && c.Write && err == nil {
		r.ledger.note(c)
		r.madeProvider = r.madeProvider || c.Operation == "CreateCapacityProvider"
		if startsDeployment(c) {
			r.work[deployments]++
		}
	}
}
