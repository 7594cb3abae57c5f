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
	stormLength = 20 * time.Minute
	// longestPause is twice a lease's term.
	longestPause = 2 * time.Minute
)

// storm is a time in which calls and invocations go wrong in one way. It has its own source of chance, so that taking
// another step out of a history disturbs it little.
type storm struct {
	kind  cloud.FaultKind
	until time.Time
	rand  *rand.Rand
}

// duplicates is the kind of the storm that leaves calls alone and delivers invocations twice.
const duplicates = cloud.NoFault

func storms() []verb {
	all := []verb{stormVerb("duplicate", duplicates)}
	for kind := cloud.FailBefore; kind <= cloud.LandLate; kind++ {
		all = append(all, stormVerb(kind.String(), kind))
	}
	return all
}

func stormVerb(name string, kind cloud.FaultKind) verb {
	return verb{name, 1, func(w *world, _ *team, d dice) {
		source := rand.New(rand.NewPCG(uint64(d), 0)) //nolint:gosec // It has to be repeatable.
		w.storms = append(w.storms, storm{kind, w.Loop.Now().Add(stormLength), source})
	}}
}

func (w *world) raging() []storm {
	w.storms = slices.DeleteFunc(w.storms, func(s storm) bool { return !w.Loop.Now().Before(s.until) })
	return w.storms
}

func (w *world) spoilCall(c *cloud.Call) cloud.Fault {
	for _, s := range w.raging() {
		if c.Principal.Product && s.kind != duplicates && s.rand.Float64() < s.rate(c) {
			fault := cloud.Fault{Kind: s.kind, Delay: s.delay()}
			w.report.Faults++
			w.logf("fault: %s %s at %s of %s", fault.Kind, fault.Delay, c.Action(), c.Principal.Name)
			return fault
		}
	}
	return cloud.Fault{}
}

// rate favours writes to AWS, which are few and where the harm is.
func (s storm) rate(c *cloud.Call) float64 {
	switch {
	case s.kind == cloud.StaleRead:
		return 0.5
	case c.Write && c.Service != "dynamodb":
		return 0.4
	}
	return 0.03
}

// delay keeps a late write within the time that the handlers allow for one. No lease can guard against a later one.
func (s storm) delay() time.Duration {
	upTo := func(limit time.Duration) time.Duration {
		return time.Duration(1+s.rand.Int64N(int64(limit/time.Second)-1)) * time.Second
	}
	switch s.kind {
	case cloud.PauseBefore, cloud.PauseAfter:
		return upTo(longestPause)
	case cloud.LandLate:
		return upTo(awsapi.CallTimeout)
	}
	return 0
}

func (w *world) repeatInvocation(inv *stack.Invocation) {
	for _, s := range w.raging() {
		if s.kind == duplicates && !inv.Repeated && s.rand.IntN(3) == 0 {
			inv.Repeat = pick(s.rand, stack.Afterwards, stack.Alongside)
			w.report.Faults++
			w.logf("fault: %s of %s in %s is delivered twice", inv.Action, inv.LogicalID, inv.Stack)
		}
	}
}
