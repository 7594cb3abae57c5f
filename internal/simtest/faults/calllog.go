package faults

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/scenario"
)

const (
	module      = "cfn-ecs-capacity/"
	stewardName = "steward"
	ledgerAPI   = "dynamodb"
	// userInitiated is CloudFormation's reason for the rollback of a cancelled update.
	userInitiated = "User Initiated"
)

// callLog lists the places in a clean run where a fault can be injected. A nil callLog notes nothing.
type callLog struct {
	calls, invocations  []place
	callsBeforeTearDown int
	// turns counts the changes of each stack's status, and writes what each resource, or the steward, has changed in AWS.
	turns  map[string]int
	writes map[writer]int
	// cancelledByBody holds the numbers of the updates that the scenario cancels itself.
	cancelledByBody map[int]bool
	// recordings has one for each pass, and unfinished those of the passes under way.
	recordings []*recording
	unfinished map[*cloud.Invocation]*recording
	// origins saves resolving the same stack twice.
	origins map[[maxFrames]uintptr]string
}

// place is one call or one invocation.
type place struct {
	phase       scenario.Phase
	callsBefore int
	// handler is the type and the verb, or the steward. status is its stack's.
	handler string
	status  stack.Status
	writer
	round round
	// update is the number of the stack's latest update.
	update int
	// call and origin, the chain of this project's functions that made it, are empty for an invocation.
	call   *cloud.Call
	origin string
	sent   time.Time
	// refused marks a call that AWS answered with an error.
	refused bool
}

// writer is a resource. The zero value is the steward.
type writer struct{ stack, resource string }

// round is a stretch in which a resource only waits: it changes nothing in AWS, and its stack keeps its status. What
// it does twice in a round is a repeat.
type round struct {
	// Stacks whose names differ only in a number are copies of one template, and share their rounds.
	stacks, resource string
	turns, writes    int
}

func (p *place) String() string {
	who := strings.TrimSpace(p.handler + " " + p.resource)
	if p.call == nil {
		return "an invocation of " + who
	}
	return fmt.Sprintf("%s by %s, from %s", p.call.Action(), who, p.origin)
}

func (p *place) writesToAWS() bool {
	return p.call != nil && p.call.Write && p.call.Service != ledgerAPI
}

func (p *place) changedAWS() bool { return p.writesToAWS() && !p.refused }

// publishes reports whether the call sends events or metrics.
func (p *place) publishes() bool { return p.call != nil && p.call.Publishes() }

// inCustomEntry reports whether the call is the Custom:: entry point's own, and not a handler's.
func (p *place) inCustomEntry() bool {
	return strings.Contains(p.origin, "custom.") && !strings.Contains(p.origin, "handlers.Invoke")
}

// suits reports whether the fault can be injected here and change anything.
func (b *baseline) suits(p *place, kind Kind) bool {
	cancellable := p.phase == scenario.Operations && p.status == stack.UpdateInProgress && !b.callLog.cancelledByBody[p.update]
	switch kind {
	case Stale:
		return p.call.MayLag()
	case Late:
		return p.writesToAWS()
	case Cancel:
		return cancellable
	case Overtake:
		return cancellable && b.Entry == Custom && p.call.Write
	default:
		return true
	}
}

func (s *callLog) places(kind Kind) []place {
	if kind.targetsInvocation() {
		return s.invocations
	}
	return s.calls
}

func (s *callLog) invocation(r *run, inv *stack.Invocation) {
	if s != nil {
		s.invocations = append(s.invocations, placeOf(r, inv))
	}
}

func (s *callLog) call(r *run, c *cloud.Call, caller *stack.Invocation) {
	if s != nil {
		p := placeOf(r, caller)
		p.call, p.origin, p.sent = c, s.origin(), c.At
		if rec := s.unfinished[c.Invocation]; rec != nil {
			rec.add(action{input: c.Input})
		}
		s.calls = append(s.calls, p)
		if r.phase < scenario.TearDown {
			s.callsBeforeTearDown = len(s.calls)
		}
	}
}

func (s *callLog) answer(c *cloud.Call, err error) {
	if s == nil || !c.Principal.Product {
		return
	}
	for i := range slices.Backward(s.calls) {
		if p := &s.calls[i]; p.call == c {
			if p.refused = err != nil; p.changedAWS() {
				s.writes[p.writer]++
			}
			return
		}
	}
}

// event sees a change of a stack's status.
func (s *callLog) event(r *run, e stack.Event) {
	if s != nil {
		s.turns[e.Stack]++
		if e.Status == stack.UpdateRollbackInProgress && e.Reason == userInitiated {
			s.cancelledByBody[r.updateOf[e.Stack]] = true
		}
	}
}

func placeOf(r *run, inv *stack.Invocation) place {
	p := place{phase: r.phase, callsBefore: len(r.callLog.calls), handler: stewardName}
	if inv != nil {
		p.handler = inv.Type[strings.LastIndex(inv.Type, ":")+1:] + " " + string(inv.Action)
		p.writer, p.update = writer{inv.Stack, inv.LogicalID}, r.updateOf[inv.Stack]
		if s := r.world.Runner.Stack(inv.Stack); s != nil {
			p.status = s.Status
		}
	}
	p.round = round{strings.TrimRight(p.stack, "0123456789"), p.resource, r.callLog.turns[p.stack], r.callLog.writes[p.writer]}
	return p
}

const maxFrames = 128

// origin names the product's functions on the stack, innermost first. The frames of the clients are left out, so a
// retry has the origin of its first attempt.
func (s *callLog) origin() string {
	var counters [maxFrames]uintptr
	depth := runtime.Callers(0, counters[:])
	if origin, ok := s.origins[counters]; ok {
		return origin
	}
	var chain []string
	frames := runtime.CallersFrames(counters[:depth])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name, ours := strings.CutPrefix(strings.ReplaceAll(frame.Function, "[...]", ""), module)
		if ours && !strings.HasPrefix(name, "internal/sim/") && !strings.HasPrefix(name, "internal/simtest/") && !strings.HasPrefix(name, "internal/awsapi.") {
			chain = append(chain, fmt.Sprintf("%s:%d", path.Base(name), frame.Line))
		}
	}
	s.origins[counters] = strings.Join(chain, " < ")
	return s.origins[counters]
}
