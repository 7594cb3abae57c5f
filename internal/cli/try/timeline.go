package try

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/try/page"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	// longestColumn keeps one generated logical id from pushing every message off the screen.
	longestColumn = 36
	stackSubject  = "(stack)"
	dayAndTime    = "Mon 15:04"
)

// timeline prints stack events against the time since their operation began.
type timeline struct {
	w       io.Writer
	verbose bool
	// width is that of the column of logical ids.
	width  int
	start  time.Time
	runFor time.Duration
	report *report
	// page gets what is printed, and section is its part for the present operation.
	page    *page.Page
	section *page.Operation
}

// fit widens the column of logical ids for a template and those that it nests.
func (t *timeline) fit(path string, of *template.Template, nested project.Nested) {
	for _, r := range of.Resources {
		if t.verbose || rehearsal.Simulated(r.Type) {
			t.width = min(max(t.width, len(path+r.ID), len(stackSubject)), longestColumn)
		}
		for _, child := range nested[r.ID] {
			t.fit(path+stack.PathOf(r.ID), child.Template, child.Nested)
		}
	}
}

// Begin prints an operation's heading.
func (t *timeline) Begin(op rehearsal.Operation) {
	t.start, t.section = op.Start, &page.Operation{Operation: op}
	t.page.Operations = append(t.page.Operations, t.section)
	switch op.Action {
	case rehearsal.Create:
		t.section.Heading = fmt.Sprintf("Create stack %s from %s", op.Stack, op.Source)
	case rehearsal.Update:
		t.section.Heading = fmt.Sprintf("Update stack %s to %s", op.Stack, op.Source)
	case rehearsal.Run:
		t.section.Heading = fmt.Sprintf("Run for %s from %s UTC", console.Span(t.runFor), op.Start.Format(dayAndTime))
	case rehearsal.Delete:
		t.section.Heading = fmt.Sprintf("Delete stack %s", op.Stack)
	}
	fmt.Fprintln(t.w, t.section.Heading)
}

// Changed prints what runs now.
func (t *timeline) Changed(at time.Time, now rehearsal.Count) {
	t.line(at, at.Format(dayAndTime), console.Count(now.Hosts, "host")+", "+console.Count(now.Tasks, "task"))
}

// End prints an operation's events and outcome, and adds it to the report.
func (t *timeline) End(op rehearsal.Operation, o rehearsal.Outcome) {
	t.report.add(string(op.Action), o)
	t.section.Outcome = o
	t.events(o.Events)
	switch {
	case op.Action == rehearsal.Run:
		t.end("Ended after "+console.Count(o.Runner.StewardRuns, "run")+" of the steward", o)
	case o.Status == stack.Refused:
		t.section.Ending = "REFUSED before it began"
		fmt.Fprintf(t.w, "  %s\n\n", t.section.Ending)
	default:
		t.end(fmt.Sprintf("%s after %s", o.Status, console.Span(o.Took)), o)
	}
}

// list prints items under a title, and makes each a note of the report, after the prefix.
func (t *timeline) list(title, prefix string, items []string) {
	console.PrintList(t.w, title, items)
	t.page.Notes = append(t.page.Notes, page.Notes{Title: title, Items: items})
	for _, item := range items {
		t.report.Notes = append(t.report.Notes, prefix+item)
	}
}

func (t *timeline) line(at time.Time, subject, text string) {
	seconds := int(at.Sub(t.start).Seconds())
	clock := fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	fmt.Fprintf(t.w, "  %8s  %-*s  %s\n", clock, t.width, subject, text)
	t.section.Add(page.Line{Time: clock, Subject: subject, Text: text})
}

// events prints an operation's events.
func (t *timeline) events(events []stack.Event) {
	if !t.verbose {
		events = rehearsal.Digest(events)
	}
	for _, e := range events {
		text := e.Reason
		if !e.Progress {
			text = strings.TrimSpace(string(e.Status) + " " + e.Reason)
		}
		t.line(e.At, e.Path+cmp.Or(e.LogicalID, stackSubject), text)
	}
}

// end prints how an operation ended and what it cost.
func (t *timeline) end(ending string, o rehearsal.Outcome) {
	t.section.Ending = ending
	fmt.Fprintf(t.w, "  %s\n", ending)
	fmt.Fprintf(t.w, "    hosts: %d now, %d launched, %d terminated\n", o.After.Hosts, o.Launches, o.Terminations)
	fmt.Fprintf(t.w, "    tasks: %d now, %d moved, %d killed\n", o.After.Tasks, o.TaskMoves, o.TasksKilled)
	printKills(t.w, o.Kills)
	if o.Deployments > 0 {
		t.remark("deployments: %d", o.Deployments)
	}
	for _, service := range o.BelowMinimum() {
		health := o.Health[service]
		t.remark("service %s fell to %s, under its minimum of %d", service, console.Count(health.Lowest, "healthy task"), health.Minimum)
	}
	for _, leak := range o.Leaked {
		t.remark("the cleanup left %s (%s) behind", leak.LogicalID, leak.PhysicalID)
	}
	if failures := o.Runner.StewardFailures; failures > 0 {
		t.remark("the steward failed in %s, last with: %s", console.Count(failures, "run"), o.Runner.LastStewardFailure)
	}
	for _, harm := range o.Harms {
		fmt.Fprintf(t.w, "    harm: %s\n", harm)
	}
	fmt.Fprintln(t.w)
}

func (t *timeline) remark(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	fmt.Fprintf(t.w, "    %s\n", text)
	t.section.Remarks = append(t.section.Remarks, text)
}

func printKills(w io.Writer, kills []compute.Kill) {
	const most = 5
	kills = slices.DeleteFunc(slices.Clone(kills), func(k compute.Kill) bool { return k.Daemon })
	for _, k := range kills[:min(len(kills), most)] {
		what := "a standalone task"
		if k.Service != "" {
			what = "a task of " + k.Service
		}
		fmt.Fprintf(w, "      %s on %s: %s, by %s\n", what, k.InstanceID, k.Cause, k.By)
	}
	if len(kills) > most {
		fmt.Fprintf(w, "      and %d more\n", len(kills)-most)
	}
}
