package ecscap

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/native"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/template"
)

const (
	// longestColumn keeps one generated logical id from pushing every message off the screen.
	longestColumn = 36
	stackSubject  = "(stack)"
)

// timeline prints stack events against the time since their operation began.
type timeline struct {
	w       io.Writer
	verbose bool
	// width is that of the column of logical ids.
	width int
	start time.Time
}

// fit widens the column of logical ids for a template.
func (t *timeline) fit(of *template.Template) {
	for _, r := range of.Resources {
		if t.verbose || simulated(r.Type) {
			t.width = min(max(t.width, len(r.ID), len(stackSubject)), longestColumn)
		}
	}
}

func simulated(typeName string) bool {
	_, ours := template.SchemaOf(typeName)
	return ours || native.Models(typeName)
}

func (t *timeline) begin(at time.Time, title string) {
	t.start = at
	fmt.Fprintln(t.w, title)
}

func (t *timeline) line(at time.Time, subject, text string) {
	seconds := int(at.Sub(t.start).Seconds())
	fmt.Fprintf(t.w, "  %2d:%02d:%02d  %-*s  %s\n", seconds/3600, seconds/60%60, seconds%60, t.width, subject, text)
}

// events prints an operation's events.
func (t *timeline) events(events []stack.Event) {
	if !t.verbose {
		events = digest(events)
	}
	for _, e := range events {
		text := e.Reason
		if !e.Progress {
			text = strings.TrimSpace(string(e.Status) + " " + e.Reason)
		}
		t.line(e.At, cmp.Or(e.LogicalID, stackSubject), text)
	}
}

// end prints how an operation ended and what it cost.
func (t *timeline) end(verdict string, o outcome) {
	fmt.Fprintf(t.w, "  %s\n", verdict)
	fmt.Fprintf(t.w, "    hosts: %d now, %d launched, %d terminated\n", o.after.hosts, o.Launches, o.Terminations)
	fmt.Fprintf(t.w, "    tasks: %d now, %d moved, %d killed\n", o.after.tasks, o.TaskMoves, o.TasksKilled)
	printKills(t.w, o.Kills)
	if o.Deployments > 0 {
		fmt.Fprintf(t.w, "    deployments: %d\n", o.Deployments)
	}
	for _, service := range o.BelowMinimum() {
		health := o.Health[service]
		fmt.Fprintf(t.w, "    service %s fell to %s, under its minimum of %d\n", service, count(health.Lowest, "healthy task"), health.Minimum)
	}
	for _, leak := range o.Leaked {
		fmt.Fprintf(t.w, "    the cleanup left %s (%s) behind\n", leak.LogicalID, leak.PhysicalID)
	}
	if failures := o.runner.StewardFailures; failures > 0 {
		fmt.Fprintf(t.w, "    the steward failed in %s, last with: %s\n", count(failures, "run"), o.runner.LastStewardFailure)
	}
	fmt.Fprintln(t.w)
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
