// Package faults runs every scenario once without faults and then again for each fault at each call, and compares the
// two. docs/guarantees.md says what that shows.
package faults

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/simtest/scenario"
)

// Kind is what goes wrong in a run.
type Kind string

// The kinds. Cancel and Twice apply to an invocation, and the others to a call.
const (
	// Clean is the run that the others are compared with.
	Clean Kind = "clean"
	// Error fails a call before its effect, and every retry of it, so that the handler itself sees the error.
	Error Kind = "error"
	// LostReply lets a call take effect and breaks the connection.
	LostReply Kind = "lost-reply"
	// Kill ends the invocation once the call has taken effect. It is sent again with the earlier context.
	Kill Kind = "kill"
	// Throttle throttles a call and every retry of it.
	Throttle Kind = "throttle"
	// Stale answers a read from as far back as the simulator goes.
	Stale Kind = "stale"
	// Late breaks the connection, and lets a write take effect some seconds afterwards.
	Late Kind = "late"
	// Cancel cancels the update as an invocation starts.
	Cancel Kind = "cancel"
	// Twice delivers an invocation's event twice at the same moment.
	Twice Kind = "twice"
	// Overtake cancels the update at a call of the Custom:: function, which works on beside the rollback.
	Overtake Kind = "overtake"
	// control cancels an update before it has touched a resource. Its At is the number of the update.
	control Kind = "control"
)

// Kinds returns every kind of fault.
func Kinds() []Kind {
	return []Kind{Error, LostReply, Kill, Throttle, Stale, Late, Cancel, Twice, Overtake}
}

// ParseKind returns the fault of this name.
func ParseKind(name string) (Kind, error) {
	if !slices.Contains(Kinds(), Kind(name)) {
		return "", fmt.Errorf("there is no fault named %q: the faults are %v", name, Kinds())
	}
	return Kind(name), nil
}

func (k Kind) targetsInvocation() bool { return k == Cancel || k == Twice }

func (k Kind) cancels() bool { return k == Cancel || k == Overtake }

// Entry is a way in to the handlers.
type Entry string

// The entry points.
const (
	Registry Entry = "registry"
	Custom   Entry = "custom"
)

// Case is one run. Equal cases have the same course for as long as the code stays the same.
type Case struct {
	Scenario scenario.Scenario
	Entry    Entry
	Seed     uint64
	Kind     Kind
	// At is the number of the call or invocation that gets the fault, from 1.
	At int
}

// String gives the case in the form that ParseCase reads.
func (c Case) String() string {
	return fmt.Sprintf("%s/%s/%d/%s/%d", c.Scenario.Name, c.Entry, c.Seed, c.Kind, c.At)
}

// ParseCase reads SCENARIO/ENTRY/SEED/FAULT/NUMBER.
func ParseCase(text string) (Case, error) {
	parts := strings.Split(text, "/")
	if len(parts) != 5 {
		return Case{}, fmt.Errorf("%q is not of the form SCENARIO/ENTRY/SEED/FAULT/NUMBER", text)
	}
	s, err := scenario.Find(parts[0])
	if err != nil {
		return Case{}, err
	}
	c := Case{Scenario: s, Entry: Entry(parts[1]), Kind: Clean}
	if c.Entry != Registry && c.Entry != Custom || !s.Fits(c.Entry == Custom) {
		return Case{}, fmt.Errorf("the scenario %s does not run through an entry point named %q", s.Name, c.Entry)
	}
	if c.Seed, err = strconv.ParseUint(parts[2], 10, 64); err != nil {
		return Case{}, fmt.Errorf("the seed %q is not a whole number", parts[2])
	}
	if Kind(parts[3]) == Clean {
		return c, nil
	}
	if c.Kind, err = ParseKind(parts[3]); err != nil {
		return Case{}, err
	}
	if c.At, err = strconv.Atoi(parts[4]); err != nil || c.At < 1 {
		return Case{}, fmt.Errorf("calls and invocations are numbered from 1, not %q", parts[4])
	}
	return c, nil
}

func (c Case) with(kind Kind, at int) Case {
	c.Kind, c.At = kind, at
	return c
}
