// Package page writes a trial as one HTML page that needs nothing else: no script, and no file or font from elsewhere.
//
// It builds elements with gomponents, which escapes every text and attribute. html/template would keep every method of
// the SDK's clients in the binary.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"io"
	"slices"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/sim/verdict"
)

//go:embed style.css
var style string

// Page is what is shown of a trial.
type Page struct {
	// Title names what was tried, and About how.
	Title, About string
	// Failure is why the exit code is not 0. Otherwise Ending says how the trial ended.
	Failure, Ending string
	Allowed         []verdict.Kind
	Operations      []*Operation
	Notes           []Notes
	// Hidden is taken out of every text that comes from the trial.
	Hidden Hidden
}

// Notes is a list with a title.
type Notes struct {
	Title string
	Items []string
}

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	digest := sha256.Sum256([]byte(style))
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
	overall := p.overall()
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(policy)),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(g.Text(overall.word+": "), p.text(p.Title)),
			h.StyleEl(g.Raw(style)),
		),
		h.Body(
			patterns(),
			h.Header(
				h.H1(overall.badge(), g.Text(" "), p.text(p.Title)),
				h.P(h.Class("message "+overall.class), p.text(p.Failure+p.Ending)),
				h.P(h.Small(g.Text(p.About))),
				g.If(len(p.Operations) > 0, p.summary()),
			),
			h.Main(p.each(p.section), g.Map(p.Notes, p.notes)),
		),
	)).Render(w)
}

// text is for whatever a template or a command line may have had a part in.
func (p *Page) text(s string) g.Node { return g.Text(p.Hidden.from(s)) }

// each gives every operation its number.
func (p *Page) each(show func(number string, op *Operation) g.Node) g.Group {
	var nodes g.Group
	for i, op := range p.Operations {
		nodes = append(nodes, show(strconv.Itoa(i+1), op))
	}
	return nodes
}

// grade is a verdict as the page shows it: by a sign and a word as well as by colour.
type grade struct{ class, sign, word string }

var (
	passed   = grade{"good", "✓", "Passed"}
	harmless = grade{"good", "✓", "No harm"}
	allowed  = grade{"warn", "!", "Allowed harm"}
	harmful  = grade{"bad", "✕", "Harm"}
	failed   = grade{"bad", "✕", "Failed"}
)

func (v grade) badge() g.Node { return h.Span(h.Class("badge "+v.class), g.Text(v.sign+" "+v.word)) }

func (p *Page) overall() grade {
	switch {
	case p.Failure != "":
		return failed
	case slices.ContainsFunc(p.Operations, func(op *Operation) bool { return len(op.Outcome.Harms) > 0 }):
		return grade{allowed.class, allowed.sign, "Passed with allowed harm"}
	}
	return passed
}

func (p *Page) grade(op *Operation) grade {
	switch o := op.Outcome; {
	case !o.Completed():
		return failed
	case len(verdict.Except(o.Harms, p.Allowed...)) > 0:
		return harmful
	case len(o.Harms) > 0:
		return allowed
	case len(o.Leaked) > 0 && !slices.Contains(p.Allowed, verdict.Leaked):
		return failed
	}
	return harmless
}

func (p *Page) summary() g.Node {
	columns := []string{"Operation", "Verdict", "Status", "Time", "Hosts", "Tasks"}
	return h.Table(h.Class("summary"),
		h.THead(h.Tr(g.Map(columns, func(name string) g.Node { return h.Th(g.Text(name)) }))),
		h.TBody(p.each(func(number string, op *Operation) g.Node {
			o := op.Outcome
			return h.Tr(
				h.Td(h.A(h.Href("#operation-"+number), g.Textf("%s. %s ", number, op.Action), p.text(op.Stack))),
				h.Td(p.grade(op).badge()),
				h.Td(g.Text(string(o.Status))),
				h.Td(g.Text(console.Span(o.Took))),
				h.Td(h.Data("label", "Hosts: "), g.Textf("%d\u00a0now, %d\u00a0launched, %d\u00a0terminated", o.After.Hosts, o.Launches, o.Terminations)),
				h.Td(h.Data("label", "Tasks: "), g.Textf("%d\u00a0now, %d\u00a0moved, %d\u00a0killed", o.After.Tasks, o.TaskMoves, o.TasksKilled)),
			)
		})),
	)
}

func (p *Page) notes(n Notes) g.Node {
	return g.If(len(n.Items) > 0, h.Section(h.H2(g.Text(n.Title)), p.list(n.Items, "note")))
}

// list folds the end of a long one.
func (p *Page) list(items []string, noun string) g.Node {
	const mostShown = 12
	bullets := func(items []string) g.Node {
		return g.If(len(items) > 0, h.Ul(g.Map(items, func(item string) g.Node { return h.Li(p.text(item)) })))
	}
	if len(items) <= mostShown {
		return bullets(items)
	}
	return g.Group{bullets(items[:mostShown]), folded(console.Count(len(items)-mostShown, "more "+noun), bullets(items[mostShown:]))}
}

func folded(summary string, content g.Node) g.Node {
	return h.Details(h.Summary(g.Text(summary)), content)
}
