package scenario

import (
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// Phase is a part of a run.
type Phase int

// The phases, in order.
const (
	// SetUp builds the starting point.
	SetUp Phase = iota
	// Operations runs from World.Begin to the end of the body.
	Operations
	// Checks applies the standing checks, drift detection among them.
	Checks
	// TearDown deletes the stacks that are left, and what the body made by hand.
	TearDown
)

// Options say how a scenario is run. The zero value is a hostile account and the registry's entry point.
type Options struct {
	// Account and Runner are passed on, with what the scenario's traits and the World need added.
	Account sim.Options
	Runner  stack.Options
	// Quirks are turned on after the runner is made, so its own may be among them.
	Quirks []string
	// OnPhase is called as each phase begins: the place to add and remove faults.
	OnPhase func(*World, Phase)
	// Interrupt sees the result of each operation before the body does. When it returns true the rest of the body is
	// skipped, and the run goes on with the standing checks. It serves a caller that has cancelled the operation.
	Interrupt func(*World, stack.Result) bool
	// SkipTearDown is asked as the teardown begins. It serves a caller that has seen the teardown from this very state.
	SkipTearDown func(*World) bool
}

// Report is the outcome of a run. End, Writes and Stats are taken at the end of the body.
type Report struct {
	// Options are those of the run.
	Options Options
	// Failures is empty when the scenario held.
	Failures []string
	// FailedAt is the simulated time of the first failure.
	FailedAt time.Time
	// Interrupted is set when Options.Interrupt ended the body.
	Interrupted bool
	Events      []stack.Event
	End         sim.Snapshot
	// Writes counts this project's successful writes since World.Begin by IAM action, the ledger's apart.
	Writes map[string]int
	// Stats counts from World.Begin.
	Stats compute.Stats
	// Used has the IAM actions that each principal needed in the whole run.
	Used map[string][]string
}

// Run runs a scenario in an account of its own. Any number of runs may go on at once.
func Run(s Scenario, options Options) Report {
	t := &recorder{}
	w := newWorld(t, s, options)
	defer w.Close()
	t.now = w.Loop.Now
	report := Report{Options: options}
	t.guard(func() {
		w.enter(SetUp)
		report.Interrupted = interrupted(func() { s.Body(t, w) })
		if report.Interrupted {
			t.dropAssertions()
		}
		w.waitForStacks()
		report.End, report.Writes, report.Stats = w.Snapshot(), w.Writes(), w.Compute.Stats()
		w.enter(Checks)
		w.checkEnd()
		w.enter(TearDown)
		if options.SkipTearDown == nil || !options.SkipTearDown(w) {
			w.tearDown()
		}
	})
	t.guard(w.checkHarm)
	w.checkConduct()
	report.Failures, report.FailedAt = t.failures, t.first
	report.Events, report.Used = w.Runner.Events(), w.Gateway.Used()
	return report
}

// A body is left early by a panic with one of these values.
type (
	failNow   struct{}
	interrupt struct{}
)

func interrupted(body func()) (was bool) {
	defer func() {
		cause := recover()
		if _, was = cause.(interrupt); cause != nil && !was {
			panic(cause)
		}
	}()
	body()
	return false
}

// recorder is the T of a run.
type recorder struct {
	now      func() time.Time
	failures []string
	first    time.Time
}

// callers matches the end of testify's trace, which is the same in every failure.
var callers = regexp.MustCompile(`(?s)\n[^\n]*/scenario/run\.go:\d+.*?\n\tError:`)

func (r *recorder) Errorf(format string, args ...any) {
	if len(r.failures) == 0 {
		r.first = r.now()
	}
	r.failures = append(r.failures, callers.ReplaceAllString(fmt.Sprintf(format, args...), "\n\tError:"))
}

// dropAssertions forgets what an interrupted body has asserted about the operation that was cancelled under it. What
// World.Always and the standing checks have found stays.
func (r *recorder) dropAssertions() {
	r.failures = slices.DeleteFunc(r.failures, func(failure string) bool { return strings.Contains(failure, "Error Trace:") })
}

func (*recorder) FailNow() { panic(failNow{}) }

// guard turns a panic into a failure, so that one broken run does not end a sweep.
func (r *recorder) guard(run func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (failNow{}) {
			r.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	run()
}
