// Package console is what the commands share in talking to a person: prose, JSON and the error of a wrong command line.
package console

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
)

// LineWidth is where prose is wrapped.
const LineWidth = 100

// Count gives a number with its noun, as in "1 host" and "2 hosts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Span prints a duration to two units: 45s, 3m05s, 2h05m.
func Span(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// PrintWrapped prints text after a prefix, breaking it between words. Further lines are indented as far.
func PrintWrapped(w io.Writer, prefix, text string) {
	line, gap := prefix, ""
	for word := range strings.FieldsSeq(text) {
		if gap != "" && len(line+gap+word) > LineWidth {
			fmt.Fprintln(w, line)
			line, gap = strings.Repeat(" ", len(prefix)), ""
		}
		line, gap = line+gap+word, " "
	}
	fmt.Fprintln(w, line)
}

// PrintList prints nothing for an empty list.
func PrintList(w io.Writer, title string, items []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintln(w, title)
	for _, item := range items {
		PrintWrapped(w, "  - ", item)
	}
	fmt.Fprintln(w)
}

// PrintJSON prints a value as an indented document.
func PrintJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
