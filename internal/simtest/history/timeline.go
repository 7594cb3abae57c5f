package history

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// logf adds a line to the timeline, unless the line before said the same.
func (w *world) logf(format string, args ...any) {
	if !w.tracing || w.breach != nil {
		return
	}
	line, lines := fmt.Sprintf(format, args...), w.report.Timeline
	if len(lines) == 0 || !strings.HasSuffix(lines[len(lines)-1], line) {
		w.report.Timeline = append(w.report.Timeline, w.Loop.Now().Format("15:04:05.0 ")+line)
	}
}

func (w *world) logEvent(e stack.Event) {
	if !e.Progress && e.LogicalID != "Last" {
		w.logf("%s %s %s %s", e.Stack, e.LogicalID, e.Status, e.Reason)
	}
}

func (w *world) logWrite(c *cloud.Call, err error) {
	if !w.tracing {
		return
	}
	line := fmt.Sprintf("%s calls %s %s", c.Principal.Name, c.Operation, unsetMembers.ReplaceAllString(inputOf(c), ""))
	if err != nil {
		line += " in vain: " + err.Error()
	}
	w.logf("%s", strings.ReplaceAll(line, `"`, ""))
}

var unsetMembers = regexp.MustCompile(`"\w+":(null|""),?|arn:aws:ecs:[^/]*/`)

func inputOf(c *cloud.Call) string { return string(must(json.Marshal(c.Input))) }

// journal is a log that puts what the handlers and the steward say about a resource in the timeline.
type journal struct {
	w  *world
	id string
}

var countdown = regexp.MustCompile(` \(\w+ to deadline\)$`)

func (journal) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (j journal) WithGroup(string) slog.Handler                  { return j }

func (j journal) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, a := range attrs {
		j.note(a)
	}
	return j
}

func (j *journal) note(a slog.Attr) bool {
	if a.Key == "id" {
		j.id = a.Value.String()
	}
	return true
}

func (j journal) Handle(_ context.Context, record slog.Record) error {
	if record.Attrs(j.note); j.id != "" && !slices.Contains([]string{"write to AWS", "answered"}, record.Message) {
		j.w.logf("  %s: %s", j.id, countdown.ReplaceAllString(record.Message, ""))
	}
	return nil
}
