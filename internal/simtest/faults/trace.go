package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/scenario"
)

// shownBytes is how much of a request or an answer a replay shows, unless it is asked for all.
const shownBytes = 160

// Replay runs one case, and writes its events, invocations, calls and log to out as they happen. whole shows requests
// and answers uncut. It returns nil when the run held.
func Replay(c Case, out io.Writer, whole bool) (*Violation, error) {
	t := newTrace(out, whole)
	b := newBaseline(c)
	if c.Kind == Clean {
		r := newRun(c, b)
		r.trace = t
		r.execute()
		return b.check(), nil
	}
	if violation := b.check(); violation != nil {
		return violation, nil
	}
	if places := b.callLog.places(c.Kind); c.At > len(places) || !b.suits(&places[c.At-1], c.Kind) {
		return nil, fmt.Errorf("the fault %s cannot be injected at number %d of this run: numbers change when the code does", c.Kind, c.At)
	}
	return job{Case: c, baseline: b}.check(t), nil
}

// trace prints the course of a run. A nil trace prints nothing.
type trace struct {
	out     io.Writer
	whole   bool
	world   *scenario.World
	numbers map[*cloud.Call]int
}

func newTrace(out io.Writer, whole bool) *trace {
	return &trace{out: out, whole: whole, numbers: map[*cloud.Call]int{}}
}

func (t *trace) printf(format string, args ...any) {
	fmt.Fprintf(t.out, "%s %s\n", t.world.Loop.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

func (t *trace) phase(w *scenario.World, phase scenario.Phase) {
	if t != nil {
		t.world = w
		t.printf("==== %s", [...]string{"set-up", "operations", "checks", "rest and teardown"}[phase])
	}
}

func (t *trace) event(e stack.Event) {
	if t != nil && !e.Progress {
		t.printf("stack %s", strings.Join(strings.Fields(fmt.Sprint(e.Stack, " ", e.LogicalID, " ", e.Status, " ", e.Reason)), " "))
	}
}

func (t *trace) invocation(number int, inv *stack.Invocation) {
	if t != nil {
		t.printf("  invocation %d: %s %s/%s", number, inv.Action, inv.Stack, inv.LogicalID)
	}
}

func (t *trace) call(number int, c *cloud.Call) {
	if t != nil {
		t.numbers[c] = number
	}
}

// answer shows this project's calls, and the writes of everyone else.
func (t *trace) answer(c *cloud.Call, output any, err error) {
	if t == nil || !c.Principal.Product && !c.Write {
		return
	}
	label, result := "by "+c.Principal.Name+":", t.show(output)
	if c.Principal.Product {
		label = fmt.Sprintf("call %d:", t.numbers[c])
	}
	if c.Fault.Kind != cloud.NoFault {
		label += " FAULT " + c.Fault.Kind.String()
	} else if c.MayLag() && c.Lag() > 0 {
		label += " (may lag)"
	}
	if err != nil {
		result = err.Error()
	}
	t.printf("    %s %s %s -> %s", label, c.Action(), t.show(c.Input), result)
}

// noise matches the members that an SDK value leaves empty, and the quotes and escapes of its JSON.
var noise = regexp.MustCompile(`"\w+":(null|""|\{\}),?|["\\]`)

func (t *trace) show(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	text := noise.ReplaceAllString(string(encoded), "")
	if t.whole || len(text) <= shownBytes {
		return text
	}
	return strings.ToValidUTF8(text[:shownBytes], "") + "..."
}

func (*trace) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (t *trace) WithAttrs([]slog.Attr) slog.Handler             { return t }
func (t *trace) WithGroup(string) slog.Handler                  { return t }

func (t *trace) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	record.Attrs(func(a slog.Attr) bool {
		line += " " + a.String()
		return true
	})
	t.printf("    log: %s", line)
	return nil
}
