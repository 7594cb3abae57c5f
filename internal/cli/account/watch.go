package account

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/steward"
)

const (
	// A read of the ledger follows the last after watchEvery. After failures the pause doubles, up to longestPause.
	watchEvery   = 5 * time.Second
	longestPause = time.Minute
	barWidth     = 30
)

// display shows one reading after another. trouble, when set, says why the statuses are those of an earlier one.
type display func(statuses []resourceStatus, now time.Time, trouble string) error

// watchStatus is status --watch. Being interrupted is how it ends, and no error.
func watchStatus(ctx context.Context, stdout, stderr io.Writer, account *account, stack string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	api, err := account.connect(ctx)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	empty := "The ledger in " + api.Config.Region + " has no resources."
	if stack != "" {
		empty = fmt.Sprintf("The ledger in %s has no resource of the stack %q.", api.Config.Region, stack)
	}
	show := changes(stdout, stderr, empty)
	if file, ok := stdout.(*os.File); account.json {
		show = documents(stdout, stderr)
	} else if ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		show = screen(stdout, empty, func() (int, int, error) { return term.GetSize(int(file.Fd())) })
	}
	return watch(ctx, api, stack, show)
}

// watch outlasts any failure that may pass. A stack that the ledger lacks may be about to be created, or have been deleted.
func watch(ctx context.Context, api *awsapi.Clients, stack string, show display) error {
	var statuses []resourceStatus
	for pause := watchEvery; ; {
		resources, err := steward.Resources(ctx, api)
		now, trouble := api.Clock.Now(), ""
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			pause, statuses = watchEvery, slices.DeleteFunc(statusesOf(resources, now), func(s resourceStatus) bool { return !s.of(stack) })
		case awsapi.Explain(err).Code.Transient():
			pause = min(2*pause, longestPause)
			trouble = fmt.Sprintf("Cannot read the ledger, and trying again in %s: %s", console.Span(pause), awsapi.Explain(err).Message)
		default:
			return err
		}
		if err := show(statuses, now, trouble); err != nil {
			return err
		}
		if api.Clock.Sleep(ctx, pause) != nil {
			return nil
		}
	}
}

// documents prints the JSON of status on one line, whenever it changes.
func documents(stdout, stderr io.Writer) display {
	var last string
	return func(statuses []resourceStatus, _ time.Time, trouble string) error {
		if trouble != "" {
			fmt.Fprintln(stderr, trouble)
			return nil
		}
		line, err := json.Marshal(map[string]any{"resources": statuses})
		if err == nil && string(line) != last {
			last = string(line)
			_, err = fmt.Fprintln(stdout, last)
		}
		return err
	}
}

// changes prints a line for each resource that has changed, as suits a pipeline's log.
func changes(stdout, stderr io.Writer, empty string) display {
	var last map[string]string
	return func(statuses []resourceStatus, now time.Time, trouble string) error {
		if trouble != "" {
			fmt.Fprintln(stderr, trouble)
			return nil
		}
		var lines []string
		current := map[string]string{}
		for _, s := range statuses {
			name := fmt.Sprintf("%s %s (%s %s)", cmp.Or(s.Stack, "(no known stack)"), s.LogicalID, s.Type, s.ID)
			if current[name] = s.summary(); current[name] != last[name] {
				lines = append(lines, name+": "+current[name])
			}
		}
		for _, name := range slices.Sorted(maps.Keys(last)) {
			if current[name] == "" {
				lines = append(lines, name+": gone")
			}
		}
		if last == nil && len(current) == 0 {
			lines = append(lines, empty)
		}
		last = current
		for _, line := range lines {
			if _, err := fmt.Fprintln(stdout, now.UTC().Format(time.TimeOnly), printable(line)); err != nil {
				return err
			}
		}
		return nil
	}
}

// summary has nothing that changes with time alone.
func (s resourceStatus) summary() string {
	parts := append([]string{s.State}, s.parts(s.Failure)...)
	if s.Steward != nil {
		parts = append(parts, "steward: "+strings.Join(s.Steward.parts(s.Steward.Failure), "; "))
	}
	return strings.Join(parts, "; ")
}

func (p progress) parts(failure string) []string {
	parts := []string{p.Phase, bar(p.Hosts), p.WaitingFor, failure}
	if p.Stuck != "" {
		parts = append(parts, "stuck: "+string(p.Stuck))
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// screen draws each reading over the last. What needs no attention is only counted, and what does not fit is cut.
func screen(w io.Writer, empty string, size func() (width, height int, err error)) display {
	drawn := 0
	return func(statuses []resourceStatus, now time.Time, trouble string) error {
		width, height, err := size()
		if err != nil || width < 2 || height < 3 {
			width, height = 80, 24
		}
		busy := slices.DeleteFunc(slices.Clone(statuses), func(s resourceStatus) bool { return s.State == "ready" && s.Steward == nil })
		var text strings.Builder
		fmt.Fprintf(&text, "%s UTC: %d of %s at rest. Ctrl-C ends this.\n",
			now.UTC().Format(time.TimeOnly), len(statuses)-len(busy), console.Count(len(statuses), "resource"))
		if trouble != "" || len(statuses) == 0 {
			fmt.Fprintln(&text, cmp.Or(trouble, empty))
		}
		printStatuses(&text, busy, now)
		var rows []string
		for line := range strings.Lines(text.String()) {
			for row := range slices.Chunk([]rune(printable(strings.TrimSuffix(line, "\n"))), width-1) {
				rows = append(rows, string(row))
			}
		}
		if len(rows) >= height {
			rows = append(rows[:height-2], "...")
		}
		erase := ""
		if drawn > 0 {
			erase = fmt.Sprintf("\r\x1b[%dA\x1b[J", drawn)
		}
		drawn = len(rows)
		_, err = io.WriteString(w, erase+strings.Join(rows, "\n")+"\n")
		return err
	}
}

// bar returns "" where there is no host to drain.
func bar(hosts monitor.Hosts) string {
	if hosts.Total <= 0 {
		return ""
	}
	done := barWidth * min(max(hosts.Drained, 0), hosts.Total) / hosts.Total
	return fmt.Sprintf("[%s%s] %d of %s drained", strings.Repeat("#", done), strings.Repeat("-", barWidth-done), hosts.Drained, console.Count(hosts.Total, "host"))
}
