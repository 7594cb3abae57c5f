package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/sim/stack"
)

// Measurement is what a case took. Its times are simulated seconds.
type Measurement struct {
	Case
	// Took is the time of the slowest stack.
	Took float64 `json:"took_s"`
	Bounds
	Usage
	Invocations       int     `json:"invocations"`
	LongestInvocation float64 `json:"max_invocation_s"`
	ContextBytes      int     `json:"max_context_bytes"`
	MovesPerTask      float64 `json:"moves_per_task"`
	// Phases are those of the slowest stack.
	Phases  []Phase `json:"profile"`
	Failure string  `json:"failure,omitempty"`
}

// Phase is a stretch of an operation in which the handler gave the same message, numbers and names apart.
type Phase struct {
	// Message is the first one of the stretch.
	Message string  `json:"message"`
	From    float64 `json:"from_s"`
	Calls   int     `json:"calls"`
	// Longest is the time of its longest invocation.
	Longest float64 `json:"max_invocation_s"`
}

func (m Measurement) overhead() float64     { return m.Took / m.Floor }
func (m Measurement) fairOverhead() float64 { return m.Took / m.FairFloor }

func (m *Measurement) record(w *world, result stack.Result) {
	stats := w.runner.Stats()
	m.Took, m.MovesPerTask, m.Usage = result.Took.Seconds(), w.movesPerTask(), w.meter.usage()
	m.Invocations, m.LongestInvocation, m.ContextBytes = stats.Invocations, stats.LongestInvocation.Seconds(), stats.LargestContext
	for _, inv := range w.meter.invocations {
		if inv.Stack != result.Stack {
			continue
		}
		message := string(inv.Action) + " " + inv.Message
		if last := len(m.Phases) - 1; last < 0 || gist(m.Phases[last].Message) != gist(message) {
			m.Phases = append(m.Phases, Phase{Message: message, From: inv.Start.Sub(result.Start).Seconds()})
		}
		phase := &m.Phases[len(m.Phases)-1]
		phase.Calls, phase.Longest = phase.Calls+inv.Calls, max(phase.Longest, inv.Took.Seconds())
	}
}

// gist drops the words of a message that have a digit.
func gist(message string) string {
	var kept strings.Builder
	for word := range strings.FieldsSeq(message) {
		if !strings.ContainsAny(word, "0123456789") {
			kept.WriteString(word)
		}
	}
	return kept.String()
}

func (m Measurement) String() string {
	return fmt.Sprintf("%s\ntook %.0f s: %.2f of its floor (%.0f s), and %.2f of that at half the quota (%.0f s)\n%s\n"+
		"%.3f moves a task, %d invocations of up to %.1f s, a context of up to %d bytes",
		m.Case, m.Took, m.overhead(), m.Floor, m.fairOverhead(), m.FairFloor, m.Usage,
		m.MovesPerTask, m.Invocations, m.LongestInvocation, m.ContextBytes)
}

// Profile gives the phases and the calls.
func (m Measurement) Profile() string {
	var text strings.Builder
	for _, phase := range m.Phases {
		fmt.Fprintf(&text, "  from %5.0f s %6d calls  %2.0f s at a time  %s\n", phase.From, phase.Calls, phase.Longest, phase.Message)
	}
	return text.String() + m.Usage.Profile()
}

func (u Usage) String() string {
	return fmt.Sprintf("%d calls, %d error replies, a quota share of %.2f, a ledger item of up to %d bytes", u.Calls, u.Errors, u.QuotaShare, u.ItemBytes)
}

// Profile gives the calls and errors by action, and the share of each bucket.
func (u Usage) Profile() string {
	return lines("%21d calls  %s\n", u.CallsByAction) + lines("%20d errors  %s\n", u.ErrorsByAction) + lines("%21.2f share  %s\n", u.ShareByBucket)
}

func lines[T any](format string, values map[string]T) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&text, format, values[key], key)
	}
	return text.String()
}
