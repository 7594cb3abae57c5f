package faults

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/scenario"
	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	module      = "cfn-ecs-capacity/"
	stewardName = "steward"
	ledgerAPI   = "dynamodb"
	// userInitiated is CloudFormation's reason for the rollback of a cancelled update.
	userInitiated = "User Initiated"
)

// survey lists the places in a clean run where a fault can strike. A nil survey notes nothing.
type survey struct {
	calls, invocations  []place
	callsBeforeTearDown int
	// turns counts the changes of each stack's status, and writes what each resource, or the steward, has changed in AWS.
	turns  map[string]int
	writes map[writer]int
	// cancelledByBody holds the numbers of the updates that the scenario cancels itself.
	cancelledByBody map[int]bool
	// tapes has one for each pass, and recording those of the passes under way.
	tapes     []*tape
	recording map[*cloud.Invocation]*tape
	// origins spares the survey from resolving the same stack twice.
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

// atCustomDoor reports whether the call is the Custom:: door's own, and not a handler's.
func (p *place) atCustomDoor() bool {
	return strings.Contains(p.origin, "custom.") && !strings.Contains(p.origin, "handlers.Invoke")
}

// suits reports whether the fault can strike here and change anything.
func (b *baseline) suits(p *place, kind Kind) bool {
	cancellable := p.phase == scenario.Operations && p.status == stack.UpdateInProgress && !b.survey.cancelledByBody[p.update]
	switch kind {
	case Stale:
		return p.call.MayLag()
	case Late:
		return p.writesToAWS()
	case Cancel:
		return cancellable
	case Overtake:
		return cancellable && b.Door == Custom && p.call.Write
	default:
		return true
	}
}

func (s *survey) places(kind Kind) []place {
	if kind.strikesInvocation() {
		return s.invocations
	}
	return s.calls
}

func (s *survey) invocation(r *run, inv *stack.Invocation) {
	if s != nil {
		s.invocations = append(s.invocations, placeOf(r, inv))
	}
}

func (s *survey) call(r *run, c *cloud.Call, caller *stack.Invocation) {
	if s != nil {
		p := placeOf(r, caller)
		p.call, p.origin, p.sent = c, s.origin(), c.At
		if t := s.recording[c.Invocation]; t != nil {
			t.add(action{input: c.Input})
		}
		s.calls = append(s.calls, p)
		if r.phase < scenario.TearDown {
			s.callsBeforeTearDown = len(s.calls)
		}
	}
}

func (s *survey) answer(c *cloud.Call, err error) {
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
func (s *survey) event(r *run, e stack.Event) {
	if s != nil {
		s.turns[e.Stack]++
		if e.Status == stack.UpdateRollbackInProgress && e.Reason == userInitiated {
			s.cancelledByBody[r.updateOf[e.Stack]] = true
		}
	}
}

func placeOf(r *run, inv *stack.Invocation) place {
	p := place{phase: r.phase, callsBefore: len(r.survey.calls), handler: stewardName}
	if inv != nil {
		p.handler = inv.Type[strings.LastIndex(inv.Type, ":")+1:] + " " + string(inv.Action)
		p.writer, p.update = writer{inv.Stack, inv.LogicalID}, r.updateOf[inv.Stack]
		if s := r.world.Runner.Stack(inv.Stack); s != nil {
			p.status = s.Status
		}
	}
	p.round = round{strings.TrimRight(p.stack, "0123456789"), p.resource, r.survey.turns[p.stack], r.survey.writes[p.writer]}
	return p
}

const maxFrames = 128

// origin names the product's functions on the stack, innermost first. The frames of the clients are left out, so a
// retry has the origin of its first attempt.
func (s *survey) origin() string {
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
		if ours && !strings.HasPrefix(name, "internal/sim/") && !strings.HasPrefix(name, "internal/awsapi.") {
			chain = append(chain, fmt.Sprintf("%s:%d", path.Base(name), frame.Line))
		}
	}
	s.origins[counters] = strings.Join(chain, " < ")
	return s.origins[counters]
}
