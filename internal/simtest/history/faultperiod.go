package history

import (
	"math/rand/v2"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	faultPeriodLength = 20 * time.Minute
	// longestPause is twice a lease's term.
	longestPause = 2 * time.Minute
)

// faultPeriod is a time in which calls and invocations go wrong in one way. It has its own source of chance, so that
// taking another step out of a history disturbs it little.
type faultPeriod struct {
	kind  cloud.FaultKind
	until time.Time
	rand  *rand.Rand
}

// duplicates is the kind of the period that leaves calls alone and delivers invocations twice.
const duplicates = cloud.NoFault

func faultVerbs() []verb {
	all := []verb{faultVerb("duplicate", duplicates)}
	for kind := cloud.FailBefore; kind <= cloud.LandLate; kind++ {
		all = append(all, faultVerb(kind.String(), kind))
	}
	return all
}

func faultVerb(name string, kind cloud.FaultKind) verb {
	return verb{name, 1, func(w *world, _ *team, d dice) {
		source := rand.New(rand.NewPCG(uint64(d), 0)) //nolint:gosec // It has to be repeatable.
		w.faultPeriods = append(w.faultPeriods, faultPeriod{kind, w.Loop.Now().Add(faultPeriodLength), source})
		w.obstruct(nil, faultPeriodLength)
	}}
}

func (w *world) activeFaults() []faultPeriod {
	w.faultPeriods = slices.DeleteFunc(w.faultPeriods, func(p faultPeriod) bool { return !w.Loop.Now().Before(p.until) })
	return w.faultPeriods
}

func (w *world) spoilCall(c *cloud.Call) cloud.Fault {
	for _, p := range w.activeFaults() {
		if c.Principal.Product && p.kind != duplicates && p.rand.Float64() < p.rate(c) {
			fault := cloud.Fault{Kind: p.kind, Delay: p.delay()}
			w.report.Faults++
			w.logf("fault: %s %s at %s of %s", fault.Kind, fault.Delay, c.Action(), c.Principal.Name)
			return fault
		}
	}
	return cloud.Fault{}
}

// rate favours writes to AWS, which are few and where the harm is.
func (p faultPeriod) rate(c *cloud.Call) float64 {
	switch {
	case p.kind == cloud.StaleRead:
		return 0.5
	case c.Write && c.Service != "dynamodb":
		return 0.4
	}
	return 0.03
}

// delay keeps a late write within the time that the handlers allow for one. No lease can guard against a later one.
func (p faultPeriod) delay() time.Duration {
	upTo := func(limit time.Duration) time.Duration {
		return time.Duration(1+p.rand.Int64N(int64(limit/time.Second)-1)) * time.Second
	}
	switch p.kind {
	case cloud.PauseBefore, cloud.PauseAfter:
		return upTo(longestPause)
	case cloud.LandLate:
		return upTo(awsapi.CallTimeout)
	}
	return 0
}

func (w *world) repeatInvocation(inv *stack.Invocation) {
	for _, p := range w.activeFaults() {
		if p.kind == duplicates && !inv.Repeated && p.rand.IntN(3) == 0 {
			inv.Repeat = pick(p.rand, stack.Afterwards, stack.Alongside)
			w.report.Faults++
			w.logf("fault: %s of %s in %s is delivered twice", inv.Action, inv.LogicalID, inv.Stack)
		}
	}
}
