package ecscap

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// lineWidth is where prose is wrapped.
const lineWidth = 100

// count gives a number with its noun, as in "1 host" and "2 hosts".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// span prints a duration to two units: 45s, 3m05s, 2h05m.
func span(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// printWrapped prints text after a prefix, breaking it between words. Further lines are indented as far.
func printWrapped(w io.Writer, prefix, text string) {
	line, gap := prefix, ""
	for word := range strings.FieldsSeq(text) {
		if gap != "" && len(line+gap+word) > lineWidth {
			fmt.Fprintln(w, line)
			line, gap = strings.Repeat(" ", len(prefix)), ""
		}
		line, gap = line+gap+word, " "
	}
	fmt.Fprintln(w, line)
}

// printList prints nothing for an empty list.
func printList(w io.Writer, title string, items []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintln(w, title)
	for _, item := range items {
		printWrapped(w, "  - ", item)
	}
	fmt.Fprintln(w)
}
