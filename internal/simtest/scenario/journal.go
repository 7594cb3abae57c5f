package scenario

import (
	"context"
	"log/slog"
	"time"
)

// journal is a log that keeps what the handlers say about a resource.
type journal struct {
	now     func() time.Time
	entries []entry
}

type entry struct {
	at      time.Time
	message string
}

func (*journal) Enabled(context.Context, slog.Level) bool { return true }
func (j *journal) WithAttrs([]slog.Attr) slog.Handler     { return j }
func (j *journal) WithGroup(string) slog.Handler          { return j }

func (j *journal) Handle(_ context.Context, record slog.Record) error {
	record.Attrs(func(a slog.Attr) bool {
		if a.Key == "id" {
			j.entries = append(j.entries, entry{j.now(), record.Message})
		}
		return a.Key != "id"
	})
	return nil
}

func (j *journal) between(start, end time.Time) []string {
	var messages []string
	for _, e := range j.entries {
		if !e.at.Before(start) && !e.at.After(end) {
			messages = append(messages, e.message)
		}
	}
	return messages
}
